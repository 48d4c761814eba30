//! A source as the command line names it: a folder, an archive, an address, or `github:OWNER/NAME@REV`.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use super::spec::{self, Archive, names};
use crate::files::{
    archive::{Format, Sha256},
    download,
    unpacked::Unpacked,
};

#[derive(Debug, Clone)]
pub enum Address {
    Folder(PathBuf),
    File(PathBuf, Format),
    Remote(Archive),
}

impl Address {
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(rest) = text.strip_prefix("github:") {
            let (repository, rev) =
                rest.split_once('@').with_context(|| format!("`{text}` names no tag or commit; write `{text}@REV`"))?;
            return Ok(Self::Remote(Archive::of_github(
                &spec::github_repository(repository)?,
                &spec::revision(rev)?,
                None,
            )?));
        }
        if text.contains("://") {
            ensure!(
                Format::split(text.split(['?', '#']).next().unwrap_or(text)).is_some(),
                "{text} does not end like an archive; for a repository on GitHub, write github:OWNER/NAME@REV"
            );
            return Ok(Self::Remote(Archive::at(names::url(text)?, None)?));
        }
        let path = Path::new(text);
        match (path.metadata().with_context(|| format!("cannot read {text}"))?, Format::split(text)) {
            (found, _) if found.is_dir() => Ok(Self::Folder(path.into())),
            (found, Some((_, format))) if found.is_file() => Ok(Self::File(path.into(), format)),
            _ => bail!("{text} is neither a folder nor a .tar, .tar.gz, .tar.xz, .tar.bz2, .tar.zst or .zip archive"),
        }
    }

    /// With an archive's hash. An address is downloaded into the cache, unless it is there and cannot have moved.
    pub fn open(&self, progress: &ProgressBar) -> Result<(Unpacked, Option<Sha256>)> {
        let (path, format) = match self {
            Self::Folder(folder) => return Ok((Unpacked::of_folder(folder)?, None)),
            Self::File(path, format) => (path.clone(), *format),
            Self::Remote(archive) => {
                let path = download::cache_for(&archive.url, archive.format)?;
                let is_fixed = archive.snapshot().map_or(archive.version().is_some(), |own| !spec::is_branch(own.rev));
                if !is_fixed || !path.is_file() {
                    download::download(&archive.url, archive.format, &path, &download::Expected::Anything, progress)?;
                }
                (path, archive.format)
            }
        };
        Ok((Unpacked::of_archive(&path, format)?.without_top(), Some(Sha256::of_file(&path)?)))
    }

    /// What it is called, without an extension: `saxpy-1.0`.
    pub fn stem(&self) -> String {
        let name = |path: &Path| {
            path.canonicalize()
                .ok()
                .and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()))
                .unwrap_or_default()
        };
        match self {
            Self::Folder(path) => name(path),
            Self::File(path, _) => Format::split(&name(path)).map_or(name(path), |(stem, _)| stem.into()),
            Self::Remote(archive) => archive.usual_directory(),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) | Self::File(path, _) => path.display().fmt(f),
            Self::Remote(archive) => archive.url.fmt(f),
        }
    }
}
