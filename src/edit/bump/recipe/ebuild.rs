//! The ebuild of a new version, made from the newest one.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context as _, Result, ensure};
use regex::Regex;

use super::{
    address,
    draft::{Draft, Saved},
    patches::Copies,
};
use crate::{
    base::{Version, text::Edit},
    edit::bump::{Wish, series::Fate},
    files::{
        output::was_interrupted,
        tree::{Tree, file_name, normalized},
    },
    lang::{FILESDIR, Place, Text, Word},
    model::patches::distfiles,
    project::spec::names,
};

/// With its version, and the files that its names call for.
pub fn next(old: &Draft, wish: &Wish) -> Result<(Saved, String, Copies)> {
    let (name, from) = (&old.recipe().name, old.recipe().version.clone().unwrap_or_default());
    let wanted = names::version(&wish.version)?;
    let version = Version(&wanted).without_revision().for_gentoo();
    let version = version.with_context(|| format!("`{wanted}` is not a version in Gentoo's syntax"))?;
    let revision = Some(Version(&wanted).revision()).filter(|own| *own > 0).map(|own| format!("-r{own}"));
    let path = old.saved.path.with_file_name(format!("{name}-{version}{}.ebuild", revision.unwrap_or_default()));
    ensure!(path.symlink_metadata().is_err(), "{} is there already", old.reader.labels.of(&path));
    let copy = Draft::new(Saved { path, ..old.saved.clone() }, old.reader)?;
    let copies = copies(old, &copy, [&from, &version])?;
    let new = address::followed(old, copy, values, [&from, &version], wish)?;
    Ok((new.edited(testing_keywords(&new))?.saved, version, copies))
}

/// A folder of patches that the old version shares is copied, if any patch in it has to change.
pub fn with_own_folders(draft: &Draft, fates: &[Fate], version: &str, copies: &mut Copies) -> Result<Saved> {
    let mut edits = Vec::new();
    for (step, _) in
        draft.series.steps().zip(fates).filter(|(_, fate)| matches!(fate, Fate::Merged | Fate::Rewritten(_)))
    {
        let Some((file, place)) = step.origin.file().zip(step.place.as_ref()) else { continue };
        let Some(folder) = file.parent().filter(|own| !own.ends_with("files") && !copies.contains_key(file)) else {
            continue;
        };
        let (name, written) = (file_name(folder), place.source());
        let word = written.trim_end_matches(['"', '/']);
        let word = word.strip_suffix("*.patch").unwrap_or(word).trim_end_matches(['"', '/']);
        let own = folder.with_file_name(format!("{name}-{version}"));
        let names_folder = mentions(draft).contains(&(place.clone(), folder.into()));
        let is_named = names_folder || word.ends_with(&name) && written.contains('*');
        if place.is_in(&draft.file) && is_named && own.symlink_metadata().is_err() {
            add(copies, folder, &own)?;
            edits.push(Edit::insertion(place.span.start + word.len(), format!("-{version}")));
        }
    }
    Ok(draft.edited(edits)?.saved)
}

/// The first download, its name, and `S`.
fn values(draft: &Draft) -> Vec<Text> {
    let Some(ebuild) = draft.recipe().ebuild() else { return Vec::new() };
    let Some((address, _)) = distfiles(ebuild).first().cloned() else { return Vec::new() };
    let mut after = ebuild.sources.iter().skip_while(|word| !std::ptr::eq(*word, address)).skip(1);
    let name = after.next().filter(|word| word.text.flat() == "->").and(after.next());
    [address].into_iter().chain(name).map(|word| word.text.clone()).chain([ebuild.folder.clone()]).collect()
}

/// Nobody has tested a new version, so it is stable nowhere.
fn testing_keywords(draft: &Draft) -> Vec<Edit> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^[^#\n]*\bKEYWORDS\+?=["']([-~*\w\s]*)["']"#).expect("the pattern is valid")
    });
    static STABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:^|\s)([a-z])").expect("the pattern is valid"));
    let lists = LINE.captures_iter(&draft.file.text).filter_map(|found| found.get(1));
    let starts = lists.flat_map(|list| {
        STABLE.captures_iter(list.as_str()).filter_map(move |own| Some(list.start() + own.get(1)?.start()))
    });
    starts.map(|at| Edit::insertion(at, "~")).collect()
}

/// Both have the same text, so a word of one is the word at that place in the other.
fn copies(old: &Draft, new: &Draft, [from, to]: [&str; 2]) -> Result<Copies> {
    let (mut copies, wanted) = (Copies::new(), mentions(new));
    let had = mentions(old);
    for (place, _) in &had {
        let at_place = |all: &[(Place, PathBuf)]| -> Vec<PathBuf> {
            all.iter()
                .filter(|(own, _)| own.span == place.span && own.source() == place.source())
                .map(|(_, path)| path.clone())
                .collect()
        };
        let (before, after) = (at_place(&had), at_place(&wanted));
        let is_pattern = |path: &PathBuf| path.to_string_lossy().contains(['*', '?', '[']);
        for (at, path) in before.iter().enumerate() {
            let target = match after.iter().any(is_pattern) {
                true => with_version(path, &old.saved.path, from, to),
                false => after.get(at).filter(|_| before.len() == after.len()).cloned(),
            };
            if let Some(target) =
                target.filter(|own| own != path && (own.symlink_metadata().is_err() || is_half_made(own, old)))
            {
                add(&mut copies, path, &target)?;
            }
        }
    }
    Ok(copies)
}

/// A run that was killed may have left a folder with only some of its files.
fn is_half_made(folder: &Path, old: &Draft) -> bool {
    folder.is_dir() && was_interrupted(old.saved.path.parent().unwrap_or(folder))
}

fn with_version(path: &Path, ebuild: &Path, from: &str, to: &str) -> Option<PathBuf> {
    let folder = ebuild.with_file_name("files");
    Some(folder.join(names::with_version(path.strip_prefix(&folder).ok()?.to_str()?, from, to)?))
}

/// A file, or all that a folder holds.
fn add(copies: &mut Copies, old: &Path, new: &Path) -> Result<()> {
    for file in Tree::default().files(old)? {
        copies.insert(normalized(&new.join(file.strip_prefix(old)?)), file);
    }
    Ok(())
}

/// What it names in files/, each with its place.
pub fn mentions(draft: &Draft) -> Vec<(Place, PathBuf)> {
    let mention = |word: Word| {
        let text = word.known()?;
        let inner = text.strip_prefix(FILESDIR).filter(|inner| !inner.contains(".."))?;
        Some((word.place.clone()?, normalized(&draft.saved.path.with_file_name(format!("files{inner}")))))
    };
    let mut all = Vec::new();
    let words = draft.recipe().ebuild().into_iter().flat_map(|ebuild| &ebuild.mentions);
    // PATCHES may be one string.
    let parts = |word: &Word| {
        let parts = Word::split(&word.text).into_iter().filter(|_| word.text.flat().contains(char::is_whitespace));
        let parts: Vec<Word> = parts.map(|part| Word { place: word.place.clone(), ..part }).collect();
        [word.clone()].into_iter().chain(parts)
    };
    for one in words.flat_map(parts).filter_map(mention) {
        all.extend((!all.contains(&one)).then_some(one));
    }
    all
}
