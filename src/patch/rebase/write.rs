//! Writes a patch again. Its prose stays, and so does each file's part that still does the right thing.

use std::{collections::BTreeSet, ops::Range, path::Path};

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::{Application, Changes, Layer, Rebased, lines};
use crate::patch::{Patch, Section};

/// The usual number of lines first. With fewer, one patch may fit builds whose other patches differ.
pub const CONTEXTS: [usize; 3] = [3, 2, 1];

const HEADER_STARTS: [&str; 5] = ["--- ", "+++ ", "*** ", "diff ", "Index: "];
const MODE_STARTS: [&str; 4] = ["old mode ", "new mode ", "new file mode ", "deleted file mode "];

struct Writer<'a> {
    application: Application<'a>,
    /// Of the patch as it was.
    lines: Vec<&'a [u8]>,
    new: &'a Layer<'a>,
    rebased: &'a Rebased,
    context: usize,
    written: BTreeSet<String>,
    text: Vec<u8>,
}

/// `old_text` is what the patch was parsed from.
pub fn rewritten(old_text: &[u8], application: Application, new: &Layer, rebased: &Rebased, context: usize) -> Vec<u8> {
    let (lines, written) = (lines(old_text).collect(), BTreeSet::new());
    let mut writer = Writer { application, lines, new, rebased, context, written, text: Vec::new() };
    let mut done = 0;
    for section in &application.patch.sections {
        let own = writer.lines_of(section, done);
        writer.copy(done..own.start);
        done = own.end;
        writer.section(section, own);
    }
    rebased.changes.keys().for_each(|path| writer.file(path, None));
    writer.copy(done..writer.lines.len());
    writer.text
}

impl Writer<'_> {
    /// With its header, which starts no sooner than `earliest`.
    fn lines_of(&self, section: &Section, earliest: usize) -> Range<usize> {
        let named = section.header.line.saturating_sub(1).clamp(earliest, self.lines.len());
        let is_header = |at: &usize| {
            let follows_index = || at.checked_sub(1).is_some_and(|before| self.starts(before, &["Index: "]));
            self.starts(*at, &HEADER_STARTS) && self.lines[*at].trim_ascii() != b"---"
                || self.starts(*at, &["===="]) && follows_index()
        };
        let start = (earliest..named).rev().take_while(|at| !section.header.is_git && is_header(at)).last();
        let end = section.last_line.clamp(named, self.lines.len());
        // GNU patch does not read a last line that has no end, though it was meant as the hunk's.
        let is_cut = matches!(self.lines[end..], [last] if !last.ends_with(b"\n"));
        start.unwrap_or(named)..end + usize::from(is_cut)
    }

    fn starts(&self, line: usize, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.lines[line].starts_with(start.as_bytes()))
    }

    fn copy(&mut self, lines: Range<usize>) {
        self.text.extend(self.lines[lines].concat());
    }

    fn section(&mut self, section: &Section, lines: Range<usize>) {
        let paths = self.application.paths_of(section);
        if self.still_serves(section, &paths) {
            self.written.extend(paths);
            return self.copy(lines);
        }
        let is_mode = |at: &usize| self.starts(*at, &MODE_STARTS);
        let modes: Vec<u8> = lines.filter(is_mode).flat_map(|at| self.lines[at]).copied().collect();
        let is_one_file = !section.header.is_rename && !section.header.is_copy;
        let git_header = section.header.is_git.then_some(if is_one_file { &modes[..] } else { &[] });
        for path in &paths {
            self.file(self.rebased.moves.get(path).unwrap_or(path), git_header);
        }
    }

    /// Together with the other sections for its files.
    fn still_serves(&self, section: &Section, paths: &[String]) -> bool {
        let shares_file = |other: &&Section| self.application.paths_of(other).iter().any(|own| paths.contains(own));
        let patch = &Patch { sections: self.application.patch.sections.iter().filter(shares_file).cloned().collect() };
        let kin = Application { patch, ..self.application };
        let wanted = |path: String| Some((path.clone(), self.rebased.changes.get(&path)?.clone()));
        let wanted: Changes = kin.paths().filter_map(wanted).collect();
        let is_needed = section.is_beyond_content() || !wanted.is_empty() && self.context == CONTEXTS[0];
        is_needed && self.new.tried_exactly(kin) == Some(wanted)
    }

    /// `git_header` holds the lines on its mode, if it is to have git's form.
    fn file(&mut self, path: &str, git_header: Option<&[u8]>) {
        let before = self.new.bytes(path);
        let changes_mode = before.is_some() && git_header.is_some_and(|modes| modes.starts_with(b"old mode"));
        let after = self.rebased.changes.get(path).cloned().or_else(|| changes_mode.then(|| before.clone()));
        let Some(after) = after.filter(|_| self.written.insert(path.into())) else { return };
        let (old, new) = if self.application.options.reverses { (after, before) } else { (before, after) };
        let (old_name, new_name) = (self.name("a/", path), self.name("b/", path));
        if let Some(modes) = git_header.filter(|_| !path.contains(' ')) {
            let fits = changes_mode || old.is_none() || new.is_none();
            self.text.extend(
                [format!("diff --git {old_name} {new_name}\n").as_bytes(), if fits { modes } else { b"" }].concat(),
            );
        }
        if old != new {
            let label = |side: &Option<_>, name: String| match side {
                None => "/dev/null".into(),
                // Without it GNU patch ends the name at its first blank.
                Some(_) if name.contains(' ') => name + "\t",
                Some(_) => name,
            };
            self.text.extend(format!("--- {}\n+++ {}\n", label(&old, old_name), label(&new, new_name)).bytes());
            self.hunks(old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        }
    }

    /// With as many folders before it as the recipe strips.
    fn name(&self, side: &str, path: &str) -> String {
        let inner = Path::new(path).strip_prefix(self.application.folder).unwrap_or(path.as_ref());
        format!("{}{}", side.repeat(self.application.options.strip.unwrap_or(1)), inner.display())
    }

    /// similar's own writer takes a lone CR for the end of a line.
    fn hunks(&mut self, old: &[u8], new: &[u8]) {
        let (old, new): (Vec<_>, Vec<_>) = (lines(old).collect(), lines(new).collect());
        let mut grown = 0isize;
        for group in group_diff_ops(capture_diff_slices(Algorithm::Patience, &old, &new), self.context) {
            let mut body: Vec<(u8, &[u8])> = Vec::new();
            for (tag, from, to) in group.iter().map(|op| op.as_tag_tuple()) {
                body.extend(old[from].iter().map(|line| (if tag == DiffTag::Equal { b' ' } else { b'-' }, *line)));
                body.extend(new[to].iter().filter(|_| tag != DiffTag::Equal).map(|line| (b'+', *line)));
            }
            let count = |without: u8| body.iter().filter(|(mark, _)| *mark != without).count();
            let start = group.iter().map(|op| op.old_range().start).min().unwrap_or(0);
            let range = |start: usize, count: usize| format!("{},{count}", start + usize::from(count > 0));
            let ranges = (range(start, count(b'+')), range(start.saturating_add_signed(grown), count(b'-')));
            grown += count(b'-').cast_signed() - count(b'+').cast_signed();
            self.text.extend(format!("@@ -{} +{} @@\n", ranges.0, ranges.1).bytes());
            for (mark, line) in body {
                let end: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
                self.text.extend([&[mark], line, end].concat());
            }
        }
    }
}
