//! `inspect` on builds that start other builds, and on CUDA code that takes more than one option to reach.

use crate::{common::sources::KERNEL, overlay};

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(demo CUDA)\nadd_library(demo main.cu)\n";

/// The build, the variable with its dialect, and the switch. The folder gpu has a plain CMake project.
fn read(files: &[(&str, &str)]) -> String {
    let scratch = overlay(&[&[("gpu/CMakeLists.txt", CMAKE), ("gpu/main.cu", KERNEL)], files].concat());
    let source = &scratch.cudapack(&["inspect", ".", "--format", "json"]).json()["source"];
    let list = if source["arch_variable"].is_null() { "arch_list" } else { "arch_variable" };
    ["build", list, "arch_dialect", "switch"]
        .iter()
        .filter_map(|key| source[key].as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_command_class_of_setup_py_is_followed_into_cmake() {
    let script = |more: &str| {
        format!(
            "import os, subprocess
from pathlib import Path
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class Part(Extension):
    def __init__(self, name, folder):
        super().__init__(name, sources=[])
        self.folder = os.path.abspath(folder)

class Base(build_ext):
    def run(self):
        subprocess.check_output(['cmake', '--version'])
        build_ext.run(self)

class Build(Base):
    def build_extension(self, part):
        words = ['-G', 'Ninja', '-DOUT=' + self.get_ext_fullpath(part.name), {more}]
        subprocess.run(['cmake', part.folder, *words], cwd=Path(self.build_temp) / part.name, check=True)
        self.spawn(['cmake', '--build', self.build_temp])

setup(name='demo', ext_modules=[Part('demo', 'gpu')], cmdclass={{'build_ext': Build}})
"
        )
    };
    for (more, expected) in [
        ("", "python CUDAARCHS cmake"),
        ("'-DCMAKE_CUDA_ARCHITECTURES=75'", "python fixed"),
        ("'-DCMAKE_CUDA_ARCHITECTURES=' + os.getenv('DEMO_SMS', '75')", "python DEMO_SMS cmake"),
    ] {
        assert_eq!(read(&[("setup.py", &script(more))]), expected);
    }
}

#[test]
fn each_kind_of_build_may_start_cmake() {
    let core =
        "[build-system]\nbuild-backend = 'scikit_build_core.build'\n[tool.scikit-build]\ncmake.source-dir = 'gpu'\n";
    let outer = "project(all)\nExternalProject_Add(own SOURCE_DIR gpu CMAKE_ARGS -DCMAKE_CUDA_ARCHITECTURES=75)\n";
    for (files, expected) in [
        (&[("Makefile", "all:\n\tmkdir b; cd b && cmake ../gpu && $(MAKE)\n")][..], "make CUDAARCHS cmake"),
        (&[("setup.py", "from skbuild import setup\nsetup(cmake_source_dir='gpu')\n")], "python CUDAARCHS cmake"),
        (&[("pyproject.toml", core)], "python CMAKE_CUDA_ARCHITECTURES cmake"),
        (&[("CMakeLists.txt", outer)], "cmake fixed"),
        (
            &[("Cargo.toml", "[package]"), ("build.rs", "fn main() { cmake::Config::new(\"gpu\").build(); }")],
            "cargo CUDAARCHS cmake",
        ),
    ] {
        assert_eq!(read(files), expected, "{}", files[0].1);
    }
}

#[test]
fn setup_py_may_start_make() {
    let script =
        "import subprocess, setuptools\nsubprocess.check_call(['make', '-j4'], cwd='gpu')\nsetuptools.setup()\n";
    let makefile = "SM ?= 70\nlibdemo.so: main.cu\n\tnvcc -shared -arch=sm_$(SM) -o $@ $<\n";
    assert_eq!(read(&[("setup.py", script), ("gpu/Makefile", makefile)]), "python SM single");
}

#[test]
fn a_feature_is_followed_through_a_workspace() {
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['app*']\n[workspace.dependencies]\nkernels = { path = 'gpu' }\n"),
        (
            "app/Cargo.toml",
            "[package]\n[dependencies]\nkernels = { workspace = true, optional = true }\n[features]\ngpu = ['kernels/build']\n",
        ),
        ("gpu/Cargo.toml", "[package]\n[features]\nbuild = []\n"),
        (
            "gpu/build.rs",
            "fn main() { if cfg!(feature = \"build\") { cc::Build::new().cuda(true).flag(\"-arch=sm_80\").file(\"main.cu\").compile(\"k\"); } }",
        ),
    ];
    assert_eq!(read(&files), "cargo fixed --features=gpu");
}

#[test]
fn cuda_is_found_behind_a_target_a_package_and_several_options() {
    let both = "option(WITH_CUDA \"\" OFF)\nif(WITH_CUDA)\n option(DEMOS \"\" OFF)\nendif()\nif(DEMOS)\n add_subdirectory(gpu)\nendif()";
    for (body, switch) in [
        ("add_subdirectory(gpu EXCLUDE_FROM_ALL)", "the target demo"),
        ("find_package(PNG)\nif(PNG_FOUND)\n add_subdirectory(gpu)\nendif()", "the package PNG"),
        ("option(CPU_ONLY \"\" ON)\nif(NOT CPU_ONLY)\n add_subdirectory(gpu)\nendif()", "CPU_ONLY=OFF"),
        (both, "WITH_CUDA=ON and DEMOS=ON"),
        ("enable_language(CUDA)\nfind_package(House REQUIRED)\nhouse_rule(NAME demo SOURCES gpu/main.cu)", ""),
    ] {
        let found = read(&[("CMakeLists.txt", &format!("project(all)\n{body}\n"))]);
        assert_eq!(found, format!("cmake CMAKE_CUDA_ARCHITECTURES cmake {switch}").trim_end());
    }
    let makefile = "cpu:\n\tcc a.c\nclean:\n\trm a.out\nfast: gpu/main.cu\n\tnvcc -arch=sm_80 $<\n";
    assert_eq!(read(&[("Makefile", makefile)]), "make fixed the target fast");
}

#[test]
fn a_build_that_does_not_reach_the_code_points_at_one_that_may() {
    let scratch =
        overlay(&[("Makefile", "docs:\n\tdoxygen\n"), ("gpu/CMakeLists.txt", CMAKE), ("gpu/main.cu", KERNEL)]);
    scratch.cudapack(&["inspect", "."]).exits(1).says("another folder, such as gpu");
}

#[test]
fn a_find_module_of_the_project_may_set_cuda_up() {
    let top = "project(all)\nlist(APPEND CMAKE_MODULE_PATH cmake)\nfind_package(Kernels REQUIRED)\nkernels(demo)\n";
    let module = "enable_language(CUDA)\nset(CMAKE_CUDA_ARCHITECTURES 70)\nfunction(kernels name)\n add_library(${name} gpu/main.cu)\nendfunction()\n";
    assert_eq!(read(&[("CMakeLists.txt", top), ("cmake/FindKernels.cmake", module)]), "cmake fixed");
}

#[test]
fn a_list_that_counts_only_in_a_manual_mode_is_found() {
    let build = "project(all)
find_package(CUDA)
set(CUDA_ARCH_NAME Auto CACHE STRING \"\")
set(list 50)
if(CUDA_ARCH_NAME STREQUAL Manual)
  set(list ${CUDA_ARCH_BIN})
endif()
foreach(sm ${list})
  list(APPEND CUDA_NVCC_FLAGS -gencode arch=compute_${sm},code=sm_${sm})
endforeach()
cuda_add_library(demo gpu/main.cu)
";
    assert_eq!(read(&[("CMakeLists.txt", build)]), "cmake CUDA_ARCH_BIN numbers CUDA_ARCH_NAME=Manual");
}

#[test]
fn a_first_rule_that_links_nothing_or_runs_the_program_gives_way() {
    let makefile = "main.o: gpu/main.cu\n\tnvcc -arch=sm_80 -c $<\nall: main.o\n\tnvcc -o demo $^\n";
    assert_eq!(read(&[("Makefile", makefile)]), "make fixed the target all");
    let makefile = "run: demo\n\t./demo\ndemo: gpu/main.cu\n\tnvcc -arch=sm_80 -o $@ $<\n";
    assert_eq!(read(&[("Makefile", makefile)]), "make fixed the target demo");
}

#[test]
fn of_several_variables_that_get_a_list_through_the_one_that_is_meant_counts() {
    let rule =
        "demo: gpu/main.cu\n\tnvcc -ccbin $(CC) $(foreach sm,$(SMS),-gencode arch=compute_$(sm),code=sm_$(sm)) $<\n";
    assert_eq!(
        read(&[("Makefile", &format!("CC = g++\nDEFAULT_SMS = 70\nSMS = $(DEFAULT_SMS)\n{rule}"))]),
        "make SMS words"
    );
    assert_eq!(read(&[("Makefile", "CC = g++\ndemo: gpu/main.cu\n\tnvcc -ccbin $(CC) $<\n")]), "make unset");
    let off = "project(all)\nset(CMAKE_CUDA_ARCHITECTURES OFF)\nadd_subdirectory(gpu)\n";
    assert_eq!(read(&[("CMakeLists.txt", off)]), "cmake CMAKE_CUDA_FLAGS gencode");
}

#[test]
fn a_python_script_that_calls_nvcc_is_followed() {
    let script = "import subprocess, sys\nsubprocess.run(['nvcc', '-arch=sm_' + sys.argv[1], 'gpu/main.cu'])\n";
    assert_eq!(
        read(&[("Makefile", "SM ?= 70\nall:\n\tpython3 -u build.py $(SM)\n"), ("build.py", script)]),
        "make SM single"
    );
}

#[test]
fn the_templates_of_a_configure_script_are_read_and_not_added() {
    let automake = "if HAVE_CUDA\ndemo_SOURCES = main.cu\nendif\n.cu.o:\n\t$(NVCC) @CFLAGS@ -arch=sm_80 -c $<\n";
    let files = [("Makefile.am", "SUBDIRS = gpu\n"), ("gpu/Makefile.am", automake)];
    assert_eq!(read(&files), "make fixed");
    let template = |flags: &str| {
        format!("@CUDA_TRUE@CUC = @NVCC@\n@CUDA_FALSE@CUC = @CC@\nall: gpu/main.cu\n\t$(CUC) {flags} $<\n")
    };
    assert_eq!(read(&[("Makefile.in", &template("$(GENCODE)"))]), "make GENCODE gencode");
    assert_eq!(read(&[("Makefile.in", &template("@GPU_ARCH@"))]), "make unknown");
    overlay(&files)
        .cudapack(&["add", ".", "--name", "demo", "--archs", "8.6"])
        .exits(2)
        .says("a configure script writes");
}
