//! Whose files are whose.

use std::{fs, os::unix::fs::symlink};

use crate::{
    DERIVATION, EBUILD, PROBE,
    common::{Scratch, files},
};

fn generated() -> Scratch {
    let scratch = Scratch::with_spec(PROBE);
    scratch.cudapack(&["generate"]).exits(0);
    scratch
}

#[test]
fn check_finds_stale_output_and_writes_nothing() {
    let scratch = Scratch::with_spec(PROBE);
    let before = files(&scratch.path(""));
    scratch.cudapack(&["generate", "--check"]).exits(1).says(&format!("would create {EBUILD}"));
    assert!(files(&scratch.path("")) == before && !scratch.path("overlays").exists());
    scratch.cudapack(&["generate"]).exits(0);
    scratch.cudapack(&["generate", "--check"]).exits(0);
    scratch.cudapack(&["generate", "--check", "--archs", "90"]).exits(1).says("would update");
}

#[test]
fn edited_and_foreign_files_need_force() {
    let scratch = generated();
    scratch.write(EBUILD, "edited");
    scratch.write("overlays/gentoo/sci-libs/probe/probe-2.0.ebuild", "mine");
    scratch.write("cudapack.toml", PROBE.replace("1.0", "2.0"));
    let before = files(&scratch.path(""));
    scratch
        .cudapack(&["generate"])
        .exits(2)
        .says("probe-1.0.ebuild was edited")
        .says("probe-2.0.ebuild was not written by cudapack");
    assert!(files(&scratch.path("")) == before);
    scratch.cudapack(&["generate", "--force"]).exits(0);
    assert!(!scratch.path(EBUILD).exists());
}

#[test]
fn only_its_own_unneeded_files_are_removed() {
    let scratch = generated();
    scratch.write("overlays/gentoo/sci-libs/probe/Manifest", "mine");
    scratch.write("cudapack.toml", PROBE.replace("probe", "renamed"));
    scratch.cudapack(&["generate", "--target", "gentoo"]).exits(0);
    assert!(scratch.path(DERIVATION).exists() && !scratch.path(EBUILD).exists());
    scratch.cudapack(&["generate"]).exits(0);
    assert!(!scratch.path("overlays/nix/pkgs/probe").exists());
    assert_eq!(scratch.read("overlays/gentoo/sci-libs/probe/Manifest"), "mine");

    scratch.write("cudapack.toml", format!("targets = 'nix'\n{PROBE}"));
    scratch.cudapack(&["generate"]).exits(0);
    assert_eq!(Vec::from_iter(files(&scratch.path("overlays/gentoo")).into_keys()), ["sci-libs/probe/Manifest"]);
}

#[test]
fn a_source_file_may_turn_into_a_folder_and_back() {
    let scratch = generated();
    fs::remove_file(scratch.path("source/Makefile")).unwrap();
    scratch.write("source/Makefile/inner", "");
    scratch.cudapack(&["generate"]).exits(0);
    fs::remove_dir_all(scratch.path("source/Makefile")).unwrap();
    scratch.write("source/Makefile", "again");
    scratch.cudapack(&["generate"]).exits(0);
    assert_eq!(scratch.read("overlays/nix/pkgs/probe/source/Makefile"), "again");
}

#[test]
fn no_name_leads_outside_the_output() {
    for keys in [
        "[packages.'../x']",
        "[packages.x]\nversion = '1/../../x'",
        "[packages.x]\ngentoo.category = '..'",
        "[packages.x]\ngentoo.category = '/tmp'",
        "[packages.x]\nsource = { path = 'source', subdir = '../..' }",
        "[packages.x]\nsource = { url = 'https://example.org/x.zip', file = '../x.zip' }",
        "[profiles.'..']",
    ] {
        let scratch = Scratch::with_spec(&format!("{PROBE}{keys}"));
        scratch.cudapack(&["generate"]).exits(2).says("invalid-spec");
        assert!(!scratch.path("overlays").exists());
    }
}

#[test]
fn links_and_a_forged_ledger_do_not_lead_outside_either() {
    for (link, arguments) in
        [("overlays/nix", &["generate", "--force"][..]), ("overlays/profiles", &["generate", "--profile", "p"])]
    {
        let scratch = Scratch::with_spec(&format!("{PROBE}[profiles.p]"));
        fs::create_dir_all(scratch.path("overlays")).unwrap();
        symlink(scratch.path("patches"), scratch.path(link)).unwrap();
        let before = files(&scratch.path("patches"));
        scratch.cudapack(arguments).exits(2).says("symbolic link");
        assert!(files(&scratch.path("patches")) == before);
    }
    let scratch = generated();
    scratch.write(
        "overlays/.cudapack-files",
        scratch.read("overlays/.cudapack-files").replace("nix/config.nix", "nix/../../cudapack.toml"),
    );
    scratch.cudapack(&["generate", "--force"]).exits(2).says("damaged");
    assert_eq!(scratch.read("cudapack.toml"), PROBE);
}

#[test]
fn a_failed_run_leaves_the_old_output_whole() {
    let scratch = generated();
    let before = files(&scratch.path("overlays"));
    scratch.write("source/large", vec![0; 1 << 20]);
    let limited = format!("trap '' XFSZ; ulimit -f 100; exec {} generate --archs 90", env!("CARGO_BIN_EXE_cudapack"));
    scratch.run(std::process::Command::new("bash").args(["-c", &limited])).exits(2).says("cannot write");
    assert!(files(&scratch.path("overlays")) == before);
}

#[test]
fn code_hosts_get_paths_from_the_repositorys_root_and_a_place_for_every_result() {
    let scratch = Scratch::new();
    scratch.write("overlay/sci-libs/k/k-1.ebuild", "EAPI=8\nexport CUDAARCHS='8.6 9.0'\n");
    scratch.write("overlay/cudapack.toml", "cuda.archs = ['Jetson AGX Thor']\n[packages.opencv]\n");
    scratch.git(&["init", "--quiet"]);
    let from_below = |args: &str| {
        let line = format!("cd overlay/sci-libs && '{}' {args}", env!("CARGO_BIN_EXE_cudapack"));
        scratch.run(std::process::Command::new("sh").args(["-c", &line]))
    };
    let path = "overlay/sci-libs/k/k-1.ebuild";
    from_below("lint ../sci-libs --format github").says(&format!(" file={path},")).says(&format!("::{path}:2: "));
    let report = from_below("plan --format sarif").json();
    let results = report["runs"][0]["results"].as_array().unwrap();
    let uri =
        |result: &serde_json::Value| result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone();
    assert!(!results.is_empty() && results.iter().all(|result| uri(result) == "overlay/cudapack.toml"), "{results:?}");
}

#[test]
fn a_stale_tree_is_named_in_a_jobs_log_too() {
    let scratch = Scratch::with_spec("cuda.archs = ['8.6']\n[packages.opencv]");
    scratch.cudapack(&["generate", "--check", "--format", "github"]).exits(1).says("overlay.nix");
}
