//! Follows a compilation's files through their conditions and their includes.

use std::{
    collections::BTreeSet,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{
    Certainty,
    expression::Value,
    macros::{self, Definition, Macros},
    mention::{Form, Mention},
    notable::Notable,
    outline::{Item, KEYWORDS, Outline, Test},
    token::tokens,
};
use crate::{
    base::text::SourceFile,
    facts::{
        Facts,
        cuda::{Arch, CudaVersion},
    },
    files::unpacked::{Unpacked, base_name, parent},
    lang::{
        Cache, Place,
        build::{Build, Compilation, Language, UNKNOWN, absolute, in_source},
        limits::DEEPEST,
    },
};

/// Directives and mentions, in all the walks over one build.
const MOST_STEPS: usize = 50_000_000;
/// Words in the name of a header that a build writes, with macros that say how it was configured.
const CONFIGURATION: [&str; 5] = ["config", "option", "version", "define", "feature"];

/// Keeps the outlines of one tree.
pub struct Preprocessor<'a> {
    tree: &'a Unpacked,
    facts: &'a Facts,
    notable: Notable<'a>,
    outlines: Cache<Option<Arc<Outline>>>,
    steps: AtomicUsize,
}

/// What one pass over the files of a compilation met. Each thing is there once, as surely as it was ever met.
#[derive(Default)]
pub struct Seen {
    pub uses: Vec<Use>,
    /// The headers that are not the project's.
    pub includes: Vec<Include>,
    /// The names that the project declares, and the folders of headers that it has: it may carry its own `cub/`.
    pub own: HashSet<String>,
    pub files: Vec<Arc<SourceFile>>,
    /// Files that it compiles and that are not there, and any that cannot be read.
    pub unread: Vec<String>,
    /// Whether a pass for the GPU could meet something else.
    pub tests_arch: bool,
    pub is_cut_short: bool,
}

pub struct Use {
    pub mention: Mention,
    pub place: Place,
    pub certainty: Certainty,
}

pub struct Include {
    pub name: String,
    pub place: Place,
    pub certainty: Certainty,
}

struct Walk<'w> {
    preprocessor: &'w Preprocessor<'w>,
    build: &'w Build,
    folders: Vec<String>,
    macros: Macros<'w>,
    /// The files that are not to be read again for this main file.
    done: HashSet<*const Outline>,
    /// By the folder that is searched first, and the name.
    found: HashMap<(String, String), Option<Arc<Outline>>>,
    /// How surely each item was met.
    met: HashMap<*const Item, Certainty>,
    listed: HashSet<*const Outline>,
    /// Each with the macro that it stands in.
    in_macros: Vec<(Arc<str>, Use)>,
    seen: Seen,
}

/// An `#if` that is open.
struct Branch {
    /// `None` in code that is left out.
    outer: Option<Certainty>,
    /// How surely none of the branches so far is taken.
    rest: Option<Certainty>,
}

impl<'a> Preprocessor<'a> {
    pub fn new(tree: &'a Unpacked, facts: &'a Facts) -> Self {
        let notable = Notable::new(facts, &KEYWORDS);
        Self { tree, facts, notable, outlines: Cache::default(), steps: 0.into() }
    }

    /// The passes for the host, on all cores.
    pub fn walk_all(&self, compilations: &[&Compilation], build: &Build, toolkit: CudaVersion) -> Vec<Seen> {
        let files: BTreeSet<&String> = compilations.iter().flat_map(|compilation| &compilation.files).collect();
        files.into_par_iter().for_each(|path| drop(self.outline(path, build)));
        compilations.par_iter().map(|compilation| self.walk(compilation, build, toolkit, None)).collect()
    }

    /// The pass for the host, or for `arch`.
    pub fn walk(&self, compilation: &Compilation, build: &Build, toolkit: CudaVersion, arch: Option<Arch>) -> Seen {
        let options = ["-I", "--include-path", "-isystem", "-iquote"];
        let listed = options.iter().flat_map(|option| compilation.values(option)).flat_map(|list| list.split(','));
        let start = Macros::new(self.facts, self.given(compilation, toolkit, arch));
        let mut walk = Walk {
            preprocessor: self,
            build,
            folders: listed.map(|folder| absolute(&compilation.folder, folder)).collect(),
            macros: start.clone(),
            done: HashSet::default(),
            found: HashMap::default(),
            met: HashMap::default(),
            listed: HashSet::default(),
            in_macros: Vec::new(),
            seen: Seen::default(),
        };
        let forced: Vec<&str> =
            ["-include", "--pre-include"].iter().flat_map(|option| compilation.values(option)).collect();
        let mut shapes = HashSet::default();
        for path in &compilation.files {
            let Some(outline) = self.outline(path, build) else {
                walk.seen.unread.push(path.clone());
                continue;
            };
            walk.list(&outline);
            // Instances of a template come in hundreds of files that differ in nothing that is read here.
            if outline.bare_includes().is_some_and(|names| !shapes.insert((parent(path), names.join("\n")))) {
                continue;
            }
            (walk.macros, walk.done) = (start.clone(), HashSet::default());
            for name in &forced {
                if let Some(header) = walk.find(&compilation.folder, name) {
                    walk.read(&header, Certainty::Sure, 0);
                }
            }
            walk.read(&outline, Certainty::Sure, 0);
        }
        walk.finish()
    }

    fn given(
        &self,
        compilation: &Compilation,
        toolkit: CudaVersion,
        arch: Option<Arch>,
    ) -> HashMap<String, Definition> {
        let mut given: HashMap<_, _> = macros::of_toolkit(toolkit, self.facts).into_iter().collect();
        if compilation.is_nvcc() {
            given.extend(macros::of_nvcc(toolkit, compilation.language == Language::Cuda, arch));
        }
        if compilation.language != Language::C {
            let year = compilation.standard().filter(|year| (11..90).contains(year)).unwrap_or(17);
            given.insert(
                "__cplusplus".into(),
                Definition::of(format!("20{year}{}", if year == 14 { "02" } else { "03" })),
            );
        }
        given.extend(compilation.values("-D").map(Definition::of_flag));
        given.extend(compilation.values("-U").map(|name| (name.into(), Definition::Absent)));
        given
    }

    fn outline(&self, path: &str, build: &Build) -> Option<Arc<Outline>> {
        if let Some(text) = build.generated.get(path) {
            let file = SourceFile::new(in_source(path).unwrap_or(base_name(path)), text.clone());
            let mut outline = Outline::of(file.into(), &self.notable);
            // A finding could not point into it.
            outline.items.retain(|item| !matches!(item, Item::Mention(_)));
            return Some(outline.into());
        }
        let path = in_source(path)?;
        let read = || {
            let file = self.tree.text(path).filter(|file| !file.text.contains('\0'))?;
            Some(Outline::of(file, &self.notable).into())
        };
        Option::clone(&self.outlines.get(Path::new(path), read))
    }

    /// Whether there is any work left to spend after that on `outline`.
    fn spend_on(&self, outline: &Outline) -> bool {
        self.steps.fetch_add(1 + outline.items.len(), Ordering::Relaxed) < MOST_STEPS
    }
}

impl Walk<'_> {
    fn list(&mut self, outline: &Arc<Outline>) {
        if self.listed.insert(Arc::as_ptr(outline)) {
            self.seen.tests_arch |= outline.file.text.contains("__CUDA_ARCH__");
            self.seen.files.push(outline.file.clone());
        }
    }

    fn read(&mut self, outline: &Arc<Outline>, certainty: Certainty, depth: usize) {
        if self.done.contains(&Arc::as_ptr(outline)) {
            return;
        }
        if depth > DEEPEST || !self.preprocessor.spend_on(outline) {
            self.seen.is_cut_short = true;
            return;
        }
        self.list(outline);
        // A guard that may not have been reached would not stop a header from including itself.
        if certainty != Certainty::Sure {
            self.done.insert(Arc::as_ptr(outline));
        }
        let (mut open, mut live): (Vec<Branch>, _) = (Vec::new(), Some(certainty));
        for (index, item) in outline.items.iter().enumerate() {
            match (item, live) {
                (Item::If(test) | Item::ElseIf(test), _) => {
                    if matches!(item, Item::If(_)) {
                        open.push(Branch { outer: live, rest: live });
                    }
                    let next = outline.items.get(index + 1);
                    live = open.last_mut().map_or(live, |branch| branch.enter(|| self.test(test, next, &outline.file)));
                }
                (Item::EndIf, _) => live = open.pop().map_or(live, |branch| branch.outer),
                (_, Some(certainty)) => self.carry_out(item, outline, certainty, depth),
                (_, None) => {}
            }
        }
    }

    fn test(&self, test: &Test, next: Option<&Item>, file: &SourceFile) -> Value {
        match (test, next) {
            // A header's guard, or a default.
            (Test::Undefined(name), Some(Item::Define(defined, ..)))
                if name == defined && !self.macros.is_stated(name) =>
            {
                let is_given = self.preprocessor.facts.advice.is_predefined(name) == Some(true);
                let is_guard = !self.macros.has_missed_a_header || name.contains("_H") || name.contains("_CUH");
                if is_guard { Ok((!is_given).into()) } else { Err(Certainty::Doubtful) }
            }
            (Test::Undefined(name), _) => self.macros.is_defined(name).map(|is_defined| 1 - is_defined),
            (Test::Defined(name), _) => self.macros.is_defined(name),
            (Test::Expression(span), _) => self.macros.test(&file.text[span.clone()]),
            (Test::Always, _) => Ok(1),
        }
    }

    fn carry_out(&mut self, item: &Item, outline: &Arc<Outline>, certainty: Certainty, depth: usize) {
        let place = |span: &std::ops::Range<usize>| Place { file: outline.file.clone(), span: span.clone() };
        let used = |mention: &Mention| Use { place: place(&mention.span), mention: mention.clone(), certainty };
        match item {
            Item::Define(name, definition, mentions) => {
                self.macros.set(name, Definition::Is(definition.clone()), certainty);
                if !mentions.is_empty() && self.is_news(item, certainty) {
                    let shown = mentions.iter().filter(|mention| !self.macros.may_hide(&mention.word));
                    self.in_macros.extend(shown.map(|mention| (name.clone(), used(mention))));
                }
            }
            Item::Undefine(name) => self.macros.set(name, Definition::Absent, certainty),
            Item::Once => _ = self.done.insert(Arc::as_ptr(outline)),
            Item::Include { name, is_quoted, span } => {
                let folder = absolute(crate::lang::build::SOURCE, parent(&outline.file.path));
                match self.find(if *is_quoted { &folder } else { "" }, name) {
                    Some(header) => self.read(&header, certainty, depth + 1),
                    None => self.miss(item, Include { name: name.clone(), place: place(span), certainty }),
                }
            }
            Item::Mention(mention) if self.macros.may_hide(&mention.word) || !self.is_news(item, certainty) => {}
            Item::Mention(mention) if mention.form == Form::Declaration => {
                _ = self.seen.own.insert(mention.word.clone())
            }
            Item::Mention(mention) => self.seen.uses.push(used(mention)),
            Item::If(_) | Item::ElseIf(_) | Item::EndIf => {}
        }
    }

    /// Whether it was never met so surely before.
    fn is_news(&mut self, item: &Item, certainty: Certainty) -> bool {
        let is_news = self.met.get(&std::ptr::from_ref(item)).is_none_or(|&before| certainty < before);
        if is_news {
            self.met.insert(item, certainty);
        }
        is_news
    }

    fn find(&mut self, first: &str, name: &str) -> Option<Arc<Outline>> {
        let key = (first.to_owned(), name.to_owned());
        if let Some(known) = self.found.get(&key) {
            return known.clone();
        }
        let folders =
            Some(first).filter(|folder| !folder.is_empty()).into_iter().chain(self.folders.iter().map(String::as_str));
        let is_there = |path: &String| {
            self.build.generated.contains_key(path)
                || in_source(path).is_some_and(|path| self.preprocessor.tree.is_file(path))
        };
        let path = folders.map(|folder| absolute(folder, name)).find(is_there);
        let found = path.as_ref().and_then(|path| self.preprocessor.outline(path, self.build));
        self.seen.unread.extend(path.filter(|_| found.is_none()));
        if let Some((folder, _)) = name.split_once('/').filter(|_| found.is_some()) {
            self.seen.own.insert(folder.into());
        }
        self.found.insert(key, found.clone());
        found
    }

    fn miss(&mut self, item: &Item, include: Include) {
        let name = base_name(&include.name).to_ascii_lowercase();
        let is_toolkits = self.preprocessor.facts.api().header(&include.name).is_some()
            || self.preprocessor.facts.advice.is_cccl_header(&include.name);
        self.macros.note_library(&name);
        self.macros.has_missed_a_header |=
            !is_toolkits && CONFIGURATION.iter().any(|word| name.contains(word)) && self.may_be_generated(&include);
        if self.is_news(item, include.certainty) {
            self.seen.includes.push(include);
        }
    }

    /// A header of another package defines none of this project's macros.
    fn may_be_generated(&self, include: &Include) -> bool {
        let is_named = |step: &Place| step.source().contains(base_name(&include.name));
        include.place.file.text[..include.place.span.start].ends_with('"') || self.build.steps.iter().any(is_named)
    }

    /// What stands in a macro counts only if something names that macro.
    fn finish(mut self) -> Seen {
        let mut counts: HashMap<&str, isize> = self.in_macros.iter().map(|(name, _)| (&**name, 0)).collect();
        let mut names_one =
            |file: &&Arc<SourceFile>| self.in_macros.iter().take(100).any(|(name, _)| file.text.contains(&**name));
        for file in self.seen.files.iter().filter(&mut names_one) {
            let mut before = "";
            for token in tokens(&file.text) {
                let is_use =
                    !["define", "undef", "ifdef", "ifndef"].contains(&std::mem::replace(&mut before, token.text));
                counts.get_mut(token.text).into_iter().for_each(|count| *count += isize::from(is_use));
            }
        }
        let used: HashSet<String> =
            counts.into_iter().filter(|(_, count)| *count > 0).map(|(name, _)| name.into()).collect();
        self.seen
            .uses
            .extend(self.in_macros.into_iter().filter(|(name, _)| used.contains(&**name)).map(|(_, used)| used));
        self.seen.unread.retain(|path| !path.contains(UNKNOWN) || path.ends_with(".cu"));
        self.seen
    }
}

impl Branch {
    /// How surely the next branch is taken.
    fn enter(&mut self, test: impl FnOnce() -> Value) -> Option<Certainty> {
        let reached = self.rest?;
        let (taken, rest) = match test() {
            Ok(0) => (None, Some(reached)),
            Ok(_) => (Some(reached), None),
            Err(doubt) => (Some(reached.max(doubt)), Some(reached.max(doubt))),
        };
        self.rest = rest;
        taken
    }
}
