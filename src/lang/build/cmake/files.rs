//! The commands that touch files, run programs or download.

use super::{Cmake, Invocation, after, before, has, section};
use crate::{
    files::unpacked::{base_name, parent},
    lang::build::{
        UNKNOWN,
        paths::{absolute, relative, split_extension},
        sh::Shell,
    },
    report::Why,
};

const AFTER_A_COMMAND: [&str; 17] = [
    "COMMAND",
    "WORKING_DIRECTORY",
    "RESULT_VARIABLE",
    "OUTPUT_VARIABLE",
    "ERROR_VARIABLE",
    "OUTPUT_QUIET",
    "ERROR_QUIET",
    "OUTPUT_STRIP_TRAILING_WHITESPACE",
    "ERROR_STRIP_TRAILING_WHITESPACE",
    "TIMEOUT",
    "DEPENDS",
    "COMMENT",
    "VERBATIM",
    "MAIN_DEPENDENCY",
    "BYPRODUCTS",
    "COMMAND_EXPAND_LISTS",
    "OUTPUT",
];

impl Cmake<'_, '_> {
    pub(super) fn file_command(&mut self, command: &str, words: &[String]) -> Option<()> {
        match (command, words) {
            ("file", [verb, first, rest @ ..]) => self.file(verb, first, rest),
            ("aux_source_directory", [folder, output]) => {
                let found = self.machine.glob(&self.path(&format!("{folder}/*")));
                self.list(&[&["APPEND".into(), output.clone()], &found[..]].concat());
            }
            ("configure_file", [input, output, ..]) => {
                let template = self.machine.content(&self.path(input));
                let text =
                    if has(words, "COPYONLY") { template } else { self.configured(&template, has(words, "@ONLY")) };
                self.machine.build.generated.insert(self.binary_path(output), text);
            }
            ("get_filename_component", [output, path, part, ..]) => {
                let path = after(words, "BASE_DIR").map_or(path.clone(), |base| absolute(base, path));
                self.set(output, &self.part_of(&path, part));
            }
            ("cmake_path", [verb, path, part, .., output]) if verb == "GET" => {
                self.set(output, &self.part_of(self.value(path), part))
            }
            ("execute_process", _) => self.execute_process(words),
            ("add_custom_command", _) => _ = self.run_commands(words, &self.binary_path("")),
            ("add_custom_target", _) if has(words, "ALL") => _ = self.run_commands(words, &self.binary_path("")),
            ("add_custom_target", _) => {}
            ("fetchcontent_declare", [name, rest @ ..]) if !has(rest, "FIND_PACKAGE_ARGS") => {
                self.properties
                    .extend(address(rest).map(|address| (("fetched".into(), name.to_uppercase()), address.into())));
            }
            ("fetchcontent_declare" | "fetchcontent_getproperties" | "externalproject_get_property", _) => {}
            ("fetchcontent_makeavailable" | "fetchcontent_populate", _) => {
                words.iter().for_each(|name| self.fetch(name))
            }
            ("externalproject_add", [name, rest @ ..]) if address(rest).is_none() => self.own_project(name, rest),
            ("externalproject_add" | "cpmaddpackage", _) => {
                address(words).iter().for_each(|address| self.machine.download(address))
            }
            _ => return None,
        }
        Some(())
    }

    fn file(&mut self, verb: &str, first: &str, words: &[String]) {
        match (verb, words) {
            ("GLOB" | "GLOB_RECURSE", _) => self.glob(first, words, verb == "GLOB_RECURSE"),
            ("READ", [output, ..]) => self.set(output, &self.machine.content(&self.path(first))),
            ("STRINGS", [output, ..]) => {
                let (text, filter) = (
                    self.machine.content(&self.path(first)),
                    after(words, "REGEX").and_then(|pattern| self.regex(pattern)),
                );
                let is_wanted =
                    |line: &&str| line.contains(UNKNOWN) || filter.as_ref().is_none_or(|filter| filter.is_match(line));
                self.set(output, &text.lines().filter(is_wanted).collect::<Vec<_>>().join(";"));
            }
            ("WRITE" | "APPEND", _) => {
                let path = self.path(first);
                let old = self.machine.build.generated.remove(&path).filter(|_| verb == "APPEND").unwrap_or_default();
                self.machine.build.generated.insert(path, self.machine.made(old + &words.concat()));
            }
            ("DOWNLOAD", [to, ..]) if !self.machine.is_file(&self.path(to)) => self.machine.download(first),
            ("RELATIVE_PATH", [folder, path]) => self.set(first, &relative(folder, path)),
            ("TO_CMAKE_PATH" | "TO_NATIVE_PATH", [output]) => self.set(output, first),
            ("REAL_PATH", [output, ..]) => self.set(output, &self.path(first)),
            _ => {}
        }
    }

    fn glob(&mut self, output: &str, words: &[String], is_recursive: bool) {
        let mut found = Vec::new();
        for pattern in words
            .iter()
            .filter(|word| word.contains(['.', '*', '?']) && Some(word.as_str()) != after(words, "RELATIVE"))
        {
            let pattern = self.path(pattern);
            let pattern =
                if is_recursive { format!("{}/**/{}", parent(&pattern), base_name(&pattern)) } else { pattern };
            found.extend(self.machine.glob(&pattern));
        }
        if let Some(base) = after(words, "RELATIVE") {
            found = found.iter().map(|path| relative(base, path)).collect();
        }
        self.set(output, &found.join(";"));
    }

    fn part_of(&self, path: &str, part: &str) -> String {
        let name = base_name(path);
        let (stem, extensions) = name.split_at(name.find('.').unwrap_or(name.len()));
        match part {
            _ if path.is_empty() => String::new(),
            "ABSOLUTE" | "REALPATH" => self.path(path),
            "DIRECTORY" | "PATH" | "PARENT_PATH" => parent(path).into(),
            "NAME" | "FILENAME" => name.into(),
            "NAME_WE" | "STEM" => stem.into(),
            "EXT" | "EXTENSION" => extensions.into(),
            "NAME_WLE" => split_extension(name).0.into(),
            "LAST_EXT" => split_extension(name).1.into(),
            _ => UNKNOWN.into(),
        }
    }

    fn execute_process(&mut self, words: &[String]) {
        let (text, succeeds) = self.run_commands(words, &self.path(""));
        if let Some(output) = after(words, "OUTPUT_VARIABLE") {
            self.set(output, if has(words, "OUTPUT_STRIP_TRAILING_WHITESPACE") { text.trim_end() } else { &text });
        }
        if let Some(output) = after(words, "RESULT_VARIABLE") {
            self.set(output, if succeeds { "0" } else { "1" });
        }
        after(words, "ERROR_VARIABLE").iter().for_each(|output| self.set(output, ""));
    }

    /// What the last of them prints, and whether it succeeds.
    fn run_commands(&mut self, words: &[String], folder: &str) -> (String, bool) {
        let folder = absolute(folder, after(words, "WORKING_DIRECTORY").unwrap_or_default());
        let (mut shell, mut result) = (Shell::new(self.machine, &folder), (String::new(), true));
        for command in words.split(|word| word == "COMMAND").skip(1) {
            let command: Vec<String> =
                before(command, &AFTER_A_COMMAND).iter().filter(|word| *word != "ARGS").cloned().collect();
            let output = shell.execute(&command, &result.0);
            result = (output.text, output.succeeds);
        }
        result
    }

    /// A folder of the source that is built as a project apart.
    fn own_project(&mut self, name: &str, words: &[String]) {
        let source = self.path(after(words, "SOURCE_DIR").unwrap_or(name));
        if has(words, "CONFIGURE_COMMAND") || !self.machine.is_file(&format!("{source}/CMakeLists.txt")) {
            return self.machine.unread(format!("the external project {name}"), Why::NotFollowed);
        }
        let separator = after(words, "LIST_SEPARATOR").unwrap_or(";");
        let definitions: Vec<String> =
            words.iter().filter(|word| word.starts_with("-D")).map(|word| word.replace(separator, ";")).collect();
        let invocation = Invocation { binary: self.binary_path(name), ..Invocation::nested(&source) };
        invocation.with_words(&definitions, &source).run(self.machine);
    }

    fn fetch(&mut self, name: &str) {
        let name = name.to_uppercase();
        let is_given = self.lookup(&format!("FETCHCONTENT_SOURCE_DIR_{name}")).is_some()
            || self.holds_text("FETCHCONTENT_FULLY_DISCONNECTED");
        if let Some(address) = self.properties.get(&("fetched".into(), name)).filter(|_| !is_given) {
            self.machine.download(address);
        }
    }
}

fn address(words: &[String]) -> Option<&str> {
    let named = ["GIT_REPOSITORY", "GITHUB_REPOSITORY"].iter().find_map(|keyword| section(words, keyword, &[]).first());
    named.or(words.iter().find(|word| word.contains("://") || word.starts_with("gh:"))).map(String::as_str)
}
