//! What a recipe depends on.

use super::{IdleFlag, Usage};
use crate::{
    base::Atom,
    facts::{
        distro::{Library, TOOLKIT_PACKAGE, Target},
        upstream::Framework,
    },
    lang::{Condition, Dependency, Role, Setting},
};

impl<'a> Usage<'a> {
    pub fn toolkit_dependencies(&self) -> impl Iterator<Item = &'a Dependency> + use<'a> {
        self.recipe.dependencies.iter().filter(|dependency| dependency.name == TOOLKIT_PACKAGE)
    }

    /// The dependencies that bring the toolkit with them: itself, CUDA's libraries, and packages built with CUDA.
    pub fn toolkit_providers(&self) -> impl Iterator<Item = (&'a Dependency, Condition)> {
        let libraries = self.facts.libraries.iter().filter_map(|library| library.own_gentoo_package());
        let mut packages: Vec<String> = libraries.map(|atom| atom.name().into()).collect();
        packages.push(Atom::parse(TOOLKIT_PACKAGE).name().into());
        packages.extend_from_slice(&self.facts.distribution(Target::Gentoo).brings_toolkit);
        self.recipe.dependencies.iter().filter_map(move |dependency| {
            let is_cudas = packages.iter().any(|package| package == dependency.package());
            let when = if is_cudas { Condition::Always } else { dependency.turns_on("cuda") };
            (!when.is_never()).then(|| (dependency, when.and(&dependency.when)))
        })
    }

    pub fn toolkit_present(&self) -> &Condition {
        self.answers.toolkit_present.get_or_init(|| Condition::any(self.toolkit_providers().map(|(_, when)| when)))
    }

    /// The builds that have the toolkit, or all of them if no dependency shows which.
    pub fn where_cuda_is_on(&self) -> Condition {
        let present = self.toolkit_present();
        if present.is_never() { Condition::Always } else { present.clone() }
    }

    /// Those that hold nvcc, whether or not the build can run it from there.
    pub fn nvcc_inputs(&self) -> impl Iterator<Item = &'a Dependency> + use<'a> {
        let is_nvcc =
            |own: &&Dependency| own.name == TOOLKIT_PACKAGE || matches!(own.package(), "cuda_nvcc" | "cudatoolkit");
        self.recipe.dependencies.iter().filter(is_nvcc)
    }

    /// The members of nixpkgs' CUDA sets.
    pub fn cuda_inputs(&self) -> impl Iterator<Item = &'a Dependency> {
        self.recipe.dependencies.iter().filter(|input| self.is_cuda_input(input))
    }

    /// Whether a Nix file tests for inputs that its toolkit lacks.
    pub fn asks_if_available(&self, input: &Dependency) -> bool {
        let test = format!("{}.meta.available", input.package());
        self.recipe.code().is_some_and(|code| code.has_name_with(&test) || code.has_name("availableOn"))
    }

    pub fn has_cuda_dependency(&self) -> bool {
        self.cuda_inputs().next().is_some() || !self.toolkit_present().is_never()
    }

    /// Whether an input of a derivation is CUDA's, or may bring it along.
    pub fn may_have_cuda_inputs(&self) -> bool {
        let is_cudas_tool = |input: &Dependency| input.role == Role::Tool && self.facts.is_cudas_name(&input.name);
        self.cuda_inputs().next().is_some()
            || self.has_nvcc_through_framework()
            || self.recipe.dependencies.iter().any(is_cudas_tool)
    }

    /// The libraries that are packages of their own in its distribution, each with a dependency on it.
    pub fn libraries(&self) -> impl Iterator<Item = (&'a Library, &'a Dependency)> {
        let packaged = self.facts.libraries.iter().filter_map(|library| Some((&**library, self.package_of(library)?)));
        packaged.flat_map(|(library, package)| {
            let is_use = move |own: &&Dependency| own.role != Role::Tool && own.package() == package;
            self.recipe.dependencies.iter().filter(is_use).map(move |dependency| (library, dependency))
        })
    }

    /// `None` for a library that comes with the toolkit or the driver, so that no dependency shows its use.
    pub fn package_of(&self, library: &Library) -> Option<String> {
        let own = library.own_gentoo_package();
        match self.recipe.target() {
            Target::Gentoo => own.map(|atom| atom.name().into()),
            Target::Nix if library.stub || (own.is_none() && self.recipe.depends_on("cudatoolkit")) => None,
            Target::Nix => Some(library.nix.clone()),
        }
    }

    pub fn may_have(&self, library: &Library) -> bool {
        self.recipe.is_partial || self.package_of(library).is_none_or(|package| self.recipe.depends_on(&package))
    }

    /// Its dependencies on a package that builds extensions.
    pub fn frameworks(&self) -> impl Iterator<Item = (&'a Framework, &'a Dependency)> {
        self.recipe.dependencies.iter().filter_map(|own| Some((self.facts.framework_in(own.package())?, own)))
    }

    /// The framework that an ebuild depends on without asking for its CUDA build.
    pub fn framework_without_cuda(&self) -> Option<(&'a Framework, &'a Dependency)> {
        let uses: Vec<_> = self.frameworks().filter(|(_, dependency)| !dependency.when.has_flag("test")).collect();
        let is_asked = uses.iter().any(|(_, own)| !own.turns_on("cuda").is_never());
        uses.first().copied().filter(|(framework, _)| !is_asked && !framework.packages.contains(&self.recipe.name))
    }

    /// A known project that an ebuild takes only with USE=cuda, or leaves all its GPU's work to, and does not ask for CUDA.
    pub fn project_without_cuda(&self) -> Option<&'a Dependency> {
        self.recipe.ebuild().filter(|ebuild| ebuild.has_flag("cuda") && !self.recipe.is_partial)?;
        if matches!(self.idle_flag(), Some(IdleFlag::Unused(_))) {
            return None;
        }
        let is_asked = |name: &str| {
            self.recipe.dependencies.iter().any(|own| own.name == name && !own.turns_on("cuda").is_never())
        };
        let is_meant = |own: &Dependency| {
            let Some(project) = self.facts.upstream(own.package()).map(|project| &project.gentoo) else { return false };
            match project.runs_models || self.facts.framework_in(own.package()).is_some() {
                true => self.compiles().is_none() && self.frameworks().all(|(_, other)| !is_asked(&other.name)),
                false => {
                    project.use_flags.iter().any(|flag| flag == "cuda") && own.when.implies(&Condition::flag("cuda"))
                }
            }
        };
        let used = self.recipe.dependencies.iter().filter(|own| own.role != Role::Tool && !own.when.has_flag("test"));
        used.filter(|own| own.when.overlaps(&Condition::flag("cuda"))).find(|own| is_meant(own) && !is_asked(&own.name))
    }

    /// Whether it sets a variable by which an extension builds its CUDA code.
    pub fn steers(&self, framework: &Framework) -> bool {
        let steers = |setting: &Setting| framework.is_steered_by(&setting.name) && setting.value.flat() != "0";
        self.recipe.settings.iter().any(|setting| steers(setting) && setting.reaches_build())
    }

    /// Whether a Nix file takes nvcc from nixpkgs anywhere, perhaps in a part that was not followed.
    pub fn names_nvcc_package(&self) -> bool {
        self.recipe.code().is_some_and(|code| code.has_name_with("cuda_nvcc") || code.has_name_with("cudatoolkit"))
    }

    /// Whether it takes the output of a framework that brings nvcc along.
    pub fn has_nvcc_through_framework(&self) -> bool {
        let mut outputs = self.facts.frameworks.iter().map(|framework| &framework.nix.output_with_nvcc);
        outputs.any(|output| self.recipe.code().is_some_and(|code| code.has_name(output)))
    }

    /// Whether a value holds the path of nvcc's package, so that the build needs no hook to find it.
    pub fn finds_nvcc_by_path(&self) -> bool {
        self.recipe.texts().any(|text| text.flat().contains("cuda_nvcc")) && !self.recipe.depends_on("cmake")
    }

    /// Whether the CMake files of a dependency look for nvcc, which then need not run.
    pub fn has_dependency_that_finds_nvcc(&self) -> bool {
        let mut finders = self.facts.upstreams.iter().filter(|upstream| upstream.nix.dependents_find_nvcc);
        finders.any(|upstream| self.recipe.dependencies.iter().any(|own| own.package().starts_with(&upstream.name)))
    }

    /// Whether what it builds needs none of the toolkit's libraries at run time.
    pub fn links_no_cuda_library(&self) -> bool {
        let arguments = self.recipe.calls(&["nvcc"]).flat_map(|call| &call.args);
        let is_static =
            |setting: &Setting| setting.name.contains("CUDA") && setting.value.flat().eq_ignore_ascii_case("static");
        arguments.into_iter().any(|flag| super::flags::makes_one_kernel_file(&flag.text.flat()))
            || self.recipe.settings.iter().any(is_static)
            || self.installs_only_headers()
    }

    fn is_cuda_input(&self, dependency: &Dependency) -> bool {
        let name = dependency.package();
        let is_in_set = dependency.name.split('.').any(|set| set.starts_with("cudaPackages"));
        let is_hook = name.ends_with("Hook") || name.starts_with("autoAdd");
        (is_in_set && !is_hook) || self.is_nvidias(name)
    }

    /// By its name in nixpkgs.
    pub(super) fn is_nvidias(&self, name: &str) -> bool {
        name.starts_with("cuda_") || name == "cudatoolkit" || self.facts.libraries.iter().any(|own| own.nix == name)
    }
}
