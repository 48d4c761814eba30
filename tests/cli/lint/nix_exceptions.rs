//! Each exception that a real Nix file once called for. The first case of a table is the fault without any.

use super::expect;

const FILE: &str = "package.nix";
const HEAD: &str =
    "{ lib, stdenv, cmake, cudaPackages, autoPatchelfHook, addDriverRunpath, linuxPackages, opencv4, torch }:";

#[test]
fn nvcc_among_the_libraries_may_have_another_use() {
    expect(
        "nvcc-in-build-inputs",
        FILE,
        HEAD,
        &[
            ("warning", "stdenv.mkDerivation { buildInputs = [ cudaPackages.cuda_nvcc ]; }"),
            ("note", "stdenv.mkDerivation { buildInputs = [ cudaPackages.cuda_nvcc opencv4 ]; }"),
            (
                "note",
                "stdenv.mkDerivation { buildInputs = [ cudaPackages.cuda_nvcc ]; env.CUDA_HOME = cudaPackages.cuda_nvcc; }",
            ),
            (
                "note",
                r#"stdenv.mkDerivation { buildInputs = lib.optional (cudaPackages.cudaOlder "13") cudaPackages.cuda_nvcc; }"#,
            ),
            (
                "",
                "stdenv.mkDerivation { nativeBuildInputs = [ autoPatchelfHook ]; buildInputs = [ cudaPackages.cudatoolkit ]; }",
            ),
        ],
    );
}

#[test]
fn nvcc_may_come_with_an_output_but_not_with_a_word() {
    expect(
        "toolkit-dep-missing",
        FILE,
        HEAD,
        &[
            ("warning", r#"stdenv.mkDerivation { buildInputs = [ torch ]; buildPhase = "nvcc a.cu"; }"#),
            ("", r#"stdenv.mkDerivation { buildInputs = [ torch.cxxdev ]; buildPhase = "nvcc a.cu"; }"#),
            (
                "warning",
                r#"stdenv.mkDerivation { meta.description = "Needs no cudatoolkit or cxxdev"; buildPhase = "nvcc a.cu"; }"#,
            ),
            ("warning", "stdenv.mkDerivation { buildPhase = \"nvcc a.cu\"; } # without cuda_nvcc"),
        ],
    );
}

#[test]
fn the_driver_may_reach_the_runpath_in_several_ways() {
    let head = "{ pkgs }: with pkgs; stdenv.mkDerivation { nativeBuildInputs = [ cudaPackages.cuda_nvcc ];";
    expect(
        "missing-driver-runpath",
        FILE,
        head,
        &[
            ("note", "}"),
            ("note", "meta.description = \"Lacks addDriverRunpath\"; }"),
            ("note", "preCheck = \"export LD_LIBRARY_PATH=/run/opengl-driver/lib\"; }"),
            ("", "postFixup = \"addDriverRunpath $out/bin/a\"; }"),
            ("", "appendRunpaths = [ \"${addDriverRunpath.driverLink}/lib\" ]; }"),
            ("", "postFixup = \"patchelf --add-rpath /run/opengl-driver/lib $out/bin/a\"; }"),
        ],
    );
}

#[test]
fn only_the_drivers_libraries_pin_it() {
    expect(
        "driver-package-linked",
        FILE,
        HEAD,
        &[
            ("warning", "stdenv.mkDerivation { buildInputs = [ linuxPackages.nvidia_x11 ]; }"),
            ("", "stdenv.mkDerivation { buildInputs = [ linuxPackages.nvidia_x11.settings ]; }"),
            ("", "stdenv.mkDerivation { nativeBuildInputs = [ linuxPackages.nvidia_x11 ]; }"),
        ],
    );
}

#[test]
fn a_stub_may_be_linked_and_packaged() {
    let with = |rest: &str| {
        format!(r#"let stubs = "${{cudaPackages.cuda_cudart}}/lib/stubs"; in stdenv.mkDerivation {{ {rest} }}"#)
    };
    expect(
        "stub-driver-at-runtime",
        FILE,
        HEAD,
        &[
            ("warning", &with(r#"env.NIX_LDFLAGS = "-rpath ${stubs}";"#)),
            ("", &with(r#"env.NIX_LDFLAGS = "-rpath-link=${stubs}";"#)),
            (
                "warning",
                &with(r#"postPatch = "substituteInPlace gpu.py --replace-fail libcuda.so ${stubs}/libcuda.so";"#),
            ),
            ("warning", &with(r#"postPatch = "sed -i s,@cuda@,${cudaPackages.cuda_cudart}/lib/libcuda.so, gpu.py";"#)),
            ("", &with(r#"postPatch = "substituteInPlace Makefile --replace-fail -lcuda ${stubs}/libcuda.so";"#)),
            ("", &with(r#"postPatch = "substituteInPlace setup.py --replace-fail libcuda.so ${stubs}/libcuda.so";"#)),
            ("", &with(r#"pname = "driver-stubs"; env.NIX_LDFLAGS = "-rpath ${stubs}";"#)),
        ],
    );
}
