//! The folder in which conflicts wait for the user. It lies outside the overlay, which stays as it was.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Target, Wish, series::Open};
use crate::{
    base::{invalid::listed, text},
    files::{
        archive::Sha256,
        download::cache_folder,
        output::replace_file,
        tree::{self, Labels, Tree},
    },
    patch::{
        is_unsafe,
        rebase::{Bytes, Conflict, has_markers},
    },
};

const STATE: &str = "bump.json";

pub struct Work {
    pub folder: PathBuf,
    state: State,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// Where the command was run.
    start: PathBuf,
    wish: Wish,
    /// By the path of each file that was left: the hash of what it held then.
    left: BTreeMap<String, Sha256>,
}

/// A file as the user wants it after the patch. `None` if there is to be none.
pub struct Resolution(pub Option<Bytes>);

impl Work {
    /// That of an earlier run of the same bump, or a new one. Nothing is made yet.
    pub fn of(target: &Target, wish: &Wish) -> Result<Self> {
        let home = target.path().parent().unwrap_or(target.path());
        let digest = Sha256::of(home.as_os_str().as_encoded_bytes()).short();
        let name = format!("{}-{}-{}", target.name(), wish.version, &digest[..8]).replace('/', "_");
        let folder = all_folder()?.join(name);
        let left = Self::read(&folder).map(|earlier| earlier.state.left).unwrap_or_default();
        Ok(Self { folder, state: State { start: tree::absolute(".".as_ref())?, wish: wish.clone(), left } })
    }

    /// The one bump that waits for the working folder: it was started there or near it, or has its conflicts there.
    pub fn waiting(named: &[String]) -> Result<Self> {
        let here = tree::absolute(".".as_ref())?;
        let all = Tree::default().children(&all_folder()?).into_iter().filter_map(|folder| Self::read(&folder));
        let is_near = |work: &Self| {
            here.starts_with(&work.folder) || here.starts_with(&work.state.start) || work.state.start.starts_with(&here)
        };
        let is_named =
            |work: &Self| named.iter().zip([&work.wish().package, &work.wish().version]).all(|(a, b)| a == b);
        let mut waiting: Vec<Self> = all.filter(is_near).filter(is_named).collect();
        if let [_, _, ..] = waiting[..] {
            let names = waiting.iter().map(|work| format!("`{} {}`", work.wish().package, work.wish().version));
            bail!("several bumps wait; name one: {}", listed(names, "or"));
        }
        waiting.pop().context("no bump that was started here waits for its conflicts")
    }

    fn read(folder: &Path) -> Option<Self> {
        Some(Self { state: serde_json::from_slice(&fs::read(folder.join(STATE)).ok()?).ok()?, folder: folder.into() })
    }

    pub fn wish(&self) -> &Wish {
        &self.state.wish
    }

    pub fn start(&self) -> &Path {
        &self.state.start
    }

    pub fn file(&self, patch: &str, inner: &str) -> PathBuf {
        self.folder.join(key(patch, inner))
    }

    /// `None` while it has markers, or if it was left for another conflict.
    pub(super) fn resolution(&self, patch: &str, inner: &str, conflict: &Conflict) -> Option<Resolution> {
        self.state.left.get(&key(patch, inner)).filter(|hash| **hash == Sha256::of(&conflict.marked))?;
        let path = self.file(patch, inner);
        let bytes = if path.exists() { text::read_bytes(&path).ok()? } else { Vec::new() };
        if bytes.trim_ascii().is_empty() {
            return conflict.may_end_without_file().then_some(Resolution(None));
        }
        let bytes = as_its_source(bytes, &conflict.marked);
        (!has_markers(&bytes, &conflict.marked)).then(|| Resolution(Some(bytes.into())))
    }

    /// Those in a patch's folder that were not left there, by their paths in it.
    pub(super) fn other_files(&self, patch: &str) -> Vec<(String, Bytes)> {
        let folder = self.file(patch, "");
        let read = |path: &PathBuf| Some((Labels::from_folder(&folder).of(path), text::read_bytes(path).ok()?.into()));
        let files = Tree::default().files(&folder).unwrap_or_default();
        files.iter().filter_map(read).filter(|(inner, _)| !self.state.left.contains_key(&key(patch, inner))).collect()
    }

    /// What the user has begun to edit stays. If its conflict is another one now, it is put aside.
    pub fn leave<'c>(&mut self, conflicts: impl IntoIterator<Item = (&'c str, &'c Open)>) -> Result<()> {
        for (patch, (inner, conflict)) in conflicts {
            ensure!(!is_unsafe(inner), "`{inner}` leads out of the sources");
            let (path, hash) = (self.file(patch, inner), Sha256::of(&conflict.marked));
            let earlier = self.state.left.insert(key(patch, inner), hash);
            let held = fs::read(&path).ok().filter(|bytes| !bytes.trim_ascii().is_empty());
            if earlier == Some(hash) && (held.is_some() || conflict.may_end_without_file()) {
                continue;
            }
            if let Some(edited) = held.filter(|bytes| Some(Sha256::of(bytes)) != earlier) {
                replace_file(&path.with_added_extension(Sha256::of(&edited).short()), &edited)?;
            }
            let folder = path.parent().unwrap_or(&self.folder);
            fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
            replace_file(&path, &conflict.marked)?;
        }
        replace_file(&self.folder.join(STATE), &serde_json::to_vec_pretty(&self.state)?)
    }

    /// Once the patches hold all that it did.
    pub fn remove(self) {
        let _ = fs::remove_dir_all(self.folder);
    }
}

fn all_folder() -> Result<PathBuf> {
    Ok(cache_folder().context("there is no folder for conflicts; set HOME or XDG_CACHE_HOME")?.join("bump"))
}

fn key(patch: &str, inner: &str) -> String {
    format!("{}/{inner}", patch.trim_start_matches(['.', '/']).replace('/', "_"))
}

/// Without the byte order mark and the line ends that only an editor brought.
fn as_its_source(saved: Vec<u8>, source: &[u8]) -> Vec<u8> {
    let has_habits = |bytes: &[u8]| bytes.contains(&b'\r') || text::marked_encoding(bytes).is_some();
    let is_unicode = str::from_utf8(source).is_ok();
    if has_habits(&saved) && !has_habits(source) && is_unicode { text::decode(&saved).into_bytes() } else { saved }
}
