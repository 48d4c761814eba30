//! A patch in the making, and the source as it leaves it.

use std::path::Path;

use similar::TextDiff;

use crate::{
    base::text::{self, Edit},
    files::unpacked::{Unpacked, joined},
};

pub struct Patch {
    pub tree: Unpacked,
    /// Patches are applied in the build's folder.
    folder: String,
    hunks: Vec<u8>,
}

impl Patch {
    pub fn new(tree: &Unpacked, folder: &str) -> Self {
        Self { tree: tree.clone(), folder: joined("", folder), hunks: Vec::new() }
    }

    /// A file outside the build's folder stays as it is. `None` if the file cannot be edited.
    pub fn edit(&mut self, path: &str, edits: &[Edit]) -> Option<()> {
        let Some(inner) = Path::new(path).strip_prefix(&self.folder).ok().filter(|_| !edits.is_empty()) else {
            return Some(());
        };
        let old = self
            .tree
            .bytes(path)
            .filter(|bytes| text::marked_encoding(bytes).is_none_or(|own| own == encoding_rs::UTF_8))?;
        let new = text::edited(&old, edits);
        let (from, to) = (format!("a/{}", inner.display()), format!("b/{}", inner.display()));
        TextDiff::from_lines(&old[..], &new[..]).unified_diff().header(&from, &to).to_writer(&mut self.hunks).ok()?;
        self.tree.write(path, new.into());
        Some(())
    }

    /// `None` if it changes nothing.
    pub fn text(&self, header: &str) -> Option<Vec<u8>> {
        (!self.hunks.is_empty()).then(|| [header.as_bytes(), b"\n\n", &self.hunks].concat())
    }
}
