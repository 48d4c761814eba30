//! The lines of shell in makefiles and configure steps: enough to see the compilers, and what `nvcc --version | sed` gives.
//!
//! A recipe's bash is worked out under every condition. These lines have one setup, and are read by the thousand.

mod filters;
mod programs;
mod syntax;

pub use filters::extended;
pub use programs::asks_for_arch;

use std::collections::BTreeMap;

pub use syntax::split_words;

use self::syntax::{Part, Token};
use super::{UNKNOWN, machine::Machine, paths::absolute};

pub struct Shell<'m, 'a> {
    machine: &'m mut Machine<'a>,
    folder: String,
    variables: BTreeMap<String, String>,
}

pub struct Output {
    pub text: String,
    pub succeeds: bool,
}

impl Output {
    fn of(text: impl Into<String>) -> Self {
        Self { text: text.into(), succeeds: true }
    }

    fn status(succeeds: bool) -> Self {
        Self { text: String::new(), succeeds }
    }

    fn unknown() -> Self {
        Self::of(UNKNOWN)
    }
}

impl<'m, 'a> Shell<'m, 'a> {
    pub fn new(machine: &'m mut Machine<'a>, folder: &str) -> Self {
        Self { machine, folder: folder.into(), variables: BTreeMap::new() }
    }

    pub fn run(&mut self, script: &str) -> Output {
        self.list(&mut &syntax::tokens(script)[..], &[], true)
    }

    /// Commands up to one of the keywords `ends`, which is left in `tokens`. Unless `is_live` they are only passed over.
    fn list(&mut self, tokens: &mut &[Token], ends: &[&str], is_live: bool) -> Output {
        if !self.machine.enter() {
            *tokens = &[];
            return Output::unknown();
        }
        let (mut all, mut runs) = (Output::status(true), is_live);
        while let Some(first) = tokens.first().filter(|first| !ends.iter().any(|end| first.is(end))) {
            if let Token::Operator(operator @ ("&&" | "||" | ";" | ")" | "|")) = first {
                runs = is_live && (!matches!(*operator, "&&" | "||") || all.succeeds == (*operator == "&&"));
                *tokens = &tokens[1..];
                continue;
            }
            let output = self.pipeline(tokens, runs);
            if runs {
                all = Output { text: self.machine.made(all.text + &output.text), succeeds: output.succeeds };
            }
        }
        self.machine.leave();
        all
    }

    fn pipeline(&mut self, tokens: &mut &[Token], is_live: bool) -> Output {
        let is_negated = take(tokens, "!");
        let mut output = self.command(tokens, "", is_live);
        while take(tokens, "|") {
            output = self.command(tokens, &output.text, is_live);
        }
        Output { succeeds: output.succeeds != is_negated, ..output }
    }

    fn command(&mut self, tokens: &mut &[Token], input: &str, is_live: bool) -> Output {
        if take(tokens, "if") {
            return self.branches(tokens, is_live);
        }
        if take(tokens, "for") {
            return self.each(tokens, is_live);
        }
        for (start, end) in [("(", ")"), ("{", "}"), ("while", "done"), ("case", "esac")] {
            if take(tokens, start) {
                let is_followed = start.len() == 1;
                let folder = self.folder.clone();
                let output = self.list(tokens, &[end], is_live && is_followed);
                take(tokens, end);
                self.folder = folder;
                return if is_followed { output } else { Output::unknown() };
            }
        }
        let length =
            tokens.iter().position(|token| matches!(token, Token::Operator("&&" | "||" | ";" | "|" | ")" | "(")));
        let simple = tokens.split_off(..length.unwrap_or(tokens.len())).unwrap_or_default();
        if is_live && self.machine.spend(1 + simple.len() / 8) {
            self.simple(simple, input)
        } else {
            Output::status(true)
        }
    }

    fn branches(&mut self, tokens: &mut &[Token], is_live: bool) -> Output {
        let (mut output, mut is_open) = (Output::status(true), is_live);
        let mut is_last = false;
        loop {
            let holds = is_last || self.list(tokens, &["then"], is_open).succeeds;
            take(tokens, "then");
            let branch = self.list(tokens, &["elif", "else", "fi"], is_open && holds);
            if is_open && holds {
                (output, is_open) = (branch, false);
            }
            is_last = take(tokens, "else");
            if !is_last && !take(tokens, "elif") {
                take(tokens, "fi");
                return output;
            }
        }
    }

    fn each(&mut self, tokens: &mut &[Token], is_live: bool) -> Output {
        let head = tokens.split_off(..tokens.iter().position(|token| token.is("do")).unwrap_or(0)).unwrap_or_default();
        take(tokens, "do");
        let (words, mut text) = (if is_live { self.words(head) } else { Vec::new() }, String::new());
        for item in words.iter().skip(2) {
            self.variables.insert(words[0].clone(), item.clone());
            let more = self.list(&mut &**tokens, &["done"], true).text;
            text = self.machine.made(text + &more);
        }
        self.list(tokens, &["done"], false);
        take(tokens, "done");
        Output::of(text)
    }

    fn simple(&mut self, tokens: &[Token], input: &str) -> Output {
        let assignments = tokens.iter().take_while(|token| token.is_assignment()).count();
        for token in &tokens[..assignments] {
            let Token::Word(parts) = token else { continue };
            let text: String = parts.iter().map(|part| self.text(part)).collect();
            self.variables.extend(text.split_once('=').map(|(name, value)| (name.into(), value.into())));
        }
        let words = self.words(&tokens[assignments..]);
        let output = self.execute(&words, input);
        if tokens.contains(&Token::Operator(">")) { Output::status(output.succeeds) } else { output }
    }

    fn words(&mut self, tokens: &[Token]) -> Vec<String> {
        let mut words = Vec::new();
        for token in tokens {
            let Token::Word(parts) = token else { continue };
            // Blanks that split are marked, so that quoted ones stay.
            let mut marked = String::new();
            for part in parts {
                let text = self.text(part);
                marked += &if part.is_split() { text.replace(char::is_whitespace, "\0") } else { text };
            }
            let is_pattern = parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('*')));
            let keeps_empty = !parts.iter().any(Part::is_split);
            for word in self.machine.made(marked).split('\0').filter(|word| keeps_empty || !word.is_empty()) {
                let found = if is_pattern { self.matches(word) } else { Vec::new() };
                words.extend(if found.is_empty() { vec![word.to_owned()] } else { found });
            }
        }
        words
    }

    fn matches(&mut self, pattern: &str) -> Vec<String> {
        let found = self.machine.glob(&absolute(&self.folder, pattern));
        let spelt =
            |path: String| if pattern.starts_with('/') { path } else { super::paths::relative(&self.folder, &path) };
        found.into_iter().map(spelt).collect()
    }

    fn text(&mut self, part: &Part) -> String {
        match part {
            Part::Bare(text) | Part::Quoted(text) => text.clone(),
            Part::Variable { name, .. } if name == "PWD" => self.folder.clone(),
            Part::Variable { name, .. } if name == "?" => self.variables.get(name).cloned().unwrap_or("0".into()),
            Part::Variable { name, .. } if !name.chars().all(|c| c.is_alphanumeric() || c == '_') => UNKNOWN.into(),
            Part::Variable { name, .. } => {
                self.variables.get(name).or(self.machine.environment.get(name)).cloned().unwrap_or_default()
            }
            Part::Command { script, .. } if script.starts_with('(') && !script.contains([';', '|', '&']) => {
                crate::lang::c::arithmetic(script).map_or(UNKNOWN.into(), |number| number.to_string())
            }
            Part::Command { script, .. } => {
                let folder = self.folder.clone();
                let output = self.run(script);
                self.folder = folder;
                output.text.trim_end_matches('\n').into()
            }
        }
    }

    /// Runs a tool that sees the shell's variables.
    fn start(&mut self, tool: impl FnOnce(&mut Machine, &str)) -> Output {
        let environment = &mut self.machine.environment;
        let set = |(name, value): (&String, &String)| (name.clone(), environment.insert(name.clone(), value.clone()));
        let hidden: Vec<_> = self.variables.iter().map(set).collect();
        tool(self.machine, &self.folder);
        for (name, value) in hidden {
            self.machine.environment.remove(&name);
            self.machine.environment.extend(value.map(|value| (name, value)));
        }
        Output::status(true)
    }

    /// One program, with no shell around it.
    pub fn execute(&mut self, words: &[String], input: &str) -> Output {
        let output = match words {
            [] => Output::status(true),
            [program, arguments @ ..] => self.program(program, arguments, input),
        };
        self.variables.insert("?".into(), u8::from(!output.succeeds).to_string());
        output
    }
}

fn take(tokens: &mut &[Token], word: &str) -> bool {
    let is_there = tokens.first().is_some_and(|first| first.is(word));
    *tokens = &tokens[usize::from(is_there)..];
    is_there
}
