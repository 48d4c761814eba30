//! Python packages: pyproject.toml, and the setup.py or the other build that it hands over to.

mod commands;
mod extensions;
mod library;
mod scikit_build;

use std::sync::Arc;

use toml_edit::{Document, Item};

use super::{
    InstallRule, Said,
    machine::Machine,
    meson,
    paths::{SOURCE, absolute},
    script::{Interpreter, Syntax, parse},
};
use crate::{base::text::SourceFile, lang::Place};

pub fn read(machine: &mut Machine) {
    let place = machine.place.clone();
    let project = machine.script(&format!("{}/pyproject.toml", machine.folder));
    let backend = project.as_ref().and_then(|file| read_project(machine, file));
    match backend.as_ref().map(|backend| backend.text.as_str()) {
        Some("scikit_build_core.build") => {
            let document = project.as_ref().and_then(|file| Document::parse(file.text.as_str()).ok());
            let settings = document.as_ref().and_then(|own| own.get("tool")?.get("scikit-build")?.get("cmake"));
            scikit_build::of_project(machine, settings);
        }
        Some("mesonpy") => meson::read(machine),
        _ => read_setup(machine),
    }
    // What pyproject.toml says wins over the build's own words.
    project.iter().for_each(|file| _ = read_project(machine, file));
    machine.build.about.backend = backend;
    machine.build.install = Some(InstallRule { place, heeds_prefix: true, heeds_destdir: true });
}

fn read_setup(machine: &mut Machine) {
    let path = format!("{}/setup.py", machine.folder);
    let Some(file) = machine.script(&path) else { return };
    machine.environment.extend(machine.setup.options.clone());
    run(machine, &file, &machine.folder.clone(), &["setup.py".into(), "bdist_wheel".into()]);
}

/// A script that a build starts, with its arguments. False if it is left alone: most only write code, at great length.
pub fn call(machine: &mut Machine, folder: &str, words: &[String]) -> bool {
    let compiles = |file: &Arc<SourceFile>| ["nvcc", "CUDAExtension"].iter().any(|word| file.text.contains(word));
    let file = words.first().and_then(|script| machine.text(&absolute(folder, script)));
    let Some(file) = file.filter(compiles).filter(|_| machine.enter()) else { return false };
    let place = machine.place.clone();
    run(machine, &file, folder, words);
    machine.place = place;
    machine.leave();
    true
}

fn run(machine: &mut Machine, file: &Arc<SourceFile>, folder: &str, arguments: &[String]) {
    let mut python = Interpreter::new(machine, library::LIBRARY);
    let arguments = python.heap.texts(arguments.iter().map(String::as_str));
    python.folder = folder.into();
    python.set("sys.argv", arguments);
    python.set("__file__", absolute(SOURCE, &file.path).into());
    python.set("__name__", "__main__".into());
    python.run_file(parse(file, Syntax::Python));
}

/// Gives back the back end that it names.
fn read_project(machine: &mut Machine, file: &Arc<SourceFile>) -> Option<Said> {
    let Ok(document) = Document::parse(file.text.as_str()) else {
        machine.cut_short(format!("{} (it is no TOML)", file.path));
        return None;
    };
    let item = |path: &[&str]| path.iter().try_fold(document.as_item(), |table, key| table.get(key));
    let said = |path: &[&str]| {
        let item = item(path)?;
        Some(Said { text: item.as_str()?.into(), place: Place { file: file.clone(), span: item.span()? } })
    };
    let names = |path: &[&str]| {
        let list = item(path).and_then(Item::as_array).into_iter().flatten();
        list.filter_map(|requirement| requirement_name(requirement.as_str()?)).collect::<Vec<_>>()
    };
    let about = &mut machine.build.about;
    about.name = said(&["project", "name"]).or(about.name.take());
    about.version = said(&["project", "version"]).or(about.version.take());
    about.description = said(&["project", "description"]).or(about.description.take());
    about.license = said(&["project", "license"]).or(said(&["project", "license", "text"])).or(about.license.take());
    about.homepage =
        ["Homepage", "homepage"].iter().find_map(|key| said(&["project", "urls", key])).or(about.homepage.take());
    for (list, path) in [
        (&mut about.requirements, ["project", "dependencies"]),
        (&mut about.build_requirements, ["build-system", "requires"]),
    ] {
        list.extend(names(&path));
        list.sort();
        list.dedup();
    }
    said(&["build-system", "build-backend"])
}

/// `None` for one that only some platforms or versions of Python need.
fn requirement_name(requirement: &str) -> Option<String> {
    let name = requirement.trim().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
    (name.starts_with(char::is_alphabetic) && !requirement.contains(';')).then(|| name.to_lowercase().replace('_', "-"))
}
