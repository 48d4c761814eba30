//! Targets, and the properties of targets and folders.

use std::collections::BTreeMap;

use super::{Cmake, after, before, has, items, section};
use crate::lang::{Place, build::sh::split_words};

pub type Properties = BTreeMap<String, String>;

#[derive(Default, Clone)]
pub struct Directory {
    /// `subdirs` reads them once the folder's own file has ended.
    pub deferred: Vec<String>,
    pub source: String,
    pub binary: String,
    /// What its targets and its folders start with.
    pub properties: Properties,
    /// The variables that count as they are at its end.
    pub last_values: Properties,
    pub is_excluded: bool,
}

pub struct Target {
    pub kind: Kind,
    pub directory: usize,
    pub properties: Properties,
    /// nvcc and its flags, if FindCUDA builds it.
    pub find_cuda: Option<(String, Vec<String>)>,
    pub is_excluded: bool,
    pub place: Place,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Program,
    Shared,
    Static,
    Objects,
    Alias(String),
    /// It builds nothing.
    Interface,
}

/// A new target takes each from the variable `CMAKE_` + its name.
const INHERITED: [&str; 6] = [
    "CUDA_ARCHITECTURES",
    "CUDA_STANDARD",
    "CXX_STANDARD",
    "RUNTIME_OUTPUT_DIRECTORY",
    "LIBRARY_OUTPUT_DIRECTORY",
    "ARCHIVE_OUTPUT_DIRECTORY",
];
const MODIFIERS: [&str; 12] = [
    "STATIC",
    "SHARED",
    "MODULE",
    "OBJECT",
    "INTERFACE",
    "IMPORTED",
    "GLOBAL",
    "UNKNOWN",
    "WIN32",
    "MACOSX_BUNDLE",
    "EXCLUDE_FROM_ALL",
    "NO_EXTRAS",
];

fn append(properties: &mut Properties, name: &str, values: &[String]) {
    let list = properties.entry(name.into()).or_default();
    for value in values {
        list.extend([if list.is_empty() { "" } else { ";" }, value]);
    }
}

impl Cmake<'_, '_> {
    pub(super) fn target_command(&mut self, command: &str, words: &[String]) -> Option<()> {
        match (command, words) {
            ("add_library" | "add_executable", [name, keyword, real]) if keyword == "ALIAS" => {
                self.add_target(name, Kind::Alias(real.clone()), &[])
            }
            ("add_library" | "add_executable", [name, rest @ ..])
                if has(rest, "IMPORTED") || has(rest, "INTERFACE") =>
            {
                self.add_target(name, Kind::Interface, &[])
            }
            ("add_executable", [name, rest @ ..]) => self.add_target(name, Kind::Program, rest),
            ("add_library", [name, rest @ ..]) => {
                let kind = self.kind_of_library(rest);
                self.add_target(name, kind, rest);
            }
            // Those of pybind11, SWIG and other packages. FindCUDA's do more.
            (_, [name, rest @ ..])
                if ["_add_library", "_add_module"].iter().any(|end| command.ends_with(end))
                    && !command.starts_with("cuda_") =>
            {
                self.add_target(name, Kind::Shared, rest)
            }
            ("target_sources", _) => self.add_to_target("SOURCES", words),
            ("target_include_directories", _) => self.add_to_target("INCLUDE_DIRECTORIES", words),
            ("target_link_libraries", _) => self.add_to_target("LINK_LIBRARIES", words),
            (
                "target_compile_options"
                | "target_compile_definitions"
                | "target_compile_features"
                | "target_link_options",
                _,
            ) => {
                self.add_to_target(&command["target_".len()..].to_uppercase(), words);
            }
            ("add_compile_options" | "add_compile_definitions" | "add_link_options", _) => {
                self.add_to_directory(&command["add_".len()..].to_uppercase(), words)
            }
            ("link_libraries", _) => self.add_to_directory("LINK_LIBRARIES", words),
            ("include_directories", _) => self.add_to_directory("INCLUDE_DIRECTORIES", &self.paths(words)),
            ("add_definitions", _) => {
                let flags = words.iter().flat_map(|line| split_words(line));
                let (definitions, options): (Vec<_>, Vec<_>) = flags.partition(|flag| flag.starts_with("-D"));
                self.add_to_directory("COMPILE_DEFINITIONS", &definitions);
                self.add_to_directory("COMPILE_OPTIONS", &options);
            }
            ("set_target_properties" | "set_source_files_properties", _) => {
                let scope = if command == "set_target_properties" { "TARGET" } else { "SOURCE" };
                for pair in section(words, "PROPERTIES", &[]).chunks_exact(2) {
                    before(words, &["PROPERTIES"])
                        .iter()
                        .for_each(|owner| *self.property(scope, owner, &pair[0]) = pair[1].clone());
                }
            }
            ("set_property", [scope, rest @ ..]) => self.set_property(scope, rest)?,
            ("get_target_property", [output, target, name]) => {
                let value = Some(self.property("TARGET", target, name).clone()).filter(|value| !value.is_empty());
                self.set(output, &value.unwrap_or(format!("{output}-NOTFOUND")));
            }
            ("get_property", [output, scope, rest @ ..]) => {
                let (owner, name) = (before(rest, &["PROPERTY"]).concat(), section(rest, "PROPERTY", &[]).first()?);
                let value = self.property(scope, &owner, name).clone();
                if has(rest, "SET") { self.set_truth(output, !value.is_empty()) } else { self.set(output, &value) }
            }
            ("get_directory_property" | "get_cmake_property" | "get_source_file_property", [output, ..]) => {
                self.set_unknown(output)
            }
            _ => return None,
        }
        Some(())
    }

    /// A command of another package that is given .cu files most likely makes a target of them.
    pub(super) fn foreign_command(&mut self, words: &[String]) {
        let has_package = self.machine.build.packages.iter().any(|package| package.name.text != "CUDA");
        let has_kernels = words.iter().flat_map(|word| items(word)).any(|file| file.ends_with(".cu"));
        let name = after(words, "NAME").or(after(words, "TARGET")).or(words.first().map(String::as_str));
        if let Some(name) = name.filter(|name| has_package && has_kernels && !self.targets.contains_key(*name))
            && self.machine.guess(true)
        {
            self.add_target(name, Kind::Objects, words);
        }
    }

    /// Those with `::` that the project does not make come from packages.
    pub(super) fn has_target(&mut self, name: &str) -> bool {
        match name.split_once("::") {
            _ if self.targets.contains_key(name) => true,
            Some(("CUDA", _)) => self.lookup("CUDAToolkit_FOUND").is_some(),
            Some((package, _)) => self.holds_text(&format!("{package}_FOUND")),
            None => false,
        }
    }

    fn kind_of_library(&mut self, words: &[String]) -> Kind {
        match words.first().map(String::as_str) {
            Some("OBJECT") => Kind::Objects,
            Some("STATIC") => Kind::Static,
            Some("SHARED" | "MODULE") => Kind::Shared,
            _ if self.holds_text("BUILD_SHARED_LIBS") => Kind::Shared,
            _ => {
                self.machine.build.untyped_library.get_or_insert(self.machine.place.clone());
                Kind::Static
            }
        }
    }

    pub(super) fn add_target(&mut self, name: &str, kind: Kind, words: &[String]) {
        let directory = &self.directories[self.directory];
        let mut properties = directory.properties.clone();
        self.machine.spend(properties.values().map(String::len).sum::<usize>() / 64);
        properties.extend(
            INHERITED.iter().filter_map(|name| Some((name.to_string(), self.lookup(&format!("CMAKE_{name}"))?.into()))),
        );
        let sources: Vec<String> = words.iter().filter(|word| !MODIFIERS.contains(&word.as_str())).cloned().collect();
        append(&mut properties, "SOURCES", &self.paths(&sources));
        let is_excluded = directory.is_excluded || has(words, "EXCLUDE_FROM_ALL");
        let place = self.machine.place.clone();
        self.targets.insert(
            name.into(),
            Target { kind, directory: self.directory, properties, find_cuda: None, is_excluded, place },
        );
    }

    /// A generator expression keeps its own paths.
    fn paths(&self, words: &[String]) -> Vec<String> {
        let all =
            words.iter().flat_map(|word| items(word)).filter(|word| !["SYSTEM", "BEFORE", "AFTER"].contains(word));
        all.map(|word| if word.contains(['<', '>']) { word.into() } else { self.path(word) }).collect()
    }

    fn add_to_target(&mut self, property: &str, words: &[String]) {
        let [name, words @ ..] = words else { return };
        let (mut is_own, mut is_passed_on) = (true, true);
        for word in words {
            match word.as_str() {
                "PRIVATE" | "PUBLIC" | "INTERFACE" => (is_own, is_passed_on) = (word != "INTERFACE", word != "PRIVATE"),
                "BEFORE" | "debug" | "optimized" | "general" | "LINK_PUBLIC" | "LINK_PRIVATE" => {}
                _ => {
                    let word = std::slice::from_ref(word);
                    let values = if ["SOURCES", "INCLUDE_DIRECTORIES"].contains(&property) {
                        self.paths(word)
                    } else {
                        word.into()
                    };
                    let Some(target) = self.targets.get_mut(name) else { return };
                    let names = [(is_own, property.to_owned()), (is_passed_on, format!("INTERFACE_{property}"))];
                    names
                        .iter()
                        .filter(|(is_wanted, _)| *is_wanted)
                        .for_each(|(_, name)| append(&mut target.properties, name, &values));
                }
            }
        }
    }

    /// Folders of headers and definitions reach the targets that the folder has already too.
    fn add_to_directory(&mut self, property: &str, values: &[String]) {
        append(&mut self.directories[self.directory].properties, property, values);
        if ["INCLUDE_DIRECTORIES", "COMPILE_DEFINITIONS"].contains(&property)
            && self.machine.spend(self.targets.len() * values.len() / 16)
        {
            let own = self.targets.values_mut().filter(|target| target.directory == self.directory);
            own.for_each(|target| append(&mut target.properties, property, values));
        }
    }

    fn set_property(&mut self, scope: &str, words: &[String]) -> Option<()> {
        let [name, values @ ..] = section(words, "PROPERTY", &[]) else { return None };
        let (owners, nobody) = (before(words, &["PROPERTY", "APPEND", "APPEND_STRING"]), [String::new()]);
        for owner in if owners.is_empty() { &nobody } else { owners } {
            let old = self.property(scope, owner, name).clone();
            let new = match () {
                _ if has(words, "APPEND") && !old.is_empty() => format!("{old};{}", values.join(";")),
                _ if has(words, "APPEND_STRING") => old + &values.join(";"),
                _ => values.join(";"),
            };
            *self.property(scope, owner, name) = self.machine.made(new);
        }
        Some(())
    }

    fn property(&mut self, scope: &str, owner: &str, name: &str) -> &mut String {
        let key = if scope == "SOURCE" { self.path(owner) } else { format!("{scope} {owner}") };
        match (scope, self.targets.get_mut(owner)) {
            ("TARGET", Some(target)) => target.properties.entry(name.into()).or_default(),
            ("DIRECTORY", _) => self.directories[self.directory].properties.entry(name.into()).or_default(),
            _ => self.properties.entry((key, name.into())).or_default(),
        }
    }

    pub(super) fn close_directory(&mut self) {
        let flags = ["C", "CXX", "CUDA"]
            .into_iter()
            .flat_map(|language| [format!("CMAKE_{language}_FLAGS"), format!("CMAKE_{language}_FLAGS_RELEASE")]);
        let names = flags.chain(
            ["CMAKE_CUDA_COMPILER", "CMAKE_EXE_LINKER_FLAGS", "EXECUTABLE_OUTPUT_PATH", "LIBRARY_OUTPUT_PATH"]
                .map(Into::into),
        );
        self.directories[self.directory].last_values =
            names.map(|name| (name.clone(), self.value(&name).into())).collect();
    }
}
