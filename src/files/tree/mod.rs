//! The files of an overlay, on disk or at a git revision. Paths are absolute, and hold no `..`.

mod git;
mod paths;

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::Result;
use ignore::{WalkBuilder, WalkState};

pub use git::{Checkout, Revision, Tracked};
pub use paths::{Labels, absolute, file_name, normalized};

#[derive(Default)]
pub struct Tree {
    /// `None` is the disk.
    revision: Option<Revision>,
    /// Content that stands in for a file's own, so that changes can be tried before they are written.
    pub drafts: BTreeMap<PathBuf, Vec<u8>>,
    /// By the top of a work tree.
    indexes: Mutex<BTreeMap<PathBuf, Arc<Result<Tracked, String>>>>,
}

/// A file that a walk came to, or a folder that it could not list.
pub type Visit<'a> = (&'a Path, io::Result<()>);

impl Tree {
    /// The disk, or a revision of the repository that holds `path`.
    pub fn open(path: &Path, revision: Option<&str>) -> Result<Self> {
        match revision {
            Some(name) => Ok(Checkout::around(path)?.at(name)?.into()),
            None => Ok(Self::default()),
        }
    }

    pub fn is_disk(&self) -> bool {
        self.revision.is_none()
    }

    /// What lies outside the repository, such as a master, is read from the disk.
    fn holding(&self, path: &Path) -> Option<&Revision> {
        self.revision.as_ref().filter(|revision| revision.has_place_for(path))
    }

    /// Fails if the revision lacked the content of a file that was asked for.
    pub fn check_whole(&self) -> Result<()> {
        self.revision.as_ref().map_or(Ok(()), Revision::check_whole)
    }

    /// The key of a file's draft.
    pub fn behind_links(&self, path: &Path) -> PathBuf {
        if path.is_symlink() { path.canonicalize().unwrap_or_else(|_| path.into()) } else { path.into() }
    }

    /// A folder above `path` that is a link to nowhere, with its target.
    pub fn broken_link_above<'p>(&self, path: &'p Path) -> Option<(&'p Path, PathBuf)> {
        let mut folders = path.ancestors().skip(1).filter(|folder| self.holding(folder).is_none() && !folder.exists());
        folders.find_map(|folder| Some((folder, folder.read_link().ok()?)))
    }

    /// What git tracks in the work tree at `top`, or why its index cannot be read.
    pub fn tracked(&self, top: &Path) -> Arc<Result<Tracked, String>> {
        let mut indexes = self.indexes.lock().unwrap_or_else(PoisonError::into_inner);
        indexes.entry(top.into()).or_insert_with(|| Arc::new(Tracked::read(top))).clone()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.drafts.contains_key(path)
            || self.holding(path).map_or_else(|| path.is_file(), |revision| revision.is_file(path))
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.drafts_in(path).next().is_some()
            || self.holding(path).map_or_else(|| path.is_dir(), |revision| revision.below(path).next().is_some())
    }

    /// The children of `folder` that are drafts, or hold some.
    fn drafts_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        self.drafts.keys().filter_map(move |path| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?)))
    }

    /// The files and folders in `folder`, in order.
    pub fn children(&self, folder: &Path) -> Vec<PathBuf> {
        let mut children: Vec<PathBuf> = match self.holding(folder) {
            Some(revision) => {
                let child = |path: &Path| Some(folder.join(path.strip_prefix(folder).ok()?.iter().next()?));
                revision.below(folder).filter_map(child).collect()
            }
            None => fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect(),
        };
        children.extend(self.drafts_in(folder));
        children.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        children.dedup();
        children
    }

    /// Every file below `folder`, in order, whether git ignores it or not.
    pub fn files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        if let Some(revision) = self.holding(folder) {
            return Ok(revision.below(folder).map(Path::to_owned).collect());
        }
        let mut files = Vec::new();
        if folder.exists() {
            for entry in walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
                let entry = entry?;
                if entry.file_type().is_file() || entry.path().is_file() {
                    files.push(entry.into_path());
                }
            }
        }
        files.sort();
        Ok(files)
    }

    /// What `visit` makes of the files below `folder`, on several threads and in no order.
    ///
    /// Links to folders are not followed, and what a `.gitignore` at or below `folder` names is left out unless git tracks it.
    pub fn gather<T: Send>(&self, folder: &Path, visit: impl Fn(Visit) -> Option<T> + Sync) -> Vec<T> {
        if let Some(revision) = self.holding(folder) {
            return revision.below(folder).filter_map(|path| visit((path, Ok(())))).collect();
        }
        let (walked, tracked) = std::thread::scope(|scope| {
            let tracked = scope.spawn(|| Some(self.tracked(Tracked::top_of(folder)?)));
            (walk(folder, &visit), tracked.join().ok().flatten())
        });
        let seen: foldhash::HashSet<&OsStr> = walked.iter().map(|(path, _)| path.as_os_str()).collect();
        let tracked = tracked.as_deref().into_iter().flatten().flat_map(|tracked| tracked.below(folder));
        let ignored = tracked.filter(|path| !seen.contains(path.as_os_str()) && path.is_file());
        let mut gathered: Vec<T> = ignored.filter_map(|path| visit((&path, Ok(())))).collect();
        gathered.extend(walked.into_iter().filter_map(|(_, item)| item));
        gathered
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_at_most(path, u64::MAX)
    }

    /// The first `limit` bytes of a regular file. A pipe or a device would block or never end.
    pub fn read_at_most(&self, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
        if !self.drafts.is_empty()
            && let Some(draft) = self.drafts.get(&self.behind_links(path))
        {
            return Ok(draft.clone());
        }
        if let Some(revision) = self.holding(path) {
            return revision.read(path, limit);
        }
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let length = metadata.len().min(limit);
        let mut bytes = Vec::with_capacity(length as usize);
        fs::File::open(path)?.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Each file that no `.gitignore` names, with what `visit` makes of it.
fn walk<T: Send>(folder: &Path, visit: &(impl Fn(Visit) -> Option<T> + Sync)) -> Vec<(PathBuf, Option<T>)> {
    let gathered = Mutex::new(Vec::new());
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).git_ignore(true).filter_entry(|entry| entry.file_name() != ".git");
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            let found = match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => None,
                Ok(entry) => Some((entry.into_path(), Ok(()))),
                Err(ignore::Error::WithPath { path, err }) => err.into_io_error().map(|error| (path, Err(error))),
                Err(error) => error.into_io_error().map(|error| (folder.into(), Err(error))),
            };
            if let Some((path, listing)) = found {
                let item = visit((&path, listing));
                gathered.lock().unwrap_or_else(PoisonError::into_inner).push((path, item));
            }
            WalkState::Continue
        })
    });
    gathered.into_inner().unwrap_or_else(PoisonError::into_inner)
}

impl From<Revision> for Tree {
    fn from(revision: Revision) -> Self {
        Self { revision: Some(revision), ..Self::default() }
    }
}
