//! What a release changes for CUDA.

use super::*;
use crate::common::sources::KERNEL;

const BODY: &str = "inherit cmake\nDEPEND=\">=dev-util/nvidia-cuda-toolkit-11.8:=\"\n\
                    src_configure() {\n\tlocal mycmakeargs=( -DDEMO_SMS=86 -DWITH_FAST=ON -DCMAKE_SKIP_RPATH=ON )\n\tcmake_src_configure\n}\n";
const BUILD: &str = "cmake_minimum_required(VERSION 3.24)\nset(DEMO_SMS 75 CACHE STRING \"\")\noption(WITH_FAST \"\" OFF)\n\
                     set(CMAKE_SKIP_RPATH OFF)\nset(CMAKE_CUDA_ARCHITECTURES ${DEMO_SMS})\nproject(demo CUDA)\n\
                     find_package(CUDAToolkit REQUIRED)\nadd_executable(demo main.cu)\n";

#[test]
fn each_change_that_the_recipe_must_follow_is_a_warning() {
    let link = |library: &str| format!("{BUILD}target_link_libraries(demo {library})\n");
    for (build, expected, said) in [
        (BUILD.replace("set(CMAKE_SKIP_RPATH OFF)\n", ""), "", "demo"),
        (
            BUILD.replace("DEMO_SMS", "DEMO_GPUS"),
            "warning arch-variable-ignored",
            "from `DEMO_GPUS`, and no longer from `DEMO_SMS`",
        ),
        (BUILD.replace("WITH_FAST", "WITH_FASTER"), "warning option-removed", "it may be `WITH_FASTER` now"),
        (BUILD.replace("CUDAToolkit", "CUDAToolkit 12.4"), "warning cuda-version-mismatch", "needs CUDA 12.4 or later"),
        (BUILD.replace("CUDAToolkit", "CUDAToolkit 11.2"), "note cuda-version-mismatch", "needs CUDA 11.2 or later"),
        (link("cudnn"), "warning library-dep-missing", "also needs cudnn, at demo-2.0/CMakeLists.txt:8"),
        (link("CUDA::cufft"), "note library-dep-missing", "also needs cufft"),
    ] {
        let scratch = with_ebuild(BODY, &[]);
        scratch.release("1.0", [("CMakeLists.txt", BUILD), ("main.cu", KERNEL)]);
        scratch
            .release("2.0", [("CMakeLists.txt", build.as_str()), ("main.cu", KERNEL), ("NEWS", "WITH_FAST is gone")]);
        bump(&scratch, &["--dry-run"]).says(said);
        assert_eq!(scratch.findings(&["bump", "demo", "2.0", "--distdir", "distfiles"]).join(", "), expected);
    }
}

#[test]
fn a_build_that_the_recipe_does_not_use_changes_nothing() {
    let scratch =
        with_ebuild("DEPEND=dev-util/nvidia-cuda-toolkit\nsrc_compile() { emake GENCODE=-arch=sm_86; }\n", &[]);
    let files = [
        ("Makefile", "demo: main.cu\n\tnvcc $(GENCODE) -o demo main.cu\n"),
        ("main.cu", KERNEL),
        ("CMakeLists.txt", BUILD),
    ];
    scratch.release("1.0", files[..2].iter().copied());
    scratch.release("2.0", files);
    assert_eq!(scratch.findings(&["bump", "demo", "2.0", "--distdir", "distfiles"]), [""; 0]);
}
