//! Finds the recipe's own edits of its source that the new release leaves with nothing to work on.

use crate::{
    base::invalid::Invalid,
    edit::bump::Bump,
    files::unpacked::{Unpacked, joined},
    lang::{Command, Recipe, Stage, WORKDIR, Word},
    report::{Rule, Severity},
};

/// `folder` is where the build starts. Only what the old release had counts, so a `cd` before it does no harm.
pub fn check(recipe: &Recipe, [old, new]: &[Unpacked; 2], folder: &str, bump: &mut Bump) {
    let is_forgiving = |command: &Command| {
        command.name == "rm"
            && command.args.iter().filter_map(Word::known).any(|own| own.starts_with('-') && own.contains('f'))
    };
    let edits = recipe
        .calls(&["sed", "substituteInPlace", "rm"])
        .filter(|own| own.stage == Stage::Prepare && !is_forgiving(own));
    for command in edits {
        let named = |word: &Word| {
            Some(word.known()?).map(|own| own.strip_prefix(WORKDIR).map_or(joined(folder, &own), |own| joined("", own)))
        };
        let files =
            command.args.iter().filter_map(|word| Some((word, named(word)?))).filter(|(_, path)| old.is_file(path));
        for (word, path) in files {
            let shown = path.strip_prefix(folder).unwrap_or(&path).trim_start_matches('/');
            let has = |tree: &Unpacked, text: &str| tree.text(&path).is_some_and(|own| own.text.contains(text));
            let fault = match replaced(command).find(|(_, text)| has(old, text) && !has(new, text)) {
                _ if !new.is_file(&path) => Some((word, format!("{} has no {shown}", bump.to))),
                lost => lost.map(|(word, text)| (word, format!("{shown} no longer has `{text:.200}`"))),
            };
            let Some((word, fault)) = fault else { continue };
            let place = word.place.as_ref().or(command.place.as_ref()).unwrap_or(&recipe.place);
            let what = Invalid::new(format!("this `{}` has nothing to change: {fault}", command.name));
            bump.say(Rule::PATCH_FAILED, Severity::Warning, place, what.help("change it, or drop it"));
        }
    }
}

/// The texts that `substituteInPlace` looks for.
fn replaced(command: &Command) -> impl Iterator<Item = (&Word, String)> {
    let is_option =
        |word: &Word| matches!(word.known().as_deref(), Some("--replace" | "--replace-fail" | "--replace-warn"));
    command
        .args
        .windows(2)
        .filter(move |pair| is_option(&pair[0]))
        .filter_map(|pair| Some((&pair[1], pair[1].known()?)))
}
