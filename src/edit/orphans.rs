//! Removes the patches that no recipe uses.

use std::path::Path;

use crate::{
    files::{
        output::Changeset,
        tree::{Labels, Tracked, Tree},
    },
    patch::is_named_like_patch,
    report::{Finding, Rule},
};

/// Only those that git can bring back.
pub fn remove(findings: &[Finding], labels: &Labels, changes: &mut Changeset) {
    let orphans = findings.iter().filter(|own| own.rule == Rule::PATCH_ORPHAN).filter_map(Finding::path);
    let paths: Vec<_> = orphans.filter(|label| is_named_like_patch(label)).map(|label| labels.path(label)).collect();
    for in_one_repository in paths.chunk_by(|a, b| Tracked::top_of(a) == Tracked::top_of(b)) {
        let Some(head) = head_around(&in_one_repository[0]) else { continue };
        in_one_repository.iter().filter(|path| is_as_in(&head, path)).for_each(|path| changes.remove(path));
    }
}

/// Says why the others are still there.
pub fn explain(findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|own| own.rule == Rule::PATCH_ORPHAN) {
        finding.notes.push("removing it is left to you: git could not bring it back".into());
    }
}

/// As it is now.
pub fn is_committed(path: &Path) -> bool {
    head_around(path).is_some_and(|head| is_as_in(&head, path))
}

fn head_around(path: &Path) -> Option<Tree> {
    Tree::open(Tracked::top_of(path)?, Some("HEAD")).ok()
}

fn is_as_in(head: &Tree, path: &Path) -> bool {
    head.read(path).is_ok_and(|committed| Tree::default().read(path).is_ok_and(|own| own == committed))
}
