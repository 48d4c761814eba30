//! `audit --fetch`: downloads a recipe's archives when they are first needed.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;

use crate::{
    files::download::{cache_for, download},
    lang::Cache,
    model::patches::Remote,
};

/// How each address fared, so that none is asked twice.
#[derive(Default)]
pub struct Fetcher(Cache<Result<PathBuf, String>>);

impl Fetcher {
    /// Into `distdir`, or else into the cache. What is there already is held against the recipe's hash too.
    pub fn fetch(&self, remote: &Remote, distdir: Option<&Path>, progress: &ProgressBar) -> Result<PathBuf> {
        let Remote { name, url, format, expected } = remote;
        let attempt = || {
            let path = distdir.map_or_else(|| cache_for(url, *format), |distdir| Ok(distdir.join(name)))?;
            match path.is_file().then(|| expected.check(&path, *format)) {
                Some(Ok(())) => {}
                // The user's own file is not replaced.
                Some(Err(error)) if distdir.is_some() => {
                    return Err(error.context(format!("`{name}` is not the recipe's archive")));
                }
                _ => download(url, *format, &path, expected, progress)?,
            }
            Ok(path)
        };
        let key = format!("{url} {name} {expected:?}");
        let fared = self.0.get(Path::new(&key), || attempt().map_err(|error| format!("{error:#}")));
        Result::clone(&fared).map_err(|cause| anyhow!(cause))
    }
}
