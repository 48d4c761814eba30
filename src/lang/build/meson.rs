//! Meson's functions and objects.

use super::{
    InstallRule, KnobKind, Language, UNKNOWN,
    machine::Machine,
    paths::{BUILD, TOOLKIT, absolute, in_source, relative},
    script::{Arguments, Interpreter, Library, Syntax, Value, parse},
};
use crate::{base::Version, facts::cuda::Dialect, report::Why};

const BUILT_IN_OPTIONS: [(&str, &str); 5] =
    [("buildtype", "plain"), ("prefix", "/usr"), ("bindir", "bin"), ("libdir", "lib"), ("default_library", "shared")];

pub fn read(machine: &mut Machine) {
    let mut meson = Interpreter::new(machine, Library { constant, function, method });
    for name in ["meson_options.txt", "meson.options", "meson.build"] {
        read_file(&mut meson, name);
    }
}

fn read_file(meson: &mut Interpreter, name: &str) -> Option<()> {
    let file = meson.machine.script(&absolute(&meson.folder, name))?;
    meson.run_file(parse(&file, Syntax::Meson));
    Some(())
}

/// What the project has set up so far is kept under names that no script can write.
fn kept(meson: &Interpreter, name: &str) -> Value {
    meson.lookup(&format!("kept {name}")).cloned().unwrap_or(Value::None)
}

fn keep(meson: &mut Interpreter, name: &str, value: Value) {
    meson.set(&format!("kept {name}"), value);
}

fn constant(meson: &mut Interpreter, name: &str) -> Option<Value> {
    ["meson", "host_machine", "build_machine", "target_machine"].contains(&name).then(|| meson.heap.object("meson", []))
}

fn function(meson: &mut Interpreter, name: &str, arguments: &Arguments) -> Option<Value> {
    let (first, all) = (meson.text(arguments.at(0)), meson.heap.list(arguments.positional.clone()));
    Some(match name {
        "project" => project(meson, arguments),
        "option" => option(meson, &first, arguments),
        "get_option" => meson
            .lookup(&format!("kept option {first}"))
            .cloned()
            .or_else(|| Some(BUILT_IN_OPTIONS.iter().find(|(own, _)| *own == first)?.1.into()))?,
        "add_languages" | "message" | "warning" | "summary" | "test" => Value::Bool(true),
        "add_project_arguments" | "add_global_arguments" => {
            for language in meson.texts(arguments.key("language")) {
                let both = meson.heap.list(vec![kept(meson, &language), all.clone()]);
                keep(meson, &language, both);
            }
            Value::None
        }
        "files" | "include_directories" => {
            let paths: Vec<String> = meson.texts(&all).iter().map(|path| absolute(&meson.folder, path)).collect();
            meson.heap.texts(paths)
        }
        "join_paths" => meson.joined_path(&arguments.positional),
        "subdir" => subdir(meson, &first),
        "subdir_done" => meson.end_file(),
        "error" => meson.raise(&first),
        "assert" if !meson.is_true(arguments.at(0)) => meson.raise(&meson.text(arguments.at(1))),
        "import" => meson.heap.object("module", []),
        "dependency" => dependency(meson, &first, arguments),
        "declare_dependency" => meson.heap.table("found", arguments.named.clone()),
        "subproject" => {
            meson.machine.unread(format!("the subproject {first}"), Why::NotFollowed);
            Value::Unknown
        }
        "find_program" => {
            let path = meson.texts(&all).iter().find_map(|name| meson.machine.program(name));
            let is_found = path.is_some() || is_required(meson, arguments);
            meson.heap.object(if is_found { "found" } else { "missing" }, [("path", path.unwrap_or(first).into())])
        }
        "run_command" => {
            let words = command(meson, &all);
            let output = meson.run_program(&words, &Value::None);
            let status = Value::Number(u8::from(output.is_none()).into());
            meson.heap.object("result", [("stdout", output.unwrap_or_default().into()), ("returncode", status)])
        }
        "custom_target" => run_on(meson, arguments.key("command"), arguments.key("input")),
        "generator" => {
            let line = meson.heap.list(vec![all, arguments.key("arguments").clone()]);
            meson.heap.object("generator", [("command", line)])
        }
        "executable" | "library" | "shared_library" | "static_library" | "both_libraries" | "shared_module" => {
            target(meson, name, arguments)
        }
        _ => return None,
    })
}

fn project(meson: &mut Interpreter, arguments: &Arguments) -> Value {
    let said = |value: &Value| meson.machine.known(&meson.texts(value).join(" AND "));
    let (name, version, license) =
        (said(arguments.at(0)), said(arguments.key("version")), said(arguments.key("license")));
    let about = &mut meson.machine.build.about;
    (about.name, about.version, about.license) = (name, version, license);
    for (name, value) in meson.texts(arguments.key("default_options")).iter().filter_map(|own| own.split_once('=')) {
        if !meson.machine.setup.options.contains_key(name) && kept(meson, &format!("option {name}")).is_none() {
            keep(meson, &format!("option {name}"), value.into());
        }
    }
    Value::None
}

fn option(meson: &mut Interpreter, name: &str, arguments: &Arguments) -> Value {
    let (kind, written) = (meson.text(arguments.key("type")), meson.texts(arguments.key("value")));
    let default = match (kind.as_str(), &written[..]) {
        ("boolean", _) => (written != ["False"] && written != ["false"]).to_string(),
        ("feature", []) => "auto".into(),
        ("combo", []) => meson.texts(arguments.key("choices")).into_iter().next().unwrap_or_default(),
        _ => written.join(","),
    };
    meson.machine.knob(name, KnobKind::Declared, &default);
    let text = meson.machine.setup.options.get(name).unwrap_or(&default);
    let value = match kind.as_str() {
        _ if text.contains(UNKNOWN) => Value::Unknown,
        "boolean" => Value::Bool(text == "true"),
        "integer" => text.parse().map_or(Value::Unknown, Value::Number),
        "array" => meson.heap.texts(text.split(',').filter(|item| !item.is_empty())),
        "feature" => meson.heap.object("feature", [("state", text.as_str().into())]),
        _ => text.as_str().into(),
    };
    keep(meson, &format!("option {name}"), value);
    Value::None
}

fn subdir(meson: &mut Interpreter, name: &str) -> Value {
    let (inner, place) = (absolute(&meson.folder, name), meson.machine.place.clone());
    let outer = std::mem::replace(&mut meson.folder, inner);
    if read_file(meson, "meson.build").is_none() {
        meson.machine.unread(format!("{}/meson.build", in_source(&meson.folder).unwrap_or(name)), Why::NotInSource);
    }
    (meson.folder, meson.machine.place) = (outer, place);
    Value::None
}

fn state(meson: &Interpreter, feature: &Value) -> String {
    meson.text(&meson.heap.field(feature, "state"))
}

fn is_required(meson: &mut Interpreter, arguments: &Arguments) -> bool {
    match arguments.named("required") {
        Some(feature @ Value::Table(_)) => state(meson, feature) == "enabled",
        Some(other) => meson.is_true(other),
        None => true,
    }
}

/// A package or a library. Those of the toolkit are there.
fn dependency(meson: &mut Interpreter, name: &str, arguments: &Arguments) -> Value {
    let is_disabled = name.is_empty() || state(meson, arguments.key("required")) == "disabled";
    let is_toolkits = name.starts_with("cuda")
        || meson.machine.facts.library_named_in(name).is_some_and(|own| own.own_gentoo_package().is_none());
    let is_required = is_required(meson, arguments);
    if is_disabled || !is_toolkits && !meson.machine.seek(name, None, is_required) {
        return meson.heap.object("missing", []);
    }
    let links = arguments.named("modules").filter(|_| name == "cuda").cloned().unwrap_or(if name == "cuda" {
        Value::None
    } else {
        name.into()
    });
    let version = if is_toolkits { meson.machine.toolkit_version().into() } else { Value::Unknown };
    meson.heap.object("found", [("links", links), ("version", version)])
}

fn command(meson: &mut Interpreter, words: &Value) -> Value {
    let words: Vec<Value> =
        meson.flattened(words).into_iter().map(|word| meson.heap.get(&word, "path").unwrap_or(word)).collect();
    meson.heap.list(words)
}

/// A custom command, for each of its inputs.
fn run_on(meson: &mut Interpreter, words: &Value, inputs: &Value) -> Value {
    let words = command(meson, words);
    for input in meson.texts(inputs) {
        let input = absolute(&meson.folder, &input);
        let line: Vec<String> = meson
            .texts(&words)
            .iter()
            .map(|word| word.replace("@INPUT@", &input).replace("@OUTPUT@", "out.o"))
            .collect();
        let line = meson.heap.texts(line);
        meson.run_program(&line, &Value::None);
    }
    Value::None
}

fn target(meson: &mut Interpreter, kind: &str, arguments: &Arguments) -> Value {
    let (own, folder) = (meson.heap.table("found", arguments.named.clone()), meson.folder.clone());
    let mut owners = meson.flattened(arguments.key("dependencies"));
    owners.push(own.clone());
    let of_all = |meson: &Interpreter, key: &str| -> Vec<String> {
        owners.iter().flat_map(|owner| meson.texts(&meson.heap.field(owner, key))).collect()
    };
    of_all(meson, "links").iter().chain(&of_all(meson, "link_args")).for_each(|library| meson.machine.link(library));
    let sources: Vec<String> = arguments
        .positional
        .iter()
        .skip(1)
        .flat_map(|list| meson.texts(list))
        .chain(of_all(meson, "sources"))
        .collect();
    for (language, name) in [(Language::Cuda, "cuda"), (Language::Cxx, "cpp"), (Language::C, "c")] {
        let files: Vec<String> = sources.iter().filter(|file| Language::of(file) == Some(language)).cloned().collect();
        let given = meson.machine.environment.get("CUFLAGS").filter(|_| language == Language::Cuda);
        let mut flags: Vec<String> =
            given.into_iter().flat_map(|line| line.split_whitespace()).map(Into::into).collect();
        flags.extend(
            meson.texts(&kept(meson, &format!("option {name}_std"))).iter().map(|standard| format!("-std={standard}")),
        );
        flags.extend(
            [meson.texts(&kept(meson, name)), of_all(meson, &format!("{name}_args")), of_all(meson, "compile_args")]
                .concat(),
        );
        flags.extend(
            of_all(meson, "include_directories")
                .iter()
                .chain([&folder])
                .map(|own| format!("-I{}", absolute(&folder, own))),
        );
        let program = if language == Language::Cuda { format!("{TOOLKIT}/bin/nvcc") } else { "c++".into() };
        if !files.is_empty() {
            meson.machine.compile(&program, language, &folder, &flags, &files);
        }
    }
    let name = meson.text(arguments.at(0));
    let file = if kind == "executable" {
        name
    } else {
        format!("lib{name}{}", if kind == "static_library" { ".a" } else { ".so" })
    };
    meson
        .machine
        .produce(&absolute(&absolute(BUILD, &relative(&meson.machine.folder, &folder)), &file), kind == "executable");
    if meson.is_true(arguments.key("install")) {
        meson.machine.build.install =
            Some(InstallRule { place: meson.machine.place.clone(), heeds_prefix: true, heeds_destdir: true });
    }
    own
}

fn method(meson: &mut Interpreter, owner: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
    let first = meson.text(arguments.at(0));
    Some(match (meson.heap.class(owner), name) {
        ("meson", "get_compiler") => {
            let (id, version) = if first == "cuda" {
                ("nvcc", meson.machine.toolkit_version().into())
            } else {
                ("gcc", Value::Unknown)
            };
            meson.heap.object(
                "compiler",
                [("get_id", id.into()), ("get_argument_syntax", "gcc".into()), ("version", version)],
            )
        }
        ("meson", "system") => "linux".into(),
        ("meson", "cpu_family" | "cpu") => "x86_64".into(),
        ("meson", "is_cross_build" | "is_subproject") => Value::Bool(false),
        ("meson", "current_source_dir") => meson.folder.as_str().into(),
        ("meson", "source_root" | "project_source_root") => meson.machine.folder.as_str().into(),
        ("meson", "build_root" | "current_build_dir" | "project_build_root") => BUILD.into(),
        ("compiler", "find_library") => dependency(meson, &first, arguments),
        ("compiler", _) if is_failed_test(meson, name, arguments) => Value::Bool(false),
        ("compiler", "get_supported_arguments") => meson.heap.list(arguments.positional.clone()),
        ("found" | "missing", "found") => Value::Bool(meson.heap.class(owner) == "found"),
        ("found", "full_path") => meson.heap.field(owner, "path"),
        ("feature", "enabled" | "disabled" | "auto") => Value::Bool(state(meson, owner) == name),
        ("feature", "allowed") => Value::Bool(state(meson, owner) != "disabled"),
        ("generator", "process") => {
            let inputs = meson.heap.list(arguments.positional.clone());
            run_on(meson, &meson.heap.field(owner, "command"), &inputs)
        }
        ("module", "nvcc_arch_flags") => {
            let list: Vec<String> = arguments.positional.iter().skip(1).flat_map(|own| meson.texts(own)).collect();
            let flags = match Dialect::Torch.parse(&list.join(";"), &meson.machine.facts.gpus) {
                Ok(code) => Dialect::Gencode.print(&code),
                Err(_) if list == ["Auto"] => "-arch=native".into(),
                Err(_) => format!("-arch={UNKNOWN}"),
            };
            meson.heap.texts(flags.split(' '))
        }
        ("module", "exists" | "is_dir" | "is_file") => {
            Value::Bool(meson.machine.exists(&absolute(&meson.folder, &first)))
        }
        ("compiler" | "found" | "result", _) => meson.heap.get(owner, name)?,
        _ if owner.is_unknown() || !matches!(owner, Value::Text(_)) => return None,
        (_, "format") => meson.filled(&meson.text(owner), r"@(\w+)@", arguments),
        (_, "version_compare") => Value::Bool(version_fits(&meson.text(owner), &first)),
        _ => return None,
    })
}

fn is_failed_test(meson: &Interpreter, method: &str, arguments: &Arguments) -> bool {
    let words: Vec<String> = arguments.positional.iter().flat_map(|own| meson.texts(own)).collect();
    let is_test = method.starts_with("has_") || ["compiles", "links", "check_header"].contains(&method);
    is_test && meson.machine.fails_to_compile(&words.join(" "))
}

fn version_fits(version: &str, condition: &str) -> bool {
    let wanted = condition.trim_start_matches(['<', '>', '=', '!', ' ']);
    let order = Version(version).release().cmp(&Version(wanted).release());
    match condition[..condition.len() - wanted.len()].trim() {
        ">=" => order.is_ge(),
        ">" => order.is_gt(),
        "<=" => order.is_le(),
        "<" => order.is_lt(),
        "!=" => order.is_ne(),
        _ => order.is_eq(),
    }
}
