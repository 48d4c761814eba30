//! The commands of setuptools, which a project may replace with classes of its own.

use super::extensions;
use crate::lang::build::{
    paths::BUILD,
    script::{Arguments, CLASS, Interpreter, Value},
};

/// Those that run when a wheel is built, in their order.
const RUN: [&str; 6] = ["bdist_wheel", "build", "build_py", "build_clib", "build_ext", "install"];

/// `own` is `setup()`'s `cmdclass`.
pub fn run(python: &mut Interpreter, own: &Value, extensions: &Value) {
    for name in RUN {
        let class = python.heap.field(own, name);
        if python.heap.class(&class) != CLASS {
            continue;
        }
        let command = python.call(&class, &Arguments::default());
        let listed = if name == "build_ext" { extensions.clone() } else { python.heap.list(Vec::new()) };
        python.heap.insert(&command, "extensions", listed);
        for folder in ["build_temp", "build_lib"] {
            python.heap.insert(&command, folder, format!("{BUILD}/{folder}").into());
        }
        for option in ["debug", "parallel", "inplace", "dry_run", "force"] {
            python.heap.insert(&command, option, Value::None);
        }
        for step in ["initialize_options", "finalize_options", "run"] {
            python.method(&command, step, &Arguments::default());
        }
    }
}

/// A method that `object` has from a class of setuptools.
pub fn inherited(python: &mut Interpreter, object: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
    match name {
        "__init__" => extensions::fill(python, object, arguments),
        "run" if !python.flattened(&python.heap.field(object, "extensions")).is_empty() => {
            python.method(object, "build_extensions", &Arguments::default());
        }
        "build_extensions" => {
            for extension in python.flattened(&python.heap.field(object, "extensions")) {
                python.method(object, "build_extension", &Arguments::of([extension]));
            }
        }
        "spawn" => _ = python.run_program(arguments.at(0), &Value::None),
        _ => return None,
    }
    Some(Value::None)
}
