//! `inspect`: how a source tree builds, and what in it the toolkit or the GPUs refuse.

use anyhow::{Context, Result, bail, ensure};

use super::SourceChecker;
use crate::{
    base::invalid::{Invalid, listed},
    facts::{
        Facts,
        cuda::{Arch, CudaVersion, GpuCode, Request, Toolkit},
        distro::Target,
        upstream::BuildSystem,
    },
    files::unpacked::{Unpacked, joined},
    lang::{build::Said, with_readers},
    model::source::{Controls, Needs, Reading, Source},
    project::Project,
    report::{Command, Finding, Report, Rule, Severity, Why},
};

/// What a source is held against.
pub struct Question<'a> {
    pub facts: &'a Facts,
    pub toolkit: Toolkit,
    pub gpus: Vec<Request>,
    /// `None` leaves the source to its own default.
    pub code: Option<GpuCode>,
    /// Whether it is read as `add` packages it: without its tests, and with an answer for nvidia-smi.
    pub is_for_package: bool,
}

pub struct Inspection {
    pub controls: Controls,
    pub reading: Reading,
    pub needs: Needs,
    pub license: Option<Said>,
    pub oldest_toolkit: Option<Said>,
    pub report: Report,
}

impl<'a> Question<'a> {
    /// With the GPUs and the toolkit of the command line or the spec. Otherwise with the toolkit that most people have.
    pub fn of(project: &'a Project) -> Result<Self> {
        let (facts, settings) = (&project.facts, project.shared_settings()?);
        let gpus: Vec<Request> = settings.archs.into_iter().flatten().map(|gpu| gpu.value).collect();
        let code = (!gpus.is_empty()).then(|| GpuCode::requested(&gpus, settings.ptx.unwrap_or_default()));
        let lacked = |toolkit: &Toolkit| code.iter().flat_map(GpuCode::archs).find(|&arch| !toolkit.compiles(arch));
        let entry = |version: CudaVersion| facts.toolkits.get(version).map(|toolkit| toolkit.standing_for(version));
        let toolkit = match project.explicit_toolkit()? {
            Some(named) => entry(named.value),
            None => {
                let usual = facts.distribution(Target::Nix).default_toolkit().and_then(entry);
                usual.into_iter().chain(facts.toolkits.iter().rev().cloned()).find(|toolkit| lacked(toolkit).is_none())
            }
        };
        let toolkit = toolkit.context("no CUDA release serves all these GPUs; `cudapack plan` says why")?;
        if let Some(arch) = lacked(&toolkit) {
            bail!("CUDA {} cannot compile for {}", toolkit.version, arch.dotted());
        }
        Ok(Self { facts, toolkit, gpus, code, is_for_package: false })
    }

    pub fn inspect(&self, tree: &Unpacked, folder: &str) -> Result<Inspection> {
        let folder = &joined("", folder);
        ensure!(
            tree.is_folder(folder),
            "{}",
            if folder.is_empty() {
                "the source has no files".into()
            } else {
                format!("the source has no folder {folder}")
            }
        );
        with_readers(|| self.inspect_build(tree, folder, None))?
            .with_context(|| no_build(&Source::new(tree, folder, self.facts)))
    }

    fn source<'s>(&'s self, tree: &'s Unpacked, folder: &'s str) -> Source<'s> {
        let source = Source::new(tree, folder, self.facts);
        if self.is_for_package { source.for_package(self.told_arch()) } else { source }
    }

    pub fn told_arch(&self) -> Option<Arch> {
        self.code.as_ref()?.archs().min()
    }

    /// Of that build, or else the likeliest. `None` if the folder has none. It needs the stack that `with_readers` gives.
    pub fn inspect_build(&self, tree: &Unpacked, folder: &str, system: Option<BuildSystem>) -> Option<Inspection> {
        let source = self.source(tree, folder);
        Some(self.read(&source, source.controls(&self.toolkit, system)?))
    }

    /// Of one build, whose list may also go straight to nvcc.
    pub fn inspect_for_any_variable(&self, tree: &Unpacked, folder: &str, system: BuildSystem) -> Option<Inspection> {
        let inspect = || {
            let source = self.source(tree, folder);
            Some(self.read(&source, source.through_nvcc(source.controls(&self.toolkit, Some(system))?)))
        };
        with_readers(inspect).ok()?
    }

    fn read(&self, source: &Source, controls: Controls) -> Inspection {
        let controls = if self.is_for_package { source.without_spare_parts(controls) } else { controls };
        let reading = source.read(controls.setup_for(self.code.as_ref()), self.code.as_ref());
        let mut findings =
            SourceChecker::run(Command::Inspect, self.facts, &reading, Some(&controls), self.code.as_ref());
        findings.extend(unread(&controls, &reading, source));
        let mut report = Report { findings, unknown: reading.unknown.clone(), files: reading.files };
        report.sort();
        let (needs, license) = (source.needs(&reading), source.license(&reading));
        let oldest_toolkit = source.oldest_toolkit(&controls.setup, &reading.build);
        Inspection { controls, reading, needs, license, oldest_toolkit, report }
    }
}

/// "No findings" must not stand for "nothing was read".
fn unread(controls: &Controls, reading: &Reading, source: &Source) -> Option<Finding> {
    let message = match (reading.build.is_cut_short, reading.groups.is_empty()) {
        (true, _) => "the build files could not be read to their end, so not all the code was checked",
        (_, true) if source.has_cuda_files() && controls.cpu_only_probe.is_none() => {
            "no way from the build files to the .cu files was found, so those were not checked"
        }
        (_, true) if reading.build.compilations.is_empty() => {
            "the build files were not seen to compile anything, so no code was checked"
        }
        _ if reading.unknown.iter().any(|unknown| unknown.why == Why::Unreadable) => {
            "some of the code is too large or is no text, and was not checked"
        }
        _ => return None,
    };
    let others =
        source.other_folders().into_iter().filter(|folder| source.has_cuda_files_in(folder)).collect::<Vec<_>>();
    let example =
        if others.is_empty() { String::new() } else { format!(", such as {}", listed(others.iter().take(3), "or")) };
    let help = format!("--show-unknown lists what was not followed, and --subdir names another folder{example}");
    let what = Invalid::new(message).help(help);
    Some(Finding::new(Rule::SOURCE_UNREADABLE, Severity::Warning, what).in_file(&controls.top_file))
}

fn no_build(source: &Source) -> String {
    let folders = source.other_folders();
    let lack = "it has no CMakeLists.txt, Makefile, meson.build, setup.py, pyproject.toml or Cargo.toml at its top";
    match folders.is_empty() {
        true => lack.into(),
        false => format!(
            "{lack}; name a folder that has one with --subdir, such as {}",
            listed(folders.iter().take(3), "or")
        ),
    }
}
