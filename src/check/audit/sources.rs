//! Finds a recipe's sources, and loads the few files of them that its patches touch.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::fetch::Fetcher;
use crate::{
    base::text::printable,
    files::{
        archive::{Format, Kind, Sha256, for_each_entry},
        download::{Expected, cache_folder, download_checked},
        tree::file_name,
        unpacked::Unpacked,
    },
    model::patches::{Remote, TOP, Wanted},
    patch::{Entry, Files, is_unsafe, joined},
};

const LARGEST_FILE: u64 = 16 << 20;
const MOST_KEPT: u64 = 64 << 20;

/// Where the user has them.
pub struct Sources {
    pub distdir: Option<PathBuf>,
    pub unpacked: Option<PathBuf>,
    fetcher: Option<Fetcher>,
    /// Counts the bytes of archives.
    progress: ProgressBar,
    archives: OnceLock<Vec<(PathBuf, OnceLock<Option<Sha256>>)>>,
}

pub struct Loaded {
    pub files: Files,
    /// Whether a file that is not among them is surely not there.
    pub is_complete: bool,
}

impl Sources {
    pub fn new(distdir: Option<PathBuf>, unpacked: Option<PathBuf>, progress: ProgressBar) -> Self {
        Self { distdir, unpacked, fetcher: None, progress, archives: OnceLock::new() }
    }

    /// With downloads of what is missing.
    pub fn fetching(self) -> Self {
        Self { fetcher: Some(Fetcher::default()), ..self }
    }

    pub fn may_fetch(&self) -> bool {
        self.fetcher.is_some()
    }

    pub fn are_given(&self) -> bool {
        self.distdir.is_some() || self.unpacked.is_some() || self.fetcher.is_some()
    }

    /// `None` if they are not there. `folders` are where the patches are applied.
    pub fn load(
        &self,
        wanted: &Wanted,
        remotes: &[Remote],
        paths: &BTreeSet<String>,
        folders: &BTreeSet<&str>,
    ) -> Result<Option<Loaded>> {
        let mut loader = Loader { paths, folders, files: Files::new(), has_folder: false, kept: 0 };
        let is_complete = match (wanted, &self.unpacked) {
            (Wanted::Distfiles { folder: Some(folder), .. }, Some(unpacked)) => loader.add_folder(unpacked, folder),
            (Wanted::Distfiles { folder: None, .. }, _) => return Ok(None),
            (_, Some(unpacked)) => loader.add_folder(unpacked, folders.first().copied().unwrap_or(TOP)),
            (Wanted::Local(path), _) if path.is_dir() => loader.add_folder(path, TOP),
            (Wanted::Local(path), _) => self.add_archive(&mut loader, path, &below_top)?,
            (Wanted::Distfiles { names, .. }, _) => {
                let mut archives = names.iter().filter(|name| Format::split(name).is_some());
                archives.try_fold(true, |all, name| match self.distfile(name, remotes)? {
                    Some(path) => self.add_archive(&mut loader, &path, &Some).map(|found| all && found),
                    None => Ok(false),
                })?
            }
            (Wanted::Archive { names, hash, is_altered }, _) => match self.archive(names, *hash, remotes)? {
                Some(path) => self.add_archive(&mut loader, &path, &below_top)? && !is_altered,
                None => false,
            },
            (Wanted::Parts(parts), _) => parts.iter().try_fold(true, |all, part| {
                let place = |entry: String| {
                    Some(joined(&part.folder, Path::new(&entry).strip_prefix(&part.top).ok()?.to_str()?))
                };
                self.add_archive(&mut loader, &part.archive, &place).map(|found| all && found)
            })?,
            (Wanted::Unknown, _) => false,
        };
        Ok(loader.has_folder.then_some(Loaded { files: loader.files, is_complete }))
    }

    /// All their files, and the folder among them where the build starts. `None` if they are not there.
    pub fn whole(&self, wanted: &Wanted, remotes: &[Remote]) -> Result<Option<(Unpacked, String)>> {
        let archive = |path: &Path| {
            Format::split(&file_name(path))
                .filter(|_| path.is_file())
                .map(|(_, format)| Unpacked::of_archive(path, format))
                .transpose()
        };
        let (own, folder) = match (wanted, &self.unpacked) {
            (Wanted::Distfiles { folder: Some(folder), .. }, Some(unpacked)) => {
                (Some(Unpacked::of_folder(unpacked)?), folder.as_str())
            }
            (Wanted::Distfiles { names, folder: Some(folder) }, None) => {
                let mut tree = Unpacked::default();
                for name in names {
                    let own = self.distfile(name, remotes)?.as_deref().map(archive).transpose()?;
                    own.flatten().iter().for_each(|own| tree.graft("", own, ""));
                }
                return Ok(tree.is_folder(folder).then(|| (tree, folder.clone())));
            }
            (Wanted::Archive { .. }, Some(unpacked)) => (Some(Unpacked::of_folder(unpacked)?), TOP),
            (Wanted::Archive { names, hash, is_altered: false }, ..) => (
                self.archive(names, *hash, remotes)?
                    .as_deref()
                    .map(archive)
                    .transpose()?
                    .flatten()
                    .map(Unpacked::without_top),
                TOP,
            ),
            (Wanted::Local(path), _) if path.is_dir() => (Some(Unpacked::of_folder(path)?), TOP),
            (Wanted::Local(path), _) => (archive(path)?.map(Unpacked::without_top), TOP),
            _ => return Ok(None),
        };
        Ok(own.map(|own| {
            let mut tree = Unpacked::default();
            tree.graft(folder, &own, if own.is_folder(folder) { folder } else { "" });
            (tree, folder.into())
        }))
    }

    fn fetched(&self, remote: Option<&Remote>) -> Result<Option<PathBuf>> {
        let fetch = |(fetcher, remote): (&Fetcher, _)| fetcher.fetch(remote, self.distdir.as_deref(), &self.progress);
        self.fetcher.as_ref().zip(remote).map(fetch).transpose()
    }

    /// Where an ebuild's download is, if anywhere.
    fn distfile(&self, name: &str, remotes: &[Remote]) -> Result<Option<PathBuf>> {
        let in_distdir = self.distdir.as_ref().filter(|_| !name.contains('/')).map(|distdir| distdir.join(name));
        Ok(self.fetched(remotes.iter().find(|remote| remote.name == name))?.or(in_distdir))
    }

    /// One of an ebuild's downloads, whether or not it is an archive. `None` if it is not at hand.
    pub fn any_distfile(&self, name: &str, url: &str) -> Result<Option<PathBuf>> {
        let remote = Remote::new(name.into(), url.into(), Expected::Anything);
        let found = self.distfile(name, remote.as_slice())?.filter(|path| path.is_file());
        if found.is_some() || !self.may_fetch() || !url.starts_with("http") || name.contains('/') {
            return Ok(found);
        }
        let cached = || Some(cache_folder()?.join(Sha256::of(url.as_bytes()).short()));
        let path = self
            .distdir
            .as_ref()
            .map(|own| own.join(name))
            .or_else(cached)
            .context("there is no folder for downloads")?;
        download_checked(url, &path, |_| Ok(()), &self.progress).map(|()| Some(path))
    }

    /// The one archive of a derivation or of the spec.
    pub fn archive(&self, names: &[String], hash: Option<Sha256>, remotes: &[Remote]) -> Result<Option<PathBuf>> {
        self.find(names, hash).map_or_else(|| self.fetched(remotes.first()), |path| Ok(Some(path.clone())))
    }

    fn find(&self, names: &[String], hash: Option<Sha256>) -> Option<&PathBuf> {
        let archives = self.archives.get_or_init(|| {
            let entries = self.distdir.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
            let mut paths: Vec<PathBuf> =
                entries.filter(|path| path.is_file() && Format::split(&path.to_string_lossy()).is_some()).collect();
            paths.sort();
            paths.into_iter().map(|path| (path, OnceLock::new())).collect()
        });
        let is_named = |path: &Path, wanted: &str| {
            let name = file_name(path);
            name == wanted || Format::split(&name).is_some_and(|(stem, _)| stem.trim_end_matches(".gh") == wanted)
        };
        let has_hash = |(path, own): &&(PathBuf, OnceLock<Option<Sha256>>)| {
            hash.is_some() && *own.get_or_init(|| Sha256::of_file(path).ok()) == hash
        };
        let named = || names.iter().flat_map(|name| archives.iter().filter(|(path, _)| is_named(path, name)));
        // A name such as v1.0.tar.gz is anyone's, so a hash that fits comes before it.
        let is_specific =
            |(path, _): &&(PathBuf, _)| file_name(path).trim_start_matches('v').starts_with(char::is_alphabetic);
        let found = named()
            .find(has_hash)
            .or_else(|| named().find(is_specific))
            .or_else(|| archives.iter().find(has_hash))
            .or_else(|| named().next());
        found.map(|(path, _)| path)
    }

    /// Whether it is there. `place` says where each of its entries belongs.
    fn add_archive(&self, loader: &mut Loader, path: &Path, place: &dyn Fn(String) -> Option<String>) -> Result<bool> {
        let name = file_name(path);
        let Some((_, format)) = Format::split(&name).filter(|_| path.is_file()) else { return Ok(false) };
        let mut read = || {
            let file = File::open(path)?;
            self.progress.inc_length(file.metadata()?.len());
            self.progress.set_message(printable(&name));
            for_each_entry(self.progress.wrap_read(file), format, |entry, kind, content| {
                if is_unsafe(entry) {
                    return Err(io::Error::other(format!(
                        "it holds `{entry}`, which is outside the folder that it unpacks in"
                    )));
                }
                place(joined("", entry)).map_or(Ok(()), |entry| loader.add(entry, kind, content))
            })
        };
        read().with_context(|| format!("`{name}` cannot be unpacked")).map(|()| true)
    }
}

/// Calls an archive's top folder `TOP`, whatever its name.
fn below_top(entry: String) -> Option<String> {
    Some(joined(TOP, entry.split_once('/').map_or("", |(_, inner)| inner)))
}

struct Loader<'a> {
    paths: &'a BTreeSet<String>,
    folders: &'a BTreeSet<&'a str>,
    files: Files,
    /// Whether anything was seen in a folder that is patched.
    has_folder: bool,
    kept: u64,
}

impl Loader<'_> {
    fn add(&mut self, path: String, kind: Kind, content: &mut dyn Read) -> io::Result<()> {
        self.has_folder = self.has_folder || self.folders.iter().any(|folder| Path::new(&path).starts_with(folder));
        let leads_to_one =
            || self.paths.range(format!("{path}/")..).next().is_some_and(|next| Path::new(next).starts_with(&path));
        let entry = match kind {
            Kind::Link(target) if self.paths.contains(&path) || leads_to_one() => Entry::Link(target),
            Kind::File if self.paths.contains(&path) => {
                let (mut bytes, room) = (Vec::new(), LARGEST_FILE.min(MOST_KEPT - self.kept));
                let fits = content.take(room + 1).read_to_end(&mut bytes)? as u64 <= room;
                self.kept += if fits { bytes.len() as u64 } else { 0 };
                if fits { Entry::File(bytes.into()) } else { Entry::Unknown }
            }
            Kind::Other | Kind::Folder if self.paths.contains(&path) => Entry::Unknown,
            _ => return Ok(()),
        };
        self.files.insert(path, entry);
        Ok(())
    }

    /// `real` stands for `folder`, or for a folder above it if it has the rest of that path. Links are not followed.
    fn add_folder(&mut self, real: &Path, folder: &str) -> bool {
        let mut splits = Path::new(folder).ancestors().collect::<Vec<_>>().into_iter().rev();
        let has_rest = |top: &&Path| Path::new(folder).strip_prefix(top).is_ok_and(|rest| real.join(rest).is_dir());
        let Some(top) = splits.find(has_rest) else { return false };
        self.has_folder = true;
        for wanted in self.paths {
            let Ok(inner) = Path::new(wanted).strip_prefix(top) else {
                self.files.insert(wanted.clone(), Entry::Unknown);
                continue;
            };
            let mut parts =
                inner.ancestors().filter(|part| !part.as_os_str().is_empty()).collect::<Vec<_>>().into_iter().rev();
            let link = parts.find_map(|part| Some((top.join(part), real.join(part).read_link().ok()?)));
            let file = real.join(inner);
            let added = match link {
                Some((path, target)) => self.add(
                    path.to_string_lossy().into(),
                    Kind::Link(target.to_string_lossy().into()),
                    &mut io::empty(),
                ),
                None if file.is_file() => {
                    File::open(file).and_then(|mut file| self.add(wanted.clone(), Kind::File, &mut file))
                }
                None if file.exists() => Err(io::ErrorKind::Other.into()),
                None => Ok(()),
            };
            if added.is_err() {
                self.files.insert(wanted.clone(), Entry::Unknown);
            }
        }
        true
    }
}
