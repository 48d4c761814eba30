//! Reads the files that the user names, and compares each with its package.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{
    Binary, Listing, Wanted, loader,
    shipment::{Built, Shipment, Standing},
    walk::roots,
};
use crate::{
    base::{Merge, invalid::Invalid, text::counted},
    facts::cuda::{CudaVersion, GpuCode},
    project::{
        Project,
        plan::{Package, Plan},
    },
    report::{Finding, Location, Report, Rule, Severity, Unknown, Why},
};

/// What the files are compared with.
struct Expected<'a> {
    project: &'a Project,
    /// `None` if only `--archs`, or nothing at all, names the GPUs.
    plan: Option<&'a Plan<'a>>,
    package: Option<&'a Package>,
    /// Only one that the user named: what `auto` would choose today says nothing of a finished build.
    toolkit: Option<CudaVersion>,
}

pub fn verify(project: &Project, paths: &[PathBuf], package: Option<&str>) -> Result<(Report, Vec<Listing>)> {
    let is_planned = project.path.is_some() && project.overrides.archs.is_none() && project.names_gpus();
    let plan = if is_planned || package.is_some() { Some(project.plan(&project.lock()?)?.0) } else { None };
    let package = plan.as_ref().zip(package).map(|(plan, name)| plan.named_package(name)).transpose()?;
    let toolkit = project.explicit_toolkit()?.map(|version| version.value);
    let expected = Expected { project, plan: plan.as_ref(), package, toolkit };
    let names_gpus = plan.is_some() || project.overrides.archs.is_some();

    let each: Vec<_> = roots(paths)?.par_iter().map(|root| Shipment::read(root, names_gpus)).collect();
    let shipments: Vec<Shipment> = Merge::all(each.into_iter().collect::<Result<Vec<_>>>()?);
    let (mut report, listings) = Merge::all(shipments.iter().map(|shipment| expected.check(shipment)));
    if names_gpus {
        ensure!(
            report.files + report.unknown.len() > 0,
            "there is no executable, library or object there; links that lead out of a folder are not followed"
        );
        report.findings.extend(expected.without_code(&shipments));
    }
    report.findings = report.findings.into_iter().filter_map(|finding| project.spec.lint.leveled(finding)).collect();
    Ok((report, listings))
}

impl Expected<'_> {
    fn check(&self, shipment: &Shipment) -> (Report, Vec<Listing>) {
        let unread = shipment.unread.iter().map(|(path, error)| (unreadable(path, error), Vec::new()));
        let files = shipment.files.iter().zip(shipment.alternatives());
        Merge::all(files.map(|(file, alternatives)| self.check_file(file, &alternatives)).chain(unread))
    }

    fn check_file(&self, file: &Built, alternatives: &[&Binary]) -> (Report, Vec<Listing>) {
        let Built { path, binary, .. } = file;
        let has_code = !binary.fatbins.is_empty();
        let wanted = if has_code { self.wanted(file) } else { None };
        let is_in_store = file.real.to_string_lossy().contains("/nix/store/");
        let of_driver = loader::stub_on_runpath(binary, &self.project.facts)
            .or_else(|| loader::driver_off_runpath(binary).filter(|_| is_in_store));
        let of_toolkit = self.toolkit.and_then(|toolkit| loader::other_runtime(binary, alternatives, toolkit));
        let of_code = wanted.iter().flat_map(|wanted| wanted.check(binary, alternatives));
        let findings = of_code.chain(of_driver).chain(of_toolkit).map(|finding| finding.in_file(path));
        let listing = (file.is_named || has_code).then(|| Listing::of(path.clone(), binary, wanted.as_ref()));
        (Report::of_one_file(findings.collect()), Vec::from_iter(listing))
    }

    /// Each package that has no GPU code, or else all the files together if none of them has any.
    fn without_code(&self, shipments: &[Shipment]) -> Vec<Finding> {
        let mut packages: BTreeMap<&str, Vec<&Shipment>> = BTreeMap::new();
        for shipment in shipments {
            let planned = self.plan.and_then(|plan| named_in_path(plan, self.project, &shipment.real));
            let name = match shipment.standing {
                Standing::Package => Some(shipment.name.as_str()),
                Standing::Folder => planned.map(Package::name),
                Standing::Bystander => planned.map(|_| shipment.name.as_str()),
                Standing::File => None,
            };
            name.into_iter().for_each(|name| packages.entry(name).or_default().push(shipment));
        }
        let has_no_binary = |part: &&Shipment| part.standing == Standing::Folder && part.files.is_empty();
        let packages = packages.values().filter(|parts| !parts.iter().all(has_no_binary));
        let each = packages.filter_map(|parts| Some(no_code(parts)?.in_file(&parts[0].name)));
        match Vec::from_iter(each) {
            findings if findings.is_empty() => Vec::from_iter(no_code(&Vec::from_iter(shipments))),
            findings => findings,
        }
    }

    fn wanted(&self, file: &Built) -> Option<Wanted<'_>> {
        let Self { project, plan, package, .. } = *self;
        let facts = &project.facts;
        let Some(plan) = plan else {
            let gpus: Vec<_> = project.overrides.archs.as_ref()?.iter().map(|gpu| &gpu.value).collect();
            let code = GpuCode::requested(gpus.iter().copied(), project.overrides.ptx.unwrap_or_default());
            return Some(Wanted { gpus, code, states_ptx: project.overrides.ptx.is_some(), driver: None, facts });
        };
        let package = package.or_else(|| named_in_path(plan, project, &file.real));
        let cuda = package.map_or(&plan.cuda, |package| &package.cuda);
        Some(Wanted {
            gpus: cuda.gpus.iter().map(|gpu| &gpu.value).collect(),
            code: package.map_or(cuda.code.clone(), Package::built_code),
            states_ptx: cuda.states_ptx && package.is_none_or(|package| package.wiring.controls_ptx()),
            driver: cuda.driver.as_ref().map(|driver| &driver.value),
            facts,
        })
    }
}

fn no_code(parts: &[&Shipment]) -> Option<Finding> {
    if parts.iter().any(|part| part.has_code() || !part.unread.is_empty()) {
        return None;
    }
    let files = parts.iter().map(|part| part.files.len()).sum();
    let what = Invalid::new(format!("there is no GPU code in {}", counted(files, "file")))
        .help("was CUDA switched on? Code that is compiled at run time is not seen");
    Some(Finding::new(Rule::RUNTIME_NO_KERNEL_IMAGE, Severity::Error, what))
}

fn unreadable(path: &str, error: &anyhow::Error) -> Report {
    let finding = Finding::new(Rule::PARSE_ERROR, Severity::Warning, Invalid::new(format!("{error:#}"))).in_file(path);
    Report {
        findings: vec![finding],
        unknown: vec![Unknown::new(Location::file(path), "its GPU code", Why::Unreadable)],
        files: 0,
    }
}

/// The innermost part of the path that names a package, as in `libsaxpy.so`, `saxpy-1.0` or `HASH-saxpy-1.0`.
fn named_in_path<'a>(plan: &'a Plan, project: &Project, real: &Path) -> Option<&'a Package> {
    let spec_folder = project.spec.folder.join(".").canonicalize().ok();
    let own = spec_folder.and_then(|folder| real.strip_prefix(folder).ok()).unwrap_or(real);
    own.iter().rev().find_map(|part| {
        let part = format!("-{}-", part.to_string_lossy().replace('.', "-"));
        let is_named = |package: &&Package| {
            let name = package.name().replace('.', "-");
            part.contains(&format!("-{name}-")) || part.starts_with(&format!("-lib{name}-"))
        };
        plan.packages.iter().filter(is_named).max_by_key(|package| package.name().len())
    })
}
