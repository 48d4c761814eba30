//! Puts generated files on disk without ever losing anyone else's.

mod changeset;
mod ledger;
mod replace;
mod transaction;

use std::{
    collections::BTreeMap,
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    rc::Rc,
};

use anyhow::{Context, Result, bail};
use serde::Serialize;

pub use changeset::{Changeset, Step};
pub use ledger::{LEDGER, Ledger};
pub use replace::replace_file;

pub use transaction::was_interrupted;

use self::transaction::Transaction;
use crate::files::archive::Sha256;

/// The objection to replacing a file that is somebody else's.
pub const FOREIGN: &str = "was not written by cudapack";

/// By path, relative to the output's folder.
pub type Files = BTreeMap<String, File>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    /// A `Vec`, since making a slice of it would copy a large source.
    pub bytes: Rc<Vec<u8>>,
    pub executable: bool,
}

impl File {
    pub fn plain(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub path: String,
    pub action: Action,
    /// Why making it would destroy somebody's work.
    pub objection: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Remove,
}

/// What it takes to make a folder hold some files.
pub struct Update<'a> {
    root: PathBuf,
    /// The name of the ledger's file.
    ledger: String,
    files: &'a Files,
    old: Ledger,
    new: Ledger,
    pub changes: Vec<Change>,
}

/// Holds other runs off `folder` until it is dropped.
pub fn exclusive(folder: &Path) -> Result<fs::File> {
    let handle = fs::File::open(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    // Some network file systems cannot lock; a lone run is safe there all the same.
    let _ = handle.lock();
    Ok(handle)
}

impl<'a> Update<'a> {
    /// Only files in the top-level `folders` are this run's business.
    pub fn compare(root: &Path, folders: &[&str], files: &'a Files) -> Result<Self> {
        Self::compare_by(LEDGER, root, folders, files)
    }

    /// For a folder that several specs write to, each with a `ledger` of its own.
    pub fn compare_by(ledger: &str, root: &Path, folders: &[&str], files: &'a Files) -> Result<Self> {
        let old = Ledger::read(&root.join(ledger))?;
        let mut new = old.outside(folders);
        let mut changes = Vec::new();
        let objection = |path: &str, found: &File| match old.wrote(path, &found.bytes) {
            Some(true) => None,
            Some(false) => Some("was edited since cudapack wrote it"),
            None => Some(FOREIGN),
        };
        for path in old.inside(folders).filter(|path| !files.contains_key(*path)) {
            let Some(found) = existing(root, path, &[])? else { continue };
            let objection = objection(path, &found);
            // One that Portage has rewritten is the user's now.
            if objection.is_none() || !path.ends_with("/Manifest") {
                changes.push(Change { path: path.into(), action: Action::Remove, objection });
            }
        }
        let mut updates = Vec::new();
        for (path, file) in files {
            new.insert(path, Sha256::of(&file.bytes));
            let (action, objection) = match existing(root, path, &changes)? {
                None => (Action::Create, None),
                Some(found) if found == *file => continue,
                Some(found) => (Action::Update, objection(path, &found).filter(|_| found.bytes != file.bytes)),
            };
            updates.push(Change { path: path.clone(), action, objection });
        }
        changes.extend(updates);
        Ok(Self { root: root.into(), ledger: ledger.into(), files, old, new, changes })
    }

    /// Makes every change, or none.
    pub fn apply(&self) -> Result<()> {
        Transaction::clean_up_after_others(&self.root);
        if self.changes.is_empty() && self.old == self.new {
            return Ok(());
        }
        let mut transaction = Transaction::begin(&self.root)?;
        // Until the last step the ledger knows both versions, so a run that is killed leaves no file unclaimed.
        transaction.write(&self.ledger, &self.old.merged(&self.new).to_file())?;
        for change in &self.changes {
            match self.files.get(&change.path) {
                Some(file) => transaction.write(&change.path, file)?,
                None => transaction.remove(&change.path),
            }
        }
        transaction.write(&self.ledger, &self.new.to_file())?;
        transaction.commit()
    }
}

/// The file at `path`, once the `removals` are made. A link is never followed: it could lead out of `root`.
fn existing(root: &Path, path: &str, removals: &[Change]) -> Result<Option<File>> {
    let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    for part in ends.map(|end| &path[..end]) {
        let place = root.join(part);
        let metadata = match fs::symlink_metadata(&place) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.with_context(|| format!("cannot read {}", place.display()))?,
        };
        match (part == path, metadata.is_dir(), metadata.is_file()) {
            (false, true, _) => {}
            (true, _, true) => {
                let executable = metadata.permissions().mode() & 0o100 != 0;
                return Ok(Some(File { executable, ..File::plain(crate::base::text::read_bytes(&place)?) }));
            }
            _ if removals.iter().any(|removal| Path::new(&removal.path).starts_with(part)) => return Ok(None),
            (is_last, ..) => {
                let found = if metadata.is_symlink() { "a symbolic link" } else { "something else" };
                bail!(
                    "{} should be a {}, but is {found}; move it away",
                    place.display(),
                    if is_last { "file" } else { "folder" }
                )
            }
        }
    }
    Ok(None)
}
