//! `audit --fix`: writes fuzzy patches again and drops merged ones, on the source that the recipe has.

use std::path::Path;

use anyhow::Result;

use super::{
    Bump, Context,
    recipe::{Copies, Draft, Patches, carried},
    series::{self, Fate, Releases},
    spec,
};
use crate::{
    files::{output::Changeset, tree::Tree},
    lang::{FileKind, with_readers},
};

/// Of each recipe in the file, or each package of the spec. `changes` are those of earlier files, and get these too.
pub fn refresh(path: &Path, changes: &mut Changeset, cx: &Context) -> Result<Vec<Bump>> {
    let Some(kind) = FileKind::of(path, &Tree::default()) else { return spec::refresh(changes, cx) };
    let mut all = Vec::new();
    for index in 0.. {
        let mut tree = Tree::default();
        tree.drafts.extend(changes.written());
        let (bump, is_last) = with_readers(|| {
            let reader = cx.reader(&tree);
            let draft = Draft::read(path, kind, index, &reader)?;
            let is_last = index + 1 == draft.recipes.len();
            anyhow::Ok((of_recipe(draft, changes, cx)?, is_last))
        })??;
        all.extend(bump);
        if is_last {
            break;
        }
    }
    Ok(all)
}

fn of_recipe(draft: Draft, changes: &mut Changeset, cx: &Context) -> Result<Option<Bump>> {
    let (series, recipe) = (&draft.series, draft.recipe());
    if !series.is_applied || series.files().next().is_none() {
        return Ok(None);
    }
    let Some((new, _)) = cx.sources.whole(&series.wanted, &series.remotes(draft.reader.tree))? else { return Ok(None) };
    let (copies, version) = (Copies::new(), recipe.version.clone().unwrap_or_else(|| "0".into()));
    let (carried, builds) = carried(&draft, &copies, cx);
    let fates = certain(series::follow(&carried, &builds, &Releases { old: None, new: &new }, None).fates);
    let mut bump = Bump { changes: std::mem::take(changes), ..Bump::new(&recipe.name, &version, &version) };
    let before = draft.saved.bytes.clone();
    let saved = Patches { draft, copies: &copies, bump: &mut bump, cx }.apply(&carried, fates).saved;
    if saved.bytes != before {
        bump.changes.write_last(&saved.path, saved.bytes);
    }
    *changes = std::mem::take(&mut bump.changes);
    Ok(Some(bump))
}

/// Fuzz puts a hunk where the build puts it today. What follows a step that was not made stays as it is.
pub(super) fn certain(fates: Vec<Fate>) -> Vec<Fate> {
    let certain = |fate| match fate {
        Fate::Rewritten(own) if own.doubt != Some(series::EARLIER_STEP) => {
            Fate::Rewritten(series::Rewriting { doubt: None, ..own })
        }
        Fate::Merged => Fate::Merged,
        _ => Fate::Kept,
    };
    fates.into_iter().map(certain).collect()
}
