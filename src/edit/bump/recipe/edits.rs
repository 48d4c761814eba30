//! Finds the recipe's own edits of its source that the new release leaves with nothing to work on.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use crate::{
    base::invalid::{Invalid, listed},
    edit::bump::Bump,
    files::unpacked::{Unpacked, joined},
    lang::{Command, Recipe, Stage, WORKDIR, Word, build::extended},
    report::{Rule, Severity},
};

/// What an edit looks for.
struct Sought<'a> {
    word: &'a Word,
    written: String,
    pattern: String,
}

/// `folder` is where the build starts. Only what the old release had counts, so a `cd` before it does no harm.
pub fn check(recipe: &Recipe, releases: &[Unpacked; 2], folder: &str, bump: &mut Bump) {
    let is_needed = |own: &&Command| own.stage == Stage::Prepare && !(own.name == "rm" && has_option(own, "f"));
    for command in recipe.calls(&["sed", "substituteInPlace", "rm"]).filter(is_needed) {
        for (word, fault) in faults(command, releases, folder) {
            let place = word.place.as_ref().or(command.place.as_ref()).unwrap_or(&recipe.place);
            let what = Invalid::new(format!("in {} this `{}` has nothing to change: {fault}", bump.to, command.name));
            bump.say(Rule::PATCH_FAILED, Severity::Warning, place, what.help("change it, or drop it"));
        }
    }
}

fn faults<'c>(command: &'c Command, [old, new]: &[Unpacked; 2], folder: &str) -> Vec<(&'c Word, String)> {
    let path = |name: String| name.strip_prefix(WORKDIR).map_or(joined(folder, &name), |inner| joined("", inner));
    let shown = |path: &str| path.strip_prefix(folder).unwrap_or(path).trim_start_matches('/').to_owned();
    let named = command.args.iter().filter_map(|word| Some((word, path(word.known()?))));
    let (files, gone): (Vec<_>, Vec<_>) =
        named.filter(|(_, path)| old.is_file(path)).partition(|(_, path)| new.is_file(path));
    if !gone.is_empty() {
        return gone.into_iter().map(|(word, path)| (word, format!("there is no {}", shown(&path)))).collect();
    }
    let is_lost = |sought: &Sought| {
        let regex = RegexBuilder::new(&sought.pattern).multi_line(true).size_limit(1 << 20).build();
        let has = |tree: &Unpacked| {
            let mut texts = files.iter().filter_map(|(_, path)| tree.text(path));
            regex.as_ref().is_ok_and(|regex| texts.any(|file| regex.is_match(&file.text)))
        };
        has(old) && !has(new)
    };
    let names = listed(files.iter().map(|(_, path)| shown(path)), "or");
    let lost = sought(command).into_iter().filter(is_lost);
    lost.map(|own| (own.word, format!("`{:.200}` is no longer in {names}", own.written))).collect()
}

fn sought<'c>(command: &'c Command) -> Vec<Sought<'c>> {
    let after = |options: &'static [&str]| {
        let is_option = |word: &Word| word.known().is_some_and(|own| options.contains(&own.as_str()));
        command.args.windows(2).filter(move |pair| is_option(&pair[0])).map(|pair| &pair[1])
    };
    if command.name != "sed" {
        let texts = after(&["--replace", "--replace-fail", "--replace-warn"]);
        return texts
            .map(|word| Sought { word, written: word.text.flat(), pattern: regex::escape(&word.text.flat()) })
            .collect();
    }
    let first = command.args.iter().find(|word| !word.text.flat().starts_with('-'));
    let scripts =
        first.into_iter().chain(after(&["-e"]).filter(|own| first.is_none_or(|first| !std::ptr::eq(*own, first))));
    let of_script = |word: &'c Word| {
        let written = first_pattern(&word.text.flat())?;
        Some(Sought {
            word,
            pattern: if has_option(command, "Er") { written.clone() } else { extended(&written) },
            written,
        })
    };
    scripts.filter_map(of_script).collect()
}

/// That of a script's `s` command, or of its address.
fn first_pattern(script: &str) -> Option<String> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(?:s([^\w\s\\])|(/))").expect("the pattern is valid"));
    let start = START.captures(script)?;
    let (mark, rest) = (start.get(1).or(start.get(2))?.as_str(), &script[start[0].len()..]);
    let (end, _) = rest.match_indices(mark).find(|(at, _)| !rest[..*at].ends_with('\\'))?;
    Some(rest[..end].to_owned())
}

fn has_option(command: &Command, letters: &str) -> bool {
    let is_it =
        |word: String| word.starts_with('-') && !word.starts_with("--") && word.contains(|c| letters.contains(c));
    command.args.iter().filter_map(Word::known).any(is_it)
}
