//! From targets to calls of compilers, as CMake's generators make them.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Cmake,
    condition::{compare, constant},
    items,
    targets::{Kind, Target},
};
use crate::lang::{
    build::{
        KnobKind, Language, UNKNOWN,
        paths::{TOOLKIT, absolute},
        sh::split_words,
    },
    limits::DEEPEST,
};

type Targets = BTreeMap<String, Target>;

/// A target, and those that it takes settings from.
struct Built<'t> {
    name: &'t str,
    target: &'t Target,
    linked: Vec<&'t Target>,
}

impl Cmake<'_, '_> {
    pub(super) fn generate(&mut self) {
        let targets = std::mem::take(&mut self.targets);
        let is_default =
            |target: &Target| !target.is_excluded && constant(target.property("EXCLUDE_FROM_ALL")) != Some(true);
        for (name, target) in &targets {
            if !is_default(target) && items(target.property("SOURCES")).any(|file| file.ends_with(".cu")) {
                self.machine.place = target.place.clone();
                self.offer(name, KnobKind::Target, "");
            }
        }
        let goals = if self.invocation.is_packagers { &self.machine.setup.goals[..] } else { &[] };
        let wanted = targets
            .iter()
            .filter(|(name, target)| if goals.is_empty() { is_default(target) } else { goals.contains(name) });
        let (mut open, mut done): (Vec<&str>, _) = (wanted.map(|(name, _)| name.as_str()).collect(), BTreeSet::new());
        open.reverse();
        while let Some((name, target)) = open.pop().and_then(|name| targets.get_key_value(name)) {
            if !done.insert(name) || matches!(target.kind, Kind::Alias(_) | Kind::Interface) {
                continue;
            }
            self.machine.place = target.place.clone();
            let linked = self.link_closure(target, &targets);
            self.build_target(&Built { name, target, linked: linked.iter().map(|name| &targets[*name]).collect() });
            open.extend(linked);
        }
    }

    /// The project's own targets that it links. The other libraries are noted.
    fn link_closure<'t>(&mut self, target: &Target, targets: &'t Targets) -> BTreeSet<&'t str> {
        let (mut open, mut own) = (vec![evaluated(target.property("LINK_LIBRARIES"), "")], BTreeSet::new());
        while let Some(list) = open.pop().filter(|list| self.machine.spend(1 + list.len() / 64)) {
            for library in items(&list) {
                match targets.get_key_value(library) {
                    Some((name, _)) if !own.insert(name.as_str()) => {}
                    Some((_, Target { kind: Kind::Alias(real), .. })) => open.push(real.clone()),
                    Some((_, linked)) => open.push(evaluated(linked.property("INTERFACE_LINK_LIBRARIES"), "")),
                    None => match library.split_once("::") {
                        Some(("CUDA", "cuda_driver")) => self.machine.link("cuda"),
                        Some(("CUDA", name)) => self.machine.link(name),
                        Some(_) => {}
                        None => library.split_whitespace().for_each(|word| self.machine.link(word)),
                    },
                }
            }
        }
        own
    }

    fn build_target(&mut self, built: &Built) {
        let directory = self.directories[built.target.directory].clone();
        let sources: Vec<String> =
            built.list("SOURCES", "").iter().map(|file| absolute(&directory.source, file)).collect();
        for (language, name) in [(Language::Cuda, "CUDA"), (Language::Cxx, "CXX"), (Language::C, "C")] {
            let files: Vec<String> =
                sources.iter().filter(|file| self.language_of(file) == Some(language)).cloned().collect();
            if files.is_empty() {
                continue;
            }
            let (program, mut flags) = match &built.target.find_cuda {
                Some(call) if language == Language::Cuda => call.clone(),
                _ if language == Language::Cuda && !self.has_cuda => continue,
                _ => built.call(name, &directory.last_values),
            };
            flags.extend(
                built
                    .list("COMPILE_DEFINITIONS", name)
                    .iter()
                    .map(|macro_| format!("-D{}", macro_.trim_start_matches("-D"))),
            );
            flags.extend(
                built
                    .list("INCLUDE_DIRECTORIES", name)
                    .iter()
                    .map(|folder| format!("-I{}", absolute(&directory.source, folder))),
            );
            self.machine.compile(&program, language, &directory.binary, &flags, &files);
        }
        let link_flags = [
            &directory.last_values["CMAKE_EXE_LINKER_FLAGS"],
            &directory.last_values["CMAKE_CUDA_FLAGS"],
            &directory.last_values["CMAKE_CXX_FLAGS"],
        ];
        let link_flags =
            link_flags.into_iter().flat_map(|line| split_words(line)).chain(built.list("LINK_OPTIONS", ""));
        link_flags
            .filter(|flag| flag.starts_with("-l") && flag != "-lineinfo")
            .for_each(|flag| self.machine.link(&flag));
        if let Some((folder, file)) = built.output(&directory.last_values) {
            self.machine
                .produce(&absolute(&absolute(&directory.binary, &folder), &file), built.target.kind == Kind::Program);
        }
    }

    fn language_of(&self, file: &str) -> Option<Language> {
        let property = |name: &str| self.properties.get(&(file.to_owned(), name.to_owned())).map(String::as_str);
        match (property("LANGUAGE"), property("CUDA_SOURCE_PROPERTY_FORMAT")) {
            _ if property("HEADER_FILE_ONLY").and_then(constant) == Some(true) => None,
            (Some("CUDA"), _) | (_, Some(_)) => Some(Language::Cuda),
            (Some("CXX"), _) => Some(Language::Cxx),
            (Some("C"), _) => Some(Language::C),
            (Some(_), _) => None,
            (None, _) => Language::of(file),
        }
    }
}

impl Target {
    fn property(&self, name: &str) -> &str {
        self.properties.get(name).map_or("", String::as_str)
    }
}

impl Built<'_> {
    /// Its own values of a property, and those that its libraries pass on.
    fn list(&self, property: &str, language: &str) -> Vec<String> {
        let passed_on = format!("INTERFACE_{property}");
        let lists = [self.target.property(property)]
            .into_iter()
            .chain(self.linked.iter().map(|other| other.property(&passed_on)));
        lists.flat_map(|list| items(&evaluated(list, language)).map(String::from).collect::<Vec<_>>()).collect()
    }

    fn call(&self, language: &str, variables: &BTreeMap<String, String>) -> (String, Vec<String>) {
        let lines = ["", "_RELEASE"].map(|kind| variables[&format!("CMAKE_{language}_FLAGS{kind}")].as_str());
        let mut flags: Vec<String> =
            lines.into_iter().chain([self.target.property("COMPILE_FLAGS")]).flat_map(split_words).collect();
        if language == "CUDA" {
            flags.extend(items(self.target.property("CUDA_ARCHITECTURES")).filter_map(architecture_flag));
        }
        flags.extend(self.standard(language).map(|year| format!("-std=c++{year}")));
        for option in self.list("COMPILE_OPTIONS", language) {
            flags.extend(split_words(option.trim_start_matches("SHELL:")));
        }
        let program = match (language, variables["CMAKE_CUDA_COMPILER"].as_str()) {
            ("CUDA", "") => format!("{TOOLKIT}/bin/nvcc"),
            ("CUDA", named) => named.into(),
            _ => "c++".into(),
        };
        (program, flags)
    }

    /// CUDA takes C++'s standard if it has none. A feature only ever raises it.
    fn standard(&self, language: &str) -> Option<u32> {
        let year = |language| {
            self.target.property(&format!("{language}_STANDARD")).parse::<u32>().ok().filter(|&year| year != 98)
        };
        let set = year(language).or(year("CXX")).filter(|_| language != "C")?;
        let features = self.list("COMPILE_FEATURES", language);
        features
            .iter()
            .filter_map(|feature| feature.split_once("_std_")?.1.parse().ok())
            .filter(|&year| year < 90)
            .chain([set])
            .max()
    }

    /// Its folder and its file.
    fn output(&self, variables: &BTreeMap<String, String>) -> Option<(String, String)> {
        let (property, variable, start, end) = match self.target.kind {
            Kind::Program => ("RUNTIME_OUTPUT_DIRECTORY", "EXECUTABLE_OUTPUT_PATH", "", ""),
            Kind::Shared => ("LIBRARY_OUTPUT_DIRECTORY", "LIBRARY_OUTPUT_PATH", "lib", ".so"),
            Kind::Static => ("ARCHIVE_OUTPUT_DIRECTORY", "LIBRARY_OUTPUT_PATH", "lib", ".a"),
            _ => return None,
        };
        let own = |name, default: &str| evaluated(self.target.properties.get(name).map_or(default, String::as_str), "");
        Some((
            own(property, &variables[variable]),
            own("PREFIX", start) + &own("OUTPUT_NAME", self.name) + &own("SUFFIX", end),
        ))
    }
}

fn architecture_flag(item: &str) -> Option<String> {
    let codes = match item.rsplit_once('-') {
        _ if constant(item) == Some(false) => return None,
        _ if ["native", "all", "all-major"].contains(&item) => return Some(format!("-arch={item}")),
        Some((arch, "real")) => format!("{arch},code=[sm_{arch}]"),
        Some((arch, "virtual")) => format!("{arch},code=[compute_{arch}]"),
        _ => format!("{item},code=[compute_{item},sm_{item}]"),
    };
    Some(format!("--generate-code=arch=compute_{codes}"))
}

/// `text` with its generator expressions worked out for a language.
fn evaluated(text: &str, language: &str) -> String {
    // The text so far, and then each expression that is open. Commas that part arguments become NULs.
    let (mut open, mut chars) = (vec![String::new()], text.chars().peekable());
    while let Some(c) = chars.next() {
        let piece = match c {
            '$' if open.len() < DEEPEST && chars.next_if_eq(&'<').is_some() => {
                open.push(String::new());
                continue;
            }
            '>' if open.len() > 1 => expression(&open.pop().unwrap_or_default(), language),
            ',' if open.len() > 1 => "\0".into(),
            _ => {
                open.last_mut().into_iter().for_each(|text| text.push(c));
                continue;
            }
        };
        open.last_mut().into_iter().for_each(|text| *text += &piece);
    }
    open.concat()
}

fn expression(inside: &str, language: &str) -> String {
    let (head, rest) = inside.split_once(':').unwrap_or((inside, ""));
    let arguments: Vec<&str> = rest.split('\0').collect();
    let is_or_names =
        |own: &str| if rest.is_empty() { own.into() } else { u8::from(arguments.contains(&own)).to_string() };
    let compiler = |language| if language == "CUDA" { "NVIDIA" } else { "GNU" };
    let holds = match (head, &arguments[..]) {
        ("1" | "BUILD_INTERFACE" | "BUILD_LOCAL_INTERFACE" | "LINK_ONLY", _) => return arguments.join(","),
        ("0" | "INSTALL_INTERFACE" | "TARGET_OBJECTS" | "DEVICE_LINK", _) => return String::new(),
        ("IF", [condition @ ("0" | "1"), then, otherwise]) => {
            return if *condition == "1" { then } else { otherwise }.to_string();
        }
        ("COMPILE_LANGUAGE" | "LINK_LANGUAGE", _) => return is_or_names(language),
        ("CONFIG", _) => return is_or_names("Release"),
        ("PLATFORM_ID", _) => return is_or_names("Linux"),
        ("C_COMPILER_ID" | "CXX_COMPILER_ID" | "CUDA_COMPILER_ID", _) => {
            return is_or_names(compiler(head.trim_end_matches("_COMPILER_ID")));
        }
        ("COMMA", _) => return ",".into(),
        ("SEMICOLON", _) => return ";".into(),
        _ if rest.contains(UNKNOWN) => None,
        ("COMPILE_LANG_AND_ID", [wanted, compilers @ ..]) => {
            Some(*wanted == language && compilers.contains(&compiler(language)))
        }
        ("BOOL", _) => Some(constant(rest) != Some(false)),
        ("NOT", _) => Some(rest == "0"),
        ("AND", _) => Some(!arguments.contains(&"0")),
        ("OR", _) => Some(arguments.contains(&"1")),
        (_, [left, right]) => compare(head, left, right),
        _ => None,
    };
    holds.map_or(UNKNOWN.into(), |holds| u8::from(holds).to_string())
}
