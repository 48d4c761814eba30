//! The project, its languages, its other files, and what CMake itself defines.

use super::{Cmake, after, before, has, items, section};
use crate::{
    base::Version,
    facts::upstream::BuildSystem,
    lang::build::{
        InstallRule, KnobKind, Said, UNKNOWN,
        paths::{PREFIX, TOOLKIT},
    },
    report::Why,
};

/// They change nothing that is compiled.
const HARMLESS: &[&str] = &[
    "add_dependencies",
    "add_feature_info",
    "add_test",
    "cmake_policy",
    "cmake_pop_check_state",
    "cmake_print_variables",
    "cmake_push_check_state",
    "cmake_reset_check_state",
    "configure_package_config_file",
    "cpack_add_component",
    "define_property",
    "enable_testing",
    "export",
    "feature_summary",
    "generate_export_header",
    "gtest_add_tests",
    "gtest_discover_tests",
    "include_guard",
    "link_directories",
    "mark_as_advanced",
    "set_directory_properties",
    "set_package_properties",
    "set_tests_properties",
    "source_group",
    "target_link_directories",
    "target_precompile_headers",
    "write_basic_package_version_file",
];

const ON_EVERY_MACHINE: [(&str, &str); 28] = [
    ("CMAKE_ROOT", "/usr/share/cmake"),
    ("CMAKE_Fortran_COMPILER_SUPPORTS_F90", "1"),
    ("UNIX", "1"),
    ("LINUX", "1"),
    ("CMAKE_HOST_UNIX", "1"),
    ("CMAKE_SYSTEM_NAME", "Linux"),
    ("CMAKE_HOST_SYSTEM_NAME", "Linux"),
    ("CMAKE_SYSTEM", "Linux"),
    ("CMAKE_SYSTEM_PROCESSOR", "x86_64"),
    ("CMAKE_HOST_SYSTEM_PROCESSOR", "x86_64"),
    ("CMAKE_SIZEOF_VOID_P", "8"),
    ("CMAKE_VERSION", "4.1.0"),
    ("CMAKE_MAJOR_VERSION", "4"),
    ("CMAKE_MINOR_VERSION", "1"),
    ("CMAKE_GENERATOR", "Ninja"),
    ("CMAKE_COMMAND", "cmake"),
    ("CMAKE_C_COMPILER", "gcc"),
    ("CMAKE_CXX_COMPILER", "g++"),
    ("CMAKE_C_COMPILER_ID", "GNU"),
    ("CMAKE_CXX_COMPILER_ID", "GNU"),
    ("CMAKE_COMPILER_IS_GNUCC", "1"),
    ("CMAKE_COMPILER_IS_GNUCXX", "1"),
    ("CMAKE_INSTALL_PREFIX", PREFIX),
    ("CMAKE_BUILD_TYPE", "Release"),
    ("CMAKE_INSTALL_BINDIR", "bin"),
    ("CMAKE_INSTALL_LIBDIR", "lib"),
    ("CMAKE_INSTALL_INCLUDEDIR", "include"),
    ("CMAKE_SHARED_LIBRARY_SUFFIX", ".so"),
];

impl Cmake<'_, '_> {
    pub(super) fn describe_machine(&mut self, folder: &str, binary: &str) {
        ON_EVERY_MACHINE.iter().for_each(|(name, value)| self.set_default(name, value));
        self.set_default("CMAKE_SOURCE_DIR", folder);
        self.set_default("CMAKE_BINARY_DIR", binary);
        ["CMAKE_C_COMPILER_VERSION", "CMAKE_CXX_COMPILER_VERSION"].iter().for_each(|name| self.set_unknown(name));
    }

    pub(super) fn project_command(&mut self, command: &str, words: &[String]) -> Option<()> {
        match (command, words) {
            ("cmake_minimum_required", [_, range, ..]) => self.ask_for_policies(range.rsplit("...").next()?),
            ("cmake_policy", [verb, _, output]) if verb == "GET" => self.set(output, "NEW"),
            ("project", [name, rest @ ..]) => self.project(name, rest),
            ("enable_language", _) => self.enable_languages(words),
            ("check_language", [language]) if language == "CUDA" => {
                self.set_default("CMAKE_CUDA_COMPILER", &format!("{TOOLKIT}/bin/nvcc"))
            }
            ("check_language", _) => {}
            ("include", [name, rest @ ..]) => self.include(name, has(rest, "OPTIONAL")),
            ("add_subdirectory", [folder, rest @ ..]) => self.add_subdirectory(folder, rest),
            ("subdirs", _) => self.directories[self.directory].deferred.extend_from_slice(words),
            ("message", [level, rest @ ..]) if level == "FATAL_ERROR" || level == "SEND_ERROR" => {
                self.machine.stop(&rest.concat())
            }
            ("message", _) => {}
            ("install", _) => self.install(words),
            ("cmake_language", [verb, name, rest @ ..]) if verb == "CALL" => {
                let definition = self.commands.get(&name.to_ascii_lowercase()).cloned()?;
                self.invoke(&definition, rest);
            }
            _ => HARMLESS.contains(&command).then_some(())?,
        }
        Some(())
    }

    fn ask_for_policies(&mut self, version: &str) {
        self.policy_version = Version(version).release();
        let is_oldest = |old: &Said| self.policy_version < Version(&old.text).release();
        if !self.policy_version.is_empty() && self.machine.build.oldest_policies.as_ref().is_none_or(is_oldest) {
            self.machine.build.oldest_policies = Some(self.machine.said(version));
        }
    }

    fn project(&mut self, name: &str, words: &[String]) {
        let (source, binary) = (self.path(""), self.binary_path(""));
        let is_top = source == self.invocation.source;
        self.set("PROJECT_NAME", name);
        self.set_default("CMAKE_PROJECT_NAME", name);
        for prefix in ["PROJECT", name] {
            self.set(&format!("{prefix}_SOURCE_DIR"), &source);
            self.set(&format!("{prefix}_BINARY_DIR"), &binary);
            self.set_truth(&format!("{prefix}_IS_TOP_LEVEL"), is_top);
            self.set_version(prefix, after(words, "VERSION").unwrap_or_default());
        }
        self.set_default(&format!("{name}_SOURCE_DIR"), &source);
        if is_top && self.invocation.is_packagers {
            let said = |keyword| self.machine.known(after(words, keyword)?);
            let (version, description, homepage) = (said("VERSION"), said("DESCRIPTION"), said("HOMEPAGE_URL"));
            let name = self.machine.known(name);
            self.machine.build.about =
                crate::lang::build::About { name, version, description, homepage, ..self.machine.build.about.clone() };
        }
        self.enable_languages(before(words, &["VERSION", "DESCRIPTION", "LANGUAGES"]));
        self.enable_languages(section(words, "LANGUAGES", &[]));
    }

    fn enable_languages(&mut self, languages: &[String]) {
        if has(languages, "CUDA") {
            self.enable_cuda();
        }
        if has(languages, "Fortran") {
            self.machine.seek("Fortran", None, true);
        }
    }

    pub(super) fn set_version(&mut self, prefix: &str, version: &str) {
        self.set(&format!("{prefix}_VERSION"), version);
        for (part, number) in ["MAJOR", "MINOR", "PATCH"].iter().zip(version.split('.')) {
            self.set(&format!("{prefix}_VERSION_{part}"), number);
        }
    }

    pub(super) fn enable_cuda(&mut self) {
        let version = self.machine.toolkit_version();
        self.has_cuda = true;
        self.set_default("CMAKE_CUDA_COMPILER", &format!("{TOOLKIT}/bin/nvcc"));
        self.set_default("CMAKE_CUDA_COMPILER_ID", "NVIDIA");
        self.set_default("CMAKE_CUDA_COMPILER_LOADED", "1");
        self.set_default("CMAKE_CUDA_COMPILER_VERSION", &version);
        self.set_default("CMAKE_CUDA_COMPILER_TOOLKIT_VERSION", &version);
        self.set_default("CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES", &format!("{TOOLKIT}/include"));
        self.set_default("CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES", &format!("{TOOLKIT}/lib64"));
        self.set_default("CMAKE_CUDA_FLAGS", &self.machine.environment.get("CUDAFLAGS").cloned().unwrap_or_default());
        if !self.invocation.is_packagers {
            self.machine.knob("CUDAARCHS", KnobKind::Read, "");
        } else if self.machine.setup.system == BuildSystem::Python {
            self.machine.knob("CUDAARCHS", KnobKind::Environment, "");
        }
        // Policy CMP0104.
        let default = self
            .machine
            .facts
            .advice
            .default_arch(self.machine.setup.toolkit.version)
            .filter(|_| self.has_policies_of(3, 18));
        let list = self.machine.environment.get("CUDAARCHS").cloned().or(default.map(|arch| arch.to_string()));
        if let Some(list) = list.filter(|_| self.lookup("CMAKE_CUDA_ARCHITECTURES").is_none()) {
            self.set_default("CMAKE_CUDA_ARCHITECTURES", &list);
        }
    }

    pub(super) fn own_module(&self, name: &str) -> Option<String> {
        let mut paths =
            items(self.value("CMAKE_MODULE_PATH")).map(|folder| self.path(&format!("{folder}/{name}.cmake")));
        paths.find(|path| self.machine.is_file(path))
    }

    /// A module that the project does not have is one of CMake's. Their commands are built in here.
    fn include(&mut self, name: &str, is_optional: bool) {
        let name = name.strip_prefix("/usr/share/cmake/Modules/").map_or(name, |own| own.trim_end_matches(".cmake"));
        let found = self.own_module(name).or(Some(self.path(name)).filter(|path| self.machine.is_file(path)));
        match (found, name.strip_prefix("Find")) {
            (_, Some(package @ ("CUDA" | "CUDAToolkit"))) => self.find_package(package, &[]),
            (Some(path), _) => self.read_file(&path),
            (None, _) if name == "CTest" => {
                _ = self.variable_command("option", &["BUILD_TESTING", "", "ON"].map(Into::into))
            }
            (None, _) if name.contains(UNKNOWN) => self.machine.unread("an included file", Why::Computed),
            (None, _) if name.contains(['/', '.']) && !is_optional && !name.starts_with("FindCUDA/") => {
                self.read_file(&self.path(name))
            }
            (None, _) => {}
        }
    }

    pub(super) fn add_subdirectory(&mut self, folder: &str, words: &[String]) {
        let named = before(words, &["EXCLUDE_FROM_ALL", "SYSTEM"]).first().map(String::as_str);
        let (source, own) = (self.path(folder), self.path(""));
        let binary = self.binary_path(named.unwrap_or(&crate::lang::build::paths::relative(&own, &source)));
        let was_excluded = self.directories[self.directory].is_excluded;
        self.directories[self.directory].is_excluded |= has(words, "EXCLUDE_FROM_ALL");
        self.read_directory(&source, &binary);
        self.directories[self.directory].is_excluded = was_excluded;
    }

    fn install(&mut self, words: &[String]) {
        let is_run = self.invocation.is_packagers && !self.directories[self.directory].is_excluded;
        if !is_run || !["TARGETS", "PROGRAMS"].iter().any(|kind| has(words, kind)) {
            return;
        }
        let mut destinations = words.windows(2).filter(|pair| pair[0] == "DESTINATION").map(|pair| &pair[1]);
        let heeds_prefix = destinations.all(|folder| !folder.starts_with('/') || folder.starts_with(PREFIX))
            && self.value("CMAKE_INSTALL_PREFIX") == PREFIX;
        let rule = InstallRule { place: self.machine.place.clone(), heeds_prefix, heeds_destdir: true };
        if self.machine.build.install.as_ref().is_none_or(|old| old.heeds_prefix && !heeds_prefix) {
            self.machine.build.install = Some(rule);
        }
    }
}
