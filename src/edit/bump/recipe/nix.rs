//! A derivation's version, and the hashes of what it then downloads.

use std::{path::PathBuf, sync::LazyLock};

use anyhow::{Context as _, Result, ensure};
use regex::Regex;

use super::{
    address,
    draft::{Draft, Saved},
    patches::Copies,
};
use crate::{
    base::{invalid::Invalid, text::Edit},
    edit::bump::{Bump, Context, Wish},
    files::{
        archive::{Format, Sha256},
        tree::file_name,
    },
    lang::{Download, Input, Place, Text},
    model::patches::Remote,
    project::spec::names,
    report::{Rule, Severity},
};

const ASK_NIX: &str = "build it with an empty hash, and Nix prints the right one";

/// With its version, and the files that its names call for.
pub fn next(old: &Draft, wish: &Wish) -> Result<(Saved, String, Copies)> {
    let (from, to) = (version(old).flat(), names::version(&wish.version)?);
    ensure!(from != to || wish.rev.is_some(), "{} is at {to} already", old.file.path);
    let edits = old.replacing(&version(old), |text| Vec::from_iter((text == from).then_some(0..text.len())), &to);
    let new = old.edited(edits).ok().filter(|new| version(new).flat() == to);
    let new =
        new.with_context(|| format!("{} does not spell its version in one piece, so it cannot be set", old.file.path))?;
    let new = address::followed(old, new, values, [&from, &to], wish)?;
    let files = |draft: &Draft| draft.series.files().map(|(_, path)| path.to_owned()).collect::<Vec<_>>();
    let (before, after) = (files(old), files(&new));
    let pairs =
        after.iter().zip(&before).filter(|(new, old)| before.len() == after.len() && !new.exists() && old.is_file());
    let copies = pairs.map(|(new, old)| (new.clone(), old.clone())).collect();
    Ok((new.saved, to, copies))
}

pub fn version(draft: &Draft) -> Text {
    draft.recipe().derivation().map(|own| own.sources.version.clone()).unwrap_or_default()
}

fn source<'d>(draft: &'d Draft) -> Option<&'d Download> {
    if let Input::Download(download) = draft.recipe().derivation()?.sources.source.as_ref()? {
        Some(download)
    } else {
        None
    }
}

fn values(draft: &Draft) -> Vec<Text> {
    source(draft)
        .map(|own| if own.revision.is_empty() { &own.url } else { &own.revision })
        .cloned()
        .into_iter()
        .collect()
}

fn downloads<'d>(draft: &'d Draft) -> &'d [Download] {
    draft.recipes.last().and_then(|own| own.nix_file()).map_or(&[], |file| &file.downloads)
}

/// Returns where the new source is, if that is known. A hash that is left stale would have Nix build the old one.
pub fn set_hashes(old: &Draft, draft: &mut Draft, bump: &mut Bump, cx: &Context) -> Result<Option<PathBuf>> {
    let own = source(draft).context("the recipe has lost its source")?.clone();
    let stem = format!("{}-{}", bump.package, bump.to);
    let path = find(&own, Some(&stem), bump, cx)?;
    ensure!(
        path.is_some() || !is_plain(&own),
        "the new version needs its source, as {stem}.tar.gz or by its own name; pass --fetch, or a --distdir that has it"
    );
    let mut all = vec![(own.clone(), path.clone())];
    let address = |download: &Download| download.url.clone().then(download.revision.clone());
    let is_other = |download: &Download| {
        download.hash.is_some()
            && download.hash.as_ref().and_then(Text::place) != own.hash.as_ref().and_then(Text::place)
    };
    for (before, after) in downloads(old).iter().zip(downloads(draft)).filter(|(_, after)| is_other(after)) {
        if address(before).flat() != address(after).flat() {
            all.push((after.clone(), find(after, None, bump, cx)?));
        } else if address(after).pieces().iter().any(|piece| !piece.is_known() && piece.text.contains("version")) {
            let what = Invalid::new("this download may follow the version, and its hash is the old one");
            let place = after.place.as_ref().unwrap_or(&draft.recipe().place);
            bump.say(Rule::SOURCE_HASH_MISSING, Severity::Warning, place, what.help(ASK_NIX));
        }
    }
    let mut edits = Vec::new();
    for (download, path) in &all {
        let hash = path.as_ref().map(|path| hash_of(download, path)).transpose()?.flatten();
        let place = download.hash.as_ref().map_or_else(|| only_placeholder(draft), |hash| whole_place(hash, draft));
        bump.remarks.extend(path.iter().filter(|_| hash.is_some()).map(|path| format!("hashed {}", path.display())));
        if hash.is_none() || place.is_none() {
            unknown_hash(place.as_ref().or(download.place.as_ref()).unwrap_or(&draft.recipe().place), hash, bump);
        }
        let spelt = |place: &Place| {
            let text = hash.map(|own| own.spelt_like(place.source())).unwrap_or_default();
            if download.hash.is_some() { text } else { format!("\"{text}\"") }
        };
        edits.extend(place.map(|place| Edit { text: spelt(&place), span: place.span }));
    }
    warn_of_dependency_hashes(draft, bump);
    *draft = draft.edited(edits)?;
    Ok(path)
}

/// Whether what it gives is its archive, or all that the archive holds.
fn is_plain(download: &Download) -> bool {
    !download.is_altered && !matches!(download.fetcher.as_str(), "fetchgit" | "fetchGit" | "fetchhg" | "fetchsvn")
}

/// `stem` is the package's name with its version, if this is its source.
fn find(download: &Download, stem: Option<&str>, bump: &Bump, cx: &Context) -> Result<Option<PathBuf>> {
    let checkout = cx.sources.distdir.as_ref().zip(stem).map(|(distdir, stem)| distdir.join(stem));
    if let Some(checkout) = checkout.filter(|own| own.is_dir() && !is_plain(download)) {
        return Ok(Some(checkout));
    }
    // A name without the version may be the old release's, and one such as v2.0 is anyone's.
    let is_telling = |name: &&String| {
        let has_version =
            [&bump.to, &download.revision.flat()].iter().any(|own| !own.is_empty() && name.contains(*own));
        has_version && (name.trim_start_matches('v').starts_with(char::is_alphabetic) || !cx.sources.may_fetch())
    };
    let names: Vec<String> =
        stem.into_iter().map(Into::into).chain(download.stems.iter().filter(is_telling).cloned()).collect();
    let Some(name) = names.first() else { return Ok(None) };
    let remote = Remote::of_fetcher(download, Format::split(name).map_or(name, |(stem, _)| stem), None);
    cx.sources.archive(&names, None, remote.as_slice())
}

fn hash_of(download: &Download, path: &std::path::Path) -> Result<Option<Sha256>> {
    let is_flat = matches!(download.fetcher.as_str(), "fetchurl" | "fetchPypi");
    let is_tree =
        download.fetcher.starts_with("fetchFrom") || matches!(download.fetcher.as_str(), "fetchzip" | "fetchTarball");
    let hash = match Format::split(&file_name(path)) {
        _ if path.is_dir() => Sha256::of_checkout(path),
        _ if !is_plain(download) => return Ok(None),
        _ if is_flat => Sha256::of_file(path).map_err(Into::into),
        Some((_, format)) if is_tree => Sha256::of_unpacked(path, format),
        _ => return Ok(None),
    };
    hash.map(Some).with_context(|| format!("cannot hash {}", path.display()))
}

/// Of a SHA-256 that the file spells in one piece.
fn whole_place(hash: &Text, draft: &Draft) -> Option<Place> {
    let [piece] = hash.pieces() else { return None };
    piece.verbatim().filter(|own| own.is_in(&draft.file) && own.source().parse::<Sha256>().is_ok()).cloned()
}

/// The whole value, if the file has just one hash that is yet to be filled in.
fn only_placeholder(draft: &Draft) -> Option<Place> {
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(?:hash|sha256) *= *(""|"sha256-A{43}="|"0{52,64}"|[\w.]*fake(?:Hash|Sha256)) *;"#)
            .expect("the pattern is valid")
    });
    let mut all = VALUE.captures_iter(&draft.file.text);
    Some(Place { file: draft.file.clone(), span: all.next().filter(|_| all.next().is_none())?.get(1)?.range() })
}

fn unknown_hash(place: &Place, hash: Option<Sha256>, bump: &mut Bump) {
    let what = match hash {
        Some(hash) => Invalid::new("the hash of this download cannot be set here").help(format!("it is {hash}")),
        None => Invalid::new("the new hash of this download is not known").help(ASK_NIX),
    };
    bump.say(Rule::SOURCE_HASH_MISSING, Severity::Warning, place, what);
}

/// Those of crates, modules and the like, which only their own tools can work out.
fn warn_of_dependency_hashes(draft: &Draft, bump: &mut Bump) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let names = r#"(?m)^[^#\n]*?\b((?:cargo|vendor|npmDeps|mvn)(?:Hash|Sha256)) *= *"|^[^#\n]*?\b(cargoDeps|npmDeps|pnpmDeps|offlineCache|cargoLock)[ .=]"#;
        Regex::new(names).expect("the pattern is valid")
    });
    for name in NAME.captures_iter(&draft.file.text).filter_map(|found| found.get(1).or(found.get(2))) {
        let what = Invalid::new(format!("`{}` is still that of the old version", name.as_str()));
        let place = Place { file: draft.file.clone(), span: name.range() };
        bump.say(Rule::SOURCE_HASH_MISSING, Severity::Warning, &place, what.help(ASK_NIX));
    }
}
