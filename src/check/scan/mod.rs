//! Runs a job over the recipes of a tree, and leaves out the findings that the user has dealt with.

mod baseline;
mod copies;
mod fix;
mod job;
mod known;
mod suppression;
mod unreadable;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};

pub use baseline::Baseline;
pub use fix::{Rewrite, fixed};
pub use job::{Job, Selection, read_each};
pub use suppression::unsuppressed;
pub use unreadable::flawed;

use self::{known::Known, unreadable::not_a_recipe};
use crate::{
    base::invalid::listed,
    facts::Facts,
    files::tree::{self, Checkout, Labels, Tree},
    lang::{FileKind, Reader, Source, Topic, with_readers},
    project::spec::{LintKeys, Spec},
    report::{Location, Report},
};

pub struct Scan<'a, J> {
    pub job: &'a J,
    /// The files and folders that were asked for.
    pub paths: Vec<PathBuf>,
    pub labels: Labels,
    pub keys: &'a LintKeys,
    /// What the keys' paths are relative to.
    pub spec_folder: PathBuf,
    /// The repositories whose eclasses the ebuilds may inherit.
    pub masters: Vec<PathBuf>,
    facts: &'a Facts,
    topic: Topic,
    /// The findings that the user has no need to see again.
    known: Vec<Known>,
}

impl<'a, J: Job> Scan<'a, J> {
    pub fn new(job: &'a J, paths: &[PathBuf], labels: Labels, spec: &'a Spec, facts: &'a Facts) -> Result<Self> {
        let paths = paths.iter().map(|path| tree::absolute(path)).collect::<Result<_>>()?;
        let (spec_folder, topic) = (tree::absolute(&spec.folder)?, job.topic(facts)?);
        Ok(Self {
            job,
            paths,
            labels,
            keys: &spec.lint,
            spec_folder,
            masters: Vec::new(),
            facts,
            topic,
            known: Vec::new(),
        })
    }

    /// Refuses what the user cannot have meant.
    pub fn check_paths(&self) -> Result<()> {
        let tree = &Tree::default();
        for path in &self.paths {
            let label = self.labels.of(path);
            if let Err(error) = path.symlink_metadata() {
                bail!("cannot read {label}: {error}");
            }
            let is_readable = tree.is_folder(&self.job.scope(path, tree)) || FileKind::of(path, tree).is_some();
            ensure!(is_readable || self.paths.len() > 1, "{label} is not an ebuild, an eclass or a Nix file");
        }
        Ok(())
    }

    pub fn leave_out_baseline(&mut self, path: &Path) -> Result<()> {
        self.known.push(Baseline::read(path)?.into_known());
        Ok(())
    }

    /// Scans the merge base too, so that a change to an eclass or a patch counts against what uses it.
    pub fn leave_out_those_at(&mut self, revision: &str) -> Result<()> {
        let mut checkouts: Vec<Checkout> =
            self.paths.iter().map(|path| Checkout::around(path)).collect::<Result<_>>()?;
        checkouts.dedup_by(|a, b| a.top == b.top);
        ensure!(checkouts.len() == 1, "--since needs all paths to be in one repository");
        let (base, renames) = checkouts.remove(0).fork_point(revision)?;
        let moved_in = renames.iter().filter(|(old, new)| self.covers(new) && !self.covers(old)).map(|(old, _)| old);
        let paths: Vec<PathBuf> = moved_in.chain(&self.paths).cloned().collect();
        let base = Tree::from(base);
        let (report, _) = self.run_on(&paths, &base)?;
        let mut known = Known::default();
        known.add_findings(&report.findings, |label| {
            let old = self.labels.path(label);
            renames.get(&old).cloned().unwrap_or(old)
        });
        for finding in &report.findings {
            let Some(path) = finding.path().map(|label| self.labels.path(label)) else { continue };
            let copies = copies::of_ebuild(&path, &base).into_iter().filter(|copy| renames.get(&path) != Some(copy));
            copies.for_each(|copy| known.add(copy, known::Entry::of(finding)));
        }
        self.known.push(known);
        Ok(())
    }

    pub fn run(&self, tree: &Tree) -> Result<(Report, J::Record)> {
        self.run_on(&self.paths, tree)
    }

    /// Without the findings that are known. To find no recipe at all is an error.
    pub fn run_for_new(&self, tree: &Tree) -> Result<(Report, J::Record)> {
        let (mut report, record) = self.run(tree)?;
        ensure!(
            report.files > 0 || !report.findings.is_empty(),
            "there is no ebuild, eclass or Nix file in {}",
            listed(self.paths.iter().map(|path| self.labels.of(path)), "or")
        );
        self.known.iter().for_each(|known| known.remove_from(&mut report.findings, &self.labels));
        Ok((report, record))
    }

    pub fn covers(&self, path: &Path) -> bool {
        self.paths.iter().any(|own| path.starts_with(own))
    }

    fn reader<'r>(&'r self, tree: &'r Tree) -> Reader<'r> {
        let mut reader = Reader::new(tree, &self.labels, self.facts, &self.topic);
        reader.masters = &self.masters;
        if let Some(capabilities) = self.job.capabilities() {
            reader.capabilities = capabilities;
        }
        reader
    }

    fn run_on(&self, paths: &[PathBuf], tree: &Tree) -> Result<(Report, J::Record)> {
        let result = with_readers(|| {
            let reader = self.reader(tree);
            let selection = self.select(paths, &reader);
            let (mut report, record) = self.job.run(&reader, &selection);
            report.findings.extend(selection.unread.iter().map(|path| not_a_recipe(path, &reader)));
            report.files += selection.others + selection.sources.len() + selection.patches.len();
            let findings = unsuppressed::<J>(report.findings, &selection.sources, &reader).into_iter();
            let included = findings.filter(|finding| self.includes(&finding.location));
            report.findings = included.filter_map(|finding| self.keys.leveled(finding)).collect();
            report.unknown.retain(|unknown| self.includes(&unknown.location));
            report.sort();
            (report, record)
        });
        tree.check_whole().and(result)
    }

    /// A file that is named is read whatever it is about.
    fn select(&self, named: &[PathBuf], reader: &Reader) -> Selection {
        let mut paths: Vec<PathBuf> = named.iter().map(|path| self.job.scope(path, reader.tree)).collect();
        paths.sort();
        paths.dedup();
        let (mut sources, mut selection) = (BTreeMap::new(), Selection::default());
        for path in &paths {
            if reader.tree.is_folder(path) {
                let survey = reader.survey(path);
                selection.others += survey.others;
                selection.patches.extend(survey.patches.iter().cloned());
                sources.extend(survey.relevant.iter().map(|source| (source.path.clone(), source.clone())));
            } else if let Some(kind) = FileKind::of(path, reader.tree) {
                sources.insert(path.clone(), reader.source(path, kind));
            } else if reader.tree.is_file(path) {
                selection.unread.push(path.clone());
            }
        }
        let is_whole = |eclass: &Path| {
            eclass.ancestors().nth(2).is_some_and(|root| named.iter().any(|path| root.starts_with(path)))
        };
        let eclasses =
            sources.values().filter(|source| source.kind == Some(FileKind::Eclass) && !is_whole(&source.path));
        let inheritors: Vec<Source> = eclasses.flat_map(|eclass| reader.inheritors(&eclass.path)).collect();
        sources.extend(inheritors.into_iter().map(|ebuild| (ebuild.path.clone(), ebuild)));
        let (excluded, sources): (Vec<_>, _) = sources.into_values().partition(|source| self.is_excluded(&source.path));
        Selection { paths, sources, others: selection.others + excluded.len(), ..selection }
    }

    fn includes(&self, location: &Location) -> bool {
        location.path.as_ref().is_none_or(|label| !self.is_excluded(&self.labels.path(label)))
    }

    pub fn is_excluded(&self, path: &Path) -> bool {
        let inner = path.strip_prefix(&self.spec_folder).into_iter().flat_map(Path::ancestors);
        inner.filter(|part| !part.as_os_str().is_empty()).any(|part| self.keys.exclude.is_match(part))
    }
}
