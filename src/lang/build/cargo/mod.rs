//! A crate's Cargo.toml and its build.rs, and those of the other crates of its tree that it builds.

mod library;
mod lower;
mod manifest;

use std::collections::{BTreeMap, BTreeSet};

use self::manifest::Manifest;
use super::{
    InstallRule, KnobKind,
    machine::Machine,
    paths::{BUILD, absolute},
    script::{Arguments, Interpreter, Value},
};

/// For each crate's folder, the features that are asked of it.
type Asked = BTreeMap<String, BTreeSet<String>>;

pub fn read(machine: &mut Machine) {
    let Some(top) = Manifest::read(machine, &machine.folder.clone()) else { return };
    machine.build.about = top.about();
    machine.environment.extend(machine.setup.options.clone());
    let fixed = [
        ("OUT_DIR", BUILD),
        ("PROFILE", "release"),
        ("TARGET", "x86_64-unknown-linux-gnu"),
        ("CARGO_CFG_TARGET_OS", "linux"),
        ("CARGO_CFG_TARGET_ARCH", "x86_64"),
    ];
    machine.environment.extend(fixed.map(|(name, value)| (name.into(), value.into())));
    let roots = top.built_by_default(machine);
    for (folder, asked) in resolve(machine, &top, &roots) {
        let Some(manifest) = Manifest::read(machine, &folder) else { continue };
        let features = manifest.features(&asked);
        if roots.contains(&folder) {
            offer(machine, &manifest, &features);
        }
        run_script(machine, &manifest, &features);
    }
}

/// As cargo does, it builds each crate once, with every feature that any other asks of it.
fn resolve(machine: &mut Machine, top: &Manifest, roots: &[String]) -> Asked {
    let wanted: BTreeSet<String> = machine.setup.goals.iter().cloned().chain(["default".into()]).collect();
    let mut open: Vec<_> = roots.iter().map(|folder| (folder.clone(), wanted.clone())).collect();
    let mut asked = Asked::new();
    while let Some((folder, more)) = open.pop().filter(|_| machine.spend(1)) {
        if asked.get(&folder).is_some_and(|known| more.is_subset(known)) {
            continue;
        }
        let features = asked.entry(folder.clone()).or_default();
        features.extend(more);
        open.extend(Manifest::read(machine, &folder).iter().flat_map(|own| own.own_dependencies(features, top)));
    }
    asked
}

fn offer(machine: &mut Machine, manifest: &Manifest, features: &BTreeSet<String>) {
    for (name, place) in manifest.declared_features() {
        machine.place = place;
        machine.knob(name, KnobKind::Feature, &features.contains(name).to_string());
    }
    if manifest.has_program(machine) {
        let rule = InstallRule { place: manifest.place(None), heeds_prefix: true, heeds_destdir: true };
        machine.build.install.get_or_insert(rule);
    }
}

fn run_script(machine: &mut Machine, manifest: &Manifest, features: &BTreeSet<String>) {
    let Some(script) = machine.script(&absolute(&manifest.folder, manifest.script())) else { return };
    let outer = machine.environment.clone();
    machine.environment.insert("CARGO_MANIFEST_DIR".into(), manifest.folder.clone());
    machine.environment.extend(features.iter().map(|feature| (library::feature_variable(feature), "1".into())));
    let mut rust = Interpreter::new(machine, library::LIBRARY);
    rust.folder = manifest.folder.clone();
    rust.run_file(lower::parse(&script));
    let main = rust.lookup("main").cloned().unwrap_or(Value::None);
    rust.call(&main, &Arguments::default());
    machine.environment = outer;
}
