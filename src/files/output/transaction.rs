//! Changes to several files that take effect together or not at all.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt, chown},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::File;

/// Inside the output, so that a rename from it is atomic.
const STAGE: &str = ".cudapack-stage";

/// All content is staged first, so a full disk shows before any file is touched.
pub struct Transaction {
    root: PathBuf,
    stage: PathBuf,
    /// Each a file, and whether it has new content or goes away.
    steps: Vec<(PathBuf, bool)>,
}

impl Transaction {
    /// Removes what a killed run left.
    pub fn clean_up_after_others(root: &Path) {
        let _ = fs::remove_dir_all(root.join(STAGE));
    }

    pub fn begin(root: &Path) -> Result<Self> {
        let stage = root.join(STAGE);
        fs::create_dir_all(root)
            .and_then(|()| fs::create_dir(&stage))
            .with_context(|| format!("cannot write in {}", root.display()))?;
        Ok(Self { root: root.into(), stage, steps: Vec::new() })
    }

    /// A file of the user's keeps its owner and its mode, and a link to it stays a link.
    pub fn replace(&mut self, path: &Path, bytes: &[u8]) -> Result<()> {
        let (path, staged) =
            (path.canonicalize().unwrap_or_else(|_| path.into()), self.staged("new", self.steps.len()));
        self.write(&path, &File::plain(bytes.into()))?;
        if let Ok(old) = fs::metadata(&path) {
            // Only root may give a file away.
            let _ = chown(&staged, Some(old.uid()), Some(old.gid()));
            fs::set_permissions(&staged, old.permissions())?;
        }
        Ok(())
    }

    pub fn write(&mut self, path: impl AsRef<Path>, file: &File) -> Result<()> {
        let place = self.root.join(path);
        let mut options = fs::File::options();
        options.write(true).create_new(true).mode(if file.executable { 0o777 } else { 0o666 });
        let staged =
            options.open(self.staged("new", self.steps.len())).and_then(|mut staged| staged.write_all(&file.bytes));
        staged.with_context(|| format!("cannot write {}", place.display()))?;
        self.steps.push((place, true));
        Ok(())
    }

    pub fn remove(&mut self, path: impl AsRef<Path>) {
        self.steps.push((self.root.join(path), false));
    }

    pub fn commit(self) -> Result<()> {
        for (index, (place, _)) in self.steps.iter().enumerate() {
            if let Err(error) = self.take_step(index) {
                self.remove_empty_folders(place);
                (0..index).rev().for_each(|done| self.undo_step(done));
                return Err(error).with_context(|| format!("cannot change {}", place.display()));
            }
        }
        Ok(())
    }

    fn take_step(&self, index: usize) -> io::Result<()> {
        let ((place, has_content), backup) = (&self.steps[index], self.staged("old", index));
        if !has_content {
            fs::rename(place, backup)?;
            self.remove_empty_folders(place);
            return Ok(());
        }
        if place.exists() {
            fs::hard_link(place, &backup).or_else(|_| fs::copy(place, &backup).map(drop))?;
        }
        move_into_place(&self.staged("new", index), place)
    }

    /// The error that led here is the one to report, so a second one is dropped.
    fn undo_step(&self, index: usize) {
        let ((place, _), backup) = (&self.steps[index], self.staged("old", index));
        let _ = if backup.exists() { move_into_place(&backup, place) } else { fs::remove_file(place) };
        self.remove_empty_folders(place);
    }

    fn remove_empty_folders(&self, file: &Path) {
        let mut folders = file.ancestors().skip(1).take_while(|folder| *folder != self.root);
        let _ = folders.try_for_each(fs::remove_dir);
    }

    fn staged(&self, kind: &str, index: usize) -> PathBuf {
        self.stage.join(format!("{kind}-{index}"))
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        Self::clean_up_after_others(&self.root);
    }
}

/// Whether a run was killed while it changed the files in `root`.
pub fn was_interrupted(root: &Path) -> bool {
    root.join(STAGE).exists()
}

fn move_into_place(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to).or_else(|_| {
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::rename(from, to)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_step_undoes_the_earlier_ones() {
        let root = tempfile::tempdir().unwrap();
        for name in ["changed", "removed", "obstacle"] {
            fs::write(root.path().join(name), "old").unwrap();
        }
        let new = File::plain(b"new".to_vec());
        let mut transaction = Transaction::begin(root.path()).unwrap();
        transaction.write("changed", &new).unwrap();
        transaction.remove("removed");
        transaction.write("folder/created", &new).unwrap();
        transaction.write("obstacle/file", &new).unwrap();
        assert!(transaction.commit().is_err());

        let left: Vec<_> =
            fs::read_dir(root.path()).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
        assert_eq!(left, [b"old"; 3]);
    }
}
