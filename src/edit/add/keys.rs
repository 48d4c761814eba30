//! From what was read of a source to the keys of its package.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::Key;

use super::{
    NewPatch, Wish,
    entry::{Entry, origins, table},
    install, loosen, options, substitutions,
};
use crate::{
    base::Version,
    check::inspect::{Inspection, Question},
    facts::{
        distro::{Dependency, Target},
        upstream::BuildSystem,
    },
    files::{
        archive::Sha256,
        tree::{self, Labels},
        unpacked::{Unpacked, joined, parent},
    },
    lang::{
        Place,
        build::{About, Said},
    },
    model::source::{ArchList, Controls, FixedPath, Switch, SwitchKind},
    project::{Address, Project, spec::names},
    report::Why,
};

pub struct Keys<'a> {
    pub project: &'a Project,
    pub wish: &'a Wish<'a>,
    pub question: &'a Question<'a>,
    pub tree: &'a Unpacked,
    pub hash: Option<Sha256>,
    /// Whether it is a known project, whose entry says how it is built.
    pub is_known: bool,
    /// Of the source before any patch. Comments point into that.
    pub original: &'a Inspection,
}

impl Keys<'_> {
    /// `patched` is the inspection once the list gets through.
    pub(super) fn entry(&self, patched: Option<&Inspection>, patches: &[NewPatch]) -> Result<Entry> {
        let mut entry = Entry::default();
        self.about(&mut entry)?;
        self.source(&mut entry)?;
        if self.is_known {
            return Ok(entry);
        }
        let Inspection { controls, reading, .. } = self.original;
        entry.set("build", controls.setup.system.to_string(), &controls.top_file);
        let reasons: Vec<&str> = patches.iter().map(|patch| patch.reason).collect();
        entry.set_list("patches", patches.iter().map(|patch| &patch.path), reasons.join("; "));
        self.list(patched, &mut entry);
        self.switches(&mut entry);
        self.path_variables(&mut entry);
        options::keys(self.original, &patched.unwrap_or(self.original).controls.list, &mut entry);
        let substituted = substitutions::keys(self.original, self.wish.subdir, self.question.told_arch(), &mut entry);
        self.dependencies(&mut entry);
        self.python(&reading.build.about, &mut entry);
        install::keys(self.original, self.wish.subdir, &mut entry);
        self.obstacles(&substituted, &mut entry);
        Ok(entry)
    }

    fn about(&self, entry: &mut Entry) -> Result<()> {
        let about = &self.original.reading.build.about;
        let origin = |said: &Said| origins([&said.place]);
        let named = names::version_in(&self.wish.address.stem()).map(|version| (version, "the source's name".into()));
        let stated = about.version.as_ref().and_then(|said| Some((names::version(&said.text).ok()?, origin(said))));
        let given = self.wish.version.map(names::version).transpose()?.map(|version| (version, String::new()));
        let (version, from) = given.or(named).or(stated).unwrap_or_else(|| {
            entry.miss("no version was found, so it is 0.");
            ("0".into(), String::new())
        });
        entry.set("version", &version, from);
        if Version(&version).for_gentoo().is_none() && self.project.spec.targets.contains(&Target::Gentoo) {
            entry.miss("spell the version for Gentoo in `gentoo.version`.");
        }
        match about.description.as_ref().filter(|said| !said.text.contains(char::is_control)) {
            Some(said) => entry.set("description", &said.text, origin(said)),
            None if !self.is_known => entry.miss("write a `description`."),
            None => {}
        }
        about
            .homepage
            .iter()
            .filter(|said| names::url(&said.text).is_ok())
            .for_each(|said| entry.set("homepage", &said.text, origin(said)));
        match &self.original.license {
            Some(said) if said.text.ends_with("-only") => entry.set(
                "license",
                &said.text,
                format!("{}; the code's notices may allow later versions", origin(said)),
            ),
            Some(said) => entry.set("license", &said.text, origin(said)),
            None if !self.is_known => entry.miss("no licence was recognised; write its SPDX name in `license`."),
            None => {}
        }
        Ok(())
    }

    fn source(&self, entry: &mut Entry) -> Result<()> {
        let absolute = |path: &Path| path.canonicalize().with_context(|| format!("cannot read {}", path.display()));
        let mut source = match self.wish.address {
            Address::Folder(path) => {
                let here = tree::absolute(&Path::new(".").join(&self.project.spec.folder))?;
                let path = Labels::from_folder(&absolute(&here)?).of(&absolute(path)?);
                table([("path", if path.is_empty() { "." } else { &path }.into())])
            }
            Address::File(path, _) => {
                entry.miss("put the archive's public address in `source.url`.");
                table([("url", format!("file://{}", absolute(path)?.display()).replace(' ', "%20").into())])
            }
            Address::Remote(archive) => {
                match archive.snapshot().filter(|own| archive.url.ends_with(&format!("/archive/{}.tar.gz", own.rev))) {
                    Some(own) => table([("github", own.repository.into()), ("rev", own.rev.into())]),
                    None => table([("url", (&archive.url).into())]),
                }
            }
        };
        source.extend(self.hash.map(|hash| ("hash", hash.to_string())));
        source.extend(
            Some(joined("", self.wish.subdir)).filter(|folder| !folder.is_empty()).map(|folder| ("subdir", folder)),
        );
        source.fmt();
        entry.set("source", source, "");
        Ok(())
    }

    fn list(&self, patched: Option<&Inspection>, entry: &mut Entry) {
        let (before, after) = (&self.original.controls.list, &patched.unwrap_or(self.original).controls.list);
        let ArchList::Variable(variable) = after else {
            entry.miss(match before {
                ArchList::Unknown => {
                    "how the source takes its architectures could not be followed; check `arch-variable`."
                }
                _ => "the source takes no list of architectures, and no patch was found that lets one through.",
            });
            if !matches!(self.original.controls.setup.system, BuildSystem::Cmake | BuildSystem::Meson) {
                entry.set("arch-variable", loosen::NVCCS_OWN, "nvcc adds this to whatever the build passes");
            }
            return;
        };
        let name = &variable.name.text;
        let is_standard = name == "CMAKE_CUDA_ARCHITECTURES" && variable.dialect == crate::facts::cuda::Dialect::Cmake
            || self.original.controls.setup.system == BuildSystem::Python
                && self.project.facts.frameworks.iter().any(|framework| framework.arch_variable == *name);
        if !is_standard {
            let origin = if name == loosen::NVCCS_OWN {
                "nvcc itself reads this".into()
            } else {
                origins([&variable.name.place])
            };
            entry.set("arch-variable", name, origin);
            entry.set("arch-dialect", variable.dialect.to_string(), "");
        }
        if variable.takes_one && self.question.code.as_ref().is_some_and(|code| code.archs().count() > 1) {
            entry.miss(format!("`{name}` takes one architecture; name one in this package's `archs`."));
        }
    }

    fn switches(&self, entry: &mut Entry) {
        let Controls { switches, setup, .. } = &self.original.controls;
        let is_set_anyway = |name| self.project.facts.frameworks.iter().any(|framework| framework.forces_cuda == name);
        for (index, switch) in switches.iter().enumerate() {
            let (name, origin) = (switch.name.text.as_str(), origins([&switch.name.place]));
            match &switch.kind {
                SwitchKind::Option(_) if is_set_anyway(name) => {}
                SwitchKind::Option(on) if index == 0 && on == Switch::words(setup.system).0 => {
                    entry.set("switches.cuda", name, origin)
                }
                SwitchKind::Option(on) => entry.set(&format!("options.{}", Key::new(name)), on, origin),
                _ => {}
            }
        }
        for (key, kind) in [("cargo.cuda-features", SwitchKind::Feature), ("build-targets", SwitchKind::Target)] {
            let names = switches.iter().filter(|switch| switch.kind == kind).map(|switch| &switch.name);
            entry.set_list(key, names.clone().map(|name| &name.text), origins(names.map(|name| &name.place)));
        }
    }

    fn path_variables(&self, entry: &mut Entry) {
        let mut named = Vec::new();
        for FixedPath { root, variable } in &self.original.needs.fixed_paths {
            if let Some((name, rest)) = variable.as_ref().filter(|(name, _)| !named.contains(&name)) {
                entry.set(
                    &format!("options.{}", Key::new(name)),
                    substitutions::toolkit_path(rest),
                    origins([&root.place]),
                );
                named.push(name);
            }
        }
    }

    fn dependencies(&self, entry: &mut Entry) {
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

    fn python(&self, about: &About, entry: &mut Entry) {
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

    fn obstacles(&self, substituted: &[Place], entry: &mut Entry) {
        let reading = &self.original.reading;
        for download in reading.build.downloads.iter().take(5) {
            entry.miss(format!(
                "the build downloads something ({}), which no sandbox allows.",
                origins([&download.place])
            ));
        }
        let absent = reading.unknown.iter().find(|unknown| unknown.why == Why::NotInSource);
        match absent {
            Some(absent) if self.tree.is_file(".gitmodules") => {
                entry.miss(format!("{} is not there; name the submodules in `source.submodules`.", absent.what))
            }
            Some(absent) => entry.miss(format!("{} is not in the source ({}).", absent.what, absent.location)),
            None => {}
        }
        let unread = reading.build.unread.iter().filter(|unknown| unknown.why == Why::Unreadable);
        unread.take(3).for_each(|file| entry.miss(format!("{} was not read ({}).", file.what, file.location)));
        let stands = |stop: &&Said| {
            let is_mended =
                |place: &Place| place.file.path == stop.place.file.path && stop.place.span.contains(&place.span.start);
            reading.refusals.iter().all(|own| own.stop.place != stop.place) && !substituted.iter().any(is_mended)
        };
        for stop in reading.build.stops.iter().filter(stands).take(3) {
            entry.miss(format!("the build may stop at {}: {:.100}", origins([&stop.place]), stop.text));
        }
    }
}
