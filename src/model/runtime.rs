//! How what a derivation builds finds the running driver.

use super::Usage;
use crate::lang::{Builder, Command, Dependency, Place, Role, Setting, Stage, Text, Word};

const DRIVER_LINK: &str = "/run/opengl-driver";
const WRAPPERS: &[&str] = &["patchelf", "wrapProgram", "makeWrapper", "makeBinaryWrapper"];

/// A package that has one of these as its version is a part of that driver.
const DRIVER_VERSIONS: &[&str] =
    &["persistencedVersion", "settingsVersion", "fabricmanagerVersion", "nvidia_x11.version"];

/// A value that says where libraries are looked for once the package is installed.
struct SearchPath<'a> {
    text: &'a Text,
    place: Option<&'a Place>,
}

impl<'a> Usage<'a> {
    pub fn puts_driver_on_runpath(&self) -> bool {
        let Some(code) = self.recipe.code() else { return false };
        let hooks = ["DriverRunpath", "OpenGLRunpath", "driverLink", "autoFixElfFiles"];
        hooks.iter().any(|hook| code.has_name_with(hook) || code.writes(hook))
            || code.writes(DRIVER_LINK) && !self.only_tests_find_driver()
    }

    /// What the tests are given is gone once the package is installed.
    fn only_tests_find_driver(&self) -> bool {
        let names_it = |text: &Text| text.flat().contains(DRIVER_LINK);
        let settings = self.recipe.settings.iter().filter(|own| names_it(&own.value)).map(|own| own.stage);
        let commands = self.recipe.commands.iter().filter(|own| own.args.iter().any(|word| names_it(&word.text)));
        let stages: Vec<Stage> = settings.chain(commands.map(|own| own.stage)).collect();
        !stages.is_empty() && stages.iter().all(|&stage| stage == Stage::Test)
    }

    /// Where it writes the path of the toolkit's libcuda into a Python source, which then loads that.
    pub fn stubs_in_sources(&self) -> impl Iterator<Item = Option<&'a Place>> {
        let is_module = |path: String| path.ends_with(".py") && !path.ends_with("setup.py");
        let is_python = move |edit: &&Command| edit.args.iter().any(|word| is_module(word.text.flat()));
        let edits = self.recipe.calls(&["substituteInPlace", "sed"]).filter(is_python);
        let words = edits.flat_map(|edit| &edit.args);
        words.filter(|word| has_toolkits_driver(&word.text)).map(|word| word.place.as_ref())
    }

    /// Where it links one build of the driver, or puts that on a search path.
    pub fn pinned_drivers(&self) -> impl Iterator<Item = Option<&'a Place>> {
        let is_program = self
            .recipe
            .code()
            .is_some_and(|code| !code.has_name("kernel") && !DRIVER_VERSIONS.iter().any(|own| code.has_name_with(own)));
        let is_pinned = move |name: &str| is_pinned_driver(name) || is_program && name == "nvidia_x11";
        // Other programs take the driver as an argument for its tools and headers.
        let has_cuda = self.cuda_inputs().next().is_some();
        let inputs = self.recipe.dependencies.iter().filter(move |input| {
            input.role != Role::Tool && if has_cuda { is_pinned(&input.name) } else { is_pinned_driver(&input.name) }
        });
        let pieces = self.search_paths().into_iter().flat_map(|path| path.text.pieces());
        let in_paths = pieces.filter(move |piece| !piece.is_known() && is_pinned(&piece.text));
        // nvidia-smi talks to the kernel module too.
        let tools = self.recipe.texts().flat_map(|text| text.pieces().windows(2)).filter_map(|pair| {
            let is_tool =
                is_pinned_driver(pair[0].text.trim_end_matches(".bin")) && pair[1].text.starts_with("/bin/nvidia-smi");
            is_tool.then_some(&pair[0])
        });
        inputs.map(|input| input.place.as_ref()).chain(in_paths.chain(tools).map(|piece| piece.place.as_ref()))
    }

    /// Where a Nix file takes a driver of nixpkgs' choice for anything else, such as a variable of a NixOS module.
    pub fn named_driver(&self) -> Option<&'a Dependency> {
        let is_it = |own: &&Dependency| {
            let name = own.name.trim_end_matches(".bin").trim_end_matches(".out");
            name.ends_with(".nvidia_x11") && (name.contains("linuxPackages") || name.contains("kernelPackages"))
        };
        self.recipe.nix_file()?.packages.iter().find(is_it)
    }

    /// Where it copies or links the driver's stub into its output.
    pub fn installed_stubs(&self) -> impl Iterator<Item = Option<&'a Place>> {
        let copies = self.recipe.calls(&["cp", "ln", "install"]).filter(|copy| copy.stage == Stage::Install);
        copies.filter_map(installed_stub).map(|source| source.place.as_ref())
    }

    pub fn stubs_on_search_paths(&self) -> impl Iterator<Item = Option<&'a Place>> {
        self.search_paths().into_iter().filter(|path| holds_stub(path.text)).map(|path| path.place)
    }

    fn search_paths(&self) -> Vec<SearchPath<'a>> {
        let is_search_path = |setting: &&Setting| match setting.name.as_str() {
            "LD_LIBRARY_PATH" => self.recipe.builder() == Some(Builder::Shell),
            "CMAKE_INSTALL_RPATH" | "appendRunpaths" => true,
            name => name.ends_with("LDFLAGS") && setting.value.flat().replace("rpath-link", "").contains("-rpath"),
        };
        let settings = self.recipe.settings.iter().filter(is_search_path);
        let arguments = self.recipe.commands.iter().flat_map(wrapper_paths);
        let settings = settings.map(|setting| SearchPath { text: &setting.value, place: setting.place.as_ref() });
        settings.chain(arguments.map(|word| SearchPath { text: &word.text, place: word.place.as_ref() })).collect()
    }
}

/// The arguments in which a wrapper or patchelf takes a search path: the option, a separator and the value.
fn wrapper_paths(command: &Command) -> &[Word] {
    if !command.name.ends_with("rapperArgs") && !WRAPPERS.contains(&command.program()) {
        return &[];
    }
    let is_option =
        |word: &Word| matches!(word.text.flat().as_str(), "--set-rpath" | "--add-rpath" | "LD_LIBRARY_PATH");
    let start = match command.stage {
        Stage::Global => Some(0),
        Stage::Install => command.args.iter().position(is_option),
        _ => None,
    };
    start.map_or(&[], |start| &command.args[start..command.args.len().min(start + 3)])
}

/// A bare `nvidia_x11` comes from the kernel's own package set, and `config` is the running system.
fn is_pinned_driver(name: &str) -> bool {
    let other_parts = [".bin", ".settings", ".open", ".persistenced", ".firmware", ".version"];
    name.contains("linuxPackages")
        && (name.contains("nvidia_x11") || name.contains("nvidiaPackages"))
        && !other_parts.iter().any(|part| name.contains(part))
}

fn installed_stub(copy: &Command) -> Option<&Word> {
    let (target, sources) = copy.args.split_last()?;
    let target = target.text.flat();
    if !target.starts_with("out") || target.contains("stubs") {
        return None;
    }
    sources.iter().find(|source| is_stub(&source.text.flat()))
}

/// In what a command prints, the path may be one that is being taken out.
fn holds_stub(text: &Text) -> bool {
    let is_searched = |path: &str| is_stub(path) && !path.starts_with("-L") && !path.contains("rpath-link");
    text.pieces().iter().any(|piece| piece.is_known() && piece.text.contains("stubs"))
        && text.flat().split([':', ' ', ';']).any(is_searched)
}

/// `${cuda_cudart}/lib/libcuda.so`. No package of the toolkit has the real one.
fn has_toolkits_driver(text: &Text) -> bool {
    let flat = text.flat().replace("/stubs/", "/");
    ["cuda_cudart", "cudatoolkit"].iter().any(|package| flat.contains(&format!("{package}/lib/libcuda.so")))
}

fn is_stub(path: &str) -> bool {
    path.contains("stubs") && path.to_lowercase().contains("cuda")
}
