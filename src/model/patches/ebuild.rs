//! An ebuild's series, from the commands that its phases run.

use std::path::{Path, PathBuf};

use super::{Event, Origin, Series, Step, StrayOption, Wanted};
use crate::{
    facts::distro::Target,
    files::tree::{Tree, normalized},
    lang::{Command, DISTDIR, Ebuild, FILESDIR, Recipe, Stage, Text, WORKDIR, Word},
    patch::{Options, joined},
};

pub fn series(path: &Path, recipe: &Recipe, ebuild: &Ebuild, tree: &Tree) -> Series {
    let start = ebuild.folder.known().and_then(|folder| Some(joined("", folder.strip_prefix(WORKDIR)?)));
    let mut events = Vec::new();
    let commands: Vec<&Command> = recipe
        .commands
        .iter()
        .filter(|command| command.stage >= Stage::Unpack && command.stage != Stage::Uncalled)
        .collect();
    let moves: Vec<_> = commands
        .iter()
        .enumerate()
        .filter(|(_, command)| matches!(command.name.as_str(), "cd" | "pushd" | "popd"))
        .collect();
    for (index, &command) in commands.iter().enumerate() {
        let Some((options, operands)) = application(command, index.checked_sub(1).map(|before| commands[before]))
        else {
            events.extend((command.stage <= Stage::Prepare).then(|| Event::Command(command.clone())));
            continue;
        };
        let earlier = moves.iter().take_while(|(at, _)| *at < index).map(|(_, command)| **command);
        let folder = working_folder(command, earlier, start.clone()).filter(|_| command.stage == Stage::Prepare);
        let folder = folder.map(|folder| joined(&folder, options.as_ref().map_or("", |options| &options.folder)));
        for word in operands {
            let alternatives = word.text.each_value();
            for (when, text) in alternatives.into_iter().filter(|(_, text)| !text.is_empty()) {
                let when = when.and(&word.when).and(&command.when);
                let place = word.place.clone().or(command.place.clone());
                let step = |origin| {
                    Event::Patch(Step {
                        origin,
                        when: when.clone(),
                        place: place.clone(),
                        options: options.clone(),
                        folder: folder.clone(),
                    })
                };
                events.extend(origins(&text, path, command.name == "eapply", tree).into_iter().map(step));
            }
        }
    }
    let mut names: Vec<String> = distfiles(ebuild).into_iter().map(|(_, name)| name).collect();
    // Where an eclass that is not at hand makes the address, the archive is mostly named like its folder.
    if ebuild.sources.iter().all(|word| !word.text.is_known()) && ebuild.eclasses.iter().any(|own| !own.is_known) {
        names = Vec::from_iter(start.as_ref().and_then(|own| Some(format!("{}.tar.gz", own.split('/').next()?))));
    }
    let wanted = Wanted::Distfiles { names, folder: start };
    Series {
        recipe: path.into(),
        target: Target::Gentoo,
        events,
        wanted,
        remotes: super::Remote::of_ebuild(ebuild),
        refusals: recipe.refusals.clone(),
        stray_options: commands.iter().filter_map(|command| stray_option(command)).collect(),
        is_applied: true,
    }
}

/// The options and the patches, if `command` applies any. A redirection comes just before its command.
fn application<'a>(command: &'a Command, before: Option<&'a Command>) -> Option<(Option<Options>, Vec<&'a Word>)> {
    let is_option = |word: &&Word| word.text.flat().starts_with('-');
    let parse = |defaults: &[&str], words: Vec<&Word>| {
        let words: Vec<String> =
            words.into_iter().map(|word| word.known().filter(|_| word.when.is_always())).collect::<Option<_>>()?;
        Options::parse(defaults.iter().copied().chain(words.iter().map(String::as_str)))
    };
    let args = command.args.as_slice();
    match command.name.as_str() {
        "eapply" => {
            let (options, operands) = match args.iter().position(|word| word.text.flat() == "--") {
                Some(at) => {
                    (args[..at].iter().collect(), args[at + 1..].iter().filter(|word| !is_option(word)).collect())
                }
                None => args.iter().partition(is_option),
            };
            // What a stray option meant to say is not known to hold, and it is a fault of its own.
            Some((parse(&["-p1", "-f"], options).filter(|_| stray_option(command).is_none()), operands))
        }
        // It tried each -p in turn.
        "epatch" => Some((None, args.iter().filter(|word| !is_option(word)).collect())),
        "git" if args.first().is_some_and(|verb| matches!(verb.text.flat().as_str(), "apply" | "am")) => {
            Some((None, args.iter().filter(|word| word.text.flat().starts_with('/')).collect()))
        }
        "patch" => match args.iter().position(|word| word.text.flat() == "-i") {
            Some(at) => {
                Some((parse(&[], args[..at].iter().chain(args.iter().skip(at + 2)).collect()), vec![args.get(at + 1)?]))
            }
            None => Some((
                parse(&[], args.iter().collect()),
                before.filter(|before| before.name == "<")?.args.iter().collect(),
            )),
        },
        _ => None,
    }
}

/// After `--` all words are files. Without it, `eapply` takes its options first.
fn stray_option(command: &Command) -> Option<StrayOption> {
    let is_option = |word: &Word| word.known().is_some_and(|own| own.starts_with('-'));
    let args = if command.name == "eapply" { &command.args[..] } else { &[] };
    let end = args.iter().position(|word| word.known().as_deref() == Some("--"));
    let is_file = |word: &Word| word.when.is_always() && word.text.flat().starts_with('/');
    let word = args[end.or_else(|| args.iter().position(is_file))? + 1..].iter().find(|word| is_option(word))?;
    Some(StrayOption { word: word.clone().under(&command.when), is_among_files: end.is_some() })
}

fn origins(text: &Text, ebuild: &Path, opens_folders: bool, tree: &Tree) -> Vec<Origin> {
    let Some(known) = text.known() else { return vec![Origin::unknown(text)] };
    let Some(inner) = known.strip_prefix(FILESDIR) else {
        return vec![Origin::Elsewhere(known.replacen(DISTDIR, "${DISTDIR}", 1).replacen(WORKDIR, "${WORKDIR}", 1))];
    };
    let path = normalized(&ebuild.with_file_name(format!("files{inner}")));
    if !tree.is_folder(&path) {
        return vec![Origin::File(path)];
    }
    let is_patch = |path: &PathBuf| path.extension().is_some_and(|suffix| suffix == "patch" || suffix == "diff");
    let patches: Vec<Origin> = tree.children(&path).into_iter().filter(is_patch).map(Origin::File).collect();
    if patches.is_empty() && opens_folders { vec![Origin::File(path)] } else { patches }
}

/// Follows the `cd`s that every build has made which gets to `command`.
fn working_folder<'a>(
    command: &Command,
    moves: impl Iterator<Item = &'a Command>,
    start: Option<String>,
) -> Option<String> {
    let mut stack = vec![start];
    let is_felt = |earlier: &&Command| {
        earlier.stage == command.stage
            && earlier.subshell.is_none_or(|own| Some(own) == command.subshell)
            && earlier.when.overlaps(&command.when)
    };
    for earlier in moves.filter(is_felt) {
        let here = stack.last().cloned().flatten();
        let target = earlier.args.last().and_then(Word::known).filter(|_| command.when.implies(&earlier.when));
        let there = target.and_then(|target| match target.strip_prefix(WORKDIR) {
            Some(inner) => Some(joined("", inner)),
            None => here.filter(|_| !target.starts_with(['/', '-'])).map(|here| joined(&here, &target)),
        });
        if earlier.name != "pushd" {
            stack.pop();
        }
        if earlier.name != "popd" {
            stack.push(there);
        }
    }
    stack.pop().flatten()
}

/// Each download of SRC_URI, with the name that it is saved under.
pub fn distfiles(ebuild: &Ebuild) -> Vec<(&Word, String)> {
    let mut files: Vec<(&Word, String)> = Vec::new();
    let mut words = ebuild.sources.iter();
    while let Some(word) = words.next() {
        match word.text.flat().as_str() {
            "->" => files.last_mut().into_iter().zip(words.next()).for_each(|((_, name), new)| *name = new.text.flat()),
            "(" | ")" => {}
            text if text.ends_with('?') => {}
            text => files.push((word, text.rsplit('/').next().unwrap_or_default().into())),
        }
    }
    files
}
