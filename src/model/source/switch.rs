//! What turns a build's CUDA code on. It is found by trying the likeliest settings.

use std::collections::VecDeque;

use super::Source;
use crate::{
    facts::upstream::BuildSystem,
    lang::build::{Build, Knob, KnobKind, Said, Setup},
};

/// So many settings are tried on top of one setup, and so many in all.
const MOST_TRIED: usize = 24;
const MOST_RUNS: usize = 64;
const MOST_TOGETHER: usize = 3;

#[derive(Debug, Clone)]
pub struct Switch {
    pub name: Said,
    pub kind: SwitchKind,
    pub is_on_by_default: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SwitchKind {
    /// With its value.
    Option(String),
    Feature,
    Target,
    /// One that the build only looks for, and without which it leaves the CUDA code out.
    Package,
}

/// The likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Promise {
    /// With how unusual its word for on is.
    NamesCuda(usize),
    Choice,
    Package,
    /// A library of headers has CUDA code only in its examples or its tests.
    Part,
    AnyTarget,
    AnyOption,
}

impl Source<'_> {
    /// For a build that compiles no CUDA. A setting that only leads further in is tried with others on top.
    pub(super) fn switches_to_turn_on(&self, setup: &Setup, plain: &Build) -> Option<(Vec<Switch>, Build)> {
        let tries = |given: &[Switch], build: &Build| {
            let is_new = |switch: &Switch| given.iter().all(|old| old.name.text != switch.name.text);
            let new = likely_switches(build, setup.system).into_iter().filter(is_new).take(MOST_TRIED);
            new.map(|switch| ([given, &[switch]].concat(), build.steps.len())).collect::<Vec<_>>()
        };
        let mut open = VecDeque::from(tries(&[], plain));
        for _ in 0..MOST_RUNS {
            let (switches, steps_before) = open.pop_front()?;
            let build = self.reader.read(&Switch::all_applied(&switches, setup));
            if build.cuda_files() > 0 {
                return Some((switches, build));
            }
            if build.is_exhausted {
                return None;
            }
            if build.steps.len() > steps_before && switches.len() < MOST_TOGETHER {
                open.extend(tries(&switches, &build));
            }
        }
        None
    }

    /// A makefile's first rule may make only one object, where people are told to run `make all`. Or it may run the program.
    pub(super) fn whole_target(&self, setup: &Setup, build: &Build) -> Option<Switch> {
        let is_all = |knob: &&Knob| knob.kind == KnobKind::Target && knob.name.text == "all";
        let all = build.knobs.iter().find(is_all).filter(|_| build.products.is_empty()).map(|knob| &knob.name);
        let name = build.goal_before_run.as_ref().or(all).filter(|_| setup.goals.is_empty())?;
        let switch = Switch { name: name.clone(), kind: SwitchKind::Target, is_on_by_default: false };
        let whole = self.reader.read(&Switch::all_applied(std::slice::from_ref(&switch), setup));
        (!whole.products.is_empty() && whole.cuda_files() > 0).then_some(switch)
    }

    /// Builds in the manner of Caffe's read their list only once they are told not to choose one, and add PTX of their own.
    pub(super) fn manual_list(&self, setup: &Setup, build: &Build) -> Vec<Switch> {
        let setting = |build: &Build, ending: &str, value: &str| {
            let knob = build.knobs.iter().find(|knob| knob.name.text.ends_with(ending))?;
            Some(Switch { name: knob.name.clone(), kind: SwitchKind::Option(value.into()), is_on_by_default: false })
        };
        let mut switches = Vec::from_iter(setting(build, "CUDA_ARCH_NAME", "Manual"));
        if !switches.is_empty() {
            switches.extend(setting(&self.reader.read(&Switch::all_applied(&switches, setup)), "CUDA_ARCH_PTX", ""));
        }
        switches
    }

    /// The packages that the build only looks for, and then stops without.
    pub(super) fn packages_insisted_on(&self, setup: &Setup, build: &Build) -> Vec<String> {
        let is_named_by_a_stop = |name: &&String| {
            let name = name.to_lowercase();
            build.stops.iter().any(|stop| stop.text.to_lowercase().contains(&name))
        };
        let mends = |name: &&String| {
            let mut setup = setup.clone();
            setup.optional_packages.push(name.to_string());
            self.reader.read(&setup).stops.len() < build.stops.len()
        };
        let optional = build.packages.iter().filter(|package| !package.is_required).map(|package| &package.name.text);
        optional.filter(is_named_by_a_stop).take(MOST_TRIED).filter(mends).cloned().collect()
    }

    /// The options for tests and the like that are on, and without which it still builds something with CUDA.
    pub(super) fn spare_parts(&self, setup: &Setup) -> Vec<Switch> {
        const PARTS: [&str; 6] = ["TEST", "TESTS", "TESTING", "BENCHMARKS", "DOC", "DOCS"];
        let is_part = |knob: &&Knob| {
            let name = knob.name.text.to_ascii_uppercase();
            let has_word = |words: &[&str]| name.split(['_', '-']).any(|word| words.contains(&word));
            knob.kind == KnobKind::Declared
                && is_true(&knob.default)
                && has_word(&PARTS)
                && !has_word(&["NO", "SKIP", "DISABLE", "WITHOUT"])
        };
        let (build, off, mut spared) = (self.reader.read(setup), Switch::words(setup.system).1, Vec::new());
        for knob in build.knobs.iter().filter(is_part).filter(|_| !build.is_exhausted).take(MOST_TRIED) {
            spared.push(Switch {
                name: knob.name.clone(),
                kind: SwitchKind::Option(off.into()),
                is_on_by_default: false,
            });
            let rest = self.reader.read(&Switch::all_applied(&spared, setup));
            if rest.cuda_files() == 0 || rest.stops.len() > build.stops.len() {
                spared.pop();
            }
        }
        spared
    }

    /// For a build that compiles CUDA.
    pub(super) fn switch_that_is_on(&self, setup: &Setup, build: &Build) -> Option<Switch> {
        let (on, off) = Switch::words(setup.system);
        let is_on = |knob: &&Knob| knob.kind == KnobKind::Declared && names_cuda(knob) && is_true(&knob.default);
        let mut knobs = build.knobs.iter().filter(is_on).take(MOST_TRIED);
        let knob = knobs.find(|knob| self.reader.read(&setup.clone().with(&knob.name.text, off)).cuda_files() == 0)?;
        Some(Switch { name: knob.name.clone(), kind: SwitchKind::Option(on.into()), is_on_by_default: true })
    }
}

impl Switch {
    pub(super) fn all_applied(switches: &[Self], setup: &Setup) -> Setup {
        let mut setup = setup.clone();
        for Self { name: Said { text: name, .. }, kind, .. } in switches {
            match kind {
                SwitchKind::Option(value) => setup = setup.with(name, value),
                SwitchKind::Feature | SwitchKind::Target => setup.goals.push(name.clone()),
                SwitchKind::Package => setup.optional_packages.push(name.clone()),
            }
        }
        setup
    }

    /// A build system's usual words for on and off.
    pub fn words(system: BuildSystem) -> (&'static str, &'static str) {
        match system {
            BuildSystem::Cmake => ("ON", "OFF"),
            BuildSystem::Meson => ("true", "false"),
            BuildSystem::Make | BuildSystem::Python | BuildSystem::Cargo => ("1", "0"),
        }
    }

    /// As a person would pass it, or say it.
    pub fn spelt(&self) -> String {
        let name = &self.name.text;
        match &self.kind {
            SwitchKind::Option(value) => format!("{name}={value}"),
            SwitchKind::Feature => format!("--features={name}"),
            SwitchKind::Target => format!("the target {name}"),
            SwitchKind::Package => format!("the package {name}"),
        }
    }
}

fn likely_switches(build: &Build, system: BuildSystem) -> Vec<Switch> {
    let mut ranked = Vec::new();
    for knob in &build.knobs {
        let name = knob.name.text.to_ascii_uppercase();
        // An option that only hands on to the real one, such as a deprecated name, is seldom the shortest with CUDA in it.
        let order = (knob.kind == KnobKind::Read && system == BuildSystem::Cmake, !name.contains("CUDA"), name.len());
        ranked.extend(settings(knob, system).into_iter().map(|(promise, kind)| ((promise, order), &knob.name, kind)));
    }
    let optional = build.packages.iter().filter(|package| !package.is_required);
    ranked.extend(optional.map(|package| ((Promise::Package, Default::default()), &package.name, SwitchKind::Package)));
    ranked.sort_by_key(|(rank, ..)| *rank);
    ranked.into_iter().map(|(_, name, kind)| Switch { name: name.clone(), kind, is_on_by_default: false }).collect()
}

/// The ways in which it may turn CUDA on.
fn settings(knob: &Knob, system: BuildSystem) -> Vec<(Promise, SwitchKind)> {
    const CHOICES: [&str; 8] = ["BACKEND", "MODEL", "DEVICE", "PLATFORM", "ACCEL", "TARGET", "GPU", "RUNTIME"];
    const PARTS: [&str; 7] = ["EXAMPLE", "SAMPLE", "APP", "TOOL", "TEST", "BENCH", "DEMO"];
    let name = knob.name.text.to_ascii_uppercase();
    let has_one_of = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let (on, off) = Switch::words(system);
    let option = |value: &str| SwitchKind::Option(value.into());
    match knob.kind {
        KnobKind::Feature => {
            return Vec::from_iter(names_cuda(knob).then_some((Promise::NamesCuda(0), SwitchKind::Feature)));
        }
        KnobKind::Target if names_cuda(knob) || name == "ALL" => {
            return vec![(Promise::NamesCuda(1), SwitchKind::Target)];
        }
        // It would run what it builds.
        KnobKind::Target if has_one_of(&["CHECK", "TEST"]) => return vec![(Promise::AnyOption, SwitchKind::Target)],
        KnobKind::Target => return vec![(Promise::AnyTarget, SwitchKind::Target)],
        KnobKind::Environment if system == BuildSystem::Cmake => return Vec::new(),
        // Such as CPU_ONLY.
        _ if is_true(&knob.default) => {
            return Vec::from_iter((names_cuda(knob) || name.contains("CPU")).then(|| (Promise::Choice, option(off))));
        }
        _ => {}
    }
    // Otherwise it holds a list of files, or flags.
    let is_off = ["", "0", "off", "no", "false", "n", "none", "auto", "disabled"]
        .contains(&knob.default.trim().to_ascii_lowercase().as_str());
    let has_any_words = matches!(system, BuildSystem::Make | BuildSystem::Python);
    let truths = [on].into_iter().chain(["ON", "yes", "true", "TRUE"].into_iter().filter(|_| has_any_words));
    let truths = truths
        .filter(|_| names_cuda(knob) && (is_off || knob.kind == KnobKind::Declared))
        .enumerate()
        .map(|(rarity, on)| (Promise::NamesCuda(rarity), option(on)));
    let choices = ["cuda", "CUDA"].into_iter().filter(|_| has_one_of(&CHOICES)).map(|on| (Promise::Choice, option(on)));
    let part = match knob.kind {
        KnobKind::Declared if has_one_of(&PARTS) => Some((Promise::Part, option(on))),
        KnobKind::Declared if knob.default.eq_ignore_ascii_case(off) => Some((Promise::AnyOption, option(on))),
        _ => None,
    };
    truths.chain(choices).chain(part).collect()
}

fn names_cuda(knob: &Knob) -> bool {
    const OTHER_THINGS: [&str; 8] = ["HOME", "PATH", "ROOT", "DIR", "FLAGS", "ARCH", "FOUND", "VERSION"];
    let name = knob.name.text.to_ascii_uppercase();
    let is_other_thing = name
        .split(['_', '-'])
        .any(|part| OTHER_THINGS.iter().any(|word| part.starts_with(word) || part.ends_with(word)));
    ["CUDA", "GPU", "NVIDIA", "NVCC"].iter().any(|word| name.contains(word)) && !is_other_thing
}

fn is_true(value: &str) -> bool {
    ["on", "1", "true", "yes"].contains(&value.to_ascii_lowercase().as_str())
}
