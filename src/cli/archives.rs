//! The arguments that say where source archives are.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{
    check::{audit::Sources, survey::Archives},
    files::tree,
};

#[derive(clap::Args)]
pub struct ArchiveArgs {
    /// Take hashes from the source archives in this folder, and read them
    #[arg(long, value_name = "DIR")]
    pub distdir: Option<PathBuf>,
    /// Download the archives that are missing, into --distdir or else the user's cache folder
    #[arg(long)]
    pub fetch: bool,
}

impl ArchiveArgs {
    pub fn archives(&self) -> Result<Archives<'_>> {
        let distdir = self.distdir.as_deref();
        distdir.map(|distdir| open(distdir, self.fetch)).transpose()?;
        Ok(Archives { distdir, fetch: self.fetch.then(progress_bar).transpose()? })
    }
}

/// For recipes that are kept by hand.
pub fn sources(distdir: Option<&Path>, fetch: bool, progress: &ProgressBar) -> Result<Sources> {
    let sources = Sources::new(distdir.map(|distdir| open(distdir, fetch)).transpose()?, None, progress.clone());
    Ok(if fetch { sources.fetching() } else { sources })
}

/// Downloads may go into a folder that is not there yet.
fn open(distdir: &Path, fetch: bool) -> Result<PathBuf> {
    if fetch {
        std::fs::create_dir_all(distdir).ok();
    }
    ensure!(distdir.is_dir(), "--distdir {} is not a folder", distdir.display());
    tree::absolute(distdir)
}

/// It counts bytes, and draws nothing unless standard error is a terminal.
pub fn progress_bar() -> Result<ProgressBar> {
    Ok(ProgressBar::new(0).with_style(ProgressStyle::with_template("{bar:30} {bytes}/{total_bytes} {wide_msg}")?))
}
