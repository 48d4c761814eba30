//! One run of CMake: the packager's own, or one that another build starts.

use std::collections::BTreeMap;

use crate::lang::build::{
    UNKNOWN,
    machine::Machine,
    paths::{BUILD, absolute},
};

pub struct Invocation {
    pub source: String,
    pub binary: String,
    pub definitions: BTreeMap<String, String>,
    /// Whether the packager's options and targets go to it. Otherwise only the environment does.
    pub is_packagers: bool,
}

impl Invocation {
    /// What another build starts in `source`.
    pub fn nested(source: &str) -> Self {
        Self { source: source.into(), binary: BUILD.into(), definitions: BTreeMap::new(), is_packagers: false }
    }

    /// `None` if the command line configures nothing.
    pub fn of_command_line(words: &[String], folder: &str) -> Option<Self> {
        const OTHER_MODES: [&str; 6] = ["--build", "--install", "--version", "--help", "-E", "-P"];
        let configures = !words.iter().any(|word| OTHER_MODES.contains(&word.as_str()));
        configures.then(|| Self { binary: folder.into(), ..Self::nested(folder) }.with_words(words, folder))
    }

    pub fn with_words(mut self, words: &[String], folder: &str) -> Self {
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let Some((option, joined)) = word.split_at_checked(2).filter(|_| word.starts_with('-')) else {
                if !word.is_empty() && !word.contains(UNKNOWN) {
                    self.source = absolute(folder, word);
                }
                continue;
            };
            let takes_next = joined.is_empty() && ["-S", "-B", "-D", "-G", "-A", "-T", "-C", "-U"].contains(&option);
            let value = if takes_next { words.next().unwrap_or_default() } else { joined };
            match (option, value.split_once('=')) {
                ("-S" | "-H", _) => self.source = absolute(folder, value),
                ("-B", _) => self.binary = absolute(folder, value),
                ("-D", Some((name, text))) => self.define(name.split(':').next().unwrap_or(name), text),
                _ => {}
            }
        }
        self
    }

    pub fn define(&mut self, name: &str, text: &str) {
        self.definitions.insert(name.into(), text.into());
    }

    /// Configures and builds.
    pub fn run(self, machine: &mut Machine) {
        if !machine.configured.insert(self.binary.clone()) || !machine.enter() {
            return;
        }
        let (place, environment) = (machine.place.clone(), machine.environment.clone());
        super::configure(machine, self);
        (machine.place, machine.environment) = (place, environment);
        machine.leave();
    }
}
