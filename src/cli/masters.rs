use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{files::tree, model::stock::Repositories};

#[derive(clap::Args)]
pub struct MasterArgs {
    /// A repository whose eclasses the ebuilds inherit; repeat it for more [default: the overlay's masters in repos.conf]
    #[arg(long, value_name = "PATH")]
    pub gentoo: Vec<PathBuf>,
}

impl MasterArgs {
    pub fn or_else(&self, others: &[PathBuf]) -> Self {
        Self { gentoo: if self.gentoo.is_empty() { others } else { &self.gentoo }.to_vec() }
    }

    pub fn of(&self, overlay: &Path) -> Result<Vec<PathBuf>> {
        if !self.gentoo.is_empty() {
            return Ok(Repositories::named(&self.gentoo)?.folders());
        }
        let root = std::env::var_os("PORTAGE_CONFIGROOT").map_or("/".into(), PathBuf::from);
        // Most machines have no Portage. An eclass that is not found counts as unknown.
        let Ok((configured, _)) = Repositories::configured(&root) else { return Ok(Vec::new()) };
        Ok(configured.masters_of(&tree::absolute(overlay)?))
    }
}
