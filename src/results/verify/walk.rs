//! The files under some paths, each once.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use walkdir::{DirEntry, WalkDir};

use super::{
    Binary,
    installed::installed,
    packed::{self, Member},
};
use crate::base::Atom;

pub struct Found {
    /// As the user would write it.
    pub path: PathBuf,
    /// With links resolved.
    pub real: PathBuf,
    /// Whether the user named this very file.
    pub is_named: bool,
}

/// What one argument stands for.
pub struct Root {
    pub name: String,
    /// With links resolved.
    pub real: PathBuf,
    /// Whether it is surely all of one package, as a Portage image is and `result/bin` is not.
    pub is_package: bool,
    pub files: Vec<Found>,
}

pub enum Held {
    Binary(Binary),
    Archive(Vec<Member>),
    Nothing,
}

impl Found {
    /// If the user named a file that is not read, and GPU code could hide in it, that is an error.
    pub fn read(&self, with_content: bool) -> Result<Held> {
        let (mut file, name) = (File::open(&self.path)?, self.path.to_string_lossy());
        if let Some(binary) = Binary::read(&file, with_content)? {
            return Ok(Held::Binary(binary));
        }
        if !self.is_named && !packed::has_name_of_archive(&name) {
            return Ok(Held::Nothing);
        }
        if let Some(members) = packed::members(&file, &name, with_content)? {
            return Ok(Held::Archive(members));
        }
        let mut start = Vec::new();
        file.rewind()?;
        file.take(8).read_to_end(&mut start)?;
        match start[..] {
            [] => bail!("it is empty"),
            [0x7F] | [0x7F, b'E'] | [0x7F, b'E', b'L'] => bail!("it is cut short"),
            [b'M', b'Z', ..] => bail!("it is a Windows binary, and only ELF is read"),
            _ => Ok(Held::Nothing),
        }
    }
}

pub fn roots(paths: &[PathBuf]) -> Result<Vec<Root>> {
    let (mut roots, mut seen) = (Vec::new(), BTreeSet::new());
    for path in paths {
        let found = match as_atom(path) {
            Some(atom) => of_atom(&atom),
            None => of_path(path, &mut seen).map(|root| vec![root]),
        };
        roots.extend(found.with_context(|| format!("cannot read {}", path.display()))?);
    }
    Ok(roots)
}

/// A path that is there comes first. Gentoo's categories have a dash, but for `virtual`, which installs nothing.
fn as_atom(path: &Path) -> Option<Atom> {
    let atom = Atom::parse(path.to_str().filter(|_| !path.exists())?);
    let (category, name) = atom.package.split_once('/')?;
    (category.contains('-') && !name.contains(['/', '.'])).then_some(atom)
}

fn of_atom(atom: &Atom) -> Result<Vec<Root>> {
    let found = |path: PathBuf| Found { real: path.clone(), path, is_named: false };
    let root = |(name, files): (String, Vec<PathBuf>)| {
        // A file that is gone is reported when it is read. A pipe would block.
        let files = files.into_iter().filter(|path| path.is_file() || !path.exists()).map(found).collect();
        Root { real: PathBuf::from(&name), name, is_package: true, files }
    };
    Ok(installed(atom)?.into_iter().map(root).collect())
}

fn of_path(path: &Path, seen: &mut BTreeSet<PathBuf>) -> Result<Root> {
    let (kind, real, mut files) = (fs::metadata(path)?, path.canonicalize()?, Vec::new());
    ensure!(kind.is_file() || kind.is_dir(), "it is not a regular file");
    walk(path, kind.is_file(), seen, &mut files)?;
    Ok(Root { name: path.display().to_string(), is_package: kind.is_dir() && real.ends_with("image"), real, files })
}

fn walk(root: &Path, is_named: bool, seen: &mut BTreeSet<PathBuf>, found: &mut Vec<Found>) -> Result<()> {
    let mut links = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let entry: DirEntry = entry?;
        let Ok(real) = entry.path().canonicalize() else { continue };
        if entry.path_is_symlink() && entry.depth() > 0 {
            // A Nix output may be made of links. Those of a Portage image lead to the running system.
            links.extend(real.starts_with("/nix/store").then(|| (entry.into_path(), real)));
        } else if seen.insert(real.clone()) && real.is_file() {
            found.push(Found { path: entry.into_path(), real, is_named });
        }
    }
    for (link, real) in links {
        if !seen.contains(&real) {
            walk(&link, false, seen, found)?;
        }
    }
    Ok(())
}
