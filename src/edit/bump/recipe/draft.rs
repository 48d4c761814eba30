//! A recipe's text while it is being changed. It is read again after each edit.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow, ensure};

use crate::{
    base::text::{self, Edit, SourceFile, Span},
    lang::{FileKind, Reader, Recipe, Source, Text},
    model::patches::Series,
};

/// A recipe as it is saved.
#[derive(Clone)]
pub struct Saved {
    pub path: PathBuf,
    pub kind: FileKind,
    pub bytes: Vec<u8>,
    /// Among the recipes of its file.
    pub index: usize,
}

pub struct Draft<'a> {
    pub saved: Saved,
    pub file: Arc<SourceFile>,
    pub recipes: Vec<Recipe>,
    pub series: Series,
    pub reader: &'a Reader<'a>,
}

impl<'a> Draft<'a> {
    pub fn read(path: &Path, kind: FileKind, index: usize, reader: &'a Reader<'a>) -> Result<Self> {
        let bytes = reader.tree.read(path)?;
        let label = reader.labels.of(path);
        reader.source(path, kind).file.map_err(|fault| anyhow!("cannot read {label}: {}", fault.reason))?;
        Self::new(Saved { path: path.into(), kind, bytes, index }, reader)
    }

    pub fn new(saved: Saved, reader: &'a Reader<'a>) -> Result<Self> {
        let file = Arc::new(SourceFile::new(reader.labels.of(&saved.path), text::decode(&saved.bytes)));
        let source = Source { path: saved.path.clone(), kind: Some(saved.kind), file: Ok(file.clone()), flaw: None };
        let recipes =
            reader.recipes(&source).map_err(|fault| anyhow!("cannot read {}: {}", file.path, fault.reason))?;
        ensure!(saved.index < recipes.len(), "{} has lost its recipe", file.path);
        let series = Series::of(&saved.path, &recipes[saved.index], reader.tree);
        Ok(Self { saved, file, recipes, series, reader })
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipes[self.saved.index]
    }

    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> Result<Self> {
        let mut edits: Vec<Edit> = edits.into_iter().collect();
        edits.sort_by_key(|edit| edit.span.start);
        edits.dedup();
        Self::new(Saved { bytes: text::edited(&self.saved.bytes, &edits), ..self.saved.clone() }, self.reader)
    }

    /// Puts `new` in place of what `find` finds in the parts of a value that this file spells out.
    pub fn replacing(&self, value: &Text, find: impl Fn(&str) -> Vec<Span>, new: &str) -> Vec<Edit> {
        let places = value.pieces().iter().filter_map(|piece| piece.verbatim()).filter(|own| own.is_in(&self.file));
        let edits = places.flat_map(|place| {
            let moved = |span: Span| place.span.start + span.start..place.span.start + span.end;
            find(place.source()).into_iter().map(move |span| Edit { span: moved(span), text: new.into() })
        });
        edits.collect()
    }
}
