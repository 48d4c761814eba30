//! Writes the patch that lets a list of architectures through. It is kept only if the patched source, read again, takes one.

use std::collections::BTreeMap;

use super::{lists::edits, patch::Patch};
use crate::{
    base::text::SourceFile,
    check::inspect::{Inspection, Question},
    facts::upstream::BuildSystem,
    files::unpacked::{Unpacked, joined},
    model::source::{ArchList, Targets},
};

pub use crate::model::source::NVCCS_OWN;

const HEADER: &str = "Let the packager choose the GPU architectures.";
/// What NVIDIA's own makefiles call it.
const FOR_MAKE: &str = "$(NVCC_GENCODE)";
const FOR_FIND_CUDA: &str = "${CUDA_NVCC_FLAGS}";

pub struct Loosened {
    /// `None` if the source needs none.
    pub patch: Option<Vec<u8>>,
    pub tree: Unpacked,
    pub inspection: Inspection,
}

/// `None` if the source takes the user's list already, or if no patch was found.
pub fn loosen(question: &Question, tree: &Unpacked, subdir: &str, before: &Inspection) -> Option<Loosened> {
    let wants_several = question.code.as_ref().is_some_and(|code| code.archs().count() > 1);
    let takes_list = matches!(&before.controls.list, ArchList::Variable(variable) if !(variable.takes_one && wants_several))
        && !adds_its_own(question, before);
    if takes_list && before.reading.strays().next().is_none() {
        return None;
    }
    let fillings: &[&str] = match before.controls.setup.system {
        BuildSystem::Make => &[FOR_MAKE, ""],
        BuildSystem::Cmake => &["", FOR_FIND_CUDA],
        _ => &[""],
    };
    let attempts = fillings.iter().filter_map(|filling| attempt(question, tree, &joined("", subdir), before, filling));
    let strays = |inspection: &Inspection| inspection.reading.strays().count();
    attempts
        .filter(|own| !takes_list || strays(&own.inspection) < strays(before))
        .min_by_key(|own| (strays(&own.inspection), links_for_default(question, &own.inspection)))
}

/// Such a call of nvcc adds an empty cubin for its own default architecture.
fn links_for_default(question: &Question, inspection: &Inspection) -> bool {
    let mut calls = inspection.reading.build.compilations.iter().filter(|own| own.is_nvcc());
    calls.any(|own| matches!(Targets::of(own, &question.toolkit, question.facts), Targets::Default(_)))
}

/// Whether it builds for architectures that were not asked for. Those such as 9.0a serve kernels that need them.
fn adds_its_own(question: &Question, inspection: &Inspection) -> bool {
    let codes = question.code.as_ref().zip(inspection.reading.code());
    codes
        .is_some_and(|(asked, built)| built.archs().any(|arch| arch.is_plain() && asked.archs().all(|own| own != arch)))
}

fn attempt(question: &Question, tree: &Unpacked, folder: &str, before: &Inspection, filling: &str) -> Option<Loosened> {
    let settings =
        tree.text(&joined(folder, "pyproject.toml")).filter(|_| before.controls.setup.system == BuildSystem::Python);
    let files = before.reading.build.steps.iter().map(|step| &step.file).chain(&settings);
    let files: BTreeMap<&str, &SourceFile> = files.map(|file| (&*file.path, &**file)).collect();
    let mut patch = Patch::new(tree, folder);
    files.into_iter().try_for_each(|(path, file)| patch.edit(path, &edits(file, filling)))?;
    let inspection = question.inspect_for_any_variable(&patch.tree, folder, before.controls.setup.system)?;
    let (old, new) = (&before.reading.build, &inspection.reading.build);
    let takes_list = matches!(&inspection.controls.list, ArchList::Variable(variable) if !variable.takes_one);
    let is_unharmed = new.cuda_files() == old.cuda_files() && new.stops.len() <= old.stops.len() && !new.is_cut_short;
    (takes_list && is_unharmed && !adds_its_own(question, &inspection)).then_some(Loosened {
        patch: patch.text(HEADER),
        tree: patch.tree,
        inspection,
    })
}
