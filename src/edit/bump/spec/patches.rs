//! Follows the patches of a package of the spec, and changes the spec and the files to match.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{document::Document, release::append};
use crate::{
    base::text::{self, SourceFile},
    edit::{
        bump::{
            Bump, names,
            series::{Carried, Content, Fate, Taken},
        },
        orphans::is_committed,
    },
    facts::Facts,
    files::tree::{self, file_name},
    lang::Place,
    patch::{Options, Patch},
    project::spec::{Package, PatchSet, Spanned, Spec},
};

/// The patches that any plan may give one release of a package.
pub struct Patches<'a> {
    spec: &'a Spec,
    package: &'a Package,
    /// Each with its set, unless it is the package's own.
    entries: Vec<(&'a Spanned<String>, Option<&'a PatchSet>)>,
}

impl<'a> Patches<'a> {
    pub fn of(spec: &'a Spec, package: &'a Package, version: &str) -> Self {
        let is_for_release = |set: &&PatchSet| set.when.version.as_ref().is_none_or(|own| own.admits(version));
        let named =
            package.patch_sets.iter().filter_map(|name| spec.patch_sets.iter().find(|set| set.name == name.value));
        let of_sets =
            named.filter(is_for_release).flat_map(|set| set.patches.iter().map(move |patch| (patch, Some(set))));
        Self { spec, package, entries: package.patches.iter().map(|patch| (patch, None)).chain(of_sets).collect() }
    }

    pub fn carried(&self, folder: &str) -> Vec<Carried> {
        let file = Arc::new(SourceFile::new(self.spec.file.path.clone(), self.spec.file.text.clone()));
        let content = |written: &str| {
            let text = text::read_bytes(&self.path(written)).map_err(|error| format!("{error:#}"))?;
            let patch = Patch::parse(&text, false).map_err(|fault| fault.reason)?;
            let options = Options { strip: Some(1), is_forced: true, ..Options::default() };
            Ok(Content { text, patch, folder: folder.into(), options, is_own: true, follows_command: false })
        };
        let carried = |(written, _): &(&Spanned<String>, _)| Carried {
            name: written.value.clone(),
            place: Place { file: file.clone(), span: written.span.clone().unwrap_or_default() },
            content: content(written),
        };
        self.entries.iter().map(carried).collect()
    }

    /// For each toolkit and target: without the sets that ask for a compiler or a feature, and with each of those.
    pub fn builds(&self, facts: &Facts) -> Vec<Taken> {
        let is_optional = |set: &PatchSet| set.when.host_compiler.is_some() || !set.when.features.is_empty();
        let optional = self.entries.iter().filter_map(|(_, set)| set.filter(|set| is_optional(set)));
        let mut builds = Vec::new();
        for chosen in [None].into_iter().chain(optional.map(|set| Some(&set.name))) {
            for (toolkit, target) in
                facts.toolkits.iter().flat_map(|own| self.spec.targets.iter().map(move |target| (own, target)))
            {
                let applies = |set: &PatchSet| {
                    set.when.cuda.admits(&toolkit.version.to_string())
                        && set.when.targets.as_ref().is_none_or(|own| own.contains(target))
                        && (!is_optional(set) || chosen == Some(&set.name))
                };
                let mut seen = std::collections::BTreeSet::new();
                let taken = self
                    .entries
                    .iter()
                    .enumerate()
                    .filter(|(_, (patch, set))| set.is_none_or(applies) && seen.insert(patch.as_str()));
                builds.push(taken.map(|(at, _)| at).collect());
            }
        }
        builds.sort();
        builds.dedup();
        builds
    }

    /// Returns whether the package's own list changes. With `keeps_old`, earlier releases still need their patches.
    pub fn apply(
        &self,
        carried: &[Carried],
        fates: Vec<Fate>,
        keeps_old: bool,
        document: &mut Document,
        bump: &mut Bump,
    ) -> bool {
        let (mut changes_own, mut sets) = (false, Vec::<(&str, String)>::new());
        for (((written, set), carried), fate) in self.entries.iter().zip(carried).zip(fates) {
            let path = self.path(written);
            let is_shared = keeps_old || self.is_named_twice(&path) || set.is_some_and(|own| self.has_other_users(own));
            let now = match &fate {
                Fate::Rewritten(own) => Some(self.rewrite(written, &own.text, is_shared, bump)),
                Fate::Merged => None,
                _ => Some(written.value.clone()),
            };
            if now.is_none() && !is_shared && is_committed(&path) {
                bump.changes.remove(&path);
            }
            if now.as_ref() != Some(&written.value) {
                if let Some(set) = set.filter(|set| sets.iter().all(|(own, _)| *own != set.name)) {
                    sets.push((&set.name, self.own_set(set, keeps_old, document, &bump.to)));
                }
                let own_set = set.and_then(|set| sets.iter().find(|(own, _)| *own == set.name));
                let keys = own_set
                    .map_or(["packages", &self.package.name, "patches"], |(_, name)| ["patch-sets", name, "patches"]);
                document.replace_in(&keys, written, now.as_deref());
                changes_own |= set.is_none();
            }
            bump.record(carried, fate, now);
        }
        sets.iter().for_each(|(_, name)| self.remove_if_empty(name, document));
        self.remove_empty_list("patches", document);
        changes_own
    }

    fn path(&self, written: &str) -> PathBuf {
        let path = self.spec.folder.join(written);
        tree::absolute(&path).unwrap_or(path)
    }

    fn is_named_twice(&self, path: &Path) -> bool {
        let packages = &self.spec.packages;
        let older = packages.iter().flat_map(|own| &own.gentoo.older).flat_map(|own| own.patches.iter().flatten());
        let all = packages
            .iter()
            .flat_map(|own| &own.patches)
            .chain(self.spec.patch_sets.iter().flat_map(|own| &own.patches));
        all.chain(older).filter(|written| self.path(written) == path).count() > 1
    }

    fn has_other_users(&self, set: &PatchSet) -> bool {
        self.spec.packages.iter().filter(|own| own.patch_sets.iter().any(|name| name.value == set.name)).count() > 1
    }

    /// Returns how the spec names it from now on.
    fn rewrite(&self, written: &str, text: &[u8], is_shared: bool, bump: &mut Bump) -> String {
        let mut path = self.path(written);
        if is_shared || path.is_symlink() {
            let is_free = |own: &Path| bump.changes.content(own).is_none_or(|held| held == text) && !own.is_dir();
            path = names::for_release(&path, &bump.package, &bump.to, is_free);
        }
        bump.changes.write(&path, text.into());
        Path::new(written).with_file_name(file_name(&path)).display().to_string()
    }

    /// The name of a set like `set` that only this release uses. It is a copy, unless `set` is one.
    fn own_set(&self, set: &PatchSet, keeps_old: bool, document: &mut Document, version: &str) -> String {
        let (package, has_other_users) = (self.package.name.as_str(), self.has_other_users(set));
        if !keeps_old && !has_other_users {
            return set.name.clone();
        }
        let mut copy = |suffix: &str| {
            let wanted = format!("{}-{suffix}", set.name).replace(['.', '+'], "_");
            let mut names = [wanted.clone()].into_iter().chain((2..100).map(|number| format!("{wanted}-{number}")));
            let name = names.find(|own| document.item(&["patch-sets", own]).is_none()).unwrap_or(wanted);
            document.copy_table(&["patch-sets", &set.name], &name);
            name
        };
        let new = copy(version);
        let old = if has_other_users && keeps_old { copy(&format!("before-{version}")) } else { set.name.clone() };
        let keys = ["packages", package, "patch-sets"];
        document.replace_in(&keys, &set.name, Some(if keeps_old { &old } else { &new }));
        if keeps_old {
            bound(document, &old, &format!("<{version}"));
            bound(document, &new, &format!(">={version}"));
            document.list(&keys).into_iter().for_each(|list| insert_after(list, &old, &new));
        }
        new
    }

    fn remove_if_empty(&self, set: &str, document: &mut Document) {
        if document.list(&["patch-sets", set, "patches"]).is_some_and(|list| list.is_empty()) {
            document.remove(&["patch-sets", set]);
            document.replace_in(&["packages", &self.package.name, "patch-sets"], set, None);
            self.remove_empty_list("patch-sets", document);
        }
    }

    fn remove_empty_list(&self, key: &str, document: &mut Document) {
        let keys = ["packages", &self.package.name, key];
        if document.item(&keys).and_then(|own| own.as_array()).is_some_and(|list| list.is_empty()) {
            document.remove(&keys);
        }
    }
}

fn bound(document: &mut Document, set: &str, bound: &str) {
    let keys = ["patch-sets", set, "when", "version"];
    let all = document.string(&keys).map_or(bound.into(), |earlier| format!("{earlier}, {bound}"));
    document.set(&keys, all);
}

/// The order of the sets is that of their patches.
fn insert_after(list: &mut toml_edit::Array, earlier: &str, name: &str) {
    let position = list.iter().position(|own| own.as_str() == Some(earlier));
    match position.filter(|at| at + 1 < list.len()) {
        Some(at) => list.insert(at + 1, name),
        None => append(list, name.into()),
    }
}
