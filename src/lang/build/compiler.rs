//! Calls of compilers, whichever build system makes them.

use super::{
    UNKNOWN,
    machine::Machine,
    paths::{absolute, in_source, relative, split_extension},
};
use crate::{
    files::unpacked::{base_name, parent},
    lang::Place,
};

/// The files that one compiler builds with the same flags.
#[derive(Debug, Clone)]
pub struct Compilation {
    pub program: String,
    pub language: Language,
    /// What relative paths in the flags start from.
    pub folder: String,
    pub flags: Vec<String>,
    pub files: Vec<String>,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Cuda,
    /// The call only links.
    None,
}

/// Options whose value is the next word, and may look like a file to compile.
const WITH_A_FILE: [&str; 7] = ["-o", "--output-file", "-include", "--pre-include", "-MF", "-MT", "-MQ"];

const WITHOUT_LINKING: [&str; 13] = [
    "-c",
    "-dc",
    "--compile",
    "--device-c",
    "-dlink",
    "--device-link",
    "-S",
    "-ptx",
    "--ptx",
    "-cubin",
    "--cubin",
    "-fatbin",
    "--fatbin",
];

impl Language {
    pub fn of(file: &str) -> Option<Self> {
        match split_extension(file).1 {
            ".cu" => Some(Self::Cuda),
            ".c" => Some(Self::C),
            ".cc" | ".cpp" | ".cxx" | ".c++" | ".C" => Some(Self::Cxx),
            _ => None,
        }
    }
}

impl Compilation {
    pub fn is_nvcc(&self) -> bool {
        is_nvcc(&self.program)
    }

    /// The values of an option such as `-I`, whether they are joined to it or follow it.
    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().enumerate().filter_map(move |(index, flag)| match flag.strip_prefix(option)? {
            "" => self.flags.get(index + 1).map(String::as_str),
            joined => Some(joined.strip_prefix('=').unwrap_or(joined)),
        })
    }

    /// The year in its last `-std=c++17`.
    pub fn standard(&self) -> Option<u32> {
        let named = self.values("-std").chain(self.values("--std")).last()?;
        match named.split_once("++")?.1 {
            "0x" => Some(11),
            "1y" => Some(14),
            year => year.parse().ok(),
        }
    }

    /// Whether it may find the toolkit's files of the kind that `option`, `-I` or `-L`, is for.
    pub fn is_led_to_toolkit(&self, option: &str) -> bool {
        let mut folders = self.values(option).chain(self.values("-isystem"));
        let is_toolkits =
            |folder: &str| folder.starts_with('/') && in_source(folder).is_none() && folder.contains("cuda");
        self.is_nvcc() || self.flags.iter().any(|flag| flag.contains(UNKNOWN)) || folders.any(is_toolkits)
    }

    pub fn has_unknown_flag(&self) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(UNKNOWN))
    }
}

pub fn is_nvcc(program: &str) -> bool {
    base_name(program) == "nvcc"
}

pub fn is_compiler(program: &str) -> bool {
    const NAMES: [&str; 10] = ["nvcc", "cc", "c++", "gcc", "g++", "clang", "clang++", "mpicc", "mpicxx", "mpic++"];
    let name = base_name(program).trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    NAMES.contains(&name.rsplit('-').next().unwrap_or(name))
}

impl Machine<'_> {
    pub fn compile(&mut self, program: &str, language: Language, folder: &str, flags: &[String], files: &[String]) {
        if !self.spend(flags.len() + files.len() + self.build.compilations.len() / 16) {
            return;
        }
        let added = |name| {
            self.environment.get(name).filter(|_| is_nvcc(program)).into_iter().flat_map(|line| line.split_whitespace())
        };
        let own = flags.iter().map(String::as_str).filter(|flag| !flag.is_empty());
        let flags: Vec<String> =
            added("NVCC_PREPEND_FLAGS").chain(own).chain(added("NVCC_APPEND_FLAGS")).map(Into::into).collect();
        let files = files.iter().map(|file| absolute(folder, file));
        let is_same = |old: &&mut Compilation| {
            (old.language, &*old.program, &*old.folder, &old.flags) == (language, program, folder, &flags)
        };
        match self.build.compilations.iter_mut().find(is_same) {
            Some(old) => old.files.extend(files),
            None => {
                let (program, place) = (program.into(), self.place.clone());
                let new =
                    Compilation { program, language, folder: folder.into(), flags, files: files.collect(), place };
                self.build.compilations.push(new);
            }
        }
    }

    /// `folder` is noted as it is reached from `here`.
    fn write_in(&mut self, folder: &str, here: &str) {
        if in_source(folder).is_none_or(|name| name.contains(UNKNOWN)) {
            return;
        }
        let next_made = self.made_folders.range(folder.to_owned()..).next();
        let is_there = self.is_folder(folder) || next_made.is_some_and(|made| made.starts_with(folder));
        if !is_there {
            self.build.absent_folders.push(self.said(relative(here, folder)));
            self.made_folders.insert(folder.into());
        }
    }

    /// A compiler's whole command line.
    pub fn call_compiler(&mut self, program: &str, arguments: &[String], folder: &str) {
        let (mut flags, mut files, mut output) = (Vec::new(), Vec::new(), None);
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                "-o" | "--output-file" => output = words.next(),
                "-MF" | "-MT" | "-MQ" => _ = words.next(),
                option if WITH_A_FILE.contains(&option) => {
                    flags.extend([word].into_iter().chain(words.next()).cloned())
                }
                _ if word.starts_with("-l") && !["-lineinfo", "-link", "-lib", "-lto"].contains(&word.as_str()) => {
                    self.link(word)
                }
                _ if !word.starts_with('-') && Language::of(word).is_some() => files.push(word.clone()),
                _ if [".o", ".a", ".so"].contains(&split_extension(word).1) => self.objects_taken += 1,
                _ => flags.push(word.clone()),
            }
        }
        let has = |names: &[&str]| flags.iter().any(|flag| names.contains(&flag.as_str()));
        if has(&["-M", "-MM", "-E", "--generate-dependencies", "-dryrun", "--dryrun"]) {
            return;
        }
        output.iter().for_each(|file| self.write_in(parent(&absolute(folder, file)), folder));
        let is_all_cuda =
            has(&["--x=cu", "-x=cu"]) || flags.windows(2).any(|pair| pair[1] == "cu" && pair[0].ends_with("-x"));
        for file in &files {
            let language = Language::of(file).filter(|_| !is_all_cuda).unwrap_or(Language::Cuda);
            if language != Language::Cuda || is_nvcc(program) {
                self.compile(program, language, folder, &flags, std::slice::from_ref(file));
            }
        }
        if files.is_empty() {
            self.compile(program, Language::None, folder, &flags, &[]);
        }
        if has(&WITHOUT_LINKING) {
            self.objects_made += 1;
        } else {
            let is_program = !has(&["-shared", "--shared", "-lib", "--lib"]);
            self.produce(&absolute(folder, output.map_or("a.out", String::as_str)), is_program);
        }
    }
}
