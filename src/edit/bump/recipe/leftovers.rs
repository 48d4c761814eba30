//! What a recipe still has of the old release, or names and was not seen to use.

use super::{draft::Draft, ebuild::mentions};
use crate::{
    base::invalid::Invalid,
    edit::bump::Bump,
    files::tree::file_name,
    patch::is_named_like_patch,
    project::spec::names::places_of_version,
    report::{Rule, Severity},
};

pub fn check(draft: &Draft, bump: &mut Bump) {
    unapplied_patches(draft, bump);
    old_version(draft, bump);
}

/// An eclass that is not in sight may apply them, or another eclass may hide the phase that does.
fn unapplied_patches(draft: &Draft, bump: &mut Bump) {
    let is_applied = |path| draft.series.files().any(|(_, own)| own == path);
    let mut all = mentions(draft);
    all.retain(|(_, path)| is_named_like_patch(path) && draft.reader.tree.is_file(path) && !bump.changes.removes(path));
    all.sort_by(|a, b| a.1.cmp(&b.1));
    all.dedup_by(|a, b| a.1 == b.1);
    for (place, path) in all.iter().filter(|(_, path)| !is_applied(path)) {
        let what = Invalid::new(format!("no phase was seen to apply `{}`, so it was not tried", file_name(path)));
        bump.say(Rule::PATCH_NOT_FOLLOWED, Severity::Warning, place, what.help("`cudapack lint` may say why"));
    }
}

/// Only in an address: a patch's name and a dependency may well keep it.
fn old_version(draft: &Draft, bump: &mut Bump) {
    let is_stale = |line: &str| {
        let mut addresses = line.split_whitespace().filter(|word| word.contains("://"));
        !line.trim_start().starts_with('#') && addresses.any(|own| places_of_version(own, &bump.from).next().is_some())
    };
    let stale = (1..).zip(draft.file.text.lines()).filter(|(_, line)| bump.from != bump.to && is_stale(line));
    let remarks: Vec<_> = stale
        .map(|(number, _): (usize, _)| format!("{}:{number} still has an address of {}", draft.file.path, bump.from))
        .collect();
    bump.remarks.extend(remarks);
}
