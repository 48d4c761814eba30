//! Compares what a built file holds with what it should.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Binary, Kind,
    fatbin::{Content, Fatbin, Image},
    in_units,
};
use crate::{
    base::{
        invalid::{Invalid, listed},
        text::counted,
    },
    facts::{
        Facts,
        cuda::{Arch, Coverage, DriverVersion, GpuCode, Request},
        upstream::FixedKernels,
    },
    report::{Finding, Rule, Severity},
};

/// What a file should hold.
pub struct Wanted<'a> {
    pub gpus: Vec<&'a Request>,
    pub code: GpuCode,
    /// Unless the user said where PTX goes, each wanted architecture may have some.
    pub states_ptx: bool,
    pub driver: Option<&'a DriverVersion>,
    pub facts: &'a Facts,
}

impl Wanted<'_> {
    /// That of the fatbin that serves `gpu` worst. One that only some GPUs are meant to use does not count.
    /// `None` if the file has no function to run.
    pub fn coverage(&self, binary: &Binary, gpu: &Request) -> Option<Coverage> {
        let each = |fatbin: &Fatbin| fatbin.coverage(gpu.arch, &self.facts.gpus);
        let general = with_functions(binary).filter(|fatbin| !is_specialised(fatbin)).map(each).max();
        general.or_else(|| with_functions(binary).map(each).min())
    }

    /// `alternatives` are the same library for other toolkits, any of which the program may load.
    pub fn check(&self, binary: &Binary, alternatives: &[&Binary]) -> Vec<Finding> {
        let is_served_otherwise = |gpu: &Request| {
            alternatives.iter().any(|other| self.coverage(other, gpu).is_some_and(|served| served != Coverage::None))
        };
        let gpus = self.gpus.iter().filter(|gpu| !is_served_otherwise(gpu));
        let faults = gpus.filter_map(|gpu| self.no_kernel_image(binary, gpu).or_else(|| self.ptx_too_new(binary, gpu)));
        faults.chain(self.unexpected(binary)).collect()
    }

    fn ptx_too_new(&self, binary: &Binary, gpu: &Request) -> Option<Finding> {
        let driver = self.driver.filter(|_| self.coverage(binary, gpu) == Some(Coverage::Ptx))?;
        let compiled = with_functions(binary).chain(&binary.relocatable).filter_map(|fatbin| self.loaded(fatbin, gpu));
        let cuda = compiled.filter_map(Image::ptx_toolkit).max()?;
        let needed = self.facts.drivers.bundled_with(cuda).filter(|needed| driver.is_before(needed))?;
        let message =
            format!("{} gets only PTX, and that of CUDA {cuda} needs driver {needed}, not {driver}", gpu.label);
        let what =
            Invalid::new(message).help(format!("build it with {} in its list, or install that driver", gpu.arch));
        Some(Finding::new(Rule::RUNTIME_PTX_TOOLCHAIN, Severity::Error, what))
    }

    fn no_kernel_image(&self, binary: &Binary, gpu: &Request) -> Option<Finding> {
        let is_lacking = |fatbin: &&Fatbin| fatbin.coverage(gpu.arch, &self.facts.gpus) == Coverage::None;
        let counting: Vec<&Fatbin> =
            with_functions(binary).filter(|fatbin| self.fixed_kernels(fatbin).is_none()).collect();
        let lacking: Vec<&Fatbin> = counting.iter().copied().filter(is_lacking).collect();
        let example = lacking.iter().find(|fatbin| !is_specialised(fatbin)).or(lacking.first())?;
        let card = match gpu.label.parse::<Arch>() {
            Ok(_) => format!("sm_{}", gpu.arch),
            Err(_) => format!("{} (sm_{})", gpu.label, gpu.arch),
        };
        let rebuild =
            format!("build it with {} in its list; `cudapack flags` spells that for each build system", gpu.arch);
        let (severity, message, help) = if lacking.len() == counting.len() {
            let held = names(counting.iter().flat_map(|fatbin| &fatbin.images));
            (Severity::Error, format!("{card} gets no code: there is only {held}"), rebuild)
        } else {
            let message = format!(
                "{card} gets no code from {} of {}: {} has only {}",
                lacking.len(),
                counted(counting.len(), "fatbin"),
                describe(example),
                names(&example.images)
            );
            match is_specialised(example) {
                true => {
                    (Severity::Warning, message, "this is harmless if the program calls them only on that GPU".into())
                }
                false => (Severity::Error, message, format!("that source file has a list of its own: {rebuild}")),
            }
        };
        Some(Finding::new(Rule::RUNTIME_NO_KERNEL_IMAGE, severity, Invalid::new(message).help(help)))
    }

    fn unexpected(&self, binary: &Binary) -> Vec<Finding> {
        let (mut spare, mut fixed) = (Vec::new(), BTreeMap::new());
        for fatbin in with_functions(binary) {
            let images = match self.fixed_kernels(fatbin) {
                Some(kernels) => &mut fixed.entry(&kernels.name).or_insert((kernels, Vec::new())).1,
                None => &mut spare,
            };
            images.extend(self.spare_images(fatbin));
        }
        let notes = fixed.values().filter_map(|(kernels, images)| whatever_the_list(kernels, images));
        unasked(&spare, binary).into_iter().chain(notes).collect()
    }

    fn spare_images<'f>(&self, fatbin: &'f Fatbin) -> impl Iterator<Item = &'f Image> {
        let loaded = self.gpus.iter().filter_map(|gpu| self.loaded(fatbin, gpu));
        let in_use: BTreeSet<(Kind, Arch)> = loaded.map(|image| (image.kind, image.arch)).collect();
        fatbin.images.iter().filter(move |image| {
            let is_ptx_of_used = !self.states_ptx && in_use.contains(&(Kind::Cubin, image.arch));
            !self.asks_for(image) && !in_use.contains(&(image.kind, image.arch)) && !is_ptx_of_used
        })
    }

    fn fixed_kernels(&self, fatbin: &Fatbin) -> Option<&FixedKernels> {
        let Content::Function(name) = &fatbin.content else { return None };
        let mut known = self.facts.upstreams.iter().filter_map(|upstream| upstream.fixed_kernels.as_ref());
        known.find(|kernels| is_specialised(fatbin) && kernels.include(name))
    }

    fn asks_for(&self, image: &Image) -> bool {
        let has = |archs: &BTreeSet<Arch>| archs.iter().any(|arch| arch.plain() == image.arch.plain());
        has(if image.kind == Kind::Ptx && self.states_ptx { &self.code.ptx } else { &self.code.cubin })
            || (image.kind != Kind::Cubin && has(&self.code.ptx))
    }

    /// The image that the driver would pick for `gpu`: the nearest of the best kind.
    fn loaded<'f>(&self, fatbin: &'f Fatbin, gpu: &Request) -> Option<&'f Image> {
        let coverage = |image: &Image| image.coverage(gpu.arch, &self.facts.gpus);
        let serving = fatbin.usable().filter(|image| coverage(image) != Coverage::None);
        serving.min_by_key(|image| (coverage(image), std::cmp::Reverse(image.arch)))
    }
}

fn unasked(images: &[&Image], binary: &Binary) -> Option<Finding> {
    images.first()?;
    let share = format!("{} of {}", size(images.iter().copied()), size(binary.images()));
    let what = Invalid::new(format!(
        "nothing asks for {}; slimming would save {share} of GPU code",
        names(images.iter().copied())
    ))
    .help("the list did not reach this build, or a prebuilt library was linked in; try `cudapack diff`");
    Some(Finding::new(Rule::ARCH_UNEXPECTED, Severity::Warning, what))
}

fn whatever_the_list(FixedKernels { name, reason, .. }: &FixedKernels, images: &[&Image]) -> Option<Finding> {
    images.first()?;
    let (names, size) = (names(images.iter().copied()), size(images.iter().copied()));
    let what =
        Invalid::new(format!("{name} hold {names} ({size}) whatever the list of architectures says")).help(reason);
    Some(Finding::new(Rule::ARCH_UNEXPECTED, Severity::Note, what))
}

fn size<'a>(images: impl Iterator<Item = &'a Image>) -> String {
    in_units(images.map(|image| image.bytes).sum())
}

fn with_functions(binary: &Binary) -> impl Iterator<Item = &Fatbin> {
    binary.fatbins.iter().filter(|fatbin| fatbin.content != Content::Empty && fatbin.usable().next().is_some())
}

/// Programs choose such kernels at run time, by the GPU that they find.
fn is_specialised(fatbin: &Fatbin) -> bool {
    fatbin.images.iter().all(|image| !image.arch.is_plain())
}

fn describe(fatbin: &Fatbin) -> String {
    match (&fatbin.member, &fatbin.content) {
        (Some(member), _) => member.clone(),
        (None, Content::Function(name)) => format!("the one with `{}`", &name[..name.floor_char_boundary(100)]),
        _ => "one".into(),
    }
}

/// "sm_86 and compute_90"
fn names<'a>(images: impl IntoIterator<Item = &'a Image>) -> String {
    let distinct: BTreeSet<(Kind, Arch)> = images.into_iter().map(|image| (image.kind, image.arch)).collect();
    let name = |(kind, arch)| match kind {
        Kind::Cubin => format!("sm_{arch}"),
        Kind::Ptx => format!("compute_{arch}"),
        Kind::Lto => format!("lto_{arch}"),
    };
    listed(distinct.into_iter().map(name), "and")
}
