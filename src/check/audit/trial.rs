//! Applies a series to its sources, in memory and in each build that has a different one.

use std::collections::BTreeSet;

use super::{
    Audited, Record, Run,
    attempt::{Attempt, Ready, Verdict},
    failure::Fault,
    sources::Loaded,
};
use crate::{
    base::invalid::Invalid,
    lang::Condition,
    model::patches::{Origin, Series, Step},
    patch::{Patch, is_unsafe},
    report::{Finding, Report, Rule, Severity, Why},
};

impl Run<'_> {
    pub fn trial(&self, series: &Series) -> Audited {
        if !self.audit.sources.are_given() || !series.is_applied {
            return Audited::default();
        }
        let recipe = self.reader.labels.of(&series.recipe);
        let ready: Vec<Option<Ready>> = series.steps().map(|step| self.ready(step)).collect();
        // For each step, why nothing is known of it yet.
        let mut open = vec![Some(Why::NoSources); ready.len()];
        let findings = match self.load(series, &ready) {
            Ok(Some(loaded)) => self.try_builds(series, &ready, &loaded, &mut open),
            Ok(None) => Vec::new(),
            Err(error) => {
                let what = Invalid::new(format!("{error:#}")).help("fetch it again; its patches were not tried");
                vec![Finding::new(Rule::SOURCE_UNREADABLE, Severity::Warning, what).in_file(&recipe)]
            }
        };
        let record = Record { unchecked: open.iter().flatten().count(), tried: [recipe].into(), uses: Vec::new() };
        // A patch whose name is unknown is listed already.
        let named = series.steps().zip(open).filter(|(step, _)| !matches!(step.origin, Origin::Unknown(..)));
        let unknown = named.filter_map(|(step, why)| Some(self.unknown(series, step, why?))).collect();
        (Report { findings, unknown, files: 0 }, record)
    }

    pub(super) fn ready<'a>(&self, step: &'a Step) -> Option<Ready<'a>> {
        let path = match &step.origin {
            Origin::File(path) => path.clone(),
            Origin::Elsewhere(name) => {
                let distfile = name.strip_prefix("${DISTDIR}/").filter(|name| !is_unsafe(name))?;
                self.audit.sources.distdir.as_ref()?.join(distfile)
            }
            Origin::Unknown(..) => return None,
        };
        let (folder, options) = (step.folder.as_deref().filter(|folder| !is_unsafe(folder))?, step.options.as_ref()?);
        let content = self.contents.get(&path, self.reader.tree);
        content.patch.as_ref().ok()?;
        Some(Ready { patch: Patch::parse(&content.bytes, options.is_binary).ok()?, path, folder, options })
    }

    fn load(&self, series: &Series, ready: &[Option<Ready>]) -> anyhow::Result<Option<Loaded>> {
        let folders: BTreeSet<&str> = ready.iter().flatten().map(|ready| ready.folder).collect();
        if folders.is_empty() {
            return Ok(None);
        }
        self.audit.sources.load(
            &series.wanted,
            &series.remotes(self.reader.tree),
            &ready.iter().flatten().flat_map(Ready::paths).collect(),
            &folders,
        )
    }

    /// Each fault of a patch is reported for the first build that meets it.
    fn try_builds(
        &self,
        series: &Series,
        ready: &[Option<Ready>],
        loaded: &Loaded,
        open: &mut [Option<Why>],
    ) -> Vec<Finding> {
        let (mut findings, mut reported) = (Vec::new(), BTreeSet::new());
        for build in builds(series) {
            for (index, patch, verdict) in Attempt::new(loaded, &build).run(series, ready) {
                open[index] = if let Verdict::Unknown(why) = verdict { open[index].and(Some(why)) } else { None };
                if let Verdict::Fuzzy(fault) | Verdict::Fails(fault) = verdict
                    && reported.insert((index, fault.rule.name()))
                {
                    findings.push(self.finding(fault, patch, series, &build));
                }
            }
        }
        findings
    }

    fn finding(&self, Fault { rule, line, what }: Fault, patch: &Ready, series: &Series, build: &Condition) -> Finding {
        let labels = self.reader.labels;
        let when = if build.is_always() { String::new() } else { format!(", with {build}") };
        let message = format!("{} (for {}{when})", what.message, labels.of(&series.recipe));
        let finding = Finding::new(rule, rule.level(), Invalid { message, ..what });
        self.contents.get(&patch.path, self.reader.tree).finding(finding, line, &labels.of(&patch.path))
    }
}

/// Conditions under each of which the series is fixed. Of very many: none of the choices, and each alone.
pub fn builds(series: &Series) -> Vec<Condition> {
    let guards: Vec<Condition> = series.steps().map(|step| step.when.certainly()).collect();
    let alone = |chosen: &Condition| {
        guards
            .iter()
            .fold(chosen.clone(), |build, other| if build.implies(other) { build } else { build.and_not(other) })
    };
    let mut builds =
        Condition::cases(&guards).unwrap_or_else(|| [Condition::Always].iter().chain(&guards).map(alone).collect());
    builds.retain(|build| series.allows(build));
    builds.sort_by_key(|build| build.predicates().filter(|(_, holds)| *holds).count());
    builds.dedup();
    builds
}
