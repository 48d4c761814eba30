//! The public interface. A line may be added to tests/data/interface.txt, and none may leave it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;

/// Each as a command line, with its exit status.
const RUNS: &[(&str, i32)] = &[
    ("inspect heat --cuda 13.0 --archs 8.6", 1),
    ("plan", 0),
    ("plan --cuda 13.0", 2),
    ("plan --spec trees --archs 8.7", 1),
    ("plan --spec trees", 1),
    ("generate --spec trees --config-root root", 0),
    ("lock --spec trees --gentoo gentoo", 0),
    ("generate --check --archs 9.0", 1),
    ("lint by-hand --baseline none.json", 1),
    ("lint vague --baseline none.json", 0),
    ("audit by-hand --list --baseline none.json", 0),
    ("bump --cuda 13.0 by-hand", 1),
    ("bump x/demo 2.0 --distdir distfiles", 1),
    ("bump y/demo 2.0 --distdir distfiles", 0),
    ("diff by-hand --archs 9.0", 1),
    ("diff by-hand example --archs 9.0 --apply", 1),
    ("diagnose build.log", 1),
    ("verify saxpy.fatbin --archs 9.0", 1),
];

/// x/demo stops at a conflict, and y/demo does not.
fn with_bumps(scratch: &Scratch) {
    scratch.copy(&Scratch::with_releases().path("distfiles"), "distfiles");
    for (category, name) in [("x", "conflict"), ("y", "fuzz")] {
        let ebuild = "EAPI=8\nSRC_URI=https://example.org/${P}.tar.gz\nPATCHES=( ${FILESDIR}/a.patch )\n";
        scratch.write(&format!("{category}/demo/demo-1.0.ebuild"), ebuild);
        scratch.write(&format!("{category}/demo/files/a.patch"), crate::common::releases::patch(name));
    }
}

fn shape(value: &Value, path: &str, lines: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| shape(value, &format!("{path}.{name}"), lines)),
        Value::Array(items) => items.iter().for_each(|item| shape(item, &format!("{path}[]"), lines)),
        Value::Null => {}
        Value::Bool(_) => drop(lines.insert(format!("{path}: boolean"))),
        Value::Number(_) => drop(lines.insert(format!("{path}: number"))),
        Value::String(_) => drop(lines.insert(format!("{path}: string"))),
    }
}

#[test]
fn the_options_the_json_the_exit_statuses_and_the_rule_names_are_as_pinned() {
    let (scratch, mut lines) = (stored(), BTreeSet::new());
    scratch.write("example/demo.nix", "stdenv.mkDerivation { pname = \"demo\"; nativeBuildInputs = [ cuda_nvcc ]; }");
    scratch.write("vague/demo.nix", "{ sms }: stdenv.mkDerivation { pname = \"demo\"; CUDAARCHS = sms; }");
    scratch.copy(&repository("examples/upstream/heat-1.2"), "heat");
    scratch.write("none.json", r#"{"schema": 1, "findings": []}"#);
    scratch.write("root/etc/portage/make.conf", "");
    scratch.write("gentoo/profiles/repo_name", "gentoo");
    scratch.write("gentoo/dev-util/nvidia-cuda-toolkit/nvidia-cuda-toolkit-12.9.1.ebuild", "EAPI=8\nKEYWORDS=~amd64\n");
    scratch.write("build.log", crate::diagnose::FULL_SETUP);
    scratch.write("saxpy.fatbin", crate::common::fatbin::fatbin(&["sm_86", "compute_100", "lto_100"], "saxpy"));
    with_bumps(&scratch);
    for command in commands() {
        let help = scratch.cudapack(&[&command, "-h"]).exits(0).stdout;
        let options = help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next());
        lines
            .extend(options.map(|option| format!("option {command} --{option}")).chain([format!("command {command}")]));
        scratch.cudapack(&[&command, "--no-such-option"]).exits(2);
    }
    for (run, status) in RUNS {
        let args: Vec<&str> = run.split(' ').chain(["--format", "json"]).collect();
        shape(&scratch.cudapack(&args).exits(*status).json(), &format!("json {} ", args[0]), &mut lines);
    }
    lines.extend(
        scratch.cudapack(&["explain"]).stdout.lines().map(|line| format!("rule {}", line.split(' ').next().unwrap())),
    );
    let pinned: BTreeSet<String> = include_str!("../../data/interface.txt").lines().map(str::to_owned).collect();
    let listed = |lines: Vec<&String>| lines.into_iter().map(|line| format!("{line}\n")).collect::<String>();
    assert!(pinned.is_subset(&lines), "the interface has lost:\n{}", listed(pinned.difference(&lines).collect()));
    crate::common::is_current("tests/data/interface.txt", &listed(lines.iter().collect()));
}

#[test]
fn a_stored_lock_and_output_are_still_its_own() {
    let scratch = stored();
    assert_eq!(scratch.cudapack(&["flags", "cuda"]).exits(0).stdout, "12.8\n");
    scratch.cudapack(&["generate", "--archs", "9.0"]).exits(0);
    assert!(scratch.read("overlays/gentoo/sci-libs/demo/Manifest").starts_with("DIST demo-1.0.tar.gz "));
    assert!(scratch.read("overlays/nix/config.nix").contains("9.0"));
}

#[test]
fn stored_trees_still_decide_the_plan() {
    let plan = stored().cudapack(&["plan", "--spec", "trees"]).exits(1);
    let plan = plan.says("broken does not evaluate").says("held at 9.8.0 in gentoo");
    plan.says("wave, through WAVE_SMS").says("sci-physics/wave, through USE");
}

#[test]
fn a_stored_baseline_still_matches() {
    let scratch = stored();
    assert_eq!(scratch.findings(&["lint", "by-hand"]), [""; 0]);
}

#[test]
fn stored_marked_blocks_are_still_found_and_rewritten() {
    let scratch = stored();
    scratch.cudapack(&["diff", "by-hand", "--archs", "8.9", "--apply"]).exits(0);
    assert!(scratch.read("by-hand/sci-libs/demo/demo-1.0.ebuild").contains("${CUDAARCHS:-89}"));
    assert!(scratch.read("by-hand/demo.nix").contains("[ \"8.9\" ]"));
}

/// The reader lists a table's keys when it meets one that is like none.
#[test]
fn the_json_schema_has_exactly_the_keys_that_are_read() {
    let schema = Scratch::new().cudapack(&["schema"]).exits(0).json();
    let package = "packages.x";
    let inner = ["source", "install", "python", "cargo", "gentoo", "nix"].map(|table| format!("{package}.{table}"));
    for table in ["", "cuda", "lint", "profiles.x", "patch-sets.x", "patch-sets.x.when", package]
        .into_iter()
        .chain(inner.iter().map(String::as_str))
    {
        let header = if table.is_empty() { String::new() } else { format!("[{table}]") };
        let report = Scratch::with_spec(&format!("{header}\nqqq = 1")).cudapack(&["plan", "--format", "json"]).json();
        let unknown = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["message"] == "unknown key `qqq`")
            .unwrap();
        let read: BTreeSet<&str> = unknown["help"].as_str().unwrap().split('`').skip(1).step_by(2).collect();
        let names = table.split('.').filter(|name| !name.is_empty());
        let node = names.fold(&schema, |node, name| {
            let node = if name == "x" { &node["additionalProperties"] } else { &node["properties"][name] };
            node["$ref"].as_str().map_or(node, |reference| schema.pointer(&reference[1..]).unwrap())
        });
        assert_eq!(
            node["properties"].as_object().unwrap().keys().map(String::as_str).collect::<BTreeSet<_>>(),
            read,
            "[{table}]"
        );
    }
}
