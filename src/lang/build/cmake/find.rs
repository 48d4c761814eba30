//! The commands that look for packages, files and abilities of the compiler.

use super::{Cmake, after, before, condition::compare, has, items, section};
use crate::{
    facts::upstream::Framework,
    lang::build::{
        KnobKind, UNKNOWN,
        paths::{TOOLKIT, absolute, in_source},
    },
};

const KEYWORDS: [&str; 10] = [
    "NAMES",
    "HINTS",
    "PATHS",
    "PATH_SUFFIXES",
    "DOC",
    "REQUIRED",
    "NO_DEFAULT_PATH",
    "NO_CACHE",
    "NAMES_PER_DIR",
    "ENV",
];

impl Cmake<'_, '_> {
    pub(super) fn find_command(&mut self, command: &str, words: &[String]) -> Option<()> {
        match (command, words) {
            ("find_package" | "find_dependency", [name, rest @ ..]) => self.find_package(name, rest),
            ("find_library" | "find_path" | "find_file" | "find_program", [output, rest @ ..]) => {
                if !self.holds_text(output) {
                    let found = self.find(command, rest).unwrap_or(format!("{output}-NOTFOUND"));
                    self.cache.insert(output.clone(), found);
                    self.assign(output, None);
                }
            }
            ("pkg_check_modules" | "pkg_search_module", [prefix, rest @ ..]) => {
                let modules = rest.iter().filter(|word| word.contains(|c: char| c.is_lowercase()));
                let names = modules.filter_map(|module| module.split(['<', '>', '=']).next());
                let missing = names.filter(|name| !self.machine.seek(name, None, has(rest, "REQUIRED"))).count();
                self.set_truth(&format!("{prefix}_FOUND"), missing == 0);
            }
            ("try_run", [ran, compiled, rest @ ..]) => self.try_run(ran, compiled, rest),
            ("try_compile", [output, ..])
            | ("check_include_file" | "check_include_files" | "check_include_file_cxx", [_, output, ..]) => {
                self.check(output, words);
            }
            ("check_ipo_supported", _) => after(words, "RESULT").iter().for_each(|output| self.check(output, &[])),
            (_, [_, .., output]) if command.starts_with("check_") || command.starts_with("cmake_check_") => {
                self.check(output, words)
            }
            ("processorcount", [output]) | ("cmake_host_system_information", [_, output, ..]) => {
                self.set_unknown(output)
            }
            _ => return None,
        }
        Some(())
    }

    /// `words` hold the code that is tried, or the path of its file.
    fn check(&mut self, output: &str, words: &[String]) {
        let fails = |word: &String| {
            let file = in_source(word).and_then(|path| self.machine.tree.text(path));
            file.is_some_and(|file| self.machine.fails_to_compile(&file.text))
        };
        let fails = self.machine.fails_to_compile(&words.join(" ")) || words.iter().any(fails);
        let passes = !fails && self.machine.guess(true);
        self.set_default(output, if passes { "1" } else { "" });
    }

    pub(super) fn find_package(&mut self, name: &str, words: &[String]) {
        let version = words.first().filter(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let at_least = version.and_then(|range| range.split("...").next());
        if name == "CUDA" || name == "CUDAToolkit" {
            return self.find_toolkit(name, at_least, has(words, "REQUIRED"));
        }
        let is_disabled = self.lookup(&format!("CMAKE_DISABLE_FIND_PACKAGE_{name}")).is_some();
        let is_found = !is_disabled && self.machine.seek(name, at_least, has(words, "REQUIRED"));
        if is_found {
            self.read_own_module(name);
        }
        for prefix in [name.to_owned(), name.to_uppercase(), format!("{name}_C"), format!("{name}_CXX")] {
            self.set_truth(&format!("{prefix}_FOUND"), is_found);
            if is_found {
                self.set_unknown(&format!("{prefix}_VERSION"));
                self.set_default(&format!("{prefix}_EXECUTABLE"), &name.to_lowercase());
            }
        }
        let frameworks = &self.machine.facts.frameworks;
        if let Some(framework) = frameworks.iter().find(|own| is_found && own.module.eq_ignore_ascii_case(name)) {
            self.find_framework(framework);
        }
    }

    /// Most of a project's `Find` modules only search the real machine. Some define commands, or set CUDA up.
    fn read_own_module(&mut self, package: &str) {
        let does_more = |text: &str| ["function(", "macro(", "enable_language("].iter().any(|word| text.contains(word));
        let path = self.own_module(&format!("Find{package}"));
        let Some(path) = path.filter(|path| self.machine.text(path).is_some_and(|file| does_more(&file.text))) else {
            return;
        };
        if !self.guarded.insert(format!("finding {package}")) {
            return;
        }
        // What it finds and misses is the imagined machine's.
        let (place, build) = (self.machine.place.clone(), &self.machine.build);
        let (stops, packages) = (build.stops.len(), build.packages.len());
        self.read_file(&path);
        self.machine.build.stops.truncate(stops);
        self.machine.build.packages.truncate(packages);
        self.machine.place = place;
    }

    /// Its package turns the language on for its users, and puts its own list in place of CMake's.
    fn find_framework(&mut self, framework: &Framework) {
        let variable = &framework.arch_variable;
        self.find_toolkit("CUDA", None, false);
        self.enable_cuda();
        self.machine.knob(variable, KnobKind::Declared, "");
        let list = self.lookup(variable).or(self.machine.environment.get(variable).map(String::as_str));
        let words: Vec<String> = list.into_iter().flat_map(|list| list.split([' ', ';'])).map(Into::into).collect();
        self.select_flags("NVCC_FLAGS_EXTRA", &words);
        let flags = format!("{} {}", self.value("CMAKE_CUDA_FLAGS"), self.value("NVCC_FLAGS_EXTRA").replace(';', " "));
        self.set("CMAKE_CUDA_FLAGS", &flags);
        self.set("CMAKE_CUDA_ARCHITECTURES", "OFF");
    }

    fn find_toolkit(&mut self, package: &str, at_least: Option<&str>, is_required: bool) {
        let version = self.machine.toolkit_version();
        let is_too_old = at_least.is_some_and(|wanted| compare("VERSION_LESS", &version, wanted) == Some(true));
        self.machine.seek("CUDA", at_least, true);
        if is_too_old && is_required {
            self.machine.stop(&format!("it needs CUDA {} or newer", at_least.unwrap_or_default()));
        }
        self.set_truth(&format!("{package}_FOUND"), !is_too_old || is_required);
        self.set_version(package, &version);
        self.set(&format!("{package}_INCLUDE_DIRS"), &format!("{TOOLKIT}/include"));
        self.set(&format!("{package}_NVCC_EXECUTABLE"), &format!("{TOOLKIT}/bin/nvcc"));
        match package {
            "CUDA" => self.describe_find_cuda(),
            _ => {
                for (name, folder) in
                    [("BIN_DIR", "/bin"), ("LIBRARY_DIR", "/lib64"), ("LIBRARY_ROOT", ""), ("TARGET_DIR", "")]
                {
                    self.set(&format!("CUDAToolkit_{name}"), &format!("{TOOLKIT}{folder}"));
                }
            }
        }
    }

    fn find(&mut self, command: &str, words: &[String]) -> Option<String> {
        let name = after(words, "NAMES").or(before(words, &KEYWORDS).first().map(String::as_str))?;
        let suffixes = section(words, "PATH_SUFFIXES", &KEYWORDS).iter().map(String::as_str).chain([""]);
        let own = words.iter().flat_map(|word| items(word)).filter(|folder| in_source(folder).is_some());
        let mut folders =
            own.flat_map(|folder| suffixes.clone().map(move |suffix| absolute(folder, suffix))).take(1000);
        let in_tree = folders.find(|folder| self.machine.is_file(&absolute(folder, name)));
        match (command, in_tree) {
            ("find_path", Some(folder)) => Some(folder),
            (_, Some(folder)) => Some(absolute(&folder, name)),
            ("find_program", _) if has(words, "REQUIRED") => Some(self.machine.program(name).unwrap_or(name.into())),
            ("find_program", _) => self.machine.program(name),
            _ if !has(words, "REQUIRED") && !self.machine.guess(true) => None,
            ("find_library", _) => {
                Some(format!("/usr/lib/lib{}.so", name.trim_start_matches("lib").split('.').next()?))
            }
            _ => Some("/usr/include".into()),
        }
    }

    /// A test program that names CUDA is there to ask the GPU.
    fn try_run(&mut self, ran: &str, compiled: &str, words: &[String]) {
        let names_cuda = |word: &String| word.ends_with(".cu") || word.to_lowercase().contains("cuda");
        let fails = words.iter().any(names_cuda) && !self.machine.probe_gpu();
        self.check(compiled, words);
        self.set(ran, if fails { "1" } else { "0" });
        if let Some(output) = after(words, "RUN_OUTPUT_VARIABLE").or(after(words, "OUTPUT_VARIABLE")) {
            self.set(output, &if fails { String::new() } else { UNKNOWN.into() });
        }
    }
}
