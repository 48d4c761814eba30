//! The GPU code that a build's calls of nvcc make.

use std::{cmp::Reverse, collections::BTreeMap, sync::LazyLock};

use regex::Regex;

use crate::{
    facts::{
        Facts,
        cuda::{Arch, Dialect, GpuCode, PtxPolicy, Toolkit},
    },
    lang::{
        Place,
        build::{Build, Compilation, UNKNOWN},
    },
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Targets {
    Listed(GpuCode),
    /// nvcc is given none, and takes its own.
    Default(GpuCode),
    /// That of the GPU in the machine that builds.
    Native,
    /// nvcc would refuse the flags.
    Malformed,
    Unknown,
}

/// The files that are compiled for the same GPUs.
#[derive(Debug, Clone)]
pub struct Group {
    pub targets: Targets,
    pub files: usize,
    pub place: Place,
}

impl Targets {
    pub fn of(compilation: &Compilation, toolkit: &Toolkit, facts: &Facts) -> Self {
        let is_about_gpus = |flag: &str| ["arch", "code", "sm_", "compute_"].iter().any(|word| flag.contains(word));
        if compilation.flags.iter().any(|flag| flag.contains(UNKNOWN) && !flag.starts_with("-I") && is_about_gpus(flag))
        {
            return Self::Unknown;
        }
        let shorthand = compilation.values("-arch").chain(compilation.values("--gpu-architecture")).last();
        let code = match shorthand {
            Some("native") => return Self::Native,
            Some("all") => every(toolkit, facts, |_| true),
            Some("all-major") => {
                every(toolkit, facts, |arch| arch.dotted().ends_with(".0") || toolkit.archs.iter().min() == Some(&arch))
            }
            Some(named) if named.contains(UNKNOWN) => return Self::Unknown,
            Some(named) if asks_for_older_code(named, compilation) => return Self::Malformed,
            _ if compilation.flags.iter().any(|flag| is_stray_arch(flag, compilation) || is_run_together(flag)) => {
                return Self::Malformed;
            }
            _ => match Dialect::Gencode.parse(&compilation.flags.join(" "), &facts.gpus) {
                Ok(code) => code,
                Err(_) => return Self::Malformed,
            },
        };
        match code == GpuCode::default() {
            true if compilation.has_unknown_flag() => Self::Unknown,
            true => Self::Default(as_output(default_code(toolkit, facts), compilation)),
            false => Self::Listed(as_output(code, compilation)),
        }
    }

    /// Some projects compile a file once for each architecture.
    fn add(&mut self, more: &Self) {
        if let (Self::Listed(own), Self::Listed(more)) = (self, more) {
            own.cubin.extend(&more.cubin);
            own.ptx.extend(&more.ptx);
        }
    }

    pub fn code(&self) -> Option<&GpuCode> {
        match self {
            Self::Listed(code) | Self::Default(code) => Some(code),
            Self::Native | Self::Malformed | Self::Unknown => None,
        }
    }
}

/// The rest of a list that was put where one architecture goes.
fn is_stray_arch(flag: &str, compilation: &Compilation) -> bool {
    let follows_option = |option| compilation.values(option).any(|value| value == flag);
    flag.starts_with("sm_") && !["-arch", "--gpu-architecture", "-code", "--gpu-code"].into_iter().any(follows_option)
}

/// Only the last `-arch` counts, and nvcc makes no `-code` that is older.
fn asks_for_older_code(shorthand: &str, compilation: &Compilation) -> bool {
    let arch = |target: &str| Arch::from_digits(target.rsplit('_').next()?);
    let codes = compilation.values("-code").chain(compilation.values("--gpu-code"));
    arch(shorthand).is_some_and(|base| codes.flat_map(|list| list.split(',')).filter_map(arch).any(|code| code < base))
}

/// Flags in one pair of quotes reach nvcc as one argument.
fn is_run_together(flag: &str) -> bool {
    flag.trim().contains(' ') && flag.split(' ').any(names_gpus)
}

/// Whether the word is an option of nvcc's that chooses GPU code, or the value of one.
pub(super) fn names_gpus(word: &str) -> bool {
    const STARTS: [&str; 9] =
        ["arch", "code", "gencode", "generate-code", "gpu-architecture", "gpu-code", "sm_", "compute_", "lto_"];
    let name = word.trim_start_matches(['-', '"', '\'']).split('=').next().unwrap_or_default();
    STARTS.iter().any(|start| name == *start || start.ends_with('_') && name.starts_with(start))
}

fn default_code(toolkit: &Toolkit, facts: &Facts) -> GpuCode {
    let arch = facts.advice.default_arch(toolkit.version);
    GpuCode { cubin: arch.into_iter().collect(), ptx: arch.into_iter().collect() }
}

fn every(toolkit: &Toolkit, facts: &Facts, is_wanted: impl Fn(Arch) -> bool) -> GpuCode {
    let plain = toolkit.archs.iter().copied().filter(|&arch| arch.is_plain() && !facts.gpus.is_jetson(arch));
    let cubin = plain.filter(|&arch| is_wanted(arch)).collect();
    GpuCode { ptx: PtxPolicy::Newest.select(&cubin), cubin }
}

/// `-ptx` and `-cubin` write one kind alone.
fn as_output(code: GpuCode, compilation: &Compilation) -> GpuCode {
    let has =
        |name: &str| compilation.flags.iter().any(|flag| flag.starts_with('-') && flag.trim_start_matches('-') == name);
    match (has("ptx"), has("cubin")) {
        (true, _) => GpuCode { ptx: code.archs().collect(), ..GpuCode::default() },
        (_, true) => GpuCode { cubin: code.cubin, ..GpuCode::default() },
        _ => code,
    }
}

impl Group {
    /// The largest first, but PTX files for a program to load, such as OptiX takes, last.
    pub fn all(build: &Build, toolkit: &Toolkit, facts: &Facts) -> Vec<Self> {
        let mut files: BTreeMap<&str, (Targets, &Place)> = BTreeMap::new();
        for compilation in build.cuda() {
            let targets = match Targets::of(compilation, toolkit, facts) {
                // It has made its flags of what it was told of the machine's GPU.
                Targets::Malformed if !build.gpu_probes.is_empty() => Targets::Native,
                other => other,
            };
            for file in &compilation.files {
                files
                    .entry(file)
                    .and_modify(|(old, _)| old.add(&targets))
                    .or_insert((targets.clone(), &compilation.place));
            }
        }
        let mut groups: Vec<Self> = Vec::new();
        for (targets, place) in files.into_values() {
            match groups.iter_mut().find(|group| group.targets == targets) {
                Some(group) => group.files += 1,
                None => groups.push(Self { targets, files: 1, place: place.clone() }),
            }
        }
        groups.sort_by_key(|group| {
            (group.targets.code().is_some_and(|code| code.cubin.is_empty()), Reverse(group.files))
        });
        groups
    }

    /// Whether it gets machine code, and not only that for one GPU's own instructions.
    pub fn is_general(&self) -> bool {
        self.targets == Targets::Native
            || self.targets.code().is_some_and(|code| code.cubin.iter().any(|arch| arch.is_plain()))
    }

    /// Where the build files spell `arch`, or else where the files are compiled.
    pub fn place_of(&self, arch: Option<Arch>, build: &Build) -> Place {
        static ABOUT_GPUS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)arch|gencode|compute|sm_|sms?\b|_cc|capab|gpu").expect("the pattern is valid")
        });
        let spellings = arch.map_or(vec!["native".into(), "Auto".into()], |arch| {
            vec![format!("sm_{arch}"), format!("compute_{arch}"), arch.to_string(), arch.dotted()]
        });
        let written = |spelling: &String| {
            let in_step = |step: &str| {
                whole_word(step, spelling)
                    .filter(|_| !is_test(step) && ABOUT_GPUS.is_match(step) && !step.contains("-march=native"))
            };
            build.written(in_step)
        };
        spellings.iter().find_map(written).unwrap_or_else(|| self.place.clone())
    }
}

/// A statement that only asks, or only prints.
fn is_test(step: &str) -> bool {
    let start = step.trim_start().to_ascii_lowercase();
    ["if", "elseif", "elif", "else if", "message", "print"].iter().any(|word| start.starts_with(word))
}

fn whole_word(text: &str, word: &str) -> Option<std::ops::Range<usize>> {
    let is_inside = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    let mut spans = text.match_indices(word).map(|(start, _)| start..start + word.len());
    spans.find(|span| !text[..span.start].ends_with(is_inside) && !text[span.end..].starts_with(is_inside))
}
