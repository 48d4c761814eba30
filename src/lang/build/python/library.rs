//! The parts of Python's library that a setup.py uses.

use super::{commands, extensions};
use crate::{
    files::unpacked::{base_name, parent},
    lang::build::{
        paths::{TOOLKIT, absolute, relative, split_extension},
        script::{Arguments, INSTANCE, Interpreter, Library, Syntax, Value, parse},
        sh::split_words,
    },
};

pub const LIBRARY: Library = Library { constant, function, method };

fn constant(python: &mut Interpreter, name: &str) -> Option<Value> {
    Some(match name {
        "os.environ" => python.heap.object("environment", []),
        "os.name" => "posix".into(),
        "os.sep" | "os.path.sep" => "/".into(),
        "os.pathsep" => ":".into(),
        "sys.platform" => "linux".into(),
        "sys.argv" => python.lookup(name)?.clone(),
        "sys.executable" => "python3".into(),
        "sys.version_info" => python.version(&"3.13".into()),
        _ if name.ends_with(".version.cuda") => python.machine.setup.toolkit.version.to_string().into(),
        _ if name.ends_with("cpp_extension.CUDA_HOME") => TOOLKIT.into(),
        _ if name.ends_with(".version.hip") || name.ends_with(".ROCM_HOME") => Value::None,
        _ if name.ends_with(".IS_HIP_EXTENSION") || name.ends_with(".IS_WINDOWS") => Value::Bool(false),
        _ => return None,
    })
}

fn function(python: &mut Interpreter, name: &str, arguments: &Arguments) -> Option<Value> {
    let first = arguments.at(0);
    if let Some(name) = name.strip_prefix("os.path.") {
        return of_paths(python, name, arguments);
    }
    // As in `build_ext.run(self)`.
    if let (INSTANCE, Some((_, method))) = (python.heap.class(first), name.rsplit_once('.')) {
        let rest = Arguments { positional: arguments.positional[1..].to_vec(), named: arguments.named.clone() };
        return commands::inherited(python, first, method, &rest);
    }
    Some(match name {
        "os.chdir" => {
            python.folder = absolute(&python.folder, &python.text(first));
            Value::None
        }
        "os.fspath" => first.clone(),
        "shlex.split" => python.heap.texts(split_words(&python.text(first))),
        "__import__" => import(python, &python.text(first)),
        "os.getenv" => python.environment(first, arguments.get(1, "default")),
        "os.getcwd" | "pathlib.Path.cwd" => python.folder.as_str().into(),
        "os.listdir" | "os.walk" => list_files(python, name == "os.walk", &python.text(first)),
        "glob.glob" | "glob.iglob" => python.glob(&python.text(first)),
        "pathlib.Path" | "pathlib.PurePath" => python.joined_path(&arguments.positional),
        "platform.system" => "Linux".into(),
        "platform.machine" => "x86_64".into(),
        "shutil.which" | "distutils.spawn.find_executable" => {
            python.machine.program(&python.text(first)).map_or(Value::None, Into::into)
        }
        "open" | "io.open" | "codecs.open" => {
            let content = python.machine.content(&absolute(&python.folder, &python.text(first)));
            python.heap.object("file", [("content", content.into())])
        }
        "sys.exit" | "exit" => python.raise(&python.text(first)),
        "urllib.request.urlretrieve" | "urllib.request.urlopen" | "requests.get" => {
            python.machine.download(&python.text(first));
            Value::Unknown
        }
        "subprocess.check_output" | "subprocess.check_call" | "subprocess.getoutput" => {
            python.run_program(first, arguments.key("cwd")).map_or_else(|| python.raise("a command fails"), Into::into)
        }
        "subprocess.run" | "subprocess.Popen" | "subprocess.call" | "os.system" => {
            let output = python.run_program(arguments.get(0, "args"), arguments.key("cwd"));
            let status = Value::Number(u8::from(output.is_none()).into());
            let process = python
                .heap
                .object("process", [("stdout", output.unwrap_or_default().into()), ("returncode", status.clone())]);
            if ["subprocess.run", "subprocess.Popen"].contains(&name) { process } else { status }
        }
        _ if name.starts_with("re.") => return of_patterns(python, &name["re.".len()..], arguments),
        _ if name.ends_with("Version") || name.ends_with("version.parse") || name.ends_with("parse_version") => {
            python.version(first)
        }
        _ if name.ends_with(".cuda.is_available") || name.ends_with(".cuda.device_count") => {
            Value::Bool(python.machine.probe_gpu())
        }
        _ if name.ends_with(".cuda.get_device_capability") || name.ends_with(".cuda.get_device_properties") => {
            if python.machine.probe_gpu() {
                Value::Unknown
            } else {
                python.raise("it asks for a GPU, and there is none")
            }
        }
        _ => return extensions::function(python, name, arguments),
    })
}

fn of_paths(python: &mut Interpreter, name: &str, arguments: &Arguments) -> Option<Value> {
    let text = python.text(arguments.at(0));
    let path = absolute(&python.folder, &text);
    Some(match name {
        "join" => python.joined_path(&arguments.positional),
        "dirname" => parent(&text).into(),
        "basename" => base_name(&text).into(),
        "abspath" | "realpath" => path.into(),
        "normpath" | "expanduser" => text.into(),
        "relpath" => {
            relative(&absolute(&python.folder, &python.texts(arguments.get(1, "start")).concat()), &path).into()
        }
        "splitext" => python.heap.texts(<[&str; 2]>::from(split_extension(&text))),
        "split" => python.heap.texts([parent(&text), base_name(&text)]),
        "isdir" if python.machine.is_file(&path) => Value::Bool(false),
        "exists" | "isfile" | "isdir" => Value::Bool(python.machine.exists(&path)),
        _ => return None,
    })
}

/// `os.walk` gives a folder for each file here, which no loop over it can tell from the real thing.
fn list_files(python: &mut Interpreter, is_deep: bool, folder: &str) -> Value {
    let found = python.glob(&format!("{folder}/{}*", if is_deep { "**/" } else { "" }));
    let mut items = Vec::new();
    for path in python.texts(&found) {
        let (names, none) = (python.heap.texts([base_name(&path)]), python.heap.list(Vec::new()));
        items.push(if is_deep {
            python.heap.list(vec![parent(&path).into(), none, names])
        } else {
            base_name(&path).into()
        });
    }
    python.heap.list(items)
}

fn of_patterns(python: &mut Interpreter, name: &str, arguments: &Arguments) -> Option<Value> {
    let (pattern, text) = (python.text(arguments.at(0)), python.text(arguments.at(if name == "sub" { 2 } else { 1 })));
    let regex = python.machine.regex(&format!("(?m){}{pattern}", if name == "match" { r"\A" } else { "" }));
    let regex = regex.filter(|_| !Value::from(&*text).is_unknown() && python.machine.spend(text.len() / 16))?;
    Some(match name {
        "split" => python.heap.texts(regex.split(&text)),
        "sub" => python.machine.replaced(&regex, &text, &python.text(arguments.at(1)), 0).into(),
        "findall" => python.heap.texts(
            regex.captures_iter(&text).map(|found| found.get(1).or(found.get(0)).map_or("", |own| own.as_str())),
        ),
        "search" | "match" => regex.captures(&text).map_or(Value::None, |found| {
            let groups = python.heap.texts(found.iter().map(|group| group.map_or("", |group| group.as_str())));
            python.heap.object("match", [("groups", groups)])
        }),
        _ => return None,
    })
}

/// A module beside the setup.py is read into the same globals.
fn import(python: &mut Interpreter, path: &str) -> Value {
    let (module, name) = path.rsplit_once('.').unwrap_or((path, ""));
    let file = format!("{}/{}.py", python.folder, module.replace('.', "/"));
    if let Some(script) = python.machine.text(&file).filter(|_| !name.is_empty()) {
        if python.lookup(&file).is_none() {
            python.set(&file, Value::None);
            let outer = python.machine.place.clone();
            python.run_file(parse(&script, Syntax::Python));
            python.machine.place = outer;
        }
        return python.lookup(name).cloned().unwrap_or(Value::Unknown);
    }
    constant(python, path).unwrap_or(Value::Foreign(path.into()))
}

fn method(python: &mut Interpreter, owner: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
    let first = arguments.at(0);
    Some(match (python.heap.class(owner), name) {
        ("environment", "get" | "pop") => python.environment(first, arguments.get(1, "default")),
        ("environment", "contains") => Value::Bool(!python.environment(first, &Value::None).is_none()),
        ("environment", "__getitem__") => match python.environment(first, &Value::None) {
            Value::None => python.raise(&format!("{} is not set", python.text(first))),
            value => value,
        },
        ("environment", "__setitem__" | "setdefault") => {
            let value =
                if name == "setdefault" { python.environment(first, arguments.at(1)) } else { arguments.at(1).clone() };
            let (name, text) = (python.text(first), python.text(&value));
            python.machine.environment.insert(name, text);
            value
        }
        ("environment", "keys" | "copy") => owner.clone(),
        (INSTANCE, _) => return commands::inherited(python, owner, name, arguments),
        ("process", "wait" | "poll") => python.heap.field(owner, "returncode"),
        ("process", "communicate") => python.heap.list(vec![python.heap.field(owner, "stdout"), "".into()]),
        ("file", "read") => python.heap.field(owner, "content"),
        ("file", "readlines") => python.method(&python.heap.field(owner, "content"), "splitlines", arguments),
        ("match", "group" | "__getitem__") => {
            let index = if first.is_none() { Value::Number(0.0) } else { first.clone() };
            python.method(&python.heap.field(owner, "groups"), "__getitem__", &Arguments::of([index]))
        }
        ("match", "groups") => {
            let groups = python.items(&python.heap.field(owner, "groups"));
            python.heap.texts(groups.into_iter().skip(1))
        }
        _ => return None,
    })
}
