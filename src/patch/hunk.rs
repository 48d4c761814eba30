//! Reads hunks: unified, context and normal.

use super::{Change, Hunk, Line, Malformed};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Unified,
    Context,
    Normal,
    /// A git header with no hunks.
    Bare,
}

pub(super) struct Lines<'a> {
    /// With their numbers. GNU patch drops comments, and a last line that does not end.
    lines: Vec<(usize, &'a [u8])>,
    next: usize,
    /// How far the hunks are indented, as in a mail that quotes them.
    pub indentation: usize,
    pub strips_cr: bool,
}

impl<'a> Lines<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let all = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
        let lines = all
            .filter(|(_, line)| !line.starts_with(b"#") && (line.ends_with(b"\n") || line.starts_with(b"\\")))
            .collect();
        Self { lines, next: 0, indentation: 0, strips_cr: false }
    }

    pub fn peek_raw(&self) -> Option<(usize, &'a [u8])> {
        self.lines.get(self.next).copied()
    }

    pub fn second_raw(&self) -> Option<&'a [u8]> {
        self.lines.get(self.next + 1).map(|(_, line)| *line)
    }

    pub fn skip(&mut self) {
        self.next += 1;
    }

    pub fn step_back(&mut self) {
        self.next = self.next.saturating_sub(1);
    }

    pub fn last_read(&self) -> usize {
        self.lines[..self.next.min(self.lines.len())].last().map_or(0, |(number, _)| *number)
    }

    fn number(&self) -> usize {
        self.lines.get(self.next).or(self.lines.last()).map_or(1, |(number, _)| *number)
    }

    fn peek(&self) -> Option<&'a [u8]> {
        let (_, line) = self.peek_raw()?;
        let indentation =
            line.iter().take(self.indentation).take_while(|byte| matches!(byte, b' ' | b'\t' | b'X')).count();
        Some(&line[indentation..])
    }

    fn peek_text(&self) -> Option<&'a str> {
        Some(self.peek()?.utf8_chunks().next()?.valid().trim_end())
    }

    fn fault<T>(&self, reason: &'static str) -> Result<T, Malformed> {
        Err(Malformed { line: self.number(), reason })
    }

    /// Takes the next line, less its first `marks` bytes. After the `last` of a side, a note may say that it has no end.
    fn take(&mut self, change: Change, marks: usize, is_last: bool) -> Line {
        let (number, line) = (self.number(), self.peek().unwrap_or(b" \n"));
        let mut text = line[marks.min(line.len().saturating_sub(1))..].to_vec();
        if self.strips_cr && text.ends_with(b"\r\n") {
            text.remove(text.len() - 2);
        }
        self.skip();
        if is_last && self.peek_raw().is_some_and(|(_, note)| note.starts_with(b"\\")) {
            text.pop();
            self.skip();
        }
        Line { change, text, number }
    }

    pub fn hunks(&mut self, form: Form) -> Result<Vec<Hunk>, Malformed> {
        let mut hunks = Vec::new();
        while let Some(first) = self.peek_text() {
            let line = self.number();
            let hunk = match form {
                Form::Unified if first.starts_with("@@ -") => self.unified(first)?,
                Form::Context if first.starts_with("********") => self.context()?,
                Form::Normal if first.starts_with(|c: char| c.is_ascii_digit()) => self.normal(first)?,
                _ => break,
            };
            if hunk.lines.iter().all(|line| line.change == Change::None) {
                return Err(Malformed { line, reason: "this hunk changes nothing" });
            }
            hunks.push(Hunk { line, ..hunk });
        }
        match hunks.is_empty() && form != Form::Bare {
            true => self.fault("this is not the start of a hunk"),
            false => Ok(hunks),
        }
    }

    fn unified(&mut self, first: &str) -> Result<Hunk, Malformed> {
        let range = |text: &str| {
            let (start, count) =
                text.trim_end_matches(' ').split_once(',').unwrap_or((text.trim_end_matches(' '), "1"));
            Some((usize::try_from(start.parse::<u32>().ok()?).ok()?, count.parse::<u32>().ok()?))
        };
        let ranges = first[4..]
            .split_once('@')
            .and_then(|(ranges, _)| ranges.split_once('+'))
            .and_then(|(old, new)| range(old).zip(range(new)));
        let Some(((old_start, mut old), (new_start, mut new))) = ranges else {
            return self.fault("this hunk's line numbers cannot be read");
        };
        // An empty side names the line before it.
        let mut hunk =
            Hunk { starts: (old_start + usize::from(old == 0), new_start + usize::from(new == 0)), ..Hunk::default() };
        self.skip();
        while old > 0 || new > 0 {
            // Mail programs drop blank lines at the end, and the blank that starts an empty or a tabbed line.
            let (change, marks) =
                match self.peek().map(|line| if line == b"\r\n" && self.strips_cr { b'\n' } else { line[0] }) {
                    None if new <= 3 => (Change::None, 1),
                    None => return self.fault("it ends in the middle of a hunk"),
                    Some(b' ' | b'=') => (Change::None, 1),
                    Some(b'\t' | b'\n') => (Change::None, 0),
                    Some(b'-') => (Change::Removed, 1),
                    Some(b'+') => (Change::Added, 1),
                    Some(_) => {
                        return self
                            .fault("the hunk has fewer lines than its header says, or this one lacks its first blank");
                    }
                };
            let (is_old, is_new) = (change != Change::Added, change != Change::Removed);
            let Some(left) = old.checked_sub(is_old.into()).zip(new.checked_sub(is_new.into())) else {
                return self.fault("the hunk's lines do not add up to the counts in its header");
            };
            (old, new) = left;
            hunk.lines.push(self.take(change, marks, (is_old && old == 0) || (is_new && new == 0)));
        }
        Ok(Hunk { uncounted: self.next_change(), ..hunk })
    }

    /// The first added or removed line, if only context lies before it. A header or a mail's signature is none.
    fn next_change(&self) -> Option<usize> {
        let rest = self.lines.get(self.next..).filter(|_| self.indentation == 0)?;
        let (number, line) = rest.iter().find(|(_, line)| !line.starts_with(b" "))?;
        let is_rule = [&b"--"[..], b"+++"].iter().any(|start| line.starts_with(start));
        // A blank line that goes with the rest makes no difference to a build.
        (matches!(line[0], b'+' | b'-') && !is_rule && line.trim_ascii().len() > 1).then_some(*number)
    }

    fn context(&mut self) -> Result<Hunk, Malformed> {
        self.skip();
        let (old_start, old) = self.context_side("*** ", b'-', Change::Removed)?;
        let (new_start, new) = self.context_side("--- ", b'+', Change::Added)?;
        // A side that has no changes is left out.
        let lines = if old.is_empty() || new.is_empty() { [old, new].concat() } else { self.interleaved(old, new)? };
        let start = |start: usize, other: Change| start + usize::from(lines.iter().all(|line| line.change == other));
        let starts = (start(old_start, Change::Added), start(new_start, Change::Removed));
        Ok(Hunk { starts, lines, ..Hunk::default() })
    }

    fn context_side(&mut self, opening: &str, mark: u8, change: Change) -> Result<(usize, Vec<Line>), Malformed> {
        let Some((start, end)) =
            self.peek_text().and_then(|line| line.strip_prefix(opening)?.split(' ').next()).and_then(first_and_last)
        else {
            return self.fault("this hunk's line numbers cannot be read");
        };
        self.skip();
        let (count, mut lines) = ((end + 1).saturating_sub(start.max(1)), Vec::new());
        while lines.len() < count {
            let change = match self.peek() {
                Some([b' ', b' ' | b'\t' | b'\n', ..]) => Change::None,
                Some([b'\n']) if !lines.is_empty() => Change::None,
                Some(&[first, b' ' | b'\t' | b'\n', ..]) if first == mark || first == b'!' => change,
                _ if lines.is_empty() => break,
                _ => return self.fault("the hunk has fewer lines than its header says"),
            };
            lines.push(self.take(change, 2, lines.len() + 1 == count));
        }
        Ok((start, lines))
    }

    fn interleaved(&self, old: Vec<Line>, new: Vec<Line>) -> Result<Vec<Line>, Malformed> {
        let (mut lines, mut new) = (Vec::new(), new.into_iter().peekable());
        for line in old {
            if line.change == Change::None {
                lines.extend(std::iter::from_fn(|| new.next_if(|line| line.change == Change::Added)));
                if new.next().is_none() {
                    return self.fault("the two halves of the hunk do not match");
                }
            }
            lines.push(line);
        }
        lines.extend(new.filter(|line| line.change == Change::Added));
        Ok(lines)
    }

    fn normal(&mut self, first: &str) -> Result<Hunk, Malformed> {
        let ranges =
            first.split_once(['a', 'c', 'd']).and_then(|(old, new)| first_and_last(old).zip(first_and_last(new)));
        let Some((old, new)) = ranges else { return self.fault("this hunk's line numbers cannot be read") };
        let (adds, deletes) = (first.contains('a'), first.contains('d'));
        let mut hunk = Hunk { starts: (old.0 + usize::from(adds), new.0 + usize::from(deletes)), ..Hunk::default() };
        self.skip();
        for ((start, end), mark, change, is_empty) in
            [(old, b'<', Change::Removed, adds), (new, b'>', Change::Added, deletes)]
        {
            for number in (start..=end).filter(|_| !is_empty) {
                if self.peek().is_none_or(|line| line[0] != mark) {
                    return self.fault("the hunk has fewer lines than its header says");
                }
                hunk.lines.push(self.take(change, 2, number == end));
            }
            if change == Change::Removed && !adds && !deletes {
                self.skip();
            }
        }
        Ok(hunk)
    }
}

fn first_and_last(range: &str) -> Option<(usize, usize)> {
    let (first, last) = range.split_once(',').unwrap_or((range, range));
    let number = |text: &str| usize::try_from(text.parse::<u32>().ok()?).ok();
    number(first).zip(number(last))
}
