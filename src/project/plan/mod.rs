//! Resolves a spec into one `Plan`, or says why it cannot work. All output is made from the plan.

mod availability;
mod bump;
mod coverage;
mod cuda;
mod demands;
mod drivers;
mod libraries;
mod location;
mod older;
mod package;
mod package_faults;
mod patches;
mod recipe;
mod selection;
mod setup;
mod stack;
mod supply;
mod toolkit;
mod unlisted;
mod unused_keys;
mod upstream;
mod wiring;

pub use bump::Bump;
pub use coverage::Basis;
pub use cuda::Cuda;
pub use drivers::DriverRange;
pub use libraries::arguments_off;
pub use location::{Location, Phrase, Piece, Root, Substitution};
pub use package::{Package, Role};
pub use patches::Patch;
pub use recipe::Recipe;
pub use supply::Pin;
pub use toolkit::ChosenBy;
pub use wiring::{CompilerChannel, Driver, Part, Setting, Slot, Value};

use std::collections::BTreeSet;

use crate::{
    base::{
        invalid::{Invalid, listed},
        text::Span,
    },
    facts::{
        Facts,
        cuda::{CudaVersion, Platform, Request, Toolkit},
        distro::{Library, Target},
    },
    files::archive::Sha256,
    project::{
        lock::Lock,
        spec::{Profile, Settings, Spec},
    },
    report::{Finding, Rule, Severity},
};

#[derive(Debug)]
pub struct Plan<'s> {
    pub spec: &'s Spec,
    pub facts: &'s Facts,
    pub profile: Option<&'s str>,
    pub targets: &'s [Target],
    pub toolkit: Toolkit,
    pub chosen_by: ChosenBy,
    /// The settings of packages that make no exception, and of nixpkgs as a whole.
    pub cuda: Cuda,
    /// In the order of their names.
    pub packages: Vec<Package>,
    /// The libraries that are held at an older release.
    pub pins: Vec<Pin<'s>>,
    /// The positions of those that are libraries.
    providers: Vec<usize>,
}

/// What is being resolved, and what has been found wrong with it.
struct Context<'s> {
    spec: &'s Spec,
    facts: &'s Facts,
    targets: &'s [Target],
    findings: Vec<Finding>,
}

impl<'s> Plan<'s> {
    /// The plan with its warnings and notes, or the errors that rule it out.
    pub fn resolve(
        spec: &'s Spec,
        profile: Option<&'s Profile>,
        overrides: &Settings,
        lock: &Lock,
        facts: &'s Facts,
    ) -> Result<(Self, Vec<Finding>), Vec<Finding>> {
        let (plan, findings) = Self::preview(spec, profile, overrides, lock, facts);
        let errors: Vec<Finding> =
            findings.iter().filter(|finding| finding.severity == Severity::Error).cloned().collect();
        plan.filter(|_| errors.is_empty()).map(|plan| (plan, findings)).ok_or(errors)
    }

    /// Despite errors, the plan as far as it goes: without the architectures that its toolkit lacks.
    pub fn preview(
        spec: &'s Spec,
        profile: Option<&'s Profile>,
        overrides: &Settings,
        lock: &Lock,
        facts: &'s Facts,
    ) -> (Option<Self>, Vec<Finding>) {
        let targets = profile.and_then(|profile| profile.targets.as_ref()).unwrap_or(&spec.targets);
        let mut context = Context { spec, facts, targets, findings: Vec::new() };
        let mut plan = Self::build(profile, overrides, lock, &mut context);
        let mut findings = context.findings;
        Finding::sort(&mut findings);
        if let Some(Self { toolkit, cuda, packages, .. }) = &mut plan {
            for cuda in packages.iter_mut().map(|package| &mut package.cuda).chain([cuda]) {
                cuda.code.cubin.retain(|&arch| toolkit.compiles(arch));
                cuda.code.ptx.retain(|&arch| toolkit.compiles(arch));
            }
        }
        (plan, findings)
    }

    fn build(
        profile: Option<&'s Profile>,
        overrides: &Settings,
        lock: &Lock,
        context: &mut Context<'s>,
    ) -> Option<Self> {
        let Context { spec, facts, targets, .. } = *context;
        let shared = profile.map_or(spec.cuda.clone(), |profile| profile.settings.over(&spec.cuda));
        let settings = overrides.over(&shared);
        let cuda = Cuda::resolve(&settings, &Some(0..0).filter(|_| !spec.file.text.is_empty()), context)?;
        let packages = selection::packages(profile, &shared, overrides, &cuda, context);

        let all: Vec<&Cuda> = [&cuda].into_iter().chain(packages.iter().map(|(_, cuda)| cuda)).collect();
        cuda::check_platforms(&all, context);
        let profile = profile.map(|profile| profile.name.as_str());
        let version = settings.version.and_then(|version| version.explicit());
        let (toolkit, chosen_by) = toolkit::choose(version.as_ref(), lock.toolkit(profile), &all, context)?;
        let span = version.and_then(|version| version.span);
        toolkit::check_known(toolkit.version, &span, context);
        availability::check_toolkit(&toolkit, &cuda, &span, context);
        availability::check_pin(context);
        for cuda in all {
            cuda.check_against(&toolkit, context);
            availability::check_settings(cuda, &toolkit, context);
        }

        let packages: Vec<Package> = packages
            .into_iter()
            .filter_map(|(declared, cuda)| Package::resolve(declared, cuda, &toolkit, context))
            .collect();
        availability::check_libraries(&packages, context);
        let providers =
            (0..packages.len()).filter(|&index| packages[index].declared.library(facts).is_some()).collect();
        let pins = Vec::new();
        let mut plan = Self { spec, facts, profile, targets, toolkit, chosen_by, cuda, packages, pins, providers };
        libraries::check(&mut plan, lock, context);
        Some(plan)
    }

    /// The packages as they are written for `target`. Several that build on one override it once.
    pub fn written_for(&self, target: Target) -> Vec<&Package> {
        let mut seen = BTreeSet::new();
        let all = self.packages.iter().flat_map(|package| package.written_for(target));
        all.filter(|package| seen.insert(package.name())).collect()
    }

    /// A digest of all that decides whether nixpkgs evaluates `package`.
    pub fn evaluation_inputs(&self, package: &Package) -> String {
        let own = |package: &Package| {
            let (declared, cuda) = (&package.declared, &package.cuda);
            let features: Vec<&str> = cuda.features.iter().map(|feature| feature.name.as_str()).collect();
            let arguments: Vec<_> = declared.nix.arguments.iter().map(|(name, value)| (&name.value, value)).collect();
            let inputs = (&declared.nix.build_inputs, &declared.nix.native_build_inputs, &declared.python.dependencies);
            let compiler = cuda.host_compiler.as_ref().map(|compiler| compiler.value);
            let extra = declared.nix.extra.as_ref().map(|extra| &extra.value);
            let depends: Vec<&str> = declared.depends.iter().map(|name| name.as_str()).collect();
            serde_json::json!([
                package.name(),
                package.build.to_string(),
                cuda.code,
                features,
                compiler,
                arguments,
                inputs,
                extra,
                depends
            ])
        };
        let packages: Vec<_> = package.written_for(Target::Nix).map(own).collect();
        Sha256::of(serde_json::json!([self.toolkit.version, self.cuda.code, packages]).to_string().as_bytes()).short()
    }

    /// The toolkits that serve the spec, the one that `auto` likes best first.
    pub fn alternatives(&self) -> Vec<CudaVersion> {
        let context = Context { spec: self.spec, facts: self.facts, targets: self.targets, findings: Vec::new() };
        let all: Vec<&Cuda> =
            [&self.cuda].into_iter().chain(self.packages.iter().map(|package| &package.cuda)).collect();
        toolkit::alternatives(&all, &context)
    }

    pub fn package(&self, name: &str) -> Option<&Package> {
        let index = self.packages.binary_search_by_key(&name, |package| package.name()).ok()?;
        self.packages.get(index)
    }

    /// Without its other packages, for a job on the files of one.
    pub fn only(mut self, name: &str) -> Result<Self, Invalid> {
        self.named_package(name)?;
        self.packages.retain(|package| package.name() == name);
        self.providers.clear();
        Ok(self)
    }

    pub fn named_package(&self, name: &str) -> Result<&Package, Invalid> {
        self.package(name).ok_or_else(|| Invalid::unknown("package", name, self.packages.iter().map(Package::name)))
    }

    /// Its targets, or the one of them that was asked for.
    pub fn targets_within(&self, only: Option<Target>) -> anyhow::Result<Vec<Target>> {
        let Some(target) = only else { return Ok(self.targets.to_vec()) };
        let planned = listed(self.targets, "and");
        anyhow::ensure!(
            self.targets.contains(&target),
            "the spec is planned for {planned} alone; add {target} to its `targets`"
        );
        Ok(vec![target])
    }

    pub fn provider(&self, library: &Library) -> Option<&Package> {
        self.providers.iter().map(|&index| &self.packages[index]).find(|package| package.provides(library))
    }

    /// Every recipe, those of older releases too.
    pub fn releases(&self) -> impl Iterator<Item = (&Package, &Recipe)> {
        self.packages.iter().flat_map(Package::releases)
    }

    /// nixpkgs wants `cargoHash`, unless the recipe has to carry a Cargo.lock anyway.
    pub fn takes_cargo_hash(&self, package: &Package) -> bool {
        self.spec.publish && package.declared.cargo.lock.is_none()
    }

    /// Every GPU that the plan names, once each: the shared ones, then those of single packages.
    pub fn gpus(&self) -> Vec<&Request> {
        let mut seen = BTreeSet::new();
        let all = self.cuda.gpus.iter().chain(self.packages.iter().flat_map(|package| &package.cuda.gpus));
        all.map(|gpu| &gpu.value).filter(|gpu| seen.insert((&gpu.label, gpu.arch))).collect()
    }

    /// Whether some GPU sits in an x86-64 machine, and whether some sits in an ARM one.
    pub fn processors(&self) -> (bool, bool) {
        let platforms = || self.cuda.gpus.iter().map(|gpu| gpu.platform);
        (platforms().any(|platform| platform == Platform::X86), platforms().any(|platform| platform != Platform::X86))
    }
}

impl Context<'_> {
    fn report(&mut self, rule: Rule, severity: Severity, span: &Option<Span>, what: Invalid) {
        self.findings.extend(self.spec.leveled(rule, severity, span, what));
    }

    fn error(&mut self, rule: Rule, span: &Option<Span>, what: Invalid) {
        self.report(rule, Severity::Error, span, what);
    }

    fn warning(&mut self, rule: Rule, span: &Option<Span>, what: Invalid) {
        self.report(rule, Severity::Warning, span, what);
    }

    fn note(&mut self, rule: Rule, span: &Option<Span>, what: Invalid) {
        self.report(rule, Severity::Note, span, what);
    }

    fn invalid(&mut self, span: &Option<Span>, what: Invalid) {
        self.error(Rule::INVALID_SPEC, span, what);
    }

    fn targets(&self, target: Target) -> bool {
        self.targets.contains(&target)
    }
}
