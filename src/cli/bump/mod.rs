mod release;
mod toolkit;

use std::path::PathBuf;

use anyhow::Result;

pub use release::patches;

use super::{Outcome, archives::ArchiveArgs, masters::MasterArgs, project::SpecArgs, report::ReportArgs};

/// Move a package to a new release with its patches, or report what stands between an overlay and a new CUDA
#[derive(clap::Args)]
#[command(
    override_usage = "cudapack bump [OPTIONS] PACKAGE VERSION\n       cudapack bump --continue [PACKAGE [VERSION]]\n       cudapack bump [OPTIONS] --cuda VERSION [PATH]...",
    after_help = "Examples:\n  cudapack bump saxpy 2.0 --fetch --dry-run\n  cudapack bump sci-libs/saxpy 2.0 --distdir /var/cache/distfiles\n  cudapack bump --cuda 13.0 --fetch"
)]
pub struct Args {
    /// A package, by its name or its path, and its new version; with --cuda, overlays, folders or files
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<String>,
    /// The new commit, for a source that is pinned by one
    #[arg(long, value_name = "COMMIT", conflicts_with = "cuda")]
    rev: Option<String>,
    /// Show the whole change as a diff, and write nothing
    #[arg(long, conflicts_with_all = ["cuda", "format"])]
    dry_run: bool,
    /// Go on with the conflicts as they are resolved in the work folder
    #[arg(long = "continue", conflicts_with = "cuda")]
    continues: bool,
    #[command(flatten)]
    archives: ArchiveArgs,
    #[command(flatten)]
    masters: MasterArgs,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    spec: SpecArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        match self.spec.names_toolkit() {
            true => self.report_on_toolkit(&self.arguments.iter().map(PathBuf::from).collect::<Vec<_>>()),
            false => self.move_to_release(),
        }
    }
}
