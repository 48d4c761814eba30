//! What a Nix file takes from nixpkgs and from other files, outside its derivations too.

use super::{expect, overlay};

const NIX: &str = "package.nix";
const FLAKE: &str = "{ inputs.nixpkgs.url = \"github:NixOS/nixpkgs\"; outputs = { nixpkgs, flake-parts, ... }:";

#[test]
fn a_name_is_bound_and_comes_from_its_own_set() {
    expect(
        "name-undefined",
        NIX,
        "{ pkgs, cudaPackages }:",
        &[
            ("error", "[ cudatoolkit cudatoolkit ]"),
            ("error", "let inherit cudnn; in cudnn"),
            ("error", "{ cudaSupport = withGpu; }"),
            ("", "stdenv.mkDerivation { buildInputs = [ cudaPackages.cudnn ]; }"),
            ("warning", "let cudaPackages = with pkgs; [ cudaPackages.cudnn ]; in cudaPackages"),
            ("warning", "rec { cudaPackages = cudaPackages.overrideScope (_: _: { }); }"),
            ("", "{ cudaPackages = cudaPackages.overrideScope (_: _: { }); }"),
            ("", "let cudaPackages = pkgs.cudaPackages // { a = cudaPackages.cudnn; }; in cudaPackages"),
            ("warning", "let cudaPackages = if pkgs.a then [ cudaPackages.cudnn ] else [ ]; in cudaPackages"),
            ("warning", "[ pkgs.cudnn ]"),
            ("warning", "{ nixpkgs.overlays = [ (final: prev: { a = prev.cuda_gdb; }) ]; }"),
            ("warning", "{ overlays.default = final: _: { a = [ final.cudnn ]; }; }"),
            (
                "",
                "{ overlays.default = _: prev: { a = prev.cudaPackages.overrideScope (_: prev: { b = prev.cudnn; }); }; }",
            ),
            ("", "final: prev: { a = prev.cudnn; }"),
            ("warning", "with pkgs; [ cuda_nvcc ]"),
            ("", "with pkgs; [ cudatoolkit cudaPackages.cudnn (pkgs.cudnn or null) ]"),
            ("", "with pkgs; with cudaPackages; [ cudnn ]"),
            ("", "let inherit (cudaPackages) cudnn; in with pkgs; [ cudnn ]"),
        ],
    );
}

fn messages(files: &[(&str, &str)], command: &str) -> Vec<String> {
    let report = overlay(files).cudapack(&[command, "--format", "json"]).json();
    let line =
        |own: &serde_json::Value| format!("{} {}", own["severity"].as_str().unwrap(), own["message"].as_str().unwrap());
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_file_takes_the_cuda_argument_that_it_is_given() {
    let caller = (
        "default.nix",
        "{ pkgs, cudaPkgs }: [ (import ./a.nix { inherit cudaPkgs; }) (import ./a.nix { cudaPkgs = 1; }) ]",
    );
    let refused = messages(&[caller, ("a.nix", "{ pkgs ? null }: pkgs")], "lint");
    assert_eq!(refused, ["warning `./a.nix` has no argument `cudaPkgs`, so this call fails"]);
    for taker in ["{ ... }: 1", "{ cudaPkgs }: 1", "arguments: 1"] {
        assert_eq!(messages(&[caller, ("a.nix", taker)], "lint"), [""; 0], "{taker}");
    }
}

#[test]
fn the_configuration_stands_in_config() {
    expect(
        "unknown-cuda-config",
        NIX,
        "{ nixpkgs }:",
        &[
            ("warning", "import nixpkgs { allowUnfree = true; cudaSupport = true; cudaCapabilities = [ ]; }"),
            ("", "import nixpkgs { config.cudaSupport = true; }"),
            ("", "import ./nixpkgs.nix { cudaSupport = true; }"),
        ],
    );
}

#[test]
fn a_flake_allows_what_it_takes() {
    let parts = |more: &str| {
        format!(
            "flake-parts.lib.mkFlake {{ }} {{ perSystem = {{ pkgs, ... }}: {{ {more} s = pkgs.mkShell {{ packages = [ pkgs.cudatoolkit ]; }}; }}; }}; }}"
        )
    };
    let helper = |name: &str| format!("{{ p = helper: helper [ nixpkgs.legacyPackages.x.cudaPackages.{name} ]; }}; }}");
    expect(
        "unfree-licence",
        "flake.nix",
        FLAKE,
        &[
            ("warning", &parts("")),
            ("", &parts("_module.args.pkgs = import nixpkgs { config.allowUnfree = true; };")),
            ("warning", &helper("cudnn")),
            ("", &helper("backendStdenv")),
        ],
    );
}

#[test]
fn the_driver_is_the_one_that_runs() {
    expect(
        "driver-package-linked",
        NIX,
        "{ pkgs, config }:",
        &[
            ("note", "{ environment.variables.LD_LIBRARY_PATH = \"${pkgs.linuxPackages.nvidia_x11}/lib\"; }"),
            ("note", "{ path = [ config.boot.kernelPackages.nvidia_x11.bin ]; }"),
            ("warning", "pkgs.runCommand \"a\" { } \"ln -s ${pkgs.linuxPackages.nvidia_x11.bin}/bin/nvidia-smi $out\""),
            ("warning", "pkgs.mkShell { buildInputs = [ pkgs.linuxPackages.nvidia_x11 ]; }"),
            ("", "{ hardware.nvidia.package = config.boot.kernelPackages.nvidia_x11; }"),
            ("", "{ boot.extraModulePackages = [ config.boot.kernelPackages.nvidia_x11 ]; }"),
            ("", "[ pkgs.linuxPackages.nvidia_x11.settings ]"),
        ],
    );
    let shell = |more: &str| format!("pkgs.mkShell {{ packages = [ pkgs.cudatoolkit ]; {more} }}");
    let (bare, sound) = (shell(""), shell("LD_LIBRARY_PATH = \"${pkgs.addDriverRunpath.driverLink}/lib\";"));
    let wheel = "{ autoPatchelfIgnoreMissingDeps = [ \"libcuda.so.1\" ]; }";
    expect("missing-driver-runpath", NIX, "{ pkgs }:", &[("note", &bare), ("", &sound), ("note", wheel)]);
}

#[test]
fn a_build_has_one_release_and_reads_its_switch() {
    let with = |inputs: &str| format!("pkgs.stdenv.mkDerivation {{ buildInputs = with pkgs; [ {inputs} ]; }}");
    let mixed = with("cudaPackages_12_9.cuda_cudart cudaPackages_13.cudnn");
    let same = with("cudaPackages_12_9.cuda_cudart cudaPackages_12.cudnn");
    expect("cuda-version-mismatch", NIX, "{ pkgs }:", &[("note", &mixed), ("", &same)]);
    let guarded = |test: &str| format!("stdenv.mkDerivation {{ buildInputs = lib.optional ({test}) cudatoolkit; }}");
    let head = "{ lib, stdenv, enableCuda ? false, cudatoolkit ? null }:";
    expect(
        "cuda-input-unguarded",
        NIX,
        head,
        &[("warning", &guarded("cudatoolkit != null")), ("", &guarded("enableCuda"))],
    );
}

#[test]
fn a_nixpkgs_that_is_pinned_without_a_flake_may_be_old() {
    let pinned =
        "(import (fetchTarball \"https://example.org/nixpkgs/archive/25e036f.tar.gz\") { }).pkgs.cudatoolkit_11";
    let output = "{ pkgs }: with pkgs.cudaPackages; [ cuda_cudart.static libcublas.static ]";
    expect("removed-attribute", NIX, "", &[("note", pinned), ("warning", output)]);
}

#[test]
fn a_name_that_only_ends_in_cuda_does_not_make_a_file_worth_reading() {
    for (word, is_read) in
        [("barracuda", false), ("cl-cuda", false), ("ncclatex", false), ("--with-cuda", true), ("libcuda", true)]
    {
        assert_eq!(!messages(&[("a.nix", &format!("\"{word}\" ]"))], "lint").is_empty(), is_read, "{word}");
    }
}

#[test]
fn a_compiler_that_is_gone_counts_beside_cuda() {
    let shell = |more: &str| format!("{{ pkgs }}: pkgs.mkShell {{ packages = [ pkgs.gcc11 {more} ]; }}");
    let is_reported =
        |more| messages(&[("a.nix", &shell(more))], "lint").contains(&"warning `gcc11` is gone from nixpkgs".into());
    assert!(is_reported("pkgs.cudatoolkit") && !is_reported(""));
}

#[test]
fn a_service_gets_the_devices_and_the_whole_toolkit() {
    let allow = |list: &str| format!("{{ serviceConfig.DeviceAllow = {list}; }}");
    expect(
        "gpu-hidden-from-service",
        NIX,
        "{ lib, pkgs, more }:",
        &[
            ("warning", &allow(r#"lib.mkIf more.gpu [ "/dev/dri rw" "/dev/nvidia* rw" ]"#)),
            ("note", &allow(r#"[ "/dev/nvidia0" "/dev/nvidiactl" ]"#)),
            ("", &allow(r#"[ "/dev/nvidia0" "/dev/nvidiactl" ] ++ more"#)),
            ("", &allow(r#"[ "/dev/nvidia0" "/dev/nvidiactl" "char-nvidia-uvm" ]"#)),
            ("", &allow(r#"[ "/dev/nvidia* rw" "char-nvidia* rw" ]"#)),
        ],
    );
    let home = |value: &str| {
        format!("{{ systemd.services.a.environment = {{ CUDA_HOME = \"${{pkgs.cudaPackages.{value}}}\"; }}; }}")
    };
    expect("cuda-root-incomplete", NIX, "{ pkgs }:", &[("note", &home("cuda_nvcc")), ("", &home("cudatoolkit"))]);
}

#[test]
fn an_overlay_keeps_the_set_and_a_flake_builds_its_runner_with_cuda() {
    expect(
        "overlay-replaces-set",
        NIX,
        "final: prev:",
        &[
            ("warning", "let a = 1; in { cudaPackages.cudnn = a; cudaPackages.nccl = a; }"),
            ("", "{ a = { cudaPackages.cudnn = 1; }; b = prev.cudaPackages.cudnn; }"),
        ],
    );
    let takes = |runner: &str| format!("with nixpkgs.legacyPackages.x; [ cudaPackages.cudnn ({runner}) ]; }}");
    let (plain, built) = (takes("onnxruntime"), takes("onnxruntime.override { cudaSupport = true; }"));
    expect("use-dep-not-propagated", "flake.nix", FLAKE, &[("note", &plain), ("", &built)]);
}

#[test]
fn a_shell_exports_what_its_programs_read() {
    expect(
        "variable-not-exported",
        NIX,
        "{ mkShell, root }:",
        &[
            ("warning", "mkShell { shellHook = ''\nCUDA_PATH=${root}\nCUDA_HOME=${root}\n''; }"),
            ("", "mkShell { shellHook = ''CUDA_PATH=${root}; export A CUDA_PATH''; }"),
            ("", "mkShell { shellHook = ''CUDA_PATH=${root}; export PATH=$CUDA_PATH/bin''; }"),
            ("", "mkShell { CUDA_PATH = root; shellHook = ''CUDA_PATH=${root}/x''; }"),
        ],
    );
}

#[test]
fn patches_count_as_often_and_as_strictly_as_they_are_applied() {
    let audit = |eapi: u32, prepare: &str| {
        let ebuild = format!("EAPI={eapi}\nPATCHES=( \"${{FILESDIR}}\"/a.patch )\nsrc_prepare() {{ {prepare}; }}");
        let path = if eapi < 6 { "x" } else { "a/x" };
        let patch = format!("--- {path}\n+++ {path}\n@@ -1 +1 @@\n-a\n+b\n");
        messages(&[("a/b/b-1.ebuild", &ebuild), ("a/b/files/a.patch", &patch)], "audit")
    };
    assert_eq!(audit(8, "cmake_src_prepare; default"), ["error `a.patch` is applied twice"]);
    assert_eq!(audit(8, "vala_src_prepare; default"), [""; 0]);
    assert_eq!(audit(8, "cmake_src_prepare; default_src_prepare() { :; }; cmake_src_prepare"), [""; 0]);
    assert_eq!(audit(5, "autotools-utils_src_prepare"), [""; 0]);
    let aside = [("profiles/repo_name", "a"), ("a/b/old/b-1.ebuild", "PATCHES=( \"${FILESDIR}\"/a.patch )")];
    assert!(matches!(&messages(&aside, "audit")[..], [only] if only.starts_with("note Portage reads no ebuild")));
    let forgotten = [("a/b/b-1.ebuild", "PATCHES=( \"${FILESDIR}\"/{a,b,c}.patch )")];
    assert_eq!(messages(&forgotten, "audit"), ["error there is no files/ folder, so all 3 of its patches are missing"]);
}

#[test]
fn a_flake_takes_cuda_only_for_linux() {
    let outputs = |systems: &str, packages: &str| {
        format!(
            "flake-parts.lib.{systems} (system: with import nixpkgs {{ inherit system; }}; {{ a = {packages}; }}); }}"
        )
    };
    expect(
        "not-in-distribution",
        "flake.nix",
        FLAKE,
        &[
            ("note", &outputs("eachDefaultSystem", "[ cudatoolkit ]")),
            ("note", &outputs("eachDefaultSystem", "import nixpkgs { inherit system; config.cudaSupport = true; }")),
            ("", &outputs("eachDefaultSystem", "lib.optional stdenv.isLinux cudatoolkit")),
            ("", &outputs("eachSystem [ \"x86_64-linux\" ]", "[ cudatoolkit ]")),
        ],
    );
}

#[test]
fn a_patch_that_has_a_use_in_sight_is_no_orphan() {
    let patch = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n";
    let bumped =
        [("a/b/b-2.ebuild", "PATCHES=( \"${FILESDIR}\"/${P}-fix.patch )"), ("a/b/files/b-1-r1-fix.patch", patch)];
    assert_eq!(
        messages(&bumped, "audit"),
        ["error there is no `files/b-2-fix.patch`, but there is `files/b-1-r1-fix.patch`"]
    );
    let misnamed = [("default.nix", "{ stdenv }: stdenv.mkDerivation { patches = [ ./a.patch ]; }"), ("a.diff", patch)];
    assert_eq!(messages(&misnamed, "audit"), ["error there is no `a.patch`, but there is `a.diff`"]);
    let project = [("w/default.nix", "{ }"), ("w/patches/taken.diff", patch), ("w/Makefile", "")];
    assert_eq!(messages(&project, "audit"), [""; 0]);
    assert_eq!(messages(&project[..2], "audit"), ["warning no recipe uses `taken.diff`"]);
}

#[test]
fn a_tree_that_is_not_here_is_one_finding() {
    let recipe = "{ stdenv }: stdenv.mkDerivation { patches = [ ../base/a/1.patch ../base/b/2.patch ../3.patch ]; }";
    assert_eq!(
        messages(&[("p/default.nix", recipe)], "audit"),
        ["warning it takes patches from `base`, which is empty or not here", "error there is no `../3.patch`"]
    );
}
