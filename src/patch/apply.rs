//! Applies a patch to files in memory.

use std::{collections::BTreeMap, sync::Arc};

use super::{Change, Hunk, Options, Patch, Section, is_unsafe, locate::Cursor};
use crate::files::unpacked::{Unpacked, joined};

/// By path. A file that is not listed is not there.
pub type Files = BTreeMap<String, Entry>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    File(Arc<[u8]>),
    /// With its target.
    Link(String),
    /// It may be there, but its content is not at hand.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub file: String,
    /// In the patch.
    pub line: usize,
    pub trouble: Trouble,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Trouble {
    NoFile,
    Exists,
    NotEmptied,
    IsLink,
    LeavesTree,
    LooksApplied,
    /// With the hunk's number, and where it comes nearest: the file's line, and that line's text.
    Mismatch(usize, Option<(usize, String)>),
    /// There is no verdict.
    Unknown,
}

/// A hunk that applied only with some of its context ignored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fuzzy {
    pub file: String,
    pub line: usize,
    pub fuzz: usize,
}

impl Patch {
    /// The paths that it may read or write when it is applied in `folder`.
    pub fn paths<'a>(&'a self, folder: &'a str, options: &'a Options) -> impl Iterator<Item = String> + 'a {
        let names = self.sections.iter().flat_map(|section| section.header.names(options.strip)).flatten();
        names.filter(|name| !is_unsafe(name)).map(|name| joined(folder, &name))
    }

    /// To a whole tree, which stays as it was if the patch fails.
    pub fn apply_to(&self, tree: &mut Unpacked, folder: &str, options: &Options) -> Result<(), Failure> {
        let paths: Vec<String> = self.paths(folder, options).collect();
        let entry = |path: &String| tree.bytes(path).map_or(Entry::Unknown, Entry::File);
        let mut files: Files =
            paths.iter().filter(|path| tree.is_file(path)).map(|path| (path.clone(), entry(path))).collect();
        self.apply(&mut files, folder, options)?;
        for path in &paths {
            match files.get(path) {
                Some(Entry::File(bytes)) => tree.write(path, bytes.clone()),
                None => tree.remove(path),
                Some(Entry::Link(_) | Entry::Unknown) => {}
            }
        }
        Ok(())
    }

    /// Stops at the first file that fails.
    pub fn apply(&self, files: &mut Files, folder: &str, options: &Options) -> Result<Vec<Fuzzy>, Failure> {
        let mut fuzzy = Vec::new();
        for section in &self.sections {
            let reversed = options.reverses.then(|| section.reversed());
            reversed.as_ref().unwrap_or(section).apply(files, folder, options, &mut fuzzy)?;
        }
        Ok(fuzzy)
    }

    /// Whether the files are as it would leave them.
    pub fn is_applied(&self, files: &Files, folder: &str, options: &Options) -> bool {
        let undo = Self { sections: self.sections.iter().rev().cloned().collect() };
        let options = Options { reverses: !options.reverses, is_forced: true, fuzz: 1, ..options.clone() };
        undo.apply(&mut files.clone(), folder, &options).is_ok()
    }
}

impl Section {
    pub(super) fn reversed(&self) -> Self {
        let mut header = self.header.clone();
        std::mem::swap(&mut header.old, &mut header.new);
        Self { header, hunks: self.hunks.iter().map(Hunk::reversed).collect(), last_line: self.last_line }
    }

    fn apply(&self, files: &mut Files, folder: &str, options: &Options, fuzzy: &mut Vec<Fuzzy>) -> Result<(), Failure> {
        let header = &self.header;
        let names = header.names(options.strip);
        let safe = || names.iter().flatten().filter(|name| !is_unsafe(name));
        let fail = |file: &str, trouble| Err(Failure { file: file.into(), line: header.line, trouble });
        let shortest = |name: &&String| (name.split('/').count(), name.len());
        let only_adds = |hunk: &Hunk| hunk.starts.0 <= 1 && hunk.old_lines().next().is_none();
        let creates = header.old.is_absent || self.hunks.first().is_some_and(only_adds);
        let Some(fallback) = safe().min_by_key(shortest) else {
            let name = names.iter().flatten().next();
            return fail(
                name.or(header.new.name.as_ref()).map_or("", |name| name),
                if name.is_some() { Trouble::LeavesTree } else { Trouble::NoFile },
            );
        };
        if let Some(trouble) = safe().find_map(|name| through_link(files, &joined(folder, name))) {
            return fail(fallback, trouble);
        }
        let existing = safe().filter(|name| files.contains_key(&joined(folder, name))).min_by_key(shortest);
        let (from, to) = match &names {
            [Some(old), Some(new), _] if (header.is_rename || header.is_copy) && (is_unsafe(old) || is_unsafe(new)) => {
                return fail(new, Trouble::LeavesTree);
            }
            // With both files there, GNU patch may take the new one as renamed already.
            [Some(old), Some(new), _] if (header.is_rename || header.is_copy) && existing == Some(old) => (old, new),
            _ if header.is_copy && existing.is_none() => return fail(fallback, Trouble::NoFile),
            _ => existing.map_or((fallback, fallback), |name| (name, name)),
        };
        let content: Arc<[u8]> = match files.get(&joined(folder, from)) {
            Some(Entry::Unknown) => return fail(from, Trouble::Unknown),
            Some(Entry::Link(target)) if header.is_link => target.as_bytes().into(),
            Some(Entry::Link(_)) => return fail(from, Trouble::IsLink),
            Some(Entry::File(content)) if header.old.is_absent && !content.is_empty() => {
                return fail(from, Trouble::Exists);
            }
            Some(Entry::File(_)) if header.old.is_absent && self.hunks.is_empty() && !options.is_forced => {
                return fail(from, Trouble::LooksApplied);
            }
            Some(Entry::File(content)) => content.clone(),
            None if creates => Arc::default(),
            None => return fail(from, Trouble::NoFile),
        };
        let result = self.patched(&content, from, options, fuzzy)?;
        if header.new.is_absent && !result.is_empty() {
            return fail(from, Trouble::NotEmptied);
        }
        if header.is_rename || header.new.is_absent {
            files.remove(&joined(folder, from));
        }
        if !header.new.is_absent {
            let entry = if header.is_link {
                Entry::Link(String::from_utf8_lossy(&result).into_owned())
            } else {
                Entry::File(result.into())
            };
            files.insert(joined(folder, to), entry);
        }
        Ok(())
    }

    pub(super) fn patched(
        &self,
        content: &[u8],
        file: &str,
        options: &Options,
        fuzzy: &mut Vec<Fuzzy>,
    ) -> Result<Vec<u8>, Failure> {
        let (mut cursor, mut result) =
            (Cursor::new(content, options.ignores_blanks), Vec::with_capacity(content.len()));
        for (index, hunk) in self.hunks.iter().enumerate() {
            let fail = |line, trouble| Failure { file: file.into(), line, trouble };
            let (before, after) = hunk.margins();
            let mut found = None;
            for fuzz in 0..=options.fuzz.min(before.max(after)) {
                found = cursor.locate(hunk, fuzz).map(|at| (at, fuzz));
                if found.is_some() {
                    break;
                }
                if index == 0 && !options.is_forced && cursor.locate(&hunk.reversed(), fuzz).is_some() {
                    return Err(fail(hunk.line, Trouble::LooksApplied));
                }
            }
            let Some((_, fuzz)) = found.filter(|&(at, _)| write(hunk, at, &mut cursor, &mut result).is_some()) else {
                let nearest = cursor.nearest(hunk);
                let trouble = Trouble::Mismatch(
                    index + 1,
                    nearest.map(|(line, text, _)| (line, String::from_utf8_lossy(text).into_owned())),
                );
                return Err(fail(
                    nearest.map_or(hunk.line, |(.., own)| own),
                    if cursor.effort == 0 { Trouble::Unknown } else { trouble },
                ));
            };
            fuzzy.extend((fuzz > 0).then(|| Fuzzy { file: file.into(), line: hunk.line, fuzz }));
        }
        copy_until(cursor.lines.len().max(cursor.done), &mut cursor, &mut result);
        Ok(result)
    }
}

/// Context comes from the file, not from the hunk. `None` if the hunk would change what is written already.
fn write(hunk: &Hunk, at: isize, cursor: &mut Cursor, result: &mut Vec<u8>) -> Option<()> {
    let mut position = at;
    let last_context = hunk.lines.iter().rposition(|line| line.change == Change::None);
    for (index, line) in hunk.lines.iter().enumerate() {
        if line.change != Change::None {
            copy_until(usize::try_from(position).ok()?, cursor, result)?;
        }
        match line.change {
            Change::None => position += 1,
            Change::Removed => (position, cursor.done) = (position + 1, cursor.done + 1),
            Change::Added => {
                if Some(index) > last_context {
                    end_line(result);
                }
                result.extend(&line.text);
            }
        }
    }
    Some(())
}

fn copy_until(end: usize, cursor: &mut Cursor, result: &mut Vec<u8>) -> Option<()> {
    for line in cursor.lines.iter().skip(cursor.done).take(end.checked_sub(cursor.done)?) {
        end_line(result);
        result.extend(*line);
    }
    cursor.done = end;
    Some(())
}

fn end_line(result: &mut Vec<u8>) {
    result.extend(result.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
}

/// Links among a path's folders are not followed: one may lead anywhere.
fn through_link(files: &Files, path: &str) -> Option<Trouble> {
    path.match_indices('/').find_map(|(at, _)| match files.get(&path[..at])? {
        Entry::Link(target) => {
            let stays =
                !target.starts_with('/') && target.matches("..").count() < path[..at].matches('/').count().max(1);
            Some(if stays { Trouble::Unknown } else { Trouble::LeavesTree })
        }
        _ => None,
    })
}
