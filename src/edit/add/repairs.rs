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

/// A file's path, the start and the end of a span in it, and what to put there.
type Change<'a> = (&'a str, usize, usize, String);

/// With its purpose. `tree` is the one that was inspected.
pub fn patch(tree: &Unpacked, folder: &str, inspection: &Inspection) -> Option<(&'static str, Vec<u8>)> {
    let (controls, build) = (&inspection.controls, &inspection.reading.build);
    let takes_flags = matches!(&controls.list, ArchList::Variable(own) if own.dialect == Dialect::Gencode);
    let (purpose, changes) = match controls.setup.system {
        BuildSystem::Make => {
            ("let the makefiles run in a fresh copy, under make -j and without a GPU", for_make(build))
        }
        BuildSystem::Cmake if takes_flags => ("let FindCUDA's device link take several flags", for_find_cuda(build)),
        _ => return None,
    };
    let mut edits: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
    for (path, start, end, text) in changes {
        edits.entry(path).or_default().push(Edit { span: start..end, text });
    }
    let mut patch = Patch::new(tree, folder);
    edits.iter().try_for_each(|(path, edits)| patch.edit(path, edits))?;
    Some((purpose, patch.text(&format!("{}{}.", purpose[..1].to_uppercase(), &purpose[1..]))?))
}

fn for_make(build: &Build) -> BTreeSet<Change<'_>> {
    let is_plain = |path: &str| path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./".contains(&byte));
    let absent = build.absent_folders.iter().filter(|folder| is_plain(&folder.text));
    let folders = absent.map(|folder| (&folder.place, format!("$(shell mkdir -p {})", folder.text)));
    let lines = folders.chain(build.race.iter().map(|place| (place, ".NOTPARALLEL:".into())));
    let in_makefiles = lines.filter(|(place, _)| !place.file.path.ends_with(".py"));
    let at_end = in_makefiles
        .map(|(Place { file, .. }, line)| (&*file.path, file.text.len(), file.text.len(), format!("\n{line}\n")));
    let in_recipes = build
        .trial_runs
        .iter()
        .filter(|place| place.file.text[..place.span.start].ends_with('\t') || place.source().starts_with('\t'));
    let not_run = in_recipes.map(|place| {
        let start = place.span.end - place.source().trim_start().len();
        (&*place.file.path, start, place.span.end, "@true".into())
    });
    at_end.chain(not_run).collect()
}

fn for_find_cuda(build: &Build) -> BTreeSet<Change<'_>> {
    let insertions = build.device_links.iter().map(|Place { file, span }| {
        let (_, line) = file.line_at(span.start);
        let indentation: String = file.text[line.clone()].chars().take_while(|c| c.is_whitespace()).collect();
        (&*file.path, line.start, line.start, format!("{indentation}separate_arguments(CUDA_NVCC_FLAGS)\n"))
    });
    insertions.collect()
}
