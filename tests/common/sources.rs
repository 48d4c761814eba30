// Small sources, and what is true of each. The fast tests hold cudapack to that, and the real tools confirm it.

pub const KERNEL: &str =
    "// SPDX-License-Identifier: MIT\n__global__ void k(int *x) { *x = 1; }\nint main() { k<<<1, 1>>>(0); }\n";

pub struct BuildCase {
    /// Beside a `main.cu`. The build's top file is first.
    pub files: &'static [(&'static str, &'static str)],
    /// The variable and its dialect, or `fixed` or `unset`.
    pub list: &'static str,
    pub switch: &'static str,
    /// The machine code and the PTX when 8.0 and 8.6 are asked for, with CUDA 12.8.
    pub code: (&'static str, &'static str),
}

const fn case(
    files: &'static [(&'static str, &'static str)],
    list: &'static str,
    switch: &'static str,
    code: (&'static str, &'static str),
) -> BuildCase {
    BuildCase { files, list, switch, code }
}

const AS_ASKED: (&str, &str) = ("80 86", "86");

pub const BUILDS: &[BuildCase] = &[
    case(
        &[(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 52 61)
endif()
project(demo CUDA)
add_executable(demo main.cu)
",
        )],
        "CMAKE_CUDA_ARCHITECTURES cmake",
        "",
        AS_ASKED,
    ),
    case(
        &[(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)
project(demo CUDA)
set(CMAKE_CUDA_ARCHITECTURES 75)
add_executable(demo main.cu)
",
        )],
        "fixed",
        "",
        ("75", "75"),
    ),
    // The default comes too late: CMake has set the variable to nvcc's own, or to the user's list.
    case(
        &[(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)
project(demo CUDA)
add_executable(demo main.cu)
set_property(TARGET demo PROPERTY CUDA_ARCHITECTURES 61-real 70)
",
        )],
        "fixed",
        "",
        ("61 70", "70"),
    ),
    case(
        &[
            (
                "CMakeLists.txt",
                "cmake_minimum_required(VERSION 3.20)
project(demo CXX)
option(DEMO_GPU \"\" OFF)
include(cmake/flags.cmake)
if(DEMO_GPU)
  find_package(CUDA REQUIRED)
  gencode(CUDA_NVCC_FLAGS ${DEMO_SMS})
  cuda_add_executable(demo main.cu)
endif()
",
            ),
            (
                "cmake/flags.cmake",
                "set(DEMO_SMS \"6.0;7.0\" CACHE STRING \"\")
function(gencode output)
  foreach(sm IN LISTS ARGN)
    string(REGEX REPLACE \"^([0-9]+)\\\\.([0-9])$\" \"\\\\1\\\\2\" number ${sm})
    if(number STREQUAL sm)
      message(FATAL_ERROR \"write 8.6\")
    endif()
    list(APPEND flags -gencode arch=compute_${number},code=sm_${number})
  endforeach()
  set(${output} ${flags} PARENT_SCOPE)
endfunction()
",
            ),
        ],
        "DEMO_SMS dotted",
        "DEMO_GPU=ON",
        ("80 86", ""),
    ),
    case(
        &[(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)
project(demo CUDA)
string(APPEND CMAKE_CUDA_FLAGS \" -O3 -gencode arch=compute_70,code=sm_70\")
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.0)
  string(APPEND CMAKE_CUDA_FLAGS \" -gencode arch=compute_90,code=sm_90\")
else()
  string(APPEND CMAKE_CUDA_FLAGS \" -gencode arch=compute_35,code=sm_35\")
endif()
add_executable(demo main.cu)
",
        )],
        "fixed",
        "",
        ("70 90", ""),
    ),
    // It turns CMake's own list off, and has its program written into the source.
    case(
        &[(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)
project(demo CUDA)
set(CMAKE_CUDA_ARCHITECTURES OFF)
set(EXECUTABLE_OUTPUT_PATH ${PROJECT_SOURCE_DIR}/bin)
string(APPEND CMAKE_CUDA_FLAGS \" -arch=sm_70\")
add_executable(demo main.cu)
",
        )],
        "fixed",
        "",
        ("70", "70"),
    ),
    // FindCUDA's flags are started anew, so the packager's are lost.
    case(
        &[(
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)
project(demo CXX)
find_package(CUDA REQUIRED)
cuda_select_nvcc_arch_flags(GPUS 7.0)
set(CUDA_NVCC_FLAGS -O3 ${GPUS})
cuda_add_executable(demo main.cu)
",
        )],
        "fixed",
        "",
        ("70", ""),
    ),
    case(
        &[
            ("Makefile", "include flags.mk\ndemo: main.o\n\tnvcc -o $@ $^\n%.o: %.cu\n\tnvcc $(FLAGS) -c $<\n"),
            (
                "flags.mk",
                "SMS ?= 50 60\nFLAGS := -O2\n$(foreach sm,$(SMS),$(eval FLAGS += -gencode arch=compute_$(sm),code=sm_$(sm)))\n",
            ),
        ],
        "SMS words",
        "",
        ("80 86", ""),
    ),
    case(&[("Makefile", "SM := 70\ndemo: main.cu\n\tnvcc -arch=sm_$(SM) -o $@ $<\n")], "SM single", "", ("80", "80")),
    case(
        &[(
            "Makefile",
            "GENCODE = -gencode arch=compute_61,code=sm_61
ifeq ($(GPU),1)
demo: main.cu
\tnvcc $(GENCODE) -o $@ $<
else
demo:
\ttouch $@
endif
",
        )],
        "GENCODE gencode",
        "GPU=1",
        AS_ASKED,
    ),
    // A list in this variable would take the place of the other flags.
    case(
        &[("Makefile", "NVCCFLAGS = -O3 -DDEMO -arch=sm_61\ndemo: main.cu\n\tnvcc $(NVCCFLAGS) -o $@ $<\n")],
        "fixed",
        "",
        ("61", "61"),
    ),
    case(&[("Makefile", "demo: main.cu\n\tnvcc -o $@ $<\n")], "unset", "", ("52", "52")),
    case(
        &[
            (
                "meson.build",
                "project('demo', 'cuda')
args = []
foreach sm : get_option('sms').split(';')
  args += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(sm)]
endforeach
executable('demo', 'main.cu', cuda_args: args, install: true)
",
            ),
            ("meson_options.txt", "option('sms', type: 'string', value: '70')\n"),
        ],
        "sms numbers",
        "",
        ("80 86", ""),
    ),
    case(
        &[(
            "setup.py",
            "import os
import torch
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension
with_cuda = torch.cuda.is_available() or os.getenv('FORCE_CUDA', '0') == '1'
setup(name='demo', ext_modules=[CUDAExtension('demo', ['main.cu'])] if with_cuda else [])
",
        )],
        "TORCH_CUDA_ARCH_LIST torch",
        "FORCE_CUDA=1",
        AS_ASKED,
    ),
    case(
        &[(
            "setup.py",
            "from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension
flags = ['-O3', '-gencode', 'arch=compute_70,code=sm_70']
flags.append('-gencode=arch=compute_90,code=sm_90')
setup(name='demo', ext_modules=[CUDAExtension('demo', ['main.cu'], extra_compile_args={'nvcc': flags})])
",
        )],
        "fixed",
        "",
        ("70 90", ""),
    ),
    case(
        &[
            (
                "build.rs",
                "fn main() {
    let cap = std::env::var(\"DEMO_ARCH\").unwrap_or(\"70\".to_string());
    cc::Build::new().cuda(true).flag(&format!(\"-arch=sm_{cap}\")).file(\"main.cu\").compile(\"demo\");
}
",
            ),
            ("Cargo.toml", "[package]\nname = 'demo'\nversion = '1.0.0'\n"),
        ],
        "DEMO_ARCH single",
        "",
        ("80", "80"),
    ),
    // It has only architectures, whatever its name says.
    case(
        &[("Makefile", "CFLAGS=\"-arch=sm_52\"\ndemo: main.cu\n\tnvcc $(CFLAGS) -o $@ $<\n")],
        "CFLAGS gencode",
        "",
        AS_ASKED,
    ),
    case(
        &[("Makefile", "CFLAGS = \"-arch=sm_52\"\nCFLAGS += -lineinfo\ndemo: main.cu\n\tnvcc $(CFLAGS) -o $@ $<\n")],
        "fixed",
        "",
        ("52", "52"),
    ),
];

pub struct CodeCase {
    /// All of a `main.cu`, which is compiled with `flags`.
    pub text: &'static str,
    pub flags: &'static str,
    /// The finding with CUDA 12.8, and with 13.0. nvcc refuses the file exactly where there is one.
    pub findings: [&'static str; 2],
}

const fn code(findings: [&'static str; 2], flags: &'static str, text: &'static str) -> CodeCase {
    CodeCase { text, flags, findings }
}

const FINE: [&str; 2] = ["", ""];
const GONE_IN_13: [&str; 2] = ["", "error cuda-api-removed"];
const SM_75: &str = "-arch=sm_75";

pub const CODE: &[CodeCase] = &[
    code(GONE_IN_13, SM_75, "int f(const cudaDeviceProp *all) { return all[0].clockRate; }"),
    code(FINE, SM_75, "struct Cpu { int clockRate; };
int f(Cpu cpu, cudaDeviceProp p) { int clockRate = cpu.clockRate; /* p.clockRate */ return clockRate + sizeof(\"p.clockRate\"); }"),
    code(FINE, SM_75, "#define BEFORE(major) (CUDART_VERSION < (major) * 1000)
int f(cudaDeviceProp p) {
#if BEFORE(13) && !defined(_WIN32)
  return p.clockRate;
#elif 0
  return p.memoryClockRate;
#endif
  return 0;
}"),
    code(FINE, SM_75, "#ifdef OLD\nint f() { return cudaThreadSynchronize(); }\n#endif"),
    code(GONE_IN_13, "-arch=sm_75 -DOLD", "#ifdef OLD\nint f() { return cudaThreadSynchronize(); }\n#endif"),
    code(FINE, SM_75, "#if __CUDACC_VER_MAJOR__ >= 13\n#define cudaThreadExit cudaDeviceReset\n#endif\nint f() { return cudaThreadExit(); }"),
    code(FINE, SM_75, "#define SYNC() cudaThreadSynchronize()\nint f() { return 0; }"),
    code(["", "warning cuda-api-removed"], SM_75, "#define SYNC() cudaThreadSynchronize()\nint f() { return SYNC(); }"),
    code(GONE_IN_13, SM_75, "#include <cuda.h>\nint f(CUcontext c) { return cuCtxCreate(&c, 0, 0); }"),
    code(["error cuda-api-too-new", ""], SM_75, "#include <cuda.h>\nint f(CUcontext c) { return cuCtxCreate(&c, nullptr, 0, 0); }"),
    code(GONE_IN_13, SM_75, "int f(void *p, int device) { return cudaMemAdvise(p, 1, cudaMemAdviseSetReadMostly, device); }"),
    code(FINE, SM_75, "int f(char *p, cudaMemLocation to) { return cudaMemAdvise(p, 1, cudaMemAdviseSetReadMostly, to); }"),
    code(GONE_IN_13, SM_75, "#include <texture_fetch_functions.h>"),
    code(["error cuda-api-removed"; 2], SM_75, "texture<float, 2> image;"),
    code(FINE, SM_75, "bool f(int texture) { return texture < 2; }"),
    code(GONE_IN_13, SM_75, "#include <thrust/functional.h>\nthrust::identity<int> same;"),
    code(FINE, SM_75, "#include <thrust/functional.h>\n#if THRUST_VERSION < 300000 && CCCL_VERSION >= 2007000\nthrust::identity<int> same;\n#elif CCCL_MAJOR_VERSION != 3\ntexture<int> never;\n#endif"),
    code(["", "error cxx-standard-too-old"], "-arch=sm_75 -std=c++14", "#include <thrust/functional.h>"),
    code(FINE, "-arch=sm_75 -std=c++14", "int f() { return 0; }"),
    code(["error cuda-api-removed"; 2], SM_75, "__global__ void k(int *x) { *x = __shfl_xor(*x, 1); }"),
    code(["error arch-too-old-for-code"; 2], SM_75, "__global__ void k(int *x) { *x = __reduce_add_sync(1, *x); }"),
    code(FINE, SM_75, "__global__ void k(int *x) {\n#if __CUDA_ARCH__ >= 800\n  *x = __reduce_add_sync(1, *x);\n#endif\n}"),
    code(["", "error arch-removed"], "-arch=sm_61", "int f() { return 0; }"),
];
