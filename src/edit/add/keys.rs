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
        cuda::{Dialect, GpuCode},
        distro::Target,
        upstream::BuildSystem,
    },
    files::{
        archive::Sha256,
        tree::{self, Labels},
        unpacked::{Unpacked, joined},
    },
    lang::build::Said,
    model::source::{ArchList, Controls, FixedPath, Switch, SwitchKind},
    project::{Address, Project, spec::names},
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
        let is_standard = name == "CMAKE_CUDA_ARCHITECTURES" && variable.dialect == Dialect::Cmake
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
        } else if let Some(built) = self.other_code(patched.unwrap_or(self.original)) {
            entry.miss(format!("it builds for {built}, which is not what the spec asks; patch that if it matters."));
        }
    }

    fn other_code<'i>(&self, inspection: &'i Inspection) -> Option<&'i GpuCode> {
        let asked = self.question.code.as_ref()?;
        inspection.reading.code().filter(|built| *built != asked)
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
}
