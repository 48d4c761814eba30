//! What a build.rs uses of `std`, and of the crates `cc` and `cmake`. `Ok` and `Some` are their content, and `Err` is `None`.

use crate::{
    lang::build::{
        Language,
        cmake::Invocation,
        paths::{BUILD, TOOLKIT, absolute},
        script::{Arguments, Interpreter, Library, Value},
    },
    report::Why,
};

pub const LIBRARY: Library = Library { constant, function, method };

/// They change only a value's type.
const CONVERSIONS: [&str; 24] = [
    "to_string",
    "to_owned",
    "as_str",
    "as_ref",
    "as_deref",
    "as_path",
    "as_os_str",
    "into",
    "iter",
    "into_iter",
    "collect",
    "display",
    "to_str",
    "to_string_lossy",
    "into_owned",
    "into_string",
    "to_path_buf",
    "ok",
    "cloned",
    "copied",
    "flatten",
    "map_err",
    "context",
    "path",
];

pub fn feature_variable(feature: &str) -> String {
    format!("CARGO_FEATURE_{}", feature.to_uppercase().replace('-', "_"))
}

fn constant(_: &mut Interpreter, name: &str) -> Option<Value> {
    (name == "None").then_some(Value::None)
}

fn function(rust: &mut Interpreter, path: &str, arguments: &Arguments) -> Option<Value> {
    let first = arguments.at(0);
    let last_two = path.rmatch_indices("::").nth(1).map_or(path, |(at, _)| &path[at + 2..]);
    Some(match last_two {
        "Some"
        | "Ok"
        | "Path::new"
        | "PathBuf::from"
        | "String::from"
        | "String::from_utf8"
        | "String::from_utf8_lossy"
        | "str::from_utf8" => first.clone(),
        "Err" => Value::None,
        "String::new" => "".into(),
        "Vec::new" => rust.heap.list(Vec::new()),
        "var" | "var_os" | "env::var" | "env::var_os" => rust.environment(first, &Value::None),
        "env::current_dir" => rust.folder.as_str().into(),
        "feature" => Value::Bool(rust.machine.environment.contains_key(&feature_variable(&rust.text(first)))),
        "which" | "which::which" => rust.machine.program(&rust.text(first)).map_or(Value::None, Into::into),
        "glob" | "glob::glob" => rust.glob(&rust.text(first)),
        "read_dir" | "fs::read_dir" => rust.glob(&format!("{}/*", rust.text(first))),
        "println" => {
            let line = rust.text(first);
            line.split_once("rustc-link-lib=")
                .iter()
                .for_each(|(_, library)| rust.machine.link(library.rsplit('=').next().unwrap_or_default()));
            Value::None
        }
        "cmake::build" => configure(rust, &rust.text(first), &[]),
        "Config::new" => {
            let words = rust.heap.list(Vec::new());
            rust.heap.object("cmake", [("words", words), ("folder", first.clone())])
        }
        "Build::new" | "Command::new" => {
            let (words, files) = (rust.heap.texts(arguments.positional.clone()), rust.heap.list(Vec::new()));
            rust.heap.object(
                if last_two == "Build::new" { "build" } else { "command" },
                [("words", words), ("files", files)],
            )
        }
        _ if rust.machine.facts.is_cudas_name(path) => {
            rust.machine.unread(format!("{path}()"), Why::NotFollowed);
            Value::Unknown
        }
        _ => return None,
    })
}

fn method(rust: &mut Interpreter, owner: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
    let (first, is_list) = (arguments.at(0), matches!(owner, Value::List(_)));
    Some(match (rust.heap.class(owner), name) {
        (_, "unwrap" | "expect") if owner.is_none() => rust.raise(&rust.texts(first).concat()),
        (_, "unwrap" | "expect") => owner.clone(),
        _ if CONVERSIONS.contains(&name) => owner.clone(),
        (_, "is_ok" | "is_some" | "is_err" | "is_none") => {
            let is_there = if matches!(owner, Value::Unknown) { rust.machine.guess(true) } else { !owner.is_none() };
            Value::Bool(is_there == ["is_ok", "is_some"].contains(&name))
        }
        (_, "unwrap_or" | "or") if owner.is_none() => first.clone(),
        (_, "unwrap_or_else" | "or_else") if owner.is_none() => rust.call(first, &Arguments::default()),
        (_, "unwrap_or_default") if owner.is_none() => "".into(),
        (_, "unwrap_or" | "or" | "unwrap_or_else" | "or_else" | "unwrap_or_default") => owner.clone(),
        (_, "map" | "and_then" | "is_some_and" | "is_ok_and") if !is_list && owner.is_none() => Value::None,
        (_, "map" | "and_then" | "is_some_and" | "is_ok_and") if !is_list => {
            rust.call(first, &Arguments::of([owner.clone()]))
        }
        (_, "map_or") if owner.is_none() => first.clone(),
        (_, "map_or") => rust.call(arguments.at(1), &Arguments::of([owner.clone()])),
        ("cmake", "build") => configure(
            rust,
            &rust.text(&rust.heap.field(owner, "folder")),
            &rust.texts(&rust.heap.field(owner, "words")),
        ),
        ("build" | "command" | "cmake", _) => of_builder(rust, owner, name, arguments),
        ("output", "success") => rust.heap.field(owner, "success"),
        (_, "clone") if is_list => rust.method(owner, "copy", arguments),
        (_, "clone") => owner.clone(),
        _ => return None,
    })
}

fn of_builder(rust: &mut Interpreter, builder: &Value, name: &str, arguments: &Arguments) -> Value {
    let given = rust.heap.list(arguments.positional.clone());
    let given = rust.texts(&given);
    let (list, more) = match name {
        "arg" | "args" | "flag" | "flags" | "flag_if_supported" => ("words", given),
        "include" | "includes" => {
            ("words", given.iter().map(|folder| format!("-I{}", absolute(&rust.folder, folder))).collect())
        }
        "define" => ("words", vec![format!("-D{}", given.join("="))]),
        "std" => ("words", vec![format!("-std={}", given.concat())]),
        "file" | "files" => ("files", given),
        "cuda" | "current_dir" => {
            rust.heap.insert(builder, if name == "cuda" { name } else { "folder" }, arguments.at(0).clone());
            return builder.clone();
        }
        "compile" | "try_compile" => return compile(rust, builder),
        "status" | "output" | "spawn" => return output(rust, builder),
        _ => return builder.clone(),
    };
    let more = rust.heap.texts(more);
    rust.method(&rust.heap.field(builder, list), "extend", &Arguments::of([more]));
    builder.clone()
}

fn compile(rust: &mut Interpreter, builder: &Value) -> Value {
    let (flags, files) =
        (rust.texts(&rust.heap.field(builder, "words")), rust.texts(&rust.heap.field(builder, "files")));
    let program =
        if rust.is_true(&rust.heap.field(builder, "cuda")) { format!("{TOOLKIT}/bin/nvcc") } else { "c++".into() };
    for file in files {
        let language = Language::of(&file).unwrap_or(Language::Cxx);
        rust.machine.compile(&program, language, &rust.folder, &flags, &[file]);
    }
    Value::Bool(true)
}

/// The `cmake` crate gives back where it has installed.
fn configure(rust: &mut Interpreter, folder: &str, definitions: &[String]) -> Value {
    let source = absolute(&rust.folder, folder);
    let invocation = Invocation { binary: format!("{BUILD}{source}"), ..Invocation::nested(&source) };
    invocation.with_words(definitions, &source).run(rust.machine);
    BUILD.into()
}

fn output(rust: &mut Interpreter, command: &Value) -> Value {
    let text = rust.run_program(&rust.heap.field(command, "words"), &rust.heap.field(command, "folder"));
    let output = rust
        .heap
        .object("output", [("success", Value::Bool(text.is_some())), ("stdout", text.unwrap_or_default().into())]);
    rust.heap.insert(&output, "status", output.clone());
    output
}
