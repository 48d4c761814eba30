//! What a source asks of the machine that builds it.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Reading, Source};
use crate::{
    facts::distro::{Dependency, Library},
    files::unpacked::base_name,
    lang::{
        Place,
        build::{Build, Knob, Said},
        c::Certainty,
    },
};

#[derive(Default)]
pub struct Needs {
    pub libraries: Vec<(Arc<Library>, Place)>,
    /// With its entry, if the table has one.
    pub dependencies: Vec<(Said, Option<Dependency>)>,
    pub fixed_paths: Vec<FixedPath>,
    /// Where it names GCC by a release or a path, each with the plain name.
    pub fixed_compilers: Vec<Said>,
}

/// A place for the toolkit that only some machines have.
pub struct FixedPath {
    /// As in `/usr/local/cuda-12.1`.
    pub root: Said,
    /// The variable that holds it, and what follows the root there.
    pub variable: Option<(String, String)>,
}

static TOOLKIT_ROOT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"/(usr/local|opt)/cuda(-[0-9.]*[0-9]|-\$[({]\w+[)}])?").expect("the pattern is valid")
});

impl Source<'_> {
    pub fn needs(&self, reading: &Reading) -> Needs {
        let (fixed_paths, fixed_compilers) = (fixed_paths(&reading.build), fixed_compilers(&reading.build));
        let mut needs = Needs { fixed_paths, fixed_compilers, ..Needs::default() };
        let required = reading.build.packages.iter().filter(|package| package.is_required).map(|package| &package.name);
        for name in required.chain(&reading.build.links) {
            match self.library_called(&name.text) {
                Some(library) => needs.add_library(library, &name.place),
                None if is_runtime(&name.text) || is_product(name, &reading.build) => {}
                None => needs.add_dependency(name.clone(), self.facts.dependency(&name.text)),
            }
        }
        for include in reading.includes.iter().filter(|include| include.certainty == Certainty::Sure) {
            if let Some(library) = self.library_with_header(&include.name) {
                needs.add_library(library, &include.place);
            } else if let Some(entry) = self.facts.dependencies.iter().find(|entry| entry.has_header(&include.name)) {
                needs.add_dependency(Said { text: include.name.clone(), place: include.place.clone() }, Some(entry));
            } else if include.name.starts_with("helper_") {
                // Of NVIDIA's samples, which were once part of the toolkit.
                needs.add_dependency(Said { text: "cuda-samples".into(), place: include.place.clone() }, None);
            }
        }
        needs.libraries.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
        needs
    }

    /// `cublasLt`, `nppig` and `cufft_static` are parts of the library whose name they start with.
    fn library_called(&self, name: &str) -> Option<&Arc<Library>> {
        if let Some(library) = self.facts.libraries.iter().find(|library| library.link.as_deref() == Some(name)) {
            return Some(library);
        }
        let name = name.to_ascii_lowercase();
        let words =
            self.facts.libraries.iter().flat_map(|library| library.words().iter().map(move |word| (word, library)));
        words.filter(|(word, _)| name.starts_with(*word)).max_by_key(|(word, _)| word.len()).map(|(_, library)| library)
    }

    fn library_with_header(&self, path: &str) -> Option<&Arc<Library>> {
        let package = self.facts.api().header(path).map(|entry| entry.detail.replace('-', "_"));
        let ships_it = |library: &&Arc<Library>| {
            package.as_ref().is_some_and(|package| library.nix.starts_with(package) && library.link.is_none())
        };
        self.facts.libraries.iter().find(ships_it).or_else(|| self.library_called(path))
    }
}

impl Needs {
    fn add_library(&mut self, library: &Arc<Library>, place: &Place) {
        if self.libraries.iter().all(|(known, _)| known != library) {
            self.libraries.push((library.clone(), place.clone()));
        }
    }

    fn add_dependency(&mut self, said: Said, entry: Option<&Dependency>) {
        let said = Said { text: entry.and_then(|entry| entry.names.first()).unwrap_or(&said.text).clone(), ..said };
        let comes_with_compiler = entry.is_some_and(|entry| entry.nix.is_none() && entry.gentoo.is_none());
        if !comes_with_compiler
            && self.dependencies.iter().all(|(known, _)| !known.text.eq_ignore_ascii_case(&said.text))
        {
            self.dependencies.push((said, entry.cloned()));
        }
    }
}

fn is_runtime(name: &str) -> bool {
    name == "CUDA" || ["cudart", "cudadevrt", "culibos", "toolkit"].iter().any(|part| name.starts_with(part))
}

fn is_product(name: &Said, build: &Build) -> bool {
    let start = format!("lib{}.", name.text);
    build.products.iter().any(|product| base_name(&product.path.text).starts_with(&start))
}

fn fixed_compilers(build: &Build) -> Vec<Said> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:^|[\s="'(])((?:/[\w./-]*/)?(gcc|g\+\+)(?:-[0-9]+(?:\.[0-9]+)*)?)(?:$|[\s"')])"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    // One after `-ccbin` does no harm: the recipe's own comes later, and wins.
    let is_called = |name: &str, step: &Place| {
        build.compilations.iter().any(|own| own.program == name) || step.source().contains("_COMPILER ")
    };
    let in_step = |step: &Place| {
        let found = NAME.captures(step.source())?;
        let (name, plain) = (found.get(1)?, &found[2]);
        let place = step.with(step.span.start + name.start()..step.span.start + name.end());
        (name.as_str() != plain && is_called(name.as_str(), step)).then(|| Said { text: plain.into(), place })
    };
    build.steps.iter().filter_map(in_step).collect()
}

/// Those that reach a compiler's command line.
fn fixed_paths(build: &Build) -> Vec<FixedPath> {
    let words =
        build.compilations.iter().flat_map(|compilation| compilation.flags.iter().chain([&compilation.program]));
    let mut roots: Vec<&str> = words.filter_map(|word| Some(TOOLKIT_ROOT.find(word)?.as_str())).collect();
    roots.sort();
    roots.dedup();
    let is_reached = |written: &str| match written.split_once('$') {
        Some((start, _)) => roots.iter().any(|root| root.starts_with(start)),
        None => roots.contains(&written),
    };
    let mut paths: Vec<FixedPath> = Vec::new();
    for step in &build.steps {
        let Some(found) = TOOLKIT_ROOT.find_iter(step.source()).find(|found| is_reached(found.as_str())) else {
            continue;
        };
        let root = Said {
            text: found.as_str().into(),
            place: step.with(step.span.start + found.start()..step.span.start + found.end()),
        };
        let holds_it = |knob: &Knob| {
            let rest = knob
                .default
                .trim()
                .strip_prefix(&root.text)
                .filter(|rest| knob.name.place == *step && !rest.contains([' ', ',', ';']))?;
            Some((knob.name.text.clone(), rest.trim_end_matches('/').into()))
        };
        let variable = build.knobs.iter().find_map(holds_it);
        let is_same = |old: &FixedPath| {
            (&old.root.text, &old.root.place.file.path, &old.variable) == (&root.text, &step.file.path, &variable)
        };
        if !paths.iter().any(is_same) {
            paths.push(FixedPath { root, variable });
        }
    }
    paths
}
