//! The small changes to build files that a distribution needs, as the spec's `substitutions`.

use std::{path::Path, sync::LazyLock};

use regex::Regex;
use toml_edit::Value;

use super::entry::{Entry, origins, table};
use crate::{
    check::inspect::Inspection,
    facts::{cuda::Arch, upstream::BuildSystem},
    files::{tree::Labels, unpacked::base_name},
    lang::{
        Place,
        build::{Said, asks_for_arch},
    },
    model::source::ArchList,
};

/// The text at a place, and what takes its place throughout that file.
type Substitution = (Place, Value);

pub fn toolkit_path(rest: &str) -> Value {
    table([("path", format!("toolkit{rest}").into())]).into()
}

/// Gives back the places that they change.
pub fn keys(inspection: &Inspection, subdir: &str, told_arch: Option<Arch>, entry: &mut Entry) -> Vec<Place> {
    let paths = inspection.needs.fixed_paths.iter().filter(|path| path.variable.is_none());
    let mut all: Vec<Substitution> = paths.map(|path| (path.root.place.clone(), toolkit_path(""))).collect();
    all.extend(inspection.needs.fixed_compilers.iter().map(|plain| (plain.place.clone(), (&plain.text).into())));
    all.extend(told_arch.into_iter().flat_map(|arch| gpu_queries(inspection, arch)));
    all.extend(library_folder_of_make(inspection));
    if inspection.controls.setup.system == BuildSystem::Cmake {
        all.extend(
            [list_from_environment, lists_in_tests, library_folders, outputs_in_source]
                .iter()
                .flat_map(|find| find(inspection)),
        );
    }
    // The longest first, since one text may be part of another.
    all.sort_by_key(|(place, _)| (place.file.path.clone(), usize::MAX - place.span.len(), place.source().to_owned()));
    all.dedup_by(|(a, _), (b, _)| a.file.path == b.file.path && a.source() == b.source());
    let from_build = Labels::from_folder(&Path::new("/").join(subdir));
    let spelt = |(place, to): &Substitution| {
        let file = from_build.of(&Path::new("/").join(&place.file.path));
        table([("file", file.into()), ("from", place.source().into()), ("to", to.clone())])
    };
    entry.set_list("substitutions", all.iter().map(spelt), origins(all.iter().map(|(place, _)| place)));
    all.into_iter().map(|(place, _)| place).collect()
}

/// Each match in the statements that the build carries out.
fn written(inspection: &Inspection, pattern: &Regex) -> Vec<Place> {
    let in_step = |step: &Place| -> Vec<Place> {
        let start = step.span.start;
        pattern.find_iter(step.source()).map(|found| step.with(start + found.start()..start + found.end())).collect()
    };
    inspection.reading.build.steps.iter().flat_map(in_step).collect()
}

/// A build that has asked for its GPU often stops when there is no answer.
fn gpu_queries(inspection: &Inspection, answer: Arch) -> Vec<Substitution> {
    static QUERY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"nvidia-smi( +(-i +[0-9]+|--[\w=,-]+))+").expect("the pattern is valid"));
    let queries = written(inspection, &QUERY).into_iter().filter(|place| asks_for_arch(place.source()));
    queries.map(|place| (place, format!("echo {}", answer.dotted()).into())).collect()
}

/// A recipe passes CMake its list with `-D`.
fn list_from_environment(inspection: &Inspection) -> Vec<Substitution> {
    let ArchList::Variable(variable) = &inspection.controls.list else { return Vec::new() };
    let (name, file) = (&variable.name.text, &variable.name.place.file);
    let spellings = [
        (format!("$ENV{{{name}}}"), format!("${{{name}}}")),
        (format!("DEFINED ENV{{{name}}}"), format!("DEFINED {name}")),
    ];
    let found = |(from, to): (String, String)| {
        let start = file.text.find(&from).filter(|_| variable.is_of_environment)?;
        Some((variable.name.place.with(start..start + from.len()), to.into()))
    };
    spellings.into_iter().filter_map(found).collect()
}

/// Without quotes, `if` takes a list of one architecture and no longer one.
fn lists_in_tests(inspection: &Inspection) -> Vec<Substitution> {
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{\w*(ARCH|SMS)\w*\} +(STREQUAL|MATCHES|EQUAL)").expect("the pattern is valid")
    });
    let in_stop = |stop: &Said| {
        let found = TEST.find(stop.place.source())?;
        let (start, (variable, rest)) = (stop.place.span.start, found.as_str().split_once(' ')?);
        Some((stop.place.with(start + found.start()..start + found.end()), format!("\"{variable}\" {rest}").into()))
    };
    inspection.reading.build.stops.iter().filter_map(in_stop).collect()
}

/// Portage refuses a shared library in /usr/lib.
fn library_folders(inspection: &Inspection) -> Vec<Substitution> {
    static LIB: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"DESTINATION[ \t]+"?(\$\{CMAKE_INSTALL_PREFIX\}/)?lib\b"#).expect("the pattern is valid")
    });
    let mended = |place: Place| {
        let quote = if place.source().contains('"') { "\"" } else { "" };
        (place, format!("DESTINATION {quote}${{CMAKE_INSTALL_LIBDIR}}").into())
    };
    written(inspection, &LIB)
        .into_iter()
        .filter(|place| has_shared_library(inspection) && stands_alone(place))
        .map(mended)
        .collect()
}

/// The same for a makefile. Without DESTDIR, the ebuild moves the folder.
fn library_folder_of_make(inspection: &Inspection) -> Option<Substitution> {
    const FOLDER: &str = "$(PREFIX)/lib";
    let rule = inspection.reading.build.install.as_ref().filter(|rule| rule.heeds_prefix && rule.heeds_destdir)?;
    let start = rule.place.file.text.find(FOLDER).filter(|_| has_shared_library(inspection))?;
    let place = Some(rule.place.with(start..start + FOLDER.len())).filter(stands_alone)?;
    Some((place, table([("path", "prefix/lib".into())]).into()))
}

fn has_shared_library(inspection: &Inspection) -> bool {
    inspection.reading.build.products.iter().any(|product| base_name(&product.path.text).contains(".so"))
}

/// Otherwise lib64 or libexec would change too.
fn stands_alone(place: &Place) -> bool {
    place.file.text.split(place.source()).skip(1).all(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// `install` takes its files from the build's folder.
pub fn outputs_in_source(inspection: &Inspection) -> Vec<Substitution> {
    static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(OUTPUT_(PATH|DIRECTORY)\w*|_BINARY_DIR)[ \t]+"?\$\{\w+_(SOURCE|LIST)_DIR\}"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    if inspection.reading.build.install.as_ref().is_some_and(|rule| rule.heeds_prefix) {
        return Vec::new();
    }
    let moved = |place: Place| {
        let to = place.source().replace("_SOURCE_DIR}", "_BINARY_DIR}").replace("_LIST_DIR}", "_BINARY_DIR}");
        (place, to.into())
    };
    written(inspection, &OUTPUT).into_iter().map(moved).collect()
}
