//! Finds the variable that takes a build's architectures, and its dialect, by trying lists in each.

use std::{collections::BTreeSet, sync::LazyLock};

use regex::Regex;

use super::{Controls, Group, Source, Targets, targets::names_gpus};
use crate::{
    facts::{
        cuda::{Arch, Dialect, GpuCode, PtxPolicy, Toolkit},
        upstream::BuildSystem,
    },
    lang::{
        Place,
        build::{Build, Knob, KnobKind, Said, Setup, is_compiler},
    },
};

const CMAKE_ARCHS: &str = "CMAKE_CUDA_ARCHITECTURES";
/// nvcc reads flags from it, whatever the build passes.
pub const NVCCS_OWN: &str = "NVCC_PREPEND_FLAGS";
/// So many of the variables that may take it are tried.
const MOST_TRIED: usize = 12;
/// Each with whether it holds one architecture alone. Those that say more come first.
const FORMS: [(Dialect, bool); 10] = [
    (Dialect::Cmake, false),
    (Dialect::Gencode, false),
    (Dialect::Torch, false),
    (Dialect::Numbers, false),
    (Dialect::Words, false),
    (Dialect::Dotted, false),
    (Dialect::Targets, false),
    (Dialect::Sm, false),
    (Dialect::Single, true),
    (Dialect::Sm, true),
];

#[derive(Debug, Clone)]
pub enum ArchList {
    Variable(ListVariable),
    /// It builds for the same whatever it is given.
    Fixed,
    /// It passes nvcc no architecture, and has no variable for one.
    Unset(Place),
    Unknown,
}

#[derive(Debug, Clone)]
pub struct ListVariable {
    pub name: Said,
    pub dialect: Dialect,
    pub takes_one: bool,
    /// Whether CMake reads it as `$ENV{NAME}`, which `-D` does not set.
    pub is_of_environment: bool,
}

/// How the code that is built has to match the list that was given.
#[derive(Clone, Copy)]
enum Fit {
    Exact,
    /// The build may add some of its own architectures, but not all.
    WithOwn,
}

impl ListVariable {
    pub fn applied(&self, setup: &Setup, code: &GpuCode) -> Setup {
        let mut code = if self.dialect.controls_ptx() {
            code.clone()
        } else {
            GpuCode { cubin: code.archs().collect(), ..GpuCode::default() }
        };
        if self.takes_one {
            code.cubin = code.cubin.into_iter().take(1).collect();
        }
        let mut setup = setup.clone();
        let values = if self.is_of_environment { &mut setup.environment } else { &mut setup.options };
        values.insert(self.name.text.clone(), self.dialect.print(&code));
        // Generated recipes pass both, or CMake would add its own default to the project's list.
        if setup.system == BuildSystem::Cmake {
            setup.options.entry(CMAKE_ARCHS.into()).or_insert_with(|| Dialect::Cmake.print(&code));
        }
        setup
    }
}

impl Source<'_> {
    pub(super) fn arch_list(&self, setup: &Setup, build: &Build) -> ArchList {
        let Some(main) =
            Group::all(build, &setup.toolkit, self.facts).into_iter().next().filter(|_| !build.is_exhausted)
        else {
            return ArchList::Unknown;
        };
        let mut knobs = candidates(build, setup.system, &main.place);
        // An argument of make takes the place of all that the makefile puts in the variable.
        knobs.retain(|knob| setup.system != BuildSystem::Make || !has_other_flags(knob));
        // A recipe reaches the CMake of a Python build through CUDAARCHS alone.
        knobs.retain(|knob| {
            !(self.is_for_package && setup.system == BuildSystem::Python && knob.name.text == CMAKE_ARCHS)
        });
        knobs.sort_by_key(is_for_flags);
        knobs.truncate(MOST_TRIED);
        let best = |fit| self.widest(knobs.iter().filter_map(|knob| self.form_of(knob, setup, build, fit)), setup);
        match (best(Fit::Exact).or_else(|| best(Fit::WithOwn)), &main.targets) {
            (Some(variable), _) => ArchList::Variable(variable),
            _ if build.is_cut_short => ArchList::Unknown,
            (None, Targets::Listed(_) | Targets::Native) => ArchList::Fixed,
            (None, Targets::Default(_)) => ArchList::Unset(main.place),
            (None, Targets::Malformed | Targets::Unknown) => ArchList::Unknown,
        }
    }

    /// For a build that passes no architecture, nvcc's own variable serves.
    pub fn through_nvcc(&self, controls: Controls) -> Controls {
        let (ArchList::Unset(place), false) =
            (&controls.list, matches!(controls.setup.system, BuildSystem::Cmake | BuildSystem::Meson))
        else {
            return controls;
        };
        let name = Said { text: NVCCS_OWN.into(), place: place.clone() };
        Controls {
            list: ArchList::Variable(ListVariable {
                name,
                dialect: Dialect::Gencode,
                takes_one: false,
                is_of_environment: false,
            }),
            ..controls
        }
    }

    /// The first that reaches every file, or else the first that reaches most.
    fn widest(&self, variables: impl Iterator<Item = ListVariable>, setup: &Setup) -> Option<ListVariable> {
        let mut first = None;
        for variable in variables {
            let [code, _] = probes(&setup.toolkit, variable.takes_one);
            let build = self.reader.read(&variable.applied(setup, &code));
            if !Group::all(&build, &setup.toolkit, self.facts).iter().skip(1).any(Group::is_general) {
                return Some(variable);
            }
            first.get_or_insert(variable);
        }
        first
    }

    fn form_of(&self, knob: &Knob, setup: &Setup, plain: &Build, fit: Fit) -> Option<ListVariable> {
        let is_standard = knob.name.text == CMAKE_ARCHS;
        let forms = FORMS
            .into_iter()
            .filter(|&(dialect, _)| !is_standard || matches!(dialect, Dialect::Cmake | Dialect::Numbers));
        let forms = forms.filter(|&(dialect, _)| !is_for_flags(knob) || dialect == Dialect::Gencode);
        let is_of_environment = knob.kind == KnobKind::Environment;
        let mut variables = forms.map(|(dialect, takes_one)| ListVariable {
            name: knob.name.clone(),
            dialect,
            takes_one,
            is_of_environment,
        });
        let own = self.main_code(plain, setup).unwrap_or_default();
        variables.find(|variable| {
            let obeys = |code: &GpuCode| {
                let built = self.built_with(variable, code, setup, plain);
                built.is_some_and(|built| fit.holds(variable.dialect, code, &built, &own))
            };
            probes(&setup.toolkit, variable.takes_one).iter().all(obeys)
        })
    }

    /// That of most files, if the build lists it.
    fn main_code(&self, build: &Build, setup: &Setup) -> Option<GpuCode> {
        let mut groups = Group::all(build, &setup.toolkit, self.facts).into_iter();
        let main = groups.next().filter(|main| groups.all(|other| other.files < main.files || !other.is_general()))?;
        let Targets::Listed(code) = main.targets else { return None };
        Some(code)
    }

    /// `None` if setting the variable harms the build.
    fn built_with(&self, variable: &ListVariable, code: &GpuCode, setup: &Setup, plain: &Build) -> Option<GpuCode> {
        let mut setup = variable.applied(setup, code);
        // The other variable must not be what gets the list through.
        if variable.name.text != CMAKE_ARCHS {
            setup.options.entry(CMAKE_ARCHS.into()).and_modify(|list| *list = "OFF".into());
        }
        let build = self.reader.read(&setup);
        let stops_anew = build.stops.iter().any(|stop| plain.stops.iter().all(|old| old.place != stop.place));
        let leaks_suffix =
            build.compilations.iter().flat_map(|own| own.values("-D")).any(|value| value.contains("-real"));
        let files = |build: &Build| build.compilations.iter().flat_map(|own| &own.files).collect::<BTreeSet<_>>().len();
        let replaces_flags = setup.system == BuildSystem::Make && variable.dialect == Dialect::Gencode;
        let loses_flags = replaces_flags && !other_flags(plain).is_subset(&other_flags(&build));
        let loses_files = files(&build) * 2 <= files(plain);
        let is_harmed = stops_anew || loses_files || loses_flags || leaks_suffix || misleads_gcc(&build);
        self.main_code(&build, &setup).filter(|_| !is_harmed)
    }
}

impl Fit {
    /// `own` is what the build makes when it is given nothing.
    fn holds(self, dialect: Dialect, given: &GpuCode, built: &GpuCode, own: &GpuCode) -> bool {
        let [asked, made, own] = [given, built, own].map(|code| code.archs().collect::<BTreeSet<_>>());
        match self {
            Self::Exact if dialect.controls_ptx() => built == given,
            Self::Exact => made == asked,
            Self::WithOwn => made.is_superset(&asked) && made.is_subset(&(&asked | &own)) && !made.is_superset(&own),
        }
    }
}

/// Those of nvcc that a list of architectures has no bearing on.
fn other_flags(build: &Build) -> BTreeSet<&str> {
    let flags = build.cuda().flat_map(|own| &own.flags).map(String::as_str);
    let is_about_gpus = |flag: &str| names_gpus(flag) || flag.contains("sm_") || flag.contains("ARCH");
    flags.filter(|flag| flag.starts_with('-') && !is_about_gpus(flag)).collect()
}

/// A variable such as CFLAGS may serve both compilers.
fn misleads_gcc(build: &Build) -> bool {
    build.compilations.iter().any(|own| !own.is_nvcc() && own.flags.iter().any(|flag| flag.starts_with("-gencode")))
}

/// Two lists that most projects take, so that neither passes by being the default.
fn probes(toolkit: &Toolkit, takes_one: bool) -> [GpuCode; 2] {
    let usual = ["86", "80", "75", "70", "61"].into_iter().filter_map(Arch::from_digits);
    let archs: Vec<Arch> = usual.filter(|&arch| toolkit.compiles(arch)).collect();
    [0, 1].map(|first| {
        let cubin = archs.iter().copied().skip(first).take(if takes_one { 1 } else { 2 }).collect();
        GpuCode { ptx: PtxPolicy::Newest.select(&cubin), cubin }
    })
}

/// The likeliest first.
fn candidates(build: &Build, system: BuildSystem, compiled_at: &Place) -> Vec<Knob> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)arch|gen_?code|comput|capab|(^|_)(sms?|cc|ccap|gpus?|targets?)(_|$)|(nvcc|cuda|cu|nv|gpu)_?(flags|opt)|^nvcc$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let spells_arch = |knob: &Knob| knob.default.contains("sm_") || knob.default.contains("compute_");
    let is_switch = |knob: &Knob| ["on", "off", "true", "false"].contains(&knob.default.to_ascii_lowercase().as_str());
    let may_take_it = |knob: &&Knob| {
        !matches!(knob.kind, KnobKind::Feature | KnobKind::Target)
            && (NAME.is_match(&knob.name.text) || spells_arch(knob))
            && !is_switch(knob)
            && !knob.name.text.starts_with("CMAKE_")
            // The distributions' build types differ.
            && !knob.name.text.ends_with("FLAGS_RELEASE")
    };
    let mut knobs: Vec<Knob> = build
        .knobs
        .iter()
        .filter(may_take_it)
        .filter(|knob| !is_compiler(&knob.name.text.to_lowercase()) || knob.default.trim().parse::<f32>().is_ok())
        .cloned()
        .collect();
    knobs.sort_by_key(|knob| {
        let name = knob.name.text.to_ascii_uppercase();
        // Such as DEFAULT_SMS or GENCODE_SM70: it only feeds the one that is meant.
        let is_part = name.contains("DEFAULT") || name.ends_with(|c: char| c.is_ascii_digit());
        // What a probe of the GPU leaves in the cache is seldom meant as a setting.
        (
            name.contains("DETECT"),
            is_part,
            knob.kind != KnobKind::Declared && system == BuildSystem::Cmake,
            name.contains("FLAG"),
        )
    });
    if matches!(system, BuildSystem::Cmake | BuildSystem::Python) {
        let named = build.written(|step| step.find(CMAKE_ARCHS).map(|start| start..start + CMAKE_ARCHS.len()));
        let name = Said { text: CMAKE_ARCHS.into(), place: named.unwrap_or(compiled_at.clone()) };
        let flags = Said { text: "CMAKE_CUDA_FLAGS".into(), ..name.clone() };
        let declared = |name| Knob { name, kind: KnobKind::Declared, default: String::new() };
        knobs.insert(0, declared(name));
        knobs.extend((system == BuildSystem::Cmake).then(|| declared(flags)));
    }
    knobs
}

/// Whether it is meant for all of nvcc's flags.
fn is_for_flags(knob: &Knob) -> bool {
    let name = knob.name.text.to_ascii_uppercase();
    let has_one_of = |words: &[&str]| words.iter().any(|word| name.contains(word));
    has_one_of(&["FLAGS", "OPT"]) && !has_one_of(&["ARCH", "CODE", "SM"]) || has_other_flags(knob)
}

fn has_other_flags(knob: &Knob) -> bool {
    knob.default.split([' ', ';']).any(|word| word.starts_with('-') && !names_gpus(word))
}
