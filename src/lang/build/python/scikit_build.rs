//! scikit-build and scikit-build-core, which hand the build over to CMake.

use toml_edit::{Item, Value};

use crate::lang::build::{KnobKind, cmake::Invocation, machine::Machine, paths::absolute, sh::split_words};

/// For `setup()` of scikit-build, with its `cmake_source_dir` and `cmake_args`.
pub fn of_setup(machine: &mut Machine, folder: &str, mut words: Vec<String>) {
    words.extend(machine.environment.get("CMAKE_ARGS").into_iter().flat_map(|line| split_words(line)));
    words.retain(|word| word.starts_with("-D"));
    Invocation::nested(&absolute(&machine.folder, folder)).with_words(&words, "").run(machine);
}

/// `settings` is the table `tool.scikit-build.cmake`. The packager's options win over it.
pub fn of_project(machine: &mut Machine, settings: Option<&Item>) {
    let item = |key| settings?.get(key);
    let folder = absolute(&machine.folder, item("source-dir").and_then(Item::as_str).unwrap_or_default());
    let words = item("args").and_then(Item::as_array).into_iter().flatten().filter_map(Value::as_str);
    let words: Vec<String> = words.filter(|word| word.starts_with("-D")).map(Into::into).collect();
    let mut invocation = Invocation { is_packagers: true, ..Invocation::nested(&folder) }.with_words(&words, "");
    for (name, value) in item("define").and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter()) {
        if let Some(text) = defined(value, machine) {
            machine.knob(name, KnobKind::Read, &text);
            invocation.define(name, &text);
        }
    }
    invocation.definitions.extend(machine.setup.options.clone());
    invocation.run(machine);
}

fn defined(value: &Item, machine: &Machine) -> Option<String> {
    if let Some(variable) = value.get("env").and_then(Item::as_str) {
        return machine.environment.get(variable).cloned().or_else(|| defined(value.get("default")?, machine));
    }
    match value.as_value()? {
        Value::String(text) => Some(text.value().clone()),
        Value::Boolean(truth) => Some(if *truth.value() { "TRUE" } else { "FALSE" }.into()),
        Value::Array(items) => Some(items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(";")),
        _ => None,
    }
}
