//! Holds a plan against the sources that are at hand: what each really builds, and which toolkits compile it.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::SourceChecker;
use crate::{
    facts::{Need, Releases, cuda::GpuCode},
    files::{archive::Sha256, unpacked::Unpacked},
    lang::with_readers,
    model::source::{Reading, Source},
    project::{
        Project,
        distfiles::{self, Prepared},
        lock::{Lock, LockedReading},
        plan::{Basis, ChosenBy, Package, Plan},
    },
    report::{Command, Finding, Unknown},
};

/// So many other toolkits are tried under `auto`.
const MOST_TRIED: usize = 3;

/// Where the user has the archives.
pub struct Archives<'a> {
    pub distdir: Option<&'a Path>,
    /// Under `--fetch`, what shows a download's progress.
    pub fetch: Option<ProgressBar>,
}

/// What the lock file should keep, for each package that was read from archives.
pub type Readings = BTreeMap<String, Option<LockedReading>>;

pub struct Surveyed<'s> {
    pub plan: Plan<'s>,
    /// The plan's and the sources'.
    pub findings: Vec<Finding>,
    pub unknown: Vec<Unknown>,
    pub readings: Readings,
    /// The packages whose sources were read, each with whether that was to the end.
    pub read: BTreeMap<String, bool>,
    /// For each sure fault that another toolkit would mend, those that would.
    cures: Vec<Releases>,
}

/// What one package's source says.
#[derive(Default)]
struct Verdict {
    code: Option<GpuCode>,
    is_read_whole: Option<bool>,
    to_lock: Option<Option<LockedReading>>,
    findings: Vec<Finding>,
    unknown: Vec<Unknown>,
    cures: Vec<Releases>,
}

/// Unless the user names the toolkit, it moves to one that the sources compile with.
pub fn plan<'s>(project: &'s Project, lock: &Lock, archives: &Archives) -> Result<Surveyed<'s>> {
    let (plan, findings) = project.plan(lock)?;
    let first = of(plan, findings, lock, archives)?;
    let (mut cures, mut lock) = (first.cures.clone(), lock.clone());
    if first.plan.chosen_by == ChosenBy::User || cures.is_empty() {
        return Ok(first);
    }
    let mut untried = first.plan.alternatives().into_iter();
    for _ in 0..MOST_TRIED {
        let Some(version) = untried.find(|&version| cures.iter().all(|cure| cure.contains(version))) else { break };
        lock.set_toolkit(first.plan.profile, Some(version));
        let Ok((mut plan, findings)) = project.plan(&lock) else { continue };
        plan.chosen_by = ChosenBy::Source;
        let other = of(plan, findings, &lock, archives)?;
        if other.cures.is_empty() {
            return Ok(other);
        }
        cures.extend(other.cures);
    }
    Ok(first)
}

pub fn of<'s>(mut plan: Plan<'s>, findings: Vec<Finding>, lock: &Lock, archives: &Archives) -> Result<Surveyed<'s>> {
    if let Some(progress) = &archives.fetch {
        distfiles::fetch(&plan, lock, archives.distdir, progress)?;
    }
    let distdir = archives.distdir;
    let verdicts: Vec<Verdict> =
        with_readers(|| plan.packages.par_iter().map(|package| verdict(&plan, package, lock, distdir)).collect())?;
    let (mut findings, mut unknown, mut readings, mut cures) = (findings, Vec::new(), Readings::new(), Vec::new());
    let mut read = BTreeMap::new();
    for (package, verdict) in plan.packages.iter_mut().zip(verdicts) {
        read.extend(verdict.is_read_whole.map(|is_whole| (package.name().to_owned(), is_whole)));
        package.read_code = verdict.code;
        readings.extend(verdict.to_lock.map(|reading| (package.name().to_owned(), reading)));
        findings.extend(verdict.findings);
        unknown.extend(verdict.unknown);
        cures.extend(verdict.cures);
    }
    // Only now is it known what gets PTX alone.
    let mut of_driver = plan.driver_findings();
    of_driver.retain(|own| findings.iter().all(|earlier| earlier.rule != own.rule));
    findings.extend(of_driver);
    Finding::sort(&mut findings);
    Ok(Surveyed { plan, findings, unknown, readings, read, cures })
}

fn verdict(plan: &Plan, package: &Package, lock: &Lock, distdir: Option<&Path>) -> Verdict {
    let Some(prepared) = Prepared::of(plan, package, lock, distdir) else { return Verdict::default() };
    let locked = lock.reading(plan.profile, package.name());
    if !prepared.is_at_hand() && locked.is_none() {
        return Verdict::default();
    }
    let setup = package.setup(&plan.toolkit);
    let inputs = prepared.digest().map(|sources| {
        let steered =
            (setup.toolkit.version, setup.system.to_string(), &setup.options, &setup.environment, &setup.goals);
        Sha256::of(serde_json::json!([sources, steered]).to_string().as_bytes()).short()
    });
    let Some(tree) = prepared.tree() else {
        let locked = locked.filter(|locked| Some(&locked.inputs) == inputs.as_ref());
        return Verdict {
            code: locked.map(|locked| locked.code.clone()),
            to_lock: Some(locked.cloned()),
            ..Verdict::default()
        };
    };
    let mut verdict = read(plan, package, &tree, &prepared);
    verdict.to_lock = Some(inputs.zip(verdict.code.clone()).map(|(inputs, code)| LockedReading { inputs, code }));
    verdict
}

fn read(plan: &Plan, package: &Package, tree: &Unpacked, prepared: &Prepared) -> Verdict {
    let source = Source::new(tree, prepared.folder(), plan.facts);
    let asked = &package.cuda.code;
    let reading = source.read(package.setup(&plan.toolkit), Some(asked));
    // A known project's entry was measured with its own configure step.
    let is_known = package.basis() == Basis::KnownProject;
    let is_as_asked = reading.code().is_some_and(|built| asked.cubin.is_subset(&built.cubin));
    let controls = if is_known || is_as_asked { None } else { source.controls(&plan.toolkit, Some(package.build)) };
    let findings = SourceChecker::run(Command::Plan, plan.facts, &reading, controls.as_ref(), Some(asked));
    let mut findings: Vec<Finding> =
        findings.into_iter().filter_map(|finding| plan.spec.lint.leveled(finding)).collect();
    let mut unknown = reading.unknown.clone();
    for location in
        findings.iter_mut().map(|finding| &mut finding.location).chain(unknown.iter_mut().map(|one| &mut one.location))
    {
        location.path = location.path.take().map(|path| prepared.label(&path));
    }
    let has_error = findings.iter().any(|finding| finding.severity == crate::report::Severity::Error);
    let cures = if has_error { cures(&reading, plan) } else { Vec::new() };
    let (code, is_read_whole) =
        (reading.code().filter(|_| !is_known).cloned(), Some(reading.is_whole() && source.foreign_code().is_none()));
    Verdict { code, is_read_whole, to_lock: None, findings, unknown, cures }
}

fn cures(reading: &Reading, plan: &Plan) -> Vec<Releases> {
    let of_code = reading.breaks.iter().filter(|one| one.is_sure()).filter_map(|one| one.mended_by());
    let of_checks = reading.refusals.iter().filter(|refusal| refusal.is_sure).map(|refusal| refusal.takes);
    let archs = reading.groups.iter().filter_map(|group| group.targets.code()).flat_map(GpuCode::archs);
    let lacked = archs.filter(|&arch| !plan.toolkit.compiles(arch));
    of_code.chain(of_checks).chain(lacked.filter_map(|arch| plan.facts.compat(Need::Arch(arch)).releases())).collect()
}
