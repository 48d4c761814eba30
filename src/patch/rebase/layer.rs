//! A source tree as some patches have left it.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    files::unpacked::Unpacked,
    patch::{Entry, Failure, Files, Options, Patch},
};

pub type Bytes = Arc<[u8]>;

/// The files that change, by path. `None` removes one.
pub type Changes = BTreeMap<String, Option<Bytes>>;

/// Where and how a recipe applies a patch.
#[derive(Clone, Copy)]
pub struct Application<'a> {
    pub patch: &'a Patch,
    pub folder: &'a str,
    pub options: &'a Options,
}

/// It holds only what differs from the tree, so that each build can have its own.
#[derive(Clone)]
pub struct Layer<'a> {
    pub(super) tree: &'a Unpacked,
    changed: BTreeMap<String, Option<Entry>>,
}

impl Application<'_> {
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.patch.paths(self.folder, self.options)
    }
}

impl<'a> Layer<'a> {
    pub fn new(tree: &'a Unpacked) -> Self {
        Self { tree, changed: BTreeMap::new() }
    }

    pub fn entry(&self, path: &str) -> Option<Entry> {
        if let Some(changed) = self.changed.get(path) {
            return changed.clone();
        }
        let file = || self.tree.is_file(path).then(|| self.tree.bytes(path).map_or(Entry::Unknown, Entry::File));
        self.tree.link(path).map(|target| Entry::Link(target.into())).or_else(file)
    }

    pub fn bytes(&self, path: &str) -> Option<Bytes> {
        if let Entry::File(bytes) = self.entry(path)? { Some(bytes) } else { None }
    }

    /// What a patch would change, with as much fuzz as its options allow.
    pub fn tried(&self, application: Application) -> Result<Changes, Failure> {
        let before: Files = application.paths().filter_map(|path| Some((path.clone(), self.entry(&path)?))).collect();
        let mut after = before.clone();
        application.patch.apply(&mut after, application.folder, application.options)?;
        let change = |path: String| match after.get(&path) {
            Some(Entry::File(bytes)) => Some((path, Some(bytes.clone()))),
            Some(_) => None,
            None => Some((path, None)),
        };
        Ok(application.paths().filter(|path| before.get(path) != after.get(path)).filter_map(change).collect())
    }

    /// The same with no fuzz.
    pub fn tried_exactly(&self, application: Application) -> Option<Changes> {
        let options = &Options { fuzz: 0, ..application.options.clone() };
        self.tried(Application { options, ..application }).ok()
    }

    pub fn make(&mut self, changes: &Changes) {
        self.changed.extend(changes.iter().map(|(path, bytes)| (path.clone(), bytes.clone().map(Entry::File))));
    }

    /// After a step whose result is not known.
    pub fn forget(&mut self, paths: impl IntoIterator<Item = String>) {
        self.changed.extend(paths.into_iter().map(|path| (path, Some(Entry::Unknown))));
    }

    /// A file that was forgotten is as it was at first.
    pub fn flattened(&self) -> Unpacked {
        let mut tree = self.tree.clone();
        for (path, entry) in &self.changed {
            match entry {
                Some(Entry::File(bytes)) => tree.write(path, bytes.clone()),
                None => tree.remove(path),
                Some(Entry::Link(_) | Entry::Unknown) => {}
            }
        }
        tree
    }
}
