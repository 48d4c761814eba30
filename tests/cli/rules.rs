//! Runs the examples on each rule's page.

use std::process::Command;

use crate::common::{Scratch, repository};

/// The fenced blocks of a section, each with the file that it stands for.
fn blocks(section: &str) -> Vec<(&str, &str)> {
    let block = |fenced| {
        let (info, text) = str::split_once(fenced, '\n').unwrap();
        let path = match info {
            "bash" => "sci-libs/demo/demo-1.0.ebuild",
            "nix" => "demo/package.nix",
            "toml" => "cudapack.toml",
            "log" => "build.log",
            "cuda" => "source/probe.cu",
            named => named.split_once(' ').unwrap().1,
        };
        (path, text)
    };
    section.split("```").skip(1).step_by(2).map(block).collect()
}

/// The command that reads the files of `blocks`, and its findings as (severity, rule, path).
fn findings(rule: &str, blocks: &[(&str, &str)]) -> (&'static str, Vec<[String; 3]>) {
    let scratch = Scratch::new();
    scratch.copy(&repository("tests/data/probe/source"), "source");
    blocks.iter().for_each(|(path, text)| scratch.write(path, text));
    let mut args = match blocks[0].0 {
        "build.log" => vec!["diagnose", "build.log"],
        "source/probe.cu" => vec!["inspect", "source"],
        _ if matches!(rule, "toolkit-excluded" | "patch-switched") => vec!["bump", "--cuda", "13.0"],
        _ if matches!(rule, "option-removed" | "patch-not-followed") => {
            for release in ["demo-1.0", "demo-2.0"] {
                scratch.write(&format!("{release}/README"), "");
                scratch.pack(release, release);
            }
            vec!["bump", "demo", "2.0", "--distdir", "distfiles"]
        }
        _ if rule == "spec-drift" => vec!["diff", "demo"],
        "cudapack.toml" => vec!["generate"],
        _ if blocks.iter().any(|(path, _)| path.starts_with("upstream/")) => vec!["audit", "--source", "upstream"],
        _ if rule == "source-unreadable" => vec!["audit", "--distdir", "distfiles"],
        _ if rule.starts_with("patch-") => vec!["audit"],
        _ => vec!["lint"],
    };
    if rule == "source-hash-mismatch" {
        scratch.run(Command::new("tar").args(["-czf", "demo-1.0.tar.gz", "source"])).exits(0);
        args.extend(["--distdir", "."]);
    }
    let report = scratch.cudapack(&[&args[..], &["--format", "json"]].concat()).json();
    let fields = |finding: &serde_json::Value| {
        ["severity", "rule", "path"].map(|key| finding[key].as_str().unwrap_or("").to_owned())
    };
    (args[0], report["findings"].as_array().unwrap().iter().map(fields).collect())
}

#[test]
fn each_rules_bad_example_is_found_and_its_good_one_is_not() {
    let list = Scratch::new().cudapack(&["explain"]).exits(0).stdout;
    let rules: Vec<&str> = list.lines().map(|line| line.split(' ').next().unwrap()).collect();

    let mut wrong = Vec::new();
    for rule in rules {
        let page = Scratch::new().cudapack(&["explain", rule]).exits(0).stdout;
        assert!(page.starts_with(&format!("# {rule}\n\n")), "{rule}");
        // These need nvcc, and tests/real_tools/verify.rs runs them.
        if rule == "arch-unexpected" {
            continue;
        }
        let (bad, good) = page.split_once("## Bad").unwrap().1.split_once("## Good").unwrap();
        let (bad, good) = (blocks(bad), blocks(good));
        let (command, found) = findings(rule, &bad);
        let declared = page.lines().filter(|line| line.starts_with('|')).nth(2).unwrap();
        // `generate` reports all that `plan` does.
        let is_declared = |command: &str| declared.contains(&format!("`{command}`"));
        if !(is_declared(command) || command == "generate" && is_declared("plan")) {
            wrong.push(format!("{rule}: its page does not name `{command}`"));
        }
        if !found.iter().any(|[level, name, _]| name == rule && declared.contains(&format!("| {level} |"))) {
            wrong.push(format!("{rule}: the bad example does not have its usual level"));
        }
        let recipes =
            bad.iter().map(|(path, _)| *path).filter(|path| path.ends_with(".ebuild") || path.ends_with(".nix"));
        let is_found_in = |folder: &str| found.iter().any(|[_, name, path]| name == rule && path.starts_with(folder));
        if !is_found_in("") || !recipes.into_iter().all(|path| is_found_in(path.rsplit_once('/').unwrap().0)) {
            wrong.push(format!("{rule}: the bad example gives {found:?}"));
        }
        let (_, found) = findings(rule, &good);
        let loudest = if good[0].0 == "cudapack.toml" { "warning" } else { "note" };
        if found.iter().any(|[severity, name, _]| name == rule || (severity != "note" && severity != loudest)) {
            wrong.push(format!("{rule}: the good example gives {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_misspelt_rule_gets_the_nearest() {
    Scratch::new().cudapack(&["explain", "arch-remved"]).exits(2).says("did you mean `arch-removed`");
}
