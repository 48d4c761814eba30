//! A whole `package.nix`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{
    build::{Build, Form, cuda_condition, switch_name},
    expression::List,
    install,
    meta::Meta,
    patch_list,
    source::{Fetch, Source},
    systems::{self, Attribute, Targets, cargo, python},
};
use crate::{
    facts::{distro::Target, upstream::BuildSystem},
    files::archive::Format,
    project::{
        distfiles::{CargoLock, Downloads},
        emit::{Emitter, quote},
        plan::{Package, Plan, Recipe},
        spec::{Gate, Tests},
    },
};

#[derive(Serialize)]
pub struct View<'a> {
    is_published: bool,
    arguments: BTreeSet<String>,
    /// Further arguments, with their defaults.
    choices: BTreeMap<String, String>,
    is_optional: bool,
    is_python: bool,
    uses_final_attrs: bool,
    name: &'a str,
    version: &'a str,
    source: Source,
    patches: List,
    cargo: Option<cargo::View>,
    build: Build,
    python_build_system: List,
    python_dependencies: List,
    build_targets: (&'static str, List),
    attributes: Vec<Attribute>,
    install_commands: Vec<String>,
    has_install_rule: bool,
    post_fixup: List,
    python_imports: List,
    /// The attribute that turns tests on, if they need a GPU.
    gpu_check: Option<&'static str>,
    update_arguments: Option<&'static str>,
    extra: Option<&'a str>,
    meta: Meta<'a>,
}

impl<'a> View<'a> {
    pub fn new(emitter: &Emitter, package: &'a Package, recipe: &'a Recipe, cargo_lock: Option<&CargoLock>) -> Self {
        let (plan, declared) = (emitter.plan, &package.declared);
        let downloads = Downloads::of(package, recipe, emitter.lock);
        let source = Source::new(emitter, package, recipe, &downloads);
        let is_python = package.build == BuildSystem::Python;
        let system = systems::of(package);
        let mut view = Self {
            is_published: plan.spec.publish,
            arguments: ["autoAddDriverRunpath", "cudaPackages"].map(String::from).into(),
            choices: choices(package),
            is_optional: declared.optional,
            is_python,
            uses_final_attrs: false,
            name: package.name(),
            version: &recipe.version,
            update_arguments: source.fetch.as_ref().filter(|_| plan.spec.publish).and_then(Fetch::update_arguments),
            source,
            patches: patch_list(recipe.patches_for(Target::Nix), "", plan),
            cargo: (package.build == BuildSystem::Cargo).then(|| cargo::View::new(emitter, package, cargo_lock)),
            build: Build::new(plan, package, Form::Recipe),
            python_build_system: List::default(),
            python_dependencies: List::default(),
            build_targets: build_targets(system.targets(), &recipe.build_targets),
            attributes: system.attributes(package, recipe),
            install_commands: install::commands(package, recipe),
            has_install_rule: recipe.has_install_rule,
            post_fixup: List::default(),
            python_imports: python::imports(plan, package).iter().map(|name| quote::nix_string(name)).collect(),
            gpu_check: (declared.tests == Tests::Gpu).then_some(system.check_attribute()),
            extra: declared.nix.extra.as_ref().map(|extra| extra.as_str()),
            meta: Meta::new(plan, package, recipe),
        };
        let of_project = declared.upstream.iter().flat_map(|upstream| &upstream.nix_flags).map(String::as_str);
        for flag in system.own_flags(package, recipe).into_iter().chain(of_project) {
            view.build.flags.push(None, flag);
        }
        if view.cargo.is_some() && declared.cargo.lock.is_some() {
            view.source.post_patch.push(None, "ln -sf ${./Cargo.lock} Cargo.lock");
        }
        view.keep_nvcc_out_of_closure(package);
        view.add_inputs(plan, package, downloads.own.as_ref().map(|download| download.archive.format));
        view.add_arguments(package);
        view.uses_final_attrs = view.source.uses_final_attrs()
            || view.extra.is_some_and(|code| code.contains("finalAttrs"))
            || view.build.flags.mentions("finalAttrs")
            || view.gpu_check.is_some();
        view
    }

    pub fn carries_cargo_lock(&self) -> bool {
        self.cargo.as_ref().is_some_and(|cargo| cargo.hash.is_none())
    }

    /// A program that runs nvcc names it without the `..`, and keeps it. A spec's own `postFixup` takes this one's place.
    fn keep_nvcc_out_of_closure(&mut self, package: &Package) {
        const SCRIPT: [&str; 3] = [
            "# nvcc records its folder in what it links, which would keep it and its compiler in the closure.",
            "nvcc=${lib.getBin cudaPackages.cuda_nvcc}",
            r#"find "$out" -type f -exec grep -qF "$nvcc/bin/../" {} \; -exec remove-references-to -t "$nvcc" {} +"#,
        ];
        if self.extra.is_some_and(|code| code.contains("postFixup")) {
            return;
        }
        let cuda = cuda_condition(package);
        SCRIPT.into_iter().for_each(|line| self.post_fixup.push(cuda, line));
        self.build.native_inputs.push(cuda, "removeReferencesTo");
        self.arguments.insert("removeReferencesTo".into());
    }

    fn add_inputs(&mut self, plan: &Plan, package: &Package, format: Option<Format>) {
        let declared = &package.declared;
        let is_module =
            |name: &&str| self.is_python && plan.package(name).is_some_and(|other| other.build == BuildSystem::Python);
        let (mut modules, mut libraries): (Vec<&str>, Vec<&str>) =
            declared.depends.iter().map(|name| name.as_str()).partition(is_module);
        libraries.extend(declared.nix.build_inputs.iter().map(String::as_str));
        let backend = declared.python.backend.to_string();
        let mut build_system = Vec::new();
        if self.is_python {
            modules.extend(declared.python.dependencies.iter().map(String::as_str));
            build_system.push(backend.as_str());
            build_system.extend(declared.python.build_dependencies.iter().map(String::as_str));
            build_system.extend(
                declared.framework.iter().flat_map(|framework| &framework.nix.build_system).map(String::as_str),
            );
        }
        let lists = [
            (&mut self.build.native_inputs, tools(package, format)),
            (&mut self.build.inputs, libraries),
            (&mut self.python_build_system, build_system),
            (&mut self.python_dependencies, modules),
        ];
        for (list, attributes) in lists {
            for attribute in attributes {
                list.push(None, attribute);
                self.arguments.extend(attribute.split('.').next().map(String::from));
            }
        }
    }

    fn add_arguments(&mut self, package: &Package) {
        let declared = &package.declared;
        let others = [
            ("nix-update-script", self.update_arguments.is_some()),
            ("config", declared.optional),
            ("stdenv", declared.optional),
        ];
        let others = others.into_iter().filter(|(_, is_needed)| *is_needed).map(|(name, _)| name);
        let of_system = systems::of(package).arguments(package).iter().copied();
        self.arguments.extend(others.chain(of_system).chain(self.source.fetchers()).map(String::from));
        self.arguments.extend(declared.nix.arguments.iter().map(|(name, _)| name.value.clone()));
        // A function takes each name once, and the template writes these with their defaults.
        let mut with_default: Vec<String> = self.build.switches.iter().map(|(name, _)| name.clone()).collect();
        with_default.extend(declared.optional.then(|| switch_name(&Gate::Cuda)));
        with_default.extend(self.build.archs.as_ref().map(|_| "cudaCapabilities".into()));
        self.choices.retain(|name, _| !with_default.contains(name));
        self.arguments.retain(|name| name != "lib" && !with_default.contains(name) && !self.choices.contains_key(name));
    }
}

/// The USE flags that switch something, and the spec's own arguments that have a plain value.
fn choices(package: &Package) -> BTreeMap<String, String> {
    let flags = package.declared.switches.iter().filter_map(|switch| match &switch.gate {
        gate @ Gate::Flag(flag) => Some((switch_name(gate), flag.is_on.to_string())),
        _ => None,
    });
    let own = package.declared.nix.arguments.iter();
    let own = own.filter_map(|(name, argument)| Some((name.value.clone(), super::literal(argument)?)));
    flags.chain(own).collect()
}

fn tools(package: &Package, format: Option<Format>) -> Vec<&str> {
    let declared = &package.declared;
    let mut tools = systems::of(package).tools(package).to_vec();
    tools.extend(match format {
        Some(Format::Zip) => Some("unzip"),
        Some(Format::Zstd) => Some("zstd"),
        _ => None,
    });
    if let Some(upstream) = declared.upstream() {
        tools.extend(upstream.needs_python.then_some("python3"));
        tools.extend(upstream.nix_native_inputs.iter().map(String::as_str));
    }
    tools.extend(declared.nix.native_build_inputs.iter().map(String::as_str));
    tools
}

fn build_targets(Targets { attribute, option }: Targets, targets: &[String]) -> (&'static str, List) {
    (attribute, targets.iter().map(|target| quote::nix_string(&format!("{option}{target}"))).collect())
}
