//! The binaries that were read, grouped by the package that they ship in.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, Result};
use rayon::prelude::*;
use regex::Regex;

use super::{
    Binary,
    packed::Member,
    walk::{Found, Held, Root},
};

/// A folder, an installed package, a single file, or an archive.
pub struct Shipment {
    pub name: String,
    pub real: PathBuf,
    pub standing: Standing,
    pub files: Vec<Built>,
    /// The path of each file that could not be read, and why.
    pub unread: Vec<(String, anyhow::Error)>,
}

/// Whether it is a fault that it has no GPU code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The user named it, and it is a whole package.
    Package,
    /// It may be a package, or a part of one.
    Folder,
    /// Other files that the user named may hold the code.
    File,
    /// An archive in a folder. Most of a PKGDIR has nothing to do with CUDA.
    Bystander,
}

pub struct Built {
    /// As the user would write it, and through an archive as through a folder.
    pub path: String,
    pub real: PathBuf,
    pub is_named: bool,
    pub binary: Binary,
}

impl Shipment {
    /// That of the root itself, and one for each archive in it.
    pub fn read(root: &Root, with_content: bool) -> Result<Vec<Self>> {
        let standing = match &root.files[..] {
            [file] if file.is_named => Standing::File,
            _ if root.is_package => Standing::Package,
            _ => Standing::Folder,
        };
        let (mut own, mut archives) = (Self::new(&root.name, &root.real, standing), Vec::new());
        let held: Vec<Result<Held>> = root.files.par_iter().map(|file| file.read(with_content)).collect();
        for (file, held) in root.files.iter().zip(held) {
            let path = file.path.display().to_string();
            match held {
                Err(error) if file.is_named => return Err(error).context(format!("cannot read {path}")),
                Err(error) => own.unread.push((path, error)),
                Ok(Held::Nothing) if !file.is_named => {}
                Ok(Held::Nothing) => own.files.push(Built::of(file, Binary::default())),
                Ok(Held::Binary(binary)) => own.files.push(Built::of(file, binary)),
                Ok(Held::Archive(members)) if standing == Standing::Package => own.add(file, members),
                Ok(Held::Archive(members)) => {
                    let standing = if file.is_named { Standing::Package } else { Standing::Bystander };
                    let mut archive = Self::new(&path, &file.real, standing);
                    archive.add(file, members);
                    archives.push(archive);
                }
            }
        }
        Ok([own].into_iter().chain(archives).collect())
    }

    pub fn has_code(&self) -> bool {
        self.files.iter().any(|file| !file.binary.fatbins.is_empty())
    }

    /// For each file, those that differ from it only in the toolkit in their names, as `libk_cuda118.so` and
    /// `libk_cuda124.so` do.
    pub fn alternatives(&self) -> Vec<Vec<&Binary>> {
        static TOOLKIT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?i)cu(?:da)?[-_]?1[0-9][._]?[0-9]?").expect("it is valid"));
        const MOST: usize = 64;
        let stems: Vec<_> = self.files.iter().map(|file| TOOLKIT.replace_all(&file.path, "\0")).collect();
        let mut families: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        stems.iter().enumerate().for_each(|(index, stem)| families.entry(stem).or_default().push(index));
        let others = |index: usize| {
            let family = families[&*stems[index]].iter().filter(|&&other| other != index);
            family.take(MOST).map(|&other| &self.files[other].binary).collect()
        };
        (0..self.files.len()).map(others).collect()
    }

    fn new(name: &str, real: &Path, standing: Standing) -> Self {
        Self { name: name.into(), real: real.into(), standing, files: Vec::new(), unread: Vec::new() }
    }

    fn add(&mut self, archive: &Found, members: Vec<Member>) {
        for member in members {
            let name = member.name.trim_start_matches('/');
            let (path, real) = (format!("{}/{name}", archive.path.display()), archive.real.join(name));
            match member.binary {
                Ok(binary) => self.files.push(Built { path, real, is_named: false, binary }),
                Err(error) => self.unread.push((path, error)),
            }
        }
    }
}

impl Built {
    fn of(file: &Found, binary: Binary) -> Self {
        Self { path: file.path.display().to_string(), real: file.real.clone(), is_named: file.is_named, binary }
    }
}
