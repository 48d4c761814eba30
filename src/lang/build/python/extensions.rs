//! `setup()`, and how setuptools and the frameworks build its extensions.

use super::{commands, requirement_name, scikit_build};
use crate::{
    facts::{cuda::Dialect, upstream::Framework},
    lang::build::{
        KnobKind, Language, UNKNOWN,
        paths::{TOOLKIT, absolute},
        script::{Arguments, INSTANCE, Interpreter, Value},
    },
    report::Why,
};

pub fn function(python: &mut Interpreter, name: &str, arguments: &Arguments) -> Option<Value> {
    let (module, last) = (name.split('.').next()?, name.rsplit('.').next()?);
    if last == "setup" {
        setup(python, arguments);
        if module == "skbuild" {
            let folder = python.texts(arguments.key("cmake_source_dir")).concat();
            let words = python.texts(arguments.key("cmake_args"));
            scikit_build::of_setup(python.machine, &folder, words);
        }
        return Some(Value::None);
    }
    last.ends_with("Extension").then_some(())?;
    let extension = python.heap.table("extension", Vec::new());
    fill(python, &extension, arguments);
    python.heap.insert(&extension, "class", last.into());
    if python.machine.facts.frameworks.iter().any(|framework| framework.module == module) {
        python.machine.build.about.build_requirements.push(module.into());
    }
    Some(extension)
}

/// Gives an extension the arguments of its constructor. Commands may add to its lists.
pub fn fill(python: &mut Interpreter, extension: &Value, arguments: &Arguments) {
    for list in ["include_dirs", "define_macros", "libraries", "extra_compile_args", "extra_link_args"] {
        let empty = python.heap.list(Vec::new());
        python.heap.insert(extension, list, empty);
    }
    arguments.named.iter().for_each(|(name, value)| python.heap.insert(extension, name, value.clone()));
    python.heap.insert(extension, "name", arguments.get(0, "name").clone());
    python.heap.insert(extension, "sources", arguments.get(1, "sources").clone());
}

fn setup(python: &mut Interpreter, arguments: &Arguments) {
    let said = |key| python.machine.known(&python.text(arguments.named(key)?));
    let (name, version, description, homepage, license) =
        (said("name"), said("version"), said("description"), said("url"), said("license"));
    let names =
        |key| python.texts(arguments.key(key)).iter().filter_map(|own| requirement_name(own)).collect::<Vec<_>>();
    let (requirements, build_requirements) = (names("install_requires"), names("setup_requires"));
    let about = &mut python.machine.build.about;
    (about.name, about.version, about.description, about.homepage, about.license) =
        (name, version, description, homepage, license);
    about.requirements.extend(requirements);
    about.build_requirements.extend(build_requirements);
    commands::run(python, arguments.key("cmdclass"), arguments.key("ext_modules"));
    for extension in python.flattened(arguments.key("ext_modules")) {
        match python.heap.class(&extension) {
            "extension" | INSTANCE => build(python, &extension),
            _ => python.machine.unread("an extension", Why::Computed),
        }
    }
}

fn build(python: &mut Interpreter, extension: &Value) {
    let facts = python.machine.facts;
    let class = python.text(&python.heap.field(extension, "class"));
    let framework = facts.frameworks.iter().find(|framework| framework.extension == class);
    let list = |python: &Interpreter, key| python.texts(&python.heap.field(extension, key));
    let (sources, folder) = (list(python, "sources"), python.folder.clone());
    if sources.iter().any(|source| source.contains(UNKNOWN)) {
        python.machine.unread("some sources of an extension", Why::Computed);
    }
    let mut common: Vec<String> =
        list(python, "include_dirs").iter().map(|own| format!("-I{}", absolute(&folder, own))).collect();
    for definition in python.items(&python.heap.field(extension, "define_macros")) {
        common.push(format!("-D{}", python.texts(&definition).join("=")));
    }
    list(python, "libraries")
        .iter()
        .chain(&list(python, "extra_link_args"))
        .for_each(|library| python.machine.link(library));

    for language in [Language::Cuda, Language::Cxx, Language::C] {
        let files: Vec<String> = sources.iter().filter(|file| Language::of(file) == Some(language)).cloned().collect();
        let mut flags =
            own_flags(python, extension, if language == Language::Cuda { &["nvcc"] } else { &["cxx", "gcc", "g++"] });
        if let Some(framework) = framework.filter(|_| language == Language::Cuda && !files.is_empty()) {
            flags.extend(architectures(python, framework, &flags));
        }
        // setuptools compiles no CUDA, so the project has its own way, with flags that may be anywhere.
        if language == Language::Cuda && framework.is_none() && flags.is_empty() {
            flags.push(UNKNOWN.into());
        }
        flags.extend(common.iter().cloned());
        let program = if language == Language::Cuda { format!("{TOOLKIT}/bin/nvcc") } else { "c++".into() };
        if !files.is_empty() {
            python.machine.compile(&program, language, &folder, &flags, &files);
        }
    }
}

/// `extra_compile_args` is one list, or a table with one for each compiler.
fn own_flags(python: &Interpreter, extension: &Value, compilers: &[&str]) -> Vec<String> {
    let given = python.heap.field(extension, "extra_compile_args");
    let list = match given {
        Value::Table(_) => {
            compilers.iter().find_map(|compiler| python.heap.get(&given, compiler)).unwrap_or(Value::None)
        }
        list => list,
    };
    python.texts(&list).iter().flat_map(|flags| flags.split_whitespace()).map(Into::into).collect()
}

/// The framework adds none once any flag has "arch" in it, and without a list it asks the GPU.
fn architectures(python: &mut Interpreter, framework: &Framework, flags: &[String]) -> Vec<String> {
    python.machine.knob(&framework.arch_variable, KnobKind::Declared, "");
    if flags.iter().any(|flag| flag.contains("arch")) {
        return Vec::new();
    }
    let Some(list) = python.machine.environment.get(&framework.arch_variable).filter(|list| !list.is_empty()) else {
        return vec!["-arch=native".into()];
    };
    let code = framework.arch_dialect.parse(list, &python.machine.facts.gpus);
    code.map_or(format!("-arch={UNKNOWN}"), |code| Dialect::Gencode.print(&code)).split(' ').map(Into::into).collect()
}
