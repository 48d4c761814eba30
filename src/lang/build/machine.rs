//! The machine that builds, as every reader sees it, and the record of what the build did there.

use std::{
    borrow::Cow,
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    sync::Arc,
};

use foldhash::{HashMap, HashSet};
use globset::GlobBuilder;
use regex::{Regex, RegexBuilder};

use super::{
    Build, Knob, KnobKind, Product, Reader, Said, Setup, Sought, UNKNOWN, cmake,
    paths::{BUILD, SOURCE, TOOLKIT, absolute, below, for_people, in_source},
};
use crate::{
    base::text::SourceFile,
    facts::{
        Facts,
        api::{Entry, Kind},
        cuda::Arch,
    },
    files::unpacked::{Unpacked, base_name},
    lang::{
        Place,
        limits::{Budget, DEEPEST},
    },
    report::{Unknown, Why},
};

/// A longer value is unknown.
pub const LONGEST_TEXT: usize = 1 << 20;

/// What the runs of one reader share.
#[derive(Default)]
pub struct Cache {
    pub cmake: RefCell<HashMap<String, cmake::Parsed>>,
    regexes: RefCell<HashMap<String, Option<Rc<Regex>>>>,
    globs: RefCell<HashMap<String, Vec<String>>>,
}

pub struct Machine<'a> {
    pub tree: &'a Unpacked,
    pub facts: &'a Facts,
    pub setup: &'a Setup,
    pub cache: &'a Cache,
    pub told_arch: Option<Arch>,
    /// Where the build starts.
    pub folder: String,
    pub environment: BTreeMap<String, String>,
    /// The variables on make's command line. They reach every make below it.
    pub make_arguments: BTreeMap<String, String>,
    /// The folders in which CMake has run.
    pub configured: HashSet<String>,
    /// Those that `mkdir` was given.
    pub made_folders: BTreeSet<String>,
    /// How many calls of a compiler have made objects, and how many have taken some.
    pub objects_made: usize,
    pub objects_taken: usize,
    /// How often a program has been run that the build made.
    pub products_run: usize,
    pub build: Build,
    /// The statement that is being carried out.
    pub place: Place,
    budget: Budget,
    depth: usize,
    steps: HashSet<(*const SourceFile, usize)>,
    knobs: HashSet<String>,
}

impl<'a> Machine<'a> {
    pub fn new(reader: &'a Reader, setup: &'a Setup) -> Self {
        let top = reader.systems().into_iter().find(|(system, _)| *system == setup.system).map(|(_, path)| path);
        let top = top.unwrap_or_default();
        let file = reader.tree.text(&top).unwrap_or_else(|| Arc::new(SourceFile::new(top, String::new())));
        Self {
            tree: reader.tree,
            facts: reader.facts,
            setup,
            cache: &reader.cache,
            told_arch: reader.told_arch,
            folder: absolute(SOURCE, reader.folder),
            environment: setup.environment.clone(),
            make_arguments: BTreeMap::new(),
            configured: HashSet::default(),
            made_folders: BTreeSet::new(),
            objects_made: 0,
            objects_taken: 0,
            products_run: 0,
            build: Build::default(),
            place: Place { file, span: 0..0 },
            budget: Budget::default(),
            depth: 0,
            steps: HashSet::default(),
            knobs: HashSet::default(),
        }
    }

    pub fn finish(mut self) -> Build {
        if let Err(past) = self.budget.check() {
            self.build.is_exhausted = true;
            self.cut_short(format!("the rest of the build ({})", past.reason));
        }
        self.build
    }

    /// Moves on to a statement. False once the budget is spent.
    pub fn step(&mut self, place: &Place) -> bool {
        if !self.budget.spend(1) {
            return false;
        }
        if self.steps.insert((Arc::as_ptr(&place.file), place.span.start)) {
            self.build.steps.push(place.clone());
        }
        self.place = place.clone();
        true
    }

    pub fn spend(&self, steps: usize) -> bool {
        self.budget.spend(steps)
    }

    /// `text`, once it is paid for.
    pub fn made(&self, text: String) -> String {
        if self.budget.spend(text.len() / 64) && text.len() <= LONGEST_TEXT { text } else { UNKNOWN.into() }
    }

    /// Whether a call may go one level deeper. If so, `leave` has to follow.
    pub fn enter(&mut self) -> bool {
        if self.depth >= DEEPEST {
            self.cut_short(format!("what nests more than {DEEPEST} deep"));
        }
        let may = self.depth < DEEPEST && self.budget.spend(1);
        self.depth += usize::from(may);
        may
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    pub fn guess(&mut self, likely: bool) -> bool {
        self.build.has_guessed = true;
        likely != self.setup.is_contrary
    }

    /// Whether a test of the compiler surely fails, since `text` names what the toolkit lacks.
    pub fn fails_to_compile(&self, text: &str) -> bool {
        let (toolkit, api) = (&self.setup.toolkit, self.facts.api());
        let is_lacked = |word: &str| {
            let is_meant = |entry: &&Entry| {
                entry.kind != Kind::Signature && entry.owner().is_none_or(|owner| text.contains(owner))
            };
            let mut entries = api.entries(word).iter().filter(is_meant).peekable();
            let arch = word.strip_prefix("sm_").or(word.strip_prefix("compute_")).and_then(Arch::from_digits);
            arch.is_some_and(|arch| !toolkit.compiles(arch))
                || entries.peek().is_some() && entries.all(|entry| !entry.releases.contains(toolkit.version))
        };
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        let paths = text.split(|c| !is_in_name(c) && !"./".contains(c));
        self.spend(text.len() / 16)
            && !text.contains("#if")
            && paths.chain(text.split(|c| !is_in_name(c))).any(is_lacked)
    }

    /// Notes that the build asks for the machine's GPU, and says whether it sees one.
    pub fn probe_gpu(&mut self) -> bool {
        if !self.build.gpu_probes.contains(&self.place) {
            self.build.gpu_probes.push(self.place.clone());
        }
        self.setup.sees_gpu
    }

    pub fn said(&self, text: impl Into<String>) -> Said {
        Said { text: text.into(), place: self.place.clone() }
    }

    /// Unless it is unknown or empty.
    pub fn known(&self, text: &str) -> Option<Said> {
        (!text.trim().is_empty() && !text.contains(UNKNOWN)).then(|| self.said(text.trim()))
    }

    pub fn stop(&mut self, message: &str) {
        if self.build.stops.iter().all(|stop| stop.place != self.place) {
            self.build.stops.push(self.said(for_people(message).split_whitespace().collect::<Vec<_>>().join(" ")));
        }
    }

    pub fn unread(&mut self, what: impl Into<String>, why: Why) {
        const MOST: usize = 1000;
        let what = for_people(&what.into());
        if self.build.unread.len() < MOST && self.build.unread.iter().all(|unknown| unknown.what != what) {
            self.build.unread.push(Unknown::new(self.place.location(), what, why));
        }
    }

    pub fn cut_short(&mut self, what: String) {
        self.build.is_cut_short = true;
        self.unread(what, Why::Unreadable);
    }

    pub fn knob(&mut self, name: &str, kind: KnobKind, default: &str) {
        let is_name =
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        // A target or a variable of the environment may have the name of another variable.
        let key = match kind {
            KnobKind::Target | KnobKind::Environment => format!("{kind:?} {name}").into(),
            _ => Cow::from(name),
        };
        if !is_name || kind != KnobKind::Declared && self.knobs.contains(&*key) {
            return;
        }
        let knob = Knob { name: self.said(name), kind, default: default.into() };
        if self.knobs.insert(key.into()) {
            self.build.knobs.push(knob);
        } else if let Some(old) =
            self.build.knobs.iter_mut().find(|old| old.name.text == name && old.kind == KnobKind::Read)
        {
            *old = knob;
        }
    }

    /// Looks for another package, and says whether it is there. A builder has only what was asked for.
    pub fn seek(&mut self, name: &str, at_least: Option<&str>, is_required: bool) -> bool {
        let is_required = is_required || self.setup.optional_packages.iter().any(|own| own == name);
        if let Some(name) = self.known(name) {
            self.build.packages.push(Sought { name, at_least: at_least.map(Into::into), is_required });
        }
        let comes_with_compiler = self.facts.dependency(name).is_some_and(|own| own.nix.is_none());
        is_required || comes_with_compiler || self.guess(false)
    }

    /// By its name, its flag or its file.
    pub fn link(&mut self, library: &str) {
        let file =
            base_name(library).strip_prefix("lib").and_then(|rest| rest.split_once(".so").or(rest.split_once(".a")));
        let name = library.strip_prefix("-l").or(file.map(|(name, _)| name)).unwrap_or(library);
        let is_new = self.build.links.iter().all(|link| link.text != name);
        if is_new && !name.starts_with('-') && !name.contains('/') {
            self.build.links.extend(self.known(name));
        }
    }

    /// What `mv` does to a product. `to` may be a folder.
    pub fn move_product(&mut self, from: &str, to: &str) {
        let is_folder = self.is_folder(to) || self.made_folders.contains(to);
        if let Some(product) = self.build.products.iter_mut().find(|product| product.path.text == from) {
            product.path.text = if is_folder { absolute(to, base_name(from)) } else { to.into() };
        }
    }

    pub fn produce(&mut self, path: &str, is_program: bool) {
        if let Some(path) = self.known(path).filter(|_| self.build.products.iter().all(|old| old.path.text != path)) {
            self.build.products.push(Product { path, is_program });
        }
    }

    pub fn download(&mut self, address: &str) {
        if self.build.downloads.iter().all(|download| download.place != self.place) {
            self.build.downloads.push(self.said(for_people(address)));
        }
    }

    pub fn text(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.tree.text(in_source(path)?)
    }

    /// A build file. One that is there and cannot be read is noted.
    pub fn script(&mut self, path: &str) -> Option<Arc<SourceFile>> {
        let file = self.text(path).filter(|file| !file.text.contains('\0'));
        if file.is_none() && self.is_file(path) {
            self.cut_short(format!("{} (it is too large, or no text)", in_source(path).unwrap_or(path)));
        }
        file
    }

    pub fn content(&self, path: &str) -> String {
        let text = self.build.generated.get(path).cloned().or_else(|| Some(self.text(path)?.text.clone()));
        self.made(text.unwrap_or(UNKNOWN.into()))
    }

    pub fn is_file(&self, path: &str) -> bool {
        in_source(path).is_some_and(|path| self.tree.is_file(path))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        in_source(path).is_some_and(|path| self.tree.is_folder(path))
    }

    pub fn exists(&mut self, path: &str) -> bool {
        match path {
            _ if path.contains(UNKNOWN) => self.guess(true),
            _ if in_source(path).is_some() => self.is_file(path) || self.is_folder(path),
            _ if below(BUILD, path).is_some() => path == BUILD || self.build.generated.contains_key(path),
            _ if below(TOOLKIT, path).is_some() => true,
            _ if path.starts_with("/dev/nvidia") || path.starts_with("/proc/driver/nvidia") => self.probe_gpu(),
            // The packager will point it at the real toolkit.
            _ => self.guess(["/usr/local/cuda", "/opt/cuda"].iter().any(|usual| below(usual, path).is_some())),
        }
    }

    /// Where `PATH` has a program.
    pub fn program(&mut self, name: &str) -> Option<String> {
        const ALWAYS_THERE: [&str; 12] =
            ["cc", "c++", "gcc", "g++", "make", "ar", "sh", "bash", "sed", "grep", "python", "python3"];
        let is_there = match base_name(name) {
            "nvcc" if !name.contains('/') => return Some(format!("{TOOLKIT}/bin/nvcc")),
            "nvcc" => return Some(name.into()),
            "nvidia-smi" => self.probe_gpu(),
            other => ALWAYS_THERE.contains(&other) || self.seek(other, None, false),
        };
        is_there.then(|| absolute("/usr/bin", name))
    }

    /// The files and folders that an absolute pattern matches. `**` matches folders at any depth.
    pub fn glob(&mut self, pattern: &str) -> Vec<String> {
        if !pattern.contains(['*', '?', '[']) {
            return Vec::from_iter(self.exists(pattern).then(|| pattern.to_owned()));
        }
        let Some(inner) = in_source(pattern) else { return Vec::new() };
        let mut globs = self.cache.globs.borrow_mut();
        let found = globs.entry(pattern.into()).or_insert_with(|| self.matches(inner));
        if self.spend(found.len()) { found.clone() } else { Vec::new() }
    }

    fn matches(&self, pattern: &str) -> Vec<String> {
        const COMPILING: usize = 100;
        const LONGEST: usize = 1000;
        let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok().filter(|_| pattern.len() < LONGEST);
        let Some(glob) = glob.filter(|_| self.spend(COMPILING)) else { return Vec::new() };
        let (matcher, depth) = (glob.compile_matcher(), pattern.split('/').count());
        let fixed = &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(0)];
        let at_depth = |path| match pattern.contains("**") {
            true => path,
            false => str::match_indices(path, '/').nth(depth - 1).map_or(path, |(end, _)| &path[..end]),
        };
        let mut paths: Vec<&str> = self.tree.below(crate::files::unpacked::parent(fixed)).map(at_depth).collect();
        self.spend(paths.len() / 64);
        paths.dedup();
        paths.into_iter().filter(|path| matcher.is_match(path)).map(|path| absolute(SOURCE, path)).collect()
    }

    /// In the syntax of the regex crate.
    pub fn regex(&self, pattern: &str) -> Option<Rc<Regex>> {
        const COMPILING: usize = 100;
        if let Some(known) = self.cache.regexes.borrow().get(pattern) {
            return known.clone();
        }
        if pattern.contains(UNKNOWN) || !self.spend(COMPILING) {
            return None;
        }
        let regex = RegexBuilder::new(pattern).size_limit(1 << 20).build().ok().map(Rc::new);
        self.cache.regexes.borrow_mut().insert(pattern.into(), regex.clone());
        regex
    }

    /// `text` with each match replaced. `\1` in `template` is the first group.
    pub fn replaced(&self, regex: &Regex, text: &str, template: &str, most: usize) -> String {
        if !self.spend(regex.find_iter(text).count().saturating_mul(1 + template.len() / 16) / 4) {
            return UNKNOWN.into();
        }
        let mut spelt = template.replace('$', "$$");
        for group in 0..10 {
            spelt = spelt.replace(&format!("\\{group}"), &format!("${{{group}}}"));
        }
        match text.len().saturating_mul(spelt.matches("${").count()) > 16 * LONGEST_TEXT {
            true => UNKNOWN.into(),
            false => self.made(regex.replacen(text, most, spelt).into_owned()),
        }
    }

    /// `text` with each `from` replaced, unless that would be too long.
    pub fn substituted(&self, text: &str, from: &str, to: &str) -> String {
        match from {
            "" => text.into(),
            _ if text.matches(from).count().saturating_mul(to.len()) > LONGEST_TEXT => UNKNOWN.into(),
            _ => self.made(text.replace(from, to)),
        }
    }

    /// As `nvcc --version` has it: 12.9.0.
    pub fn toolkit_version(&self) -> String {
        format!("{}.0", self.setup.toolkit.version)
    }
}
