//! Works out what bash would do, in every build at once. Each branch is followed under its condition.

#[cfg(test)]
mod against_bash;
mod arithmetic;
mod assign;
mod builtins;
mod conditional;
mod control;
mod expand;
mod following;
mod parameter;
mod pattern;
mod script;
mod shelf;
mod variables;

use std::{collections::BTreeMap, mem, sync::Arc};

use brush_parser::ast;
use foldhash::HashMap;
use typed_arena::Arena;

pub use conditional::comparison;
pub use pattern::{Pattern, regex};
pub use script::Script;
pub use variables::{Value, Variable};

use self::{following::Weight, variables::Variables};
use super::{
    Command, Condition, Place, Setting, Stage, Text, Via, Word,
    limits::{Budget, DEEPEST},
};
use crate::report::Why;

/// What surrounds a script: Portage, or nixpkgs' standard environment.
pub trait Host: Sized {
    /// Does what a command of the host's does, and says when it succeeds. `None` for any other command.
    fn run(shell: &mut Shell<Self>, command: &Command) -> Option<Condition>;

    /// Whether a function with this source may bear on the job. A long one that does not is not followed.
    fn cares_about(&self, _source: &Place) -> bool {
        true
    }

    /// Whether a text names what the job is about.
    fn is_on_topic(&self, _text: &str) -> bool {
        true
    }

    /// Even those that it does not care about.
    fn follows_short_functions(&self, _stage: Stage) -> bool {
        true
    }

    /// Sees each argument and each assigned value.
    fn observe(&mut self, _word: &Word) {}

    /// Sees each text that is assigned to a variable.
    fn observe_assignment(&mut self, _name: &str, _text: &Text) {}

    /// Whether a file is there, where the host can tell.
    fn has_file(&self, _path: &str) -> Option<bool> {
        None
    }

    /// The files that a glob matches, where the host can tell.
    fn glob(&self, _pattern: &str) -> Option<Vec<String>> {
        None
    }
}

pub struct Shell<'a, H> {
    pub host: H,
    /// The builds that get to the current command.
    pub when: Condition,
    pub stage: Stage,
    pub variables: Variables,
    pub commands: Vec<Command>,
    pub settings: Vec<Setting>,
    /// Whether it runs code that could not be read.
    pub is_partial: bool,
    /// The functions on the topic whose later calls were not followed, with where they are defined.
    pub repeats: BTreeMap<String, Option<Place>>,
    /// Whether any call on the topic was not.
    pub skips_topic: bool,
    pub budget: &'a Budget,
    /// Keeps scripts alive while their functions can be called.
    scripts: &'a Arena<Arc<Script>>,
    functions: HashMap<&'a str, Function<'a>>,
    frame: Frame,
    depth: usize,
    /// What was printed, if something captures it.
    output: Option<Text>,
    /// What a pipe or a here-document feeds to the current command.
    input: Option<Text>,
    subshell: Option<usize>,
    subshells: usize,
    last_status: Condition,
}

#[derive(Clone, Copy)]
struct Function<'a> {
    script: &'a Script,
    definition: &'a ast::FunctionDefinition,
    was_called: bool,
    weight: Option<Weight>,
    /// What its calls have cost so far.
    steps: usize,
}

/// The state of one call.
#[derive(Default)]
struct Frame {
    args: Vec<Word>,
    /// The builds that have returned, each with when that was a success.
    returns: Vec<(Condition, Condition)>,
    /// For each loop that is open, the builds that have left it, and those that have gone on to its next turn.
    loops: Vec<(Condition, Condition)>,
}

impl<'a, H: Host> Shell<'a, H> {
    pub fn new(host: H, scripts: &'a Arena<Arc<Script>>, budget: &'a Budget) -> Self {
        Self {
            host,
            when: Condition::Always,
            stage: Stage::Global,
            variables: Variables::default(),
            commands: Vec::new(),
            settings: Vec::new(),
            is_partial: false,
            repeats: BTreeMap::new(),
            skips_topic: false,
            budget,
            scripts,
            functions: HashMap::default(),
            frame: Frame::default(),
            depth: 0,
            output: None,
            input: None,
            subshell: None,
            subshells: 0,
            last_status: Condition::Always,
        }
    }

    /// Runs a file or a hook, which `return` ends.
    pub fn source(&mut self, script: Arc<Script>) -> Condition {
        let args = self.frame.args.clone();
        self.in_frame(args, |shell| shell.run_script(script))
    }

    fn run_script(&mut self, script: Arc<Script>) -> Condition {
        let script: &'a Script = self.scripts.alloc(script);
        let lists = &script.program.complete_commands;
        self.deeper(|shell| lists.iter().fold(Condition::Always, |_, list| shell.run_list(script, list)))
    }

    /// Runs a function, a builtin or a command of the host's, and says when it succeeds.
    pub fn call(&mut self, name: &str, args: Vec<Word>, place: Option<Place>) -> Condition {
        if let Some(function) = self.functions.get_mut(name) {
            function.was_called = true;
            let Function { script, definition, .. } = *function;
            if !self.follows_call(name, &args) {
                self.variables.has_gaps = true;
                self.skips_topic = self.skips_topic || self.weight(name).is_on_topic;
                return Condition::unknown(name);
            }
            let Some((script, body)) = script.body_of(definition) else {
                self.is_partial = true;
                return Condition::unknown(name);
            };
            let earlier_steps = self.budget.spent();
            self.variables.enter(false, &self.when);
            let status = self.in_frame(args, |shell| shell.run_compound(script, body));
            self.leave_scope();
            if let Some(function) = self.functions.get_mut(name) {
                function.steps += self.budget.spent() - earlier_steps;
            }
            return status;
        }
        let (when, stage, subshell) = (self.when.clone(), self.stage, self.subshell);
        let command = Command { name: name.into(), args, when, place, stage, subshell };
        self.deeper(|shell| shell.run_builtin(&command).unwrap_or_else(|| shell.run_foreign(command)))
    }

    /// Runs the command that `words` spell.
    pub fn call_words(&mut self, words: &[Word], place: Option<Place>) -> Condition {
        let Some((name, args)) = words.split_first() else { return Condition::Always };
        if let Some(name) = name.known().filter(|_| name.when.is_always()) {
            return self.under(&Condition::Always, |shell| shell.call(&name, args.to_vec(), place));
        }
        let mut status = Condition::Never;
        for (when, text) in name.text.alternatives().unwrap_or_default() {
            let when = when.and(&name.when);
            status = status
                .or(&when.and(&self.under(&when, |shell| shell.call(&text.flat(), args.to_vec(), place.clone()))));
        }
        status
    }

    fn run_foreign(&mut self, command: Command) -> Condition {
        const WORK_ON_TEXT: [&str; 6] = ["sed", "grep", "substituteInPlace", "has", "usev", "usex"];
        if !command.only_prints() && !WORK_ON_TEXT.contains(&command.name.trim_start_matches("multilib_native_")) {
            let words = command.args.iter().map(|word| word.clone().under(&self.when));
            self.settings
                .extend(Setting::in_force(words.flat_map(|word| Setting::from_argument(&word, command.stage))));
        }
        self.commands.push(command.clone());
        H::run(self, &command).unwrap_or_else(|| {
            let line: Vec<String> = command.args.iter().map(|word| word.text.flat()).collect();
            if self.output.is_some() && !command.only_prints() {
                let input = self.input.take().unwrap_or_default().flat();
                let label = [command.name.as_str(), &input, &line.join(" ")].join(" ");
                self.print(Text::unknown(Why::Output, label.trim_end()).at(command.place.as_ref()));
            }
            if command.only_prints() { Condition::Always } else { Condition::unknown((&command.name, line)) }
        })
    }

    /// Runs `work` for the builds that also meet `when`. Those that leave in it stay gone.
    pub fn under(&mut self, when: &Condition, work: impl FnOnce(&mut Self) -> Condition) -> Condition {
        let inside = self.when.and(when);
        if inside.is_never() {
            return Condition::Never;
        }
        let outside = mem::replace(&mut self.when, inside.clone());
        let status = work(self);
        self.when = if self.when == inside { outside } else { outside.and_not(when).or(&self.when) };
        status
    }

    fn deeper(&mut self, work: impl FnOnce(&mut Self) -> Condition) -> Condition {
        if self.depth >= 2 * DEEPEST {
            self.is_partial = true;
            return Condition::unknown("too deep");
        }
        self.depth += 1;
        let status = work(self);
        self.depth -= 1;
        status
    }

    fn in_frame(&mut self, args: Vec<Word>, work: impl FnOnce(&mut Self) -> Condition) -> Condition {
        let (caller, when) = (mem::replace(&mut self.frame, Frame { args, ..Frame::default() }), self.when.clone());
        let mut status = work(self);
        let frame = mem::replace(&mut self.frame, caller);
        if !frame.returns.is_empty() {
            let returned = frame.returns.iter().map(|(when, status)| when.and(status));
            status = Condition::any(returned).or(&self.when.and(&status)).within(&when);
        }
        self.when = when;
        status
    }

    pub fn in_subshell(&mut self, work: impl FnOnce(&mut Self) -> Condition) -> Condition {
        self.subshells += 1;
        let outer = self.subshell.replace(self.subshells);
        self.variables.enter(true, &self.when);
        let status = self.in_frame(self.frame.args.clone(), work);
        self.leave_scope();
        self.subshell = outer;
        status
    }

    /// What `work` prints.
    fn captured(&mut self, work: impl FnOnce(&mut Self) -> Condition) -> Text {
        let outer = self.output.replace(Text::default());
        self.last_status = self.in_subshell(work);
        mem::replace(&mut self.output, outer).unwrap_or_default().within(&self.when)
    }

    pub fn print(&mut self, text: Text) {
        if let Some(output) = self.output.as_mut().filter(|_| self.budget.spend_on(&text)) {
            output.push(text.under(&self.when));
        }
    }

    pub fn text_of(&self, name: &str) -> Text {
        match &self.variables.get(name).value {
            Value::Scalar(text) => text.within(&self.when),
            other => other.first().within(&self.when),
        }
    }

    pub fn set(&mut self, name: &str, text: Text) {
        self.variables.entry(name).set(Value::Scalar(text), &self.when);
    }

    /// Where the function is defined, if it is.
    pub fn function(&self, name: &str) -> Option<Option<Place>> {
        self.functions.get(name).map(|function| function.script.word(&function.definition.fname).place())
    }

    /// In order.
    pub fn uncalled_functions(&self) -> Vec<&'a str> {
        let uncalled = self.functions.iter().filter(|(_, function)| !function.was_called);
        let mut names: Vec<&str> = uncalled.map(|(name, _)| *name).collect();
        names.sort_unstable();
        names
    }

    pub fn is_uncalled(&self, name: &str) -> bool {
        self.functions.get(name).is_some_and(|function| !function.was_called)
    }

    fn leave_scope(&mut self) {
        let variables = self.variables.leave();
        self.record(variables);
    }

    /// Notes what variables hold in the end. Values that they had on the way reach no build.
    pub fn record(&mut self, variables: BTreeMap<String, Variable>) {
        for (name, Variable { value, assigned, exported, place, scope }) in variables {
            match value {
                Value::Array(words) => {
                    let settings = words.iter().flat_map(|word| Setting::from_argument(word, self.stage));
                    let settings = Setting::in_force(settings).into_iter();
                    self.settings.extend(settings.map(|setting| Setting { when: setting.when.and(&scope), ..setting }));
                }
                Value::Scalar(text) if !assigned.is_never() && name.contains(|c: char| c.is_ascii_uppercase()) => {
                    let via = if exported.is_never() { Via::Unexported } else { Via::Environment };
                    let (value, stage) = (text.within(&assigned.and(&scope)), self.stage);
                    self.settings.extend(
                        Setting { name, value, via, when: assigned.and(&scope), place, stage, cut: None }.with_nested(),
                    );
                }
                _ => {}
            }
        }
    }
}
