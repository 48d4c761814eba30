//! Moves a package to a new release, with its patches. All of it is worked out in memory, and written in one step.

mod find;
mod names;
mod news;
mod outcome;
mod recipe;
mod refresh;
mod series;
mod spec;
mod work;

use std::path::PathBuf;

use anyhow::Result;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};

pub use outcome::{Bump, PatchRow};
pub use refresh::refresh;
pub use work::Work;

use self::find::Found;
use crate::{
    check::audit::Sources,
    files::{
        output,
        tree::{Labels, Tree},
    },
    lang::{Reader, Topic, with_readers},
    project::Project,
};

/// What the user asked for. A work folder keeps it for `--continue`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Wish {
    /// A name, or the path of a recipe or of its folder.
    pub package: String,
    pub version: String,
    /// For a source that is pinned by a commit.
    pub rev: Option<String>,
    pub distdir: Option<PathBuf>,
    pub fetch: bool,
    pub spec: Option<PathBuf>,
    pub profile: Option<String>,
    pub masters: Vec<PathBuf>,
}

/// What every part of one run works with.
pub struct Context<'a> {
    project: &'a Project,
    labels: Labels,
    topic: Topic,
    masters: Vec<PathBuf>,
    sources: &'a Sources,
    progress: &'a ProgressBar,
}

impl<'a> Context<'a> {
    pub fn new(project: &'a Project, labels: Labels, sources: &'a Sources, progress: &'a ProgressBar) -> Result<Self> {
        let topic = Topic::cuda_or_patches(&project.facts)?;
        Ok(Self { project, labels, topic, masters: Vec::new(), sources, progress })
    }

    pub fn with_masters(self, masters: Vec<PathBuf>) -> Self {
        Self { masters, ..self }
    }

    fn reader<'r>(&'r self, tree: &'r Tree) -> Reader<'r> {
        let mut reader = Reader::new(tree, &self.labels, &self.project.facts, &self.topic);
        reader.masters = &self.masters;
        reader
    }
}

/// A package that was found. Other runs keep off it until this is dropped.
pub struct Target {
    found: Found,
    _one_run_at_a_time: std::fs::File,
}

impl Target {
    pub fn find(wish: &Wish, cx: &Context) -> Result<Self> {
        let found = with_readers(|| Found::of(&wish.package, cx))??;
        let _one_run_at_a_time = output::exclusive(found.path().parent().unwrap_or(".".as_ref()))?;
        Ok(Self { found, _one_run_at_a_time })
    }

    /// The file that declares it.
    pub fn path(&self) -> &std::path::Path {
        self.found.path()
    }

    pub fn name(&self) -> &str {
        self.found.name()
    }

    /// Nothing is written. The conflicts that were resolved in `work` count.
    pub fn bump(&self, wish: &Wish, work: Option<&Work>, cx: &Context) -> Result<Bump> {
        with_readers(|| match &self.found {
            Found::InSpec { name, .. } => spec::bump(name, wish, work, cx),
            Found::Recipe(recipe) => recipe::bump(recipe, wish, work, cx),
        })?
    }
}
