//! Bumps an ebuild or a derivation that is kept by hand.

mod address;
mod draft;
mod ebuild;
mod edits;
mod entries;
mod leftovers;
mod manifest;
mod nix;
mod patches;

use anyhow::Result;

pub use draft::Draft;
pub use patches::{Copies, Patches, carried};

use self::manifest::Manifest;
use super::{
    Bump, Context, Wish, Work,
    find::Written,
    news::{self, Packaging},
    series::{self, Fate, Followed, Releases},
};
use crate::{
    base::{invalid::Invalid, text},
    facts::distro::Library,
    files::{tree::Tree, unpacked::Unpacked},
    lang::{FileKind, Via},
    model::{Usage, patches::Wanted},
    report::{Rule, Severity, Unknown, Why},
};

/// All its files, and the folder among them where the build starts.
type Source = (Unpacked, String);

pub fn bump(written: &Written, wish: &Wish, work: Option<&Work>, cx: &Context) -> Result<Bump> {
    let (disk, is_ebuild) = (Tree::default(), written.kind == FileKind::Ebuild);
    let reader = cx.reader(&disk);
    let old = Draft::read(&written.path, written.kind, written.index, &reader)?;
    let (saved, version, mut copies) = if is_ebuild { ebuild::next(&old, wish) } else { nix::next(&old, wish) }?;
    let from = if is_ebuild { old.recipe().version.clone().unwrap_or_default() } else { nix::version(&old).flat() };
    let mut bump = Bump::new(&written.name, &from, &version);

    let tree = with_copies(&copies, &mut bump)?;
    let reader = cx.reader(&tree);
    let mut draft = Draft::new(saved, &reader)?;
    let mut manifest = is_ebuild.then(|| Manifest::beside(&written.path, &cx.labels)).transpose()?;
    let local = match &mut manifest {
        Some(manifest) => manifest.add_downloads(&old, &draft, &mut bump, cx).map(|()| None)?,
        None => Some(nix::set_hashes(&old, &mut draft, &mut bump, cx)?.map_or(Wanted::Unknown, Wanted::Local)),
    };
    let sources = sources(&old, &draft, local.as_ref(), &mut bump, cx)?;
    let (carried, builds) = carried(&draft, &copies, cx);
    let Followed { fates, patched } = match &sources {
        Some((old, (new, _))) => series::follow(&carried, &builds, &Releases { old: old.as_ref(), new }, work),
        None => {
            Followed { fates: vec![Fate::Left("the new source is not at hand".into()); carried.len()], patched: None }
        }
    };

    let saved = ebuild::with_own_folders(&draft, &fates, &version, &mut copies)?;
    let tree = with_copies(&copies, &mut bump)?;
    let reader = cx.reader(&tree);
    let mut patches = Patches { draft: Draft::new(saved, &reader)?, copies: &copies, bump: &mut bump, cx };
    copies.values().filter(|_| !is_ebuild).for_each(|renamed| patches.discard(renamed));
    let draft = patches.apply(&carried, fates);
    tell_news(patched.as_ref().zip(sources.as_ref().map(|(_, (_, folder))| folder.as_str())), &draft, &mut bump, cx);
    leftovers::check(&draft, &mut bump);
    bump.changes.write_last(&draft.saved.path, draft.saved.bytes.clone());
    manifest.map(|manifest| manifest.save(&draft.saved.path, &mut bump)).transpose()?;
    Ok(bump)
}

/// Adds the copies to the bump, and gives the disk as it is with them.
fn with_copies(copies: &Copies, bump: &mut Bump) -> Result<Tree> {
    for (new, old) in copies {
        bump.changes.write(new, text::read_bytes(old)?);
    }
    let mut tree = Tree::default();
    tree.drafts.extend(bump.changes.written());
    Ok(tree)
}

/// The old source, laid where the new one lies, and the new. `local` stands in for what the new recipe says.
fn sources(
    old: &Draft,
    new: &Draft,
    local: Option<&Wanted>,
    bump: &mut Bump,
    cx: &Context,
) -> Result<Option<(Option<Unpacked>, Source)>> {
    let [old_remotes, new_remotes] = [old, new].map(|own| own.series.remotes(own.reader.tree));
    let (old_wanted, new_wanted, all) = (&old.series.wanted, local.unwrap_or(&new.series.wanted), cx.sources);
    let (before, after) = rayon::join(|| all.whole(old_wanted, &old_remotes), || all.whole(new_wanted, &new_remotes));
    let before = before.unwrap_or_else(|error| {
        bump.remarks.push(format!("the old source cannot be had: {error:#}"));
        None
    });
    let place = &new.recipe().place;
    let Some((tree, folder)) = after? else {
        if before.is_some() && local.is_none() {
            let what = Invalid::new(format!("the archives of {} do not unpack to `S`", bump.to));
            bump.say(
                Rule::SOURCE_UNREADABLE,
                Severity::Warning,
                place,
                what.help("set `S`, and run `cudapack audit --distdir`"),
            );
        }
        return Ok(None);
    };
    Ok(Some((before.map(|own| laid_at(own, &folder)), (tree, folder))))
}

fn laid_at((tree, own): Source, folder: &str) -> Unpacked {
    let [from, to] = [own.as_str(), folder].map(|path| path.split('/').next().unwrap_or_default());
    if from == to { tree } else { tree.with_folder_renamed(from, to) }
}

/// `sources` are the two releases with their patches, and the folder in them where the build starts.
fn tell_news(sources: Option<(&[Unpacked; 2], &str)>, draft: &Draft, bump: &mut Bump, cx: &Context) {
    let recipe = draft.recipe();
    let Some((patched, folder)) = sources else {
        let what = "what the release changes for its build";
        return bump.report.unknown.push(Unknown::new(recipe.place.location(), what, Why::NoSources));
    };
    let usage = Usage::new(recipe, &cx.project.facts, None);
    let settings = recipe.settings.iter().filter(|own| own.reaches_build()).map(|own| {
        (
            own.name.clone(),
            own.place.as_ref().unwrap_or(&recipe.place).clone(),
            matches!(own.via, Via::Option | Via::Argument),
        )
    });
    let toolkit = usage.nvcc_inputs().find_map(|own| own.place.clone());
    let packaging = Packaging {
        place: toolkit.unwrap_or_else(|| recipe.place.clone()),
        folder,
        builds: &recipe.builds,
        settings: settings.collect(),
        has_library: &|library: &Library| usage.may_have(library),
        oldest_toolkit: usage.oldest_toolkit(),
    };
    news::tell(patched, &packaging, bump, cx);
    edits::check(recipe, patched, folder, bump);
}
