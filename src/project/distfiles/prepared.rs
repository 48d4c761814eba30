//! A package's source as its build will see it: unpacked, with its submodules, its patches and its substitutions.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Download, Downloads, checkout_name, git_hash};
use crate::{
    base::text,
    files::{
        archive::Sha256,
        unpacked::{Unpacked, joined},
    },
    patch::{Options, Patch},
    project::{
        lock::Lock,
        plan::{Package, Plan, Recipe},
        spec::Origin,
    },
};

pub struct Prepared<'a> {
    package: &'a Package,
    recipe: &'a Recipe,
    /// Each with the folder that it fills. `None` if one is not at hand.
    parts: Option<Vec<(&'a str, Part)>>,
    /// Those of what is downloaded. `None` for a folder, or if one is not known.
    hashes: Option<Vec<Sha256>>,
    /// What findings call its top.
    label: String,
}

enum Part {
    Folder(PathBuf),
    Archive(PathBuf, crate::files::archive::Format),
}

impl<'a> Prepared<'a> {
    /// `None` for a package without a source.
    pub fn of(plan: &Plan, package: &'a Package, lock: &'a Lock, distdir: Option<&Path>) -> Option<Self> {
        let recipe = package.recipe()?;
        let downloads = Downloads::of(package, recipe, lock);
        let locate = |download: &Download| {
            let path = download.find(distdir, plan);
            let hash = path.as_deref().and_then(|path| Sha256::of_file(path).ok());
            // `generate` reports an archive with another hash.
            let path = path.filter(|_| download.hash().is_none_or(|expected| Some(expected) == hash));
            (path.map(|path| Part::Archive(path, download.archive.format)), download.hash().or(hash))
        };
        let mut label = checkout_name(package, recipe);
        let own = match (&recipe.source.origin, &downloads.own) {
            (Origin::Path(path), _) => {
                label = plan.spec.folder.join(path).display().to_string();
                (Some(Part::Folder(plan.spec.folder.join(path))), None)
            }
            (Origin::Git(git), _) => {
                (distdir.map(|own| own.join(&label)).filter(|own| own.is_dir()).map(Part::Folder), git_hash(git, lock))
            }
            (Origin::Archive(_), own) => locate(own.as_ref()?),
        };
        let submodules = downloads.submodules.iter().map(|(folder, download)| (*folder, locate(download)));
        let all = [("", own)].into_iter().chain(submodules);
        let (parts, hashes): (Vec<_>, Vec<_>) =
            all.map(|(folder, (part, hash))| (part.map(|part| (folder, part)), hash)).unzip();
        Some(Self { package, recipe, parts: parts.into_iter().collect(), hashes: hashes.into_iter().collect(), label })
    }

    pub fn is_at_hand(&self) -> bool {
        self.parts.is_some()
    }

    /// Where the build starts.
    pub fn folder(&self) -> &str {
        &self.recipe.source.subdir
    }

    pub fn label(&self, path: &str) -> String {
        format!("{}/{path}", self.label.trim_end_matches('/'))
    }

    /// It changes whenever the tree does. `None` for a folder, which is always at hand.
    pub fn digest(&self) -> Option<String> {
        let patches: Vec<Sha256> =
            self.package.patches.iter().map(|patch| Sha256::of(&fs::read(&patch.path).unwrap_or_default())).collect();
        let changes: Vec<_> =
            self.package.substitutions.iter().map(|one| (&one.file, &one.from, one.to.imagined())).collect();
        Some(serde_json::json!([self.hashes.as_ref()?, self.folder(), patches, changes]).to_string())
    }

    /// `None` if it is not at hand, or cannot be unpacked.
    pub fn unpatched(&self) -> Option<Unpacked> {
        let mut tree = Unpacked::default();
        for (folder, part) in self.parts.as_ref()? {
            let own = match part {
                Part::Folder(path) => Unpacked::of_folder(path).ok()?,
                Part::Archive(path, format) => Unpacked::of_archive(path, *format).ok()?.without_top(),
            };
            tree.graft(folder, &own, "");
        }
        Some(tree)
    }

    /// `None` if it cannot be patched either. `generate` says why.
    pub fn tree(&self) -> Option<Unpacked> {
        let mut tree = self.unpatched()?;
        let options = Options { strip: Some(1), is_forced: true, ..Options::default() };
        for patch in &self.package.patches {
            Patch::parse(&text::read_bytes(&patch.path).ok()?, false)
                .ok()?
                .apply_to(&mut tree, self.folder(), &options)
                .ok()?;
        }
        for one in &self.package.substitutions {
            let path = joined(self.folder(), &one.file);
            let changed = tree.text(&path)?.text.replace(&one.from, &one.to.imagined());
            tree.write(&path, changed.into_bytes().into());
        }
        Some(tree)
    }
}
