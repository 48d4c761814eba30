//! The unified diff from an existing overlay to the generated one.

use std::{
    collections::BTreeSet,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use similar::TextDiff;

use crate::{
    base::Version,
    check::scan::Rewrite,
    files::{
        output::{Changeset, Files, LEDGER, Ledger, Step},
        tree::{Labels, Tree},
    },
};

/// One file: where the overlay has it, and where the generated files do.
struct Pair<'a> {
    old: Option<String>,
    new: Option<&'a str>,
}

/// `root` may be a whole output folder, a Gentoo repository or a Nix overlay. Empty if nothing differs.
pub fn unified(tree: &Tree, root: &Path, generated: &Files, folders: &[&str]) -> Result<Vec<u8>> {
    ensure!(!tree.is_file(root), "{} is not a folder", root.display());
    let labels = Labels::from_folder(root);
    let paths: BTreeSet<String> = tree.files(root)?.iter().map(|path| labels.of(path)).collect();
    let read = |path: &str| tree.read(&root.join(path)).with_context(|| format!("cannot read {path}"));
    let prefix = generated_part(&paths);
    let mut pairs: Vec<Pair> = Vec::new();
    for new in generated.keys() {
        if let Some(path) = new.strip_prefix(prefix) {
            pairs.push(Pair { old: counterpart(path, &paths).cloned(), new: Some(new) });
        }
    }
    if paths.contains(LEDGER) {
        let ledger = Ledger::parse(&String::from_utf8_lossy(&read(LEDGER)?))?;
        let paired: BTreeSet<String> = pairs.iter().filter_map(|pair| pair.old.clone()).collect();
        let dropped = ledger.inside(folders).filter(|path| paths.contains(*path) && !paired.contains(*path));
        pairs.extend(dropped.map(|path| Pair { old: Some(path.into()), new: None }));
    }
    let mut diff = Vec::new();
    for Pair { old, new } in pairs {
        let before = old.as_deref().map(read).transpose()?;
        let after = new.map(|path| generated[path].bytes.as_slice());
        if before.as_deref() != after {
            let label =
                |side: &str, path: Option<&str>| path.map_or("/dev/null".into(), |path| format!("{side}/{path}"));
            let labels = (label("a", old.as_deref()), label("b", new.and_then(|path| path.strip_prefix(prefix))));
            write_file(&mut diff, &labels, &before.unwrap_or_default(), after.unwrap_or_default())?;
        }
    }
    Ok(diff)
}

/// The part of the generated files that an overlay with these paths stands for.
fn generated_part(paths: &BTreeSet<String>) -> &'static str {
    let has = |names: &[&str]| names.iter().any(|name| paths.contains(*name));
    if has(&[LEDGER, "gentoo/profiles/repo_name"]) || (has(&["nix/overlay.nix"]) && !has(&["flake.nix", "default.nix"]))
    {
        ""
    } else if has(&["profiles/repo_name", "metadata/layout.conf"]) || paths.iter().any(|path| path.ends_with(".ebuild"))
    {
        "gentoo/"
    } else if paths.iter().any(|path| path.ends_with(".nix")) {
        "nix/"
    } else if has(&["package.env"]) {
        "portage/"
    } else {
        ""
    }
}

/// The same file; or for a recipe, the package's own under another version, category or folder.
fn counterpart<'a>(path: &str, paths: &'a BTreeSet<String>) -> Option<&'a String> {
    fn package_and_file(path: &str) -> Option<(&str, &str)> {
        let (folder, file) = path.rsplit_once('/')?;
        Some((folder.rsplit('/').next()?, file))
    }
    let by_package = || {
        let (package, file) = package_and_file(path)?;
        let is_alike: fn(&str) -> bool = match file {
            "package.nix" => |other| matches!(other, "package.nix" | "default.nix"),
            _ if file.ends_with(".ebuild") => |other| other.ends_with(".ebuild"),
            _ => return None,
        };
        let alike = paths
            .iter()
            .filter(|other| package_and_file(other).is_some_and(|(own, file)| own == package && is_alike(file)));
        alike.max_by_key(|other| (!Version(other).is_live(), Version(other).numbers()))
    };
    paths.get(path).or_else(by_package)
}

pub fn of_rewrites(rewrites: &[Rewrite], labels: &Labels) -> io::Result<Vec<u8>> {
    let mut diff = Vec::new();
    for Rewrite { path, before, after } in rewrites {
        let label = labels.of(path);
        write_file(&mut diff, &(format!("a/{label}"), format!("b/{label}")), before, after)?;
    }
    Ok(diff)
}

pub fn of_changes(changes: &Changeset, labels: &Labels) -> io::Result<Vec<u8>> {
    let mut diff = Vec::new();
    for Step { path, before, after } in changes.steps() {
        let label = |side: &str, is_there: bool| {
            if is_there { format!("{side}/{}", labels.of(path)) } else { "/dev/null".into() }
        };
        let labels = (label("a", before.is_some()), label("b", after.is_some()));
        write_file(&mut diff, &labels, &before.unwrap_or_default(), after.unwrap_or_default())?;
    }
    Ok(diff)
}

/// Appends one file's part of a unified diff, byte for byte, so that `patch` can apply it.
pub fn write_file(diff: &mut Vec<u8>, (old, new): &(String, String), before: &[u8], after: &[u8]) -> io::Result<()> {
    if before.contains(&0) || after.contains(&0) {
        return writeln!(diff, "Binary files {old} and {new} differ");
    }
    writeln!(diff, "--- {old}\n+++ {new}")?;
    TextDiff::from_lines(before, after).unified_diff().to_writer(diff)
}
