use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::{
    Outcome,
    archives::ArchiveArgs,
    project::SpecArgs,
    terminal::{self, Format},
};
use crate::{
    base::text::{counted, printable},
    edit::{config_root::ConfigRoot, generate::Generation},
    facts::{cuda::CudaVersion, distro::Target},
    files::output::{Action, Change},
    project::{Project, emit::Emitter},
};

/// Write the Nix overlay and the Gentoo repository
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cudapack generate --distdir /var/cache/distfiles\n  cudapack generate --config-root / --dry-run\n  cudapack generate --snippet saxpy --target gentoo"
)]
pub struct Args {
    /// Write only this distribution's files
    #[arg(long, ignore_case = true)]
    target: Option<Target>,
    /// Where to write [default: overlays/ beside the spec]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    archives: ArchiveArgs,
    /// Write nothing; exit with 1 if the output is stale
    #[arg(long, conflicts_with = "force")]
    check: bool,
    /// Overwrite and remove files that cudapack did not write, or that were edited since
    #[arg(long)]
    force: bool,
    /// Also put the files of portage/ into DIR/etc/portage, beside your own
    #[arg(long, value_name = "DIR")]
    config_root: Option<PathBuf>,
    /// Write nothing; print what would change in the configuration root, as a diff
    #[arg(long, requires = "config_root", conflicts_with_all = ["check", "force", "format"])]
    dry_run: bool,
    /// Print only the CUDA block of this package, for a recipe kept by hand
    #[arg(long, value_name = "PACKAGE", conflicts_with_all = ["out", "distdir", "fetch", "check", "force", "format", "config_root"])]
    snippet: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    spec: SpecArgs,
}

#[derive(Serialize)]
struct Generated<'a> {
    cuda: CudaVersion,
    changes: &'a [Change],
    /// Those in the configuration root's etc/portage.
    #[serde(skip_serializing_if = "Option::is_none")]
    config_changes: Option<&'a [Change]>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let project = self.spec.require()?;
        if let Some(name) = &self.snippet {
            return self.print_snippet(&project, name);
        }
        let mut generation = Generation::new(&project, self.target, self.out.as_deref(), &self.archives.archives()?)?;
        let config_root = self.config_root.as_deref().map(|root| generation.config_root(root)).transpose()?;
        let overruled = config_root.iter().flat_map(ConfigRoot::overruled);
        generation.report.findings.extend(overruled.filter_map(|finding| project.spec.lint.leveled(finding)));
        if self.format == Format::Text {
            terminal::warn(&generation.report.findings);
        }
        if let Some(root) = config_root.as_ref().filter(|_| self.dry_run) {
            terminal::diff(&root.preview()?)?;
            return Ok(Outcome::Clean);
        }
        let (changes, config_changes) = self.carry_out(&generation, config_root.as_ref())?;
        let (Generation { report, cuda, out, .. }, config_changes) = (&generation, config_changes.as_deref());
        if self.format != Format::Text {
            terminal::report(report, self.format, Generated { cuda: *cuda, changes: &changes, config_changes })?;
        }
        if matches!(self.format, Format::Text | Format::Github) {
            self.print_changes(&changes, out, *cuda)?;
            let in_root = config_changes.zip(config_root.as_ref());
            in_root.map(|(changes, root)| self.print_changes(changes, &root.folder, *cuda)).transpose()?;
        }
        let is_stale = !changes.is_empty() || config_changes.is_some_and(|changes| !changes.is_empty());
        Ok(Outcome::failing_if(self.check && is_stale))
    }

    /// The changes to the output and to the configuration root. An objection to either stops both.
    fn carry_out(
        &self,
        generation: &Generation,
        root: Option<&ConfigRoot>,
    ) -> Result<(Vec<Change>, Option<Vec<Change>>)> {
        if self.check {
            return Ok((generation.changes()?, root.map(ConfigRoot::changes).transpose()?));
        }
        root.map(|root| root.check(self.force)).transpose()?;
        Ok((generation.write(self.force)?, root.map(|root| root.write(self.force)).transpose()?))
    }

    fn print_snippet(&self, project: &Project, name: &str) -> Result<Outcome> {
        let lock = project.lock()?;
        let (plan, findings) = project.plan(&lock)?;
        let [target] = plan.targets_within(self.target)?[..] else {
            bail!("--snippet needs --target nix or --target gentoo")
        };
        let snippet = Emitter::new(&plan, &lock)?.snippet(plan.named_package(name)?, target)?;
        terminal::warn(&findings);
        terminal::result(&snippet)?;
        Ok(Outcome::Clean)
    }

    fn print_changes(&self, changes: &[Change], out: &Path, cuda: CudaVersion) -> Result<()> {
        if changes.is_empty() {
            terminal::status(&format!("{} is up to date", out.display()));
        } else if self.check {
            let lines =
                changes.iter().map(|change| format!("would {} {}\n", change.action, out.join(&change.path).display()));
            terminal::result(&printable(&lines.collect::<String>()))?;
            let root = self.config_root.as_ref().map(|root| format!(" --config-root {}", root.display()));
            terminal::status(&format!(
                "{} is stale; run `cudapack generate{}`",
                out.display(),
                root.unwrap_or_default()
            ));
        } else {
            let removed = changes.iter().filter(|change| change.action == Action::Remove).count();
            let also = if removed == 0 { String::new() } else { format!(", and removed {removed}") };
            terminal::status(&format!(
                "wrote {} for CUDA {cuda} to {}{also}",
                counted(changes.len() - removed, "file"),
                out.display()
            ));
        }
        Ok(())
    }
}
