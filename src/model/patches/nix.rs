//! A derivation's series, and the patches that a Nix file names outside one.

use std::path::Path;

use super::{Event, Origin, Series, Step, TOP, Wanted};
use crate::{
    facts::distro::Target,
    files::tree::normalized,
    lang::{Condition, Derivation, Input, NixFile, Recipe, Stage, Text, Word},
    patch::{Options, is_named_like_patch, joined},
    report::Why,
};

pub fn series(path: &Path, recipe: &Recipe, derivation: &Derivation) -> Series {
    let sources = &derivation.sources;
    let options = sources.patch_flags.as_ref().and_then(|flags| Options::parse(flags.iter().map(String::as_str)));
    let folder = sources
        .folder
        .as_ref()
        .map(|inner| joined(&joined(TOP, inner), options.as_ref().map_or("", |options| &options.folder)));
    let early = recipe.commands.iter().filter(|command| command.stage == Stage::Unpack);
    let mut events: Vec<Event> = early.cloned().map(Event::Command).collect();
    for (input, when) in &sources.patches {
        let step = |origin, when, place| {
            Event::Patch(Step { origin, when, place, options: options.clone(), folder: folder.clone() })
        };
        match input {
            Input::Path(word) if derivation.code.has_name("pathExists") && when.is_doubtful() => {
                events.push(step(
                    Origin::Unknown(word.text.to_string(), Why::Tested),
                    when.clone(),
                    word.place.clone(),
                ));
            }
            Input::Path(word) => events.extend(
                files(path, word).into_iter().map(|(origin, own)| step(origin, own.and(when), word.place.clone())),
            ),
            Input::Download(download) => {
                events.push(step(Origin::Elsewhere(download.url.to_string()), when.clone(), download.place.clone()))
            }
            Input::Unknown => events.push(step(
                Origin::Unknown("(unknown)".into(), Why::Outside),
                when.clone(),
                Some(recipe.place.clone()),
            )),
        }
    }
    let mut remotes = Vec::new();
    let wanted = match &sources.source {
        Some(Input::Path(word)) => {
            word.known().map_or(Wanted::Unknown, |local| Wanted::Local(normalized(&path.with_file_name(local))))
        }
        Some(Input::Download(download)) => {
            let own = sources.version.known().map(|version| format!("{}-{version}", recipe.name));
            let hash = download.hash.as_ref().and_then(|hash| hash.known()?.parse().ok());
            remotes.extend(super::Remote::of_fetcher(download, own.as_ref().unwrap_or(&recipe.name), hash));
            Wanted::Archive {
                names: own.into_iter().chain(download.stems.iter().cloned()).collect(),
                hash,
                is_altered: download.is_altered,
            }
        }
        _ => Wanted::Unknown,
    };
    Series {
        recipe: path.into(),
        target: Target::Nix,
        events,
        wanted,
        remotes,
        refusals: recipe.refusals.clone(),
        stray_options: Vec::new(),
        is_applied: true,
    }
}

/// Evaluating a path that is not there fails, whatever it is for. One that is tested first may be left out on purpose.
pub fn loose_patches(path: &Path, file: &NixFile) -> Series {
    let named =
        file.paths.iter().filter(|word| is_named_like_patch(word.text.flat()) && !file.code.has_name("pathExists"));
    let steps = named.flat_map(|word| {
        let known = files(path, word)
            .into_iter()
            .filter(|(origin, when)| matches!(origin, Origin::File(_)) && !when.and(&word.when).is_never());
        known.map(|(origin, _)| {
            Event::Patch(Step {
                origin,
                when: Condition::Always,
                place: word.text.place().cloned(),
                options: None,
                folder: None,
            })
        })
    });
    Series {
        recipe: path.into(),
        target: Target::Nix,
        events: steps.collect(),
        wanted: Wanted::Unknown,
        remotes: Vec::new(),
        refusals: Vec::new(),
        stray_options: Vec::new(),
        is_applied: false,
    }
}

fn files(recipe: &Path, word: &Word) -> Vec<(Origin, Condition)> {
    let each = |(when, text): (Condition, Text)| match text.known() {
        Some(known) => (Origin::File(normalized(&recipe.with_file_name(known))), when),
        None => (Origin::unknown(&text), when),
    };
    word.text.each_value().into_iter().map(each).collect()
}
