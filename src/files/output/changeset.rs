//! Changes to some of the user's own files, gathered in memory and made together.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    flag,
};

use super::transaction::Transaction;

#[derive(Default)]
pub struct Changeset {
    /// By absolute path. `None` removes a file.
    files: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// The recipes. Until one is written, nothing uses its new files.
    last: Vec<PathBuf>,
}

/// One file. `None` stands for no file.
pub struct Step<'a> {
    pub path: &'a Path,
    pub before: Option<Vec<u8>>,
    pub after: Option<&'a [u8]>,
}

impl Changeset {
    pub fn write(&mut self, path: &Path, bytes: Vec<u8>) {
        self.files.insert(path.into(), Some(bytes));
    }

    pub fn write_last(&mut self, path: &Path, bytes: Vec<u8>) {
        self.last.push(path.into());
        self.write(path, bytes);
    }

    pub fn remove(&mut self, path: &Path) {
        self.files.insert(path.into(), None);
    }

    pub fn removes(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(Option::is_none)
    }

    /// What it is to hold, or else what it holds.
    pub fn content(&self, path: &Path) -> Option<Vec<u8>> {
        self.files.get(path).cloned().flatten().or_else(|| fs::read(path).ok())
    }

    pub fn written(&self) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
        self.files.iter().filter_map(|(path, bytes)| Some((path.clone(), bytes.clone()?)))
    }

    /// Those that change anything: what the recipes need, the recipes, and then what they no longer need.
    pub fn steps(&self) -> Vec<Step<'_>> {
        let all =
            self.files.iter().map(|(path, after)| Step { path, before: fs::read(path).ok(), after: after.as_deref() });
        let mut steps: Vec<Step> = all.filter(|step| step.before.as_deref() != step.after).collect();
        steps.sort_by_key(|step| (step.after.is_none(), self.last.iter().any(|own| own == step.path)));
        steps
    }

    /// Makes every change, or none. Meanwhile the signals that would end the process are ignored.
    pub fn make(&self) -> Result<()> {
        let steps = self.steps();
        let Some(root) = self.last.first().map(PathBuf::as_path).or(steps.first().map(|step| step.path)) else {
            return Ok(());
        };
        let root = root.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(root);
        let may_stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, may_stop.clone()).context("cannot hold off signals")?;
        }
        let made = take_steps(root, &steps);
        may_stop.store(true, Ordering::SeqCst);
        made
    }
}

fn take_steps(root: &Path, steps: &[Step]) -> Result<()> {
    Transaction::clean_up_after_others(root);
    let mut transaction = Transaction::begin(root)?;
    for Step { path, after, .. } in steps {
        match after {
            Some(bytes) => transaction.replace(path, bytes)?,
            None => transaction.remove(path),
        }
    }
    transaction.commit()
}
