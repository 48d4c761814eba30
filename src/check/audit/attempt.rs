//! One build's pass through a series. After a step that cannot be made, a failure proves nothing.

use std::path::PathBuf;

use super::{failure::Fault, sources::Loaded};
use crate::{
    files::tree::file_name,
    lang::{Command, Condition, Word},
    model::patches::{Event, Series, Step},
    patch::{Entry, Failure, Files, Fuzzy, Options, Patch, Trouble},
    report::{Rule, Why},
};

/// A step whose patch is at hand.
pub struct Ready<'a> {
    pub path: PathBuf,
    pub patch: Patch,
    pub folder: &'a str,
    pub options: &'a Options,
}

pub enum Verdict {
    Applies,
    Fuzzy(Fault),
    Fails(Fault),
    Unknown(Why),
}

pub struct Attempt<'a> {
    build: &'a Condition,
    /// As the steps so far have left them.
    files: Files,
    has_all_files: bool,
    /// The recipe's own, so far.
    commands: Vec<&'a Command>,
    has_missed_a_patch: bool,
}

impl Ready<'_> {
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.patch.paths(self.folder, self.options)
    }
}

impl<'a> Attempt<'a> {
    pub fn new(loaded: &Loaded, build: &'a Condition) -> Self {
        Self {
            build,
            files: loaded.files.clone(),
            has_all_files: loaded.is_complete,
            commands: Vec::new(),
            has_missed_a_patch: false,
        }
    }

    /// The verdict on each patch that the build takes, with its position. `ready` has an item for each step.
    pub fn run(mut self, series: &'a Series, ready: &'a [Option<Ready<'a>>]) -> Vec<(usize, &'a Ready<'a>, Verdict)> {
        let (mut verdicts, mut steps) = (Vec::new(), ready.iter().enumerate());
        for event in &series.events {
            match event {
                Event::Command(command) if command.when.overlaps(self.build) => self.commands.push(command),
                Event::Command(_) => {}
                Event::Patch(step) => match steps.next() {
                    _ if !step.when.overlaps(self.build) => {}
                    Some((index, Some(ready))) => verdicts.push((index, ready, self.apply(step, ready))),
                    _ => self.has_missed_a_patch = true,
                },
            }
        }
        verdicts
    }

    fn apply(&mut self, step: &Step, ready: &Ready) -> Verdict {
        let mut after = self.files.clone();
        let verdict = match ready.patch.apply(&mut after, ready.folder, ready.options) {
            _ if !self.build.implies(&step.when.certainly()) => Verdict::Unknown(Why::Tested),
            Ok(fuzzy) => self.success(ready, &fuzzy),
            Err(failure) => self.failure(ready, failure),
        };
        match &verdict {
            Verdict::Applies | Verdict::Fuzzy(_) => self.files = after,
            Verdict::Fails(fault) if fault.rule == Rule::PATCH_ALREADY_APPLIED => {}
            _ => self.files.extend(ready.paths().map(|path| (path, Entry::Unknown))),
        }
        verdict
    }

    fn success(&self, ready: &Ready, fuzzy: &[Fuzzy]) -> Verdict {
        match fuzzy.iter().max_by_key(|hunk| hunk.fuzz) {
            Some(worst) if self.is_sure_of(&worst.file) => {
                Verdict::Fuzzy(Fault::fuzzy(&file_name(&ready.path), worst, fuzzy, self.has_changes_of(ready)))
            }
            _ => Verdict::Applies,
        }
    }

    fn failure(&self, ready: &Ready, failure: Failure) -> Verdict {
        if failure.trouble == Trouble::Unknown || !self.is_sure_of(&failure.file) {
            return Verdict::Unknown(Why::EarlierStep);
        }
        let may_be_applied = match failure.trouble {
            Trouble::NoFile if !self.has_all_files => return Verdict::Unknown(Why::NoSources),
            Trouble::NoFile => ready.patch.sections.iter().all(|section| section.header.new.is_absent),
            Trouble::LeavesTree => false,
            _ => true,
        };
        let name = file_name(&ready.path);
        if may_be_applied && self.has_changes_of(ready) {
            return Verdict::Fails(Fault::applied_already(&name, failure.line));
        }
        Fault::of(&name, failure).map_or(Verdict::Unknown(Why::EarlierStep), Verdict::Fails)
    }

    fn has_changes_of(&self, ready: &Ready) -> bool {
        ready.patch.is_applied(&self.files, ready.folder, ready.options)
    }

    fn is_sure_of(&self, file: &str) -> bool {
        !self.has_missed_a_patch && !self.commands.iter().any(|command| may_change(command, file))
    }
}

/// Whether a command that the recipe runs before its patches may have changed `file`.
pub fn may_change(command: &Command, file: &str) -> bool {
    const HARMLESS: &[&str] = &[
        "use",
        "usex",
        "usev",
        "in_iuse",
        "has",
        "has_version",
        "ver_test",
        "ver_cut",
        "ver_rs",
        "cd",
        "pushd",
        "popd",
        "<",
        "grep",
        "default",
        "eapply_user",
        "unpack",
        "get_libdir",
        "chmod",
        "mkdir",
        "rmdir",
        "runHook",
        "addpredict",
        "addwrite",
        "cuda_add_sandbox",
        "cuda_sanitize",
        "cuda_gccdir",
    ];
    let name = command.name.as_str();
    let is_phase = name.ends_with("_src_prepare")
        || name.ends_with("_python_prepare_all")
        || name == "default_src_unpack"
        || name == "cargo_src_unpack";
    let only_records = name == "git"
        && command
            .args
            .first()
            .and_then(Word::known)
            .is_some_and(|verb| matches!(verb.as_str(), "init" | "config" | "add" | "commit" | "tag"));
    if HARMLESS.contains(&name)
        || only_records
        || is_phase
        || command.only_prints()
        || name.starts_with("tc-")
        || name.contains("-flags")
    {
        return false;
    }
    let names_it = |word: &Word| {
        word.is_glob
            || word
                .known()
                .is_none_or(|path| path.split('/').any(|part| file.split('/').any(|own| own == part)) || path == ".")
    };
    !matches!(name, "sed" | "rm" | "touch" | "substituteInPlace") || command.args.iter().any(names_it)
}
