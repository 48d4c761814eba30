use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use indicatif::ProgressBar;

use super::{
    Outcome,
    archives::progress_bar,
    project::explicit_toolkit,
    scan::ScanArgs,
    table,
    terminal::{self, Format},
};
use crate::{
    base::{
        invalid::listed,
        text::{counted, printable},
    },
    check::audit::{Audit, Record, Sources},
    edit::{
        bump::{self, Context},
        diff, orphans,
    },
    files::{
        output::{self, Changeset, Step},
        tree::{self, Labels, Tree},
    },
    report::Report,
};

/// Check every patch that recipes name or carry
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cudapack audit --since origin/main\n  cudapack audit --distdir /var/cache/distfiles sci-libs/saxpy"
)]
pub struct Args {
    /// Try the patches on the source archives in this folder
    #[arg(long, value_name = "DIR")]
    distdir: Option<PathBuf>,
    /// Download the archives that are missing, into --distdir or else the user's cache folder
    #[arg(long, conflicts_with = "source")]
    fetch: bool,
    /// Try one recipe's patches on this unpacked tree
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// Show which recipe uses which patch, and when
    #[arg(long, conflicts_with_all = ["since", "write_baseline"])]
    list: bool,
    /// Remove unused patches that are committed; with sources, also write fuzzy ones again and drop merged ones
    #[arg(long, conflicts_with_all = ["list", "write_baseline"])]
    fix: bool,
    /// Show the fixes as a diff, and write nothing
    #[arg(long, requires = "fix", conflicts_with = "format")]
    dry_run: bool,
    #[command(flatten)]
    pub scan: ScanArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let project = self.scan.project()?;
        let folder = |path: &Option<PathBuf>| {
            let check = |path: &PathBuf| {
                ensure!(path.is_dir(), "there is no folder {}", path.display());
                tree::absolute(path)
            };
            path.as_ref().map(check).transpose()
        };
        let progress = if self.distdir.is_some() || self.fetch { progress_bar()? } else { ProgressBar::hidden() };
        self.distdir
            .iter()
            .filter(|_| self.fetch)
            .try_for_each(std::fs::create_dir_all)
            .context("cannot make --distdir")?;
        let sources = Sources::new(folder(&self.distdir)?, folder(&self.source)?, progress.clone());
        let sources = if self.fetch { sources.fetching() } else { sources };
        let audit = Audit {
            toolkit: explicit_toolkit(&project)?,
            sources: &sources,
            spec: project.path.as_deref().map(tree::absolute).transpose()?.map(|path| (path, &project.overrides)),
        };
        let scan = self.scan.scan(&project, &audit)?;
        let _one_run_at_a_time = self.fix.then(|| output::exclusive(&scan.spec_folder)).transpose()?;
        let result = scan.run_for_new(&Tree::default());
        progress.finish_and_clear();
        let (mut report, mut record) = result?;
        ensure!(
            self.source.is_none() || record.tried.len() <= 1,
            "--source is for one recipe; name one of {}",
            listed(record.tried.iter().take(5), "or")
        );
        if self.list {
            match self.scan.report.format {
                Format::Text => terminal::result(&uses(&record))?,
                format => terminal::report(&Report { findings: Vec::new(), ..report }, format, record)?,
            }
            return Ok(Outcome::Clean);
        }
        if self.fix {
            let cx =
                Context::new(&project, scan.labels.clone(), &sources, &progress)?.with_masters(scan.masters.clone());
            let changes = fixes(&report, &record, &scan.labels, &cx)?;
            if self.dry_run {
                terminal::diff(&diff::of_changes(&changes, &scan.labels)?)?;
                terminal::status(&format!("would change {}", counted(changes.steps().len(), "file")));
                return Ok(Outcome::failing_if(
                    !changes.steps().is_empty() || self.scan.report.fails(&report.findings),
                ));
            }
            if make(&changes, &scan.labels)? {
                (report, record) = scan.run_for_new(&Tree::default())?;
            }
            orphans::explain(&mut report.findings);
        }
        let hint = if record.unchecked > 0 {
            format!(", {} of them unchecked for want of sources", counted(record.unchecked, "patch"))
        } else {
            String::new()
        };
        let unchecked = serde_json::json!({ "unchecked": record.unchecked });
        self.scan.finish(&project, &scan, &report, unchecked, &hint)
    }
}

fn fixes(report: &Report, record: &Record, labels: &Labels, cx: &Context) -> Result<Changeset> {
    let mut changes = Changeset::default();
    for recipe in record.users_of_stale_patches(&report.findings) {
        for refreshed in bump::refresh(&labels.path(recipe), &mut changes, cx)? {
            let rows = super::bump::patches(refreshed.patches.iter().filter(|row| row.why.is_some()));
            if !rows.is_empty() {
                terminal::status(&format!("{recipe}\n{}", rows.trim_end()));
            }
        }
    }
    orphans::remove(&report.findings, labels, &mut changes);
    Ok(changes)
}

/// Whether there was anything to change.
fn make(changes: &Changeset, labels: &Labels) -> Result<bool> {
    let said =
        |step: &Step| format!("{} {}", if step.after.is_some() { "wrote" } else { "removed" }, labels.of(step.path));
    let lines: Vec<String> = changes.steps().iter().map(said).collect();
    changes.make()?;
    lines.iter().for_each(|line| terminal::status(line));
    Ok(!lines.is_empty())
}

fn uses(record: &Record) -> String {
    let recipes = record.uses.chunk_by(|a, b| a.recipe == b.recipe).map(|uses| {
        let rows: Vec<_> = uses.iter().map(|used| vec![used.patch.clone(), used.when.clone()]).collect();
        format!("{}\n{}", printable(&uses[0].recipe), table::table(&rows, "  "))
    });
    recipes.collect()
}
