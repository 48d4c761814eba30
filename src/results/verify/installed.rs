//! The files of a package that Portage has installed.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use crate::base::{Atom, Version};

/// Those of each installed version that `atom` matches, with its name, as in `sci-libs/saxpy-1.0`.
pub fn installed(atom: &Atom) -> Result<Vec<(String, Vec<PathBuf>)>> {
    let root = env::var_os("ROOT").filter(|root| !root.is_empty()).map_or("/".into(), PathBuf::from);
    let (category, name) = atom.package.split_once('/').context("it names no category")?;
    // In Gentoo Prefix the records are under EPREFIX, and the paths in them have it already.
    let prefix = env::var("EPREFIX").unwrap_or_default();
    let folder = root.join(prefix.trim_start_matches('/')).join("var/db/pkg").join(category);
    let mut packages = Vec::new();
    for entry in fs::read_dir(&folder).into_iter().flatten() {
        let entry = entry?.file_name().to_string_lossy().into_owned();
        let own = Atom::parse(&format!("={category}/{entry}"));
        let version =
            own.requirement.bound.as_ref().filter(|_| own.name() == name).map(|bound| Version(&bound.version));
        if version.is_some_and(|version| atom.admits(version)) && is_in_slot(atom, &folder.join(&entry)) {
            packages.push((format!("{category}/{entry}"), objects(&folder.join(&entry).join("CONTENTS"), &root)?));
        }
    }
    ensure!(!packages.is_empty(), "there is no such file, and {} has no such package", folder.display());
    packages.sort();
    Ok(packages)
}

fn is_in_slot(atom: &Atom, record: &Path) -> bool {
    let own = fs::read_to_string(record.join("SLOT")).unwrap_or_default();
    let main = |slot: &str| slot.trim().split('/').next().map(str::to_owned);
    atom.requirement.slot.as_deref().is_none_or(|slot| matches!(slot, "*" | "=") || main(slot) == main(&own))
}

/// A regular file's line is `obj PATH MD5 MTIME`, and the path may hold blanks.
fn objects(contents: &Path, root: &Path) -> Result<Vec<PathBuf>> {
    let text = fs::read(contents).with_context(|| format!("cannot read {}", contents.display()))?;
    let path = |line: &str| Some(root.join(line.strip_prefix("obj /")?.rsplitn(3, ' ').nth(2)?));
    Ok(String::from_utf8_lossy(&text).lines().filter_map(path).collect())
}
