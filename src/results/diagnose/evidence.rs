//! The log's own lines around a message.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::passage::without_colours;
use crate::{
    base::text,
    report::{self, Excerpt, Finding, Location},
};

/// Of a longer line, so much is shown before the message and after it.
const BEFORE: usize = 250;
const AFTER: usize = 350;

#[derive(Debug, Clone)]
pub struct Evidence {
    line: usize,
    column: usize,
    excerpt: Excerpt,
    /// The derivation that printed it, by the name that `nix build -L` puts before each line.
    pub builder: Option<String>,
}

/// Where a block of the log starts.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub offset: usize,
    line: usize,
    /// The bytes of that line that came before.
    column: usize,
    line_end: u8,
}

impl Position {
    /// A progress line ends in a carriage return too, so those count only in a log that has nothing else.
    pub fn start_of(block: &[u8]) -> Self {
        let line_end = if block.contains(&b'\n') || !block.contains(&b'\r') { b'\n' } else { b'\r' };
        Self { offset: 0, line: 1, column: 0, line_end }
    }

    pub fn after(self, bytes: &[u8]) -> Self {
        let line = self.line + memchr::memchr_iter(self.line_end, bytes).count();
        let last_end = (line > self.line).then(|| memchr::memrchr(self.line_end, bytes)).flatten();
        let column = last_end.map_or(self.column + bytes.len(), |at| bytes.len() - at - 1);
        Self { offset: self.offset + bytes.len(), line, column, ..self }
    }
}

impl Evidence {
    pub fn of(block: &[u8], start: Position, mut span: Range<usize>) -> Self {
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        span.end += block[span.end..].iter().take(3).take_while(|&&byte| byte & 0xC0 == 0x80).count();
        let before = &block[span.start.saturating_sub(BEFORE)..span.start];
        let before = before.rsplit(is_line_end).next().unwrap_or_default();
        let after = &block[span.end..block.len().min(span.end + AFTER)];
        let after = after.split(is_line_end).next().unwrap_or_default();
        let cut = |is_cut: bool| if is_cut { "…" } else { "" };
        let head = cut(before.len() == BEFORE).to_owned() + &without_colours(before);
        let message = without_colours(&block[span.clone()]).replace("\r\n", "\n").replace('\r', "\n");
        let line = format!("{head}{message}{}{}", without_colours(after), cut(after.len() == AFTER));
        let Position { line: number, column, .. } = start.after(&block[..span.start]);
        let column = if column == before.len() { head.chars().count() } else { column };
        Self {
            builder: builder_at(block, span.start),
            line: number,
            column: column + 1,
            excerpt: Excerpt { line, span: head.len()..head.len() + message.len() },
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether it is about a source file that lies right in a temporary folder, as a setup.py's probes do.
    pub fn is_of_probe(&self) -> bool {
        static PROBE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"/tmp[a-z0-9_]{6,8}/\w+\.(?:c|cc|cpp|cu)[:(]").expect("it is valid"));
        PROBE.is_match(self.excerpt.line.as_bytes())
    }

    pub fn attached_to(&self, finding: Finding) -> Finding {
        let start = text::Position { line: self.line, column: self.column };
        let length = self.excerpt.line[self.excerpt.span.clone()].chars().count();
        let range = report::Range { start, end: text::Position { column: start.column + length, ..start } };
        Finding {
            location: Location { path: None, range: Some(range) },
            evidence: Some(self.excerpt.line.clone()),
            excerpt: Some(self.excerpt.clone()),
            ..finding
        }
    }
}

/// The name before the line that `at` is in. A CI service's time may come before that.
pub fn builder_at(block: &[u8], at: usize) -> Option<String> {
    const LONGEST_LINE: usize = 4 << 10;
    const LONGEST_PREFIX: usize = 160;
    static PREFIX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^(?:\S+Z )?([A-Za-z][\w.+-]{0,99})> ").expect("it is valid"));
    let before = &block[at.saturating_sub(LONGEST_LINE)..at];
    let line = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
    let start = without_colours(&line[..line.len().min(LONGEST_PREFIX)]);
    Some(String::from_utf8_lossy(&PREFIX.captures(start.as_bytes())?[1]).into_owned())
}
