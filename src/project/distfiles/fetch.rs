//! `--fetch`: downloads the archives of a plan that are not at hand.

use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;

use super::Downloads;
use crate::{
    files::download::{Expected, cache_for, download},
    project::{lock::Lock, plan::Plan},
};

/// Into `distdir`, or else into the cache.
pub fn fetch(plan: &Plan, lock: &Lock, distdir: Option<&Path>, progress: &ProgressBar) -> Result<()> {
    for (package, recipe) in plan.releases() {
        for wanted in Downloads::of(package, recipe, lock).iter() {
            let archive = wanted.archive;
            let (path, is_there) = match distdir {
                Some(distdir) => (distdir.join(&wanted.distfile), wanted.find_in(distdir, plan).is_some()),
                None => (cache_for(&archive.url, archive.format)?, wanted.find(None, plan).is_some()),
            };
            if !is_there {
                download(
                    &archive.url,
                    archive.format,
                    &path,
                    &wanted.hash().map_or(Expected::Anything, Expected::File),
                    progress,
                )?;
            }
        }
    }
    Ok(())
}
