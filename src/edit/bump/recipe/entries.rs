//! Takes a patch out of a recipe, or gives it another name there.
//!
//! Several spellings are tried. One is kept only if the recipe, read again, differs in that patch alone.

use std::{path::Path, sync::LazyLock};

use regex::Regex;

use super::draft::Draft;
use crate::{
    base::text::{Edit, Span},
    files::tree::{Labels, file_name},
    lang::{Builder, Command, FileKind, Place},
    model::patches::Origin,
};

/// What stands before a patch and after it, where all of that serves only to apply it. The widest come first.
static SURROUNDINGS: LazyLock<[[Regex; 2]; 4]> = LazyLock::new(|| {
    let (comments, end) = (r"(?:[ \t]*#.*\n)*", r#"[ \t]*(?:\|\| die(?: "[^"]*")?)?[ \t]*(?:#.*)?\n"#);
    let (call, test) = (r"(?:eapply(?: -\w+)*|PATCHES\+=\()\s*", r"use !?[\w+-]+");
    let optional = r"(?:\s*#.*\n)*\s*\+\+\s*(?:lib\.)?optionals?\s+(?:[\w.!-]+|\([^()]*\))\s+";
    [
        [
            format!(r"(?m)^{comments}[ \t]*if {test} *; *then\n{comments}[ \t]*{call}"),
            format!(r"\s*\)?{end}[ \t]*fi\n"),
        ],
        [format!(r"(?m)^{comments}[ \t]*(?:{test} +&& +)?{call}"), format!(r"(?:\s*\))?{end}")],
        [format!(r"{optional}\[(?:\s|#.*\n)*"), r"\s*\]".into()],
        [optional.into(), String::new()],
    ]
    .map(|[before, after]| [pattern(&format!(r"{before}\z")), pattern(&format!(r"\A{after}"))])
});
static EMPTY_LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^[ \t]*((local )?PATCHES=\(\s*\)|patches = \[\s*\];)[ \t]*\n"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl Draft<'_> {
    /// `step` counts among the patches.
    pub fn without(&self, step: usize) -> Option<Self> {
        let span = self.place_of(step)?.span;
        let mut expected = self.patches();
        expected.remove(step);
        let (text, line) = (&self.file.text, self.file.line_at(span.start).1);
        let around = SURROUNDINGS.iter().filter_map(|[before, after]| {
            let whole = before.find(&text[..span.start])?.start()..span.end + after.find(&text[span.end..])?.end();
            // A comment above may be for the next call too.
            let is_followed = text[whole.end..].trim_start_matches([' ', '\t']).starts_with("eapply ");
            let comments = text[whole.clone()]
                .split_inclusive('\n')
                .take_while(|own| is_followed && own.trim_start().starts_with('#'));
            Some(whole.start + comments.map(str::len).sum::<usize>()..whole.end)
        });
        let rest = text.get(span.end..line.end).unwrap_or_default().trim();
        let is_whole_line =
            text[line.start..span.start].trim().is_empty() && (rest.is_empty() || rest.starts_with('#'));
        let with_blank = text[..span.start].trim_end_matches([' ', '\t']).len()..span.end;
        let call = text[line.start..span.start].rfind("eapply").map(|at| line.start + at..span.end);
        let removals = around.chain(is_whole_line.then(|| self.with_comment(line))).chain([with_blank]);
        let edits = removals.map(|span| Edit { span, text: String::new() });
        // bash wants a command in each branch.
        let edits = edits.chain(call.map(|span| Edit { span, text: ":".into() }));
        let draft =
            edits.filter_map(|edit| self.edited([edit]).ok()).find(|new| self.differs_only_in(new, &expected))?;
        Some(draft.without_empty_list().filter(|tidy| draft.differs_only_in(tidy, &expected)).unwrap_or(draft))
    }

    pub fn renamed(&self, step: usize, old: &Path, new: &Path) -> Option<Self> {
        let place = self.place_of(step)?;
        let mut expected = self.patches();
        expected[step].0 = Some(new.to_string_lossy().into());
        let edits =
            self.spellings(place.source(), old, new).into_iter().map(|text| Edit { span: place.span.clone(), text });
        edits.filter_map(|edit| self.edited([edit]).ok()).find(|draft| self.differs_only_in(draft, &expected))
    }

    /// The nearest to how the old one is `written` first.
    fn spellings(&self, written: &str, old: &Path, new: &Path) -> Vec<String> {
        static NAMED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"/("?)[^/"]*("?)$"#));
        let (package, name) = (&self.recipe().name, file_name(new));
        let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "._+-/".contains(c));
        let inner = Labels::from_folder(&self.saved.path.with_file_name("files")).of(new);
        let with_name =
            |name: &str| NAMED.replace(written, format!("/${{1}}{}${{2}}", name.replace('$', "$$"))).into_owned();
        let by_variable =
            name.strip_prefix(package).filter(|_| written.contains("${P")).map(|rest| format!("${{PN}}{rest}"));
        let whole = (self.saved.kind == FileKind::Ebuild).then(|| format!("\"${{FILESDIR}}/{inner}\""));
        let all = [
            by_variable.as_deref().map(with_name),
            Some(written.replace(&file_name(old), &name)),
            Some(with_name(&name)),
            whole,
        ];
        all.into_iter().flatten().filter(|_| is_plain(&name)).collect()
    }

    /// In a string of several patches, a step's own place ends with the variable that starts it.
    pub fn place_of(&self, step: usize) -> Option<Place> {
        let place = self.series.steps().nth(step)?.place.as_ref().filter(|place| place.is_in(&self.file))?;
        let rest = &self.file.text[place.span.end..];
        let more = rest.find([' ', '\t', '\n', '"']).filter(|_| place.source().ends_with("FILESDIR}")).unwrap_or(0);
        Some(place.with(place.span.start..place.span.end + more))
    }

    /// The line with its end, and with the comment above it unless that is for the next line too.
    fn with_comment(&self, line: Span) -> Span {
        let (text, number) = (&self.file.text, self.file.line_at(line.start).0);
        let content = |number: usize| self.file.line(number).map(|span| text[span].trim());
        let is_comment = |number: &usize| content(*number).is_some_and(|own| own.starts_with('#'));
        let ends_group = content(number + 1).is_none_or(|next| next.is_empty() || next.starts_with(['#', ')', ']']));
        let first = (1..number).rev().take_while(|above| ends_group && is_comment(above)).last();
        first.and_then(|first| self.file.line(first)).map_or(line.start, |own| own.start)..text.len().min(line.end + 1)
    }

    /// In an override, an empty list takes the place of one that is out of sight.
    fn without_empty_list(&self) -> Option<Self> {
        let mut lists = EMPTY_LIST.find_iter(&self.file.text);
        let is_alone = self.recipes.len() <= 2 && self.recipe().builder() != Some(Builder::Override);
        let list = lists.next().filter(|_| lists.next().is_none() && is_alone)?;
        let (before, after) = (&self.file.text[..list.start()], &self.file.text[list.end()..]);
        let blank = usize::from(before.ends_with("\n\n") && (after.starts_with('\n') || after.is_empty()));
        self.edited([Edit { span: list.start() - blank..list.end(), text: String::new() }]).ok()
    }

    /// Each with its condition, its folder and its options.
    fn patches(&self) -> Vec<(Option<String>, String)> {
        let name = |origin: &Origin| match origin {
            Origin::File(path) => Some(path.to_string_lossy().into_owned()),
            Origin::Elsewhere(name) => Some(name.clone()),
            Origin::Unknown(..) => None,
        };
        let steps = self.series.steps();
        steps.map(|own| (name(&own.origin), format!("{} {:?} {:?}", own.when, own.folder, own.options))).collect()
    }

    fn differs_only_in(&self, other: &Self, patches: &[(Option<String>, String)]) -> bool {
        other.patches() == patches && other.other_acts() == self.other_acts()
    }

    /// All that the file's recipes do besides. `eapply` without a patch dies, so that counts.
    fn other_acts(&self) -> Vec<String> {
        let is_about_patches = |command: &Command| match command.name.as_str() {
            "eapply" => {
                command.args.iter().any(|word| !word.text.flat().starts_with('-'))
                    || command.place.as_ref().is_none_or(|own| !own.source().starts_with("eapply"))
            }
            name => matches!(name, "use" | "die" | ":" | "patches"),
        };
        let mut acts = Vec::new();
        for recipe in &self.recipes {
            for command in recipe.commands.iter().filter(|own| !is_about_patches(own)) {
                acts.push(command.args.iter().fold(command.name.clone(), |line, word| line + " " + &word.text.flat()));
            }
            let settings = recipe.settings.iter().filter(|own| !own.name.eq_ignore_ascii_case("patches"));
            acts.extend(settings.map(|own| format!("{}={}", own.name, own.value.flat())));
            acts.extend(recipe.dependencies.iter().map(|own| own.name.clone()));
        }
        acts
    }
}
