use anyhow::Result;

use super::{Outcome, archives::progress_bar, project::SpecArgs, terminal};
use crate::{
    base::invalid::listed,
    edit::add::{Addition, Wish},
    project::Address,
    report::Severity,
};

/// Append a source to the spec as a package, with the patch that it needs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cudapack add github:OWNER/NAME@v1.0 --archs 'RTX 3090'\n  cudapack add ../saxpy --dry-run"
)]
pub struct Args {
    /// A folder, an archive, its address, or github:OWNER/NAME@REV
    source: String,
    /// The package's name [default: the source's]
    #[arg(long)]
    name: Option<String>,
    /// Its version [default: the one in the source's name, or in its build files]
    #[arg(long)]
    version: Option<String>,
    /// The folder in the source where the build starts
    #[arg(long, value_name = "DIR", default_value = "", hide_default_value = true)]
    subdir: String,
    /// Print what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    spec: SpecArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (project, address) = (self.spec.load()?, Address::parse(&self.source)?);
        let wish = Wish {
            address: &address,
            name: self.name.as_deref(),
            version: self.version.as_deref(),
            subdir: &self.subdir,
        };
        let mut addition = Addition::new(&project, &wish, &progress_bar()?)?;
        if !self.dry_run {
            addition.write()?;
        }
        terminal::result(&addition.text)?;
        for (_, patch) in addition.patches.iter().filter(|_| self.dry_run) {
            terminal::diff(&[b"\n", &patch[..]].concat())?;
        }
        addition.findings.retain(|finding| finding.severity > Severity::Note);
        terminal::warn(&addition.findings);
        if !self.dry_run {
            let paths = listed(addition.patches.iter().map(|(path, _)| path.display()), "and");
            let patch = if addition.patches.is_empty() { String::new() } else { format!(", with {paths}") };
            let first = if addition.missing.is_empty() { "" } else { "see to what is left to do, then " };
            terminal::status(&format!(
                "added {} to {}{patch}; {first}run `cudapack generate`",
                addition.name,
                addition.spec.display()
            ));
        }
        Ok(Outcome::Clean)
    }
}
