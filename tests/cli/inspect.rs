//! `inspect`, on the sources of tests/common/sources.rs and on others.

use serde_json::{Value, json};

use crate::{
    common::{
        Scratch,
        sources::{BUILDS, CODE, KERNEL},
    },
    overlay,
};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(demo CUDA)\nadd_executable(demo main.cu)\n";
const OLD_FIELD: &str = "int f(cudaDeviceProp p) { return p.clockRate; }\n";

fn inspect(scratch: &Scratch, more: &[&str]) -> Value {
    scratch.cudapack(&[&["inspect", ".", "--format", "json"], more].concat()).json()
}

fn loud(scratch: &Scratch, cuda: &str) -> Vec<String> {
    let mut findings = scratch.findings(&["inspect", ".", "--cuda", cuda]);
    findings.retain(|finding| !finding.starts_with("note"));
    findings
}

fn words(list: &Value) -> String {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_list_is_followed_to_the_flags_that_it_becomes() {
    for case in BUILDS {
        let scratch = overlay(&[case.files, &[("main.cu", KERNEL)]].concat());
        let source = &inspect(&scratch, &["--cuda", "12.8", "--archs", "8.0,8.6"])["source"];
        let text = |key: &str| source[key].as_str().unwrap_or_default();
        let list = match text("arch_list") {
            "variable" => format!("{} {}", text("arch_variable"), text("arch_dialect")),
            other => other.into(),
        };
        let (cubin, ptx) = (words(&source["code"]["cubin"]), words(&source["code"]["ptx"]));
        assert_eq!(
            (&*list, text("switch"), (&*cubin, &*ptx)),
            (case.list, case.switch, case.code),
            "{}",
            case.files[0].1
        );
    }
}

#[test]
fn code_is_held_against_the_toolkit() {
    for case in CODE {
        let makefile = format!("main.o: main.cu\n\tnvcc {} -c $<\n", case.flags);
        let scratch = overlay(&[("Makefile", &makefile), ("main.cu", case.text)]);
        assert_eq!(["12.8", "13.0"].map(|cuda| loud(&scratch, cuda).join(", ")), case.findings, "{}", case.text);
    }
}

#[test]
fn each_value_has_its_place() {
    let scratch = overlay(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)
project(demo VERSION 1.4 LANGUAGES CUDA)
find_package(CUDAToolkit 11.2 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Rare REQUIRED)
find_package(Optional)
FetchContent_Declare(far URL https://example.org/far.tar.gz)
FetchContent_MakeAvailable(far)
include_directories(/usr/local/cuda-11.2/include)
add_executable(demo main.cu)
target_link_libraries(demo CUDA::cublasLt CUDA::cuda_driver CUDA::cudart m)
install(TARGETS demo)
",
        ),
        ("main.cu", "#include <curand_kernel.h>\n#ifdef WITH_FFT\n#include <cufft.h>\n#endif\n"),
        ("COPYING", "Apache License\n   Version 2.0, January 2004"),
    ]);
    let source = &inspect(&scratch, &[])["source"];
    let lines = |key: &str| {
        Value::from_iter(source["places"][key].as_array().unwrap().iter().map(|place| place["line"].clone()))
    };
    assert_eq!((words(&source["libraries"]), lines("libraries")), ("cublas curand driver".into(), json!([10, 1, 10])));
    let dependencies = json!([{ "name": "ZLIB", "nix": "zlib", "gentoo": "virtual/zlib" }, { "name": "Rare", "nix": null, "gentoo": null }]);
    assert_eq!(source["dependencies"], dependencies);
    for (key, value, line) in [
        ("version", json!("1.4"), 2),
        ("oldest_toolkit", json!("11.2"), 3),
        ("license", json!("Apache-2.0"), 1),
        ("fixed_paths", json!(["/usr/local/cuda-11.2"]), 9),
        ("installs", json!(true), 12),
    ] {
        assert_eq!((&source[key], lines(key)), (&value, json!([line])), "{key}");
    }
    assert_eq!(source["downloads"].as_array().unwrap().len(), 1);
}

#[test]
fn a_check_of_the_toolkits_version_is_found_by_trying_others() {
    let check = "if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.4)\n  message(FATAL_ERROR \"too old\")\nendif()\n";
    let scratch = overlay(&[("CMakeLists.txt", &format!("{CMAKE}{check}")), ("main.cu", KERNEL)]);
    assert_eq!(inspect(&scratch, &[])["source"]["oldest_toolkit"], "12.4");
    scratch
        .cudapack(&["inspect", ".", "--cuda", "11.8"])
        .exits(1)
        .says("error[cuda-version-mismatch]")
        .says("CUDA 12.4 or newer");
}

#[test]
fn a_build_that_looks_for_a_gpu_is_a_trap() {
    let extension = BUILDS.iter().find(|case| case.switch == "FORCE_CUDA=1").unwrap();
    let scratch = overlay(&[extension.files[0], ("main.cu", KERNEL)]);
    scratch
        .cudapack(&["inspect", ".", "--archs", "8.6"])
        .exits(0)
        .says("builds for the CPU alone")
        .says("pass `FORCE_CUDA=1`");
    let native = overlay(&[("Makefile", "demo: main.cu\n\tnvcc -arch=native $<\n"), ("main.cu", KERNEL)]);
    assert_eq!(loud(&native, "12.9"), ["warning no-gpu-autodetect"]);
}

#[test]
fn what_only_the_build_can_test_is_a_warning_and_what_a_version_guards_is_unknown() {
    let with = |code: &str| overlay(&[("CMakeLists.txt", CMAKE), ("main.cu", code)]);
    let configured = with(&format!("#include \"config.h\"\n#ifdef VERBOSE\n{OLD_FIELD}#endif\n"));
    assert_eq!(loud(&configured, "13.0"), ["warning cuda-api-removed"]);
    let guarded = with(&format!("#if OTHER_VERSION < 4\n{OLD_FIELD}#endif\n"));
    let report = inspect(&guarded, &["--cuda", "13.0"]);
    assert_eq!(
        (&report["findings"], &report["unknown"][0]["what"]),
        (&json!([]), &json!("whether `clockRate` compiles"))
    );
}

#[test]
fn only_what_the_build_compiles_counts() {
    let scratch = overlay(&[
        ("CMakeLists.txt", CMAKE),
        ("main.cu", "#include \"util.h\"\n"),
        ("old.cu", OLD_FIELD),
        ("util.h", ""),
    ]);
    assert!(loud(&scratch, "13.0").is_empty());
    scratch.write("util.h", format!("#pragma once\n#include \"util.h\"\n{OLD_FIELD}{OLD_FIELD}"));
    let findings = &inspect(&scratch, &["--cuda", "13.0"])["findings"];
    assert_eq!(
        (findings.as_array().unwrap().len(), &findings[0]["path"], &findings[0]["line"]),
        (1, &json!("util.h"), &json!(3))
    );
    assert!(findings[0]["help"].as_str().unwrap().contains("cudaDevAttrClockRate"));
}

#[test]
fn a_projects_own_copy_of_cub_is_not_the_toolkits() {
    let code = ("main.cu", "#include <cub/cub.cuh>\ncub::Sum sum;\n");
    assert_eq!(loud(&overlay(&[("CMakeLists.txt", CMAKE), code]), "13.0"), ["error cuda-api-removed"]);
    let build = format!("{CMAKE}target_include_directories(demo PRIVATE vendor)\n");
    let vendored =
        overlay(&[("CMakeLists.txt", &build), code, ("vendor/cub/cub.cuh", "namespace cub { struct Sum {}; }")]);
    assert!(loud(&vendored, "13.0").is_empty());
}

#[test]
fn a_library_that_the_build_fetches_is_not_the_toolkits() {
    let code = ("main.cu", "#include <nvtx3/nvtx3.hpp>\n");
    assert_eq!(loud(&overlay(&[("CMakeLists.txt", CMAKE), code]), "12.8"), ["error cuda-api-too-new"]);
    let build = format!("{CMAKE}CPMAddPackage(NAME nvtx3 GITHUB_REPOSITORY NVIDIA/NVTX)\n");
    assert!(loud(&overlay(&[("CMakeLists.txt", &build), code]), "12.8").is_empty());
}

#[test]
fn the_variable_is_the_one_that_reaches_the_machine_code() {
    let torch = "cmake_minimum_required(VERSION 3.20)\nproject(demo)\nfind_package(Torch REQUIRED)\nadd_library(demo main.cu)\n";
    let shaders = format!("{CMAKE}find_package(CUDA)\ncuda_compile_ptx(shaders a.cu b.cu)\n");
    for (build, variable) in [(torch, "TORCH_CUDA_ARCH_LIST"), (&shaders, "CMAKE_CUDA_ARCHITECTURES")] {
        let scratch = overlay(&[("CMakeLists.txt", build), ("main.cu", KERNEL), ("a.cu", ""), ("b.cu", "")]);
        assert_eq!(inspect(&scratch, &[])["source"]["arch_variable"], variable);
    }
}

#[test]
fn cuda_is_found_in_a_part_that_is_off_in_a_late_folder_and_behind_another_packages_command() {
    for (build, switch) in [
        (
            "option(BUILD_EXAMPLES \"\" OFF)\nif(BUILD_EXAMPLES)\n add_executable(demo main.cu)\nendif()",
            json!("BUILD_EXAMPLES=ON"),
        ),
        ("subdirs(late)\nset(READY ON)", Value::Null),
        ("swig_add_library(demo LANGUAGE python SOURCES main.cu)", Value::Null),
    ] {
        let build = format!("cmake_minimum_required(VERSION 3.20)\nproject(demo CUDA)\n{build}\n");
        let late = ("late/CMakeLists.txt", "if(READY)\n add_executable(demo ../main.cu)\nendif()\n");
        let source = &inspect(&overlay(&[("CMakeLists.txt", &build), ("main.cu", KERNEL), late]), &[])["source"];
        assert_eq!((&source["arch_list"], &source["switch"]), (&json!("variable"), &switch), "{build}");
    }
}

#[test]
fn what_was_not_read_is_never_fine() {
    let endless = "function(again)\n  again()\n  again()\nendfunction()\nagain()\n";
    for (name, text) in [
        ("CMakeLists.txt", "project(demo CUDA)\nadd_executable(demo main.cu"),
        ("CMakeLists.txt", "project(demo CUDA)\nhouse_rule(demo main.cu)"),
        ("CMakeLists.txt", endless),
        ("Makefile", "all:\n\t./build.sh\n"),
        ("Makefile", "A = $(A) $(A)\nall:\n\tnvcc $(A)\n"),
        ("setup.py", "while True:\n    pass\n"),
    ] {
        assert_eq!(
            loud(&overlay(&[(name, text), ("main.cu", KERNEL)]), "12.9"),
            ["warning source-unreadable"],
            "{text}"
        );
    }
}

#[test]
fn code_that_is_no_text_is_not_fine() {
    for (main, header) in [("\0", ""), ("#include \"util.h\"", "\0")] {
        let scratch = overlay(&[("CMakeLists.txt", CMAKE), ("main.cu", main), ("util.h", header)]);
        assert_eq!(loud(&scratch, "12.9"), ["warning source-unreadable"]);
    }
}

#[test]
fn bad_input_is_named() {
    let scratch =
        overlay(&[("gpu/CMakeLists.txt", CMAKE), ("gpu/main.cu", KERNEL), ("notes.txt", ""), ("cut.tar.gz", "\x1f")]);
    for (args, cause) in [
        (&["."][..], "--subdir, such as gpu"),
        (&[".", "--subdir", "cpu"], "no folder cpu"),
        (&["absent"], "cannot read absent"),
        (&["notes.txt"], "neither a folder nor"),
        (&["cut.tar.gz"], "as a .tar.gz archive"),
        (&["github:owner/name"], "github:owner/name@REV"),
        (&["gpu", "--cuda", "13.0", "--archs", "GTX 1080"], "CUDA 13.0 cannot compile for 6.1"),
    ] {
        scratch.cudapack(&[&["inspect"], args].concat()).exits(2).says(cause);
    }
}

#[test]
fn an_archive_and_files_from_windows_read_like_a_clean_folder() {
    let scratch = overlay(&[("demo/CMakeLists.txt", CMAKE), ("demo/main.cu", OLD_FIELD)]);
    let report = |source| scratch.cudapack(&["inspect", source, "--cuda", "13.0", "--format", "json"]).exits(1).json();
    let clean = report("demo");
    scratch.pack("demo", "demo-1.0");
    assert_eq!(report("distfiles/demo-1.0.tar.gz"), clean);
    scratch.write("demo/CMakeLists.txt", format!("\u{FEFF}{}", CMAKE.replace('\n', "\r\n")));
    scratch.write("demo/main.cu", [OLD_FIELD.replace('\n', "\r\n").as_bytes(), b"// \xE9\r\n"].concat());
    assert_eq!(report("demo"), clean);
}

#[test]
fn a_name_that_a_macro_may_only_spell_and_another_folder_called_cuda_are_no_faults() {
    let makefile = ("Makefile", "main.o: main.cu\n\tnvcc -std=c++14 -arch=sm_80 -c $<\n");
    for code in [
        "#define LOAD(to, name) to = dlsym(0, #name)\nvoid f() { LOAD(p, cuCtxCreate_v2); }",
        "#include <cuda/helpers.hpp>",
    ] {
        assert!(loud(&overlay(&[makefile, ("main.cu", code)]), "13.0").is_empty(), "{code}");
    }
}

#[test]
fn a_package_without_which_the_build_stops_is_a_dependency() {
    let build = format!(
        "{CMAKE}find_package(PNG)\nfind_package(JPEG)\nif(NOT PNG_FOUND)\n message(FATAL_ERROR \"no png\")\nendif()\n"
    );
    let report = inspect(&overlay(&[("CMakeLists.txt", &build), ("main.cu", KERNEL)]), &[]);
    let names: Vec<&Value> =
        report["source"]["dependencies"].as_array().unwrap().iter().map(|own| &own["name"]).collect();
    assert_eq!((json!(names), &report["unknown"]), (json!(["PNG"]), &json!([])));
}

#[test]
fn a_list_of_thousands_of_files_is_read_to_its_end() {
    let build = format!(
        "{CMAKE}foreach(n RANGE 5000)\n list(APPEND all ${{PROJECT_SOURCE_DIR}}/some/long/folder/${{n}}.h)\nendforeach()\n"
    );
    let settings = ("pyproject.toml", "[tool.ruff]\nfix = true\n");
    let scratch = overlay(&[("CMakeLists.txt", &build), ("main.cu", KERNEL), settings]);
    assert!(!scratch.cudapack(&["inspect", "."]).exits(0).says("CMAKE_CUDA_ARCHITECTURES").stdout.contains("python"));
}

#[test]
fn code_behind_a_librarys_guard_counts_only_with_that_library() {
    let helper = "#include \"config.h\"\n#ifdef _CUFFT_H_\nint code = CUFFT_PARSE_ERROR + 0;\n#endif\n";
    let with =
        |first: &str| loud(&overlay(&[("CMakeLists.txt", CMAKE), ("main.cu", &format!("{first}{helper}"))]), "13.0");
    assert!(with("").is_empty());
    assert_eq!(with("#include <cufft.h>\n"), ["error cuda-api-removed"]);
}

#[test]
fn a_pointer_to_a_function_of_the_driver_is_the_projects_own() {
    let code = "typedef int Create(void *, int, int);\nextern Create *cuCtxCreate;\nint f() { return cuCtxCreate(0, 0, 0); }\n";
    assert!(loud(&overlay(&[("CMakeLists.txt", CMAKE), ("main.cu", code)]), "13.0").is_empty());
}

#[test]
fn a_test_of_the_compiler_fails_for_what_the_toolkit_lacks() {
    let cmake = |test: &str| format!("{CMAKE}{test}\nif(HAS_IT)\nadd_definitions(-DHAS_IT)\nendif()\n");
    let meson = "project('demo', 'cuda')
has_it = meson.get_compiler('cuda').has_member('cudaDeviceProp', 'clockRate')
executable('demo', 'main.cu', cuda_args: has_it ? ['-DHAS_IT'] : [])
";
    for (name, build) in [
        ("CMakeLists.txt", cmake("check_source_compiles(CUDA \"cudaDeviceProp p; int r = p.clockRate;\" HAS_IT)")),
        ("CMakeLists.txt", cmake("check_struct_has_member(cudaDeviceProp clockRate cuda_runtime.h HAS_IT)")),
        ("CMakeLists.txt", cmake("try_compile(HAS_IT ${CMAKE_BINARY_DIR} ${CMAKE_SOURCE_DIR}/probe.cu)")),
        ("CMakeLists.txt", cmake("check_compiler_flag(CUDA -arch=sm_70 HAS_IT)")),
        ("meson.build", meson.into()),
    ] {
        let code = format!("#ifdef HAS_IT\n{OLD_FIELD}#endif\n");
        let scratch = overlay(&[(name, &build), ("main.cu", &code), ("probe.cu", OLD_FIELD)]);
        assert_eq!(loud(&scratch, "13.0"), [""; 0], "{build}");
    }
    let other = cmake("check_struct_has_member(Clock clockRate clock.h HAS_IT)");
    let scratch = overlay(&[("CMakeLists.txt", &other), ("main.cu", &format!("#ifdef HAS_IT\n{OLD_FIELD}#endif\n"))]);
    assert_eq!(loud(&scratch, "13.0"), ["warning cuda-api-removed"]);
}

#[test]
fn a_list_that_repeats_the_one_virtual_architecture_takes_one_gpu() {
    let makefile = "SMS ?= 50\ndemo: main.cu\n\tnvcc $(SMS:%=-arch=compute_%) $(SMS:%=-code=sm_%) -o $@ $<\n";
    let scratch = overlay(&[("Makefile", makefile), ("main.cu", KERNEL)]);
    assert_eq!(inspect(&scratch, &[])["source"]["arch_dialect"], "single");
}

#[test]
fn a_texture_reference_and_the_template_that_binds_it_are_one_fault() {
    let code = "texture<float> t;\ntemplate <class T> void bind(T *x) { cudaBindTexture(0, t, x); }\n";
    assert_eq!(loud(&overlay(&[("CMakeLists.txt", CMAKE), ("main.cu", code)]), "12.8"), ["error cuda-api-removed"]);
}
