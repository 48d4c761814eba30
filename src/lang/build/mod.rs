//! Follows a source's build files as their tool would, on an imagined machine with a toolkit and no GPU.
//!
//! A value that only the real machine could give holds [`UNKNOWN`]. A test of one takes its likely answer, or in a
//! contrary run the other. What both runs agree on is certain.

mod cargo;
mod cmake;
mod compiler;
mod machine;
mod make;
mod meson;
mod paths;
mod python;
mod script;
mod sh;

use std::collections::BTreeMap;

pub use compiler::{Compilation, Language, is_compiler};
pub use make::is_template;
pub use paths::{BUILD, SOURCE, TOOLKIT, absolute, in_source, relative};
pub use sh::{asks_for_arch, extended};

use self::machine::{Cache, Machine};
use super::Place;
use crate::{
    facts::{
        Facts,
        cuda::{Arch, Toolkit},
        upstream::BuildSystem,
    },
    files::unpacked::{Unpacked, joined},
    report::Unknown,
};

/// Stands for text that is not known. A stray byte of a file decodes to it too.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// Of two that a folder has, the earlier is the likelier to be the one.
pub const SYSTEMS: [BuildSystem; 5] =
    [BuildSystem::Python, BuildSystem::Cmake, BuildSystem::Meson, BuildSystem::Make, BuildSystem::Cargo];

/// Reads the builds of one folder of a tree.
pub struct Reader<'a> {
    pub tree: &'a Unpacked,
    pub facts: &'a Facts,
    pub folder: &'a str,
    /// What is said in nvidia-smi's place, where a package substitutes that.
    pub told_arch: Option<Arch>,
    cache: Cache,
}

/// What a packager hands to a build.
#[derive(Debug, Clone)]
pub struct Setup {
    pub system: BuildSystem,
    pub toolkit: Toolkit,
    /// CMake's and Meson's `-D`, and make's arguments. For Python and cargo they are part of the environment.
    pub options: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
    /// The targets, or cargo's features.
    pub goals: Vec<String>,
    /// Those that the machine has, though the build does not require them.
    pub optional_packages: Vec<String>,
    pub is_contrary: bool,
    pub sees_gpu: bool,
}

/// What a build does with one setup. Paths are the imagined machine's.
#[derive(Debug, Default)]
pub struct Build {
    pub compilations: Vec<Compilation>,
    /// As `-l` names them.
    pub links: Vec<Said>,
    pub packages: Vec<Sought>,
    pub knobs: Vec<Knob>,
    pub products: Vec<Product>,
    /// Those of the source that a compiler writes to, and that nothing makes. Git keeps no empty folder.
    pub absent_folders: Vec<Said>,
    /// A rule of make that links objects without waiting for them.
    pub race: Option<Place>,
    /// The lines of make's recipes that only run a program that was built with CUDA.
    pub trial_runs: Vec<Place>,
    /// The first library of CMake's that is neither static nor shared by its own word.
    pub untyped_library: Option<Place>,
    /// Where FindCUDA links device code. That step does not split its flags at blanks.
    pub device_links: Vec<Place>,
    /// The oldest release of CMake whose behaviour a file asks for.
    pub oldest_policies: Option<Said>,
    /// The target to name, where the default one goes on to run what it has built.
    pub goal_before_run: Option<Said>,
    pub install: Option<InstallRule>,
    pub about: About,
    pub downloads: Vec<Said>,
    pub gpu_probes: Vec<Place>,
    /// The errors that end it. The reader goes on past each.
    pub stops: Vec<Said>,
    pub unread: Vec<Unknown>,
    /// Each statement that was carried out, once.
    pub steps: Vec<Place>,
    /// The files that it writes before it compiles.
    pub generated: BTreeMap<String, String>,
    /// Whether a contrary run could differ.
    pub has_guessed: bool,
    /// Whether a limit or a fault in a build file ended the reading.
    pub is_cut_short: bool,
    /// Whether it was the limit on work. Another run would take as long, and show no more.
    pub is_exhausted: bool,
}

/// A value, and the statement that gave it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Said {
    pub text: String,
    pub place: Place,
}

/// Another package that the build looks for.
#[derive(Debug, Clone)]
pub struct Sought {
    pub name: Said,
    pub at_least: Option<String>,
    pub is_required: bool,
}

/// Something that the build reads, and a packager could set.
#[derive(Debug, Clone)]
pub struct Knob {
    pub name: Said,
    pub kind: KnobKind,
    /// Its value when nothing is given.
    pub default: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KnobKind {
    /// The build file offers it as an option.
    Declared,
    /// It is only read.
    Read,
    /// CMake reads it from the environment.
    Environment,
    /// A feature of a crate.
    Feature,
    /// A target that is built only when it is named.
    Target,
}

#[derive(Debug, Clone)]
pub struct Product {
    pub path: Said,
    pub is_program: bool,
}

#[derive(Debug, Clone)]
pub struct InstallRule {
    pub place: Place,
    pub heeds_prefix: bool,
    pub heeds_destdir: bool,
}

/// What the build files say of their project.
#[derive(Debug, Clone, Default)]
pub struct About {
    pub name: Option<Said>,
    pub version: Option<Said>,
    pub description: Option<Said>,
    pub homepage: Option<Said>,
    pub license: Option<Said>,
    /// Python's build back end, and the packages that it needs to build and to run.
    pub backend: Option<Said>,
    pub build_requirements: Vec<String>,
    pub requirements: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(tree: &'a Unpacked, facts: &'a Facts, folder: &'a str) -> Self {
        Self { tree, facts, folder, told_arch: None, cache: Cache::default() }
    }

    /// The builds that the folder has, each with its top file.
    pub fn systems(&self) -> Vec<(BuildSystem, String)> {
        let file = |system| {
            top_files(system).iter().map(|name| joined(self.folder, name)).find(|path| self.is_build_file(path))
        };
        SYSTEMS.into_iter().filter_map(|system| Some((system, file(system)?))).collect()
    }

    /// Many a pyproject.toml has only the settings of linters.
    fn is_build_file(&self, path: &str) -> bool {
        let has_settings_alone = || {
            let starts_build = |text: &str| ["build-system", "[project"].iter().any(|table| text.contains(table));
            self.tree.text(path).is_some_and(|file| file.text.contains("[tool") && !starts_build(&file.text))
        };
        self.tree.is_file(path) && !(path.ends_with("pyproject.toml") && has_settings_alone())
    }

    pub fn read(&self, setup: &Setup) -> Build {
        let mut machine = Machine::new(self, setup);
        match setup.system {
            BuildSystem::Cmake => cmake::read(&mut machine),
            BuildSystem::Make => make::read(&mut machine),
            BuildSystem::Meson => meson::read(&mut machine),
            BuildSystem::Python => python::read(&mut machine),
            BuildSystem::Cargo => cargo::read(&mut machine),
        }
        machine.finish()
    }
}

pub fn top_files(system: BuildSystem) -> &'static [&'static str] {
    match system {
        BuildSystem::Cmake => &["CMakeLists.txt"],
        BuildSystem::Make => &["GNUmakefile", "Makefile.am", "makefile", "Makefile", "Makefile.in"],
        BuildSystem::Meson => &["meson.build"],
        BuildSystem::Python => &["setup.py", "pyproject.toml"],
        BuildSystem::Cargo => &["Cargo.toml"],
    }
}

impl Setup {
    /// With the toolkit named as generated recipes name it.
    pub fn new(system: BuildSystem, toolkit: &Toolkit) -> Self {
        let mut environment = BTreeMap::from(["CUDA_HOME", "CUDA_PATH"].map(|name| (name.into(), TOOLKIT.into())));
        environment.insert("PATH".into(), format!("{TOOLKIT}/bin:/usr/bin"));
        let (options, goals, optional_packages, is_contrary, sees_gpu) = Default::default();
        Self { system, toolkit: toolkit.clone(), options, environment, goals, optional_packages, is_contrary, sees_gpu }
    }

    pub fn with(mut self, option: &str, value: &str) -> Self {
        self.options.insert(option.into(), value.into());
        self
    }
}

impl Build {
    pub fn cuda(&self) -> impl Iterator<Item = &Compilation> {
        self.compilations.iter().filter(|compilation| compilation.language == Language::Cuda)
    }

    pub fn cuda_files(&self) -> usize {
        self.cuda().map(|compilation| compilation.files.len()).sum()
    }

    /// The last statement carried out in which `find` finds something, narrowed to that.
    pub fn written(&self, find: impl Fn(&str) -> Option<std::ops::Range<usize>>) -> Option<Place> {
        self.steps.iter().rev().find_map(|step| {
            let found = find(step.source())?;
            Some(step.with(step.span.start + found.start..step.span.start + found.end))
        })
    }
}
