//! The real build tools and nvcc confirm what tests/common/sources.rs says of each source.

use crate::{
    common::{
        Scratch, repository,
        sources::{BUILDS, BuildCase, CODE, KERNEL},
    },
    portage::Portage,
    tools::{self, gpu_code, shell},
};

const SPEC: &str = "targets = [\"gentoo\"]\n[cuda]\nversion = \"12.8\"\narchs = [\"8.0\", \"8.6\"]\n";

fn unpacked(case: &BuildCase) -> Scratch {
    let scratch = Scratch::new();
    [case.files, &[("main.cu", KERNEL)]]
        .concat()
        .iter()
        .for_each(|(path, text)| scratch.write(&format!("demo-1.0/{path}"), text));
    scratch
}

/// PyTorch and the crates of a build script are not among the tools.
fn buildable() -> impl Iterator<Item = &'static BuildCase> {
    BUILDS.iter().filter(|case| !["setup.py", "build.rs"].contains(&case.files[0].0))
}

#[test]
fn each_build_makes_the_code_that_was_read() {
    let toolkit = tools::path("cuda-12.8");
    for case in buildable() {
        let scratch = unpacked(case);
        let (variable, dialect) = case.list.split_once(' ').unwrap_or(("CMAKE_CUDA_ARCHITECTURES", "cmake"));
        let list = scratch.cudapack(&["flags", dialect, "--archs", "8.0,8.6", "--cuda", "12.8"]).exits(0).stdout;
        // That project adds its flags to CMake's own, so it is given none.
        let list = if case.files[0].1.contains("string(APPEND") {
            String::new()
        } else {
            format!("{variable}={}", list.trim())
        };
        let given = |prefix: &str| {
            [case.switch, &list]
                .iter()
                .filter(|word| !word.is_empty())
                .map(|word| format!("'{prefix}{word}' "))
                .collect::<String>()
        };
        let commands = match case.files[0].0 {
            "CMakeLists.txt" => format!(
                "cmake -B . -DCUDA_TOOLKIT_ROOT_DIR=$TARGET -DCUDA_NVCC_EXECUTABLE=$CUDACXX {} && make",
                given("-D")
            ),
            "Makefile" => format!("make {}", given("")),
            _ => format!("{} setup out {} && ninja -C out", tools::path("python/bin/meson").display(), given("-D")),
        };
        let machine = format!(
            "export TARGET={0}/targets/x86_64-linux PATH={0}/bin:{0}/nvvm/bin:$PATH; unset -f nvcc",
            toolkit.display()
        );
        shell(&scratch, "12.8", &format!("{machine}; cd demo-1.0; {commands}")).exits(0);
        let named = |kind: &'static str, archs: &'static str| {
            archs.split_whitespace().map(move |arch| format!("{kind}_{arch}"))
        };
        let expected: Vec<String> = named("compute", case.code.1).chain(named("sm", case.code.0)).collect();
        let object = [
            "main.o",
            "CMakeFiles/demo.dir/main.cu.o",
            "CMakeFiles/demo.dir/demo_generated_main.cu.o",
            "out/demo.p/main.cu.o",
            "demo",
        ];
        let built =
            object.iter().map(|path| scratch.path(&format!("demo-1.0/{path}"))).find(|path| path.exists()).unwrap();
        assert_eq!(gpu_code(&scratch, &built), expected.join(" "), "{}", case.files[0].1);
    }
}

#[test]
fn nvcc_refuses_exactly_the_code_that_has_a_finding() {
    let scratch = Scratch::new();
    for case in CODE {
        scratch.write("main.cu", format!("{}\n", case.text));
        for (release, finding) in ["12.8", "13.0"].iter().zip(case.findings) {
            let run = shell(&scratch, release, &format!("nvcc {} -cubin main.cu", case.flags));
            assert_eq!(run.status == 0, finding.is_empty(), "CUDA {release}:\n{}\n{}", case.text, run.stderr);
        }
    }
}

#[test]
fn a_fixed_list_is_added_patched_and_built_for_the_specs_gpus() {
    for case in buildable().filter(|case| ["fixed", "unset"].contains(&case.list)) {
        let scratch = unpacked(case);
        scratch.write("cudapack.toml", SPEC);
        scratch.cudapack(&["add", "demo-1.0"]).exits(0);
        scratch.cudapack(&["generate"]).exits(0);
        let portage = Portage::new(&scratch, "12.8");
        portage.run("overlays/gentoo/sci-libs/demo/demo-1.0.ebuild", "install", &[]).exits(0);
        let program = portage.image("sci-libs/demo-1.0").join("bin/demo");
        assert_eq!(gpu_code(&scratch, &program), "compute_86 sm_80 sm_86", "{}", case.files[0].1);
    }
}

#[test]
fn the_readmes_first_example_builds() {
    let scratch = Scratch::new();
    scratch.copy(&repository("examples/upstream/heat-1.2"), "heat-1.2");
    scratch.write("cudapack.toml", SPEC);
    scratch.cudapack(&["add", "heat-1.2"]).exits(0);
    scratch.cudapack(&["generate"]).exits(0);
    let portage = Portage::new(&scratch, "12.8");
    portage.run("overlays/gentoo/sci-libs/heat/heat-1.2.ebuild", "install", &[]).exits(0);
    assert_eq!(gpu_code(&scratch, &portage.image("sci-libs/heat-1.2").join("bin/heat")), "compute_86 sm_80 sm_86");
}

#[test]
fn builds_that_count_on_their_authors_machine_are_made_to_work() {
    let host = "#include <cuda_runtime.h>\nvoid start();\nint main() { start(); return cudaDeviceSynchronize(); }\n";
    let builds = [
        (
            "Makefile",
            "LDFLAGS += -lcudart\ndemo: k.cu host.cpp\n\tnvcc $(CXXFLAGS) $^ -o out $(LDFLAGS)\n\tmv out $@\n",
        ),
        (
            "Makefile",
            "all: kernels link\nkernels:\n\tnvcc -c k.cu -o obj/k.o\nlink:\n\tg++-5 host.cpp obj/k.o -o demo -lcudart\n",
        ),
        (
            "Makefile",
            "ARCH ?= 64\nSM := $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader | tr -d .)\n\
             $(if $(SM),,$(error no GPU))\nall: demo\n\t./demo\ndemo:\n\
             \t$(CUDA_ROOT)/bin/nvcc -m$(ARCH) -arch=sm_$(SM) k.cu host.cpp -o $@\n\
             install:\n\tcp demo $(DESTDIR)$(PREFIX)/bin/\n",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(demo CXX CUDA)\nadd_executable(demo k.cu host.cpp)\n",
        ),
        ("Makefile", "demo: k.o\n\tnvcc k.o host.cpp -o $@\nk.o: k.cu\n\tnvcc -arch=sm_70 -c $<\n"),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)\nproject(demo CXX)\nfind_package(CUDA REQUIRED)\n\
             set(CUDA_SEPARABLE_COMPILATION ON)\ncuda_add_executable(demo k.cu host.cpp)\n",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(demo CXX CUDA)\nadd_library(kernels k.cu)\n\
             add_executable(demo host.cpp)\ntarget_link_libraries(demo kernels)\ninstall(TARGETS demo)\n\
             target_include_directories(demo PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})\n",
        ),
    ];
    for (name, text) in builds {
        let scratch = Scratch::new();
        scratch.write("demo-1.0/k.cu", "__global__ void k() {}\nvoid start() { k<<<1, 1>>>(); }\n");
        scratch.write("demo-1.0/host.cpp", host);
        scratch.write(&format!("demo-1.0/{name}"), text);
        scratch.write("cudapack.toml", SPEC);
        scratch.cudapack(&["add", "demo-1.0"]).exits(0);
        scratch.cudapack(&["generate"]).exits(0);
        let portage = Portage::new(&scratch, "12.8");
        let flags = [("CXXFLAGS", "-O2 -pipe -Werror=strict-aliasing"), ("LDFLAGS", "-Wl,-O1")];
        portage.run("overlays/gentoo/sci-libs/demo/demo-1.0.ebuild", "install", &flags).exits(0);
        let code = gpu_code(&scratch, &portage.image("sci-libs/demo-1.0").join("bin/demo"));
        // cuobjdump does not list the PTX of code that was linked for the device.
        assert_eq!(code.trim_start_matches("compute_86 "), "sm_80 sm_86", "{text}");
    }
}
