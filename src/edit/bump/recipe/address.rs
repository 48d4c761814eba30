//! Leads a recipe's address to the new release, where that does not follow from the version.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;

use super::draft::Draft;
use crate::{
    base::text::{Edit, Span},
    edit::bump::Wish,
    lang::{Piece, Text},
    project::spec::{is_commit, names::places_of_version},
};

/// The values that say where a recipe's source is, the address first.
pub type Values = fn(&Draft) -> Vec<Text>;

/// `new` has the new version already.
pub fn followed<'d>(
    old: &Draft,
    new: Draft<'d>,
    values: Values,
    [from, to]: [&str; 2],
    wish: &Wish,
) -> Result<Draft<'d>> {
    let address =
        |draft: &Draft| values(draft).first().filter(|own| own.pieces().iter().all(Piece::is_known)).map(Text::flat);
    let edits = |find: &dyn Fn(&str) -> Vec<Span>, text: &str| -> Vec<Edit> {
        values(&new).iter().flat_map(|value| new.replacing(value, find, text)).collect()
    };
    if let Some(rev) = &wish.rev {
        let edits = edits(&commits, rev);
        ensure!(
            !edits.is_empty(),
            "--rev takes the place of a commit, and {} spells none in its address",
            old.file.path
        );
        return new.edited(edits);
    }
    if address(&new) != address(old) || address(old).is_none() || from == to {
        return Ok(new);
    }
    let spelt = edits(&|text| places_of_version(text, from).map(|at| at..at + from.len()).collect(), to);
    match new.edited(spelt).ok().filter(|edited| address(edited) != address(old)) {
        Some(edited) => Ok(edited),
        None if !edits(&commits, "").is_empty() => {
            bail!("{} pins its source by a commit; name the new one with --rev", old.file.path)
        }
        None => bail!("the address in {} does not follow from its version", old.file.path),
    }
}

fn commits(text: &str) -> Vec<Span> {
    static HEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{7,40}\b").expect("the pattern is valid"));
    HEX.find_iter(text).filter(|own| is_commit(own.as_str())).map(|own| own.range()).collect()
}
