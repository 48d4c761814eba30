//! The old FindCUDA module, which calls nvcc itself and knows nothing of `CMAKE_CUDA_ARCHITECTURES`.

use super::{Cmake, before, has, items, section, targets::Kind};
use crate::{
    facts::cuda::{Dialect, GpuCode},
    lang::build::{KnobKind, paths::TOOLKIT},
};

impl Cmake<'_, '_> {
    pub(super) fn describe_find_cuda(&mut self) {
        let version = self.machine.setup.toolkit.version.to_string();
        self.set("CUDA_VERSION", &version);
        self.set("CUDA_VERSION_STRING", &version);
        self.set_default("CUDA_TOOLKIT_ROOT_DIR", TOOLKIT);
        self.set("CUDA_TOOLKIT_INCLUDE", &format!("{TOOLKIT}/include"));
        self.offer("CUDA_NVCC_FLAGS", KnobKind::Declared, "");
        self.set_default("CUDA_NVCC_FLAGS", "");
        let facts = self.machine.facts;
        let libraries = facts.libraries.iter().flat_map(|library| library.words()).map(String::as_str);
        for name in libraries.chain(["cuda", "cudart"]) {
            for variable in [
                format!("{name}_LIBRARY"),
                format!("{}_LIBRARY", name.to_uppercase()),
                format!("{}_LIBRARIES", name.to_uppercase()),
            ] {
                self.set_default(&format!("CUDA_{variable}"), &format!("{TOOLKIT}/lib64/lib{name}.so"));
            }
        }
        self.set_default("CUDA_LIBRARIES", &format!("{TOOLKIT}/lib64/libcudart.so"));
    }

    pub(super) fn find_cuda_command(&mut self, command: &str, words: &[String]) -> Option<()> {
        let [first, rest @ ..] = words else { return None };
        match command.strip_prefix("cuda_")? {
            "add_executable" | "add_library" => {
                self.target_command(&command["cuda_".len()..], before(words, &["OPTIONS"]));
                self.wrap(first, rest);
                if self.holds_text("CUDA_SEPARABLE_COMPILATION") {
                    self.machine.build.device_links.push(self.machine.place.clone());
                }
            }
            "compile" | "compile_fatbin" => self.wrap_apart(first, rest),
            kind @ ("compile_ptx" | "compile_cubin") => {
                let options = ["OPTIONS".into(), kind.replace("compile_", "-")];
                self.wrap_apart(first, &[rest, &options[usize::from(has(rest, "OPTIONS"))..]].concat());
            }
            "wrap_srcs" => self.wrap_apart(rest.get(1)?, &rest[2..]),
            "include_directories" => {
                let flags = words.iter().map(|folder| format!("-I{}", self.path(folder))).collect::<Vec<_>>();
                self.list(&[&["APPEND".into(), "CUDA_NVCC_INCLUDE_ARGS_USER".into()], &flags[..]].concat());
            }
            "select_nvcc_arch_flags" => self.select_flags(first, rest),
            "detect_installed_gpus" => {
                self.machine.probe_gpu();
                self.set(first, "Auto");
            }
            "build_clean_target" => {}
            other => self.machine.link(other.strip_prefix("add_")?.strip_suffix("_to_target")?),
        }
        Some(())
    }

    fn wrap_apart(&mut self, output: &str, words: &[String]) {
        let name = format!("{output} {}", self.targets.len());
        self.add_target(&name, Kind::Objects, before(words, &["OPTIONS"]));
        self.wrap(&name, words);
        self.set(output, "generated.o");
    }

    /// The flags are those of the moment of the call. FindCUDA writes them to a script, where blanks split them too.
    fn wrap(&mut self, target: &str, words: &[String]) {
        let mut lists: Vec<String> = section(words, "OPTIONS", &["DEBUG", "RELEASE"]).into();
        lists.extend(
            ["CUDA_NVCC_FLAGS", "CUDA_NVCC_FLAGS_RELEASE", "CUDA_NVCC_INCLUDE_ARGS_USER"].map(|name| self.read(name)),
        );
        let mut flags: Vec<String> =
            lists.iter().flat_map(|list| items(list)).flat_map(str::split_whitespace).map(Into::into).collect();
        if self.lookup("CUDA_PROPAGATE_HOST_FLAGS").is_none() || self.holds_text("CUDA_PROPAGATE_HOST_FLAGS") {
            let has_standard = flags.iter().any(|flag| flag.contains("-std"));
            let is_passed = |flag: &&str| flag.starts_with("-D") || *flag == "-std=c++11" && !has_standard;
            flags.extend(self.value("CMAKE_CXX_FLAGS").split_whitespace().filter(is_passed).map(Into::into));
        }
        flags.push("-DNVCC".into());
        let nvcc = self.value("CUDA_NVCC_EXECUTABLE").to_owned();
        self.targets
            .get_mut(target)
            .into_iter()
            .for_each(|target| target.find_cuda = Some((nvcc.clone(), flags.clone())));
    }

    /// `Auto` asks the GPU, and `Common` and `All` are lists of CMake's own that lag behind the toolkits.
    pub(super) fn select_flags(&mut self, output: &str, words: &[String]) {
        let list = words.join(";");
        let code =
            Dialect::Torch.parse(&list, &self.machine.facts.gpus).ok().filter(|code| *code != GpuCode::default());
        match code {
            Some(code) => self.set(output, &Dialect::Gencode.print(&code).replace(' ', ";")),
            None if list.is_empty() || list == "Auto" => {
                self.machine.probe_gpu();
                self.set(output, "-arch=native");
            }
            None if list == "Common" || list == "All" => {
                self.set(output, &format!("-arch={}", crate::lang::build::UNKNOWN))
            }
            None => self.machine.stop(&format!("Unknown CUDA Architecture Name {list} in CUDA_SELECT_NVCC_ARCH_FLAGS")),
        }
    }
}
