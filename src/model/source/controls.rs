//! Which of a folder's builds is the one, and how a packager steers it.

use super::{ArchList, Source, Switch};
use crate::{
    facts::{
        cuda::{GpuCode, Toolkit},
        upstream::BuildSystem,
    },
    lang::{
        Place,
        build::{Build, Setup},
    },
};

#[derive(Debug, Clone)]
pub struct Controls {
    /// With the switches on.
    pub setup: Setup,
    pub top_file: String,
    /// The folder's other builds.
    pub others: Vec<(BuildSystem, String)>,
    /// All that have to be on for CUDA.
    pub switches: Vec<Switch>,
    /// The parts that a package does without, each turned off.
    pub spared: Vec<Switch>,
    pub list: ArchList,
    /// Where it asks for a GPU, if it then builds for the CPU alone on a machine without one.
    pub cpu_only_probe: Option<Place>,
}

/// One build, with CUDA turned on if anything does that.
struct Candidate {
    setup: Setup,
    top_file: String,
    switches: Vec<Switch>,
    build: Build,
}

impl Source<'_> {
    /// `None` if the folder has no build file, or none of `only`.
    pub fn controls(&self, toolkit: &Toolkit, only: Option<BuildSystem>) -> Option<Controls> {
        let mut others = self.reader.systems();
        let wanted = others.iter().filter(|(system, _)| only.is_none_or(|only| only == *system));
        let mut best: Option<Candidate> = None;
        for (system, top_file) in wanted {
            let candidate = self.candidate(Setup::new(*system, toolkit), top_file);
            if best.as_ref().is_none_or(|best| candidate.rank() > best.rank()) {
                best = Some(candidate);
            }
            if best.as_ref().is_some_and(Candidate::is_unbeatable) {
                break;
            }
        }
        let Candidate { mut setup, top_file, mut switches, mut build } = best?;
        others.retain(|(system, _)| *system != setup.system);
        let cpu_only_probe = self.cpu_only_probe(&setup, &switches, &build);
        let more = [Vec::from_iter(self.whole_target(&setup, &build)), self.manual_list(&setup, &build)].concat();
        let insisted_on = self.packages_insisted_on(&setup, &build);
        if !more.is_empty() || !insisted_on.is_empty() {
            setup = Switch::all_applied(&more, &setup);
            setup.optional_packages.extend(insisted_on);
            switches.extend(more);
            build = self.reader.read(&setup);
        }
        let list = self.arch_list(&setup, &build);
        Some(Controls { list, setup, top_file, others, switches, spared: Vec::new(), cpu_only_probe })
    }

    /// Tests often download a framework, or need a submodule that an archive lacks.
    pub fn without_spare_parts(&self, controls: Controls) -> Controls {
        let spared = self.spare_parts(&controls.setup);
        Controls { setup: Switch::all_applied(&spared, &controls.setup), spared, ..controls }
    }

    fn candidate(&self, setup: Setup, top_file: &str) -> Candidate {
        let plain = self.reader.read(&setup);
        let (switches, build) = match plain.cuda_files() {
            _ if plain.is_exhausted => (Vec::new(), plain),
            0 => self.switches_to_turn_on(&setup, &plain).unwrap_or((Vec::new(), plain)),
            _ => (Vec::from_iter(self.switch_that_is_on(&setup, &plain)), plain),
        };
        Candidate { setup: Switch::all_applied(&switches, &setup), top_file: top_file.into(), switches, build }
    }

    fn cpu_only_probe(&self, setup: &Setup, switches: &[Switch], build: &Build) -> Option<Place> {
        let is_off_by_default =
            switches.iter().any(|switch| !switch.is_on_by_default) || build.cuda_files() == 0 && !build.is_exhausted;
        let with_gpu = Setup { sees_gpu: true, ..Setup::new(setup.system, &setup.toolkit) };
        let build = is_off_by_default.then(|| self.reader.read(&with_gpu))?;
        build.gpu_probes.first().filter(|_| build.cuda_files() > 0).cloned()
    }
}

impl Candidate {
    fn rank(&self) -> (bool, bool, bool) {
        let is_python = self.setup.system == BuildSystem::Python;
        // Where Python only wraps a build that makes programs, it is a binding beside them.
        let is_binding = is_python && self.build.products.iter().any(|product| product.is_program);
        let is_empty = self.build.compilations.is_empty();
        (self.build.cuda_files() > 0, !is_empty, !is_binding)
    }

    fn is_unbeatable(&self) -> bool {
        self.rank() == (true, true, true)
    }
}

impl Controls {
    /// With `code` in the variable that takes it.
    pub fn setup_for(&self, code: Option<&GpuCode>) -> Setup {
        match (&self.list, code) {
            (ArchList::Variable(variable), Some(code)) => variable.applied(&self.setup, code),
            _ => self.setup.clone(),
        }
    }
}
