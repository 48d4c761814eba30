//! `bump --cuda`.

use super::*;
use crate::common::sources::KERNEL;

const BUILD: &str = "cmake_minimum_required(VERSION 3.24)\nproject(demo CUDA)\nadd_executable(demo main.cu)\n";
const USES_REMOVED: &str = "#include <cuda_runtime.h>\nint f(cudaDeviceProp p) { return p.clockRate; }\n";
const TOOLKIT: &str = "dev-util/nvidia-cuda-toolkit";

/// Each package with its verdict and the rules of its findings.
fn rows(scratch: &Scratch, more: &[&str]) -> Vec<String> {
    let before = overlay_of(scratch);
    let report = scratch.cudapack(&[&["bump", "--cuda", "13.0", "--format", "json"], more].concat()).json();
    assert_eq!(overlay_of(scratch), before);
    let row = |row: &serde_json::Value| {
        let rules = row["findings"].as_array().unwrap().iter().map(|own| &own["rule"]);
        [&row["verdict"], &row["package"]]
            .into_iter()
            .chain(rules)
            .map(|own| own.as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    report["packages"].as_array().unwrap().iter().map(row).collect()
}

fn with_sources() -> Scratch {
    let scratch = Scratch::new();
    scratch.release("1.0", [("CMakeLists.txt", BUILD), ("main.cu", KERNEL)]);
    scratch.release("2.0", [("CMakeLists.txt", BUILD), ("main.cu", USES_REMOVED)]);
    scratch
}

#[test]
fn an_overlay_gets_only_what_the_move_brings() {
    let (scratch, slotted) = (with_sources(), format!("{TOOLKIT}:="));
    let ebuild = |name: &str, source: &str, depend: &str, archs: &str| {
        let head = format!(
            "EAPI=8\ninherit cmake\nSRC_URI=https://example.org/demo-{source}.tar.gz\nS=${{WORKDIR}}/demo-{source}"
        );
        let rest = format!(
            "DEPEND='{depend}'\nRDEPEND=${{DEPEND}}\nsrc_configure() {{ export CUDAARCHS='{archs}'; cmake_src_configure; }}"
        );
        scratch.write(&format!("x/{}/{name}.ebuild", name.split('-').next().unwrap()), format!("{head}\n{rest}\n"));
    };
    ebuild("sound-2", "1.0", &slotted, "86");
    ebuild("sound-1", "1.0", &format!("<{TOOLKIT}-13"), "86");
    ebuild("pinned-1", "1.0", &format!("<{TOOLKIT}-13:="), "86");
    ebuild("user-1", "1.0", &format!("{slotted} x/pinned[cuda]"), "86");
    ebuild("unslotted-1", "1.0", TOOLKIT, "86");
    ebuild("old-1", "1.0", &slotted, "70;86");
    ebuild("broken-1", "1.0", &slotted, "35;86");
    ebuild("library-1", "1.0", &format!("{slotted} =dev-libs/cudnn-8*"), "86");
    ebuild("source-1", "2.0", &slotted, "86");
    ebuild("absent-1", "3.0", &slotted, "86");
    let expected = [
        "blocked x/library cuda-version-mismatch",
        "blocked x/old arch-removed",
        "blocked x/pinned toolkit-excluded",
        "blocked x/source cuda-api-removed",
        "blocked x/unslotted slot-operator-missing",
        "blocked x/user",
        "unknown x/absent",
        "ready x/broken",
        "ready x/sound",
    ];
    assert_eq!(rows(&scratch, &["--distdir", "distfiles"]), expected);
    assert_eq!(rows(&scratch, &["x/sound", "x/source"]), ["unknown x/sound", "unknown x/source"]);
    scratch.cudapack(&["bump", "--cuda", "13.0"]).exits(1).says("needs driver 580").says("waits for x/pinned");
    scratch.cudapack(&["bump", "--cuda", "13.0", "x/sound"]).exits(0).says("0 ready, 0 blocked and 1 unknown");
    scratch
        .cudapack(&["bump", "--cuda", "13.0", "--format", "github"])
        .says("::warning file=x/pinned/pinned-1.ebuild,line=5");
    scratch.cudapack(&["bump", "--cuda", "13.0", "--format", "sarif"]).says("toolkit-excluded");
}

#[test]
fn a_source_is_read_however_the_recipe_comes_to_it() {
    let scratch = Scratch::new();
    let build = "project(demo CXX)\ninclude(../gpu.cmake)\noption(WITH_CUDA \"\" OFF)\n\
                 if(WITH_CUDA)\nenable_language(CUDA)\nadd_executable(demo main.cu)\nendif()\n";
    scratch.release(
        "1.0",
        [("gpu.cmake", "set(CMAKE_CUDA_ARCHITECTURES 60)"), ("sub/CMakeLists.txt", build), ("sub/main.cu", KERNEL)],
    );
    let head = format!("EAPI=8\ninherit cmake fetcher\nS=${{WORKDIR}}/demo-1.0/sub\nDEPEND={TOOLKIT}:=\n");
    for (body, expected) in [
        (
            "src_configure() { local mycmakeargs=( -DWITH_CUDA=ON ); cmake_src_configure; }",
            "blocked sci-libs/demo arch-removed",
        ),
        ("src_prepare() { sed -i s/OFF/ON/ CMakeLists.txt; cmake_src_prepare; }", "unknown sci-libs/demo arch-removed"),
    ] {
        scratch.write(OLD, format!("{head}{body}"));
        assert_eq!(rows(&scratch, &["--distdir", "distfiles"]), [expected]);
    }
}

#[test]
fn code_in_a_language_that_is_not_read_is_not_ready() {
    let scratch = crate::overlay(&[(OLD, &format!("{HEAD}inherit cmake\nDEPEND={TOOLKIT}:=\nexport CUDAARCHS=86"))]);
    for (go, expected) in [("package main", "ready sci-libs/demo"), ("//#include <cuda.h>", "unknown sci-libs/demo")] {
        scratch.release("1.0", [("CMakeLists.txt", BUILD), ("main.cu", KERNEL), ("context.go", go)]);
        assert_eq!(rows(&scratch, &["--distdir", "distfiles"]), [expected]);
    }
}

#[test]
fn nix_is_bound_by_a_set_or_by_meta() {
    let scratch = Scratch::new();
    for (name, set, rest) in [
        ("pinned", "cudaPackages_12", ""),
        ("broken", "cudaPackages", "meta.broken = cudaPackages.cudaAtLeast \"13.0\";"),
        ("floor", "cudaPackages", "meta.broken = cudaPackages.cudaOlder \"12.8\";"),
        ("lacking", "cudaPackages", "buildInputs = [ cudaPackages.cuda_nvprof ];"),
    ] {
        let attributes = format!("pname = \"{name}\"; nativeBuildInputs = [ {set}.cuda_nvcc ];\n{rest}");
        scratch.write(
            &format!("{name}/package.nix"),
            format!("{{ stdenv, {set} }}:\nstdenv.mkDerivation {{ {attributes} }}"),
        );
    }
    let expected = [
        "blocked broken toolkit-excluded",
        "blocked lacking cuda-version-mismatch",
        "blocked pinned toolkit-excluded",
        "unknown floor",
    ];
    assert_eq!(rows(&scratch, &[]), expected);
    scratch.cudapack(&["bump", "--cuda", "13.0"]).says("broken/package.nix:3:6");
}

#[test]
fn a_spec_gets_a_row_for_each_package() {
    let scratch = with_sources();
    let package = |name: &str, version: &str, rest: &str| {
        format!(
            "[packages.{name}]\nlicense = \"MIT\"\nsource.url = \"https://example.org/demo-{version}.tar.gz\"\n{rest}\n"
        )
    };
    let packages = [
        package("sound", "1.0", "patch-sets = [\"old\"]"),
        package("source", "2.0", ""),
        package("old", "1.0", "archs = [\"7.0\", \"8.6\"]"),
        package("absent", "3.0", ""),
    ];
    scratch.write("old.patch", crate::common::releases::diff("CMakeLists.txt", BUILD, &format!("{BUILD}# old\n")));
    let head = "cuda = { archs = [\"8.6\"], version = \"12.9\" }\n[patch-sets.old]\nwhen.cuda = \"<13\"\npatches = [\"old.patch\"]\n";
    scratch.write("cudapack.toml", format!("{head}{}", packages.concat()));
    scratch.cudapack(&["generate"]).exits(0);
    let expected =
        ["blocked old arch-removed", "blocked source cuda-api-removed", "unknown absent", "ready sound patch-switched"];
    assert_eq!(rows(&scratch, &["--distdir", "distfiles"]), expected);
}
