//! `verify` on what nvcc really builds, with cuobjdump as the judge.

use std::fs;

use crate::{
    common::{Scratch, repository},
    portage::Portage,
    tools::{self, shell},
};

fn with_sources() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("saxpy.cu", "__global__ void saxpy(float* x) { x[0] *= 2; }\nint main() { saxpy<<<1, 1>>>(0); }\n");
    scratch.write("other.cu", "__global__ void other(int* x) { x[0] = 1; }\n");
    scratch
}

fn listed(scratch: &Scratch, file: &str) -> String {
    let report = scratch.cudapack(&["verify", file, "--format", "json"]).exits(0).json();
    let names = |key: &str, prefix: &str| -> Vec<String> {
        report["files"][0][key]
            .as_array()
            .unwrap()
            .iter()
            .map(|arch| format!("{prefix}_{}", arch.as_str().unwrap()))
            .collect()
    };
    let mut names = [names("cubin", "sm"), names("ptx", "compute")].concat();
    names.sort();
    names.join(" ")
}

#[test]
fn the_lists_equal_cuobjdumps() {
    for (release, newest) in [("12.8", "100a"), ("13.0", "100f")] {
        let scratch = with_sources();
        let archs = format!(
            "-gencode arch=compute_86,code=sm_86 -gencode arch=compute_90a,code=sm_90a \
             -gencode arch=compute_{newest},code=[sm_{newest},compute_{newest}]"
        );
        let script = format!(
            "nvcc {archs} -Xcompiler -fPIC -Xfatbin -compress=false -c saxpy.cu -o plain.o \
             && nvcc {archs} -Xfatbin -compress-all -rdc=true -c saxpy.cu -o relocatable.o \
             && nvcc -arch=sm_80 -Xcompiler -fPIC -Xfatbin -compress-all -c other.cu -o packed.o \
             && nvcc {archs} plain.o packed.o -o program && nvcc {archs} relocatable.o -o linked \
             && g++ -shared plain.o packed.o -o libshared.so && strip libshared.so \
             && ar rc libstatic.a plain.o packed.o && ar rc libmixed.a relocatable.o packed.o"
        );
        shell(&scratch, release, &script).exits(0);
        for file in
            ["plain.o", "relocatable.o", "packed.o", "program", "linked", "libshared.so", "libstatic.a", "libmixed.a"]
        {
            let expected = tools::gpu_code(&scratch, &scratch.path(file));
            assert!(expected.contains("sm_8"), "{file}: {expected}");
            assert_eq!(listed(&scratch, file), expected, "{file} of {release}");

            let bytes = fs::read(scratch.path(file)).unwrap();
            scratch.write("half", &bytes[..bytes.len() / 2]);
            scratch.cudapack(&["verify", "half"]).exits(2).says("cut short");
        }
        shell(&scratch, release, "nvcc -arch=sm_90a -cubin other.cu").exits(0);
        assert_eq!(listed(&scratch, "other.cubin"), "sm_90a");
    }
}

#[test]
fn one_source_file_that_lacks_a_gpu_is_found_and_the_linkers_stub_is_not() {
    for release in ["12.8", "13.0"] {
        let scratch = with_sources();
        let script = "nvcc -gencode arch=compute_86,code=sm_86 -gencode arch=compute_120,code=sm_120 -c saxpy.cu \
                      && nvcc -gencode arch=compute_86,code=sm_86 -Xfatbin -compress-all -c other.cu \
                      && nvcc saxpy.o -o whole && nvcc saxpy.o other.o -o lacking && ar rc lib.a saxpy.o other.o";
        shell(&scratch, release, script).exits(0);
        let verify = |file| scratch.cudapack(&["verify", file, "--archs", "8.6, 12.0"]);
        verify("whole").exits(0).says("no findings");
        verify("lacking").exits(1).says("1 of 2 fatbins: the one with `_Z5otherPi` has only sm_86");
        verify("lib.a").exits(1).says("other.o has only sm_86");
    }
}

#[test]
fn a_folder_of_stubs_on_the_runpath_is_found() {
    let scratch = with_sources();
    shell(&scratch, "13.0", "nvcc -arch=sm_86 saxpy.cu -Xlinker -rpath=/opt/cuda/lib64:/opt/cuda/lib64/stubs -o bad")
        .exits(0);
    shell(&scratch, "13.0", "echo 'int main() {}' | g++ -x c++ - -Wl,-rpath=/opt/demo/stubs -o good").exits(0);
    assert_eq!(scratch.findings(&["verify", "bad", "good"]), ["error stub-driver-at-runtime"]);
}

#[test]
fn the_page_of_arch_unexpected_is_true() {
    let scratch = with_sources();
    let page = scratch.cudapack(&["explain", "arch-unexpected"]).stdout;
    let script = |block: &str| Vec::from_iter(block.lines().filter_map(|line| line.strip_prefix("$ "))).join(" && ");
    let (bad, good) = page.split_once("## Good").unwrap();
    shell(&scratch, "13.0", &script(bad)).exits(1).says("arch-unexpected");
    shell(&scratch, "13.0", &script(good)).exits(0);
}

#[test]
fn the_ptx_of_relocatable_code_serves_only_what_was_linked_from_it() {
    let scratch = with_sources();
    let script = "nvcc -rdc=true -gencode arch=compute_80,code=[sm_80,compute_80] -c saxpy.cu \
                  && nvcc -gencode arch=compute_80,code=sm_80 -c other.cu \
                  && nvcc -gencode arch=compute_80,code=sm_80 -rdc=true -c other.cu -o relocatable.o \
                  && nvcc -arch=sm_80 saxpy.o -o whole && nvcc -arch=sm_80 saxpy.o other.o -o mixed \
                  && nvcc -arch=sm_80 saxpy.o relocatable.o -o lacking";
    shell(&scratch, "12.8", script).exits(0);
    let verify = |file| scratch.findings(&["verify", file, "--archs", "A100, H100"]);
    assert_eq!(verify("whole"), [""; 0]);
    assert_eq!(verify("mixed"), ["error runtime-no-kernel-image"]);
    assert_eq!(verify("lacking"), ["error runtime-no-kernel-image"]);
}

#[test]
fn lto_ir_serves_in_an_object_and_not_in_a_program() {
    let scratch = with_sources();
    let script = "nvcc -gencode arch=compute_80,code=[sm_80,lto_80] -rdc=true -c saxpy.cu \
                  && nvcc -gencode arch=compute_80,code=[sm_80,lto_80] saxpy.cu -o program";
    shell(&scratch, "12.8", script).exits(0);
    scratch.cudapack(&["verify", "saxpy.o", "--archs", "A100, H100"]).exits(0);
    scratch.cudapack(&["verify", "program", "--archs", "A100, H100"]).exits(1).says("H100 (sm_90) gets no code");
}

#[test]
fn ptx_is_held_against_the_driver_and_libcudart_against_the_toolkit() {
    for (release, too_old, enough, other) in [("12.8", "560", "575", "13.0"), ("13.0", "575", "590", "12.8")] {
        let scratch = with_sources();
        shell(&scratch, release, "nvcc -arch=sm_80 -cudart shared saxpy.cu -o program").exits(0);
        let verify = |cuda| scratch.findings(&["verify", "program", "--cuda", cuda]);
        assert_eq!((verify(release), verify(other)), (vec![], vec!["warning cuda-version-mismatch".to_owned()]));
        for (driver, status) in [(too_old, 1), (enough, 0)] {
            scratch.write("cudapack.toml", format!("[cuda]\narchs = ['A100', 'H100']\ndriver = '{driver}'"));
            let run = scratch.cudapack(&["verify", "program"]).exits(status);
            assert_eq!(run.stdout.contains(&format!("that of CUDA {release} needs driver")), status == 1);
        }
    }
}

#[test]
fn a_file_of_the_nix_store_has_to_find_the_driver() {
    let scratch = with_sources();
    let script = "mkdir -p nix/store/k && echo 'int x;' | gcc -x c - -shared -o libcuda.so -Wl,-soname,libcuda.so.1 \
                  && link() { echo 'int main() {}' | gcc -x c - -Wl,--no-as-needed -L. -lcuda \"$@\"; } \
                  && link -o elsewhere && link -o nix/store/k/bad && link -o nix/store/k/good -Wl,-rpath=/run/opengl-driver/lib \
                  && nvcc -arch=sm_86 saxpy.cu -o nix/store/k/static";
    shell(&scratch, "13.0", script).exits(0);
    let found = scratch.findings(&["verify", "elsewhere", "nix/store/k"]);
    assert_eq!(found, ["warning missing-driver-runpath", "note missing-driver-runpath"]);
}

#[test]
fn portages_binary_packages_are_opened() {
    let scratch = with_sources();
    let portage = Portage::new(&scratch, "12.8");
    shell(&scratch, "12.8", "nvcc -arch=sm_86 -c other.cu").exits(0);
    let install = format!("src_install() {{ insinto /usr/lib; doins '{}'; }}", scratch.path("other.o").display());
    let ebuild = "overlays/gentoo/sci-libs/k/k-1.ebuild";
    scratch.write(ebuild, format!("EAPI=8\nSLOT=0\nKEYWORDS=~amd64\nS=${{WORKDIR}}\nRESTRICT=strip\n{install}\n"));
    scratch.write("overlays/gentoo/profiles/repo_name", "cudapack\n");
    scratch.write("overlays/gentoo/metadata/layout.conf", "masters = gentoo\nthin-manifests = true\n");
    for (format, compression) in [("gpkg", "xz"), ("gpkg", "gzip"), ("xpak", "xz"), ("xpak", "gzip")] {
        let folder = scratch.path(&format!("{format}-{compression}")).display().to_string();
        let settings = [("BINPKG_FORMAT", format), ("BINPKG_COMPRESS", compression), ("PKGDIR", &folder)];
        portage.run(ebuild, "package", &settings).exits(0);
        scratch.cudapack(&["verify", &folder, "--archs", "8.6"]).exits(0).says("/usr/lib/other.o: ");
    }
}

/// The script is the generated one. `sed` does for nixpkgs' tool, which overwrites a store path's hash.
#[test]
fn a_generated_derivation_takes_nvccs_folder_out_of_what_it_linked() {
    let scratch = with_sources();
    let recipe = fs::read_to_string(repository("overlays/cmake/nix/pkgs/saxpy/package.nix")).unwrap();
    let script = recipe.split_once("postFixup = ''").unwrap().1.split_once("'';").unwrap().0;
    let toolkit = tools::path("cuda-12.8").display().to_string();
    scratch.write("fixup.sh", script.replace("${lib.getBin cudaPackages.cuda_nvcc}", &toolkit));
    scratch.write("bin/remove-references-to", "#!/bin/sh\nshift 2\nsed -i s/cuda-12.8/eeee-eeee/g \"$@\"\n");
    scratch.write("out/wrapper", format!("exec {toolkit}/bin/nvcc"));
    let mentions = "grep -rlF cuda-12.8 out | sort | xargs";
    let linked = shell(&scratch, "12.8", &format!("nvcc -arch=sm_100 saxpy.cu -o out/saxpy && {mentions}"));
    assert_eq!(linked.exits(0).stdout, "out/saxpy out/wrapper\n");
    let fixup = format!("chmod +x bin/* && out=out PATH=$PWD/bin:$PATH bash -e fixup.sh && {mentions}");
    assert_eq!(shell(&scratch, "12.8", &fixup).exits(0).stdout, "out/wrapper\n");
}
