//! Holds the spec's own plan against the one for the new toolkit.

use anyhow::Result;

use super::{Row, brought};
use crate::{
    base::invalid::Invalid,
    check::survey::{self, Archives, Surveyed},
    facts::cuda::CudaVersion,
    project::{
        Project,
        distfiles::Prepared,
        plan::{Bump, Package, Plan},
        spec::Spec,
    },
    report::{Finding, Report, Rule, Severity},
};

/// `project` has the new toolkit from the command line. A finding that is about no one package stands in each row.
pub fn of_spec(project: &Project, to: CudaVersion, archives: &Archives) -> Result<(Report, Vec<Row>)> {
    let lock = project.lock()?;
    let (old, said_before) = project.own_plan(&lock)?;
    let from = old.toolkit.version;
    let before = survey::of(old, said_before, &lock, archives)?;
    let (new, findings) = project.preview(&lock)?;
    let (after, findings) = match new.map(|plan| survey::of(plan, findings.clone(), &lock, archives)).transpose()? {
        Some(mut after) => {
            let findings = std::mem::take(&mut after.findings);
            (Some(after), findings)
        }
        None => (None, findings),
    };
    let mut findings = brought(findings, &before.findings, from, to);
    let has_refusal = findings.iter().any(|own| own.rule == Rule::ARCH_REMOVED);
    let changes = after.iter().flat_map(|after| changes(&before.plan, &after.plan));
    // The refusal of an architecture says it all.
    findings.extend(changes.filter(|own| !has_refusal || own.rule != Rule::ARCH_DROPPED));
    Finding::sort(&mut findings);
    let prepared = |package| Prepared::of(&before.plan, package, &lock, archives.distdir);
    let tops: Vec<_> =
        before.plan.packages.iter().filter_map(|own| Some((own.name(), prepared(own)?.label("")))).collect();
    let row = |package: &Package| {
        let is_its = |finding: &&Finding| match owner(finding, &project.spec, &tops) {
            Some(own) => own == package.name(),
            // That the toolkit is not shipped yet is no fault of a package.
            None => finding.rule != Rule::NOT_IN_DISTRIBUTION,
        };
        Row {
            package: package.name().into(),
            version: package.recipe().map(|own| own.version.clone()),
            path: project.spec.file.path.clone(),
            from: Some(from),
            findings: findings.iter().filter(is_its).cloned().collect(),
            unread: unread(package, after.as_ref()),
            waits_for: Vec::new(),
        }
    };
    let mut rows: Vec<Row> = before.plan.packages.iter().map(row).collect();
    let stuck: Vec<String> = rows.iter().filter(|row| row.cannot_be_built()).map(|row| row.package.clone()).collect();
    for (row, package) in rows.iter_mut().zip(&before.plan.packages).filter(|(row, _)| !row.cannot_be_built()) {
        row.waits_for =
            package.declared.depends.iter().map(|own| own.value.clone()).filter(|own| stuck.contains(own)).collect();
    }
    Ok((Report { findings, unknown: after.map(|own| own.unknown).unwrap_or_default(), files: 1 }, rows))
}

fn unread(package: &Package, after: Option<&Surveyed>) -> Option<String> {
    match after.map(|after| after.read.get(package.name())) {
        None => Some("the spec does not resolve with that toolkit".into()),
        Some(Some(true)) => None,
        Some(Some(false)) => Some("its source could not be read to the end".into()),
        Some(None) if package.recipe().is_none() => Some("its source is the distribution's, and was not read".into()),
        Some(None) => Some("its source is not at hand, or does not take its patches".into()),
    }
}

/// The GPUs that are served worse, and the patch sets that start or stop.
fn changes(old: &Plan, new: &Plan) -> Vec<Finding> {
    let (bump, spec, to) = (Bump::between(old, new), new.spec, new.toolkit.version);
    let declared = |name: &str| spec.packages.iter().find(|own| own.name.value == name);
    let losses = bump.losses.iter().filter_map(|loss| {
        let what = format!("with CUDA {to}, {} goes from {} to {}", loss.gpu, loss.before, loss.after);
        spec.leveled(Rule::ARCH_DROPPED, Severity::Warning, &declared(loss.package)?.name.span, Invalid::new(what))
    });
    let sets = bump.patch_sets.iter().filter_map(|change| {
        let named = declared(change.package)?.patch_sets.iter().find(|own| own.value == change.set)?;
        let finding = switched(&format!("the patch set `{}`", change.set), change.applies, to);
        spec.lint.leveled(finding.at(&spec.file, named.span.clone()?))
    });
    losses.chain(sets).collect()
}

pub(super) fn switched(what: &str, applies: bool, to: CudaVersion) -> Finding {
    let verb = if applies { "starts to apply" } else { "no longer applies" };
    Finding::new(Rule::PATCH_SWITCHED, Severity::Note, Invalid::new(format!("{what} {verb} with CUDA {to}")))
}

/// The package in whose table or in whose source it stands. `tops` says what findings call each source.
fn owner<'s>(finding: &Finding, spec: &'s Spec, tops: &[(&'s str, String)]) -> Option<&'s str> {
    let path = finding.path()?;
    if path != spec.file.path {
        let mut owners = tops.iter().filter(|(_, top)| path.starts_with(top));
        return owners.next().filter(|_| owners.next().is_none()).map(|(name, _)| *name);
    }
    let above = (1..=finding.location.start()?.line).rev().filter_map(|number| spec.file.line(number));
    let header = above.map(|line| spec.file.text[line].trim()).find(|line| line.starts_with('['))?;
    let keys = toml_edit::Key::parse(header.split(']').next()?.trim_start_matches('[')).ok()?;
    let name = keys.get(1).filter(|_| keys[0].get().eq_ignore_ascii_case("packages"))?;
    spec.packages.iter().map(|own| own.name.as_str()).find(|own| *own == name.get())
}
