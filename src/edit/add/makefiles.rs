//! The patch for makefiles that work only in their author's own folder, or with one job.

use std::collections::BTreeMap;

use super::patch::Patch;
use crate::{
    base::text::{Edit, SourceFile},
    files::unpacked::Unpacked,
    lang::build::Build,
};

const HEADER: &str = "Let the makefiles run in a fresh copy, and under make -j.";

/// `tree` is the one that `build` was read from.
pub fn patch(tree: &Unpacked, folder: &str, build: &Build) -> Option<Vec<u8>> {
    let is_plain = |path: &str| path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./".contains(&byte));
    let absent = build.absent_folders.iter().filter(|folder| is_plain(&folder.text));
    let folders = absent.map(|folder| (&folder.place, format!("$(shell mkdir -p {})\n", folder.text)));
    let mut endings: BTreeMap<&str, (&SourceFile, String)> = BTreeMap::new();
    for (place, line) in folders.chain(build.race.iter().map(|place| (place, ".NOTPARALLEL:\n".into()))) {
        let gap = if place.file.text.ends_with('\n') { "\n" } else { "\n\n" };
        endings.entry(&place.file.path).or_insert((&place.file, gap.into())).1 += &line;
    }
    let mut patch = Patch::new(tree, folder);
    for (file, ending) in endings.into_values().filter(|(file, _)| !file.path.ends_with(".py")) {
        patch.edit(&file.path, &[Edit::insertion(file.text.len(), ending)])?;
    }
    patch.text(HEADER)
}
