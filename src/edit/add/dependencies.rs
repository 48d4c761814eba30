//! The libraries, packages and Python modules that a source needs, by each distribution's names.

use super::{
    entry::{Entry, origins},
    keys::Keys,
};
use crate::{
    facts::{
        distro::{Dependency, Target},
        upstream::BuildSystem,
    },
    files::unpacked::parent,
    lang::build::About,
    project::spec::names,
};

impl Keys<'_> {
    pub(super) fn dependencies(&self, entry: &mut Entry) {
        let needs = &self.original.needs;
        entry.set_list(
            "libraries",
            needs.libraries.iter().map(|(library, _)| &library.name),
            origins(needs.libraries.iter().map(|(_, place)| place)),
        );
        let lists = [
            (Target::Nix, true, "nix.native-build-inputs"),
            (Target::Nix, false, "nix.build-inputs"),
            (Target::Gentoo, true, "gentoo.bdepend"),
            (Target::Gentoo, false, "gentoo.depend"),
        ];
        // A Python recipe brings its interpreter, and names modules under `python`.
        let is_python = self.original.controls.setup.system == BuildSystem::Python;
        let is_pythons =
            |known: &Dependency| is_python && known.nix.as_ref().is_some_and(|name| name.starts_with("python3"));
        for (target, is_tool, key) in
            lists.into_iter().filter(|(target, ..)| self.project.spec.targets.contains(target))
        {
            let named = needs.dependencies.iter().filter_map(|(said, known)| {
                let known = known.as_ref().filter(|known| known.is_tool == is_tool && !is_pythons(known))?;
                Some((if target == Target::Nix { known.nix.as_ref()? } else { known.gentoo.as_ref()? }, &said.place))
            });
            entry.set_list(key, named.clone().map(|(name, _)| name), origins(named.map(|(_, place)| place)));
        }
        let is_carried = |name: &str| {
            let is_its_folder = |folder: &str| folder.eq_ignore_ascii_case(name);
            self.tree.paths().any(|path| parent(path).split('/').any(is_its_folder))
        };
        for (said, _) in needs.dependencies.iter().filter(|(said, known)| known.is_none() && !is_carried(&said.text)) {
            entry.miss(format!(
                "it needs `{}` ({}); name its package under `nix` and `gentoo`.",
                said.text,
                origins([&said.place])
            ));
        }
    }

    pub(super) fn python(&self, about: &About, entry: &mut Entry) {
        const BACKENDS: [(&str, &str); 4] = [
            ("setuptools", "setuptools"),
            ("scikit_build_core", "scikit-build-core"),
            ("mesonpy", "meson-python"),
            ("hatchling", "hatchling"),
        ];
        /// The recipe brings these tools, or what they would download.
        const BROUGHT: [&str; 5] = ["wheel", "ninja", "cmake", "pip", "conan"];
        if self.original.controls.setup.system != BuildSystem::Python {
            return;
        }
        let named = about.backend.as_ref().map_or("setuptools", |said| &said.text);
        match BACKENDS.iter().find(|(module, _)| named.starts_with(module)) {
            Some((_, backend)) => {
                entry.set("python.backend", *backend, origins(about.backend.iter().map(|said| &said.place)))
            }
            None => entry.miss(format!("its back end, {named}, is none that the spec knows.")),
        }
        let is_framework =
            |name: &&String| self.project.facts.frameworks.iter().any(|framework| framework.module == **name);
        let is_brought =
            |name: &String| BACKENDS.iter().any(|(_, own)| own == name) || BROUGHT.contains(&name.as_str());
        let mut to_run: Vec<&String> =
            about.requirements.iter().chain(about.build_requirements.iter().filter(is_framework)).collect();
        let mut to_build: Vec<&String> = about.build_requirements.iter().filter(|name| !is_framework(name)).collect();
        let sought = self.original.needs.dependencies.iter().filter_map(|(_, known)| known.as_ref()?.nix.as_ref());
        let modules: Vec<String> =
            sought.filter_map(|name| name.strip_prefix("python3Packages.")).map(Into::into).collect();
        to_build.extend(&modules);
        for (key, names) in [("python.dependencies", &mut to_run), ("python.build-dependencies", &mut to_build)] {
            names.retain(|name| !is_brought(name) && names::python_package(name).is_ok());
            names.sort();
            names.dedup();
            let origin = format!("{}; the distributions may lack some", self.original.controls.top_file);
            entry.set_list(key, names.iter().copied(), origin);
        }
    }
}
