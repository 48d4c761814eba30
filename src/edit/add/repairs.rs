//! The patch for build files that work only as their author runs them.

use std::collections::{BTreeMap, BTreeSet};

use super::patch::Patch;
use crate::{
    base::text::Edit,
    check::inspect::Inspection,
    facts::{cuda::Dialect, upstream::BuildSystem},
    files::unpacked::Unpacked,
    lang::{Place, build::Build},
    model::source::ArchList,
};

/// A file's path, an offset in it, and the lines to put there.
type Insertion<'a> = (&'a str, usize, String);

/// With its purpose. `tree` is the one that was inspected.
pub fn patch(tree: &Unpacked, folder: &str, inspection: &Inspection) -> Option<(&'static str, Vec<u8>)> {
    let (controls, build) = (&inspection.controls, &inspection.reading.build);
    let takes_flags = matches!(&controls.list, ArchList::Variable(own) if own.dialect == Dialect::Gencode);
    let (purpose, insertions) = match controls.setup.system {
        BuildSystem::Make => ("let the makefiles run in a fresh copy, and under make -j", for_make(build)),
        BuildSystem::Cmake if takes_flags => ("let FindCUDA's device link take several flags", for_find_cuda(build)),
        _ => return None,
    };
    let mut edits: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
    for (path, offset, lines) in insertions {
        edits.entry(path).or_default().push(Edit::insertion(offset, lines));
    }
    let mut patch = Patch::new(tree, folder);
    edits.iter().try_for_each(|(path, edits)| patch.edit(path, edits))?;
    Some((purpose, patch.text(&format!("{}{}.", purpose[..1].to_uppercase(), &purpose[1..]))?))
}

fn for_make(build: &Build) -> BTreeSet<Insertion<'_>> {
    let is_plain = |path: &str| path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./".contains(&byte));
    let absent = build.absent_folders.iter().filter(|folder| is_plain(&folder.text));
    let folders = absent.map(|folder| (&folder.place, format!("$(shell mkdir -p {})", folder.text)));
    let lines = folders.chain(build.race.iter().map(|place| (place, ".NOTPARALLEL:".into())));
    let in_makefiles = lines.filter(|(place, _)| !place.file.path.ends_with(".py"));
    in_makefiles.map(|(Place { file, .. }, line)| (&*file.path, file.text.len(), format!("\n{line}\n"))).collect()
}

fn for_find_cuda(build: &Build) -> BTreeSet<Insertion<'_>> {
    let insertions = build.device_links.iter().map(|Place { file, span }| {
        let (_, line) = file.line_at(span.start);
        let indentation: String = file.text[line.clone()].chars().take_while(|c| c.is_whitespace()).collect();
        (&*file.path, line.start, format!("{indentation}separate_arguments(CUDA_NVCC_FLAGS)\n"))
    });
    insertions.collect()
}
