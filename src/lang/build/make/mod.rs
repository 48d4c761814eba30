//! Reads a makefile as GNU make does, and follows its rules to the compilers.

mod expand;
mod functions;
mod read;
mod rules;
mod templates;

use std::{collections::BTreeMap, rc::Rc};

use foldhash::{HashMap, HashSet};

pub use templates::is_template;

use self::{read::Assignment, rules::Rule};
use super::{
    InstallRule, KnobKind, UNKNOWN,
    machine::Machine,
    paths::{PREFIX, absolute},
    top_files,
};
use crate::{facts::upstream::BuildSystem, report::Why};

struct Make<'m, 'a> {
    machine: &'m mut Machine<'a>,
    folder: String,
    variables: HashMap<String, Variable>,
    /// `None` once all are.
    exported: Option<HashSet<String>>,
    rules: Vec<Rule>,
    /// The positions of each target's rules.
    by_target: HashMap<String, Vec<usize>>,
    /// Each with the target, or the pattern of targets, that it is for.
    specific: Vec<(String, Assignment)>,
    default_goal: Option<String>,
    search_folders: Vec<String>,
    made: HashSet<String>,
    /// Whether a configure script has yet to fill it in.
    is_template: bool,
}

#[derive(Clone)]
struct Variable {
    text: Rc<str>,
    /// Whether `text` is expanded at each use.
    is_recursive: bool,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Origin {
    Default,
    Environment,
    File,
    #[strum(to_string = "command line")]
    CommandLine,
    Override,
}

/// One call of make.
#[derive(Default)]
struct Invocation {
    folder: String,
    file: Option<String>,
    goals: Vec<String>,
    arguments: BTreeMap<String, String>,
    environment: BTreeMap<String, String>,
}

const BUILT_IN: [(&str, &str); 10] = [
    ("CC", "cc"),
    ("CXX", "g++"),
    ("AR", "ar"),
    ("RM", "rm -f"),
    ("MAKE", "make"),
    ("SHELL", "/bin/sh"),
    ("COMPILE.c", "$(CC) $(CFLAGS) $(CPPFLAGS) -c"),
    ("COMPILE.cc", "$(CXX) $(CXXFLAGS) $(CPPFLAGS) -c"),
    ("LINK.c", "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS)"),
    ("LINK.cc", "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS)"),
];

pub fn read(machine: &mut Machine) {
    let setup = machine.setup;
    let invocation = Invocation {
        folder: machine.folder.clone(),
        goals: setup.goals.clone(),
        arguments: setup.options.clone(),
        environment: setup.environment.clone(),
        ..Invocation::default()
    };
    if let Some(mut make) = Make::run(machine, invocation) {
        make.describe();
        make.offer_targets();
    }
}

/// make as another program calls it.
pub fn call(machine: &mut Machine, folder: &str, words: &[String]) {
    let (arguments, environment) = (machine.make_arguments.clone(), machine.environment.clone());
    let invocation = Invocation { folder: folder.into(), arguments, environment, ..Invocation::default() };
    let invocation = invocation.with_words(words);
    // What CMake's own makefiles build has been counted.
    if machine.configured.contains(&invocation.folder) || !machine.enter() {
        return;
    }
    let (place, arguments) = (machine.place.clone(), machine.make_arguments.clone());
    Make::run(machine, invocation);
    (machine.place, machine.make_arguments) = (place, arguments);
    machine.leave();
}

impl<'m, 'a> Make<'m, 'a> {
    fn run(machine: &'m mut Machine<'a>, invocation: Invocation) -> Option<Self> {
        let Invocation { folder, file, mut goals, arguments, environment } = invocation;
        let names = file.as_deref().map_or(top_files(BuildSystem::Make).to_vec(), |file| vec![file]);
        let Some(file) = names.iter().map(|name| absolute(&folder, name)).find(|path| machine.is_file(path)) else {
            machine
                .unread(format!("the makefile of {}", super::in_source(&folder).unwrap_or(&folder)), Why::NotInSource);
            return None;
        };
        let built_in = BUILT_IN.map(|(name, text)| (name.to_owned(), text.to_owned())).into_iter();
        let built_in = built_in.chain(
            [("CURDIR", folder.clone()), ("PWD", folder.clone()), ("MAKECMDGOALS", goals.join(" "))]
                .map(|(name, text)| (name.into(), text)),
        );
        let layers = [
            (built_in.collect(), Origin::Default),
            (environment, Origin::Environment),
            (arguments.clone(), Origin::CommandLine),
        ];
        let variables = layers.into_iter().flat_map(|(layer, origin): (BTreeMap<_, _>, _)| {
            layer
                .into_iter()
                .map(move |(name, text)| (name, Variable { text: text.into(), is_recursive: true, origin }))
        });
        machine.make_arguments = arguments;
        let mut make = Self {
            machine,
            folder,
            variables: variables.collect(),
            exported: Some(HashSet::default()),
            rules: Vec::new(),
            by_target: HashMap::default(),
            specific: Vec::new(),
            default_goal: None,
            search_folders: Vec::new(),
            made: HashSet::default(),
            is_template: is_template(&file),
        };
        if make.is_template {
            make.configure();
        }
        make.read_file(&file);
        let listed = make.value("VPATH");
        make.search_folders.extend(listed.split([':', ' ']).map(Into::into));
        if file.ends_with(".am") {
            make.make_listed();
        } else if goals.is_empty() {
            goals.extend(
                Some(make.value(".DEFAULT_GOAL")).filter(|goal| !goal.is_empty()).or(make.default_goal.clone()),
            );
        }
        goals.iter().for_each(|goal| make.make(goal.trim()));
        Some(make)
    }

    fn offer_targets(&mut self) {
        const CHORES: [&str; 8] = ["clean", "install", "dist", "help", "run", "debug", "format", "prof"];
        let is_goal = |name: &&String| {
            !name.contains('.') && !self.made.contains(*name) && !CHORES.iter().any(|chore| name.contains(chore))
        };
        if let Some(rule) = self.rules_of("run").first().filter(|_| self.default_goal.as_deref() == Some("run")) {
            let goal =
                rule.prerequisites.first().map(|name| super::Said { text: name.clone(), place: rule.place.clone() });
            self.machine.build.goal_before_run = goal;
        }
        for rule in &self.rules {
            self.machine.place = rule.place.clone();
            rule.targets.iter().filter(is_goal).for_each(|name| self.machine.knob(name, KnobKind::Target, ""));
        }
    }

    /// The version, and whether the install rule puts things where it is told to.
    fn describe(&mut self) {
        self.machine.build.about.version =
            self.variables.contains_key("VERSION").then(|| self.value("VERSION")).and_then(|text| {
                let place = self.machine.build.written(|step| step.starts_with("VERSION").then_some(0..step.len()))?;
                (!text.contains(UNKNOWN)).then(|| super::Said { text: text.trim().into(), place })
            });
        let Some(place) = self.rules_of("install").first().map(|rule| rule.place.clone()) else { return };
        const DESTDIR: &str = "/.image";
        self.set("PREFIX", PREFIX, Origin::Override);
        self.set("DESTDIR", DESTDIR, Origin::Override);
        let mut targets = vec!["install".to_owned()];
        targets.extend(self.rules_of("install").iter().flat_map(|rule| rule.prerequisites.clone()));
        let lines: Vec<String> = targets
            .iter()
            .flat_map(|target| self.rules_of(target))
            .flat_map(|rule| rule.recipe.clone())
            .map(|line| line.text)
            .collect();
        // What the rule would do is not part of the build.
        let build = std::mem::take(&mut self.machine.build);
        let text: String = lines.iter().map(|line| self.expand(line) + "\n").collect();
        let passes_on = text.contains("make ");
        // An image starts empty.
        let makes_folders = ["mkdir", " -d", " -D"].iter().any(|word| text.contains(word));
        let rule = InstallRule {
            place,
            heeds_prefix: text.contains(PREFIX) && makes_folders || passes_on,
            heeds_destdir: text.contains(DESTDIR),
        };
        self.machine.build = super::Build { install: Some(rule), ..build };
    }
}

impl Invocation {
    fn with_words(mut self, words: &[String]) -> Self {
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let mut value = |option: &str| {
                word.strip_prefix(option).and_then(|joined| if joined.is_empty() { words.next() } else { Some(joined) })
            };
            if let Some(folder) = value("-C").or(word.strip_prefix("--directory=")) {
                self.folder = absolute(&self.folder, folder);
            } else if let Some(file) = value("-f") {
                self.file = Some(file.into());
            } else if let Some((name, text)) = word.split_once('=') {
                self.arguments.insert(name.into(), text.into());
            } else if !word.starts_with('-') && word.parse::<u32>().is_err() {
                self.goals.push(word.into());
            }
        }
        self
    }
}

/// What `%` stands for, if `name` fits the pattern.
fn stem<'n>(pattern: &str, name: &'n str) -> Option<&'n str> {
    match pattern.split_once('%') {
        Some((start, end)) => name.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == name).then_some(""),
    }
}

/// Where `text` has one of `wanted` outside every `$(...)`.
fn find_outside(text: &str, wanted: &[char]) -> Option<usize> {
    let mut depth = 0_usize;
    text.find(|c| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' if depth > 0 => {
                depth -= 1;
                return false;
            }
            _ => {}
        }
        depth == 0 && wanted.contains(&c)
    })
}
