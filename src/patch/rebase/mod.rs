//! Carries a patch over to another release of its sources.
//!
//! What it should do there is worked out first, by a three-way merge. Its text changes only if it does anything else.

#[cfg(test)]
mod against_git;
mod hunks;
mod layer;
mod merge;
mod moves;
mod write;

use std::collections::BTreeMap;

pub use layer::{Application, Bytes, Changes, Layer};
pub use merge::{has_markers, merged};
pub use moves::Moves;
pub use write::{CONTEXTS, rewritten};

use super::{Change, Entry, Hunk, Options, Patch, Section};

/// What a patch comes to on the new release.
#[derive(Default)]
pub struct Rebased {
    pub changes: Changes,
    pub conflicts: Vec<Conflict>,
    /// From the old path to the new.
    pub moves: BTreeMap<String, String>,
    /// Whether the new release has some of its changes already.
    pub is_partly_merged: bool,
    /// Whether a hunk was placed by fuzz, for want of the old release.
    pub is_guessed: bool,
}

#[derive(Debug, Clone)]
pub struct Conflict {
    pub path: String,
    pub clash: Clash,
    /// The file before the patch, in the new release.
    pub ours: Option<Bytes>,
    pub marked: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clash {
    Lines,
    FileIsGone,
    FolderIsGone,
    DeletesChangedFile,
}

/// The path of a file whose content is not at hand.
#[derive(Debug)]
pub struct Unread(pub String);

/// The old release, before the patch, and what the patch changes in it.
pub struct Base<'a> {
    pub layer: &'a Layer<'a>,
    pub changes: &'a Changes,
    pub moves: &'a Moves<'a>,
}

impl Conflict {
    /// Whether to have no such file is one way to resolve it.
    pub fn may_end_without_file(&self) -> bool {
        self.clash != Clash::Lines
    }
}

impl Rebased {
    pub fn new(application: Application, base: Option<&Base>, new: &Layer) -> Result<Self, Unread> {
        let mut rebased = Self::default();
        match base {
            Some(base) => {
                let renames = application
                    .patch
                    .sections
                    .iter()
                    .filter_map(|own| rebased.merge_renamed(own, application, base, new));
                let renamed: Vec<String> = renames.flatten().collect();
                let mut others = base.changes.keys().filter(|path| !renamed.contains(path));
                others.try_for_each(|path| rebased.merge_file(path, application, base, new))?;
            }
            None => rebased.place_hunks(application, new)?,
        }
        let mut beyond_content = application.patch.sections.iter().filter(|own| own.is_beyond_content());
        beyond_content.try_for_each(|section| rebased.find_file_of(section, application, base, new))?;
        Ok(rebased)
    }

    /// A section that changes no content can follow its file, and no more.
    fn find_file_of(
        &mut self,
        section: &Section,
        application: Application,
        base: Option<&Base>,
        new: &Layer,
    ) -> Result<(), Unread> {
        let patch = &Patch { sections: vec![section.clone()] };
        let Some(path) = application.paths_of(section).into_iter().next() else { return Ok(()) };
        if section.header.is_link {
            return new.tried_exactly(Application { patch, ..application }).map(drop).ok_or(Unread(path));
        }
        if new.entry(&path).is_none() && section.hunks.is_empty() {
            let moved = base.and_then(|base| base.moves.of(&path)).ok_or_else(|| Unread(path.clone()))?;
            self.moves.insert(path, moved);
        }
        Ok(())
    }

    /// A file that the patch renames takes upstream's changes along. Returns both of its paths.
    fn merge_renamed(
        &mut self,
        section: &Section,
        application: Application,
        base: &Base,
        new: &Layer,
    ) -> Option<[String; 2]> {
        let section = Some(application.directed(section)).filter(|own| own.header.is_rename)?;
        let [from, to] = application.paths_of(&section).try_into().ok()?;
        let (before, theirs) = (base.layer.bytes(&from)?, base.changes.get(&to)?.clone()?);
        let ours = new.bytes(&from).xor(new.bytes(&to)).filter(|_| base.changes.get(&from) == Some(&None))?;
        let result = Some(merged(&before, &ours, &theirs).ok()?.into());
        let changes = [(from.clone(), None), (to.clone(), result)];
        self.changes.extend(changes.into_iter().filter(|(path, bytes)| new.bytes(path) != *bytes));
        Some([from, to])
    }

    fn merge_file(&mut self, old_path: &str, application: Application, base: &Base, new: &Layer) -> Result<(), Unread> {
        let (before, theirs) = (base.layer.bytes(old_path), base.changes[old_path].clone());
        let is_gone = before.is_some() && matches!(new.entry(old_path), None | Some(Entry::Link(_)));
        let path = is_gone.then(|| base.moves.of(old_path)).flatten().unwrap_or_else(|| old_path.into());
        if path != old_path {
            self.moves.insert(old_path.into(), path.clone());
        }
        let ours = read(new, &path)?;
        let whole = |clash| {
            let [before, ours, theirs] = [&before, &ours, &theirs].map(|side| side.as_deref().unwrap_or_default());
            Err((clash, merge::marked(before, ours, theirs)))
        };
        let result = match (&ours, &theirs) {
            _ if ours == theirs => Ok(theirs.clone()),
            (None, _) if before.is_none() && base.moves.has_lost_folder_of(&path) => whole(Clash::FolderIsGone),
            _ if ours == before => Ok(theirs.clone()),
            (None, _) => whole(Clash::FileIsGone),
            (_, None) => whole(Clash::DeletesChangedFile),
            (Some(ours), Some(theirs)) => {
                let before = before.as_deref().unwrap_or_default();
                let beyond_doubt = |marked| application.beyond_doubt(old_path, before, ours).ok_or(marked);
                let merged = merged(before, ours, theirs).map(Bytes::from).or_else(beyond_doubt);
                merged.map(Some).map_err(|marked| (Clash::Lines, marked))
            }
        };
        match result {
            Ok(result) if result == ours => self.is_partly_merged = true,
            Ok(result) => {
                self.is_partly_merged |= ours.as_ref().is_some_and(|ours| application.has_hunk_in(old_path, ours));
                self.changes.insert(path, result);
            }
            Err((clash, marked)) => self.conflicts.push(Conflict { path, clash, ours, marked }),
        }
        Ok(())
    }
}

impl Application<'_> {
    fn sections_for(&self, path: &str) -> impl Iterator<Item = &Section> {
        self.patch.sections.iter().filter(move |section| self.paths_of(section).iter().any(|own| own == path))
    }

    fn paths_of(&self, section: &Section) -> Vec<String> {
        Patch { sections: vec![section.with_hunks(Vec::new())] }.paths(self.folder, self.options).collect()
    }

    /// The section as the options have it applied.
    fn directed(&self, section: &Section) -> Section {
        if self.options.reverses { section.reversed() } else { section.clone() }
    }

    /// A merge fails on code that only moved within its file. Hunks that fit in just one place still show where they go.
    fn beyond_doubt(&self, path: &str, base: &[u8], ours: &Bytes) -> Option<Bytes> {
        let mut sections = self.sections_for(path);
        let section = self.directed(sections.next().filter(|_| sections.next().is_none())?);
        let mut content = ours.clone();
        for hunk in &section.hunks {
            let is_telling = hunk.margins().0 > 0 && hunk.margins().1 > 0 && hunk.places_in(base) == 1;
            match (is_telling, hunk.places_in(&content), hunk.reversed().places_in(&content)) {
                (true, 1, 0) => content = section.with_hunks(vec![hunk.clone()]).on(&content, 0, self.options)?.into(),
                (true, 0, 1) if hunk.reversed().places_in(base) == 0 => {}
                _ => return None,
            }
        }
        Some(content).filter(|_| !section.hunks.is_empty())
    }

    fn has_hunk_in(&self, path: &str, content: &[u8]) -> bool {
        let mut hunks = self.sections_for(path).flat_map(|section| self.directed(section).hunks);
        hunks.any(|hunk| hunk.places_in(content) == 0 && hunk.reversed().places_in(content) > 0)
    }
}

impl Section {
    fn with_hunks(&self, hunks: Vec<Hunk>) -> Self {
        Self { header: self.header.clone(), hunks, last_line: self.last_line }
    }

    fn on(&self, content: &[u8], fuzz: usize, options: &Options) -> Option<Vec<u8>> {
        self.patched(content, "", &Options { fuzz, is_forced: true, ..options.clone() }, &mut Vec::new()).ok()
    }

    /// A change of mode, or a link, leaves no trace in any file's content.
    fn is_beyond_content(&self) -> bool {
        self.header.changes_mode || self.header.is_link
    }
}

impl Patch {
    /// Whether it is needed even where it changes no file's content.
    pub fn is_beyond_content(&self) -> bool {
        self.sections.iter().any(Section::is_beyond_content)
    }
}

impl Hunk {
    /// How often all that it expects to find stands in a file.
    fn places_in(&self, content: &[u8]) -> usize {
        let expected = self.side(Change::Added);
        let starts_line = |at: &usize| *at == 0 || content[at - 1] == b'\n';
        memchr::memmem::find_iter(content, &expected).filter(starts_line).take(2).count()
    }

    fn side(&self, without: Change) -> Vec<u8> {
        self.lines.iter().filter(|line| line.change != without).flat_map(|line| &line.text).copied().collect()
    }
}

fn read(layer: &Layer, path: &str) -> Result<Option<Bytes>, Unread> {
    if layer.entry(path) == Some(Entry::Unknown) { Err(Unread(path.into())) } else { Ok(layer.bytes(path)) }
}

/// With their ends. To GNU patch a lone CR ends none.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}
