//! Variables, the cache, and references to them.

use foldhash::HashMap;

use super::{
    Cmake, before, has, items,
    syntax::{Call, Quoting},
};
use crate::lang::{
    build::{KnobKind, UNKNOWN, machine::LONGEST_TEXT, sh::split_words},
    c,
};

#[derive(Default)]
pub struct Scope {
    /// `None` hides the value of an outer scope.
    values: HashMap<String, Option<String>>,
    /// A macro's are no variables: only `${}` sees them.
    pub macro_arguments: HashMap<String, String>,
}

impl Cmake<'_, '_> {
    pub(super) fn scope(&mut self) -> &mut Scope {
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }

    pub(super) fn lookup(&self, name: &str) -> Option<&str> {
        let normal = self.scopes.iter().rev().find_map(|scope| scope.values.get(name));
        normal.and_then(Option::as_ref).or_else(|| self.cache.get(name)).map(String::as_str)
    }

    pub(super) fn value(&self, name: &str) -> &str {
        self.lookup(name).unwrap_or_default()
    }

    /// The value as the project reads it. What it reads before it is set, a packager can set.
    pub(super) fn read(&mut self, name: &str) -> String {
        match self.lookup(name) {
            Some(value) => self.machine.made(value.into()),
            None => {
                self.offer(name, KnobKind::Read, "");
                String::new()
            }
        }
    }

    /// A variable that `-D` could set. The packager cannot pass that to a run that another build starts.
    pub(super) fn offer(&mut self, name: &str, kind: KnobKind, default: &str) {
        if self.invocation.is_packagers {
            self.machine.knob(name, kind, default);
        }
    }

    pub(super) fn set(&mut self, name: &str, value: &str) {
        self.assign(name, Some(value.into()));
    }

    pub(super) fn set_truth(&mut self, name: &str, truth: bool) {
        self.set(name, if truth { "TRUE" } else { "FALSE" });
    }

    pub(super) fn set_unknown(&mut self, name: &str) {
        self.assign(name, Some(UNKNOWN.into()));
    }

    pub(super) fn set_default(&mut self, name: &str, value: &str) {
        self.cache.entry(name.into()).or_insert_with(|| value.into());
    }

    pub(super) fn assign(&mut self, name: &str, value: Option<String>) {
        let value = value.map(|value| self.machine.made(value));
        self.scope().values.insert(name.into(), value);
    }

    /// In place, since lists of thousands of files grow one by one.
    pub(super) fn append(&mut self, name: &str, more: &str) {
        let own = self.scope().values.get_mut(name).and_then(Option::take);
        let mut list = own.unwrap_or_else(|| self.read(name));
        list.extend([if list.is_empty() || more.is_empty() { "" } else { ";" }, more]);
        let fits = self.machine.spend(more.len() / 64) && list.len() <= LONGEST_TEXT;
        self.scope().values.insert(name.into(), Some(if fits { list } else { UNKNOWN.into() }));
    }

    fn assign_in_parent(&mut self, name: &str, value: Option<String>) {
        let own = self.lookup(name).map(String::from);
        if let [.., parent, current] = &mut self.scopes[..] {
            current.values.entry(name.into()).or_insert(own);
            parent.values.insert(name.into(), value);
        }
    }

    pub(super) fn propagate(&mut self, names: &[String]) {
        for name in names {
            self.assign_in_parent(name, self.lookup(name).map(String::from));
        }
    }

    /// Each with whether it was quoted.
    pub(super) fn arguments(&mut self, call: &Call) -> Vec<(String, bool)> {
        let mut words = Vec::new();
        for argument in &call.arguments {
            match argument.quoting {
                Quoting::Brackets => words.push((argument.text.clone(), true)),
                Quoting::Quotes => words.push((self.expand(&argument.text), true)),
                Quoting::None => {
                    let list = self.expand(&argument.text).replace("\\;", "\0");
                    words.extend(items(&list).map(|item| (item.replace('\0', ";"), false)));
                }
            }
            if !self.machine.spend(words.len() / 64) {
                return Vec::new();
            }
        }
        words
    }

    pub(super) fn words(&mut self, call: &Call) -> Vec<String> {
        self.arguments(call).into_iter().map(|(word, _)| word).collect()
    }

    pub(super) fn expand(&mut self, text: &str) -> String {
        // For each reference that is open: its kind, and where its name starts in the result.
        let (mut result, mut open, mut rest) = (String::new(), Vec::new(), text);
        while let Some(at) = rest.find(['$', '}', '\\']) {
            result += &rest[..at];
            rest = &rest[at..];
            let mut chars = rest.chars();
            match (chars.next(), ["${", "$ENV{", "$CACHE{"].into_iter().find(|start| rest.starts_with(start))) {
                (_, Some(start)) => {
                    open.push((start, result.len()));
                    chars = rest[start.len()..].chars();
                }
                (Some('}'), _) if !open.is_empty() => {
                    let (kind, start) = open.pop().unwrap_or_default();
                    let name = result.split_off(start);
                    result += &self.reference(kind, &name);
                }
                (Some('\\'), _) => match chars.next() {
                    Some('n') => result.push('\n'),
                    Some('t') => result.push('\t'),
                    Some(';') => result += "\\;",
                    Some('\n') | None => {}
                    Some(other) => result.push(other),
                },
                (other, _) => result.extend(other),
            }
            rest = chars.as_str();
        }
        self.machine.made(result + rest)
    }

    fn reference(&mut self, kind: &str, name: &str) -> String {
        let found = match kind {
            _ if name.contains(UNKNOWN) => return UNKNOWN.into(),
            "$ENV{" => {
                self.machine.knob(name, KnobKind::Environment, "");
                self.machine.environment.get(name).cloned()
            }
            "$CACHE{" => self.cache.get(name).cloned(),
            _ => Some(self.scope().macro_arguments.get(name).cloned().unwrap_or_else(|| self.read(name))),
        };
        self.machine.made(found.unwrap_or_default())
    }

    pub(super) fn variable_command(&mut self, command: &str, words: &[String]) -> Option<()> {
        match (command, words) {
            ("set" | "unset", [name, values @ ..]) if name.starts_with("ENV{") => {
                let name = name["ENV{".len()..].trim_end_matches('}');
                self.machine.environment.insert(name.into(), values.first().cloned().unwrap_or_default());
            }
            ("set", [name, rest @ ..]) if has(rest, "CACHE") => self.set_cached(name, rest),
            ("set" | "unset", [name, values @ .., last]) if last == "PARENT_SCOPE" => {
                self.assign_in_parent(name, (!values.is_empty()).then(|| values.join(";")));
            }
            ("unset", [name, _]) => _ = self.cache.remove(name),
            ("set" | "unset", [name, values @ ..]) => self.assign(name, (!values.is_empty()).then(|| values.join(";"))),
            ("option", [name, rest @ ..]) => self.declare(name, rest.get(1).map_or("OFF", |default| default)),
            ("cmake_dependent_option", [name, _, default, conditions, otherwise]) => {
                self.offer(name, KnobKind::Declared, default);
                match items(conditions).all(|condition| self.holds_text(condition)) {
                    true => self.set_default(name, default),
                    false => self.set(name, otherwise),
                }
            }
            // Another package's, such as hpx_option.
            (_, [name, rest @ ..]) if command.ends_with("_option") && rest.len() > 1 => {
                self.declare(name, rest.iter().rfind(|word| ["ON", "OFF"].contains(&word.as_str()))?)
            }
            ("math", [_, name, expression, ..]) => {
                self.set(name, &c::arithmetic(expression).map_or(UNKNOWN.into(), |number| number.to_string()));
            }
            ("separate_arguments", [name]) => self.set(name, &self.value(name).replace(' ', ";")),
            ("separate_arguments", [name, _, .., line]) => self.set(name, &split_words(line).join(";")),
            ("cmake_parse_arguments", _) => self.parse_arguments(words)?,
            _ => return None,
        }
        Some(())
    }

    fn declare(&mut self, name: &str, default: &str) {
        self.offer(name, KnobKind::Declared, default);
        self.set_default(name, default);
    }

    fn set_cached(&mut self, name: &str, words: &[String]) {
        let value = before(words, &["CACHE"]).join(";");
        let is_forced = has(words, "FORCE") || has(words, "INTERNAL");
        let is_new = !self.cache.contains_key(name) || self.invocation.definitions.contains_key(name);
        match is_forced {
            true => _ = self.cache.insert(name.into(), value),
            false => self.declare(name, &value),
        }
        // Policy CMP0126.
        if (is_forced || is_new) && !self.has_policies_of(3, 21) {
            self.assign(name, None);
        }
    }

    fn parse_arguments(&mut self, words: &[String]) -> Option<()> {
        let (head, given): (_, Vec<String>) = match words {
            [mode, skipped, head @ ..] if mode == "PARSE_ARGV" => {
                let indices = skipped.parse::<usize>().ok()?..self.value("ARGC").parse::<usize>().ok()?.min(10_000);
                (head, indices.map(|index| self.value(&format!("ARGV{index}")).into()).collect())
            }
            _ => (words.get(..4)?, words[4..].iter().flat_map(|word| items(word)).map(Into::into).collect()),
        };
        let [prefix, flags, singles, lists] = head else { return None };
        let is_in = |list: &str, word: &str| items(list).any(|own| own == word);
        self.machine.spend(given.len() * (flags.len() + singles.len() + lists.len()) / 1024).then_some(())?;
        let (mut found, mut current) = (HashMap::<&str, Vec<&str>>::default(), "UNPARSED_ARGUMENTS");
        for word in &given {
            if is_in(singles, word) || is_in(lists, word) {
                current = word;
                continue;
            }
            if !is_in(flags, word) {
                found.entry(current).or_default().push(word);
            }
            if is_in(flags, word) || is_in(singles, current) {
                current = "UNPARSED_ARGUMENTS";
            }
        }
        items(flags).for_each(|flag| self.set_truth(&format!("{prefix}_{flag}"), has(&given, flag)));
        for key in items(singles).chain(items(lists)).chain(["UNPARSED_ARGUMENTS"]) {
            self.assign(&format!("{prefix}_{key}"), found.get(key).map(|values| values.join(";")));
        }
        Some(())
    }
}
