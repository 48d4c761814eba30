//! Patches as GNU patch 2.7 reads and applies them, in memory.
//!
//! The crates for this read well-formed diffs. What matters here is what that one program makes of the others.

#[cfg(test)]
mod against_gnu;
mod apply;
mod header;
mod hunk;
mod locate;
mod options;
pub mod rebase;

use std::path::Path;

pub use apply::{Entry, Failure, Files, Fuzzy, Trouble};
pub use header::is_unsafe;
pub use options::Options;

pub use crate::files::unpacked::joined;

use self::{header::Header, hunk::Lines};

#[derive(Debug, Default)]
pub struct Patch {
    pub sections: Vec<Section>,
}

/// The changes to one file.
#[derive(Debug, Clone)]
pub struct Section {
    pub header: Header,
    pub hunks: Vec<Hunk>,
    /// In the patch.
    last_line: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Hunk {
    /// Where it starts in the patch.
    pub line: usize,
    /// The first line that it covers, in the old file and in the new.
    starts: (usize, usize),
    pub lines: Vec<Line>,
    /// The line of a change that follows what its header counts. GNU patch takes that for prose.
    pub uncounted: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub change: Change,
    /// With its line end, if it has one.
    pub text: Vec<u8>,
    /// In the patch.
    pub number: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    Removed,
    Added,
}

/// Why GNU patch would refuse a patch whatever the sources are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Malformed {
    pub line: usize,
    pub reason: &'static str,
}

pub fn is_named_like_patch(path: impl AsRef<Path>) -> bool {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy();
    let name =
        [".gz", ".bz2", ".xz", ".lzma", ".zst"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
    name.ends_with(".patch") || name.ends_with(".diff")
}

impl Patch {
    /// With `is_binary`, as under `--binary`, a patch with CRLF line ends keeps its CRs.
    pub fn parse(bytes: &[u8], is_binary: bool) -> Result<Self, Malformed> {
        let (mut lines, mut sections) = (Lines::new(bytes), Vec::new());
        while let Some((header, form)) = Header::read(&mut lines)? {
            lines.strips_cr = header.has_cr && !is_binary;
            sections.push(Section { hunks: lines.hunks(form)?, header, last_line: lines.last_read() });
            (lines.strips_cr, lines.indentation) = (false, 0);
        }
        if sections.is_empty() && !bytes.is_empty() {
            let is_compressed = [&b"\x1F\x8B"[..], b"\xFD7zXZ", b"BZh", b"\x28\xB5\x2F\xFD"]
                .iter()
                .any(|magic| bytes.starts_with(magic));
            return Err(Malformed {
                line: 1,
                reason: if is_compressed { "it is compressed" } else { "there is no diff in it" },
            });
        }
        Ok(Self { sections })
    }
}

impl Hunk {
    /// What it expects to find.
    fn old_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.change != Change::Added)
    }

    fn reversed(&self) -> Self {
        let reverse = |line: &Line| {
            let change = match line.change {
                Change::None => Change::None,
                Change::Removed => Change::Added,
                Change::Added => Change::Removed,
            };
            Line { change, ..line.clone() }
        };
        Self {
            line: self.line,
            starts: (self.starts.1, self.starts.0),
            lines: self.lines.iter().map(reverse).collect(),
            uncounted: self.uncounted,
        }
    }
}
