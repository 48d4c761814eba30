//! Each rule's faults in Nix files, beside what only looks like them.

use super::{expect, overlay};
use crate::common::{Scratch, repository};

const FILE: &str = "package.nix";
const HEAD: &str =
    "{ lib, config, stdenv, pkgs, cmake, cudaPackages, buildPythonPackage, cudaSupport ? config.cudaSupport }:";

#[test]
fn values_are_followed_through_nixs_bindings() {
    expect(
        "arch-removed",
        FILE,
        HEAD,
        &[
            (
                "error",
                r#"let archs = [ "35" "86" ]; in stdenv.mkDerivation { cmakeFlags = [ (lib.cmakeFeature "CMAKE_CUDA_ARCHITECTURES" (lib.concatStringsSep ";" archs)) ]; }"#,
            ),
            ("error", r#"stdenv.mkDerivation rec { old = "3.5"; env = { TORCH_CUDA_ARCH_LIST = "${old};8.6"; }; }"#),
            (
                "error",
                r#"stdenv.mkDerivation (finalAttrs: { passthru.sm = 35; makeFlags = [ "SMS=${toString finalAttrs.passthru.sm}" ]; })"#,
            ),
            (
                "error",
                r#"pkgs.x.overrideAttrs (old: { cmakeFlags = old.cmakeFlags ++ (with lib; optional cudaSupport "-DCMAKE_CUDA_ARCHITECTURES=35"); })"#,
            ),
            (
                "error",
                "let inherit (rec { a = b; b = \"35\"; }) a; in stdenv.mkDerivation { preBuild = ''\n  cat <<E\n  x\n  E\n  export CUDAARCHS=''${CUDAARCHS:-${a}}\n''; }",
            ),
            ("note", r#"stdenv.mkDerivation { env.CUDAARCHS = "61"; }"#),
            ("error", r#"pkgs.magma.override { cudaCapabilities = [ "3.5" ]; }"#),
            ("error", r#"pkgs.runCommand "a" { } "${lib.getExe cudaPackages.cuda_nvcc} -arch=sm_35 a.cu""#),
            (
                "",
                r#"stdenv.mkDerivation { env.CUDAARCHS = lib.optionalString (cudaPackages.cudaOlder "13") "61;" + "86"; }"#,
            ),
            ("", r#"stdenv.mkDerivation { env.CUDAARCHS = "61"; meta.broken = cudaPackages.cudaAtLeast "13.0"; }"#),
            ("", "stdenv.mkDerivation { preBuild = ''\n  # export CUDAARCHS=35\n''; /* env.CUDAARCHS = \"35\"; */ }"),
        ],
    );
    expect(
        "arch-wrong-dialect",
        FILE,
        HEAD,
        &[
            ("error", r#"import pkgs.path { config = { cudaCapabilities = [ "86" ]; }; }"#),
            (
                "error",
                "stdenv.mkDerivation { env.TORCH_CUDA_ARCH_LIST = cudaPackages.flags.cmakeCudaArchitecturesString; }",
            ),
            (
                "",
                r#"stdenv.mkDerivation { env.CUDAARCHS = lib.concatMapStringsSep ";" (a: lib.head (builtins.match "sm_(.*)" a)) cudaPackages.flags.realArches; }"#,
            ),
            (
                "",
                r#"stdenv.mkDerivation { env.CUDAARCHS = lib.concatStringsSep ";" (map pkgs.convert config.cudaCapabilities); }"#,
            ),
            ("", r#"pkgs.faiss.override { cudaCapabilities = [ "86" ]; }"#),
        ],
    );
}

#[test]
fn structured_attributes_decide_what_is_split_and_what_is_lost() {
    expect(
        "flags-split-on-spaces",
        FILE,
        HEAD,
        &[
            ("error", r#"stdenv.mkDerivation { makeFlags = [ "NVCC_GENCODE=${cudaPackages.flags.gencodeString}" ]; }"#),
            ("error", r#"stdenv.mkDerivation { cmakeFlags = [ "-DCMAKE_CUDA_FLAGS=-O3 -DFAST=1" ]; }"#),
            ("", r#"stdenv.mkDerivation { cmakeFlags = [ "-DCMAKE_CUDA_ARCHITECTURES=86 -DFAST=1" ]; }"#),
            ("", r#"stdenv.mkDerivation { preConfigure = ''cmakeFlagsArray+=("-DCMAKE_CUDA_FLAGS=-O3 -g")''; }"#),
            ("", r#"pkgs.x.overrideAttrs { makeFlags = [ "SMS=80 86" ]; }"#),
            ("", r#"stdenv.mkDerivation { cmakeFlags = [ "-D CMAKE_CUDA_FLAGS=-O3" ]; }"#),
        ],
    );
    expect(
        "structured-attrs-lost",
        FILE,
        HEAD,
        &[
            (
                "warning",
                r#"stdenv.mkDerivation { __structuredAttrs = true; preConfigure = ''cmakeFlags="$cmakeFlags -DUSE_CUDA=ON"''; }"#,
            ),
            (
                "",
                r#"stdenv.mkDerivation { __structuredAttrs = true; CUDA_HOME = "x"; preBuild = "export CUDA_HOME"; }"#,
            ),
            ("", r#"stdenv.mkDerivation { CUDA_HOME = "x"; }"#),
        ],
    );
}

#[test]
fn inputs_are_told_apart() {
    expect(
        "nvcc-in-build-inputs",
        FILE,
        HEAD,
        &[
            (
                "warning",
                "let inherit (cudaPackages) cuda_nvcc; in buildPythonPackage { buildInputs = lib.optionals cudaSupport [ cuda_nvcc ]; }",
            ),
            ("note", "stdenv.mkDerivation { buildInputs = [ pkgs.cudatoolkit ]; }"),
            (
                "",
                "with cudaPackages; stdenv.mkDerivation { nativeBuildInputs = [ cuda_nvcc ]; buildInputs = [ cuda_nvcc ]; }",
            ),
            ("", "stdenv.mkDerivation { buildInputs = [ (lib.getInclude cudaPackages.cuda_nvcc) ]; }"),
            ("", "pkgs.x.overrideAttrs { buildInputs = [ cudaPackages.cuda_nvcc ]; }"),
        ],
    );
    expect(
        "plain-stdenv",
        FILE,
        HEAD,
        &[
            (
                "",
                "let stdenv = cudaPackages.backendStdenv; in stdenv.mkDerivation { nativeBuildInputs = [ cudaPackages.cuda_nvcc ]; }",
            ),
            ("", "stdenv.mkDerivation { buildInputs = [ cudaPackages.cuda_cudart ]; }"),
        ],
    );
    expect(
        "cuda-input-unguarded",
        FILE,
        HEAD,
        &[
            ("warning", "stdenv.mkDerivation { buildInputs = lib.optional stdenv.isLinux cudaPackages.cudnn; }"),
            (
                "warning",
                r#"stdenv.mkDerivation { buildInputs = [ cudaPackages.libcublas ]; cmakeFlags = [ (lib.cmakeBool "CUDA" cudaSupport) ]; }"#,
            ),
            (
                "",
                r#"stdenv.mkDerivation { buildInputs = [ cudaPackages.libcublas ]; env.CUDA = cudaSupport; meta.broken = !cudaSupport; }"#,
            ),
        ],
    );
    expect(
        "toolkit-dep-missing",
        FILE,
        HEAD,
        &[
            (
                "warning",
                r#"stdenv.mkDerivation { nativeBuildInputs = [ cmake ]; cmakeFlags = [ "-DUSE_CUDA=ON" "-DCMAKE_CUDA_ARCHITECTURES=86" ]; }"#,
            ),
            ("", r#"stdenv.mkDerivation { nativeBuildInputs = [ cmake ]; cmakeFlags = [ "-DUSE_CUDA=OFF" ]; }"#),
            ("warning", r#"stdenv.mkDerivation { buildPhase = "nvcc a.cu"; }"#),
        ],
    );
    expect(
        "host-compiler-too-new",
        FILE,
        HEAD,
        &[
            ("error", "pkgs.gcc15Stdenv.mkDerivation { nativeBuildInputs = [ pkgs.cudaPackages_12_8.cuda_nvcc ]; }"),
            ("", "pkgs.gcc14Stdenv.mkDerivation { nativeBuildInputs = [ pkgs.cudaPackages_12_8.cuda_nvcc ]; }"),
        ],
    );
}

#[test]
fn the_driver_and_its_stub_are_told_apart_by_when_they_are_loaded() {
    expect(
        "stub-driver-at-runtime",
        FILE,
        HEAD,
        &[
            (
                "warning",
                r#"stdenv.mkDerivation { postFixup = "wrapProgram $out/bin/x --prefix LD_LIBRARY_PATH : ${cudaPackages.cuda_cudart}/lib/stubs"; }"#,
            ),
            (
                "warning",
                r#"stdenv.mkDerivation { postInstall = "ln -s ${cudaPackages.cuda_cudart}/lib/stubs/libcuda.so $out/lib/libcuda.so.1"; }"#,
            ),
            (
                "",
                r#"stdenv.mkDerivation { preCheck = "export LD_LIBRARY_PATH=${cudaPackages.cuda_cudart}/lib/stubs"; }"#,
            ),
            ("", r#"stdenv.mkDerivation { env.LDFLAGS = "-Wl,-rpath-link,${cudaPackages.cuda_cudart}/lib/stubs"; }"#),
        ],
    );
    expect(
        "driver-package-linked",
        FILE,
        HEAD,
        &[
            (
                "warning",
                r#"pkgs.mkShell { shellHook = "export LD_LIBRARY_PATH=${pkgs.linuxPackages.nvidia_x11}/lib"; }"#,
            ),
            (
                "",
                "stdenv.mkDerivation { buildInputs = [ pkgs.linuxPackages.nvidia_x11.settings.libXNVCtrl config.boot.kernelPackages.nvidia_x11 ]; }",
            ),
        ],
    );
}

#[test]
fn an_old_name_is_judged_against_the_pinned_nixpkgs() {
    expect(
        "removed-attribute",
        FILE,
        HEAD,
        &[
            ("warning", "let inherit (cudaPackages) cudaVersion; in [ cudaVersion cudaVersion ]"),
            ("warning", "with cudaPackages; [ cusparselt cuda_cccl ]"),
            ("warning", "cudaPackages.cutensor"),
            ("warning", "cudaPackages.cudnn_8_9"),
            ("warning", "pkgs.cudaPackages_11_8.cudnn"),
            ("", "cudaPackages.flags or cudaPackages.cudaFlags"),
            ("", "if cudaPackages ? cudaFlags then cudaPackages.cudaFlags else null"),
            ("", "let cudaFlags = [ ]; in with cudaPackages; [ cudaFlags pkgs.other.cudaVersion ]"),
        ],
    );
    for (locked, branch, expected) in
        [(1_700_000_000, "master", "note"), (1_790_000_000, "master", "error"), (1_790_000_000, "nixos-24.05", "note")]
    {
        let nixpkgs = serde_json::json!({ "locked": { "lastModified": locked }, "original": { "ref": branch } });
        let lock =
            serde_json::json!({ "nodes": { "root": { "inputs": { "nixpkgs": "nixpkgs_2" } }, "nixpkgs_2": nixpkgs } });
        let scratch = overlay(&[
            ("flake.nix", "{ }"),
            ("flake.lock", &lock.to_string()),
            ("pkgs/x.nix", "{ addOpenGLRunpath }: 1"),
        ]);
        assert_eq!(scratch.findings(&["lint", "pkgs"]), [format!("{expected} removed-attribute")]);
    }
}

#[test]
fn nixpkgs_configuration_is_checked() {
    expect(
        "arch-wrong-platform",
        FILE,
        HEAD,
        &[
            ("error", r#"{ nixpkgs.config.cudaCapabilities = [ "8.6" "8.7" ]; }"#),
            (
                "warning",
                r#"lib.genAttrs [ "x86_64-linux" "aarch64-linux" ] (system: import pkgs.path { inherit system; config.cudaCapabilities = [ "8.7" ]; })"#,
            ),
            (
                "",
                r#"lib.genAttrs [ "x86_64-linux" ] (system: import pkgs.path { inherit system; config.cudaCapabilities = lib.optional (system != "x86_64-linux") "8.7"; })"#,
            ),
        ],
    );
    expect(
        "unknown-cuda-config",
        FILE,
        HEAD,
        &[
            ("warning", "{ allowUnfree = true; cudaSuport = true; }"),
            (
                "",
                "import pkgs.path { config.cudaMine = 1; overlays = [ (final: _: { x = final.config.cudaMine; }) ]; }",
            ),
            ("", "{ config.services.x.cudaDevice = 0; cudaVersion = 1; }"),
        ],
    );
}

#[test]
fn what_generate_writes_lints_clean() {
    let scratch = Scratch::new();
    scratch.copy(&repository("overlays"), "");
    scratch.cudapack(&["lint", "--fail-on", "note"]).exits(0);
    for (archs, keys) in [
        ("'GTX 1080'", "host-compiler = 'gcc-13'\nhost-flags = ['-Wall']"),
        ("'8.6', '12.0f'", "features = ['nccl', 'driver']"),
    ] {
        let scratch = Scratch::with_spec(
            &crate::PROBE
                .replace("[\"8.6\"]", &format!("[{archs}]\n{keys}"))
                .replace("license", "optional = true\nlicense"),
        );
        scratch.cudapack(&["generate"]).exits(0);
        scratch.cudapack(&["lint", "--fail-on", "note"]).exits(0);
    }
}
