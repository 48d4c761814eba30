//! What a Cargo.toml says.

use std::{collections::BTreeSet, sync::Arc};

use toml_edit::{Document, Item};

use crate::{
    base::text::SourceFile,
    lang::{
        Place,
        build::{About, Said, machine::Machine, paths::absolute},
    },
};

pub struct Manifest {
    pub folder: String,
    file: Arc<SourceFile>,
    document: Document<String>,
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(|table| table.iter())
}

fn texts(list: Option<&Item>) -> impl Iterator<Item = &str> {
    list.and_then(Item::as_array).into_iter().flatten().filter_map(|item| item.as_str())
}

impl Manifest {
    pub fn read(machine: &mut Machine, folder: &str) -> Option<Self> {
        let file =
            machine.script(&format!("{folder}/Cargo.toml")).filter(|file| machine.spend(file.text.len() / 64))?;
        let Ok(document) = Document::parse(file.text.clone()) else {
            machine.cut_short(format!("{} (it is no TOML)", file.path));
            return None;
        };
        Some(Self { folder: folder.into(), file, document })
    }

    fn item(&self, path: &[&str]) -> Option<&Item> {
        path.iter().try_fold(self.document.as_item(), |table, key| table.get(key))
    }

    pub fn place(&self, item: Option<&Item>) -> Place {
        Place { file: self.file.clone(), span: item.and_then(Item::span).unwrap_or_default() }
    }

    pub fn about(&self) -> About {
        let said = |key| {
            let mut items = [self.item(&["package", key]), self.item(&["workspace", "package", key])].into_iter();
            items.find_map(|item| Some(Said { text: item?.as_str()?.into(), place: self.place(item) }))
        };
        let (name, version, description, license) =
            (said("name"), said("version"), said("description"), said("license"));
        About {
            name,
            version,
            description,
            license,
            homepage: said("homepage").or(said("repository")),
            ..About::default()
        }
    }

    pub fn script(&self) -> &str {
        self.item(&["package", "build"]).and_then(Item::as_str).unwrap_or("build.rs")
    }

    pub fn has_program(&self, machine: &Machine) -> bool {
        self.item(&["bin"]).is_some()
            || machine.is_file(&format!("{}/src/main.rs", self.folder))
            || machine.is_folder(&format!("{}/src/bin", self.folder))
    }

    /// The folders of the crates that a plain `cargo build` builds here.
    pub fn built_by_default(&self, machine: &mut Machine) -> Vec<String> {
        let of_workspace = self.item(&["workspace", "members"]).filter(|_| self.item(&["package"]).is_none());
        match self.item(&["workspace", "default-members"]).or(of_workspace) {
            None => vec![self.folder.clone()],
            members => texts(members).flat_map(|pattern| machine.glob(&absolute(&self.folder, pattern))).collect(),
        }
    }

    pub fn declared_features(&self) -> impl Iterator<Item = (&str, Place)> {
        entries(self.item(&["features"])).map(|(name, item)| (name, self.place(Some(item))))
    }

    /// Those that were asked for, and all that they turn on: `dep:name` and `name/feature` too.
    pub fn features(&self, asked: &BTreeSet<String>) -> BTreeSet<String> {
        let (mut open, mut on) = (Vec::from_iter(asked.iter().map(String::as_str)), BTreeSet::new());
        while let Some(feature) = open.pop() {
            if on.insert(feature.to_owned()) {
                open.extend(texts(self.item(&["features", feature])));
            }
        }
        on
    }

    /// The crates of the same tree that it needs, each with the features that it asks of them.
    pub fn own_dependencies(&self, asked: &BTreeSet<String>, workspace: &Self) -> Vec<(String, BTreeSet<String>)> {
        let on = self.features(asked);
        let dependency = |(name, own): (&str, &Item)| {
            let shared =
                workspace.item(&["workspace", "dependencies", name]).filter(|_| own.get("workspace").is_some());
            let (base, entry) = shared.map_or((&self.folder, own), |entry| (&workspace.folder, entry));
            let is_set = |entry: &Item, key, truth| entry.get(key).and_then(Item::as_bool) == Some(truth);
            let turns_it_on = |feature: &String| feature.trim_start_matches("dep:").split('/').next() == Some(name);
            if is_set(own, "optional", true) && !on.iter().any(turns_it_on) {
                return None;
            }
            let passed_on = on.iter().filter_map(|feature| feature.split_once('/'));
            let passed_on = passed_on.filter(|(to, _)| to.trim_end_matches('?') == name).map(|(_, feature)| feature);
            let default = (!is_set(entry, "default-features", false)).then_some("default");
            let features =
                texts(own.get("features")).chain(texts(entry.get("features"))).chain(passed_on).chain(default);
            Some((absolute(base, entry.get("path")?.as_str()?), features.map(Into::into).collect()))
        };
        let for_linux = entries(self.item(&["target"]))
            .filter(|(platform, _)| platform.contains("linux") || platform.contains("unix"));
        let tables = for_linux.map(|(_, own)| own.get("dependencies")).chain([self.item(&["dependencies"])]);
        tables.flat_map(entries).filter_map(dependency).collect()
    }
}
