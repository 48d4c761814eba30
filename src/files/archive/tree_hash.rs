//! Nix's hash of a folder: what `fetchFromGitHub`, `fetchgit` and `cargoHash` ask for.

use std::{
    fs::{self, File},
    io::BufReader,
    os::unix::fs::symlink,
    path::Path,
};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::{Format, Measurement, Sha256, decompressed, top_folder};

impl Sha256 {
    pub fn of_tree(folder: &Path) -> Result<Self> {
        Ok(Self::of_stream(nix_nar::Encoder::new(folder)?)?)
    }

    /// Of what an archive's top folder holds.
    pub fn of_unpacked(path: &Path, format: Format) -> Result<Self> {
        of_top_folder(path, format, &top_folder(path, format)?)
    }

    /// Of a git checkout without its `.git` folders and files.
    pub fn of_checkout(checkout: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        for entry in WalkDir::new(checkout).min_depth(1).into_iter().filter_entry(|entry| entry.file_name() != ".git") {
            let entry = entry?;
            let copy = scratch.path().join(entry.path().strip_prefix(checkout)?);
            match entry.file_type() {
                kind if kind.is_dir() => fs::create_dir(copy)?,
                kind if kind.is_symlink() => symlink(entry.path().read_link()?, copy)?,
                kind => {
                    ensure!(kind.is_file(), "{} is not a regular file", entry.path().display());
                    fs::copy(entry.path(), copy)?;
                }
            }
        }
        Self::of_tree(scratch.path())
    }
}

impl Measurement {
    /// Of the top folder of the archive that this was measured from.
    pub fn tree_hash(&self, path: &Path, format: Format) -> Result<Sha256> {
        of_top_folder(path, format, &self.directory)
    }
}

/// `top` comes from a pass over the archive, which shows that it is safe to unpack.
fn of_top_folder(path: &Path, format: Format, top: &str) -> Result<Sha256> {
    ensure!(!top.is_empty(), "it has no single top folder, as GitHub's archives have");
    let (scratch, file) = (tempfile::tempdir()?, BufReader::new(File::open(path)?));
    match format {
        Format::Zip => zip::ZipArchive::new(file)?.extract(scratch.path())?,
        _ => tar::Archive::new(decompressed(file, format)).unpack(scratch.path())?,
    }
    let folder = scratch.path().join(top);
    ensure!(top != ".." && !folder.is_symlink(), "its top folder leads out of it");
    Sha256::of_tree(&folder)
}
