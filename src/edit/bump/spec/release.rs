//! The keys of a package that say which release it is.

use anyhow::{Result, bail, ensure};
use toml_edit::{Array, InlineTable, Item, Value};

use super::document::{Document, member, written};
use crate::{
    edit::bump::Wish,
    project::spec::{self, Origin, Package, is_commit, names},
};

/// Leaves `hash` as it is.
pub fn set(document: &mut Document, package: &Package, [from, to]: [&str; 2], wish: &Wish) -> Result<()> {
    let name = package.name.as_str();
    let mut is_moved = package.source.as_ref().is_some_and(|own| matches!(own.origin, Origin::Path(_)));
    if let Some(rev) = &wish.rev {
        let keys = ["packages", name, "source", "rev"];
        ensure!(document.item(&keys).is_some(), "--rev takes the place of `rev`, and the source of {name} has none");
        document.set(&keys, spec::revision(rev)?);
        is_moved = true;
    }
    for key in
        ["url", "rev", "file", "directory", "subdir"].into_iter().filter(|key| *key != "rev" || wish.rev.is_none())
    {
        let keys = ["packages", name, "source", key];
        let Some(moved) = document.string(&keys).and_then(|own| names::with_version(&own, from, to)) else { continue };
        document.set(&keys, moved);
        is_moved |= matches!(key, "url" | "rev");
    }
    match document.string(&["packages", name, "source", "rev"]) {
        _ if is_moved => {}
        Some(rev) if is_commit(&rev) => bail!("the spec pins {name} by a commit; name the new one with --rev"),
        _ => bail!("the address of {name} does not hold its version, {from}, so the new one does not follow"),
    }
    let follows_from_address = package.version.is_none() && wish.rev.is_none() && names::version_in(to).is_some();
    if !follows_from_address || package.source.as_ref().is_some_and(|own| own.version().is_none()) {
        document.set(&["packages", name, "version"], to);
    }
    document.remove(&["packages", name, "gentoo", "version"]);
    document.remove(&["packages", name, "gentoo", "revision"]);
    Ok(())
}

/// Adds the release that `before` has to `gentoo.older`. `changes_patches` if the package's own list is another now.
pub fn keep_as_older(
    document: &mut Document,
    before: &mut Document,
    package: &Package,
    [from, to]: [&str; 2],
    changes_patches: bool,
) {
    let name = package.name.as_str();
    let mut release = InlineTable::from_iter([("version", from)]);
    let source = package.source.as_ref().and_then(|own| own.at_version(from, to));
    let has_hash = before.item(&["packages", name, "source", "hash"]).is_some();
    let taken = [
        ("source", &["source"][..]),
        ("gentoo-version", &["gentoo", "version"]),
        ("revision", &["gentoo", "revision"]),
    ];
    for (key, keys) in taken.into_iter().filter(|(key, _)| *key != "source" || source.is_none() || has_hash) {
        let value = before.item(&[&["packages", name], keys].concat()).and_then(|own| own.clone().into_value().ok());
        release.extend(value.map(|value| (key, on_one_line(value))));
    }
    if changes_patches {
        keep_patches(document, package);
        release.insert("patches", patches_of(package));
    }
    let keys = ["packages", name, "gentoo", "older"];
    if let Some(Item::ArrayOfTables(tables)) = document.item(&keys) {
        return tables.push(release.into_table());
    }
    if document.item(&keys).is_none() {
        document.set(&keys, Array::new());
    }
    let release = if release.len() == 1 { Value::from(from) } else { release.into() };
    document.list(&keys).into_iter().for_each(|list| append(list, release.clone()));
}

/// The older releases that took the package's list of patches get it as their own.
pub fn keep_patches(document: &mut Document, package: &Package) {
    let keys = ["packages", package.name.as_str(), "gentoo", "older"];
    let keep = |release: &mut dyn toml_edit::TableLike| {
        if member(release, "patches").is_none() {
            release.insert("patches", Item::Value(patches_of(package)));
            release.fmt();
        }
    };
    match document.item(&keys) {
        Some(Item::ArrayOfTables(tables)) => return tables.iter_mut().for_each(|own| keep(own)),
        Some(Item::Table(table)) => return keep(table),
        _ => {}
    }
    for release in document.list(&keys).into_iter().flat_map(Array::iter_mut) {
        if !release.is_inline_table() {
            let (decor, table) = (release.decor().clone(), InlineTable::from_iter([("version", written(release))]));
            *release = table.into();
            *release.decor_mut() = decor;
        }
        release.as_inline_table_mut().into_iter().for_each(|own| keep(own));
    }
}

/// Laid out as the last item is.
pub fn append(list: &mut Array, value: Value) {
    let last = list.iter().last().and_then(|own| own.decor().prefix()?.as_str());
    let indentation = last.and_then(|prefix| prefix.rfind('\n').map(|at| prefix[at..].to_owned()));
    match indentation {
        Some(indentation) => list.push_formatted(value.decorated(indentation, "")),
        None => list.push(value),
    }
}

fn patches_of(package: &Package) -> Value {
    package.patches.iter().map(|patch| patch.as_str()).collect()
}

fn on_one_line(mut value: Value) -> Value {
    value.decor_mut().clear();
    match value {
        Value::InlineTable(table) => table.into_iter().map(|(key, own)| (key.to_string(), on_one_line(own))).collect(),
        other => other,
    }
}
