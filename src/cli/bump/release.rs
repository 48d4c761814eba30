//! `bump PACKAGE VERSION`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde::Serialize;

use super::Args;
use crate::{
    base::text::counted,
    cli::{
        Outcome,
        archives::{progress_bar, sources},
        table::table,
        terminal::{self, Format},
    },
    edit::{
        bump::{Bump, Context, PatchRow, Target, Wish, Work},
        diff,
    },
    files::tree::{self, Labels},
    project::Project,
};

#[derive(Serialize)]
struct View<'a> {
    #[serde(flatten)]
    bump: &'a Bump,
    /// The files that were written or removed.
    changed: Vec<String>,
    work_folder: Option<&'a Path>,
}

impl Args {
    pub(super) fn move_to_release(&self) -> Result<Outcome> {
        let wish = self.wish()?;
        let named = Some(Path::new(&wish.package)).filter(|path| path.exists());
        let mut project = Project::open(wish.spec.as_deref(), named, wish.profile.clone())?;
        project.overrides = self.spec.settings(&project.facts)?;
        let (labels, progress) = (Labels::like(&[PathBuf::from(&wish.package)])?, progress_bar()?);
        let sources = sources(wish.distdir.as_deref(), wish.fetch, &progress)?;
        let cx = Context::new(&project, labels.clone(), &sources, &progress)?;
        let target = Target::find(&wish, &cx)?;
        let cx = cx.with_masters(self.masters.or_else(&wish.masters).of(target.path())?);
        let mut work = Work::of(&target, &wish)?;
        let result = target.bump(&wish, self.continues.then_some(&work), &cx);
        progress.finish_and_clear();
        let mut bump = result?;
        let findings = std::mem::take(&mut bump.report.findings).into_iter();
        bump.report.findings = findings.filter_map(|own| project.spec.lint.leveled(own)).collect();
        bump.report.sort();

        if self.dry_run {
            terminal::diff(&diff::of_changes(&bump.changes, &labels)?)?;
            terminal::warn(&bump.report.findings);
            terminal::status(summary(&bump).trim_end());
            self.report.list_unknown(&bump.report);
            return Ok(Outcome::failing_if(
                bump.conflicts().next().is_some() || self.report.fails(&bump.report.findings),
            ));
        }
        if bump.conflicts().next().is_some() {
            work.leave(bump.conflicts())?;
            return self.stop_at_conflicts(&bump, &work);
        }
        let changed = bump.changes.steps().iter().map(|step| labels.of(step.path)).collect();
        bump.changes.make()?;
        if self.continues {
            work.remove();
        }
        self.conclude(View { bump: &bump, changed, work_folder: None })
    }

    /// Under `--continue`, what the command line leaves out is as it was in the run that stopped.
    fn wish(&self) -> Result<Wish> {
        let absolute = |path: Option<&Path>| path.map(tree::absolute).transpose();
        let (distdir, spec) = (absolute(self.archives.distdir.as_deref())?, absolute(self.spec.spec.as_deref())?);
        let masters = self.masters.gentoo.iter().map(|path| tree::absolute(path)).collect::<Result<_>>()?;
        let (rev, fetch, profile) = (self.rev.clone(), self.archives.fetch, self.spec.profile.clone());
        match &self.arguments[..] {
            [package, version] if !self.continues => Ok(Wish {
                package: package.clone(),
                version: version.clone(),
                rev,
                distdir,
                fetch,
                spec,
                profile,
                masters,
            }),
            named @ ([] | [_] | [_, _]) if self.continues => {
                let work = Work::waiting(named)?;
                let start = work.start();
                std::env::set_current_dir(start).with_context(|| format!("cannot go back to {}", start.display()))?;
                let earlier = work.wish().clone();
                Ok(Wish { distdir: distdir.or(earlier.distdir), fetch: fetch || earlier.fetch, ..earlier })
            }
            _ => bail!("name a package and its new version, or a toolkit with --cuda"),
        }
    }

    fn stop_at_conflicts(&self, bump: &Bump, work: &Work) -> Result<Outcome> {
        self.print(View { bump, changed: Vec::new(), work_folder: Some(&work.folder) })?;
        let files: String =
            bump.conflicts().map(|(patch, (file, _))| format!("  {}\n", work.file(patch, file).display())).collect();
        terminal::status(&format!(
            "nothing was changed. The work folder is {}\nresolve {} there, and run `cudapack bump --continue`:\n{}",
            work.folder.display(),
            counted(bump.conflicts().count(), "file"),
            files.trim_end()
        ));
        Ok(Outcome::Findings)
    }

    fn conclude(&self, view: View) -> Result<Outcome> {
        let (bump, count) = (view.bump, view.changed.len());
        self.print(view)?;
        bump.remarks.iter().for_each(|remark| terminal::status(remark));
        let unknown = bump.report.unknown.iter().map(|own| format!("\nnot known: {}, as {}", own.what, own.why));
        terminal::status(&format!("changed {}{}", counted(count, "file"), unknown.collect::<String>()));
        Ok(Outcome::failing_if(self.report.fails(&bump.report.findings)))
    }

    fn print(&self, view: View) -> Result<()> {
        if self.report.format != Format::Text {
            return terminal::report(&view.bump.report, self.report.format, view);
        }
        terminal::report(&view.bump.report, Format::Text, ())?;
        terminal::result(&summary(view.bump))
    }
}

fn summary(Bump { package, from, to, patches: rows, .. }: &Bump) -> String {
    crate::base::text::printable(&format!("{package} {from} to {to}\n")) + &patches(rows.iter())
}

pub fn patches<'r>(rows: impl Iterator<Item = &'r PatchRow>) -> String {
    let row = |PatchRow { patch, fate, now, why, .. }: &PatchRow| {
        let now = now.as_ref().map(|now| format!(" as {now}")).unwrap_or_default();
        vec![patch.clone(), format!("{fate}{now}{}", why.as_ref().map(|why| format!(": {why}")).unwrap_or_default())]
    };
    table(&rows.map(row).collect::<Vec<_>>(), "  ")
}
