//! A source tree, from a folder or an archive. Nothing is written to disk, and no link leads out of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, Read},
    ops::Bound,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::archive::{Format, Kind, for_each_entry};
use crate::base::text::{self, SourceFile};

pub const LARGEST_FILE: u64 = 8 << 20;
const MOST_KEPT: u64 = 1 << 30;
const MOST_FILES: usize = 500_000;
const MOST_LINKS: usize = 8;

/// Paths are relative to its top, and hold no `.` or `..`. The top itself is the empty path.
#[derive(Default, Clone)]
pub struct Unpacked {
    files: BTreeMap<String, Arc<Entry>>,
    links: BTreeMap<String, String>,
}

struct Entry {
    stored: Stored,
    text: OnceLock<Option<Arc<SourceFile>>>,
}

#[derive(Clone)]
enum Stored {
    OnDisk(PathBuf),
    InMemory(Arc<[u8]>),
    /// Too large, or no text.
    Nowhere,
}

/// `name` in `folder`, without `.` and as far as possible without `..`.
pub fn joined(folder: &str, name: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// All of `path` before its last `/`.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Unpacked {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let mut tree = Self::default();
        for entry in WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry.with_context(|| format!("cannot read {}", folder.display()))?;
            let path = entry.path().strip_prefix(folder)?.to_string_lossy().into_owned();
            if entry.path_is_symlink() {
                tree.links.insert(path, entry.path().read_link()?.to_string_lossy().into());
            } else if entry.file_type().is_file() {
                tree.store(path, Stored::OnDisk(entry.into_path()));
            }
            ensure!(tree.len() <= MOST_FILES, "{} holds more than {MOST_FILES} files", folder.display());
        }
        Ok(tree)
    }

    /// With the folder that it unpacks to.
    pub fn of_archive(path: &Path, format: Format) -> Result<Self> {
        let (mut tree, mut kept) = (Self::default(), 0);
        let add = |name: &str, kind: Kind, content: &mut dyn Read| {
            match kind {
                Kind::File => tree.store(joined("", name), Stored::keep(content, &mut kept)?),
                Kind::Link(target) => _ = tree.links.insert(joined("", name), target),
                Kind::Folder | Kind::Other => {}
            }
            match tree.len() > MOST_FILES {
                true => Err(io::Error::other(format!("it holds more than {MOST_FILES} files"))),
                false => Ok(()),
            }
        };
        let read = File::open(path).map_err(Into::into).and_then(|file| for_each_entry(file, format, add));
        read.with_context(|| format!("cannot read {} as a {} archive", path.display(), format.extension()))?;
        Ok(tree)
    }

    /// What its one top folder holds, or itself if it has more.
    pub fn without_top(self) -> Self {
        let top = self.paths().next().and_then(|path| path.split_once('/')).map(|(top, _)| top.to_owned());
        match top.filter(|top| self.below(top).count() == self.files.len()) {
            Some(top) => self.within(&top),
            None => self,
        }
    }

    /// What `folder` holds.
    pub fn within(&self, folder: &str) -> Self {
        let mut tree = Self::default();
        tree.graft("", self, folder);
        tree
    }

    pub fn with_folder_renamed(mut self, from: &str, to: &str) -> Self {
        let inner = self.within(from);
        self.files.retain(|path, _| !Path::new(path).starts_with(from));
        self.links.retain(|path, _| !Path::new(path).starts_with(from));
        self.graft(to, &inner, "");
        self
    }

    /// Puts what the folder `from` of `other` holds into `folder`.
    pub fn graft(&mut self, folder: &str, other: &Self, from: &str) {
        let moved = |path: &str| Some(joined(folder, Path::new(path).strip_prefix(from).ok()?.to_str()?));
        for (path, entry) in &other.files {
            if let Some(path) = moved(path) {
                self.store(path, entry.stored.clone());
            }
        }
        self.links.extend(other.links.iter().filter_map(|(path, target)| Some((moved(path)?, target.clone()))));
    }

    pub fn write(&mut self, path: &str, bytes: Arc<[u8]>) {
        self.store(path.to_owned(), Stored::InMemory(bytes));
    }

    pub fn remove(&mut self, path: &str) {
        self.files.remove(path);
    }

    fn store(&mut self, path: String, stored: Stored) {
        self.files.insert(path, Arc::new(Entry { stored, text: OnceLock::new() }));
    }

    fn len(&self) -> usize {
        self.files.len() + self.links.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Every file at any depth in `folder`.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> + use<'_> {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let later = self.files.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
        later.map(|(path, _)| path.as_str()).take_while(move |path| path.starts_with(&start))
    }

    /// The names of the files and folders in `folder`.
    pub fn children(&self, folder: &str) -> BTreeSet<&str> {
        let folder = self.followed(folder);
        let links = self.links.keys().filter(|link| parent(link) == folder).map(|link| base_name(link));
        let inner = self.below(&folder).map(|path| path[folder.len()..].trim_start_matches('/'));
        inner.filter_map(|path| path.split('/').next()).chain(links).collect()
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    /// Where it leads, if it is a link itself.
    pub fn link(&self, path: &str) -> Option<&str> {
        self.links.get(path).map(String::as_str)
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.below(&self.followed(path)).next().is_some()
    }

    /// `None` if it is not there, or is too large.
    pub fn bytes(&self, path: &str) -> Option<Arc<[u8]>> {
        self.entry(path)?.1.stored.bytes()
    }

    pub fn text(&self, path: &str) -> Option<Arc<SourceFile>> {
        let (path, entry) = self.entry(path)?;
        let read = || Some(Arc::new(SourceFile::new(path, text::decode(&entry.stored.bytes()?))));
        entry.text.get_or_init(read).clone()
    }

    fn entry(&self, path: &str) -> Option<(&String, &Arc<Entry>)> {
        self.files.get_key_value(path).or_else(|| self.files.get_key_value(&self.followed(path)))
    }

    fn followed(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            let Some((link, target)) = ends.find_map(|end| self.links.get_key_value(&path[..end])) else { break };
            let from = if target.starts_with('/') { ".." } else { parent(link) };
            path = joined(&joined(from, target), &path[link.len()..]);
        }
        path
    }
}

impl Stored {
    fn keep(content: &mut dyn Read, kept: &mut u64) -> io::Result<Self> {
        let mut bytes = Vec::new();
        content.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
        let is_binary = text::marked_encoding(&bytes).is_none() && bytes.iter().take(1024).any(|&byte| byte == 0);
        if is_binary || bytes.len() as u64 > LARGEST_FILE {
            return Ok(Self::Nowhere);
        }
        *kept += bytes.len() as u64;
        match *kept > MOST_KEPT {
            true => Err(io::Error::other(format!("it holds more than {} GiB of text", MOST_KEPT >> 30))),
            false => Ok(Self::InMemory(bytes.into())),
        }
    }

    fn bytes(&self) -> Option<Arc<[u8]>> {
        match self {
            Self::OnDisk(path) if fs::metadata(path).ok()?.len() <= LARGEST_FILE => Some(fs::read(path).ok()?.into()),
            Self::InMemory(bytes) => Some(bytes.clone()),
            Self::OnDisk(_) | Self::Nowhere => None,
        }
    }
}
