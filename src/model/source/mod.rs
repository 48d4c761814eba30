//! Typed answers on what a source tree does with CUDA.
//!
//! They come from trying things out on the readers of build files: a variable takes the architectures if the list that it
//! is given comes out of nvcc's flags.

mod breaks;
mod controls;
mod license;
mod list;
mod needs;
mod reading;
mod switch;
mod targets;
mod toolkits;

use std::sync::LazyLock;

use regex::Regex;

pub use breaks::{Break, Lack};
pub use controls::Controls;
pub use list::{ArchList, NVCCS_OWN};
pub use needs::{FixedPath, Needs};
pub use reading::Reading;
pub use switch::{Switch, SwitchKind};
pub use targets::{Group, Targets};
pub use toolkits::Refusal;

use crate::{
    facts::{Facts, cuda::Arch},
    files::unpacked::{Unpacked, base_name, parent},
    lang::{
        build::{Reader, SYSTEMS, top_files},
        c::Preprocessor,
    },
};

/// One folder of a tree, in which a build starts.
pub struct Source<'a> {
    tree: &'a Unpacked,
    facts: &'a Facts,
    reader: Reader<'a>,
    preprocessor: Preprocessor<'a>,
    is_for_package: bool,
}

impl<'a> Source<'a> {
    pub fn new(tree: &'a Unpacked, folder: &'a str, facts: &'a Facts) -> Self {
        Self {
            tree,
            facts,
            reader: Reader::new(tree, facts, folder),
            preprocessor: Preprocessor::new(tree, facts),
            is_for_package: false,
        }
    }

    /// As `add` packages it. `told_arch` is what is said in nvidia-smi's place.
    pub fn for_package(mut self, told_arch: Option<Arch>) -> Self {
        (self.is_for_package, self.reader.told_arch) = (true, told_arch);
        self
    }

    pub fn has_cuda_files(&self) -> bool {
        self.has_cuda_files_in(self.reader.folder)
    }

    /// A file in a language that is not read, and that calls CUDA itself.
    pub fn foreign_code(&self) -> Option<&str> {
        static CALLS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i)#include *[<"]cu\w*\.h|extern from *['"<]+cu\w*\.h|use +cudafor"#)
                .expect("the pattern is valid")
        });
        let is_foreign =
            |path: &&str| [".go", ".pyx", ".pxd", ".cuf", ".f90", ".F90"].iter().any(|own| path.ends_with(own));
        let calls_cuda = |path: &&str| self.tree.text(path).is_some_and(|file| CALLS.is_match(&file.text));
        self.tree.below(self.reader.folder).filter(is_foreign).find(calls_cuda)
    }

    pub fn has_cuda_files_in(&self, folder: &str) -> bool {
        self.tree.below(folder).any(|path| path.ends_with(".cu"))
    }

    /// The folders below its own that have a build file, the likeliest start first.
    pub fn other_folders(&self) -> Vec<&str> {
        let is_top_file = |path: &&str| SYSTEMS.into_iter().any(|system| top_files(system).contains(&base_name(path)));
        let mut folders: Vec<&str> = self.tree.below(self.reader.folder).filter(is_top_file).map(parent).collect();
        folders.retain(|folder| *folder != self.reader.folder);
        folders.sort_by_cached_key(|folder| (folder.matches('/').count(), !self.has_cuda_files_in(folder), *folder));
        folders.dedup();
        folders
    }
}
