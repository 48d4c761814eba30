//! `add`.

use serde_json::Value;

use crate::common::{
    Scratch, files,
    sources::{BUILDS, KERNEL},
};

const SPEC: &str = "# my cards\n[cuda]\narchs = [\"8.0\", \"8.6\"]\n";

fn project(source: &[(&str, &str)]) -> Scratch {
    let scratch = crate::overlay(&[("cudapack.toml", SPEC), ("demo-1.2/main.cu", KERNEL)]);
    source.iter().for_each(|(path, text)| scratch.write(&format!("demo-1.2/{path}"), text));
    scratch
}

fn verdicts(plan: &Value) -> Vec<String> {
    let rows = plan["coverage"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", row["verdict"].as_str().unwrap(), row["basis"].as_str().unwrap())).collect()
}

#[test]
fn every_source_ends_up_taking_the_specs_list() {
    for case in BUILDS.iter().filter(|case| case.files[0].0 != "build.rs") {
        let scratch = project(case.files);
        let before = files(&scratch.path("demo-1.2"));
        scratch.cudapack(&["add", "demo-1.2"]).exits(0);
        let spec = scratch.read("cudapack.toml");
        assert!(spec.starts_with(SPEC) && files(&scratch.path("demo-1.2")) == before, "{spec}");
        let needs_patch = case.list == "fixed" || case.list.ends_with("single");
        assert_eq!(scratch.path("patches/demo-architectures.patch").exists(), needs_patch, "{spec}");
        let plan = scratch.cudapack(&["plan", "--format", "json"]).exits(0).json();
        assert_eq!(verdicts(&plan), ["native source"; 2], "{}\n{spec}", case.files[0].1);
    }
}

#[test]
fn each_value_says_where_it_came_from_and_the_rest_is_to_do() {
    let makefile = "CUDA := /usr/local/cuda\nARCH = -arch=sm_70\ndemo: main.cu\n\t$(CUDA)/bin/nvcc $(ARCH) -o $@ $< -lcurand -lz -lrare\n";
    let scratch = project(&[("Makefile", makefile)]);
    scratch.cudapack(&["add", "demo-1.2"]).exits(0).says("see to what is left to do");
    let added = r#"
[packages.demo]
version = "1.2"  # the source's name
license = "MIT"  # main.cu:1
source = { path = "demo-1.2" }
build = "make"  # Makefile
arch-variable = "ARCH"  # Makefile:2
arch-dialect = "gencode"
options.CUDA = { path = "toolkit" }  # Makefile:1
libraries = ["curand"]  # Makefile:4
nix.build-inputs = ["zlib"]  # Makefile:4
gentoo.depend = ["virtual/zlib"]  # Makefile:4
install.bin = ["demo"]  # it has no rule for a prefix; Makefile:4
# To do: write a `description`.
# To do: it needs `rare` (Makefile:4); name its package under `nix` and `gentoo`.
"#;
    assert_eq!(scratch.read("cudapack.toml"), format!("{SPEC}{added}"));
    scratch.cudapack(&["generate"]).exits(0);
}

#[test]
fn files_with_a_list_of_their_own_are_reported_and_patched_too() {
    let makefile = "ARCH = -arch=sm_70\nOLD += -arch=sm_61\nall: a.cu b.cu main.cu\n\tnvcc $(ARCH) -o a a.cu b.cu\n\tnvcc $(OLD) -o demo main.cu\n";
    let scratch = project(&[("Makefile", makefile), ("a.cu", ""), ("b.cu", "")]);
    scratch.cudapack(&["inspect", "demo-1.2"]).exits(0).says("has 1 file that, unlike the rest, it builds for 6.1");
    scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    let plan = scratch.cudapack(&["plan", "--format", "json"]).exits(0).json();
    assert_eq!((verdicts(&plan), plan["findings"].as_array().unwrap().len()), (vec!["native source".to_owned(); 2], 0));
}

#[test]
fn a_statement_with_nothing_left_to_add_is_taken_out() {
    let scratch = project(BUILDS[4].files);
    scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    let patch = scratch.read("patches/demo-architectures.patch");
    assert_eq!(
        Vec::from_iter(patch.lines().filter(|line| line.starts_with('+')).skip(1)),
        ["+string(APPEND CMAKE_CUDA_FLAGS \" -O3\")"]
    );
}

#[test]
fn a_dry_run_shows_the_patch_and_writes_nothing() {
    let scratch = project(BUILDS[1].files);
    let before = files(&scratch.path(""));
    scratch
        .cudapack(&["add", "demo-1.2", "--dry-run"])
        .exits(0)
        .says("[packages.demo]")
        .says("-set(CMAKE_CUDA_ARCHITECTURES 75)");
    assert_eq!(files(&scratch.path("")), before);
}

#[test]
fn it_starts_a_spec_only_if_it_is_told_the_gpus() {
    let scratch = project(BUILDS[0].files);
    std::fs::remove_file(scratch.path("cudapack.toml")).unwrap();
    scratch.cudapack(&["add", "demo-1.2"]).exits(2).says("--archs");
    scratch.cudapack(&["add", "demo-1.2", "--archs", "RTX 3090", "--name", "other", "--version", "3"]).exits(0);
    let plan = scratch.cudapack(&["plan", "--format", "json"]).exits(0).json();
    assert_eq!((plan["packages"].as_array().unwrap().len(), &plan["packages"][0]["version"]), (1, &"3".into()));
    assert_eq!(plan["coverage"][0]["gpu"], "RTX 3090");
}

#[test]
fn nothing_of_the_users_is_overwritten() {
    let scratch = project(BUILDS[1].files);
    scratch.write("patches/demo-architectures.patch", "mine");
    scratch.cudapack(&["add", "demo-1.2"]).exits(2).says("exists already");
    assert_eq!(
        (scratch.read("cudapack.toml"), scratch.read("patches/demo-architectures.patch")),
        (SPEC.into(), "mine".into())
    );
    scratch.cudapack(&["add", "demo-1.2", "--name", "second"]).exits(0);
    scratch.cudapack(&["add", "demo-1.2", "--name", "second"]).exits(2).says("has a package second already");
}

#[test]
fn line_ends_stay_in_the_spec_and_in_the_patched_file() {
    let scratch = project(&[("CMakeLists.txt", &BUILDS[1].files[0].1.replace('\n', "\r\n"))]);
    scratch.write("cudapack.toml", SPEC.replace('\n', "\r\n"));
    scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    assert!(!scratch.read("cudapack.toml").replace("\r\n", "").contains('\n'));
    let patch = ["-p1", "--fuzz=0", "--directory=demo-1.2", "--input=../patches/demo-architectures.patch"];
    scratch.run(std::process::Command::new("patch").args(patch)).exits(0);
    assert!(scratch.read("demo-1.2/CMakeLists.txt").contains("project(demo CUDA)\r\nadd_executable"));
}

#[test]
fn a_sources_own_text_stays_text() {
    let build = "project(demo DESCRIPTION \"a \\\" ] # b\" LANGUAGES CUDA)\nadd_executable(demo main.cu)\nfind_package(\"x\\n[packages.evil]\" REQUIRED)\n";
    let scratch = project(&[("CMakeLists.txt", build)]);
    scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    let spec: toml_edit::DocumentMut = scratch.read("cudapack.toml").parse().unwrap();
    assert_eq!(spec["packages"].as_table().unwrap().len(), 1);
    assert_eq!(spec["packages"]["demo"]["description"].as_str(), Some("a \" ] # b"));
}

#[test]
fn a_new_spec_names_the_dependencies_and_mends_a_path_with_a_variable_in_it() {
    let makefile = "V := 11.2\ndemo: main.cu\n\t/usr/local/cuda-$(V)/bin/nvcc -o $@ $< -lz\n";
    let scratch = crate::overlay(&[("demo-1.2/main.cu", KERNEL), ("demo-1.2/Makefile", makefile)]);
    scratch
        .cudapack(&["add", "demo-1.2", "--archs", "8.6"])
        .exits(0)
        .says("nix.build-inputs = [\"zlib\"]")
        .says("from = \"/usr/local/cuda-$(V)\"");
}

#[test]
fn what_cmake_is_told_in_the_wrong_way_or_puts_in_the_wrong_place_is_substituted() {
    let build = "project(demo CUDA)
set(CMAKE_CUDA_ARCHITECTURES \"$ENV{DEMO_SMS}\")
add_library(demo SHARED main.cu)
install(TARGETS demo LIBRARY DESTINATION lib)
";
    let scratch = project(&[("CMakeLists.txt", build)]);
    let run = scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    run.says("to = \"${DEMO_SMS}\"").says("to = \"DESTINATION ${CMAKE_INSTALL_LIBDIR}\"");
    assert_eq!(verdicts(&scratch.cudapack(&["plan", "--format", "json"]).json()), ["native source"; 2]);
}

#[test]
fn an_architecture_that_is_always_added_is_patched_out() {
    let makefile = "GENCODE ?= -gencode arch=compute_70,code=sm_70
demo: main.cu
\tnvcc $(GENCODE) -gencode arch=compute_52,code=sm_52 -o $@ $<
";
    let scratch = project(&[("Makefile", makefile)]);
    let source = &scratch.cudapack(&["inspect", "demo-1.2", "--format", "json"]).json()["source"];
    assert_eq!((&source["arch_variable"], source["code"]["cubin"].as_array().unwrap().len()), (&"GENCODE".into(), 3));
    scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    assert!(scratch.read("patches/demo-architectures.patch").contains("-\tnvcc $(GENCODE) -gencode arch=compute_52"));
}

#[test]
fn a_compiler_of_one_release_is_substituted_and_a_folder_that_nothing_makes_is_made() {
    let makefile = "CXX = /usr/bin/g++-9
demo: main.cu
\tmkdir -p obj/gpu
\tnvcc -c -o obj/main.o $<
\t$(CXX) -o bin/demo obj/main.o
";
    let scratch = project(&[("Makefile", makefile)]);
    let run = scratch.cudapack(&["add", "demo-1.2"]).exits(0);
    run.says("from = \"/usr/bin/g++-9\", to = \"g++\"");
    assert!(scratch.read("patches/demo-build.patch").ends_with("obj/main.o\n+\n+$(shell mkdir -p bin)\n"));
}

#[test]
fn a_program_that_cmake_writes_into_the_source_is_moved_and_installed() {
    let build = "project(demo CUDA)
set(CMAKE_BINARY_DIR ${CMAKE_SOURCE_DIR}/bin)
set(EXECUTABLE_OUTPUT_PATH ${CMAKE_BINARY_DIR})
add_executable(demo main.cu)
";
    let run = project(&[("CMakeLists.txt", build)]).cudapack(&["add", "demo-1.2"]).exits(0);
    run.says("to = \"_BINARY_DIR ${CMAKE_BINARY_DIR}\"").says("install.bin = [\"bin/demo\"]");
}

#[test]
fn cmake_is_told_what_keeps_both_distributions_to_upstreams_build() {
    let build = "cmake_minimum_required(VERSION 2.8.12)
project(demo)
find_package(CUDA REQUIRED)
set(CUDA_NVCC_FLAGS -arch=sm_52)
set(EXECUTABLE_OUTPUT_PATH ${CMAKE_BINARY_DIR}/${CMAKE_BUILD_TYPE})
cuda_add_library(kernels main.cu)
cuda_add_executable(demo main.cu)
";
    let run = project(&[("CMakeLists.txt", build)]).cudapack(&["add", "demo-1.2"]).exits(0);
    let run = run.says("arch-variable = \"CUDA_NVCC_FLAGS\" ").says("options.CMAKE_POLICY_VERSION_MINIMUM = \"3.5\"");
    run.says("options.BUILD_SHARED_LIBS = false").says("install.bin = [\"Rel*/demo\"]");
}

#[test]
fn tests_are_turned_off_unless_they_are_all_its_cuda_code() {
    let build = |library: &str| {
        format!(
            "project(demo CUDA)\ninclude(CTest)\nadd_library(demo {library})\nif(BUILD_TESTING)
FetchContent_Declare(judge URL https://example.org/judge.zip)\nFetchContent_MakeAvailable(judge)
add_executable(check main.cu)\nendif()\n"
        )
    };
    for (library, is_off) in [("SHARED main.cu", true), ("INTERFACE", false)] {
        let entry = project(&[("CMakeLists.txt", &build(library))]).cudapack(&["add", "demo-1.2"]).exits(0).stdout;
        assert_eq!(
            (entry.contains("options.BUILD_TESTING = false"), entry.contains("downloads")),
            (is_off, !is_off),
            "{entry}"
        );
    }
}

#[test]
fn a_makefiles_library_goes_to_the_distributions_folder_and_a_generator_still_runs() {
    let makefile = "libdemo.so: main.cu
\tcc -o table table.c
\t./table
\tnvcc -shared -o $@ $<
install:
\tinstall -D libdemo.so $(DESTDIR)$(PREFIX)/lib/libdemo.so
";
    let scratch = project(&[("Makefile", makefile), ("table.c", "")]);
    scratch.cudapack(&["add", "demo-1.2"]).exits(0).says("from = \"$(PREFIX)/lib\", to = { path = \"prefix/lib\" }");
    assert!(!scratch.path("patches/demo-build.patch").exists());
}

#[test]
fn a_list_that_comes_from_nvidia_smi_is_patched_out_and_the_question_answered() {
    let build = "project(demo CUDA)
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE SM OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE . \"\" SM ${SM})
set(CMAKE_CUDA_ARCHITECTURES ${SM})
add_executable(demo main.cu)
";
    let scratch = project(&[("CMakeLists.txt", build)]);
    scratch.cudapack(&["add", "demo-1.2"]).exits(0).says("to = \"echo 8.0\"");
    assert_eq!(verdicts(&scratch.cudapack(&["plan", "--format", "json"]).json()), ["native source"; 2]);
}

#[test]
fn a_list_that_is_tested_without_quotes_gets_them_and_a_file_that_was_not_read_is_to_do() {
    let build =
        "project(demo CUDA)\nif(${CMAKE_CUDA_ARCHITECTURES} STREQUAL all)\nendif()\nadd_executable(demo main.cu)\n";
    let scratch = project(&[("CMakeLists.txt", build)]);
    let run = scratch.cudapack(&["add", "demo-1.2"]).exits(0).says(r#"to = '"${CMAKE_CUDA_ARCHITECTURES}" STREQUAL'"#);
    assert_eq!(run.stdout.matches("To do").count(), 1, "{}", run.stdout);
    assert_eq!(verdicts(&scratch.cudapack(&["plan", "--format", "json"]).json()), ["native source"; 2]);
    let scratch = project(&[("Makefile", "include site.mk\ndemo: main.cu\n\tnvcc $<\n")]);
    scratch.cudapack(&["add", "demo-1.2"]).says("To do: site.mk (it is not in the source) was not read (Makefile:1).");
}

#[test]
fn a_python_build_gets_its_list_past_the_projects_defaults_and_its_modules_as_pythons() {
    let settings = "[build-system]
build-backend = 'scikit_build_core.build'
[tool.scikit-build.cmake.define]
CMAKE_CUDA_ARCHITECTURES = \"70;75\"
";
    let build = "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 70)
endif()
project(demo CUDA)
find_package(Python REQUIRED)
find_package(pybind11 REQUIRED)
add_library(demo MODULE main.cu)
";
    let scratch = project(&[("pyproject.toml", settings), ("CMakeLists.txt", build)]);
    let run = scratch.cudapack(&["add", "demo-1.2"]).exits(0).says("python.build-dependencies = [\"pybind11\"]");
    assert!(!run.stdout.contains("python3"), "{}", run.stdout);
    assert_eq!(verdicts(&scratch.cudapack(&["plan", "--format", "json"]).json()), ["native source"; 2]);
}

#[test]
fn code_that_differs_from_the_specs_is_to_do() {
    let makefile =
        "SMS ?= 70\ndemo: main.cu\n\tnvcc $(foreach sm,$(SMS),-gencode arch=compute_$(sm),code=sm_$(sm)) $<\n";
    let run = project(&[("Makefile", makefile)]).cudapack(&["add", "demo-1.2"]).exits(0);
    run.says("To do: it builds for 8.0 and 8.6 without PTX, which is not what the spec asks");
}
