//! Finds the next file's header among whatever else a patch holds.

use super::{
    Malformed,
    hunk::{Form, Lines},
};

#[derive(Debug, Clone, Default)]
pub struct Header {
    /// Where it starts in the patch.
    pub line: usize,
    pub old: Side,
    pub new: Side,
    /// From an `Index:` line, which counts only without the others.
    index: Option<String>,
    pub is_git: bool,
    has_origin: bool,
    pub is_rename: bool,
    pub is_copy: bool,
    pub is_link: bool,
    pub changes_mode: bool,
    pub has_cr: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Side {
    /// `None` for /dev/null.
    pub name: Option<String>,
    /// Whether the header says that there is no such file: by /dev/null, the year 1970, or git's words.
    pub is_absent: bool,
}

impl Header {
    /// Leaves `lines` at the first hunk.
    pub(super) fn read(lines: &mut Lines) -> Result<Option<(Self, Form)>, Malformed> {
        let (mut header, mut has_name, mut is_extended) = (Self::default(), false, false);
        let (mut starred, mut command) = (None, None);
        while let Some((number, raw)) = lines.peek_raw() {
            let indentation = raw.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'X')).count();
            let text = String::from_utf8_lossy(&raw[indentation..raw.len().min(indentation + LONGEST_LINE)]);
            let line = text.trim_end_matches(['\r', '\n']);
            let after = |start: &str| line.strip_prefix(start);
            let form = match () {
                () if line.starts_with("@@ -") => Some(Form::Unified),
                () if line.starts_with("********")
                    && lines.second_raw().is_some_and(|next| next.trim_ascii_start().starts_with(b"*** ")) =>
                {
                    Some(Form::Context)
                }
                () if line.starts_with("diff --git ") && is_extended => Some(Form::Bare),
                () => None,
            };
            if let Some(form) = form.filter(|_| has_name) {
                if form == Form::Context {
                    header.new = std::mem::replace(&mut header.old, starred.unwrap_or_default());
                    header.has_cr = raw.ends_with(b"\r\n");
                }
                lines.indentation = if form == Form::Bare { 0 } else { indentation };
                return Ok(Some((header, form)));
            }
            let named = (has_name, header.line);
            (has_name, header.line) = (true, if has_name && header.is_git { header.line } else { number });
            if let Some(names) = after("diff --git ") {
                let (old, new) = git_names(names);
                header = Self { line: number, old, new, is_git: true, ..Self::default() };
            } else if let Some(name) = after("--- ") {
                header.old.update(Side::parse(name));
            } else if let Some(name) = after("+++ ") {
                header.new.update(Side::parse(name));
                header.has_cr = raw.ends_with(b"\r\n");
            } else if let Some(name) = after("*** ") {
                starred = Some(Side::parse(name));
            } else if let Some(name) = after("Index:") {
                header.index = Side::parse(name).name;
            } else {
                (has_name, header.line) = named;
                is_extended |= header.is_git && header.read_git_line(line);
                let refusal = match line {
                    "GIT binary patch" if header.is_git => {
                        Some((number, "it holds a git binary diff, which GNU patch cannot apply"))
                    }
                    "." => command.map(|line| (line, "it is an ed script, which would be run as a program")),
                    _ if line.starts_with("< ") || line.starts_with("> ") => {
                        command.filter(|&line| line + 1 == number && has_name).map(|_| (number, ""))
                    }
                    _ => None,
                };
                match refusal {
                    Some((_, "")) => {
                        lines.step_back();
                        return Ok(Some((header, Form::Normal)));
                    }
                    Some((line, reason)) => return Err(Malformed { line, reason }),
                    None => command = if is_command(line) { Some(number) } else { command },
                }
            }
            lines.skip();
        }
        Ok(is_extended.then_some((header, Form::Bare)))
    }

    /// Whether it is one of the lines that make a change even without hunks.
    fn read_git_line(&mut self, line: &str) -> bool {
        let starts = |start: &str| line.starts_with(start);
        self.old.is_absent |= starts("new file mode ");
        self.new.is_absent |= starts("deleted file mode ");
        self.changes_mode |= starts("new mode ");
        self.is_rename |= starts("rename to ") && self.has_origin;
        self.is_copy |= starts("copy to ") && self.has_origin;
        self.has_origin |= starts("rename from ") || starts("copy from ");
        let is_extended =
            ["index ", "old mode ", "new mode ", "new file mode ", "deleted file mode ", "rename ", "copy "]
                .into_iter()
                .any(starts);
        self.is_link |= is_extended && line.ends_with(" 120000");
        is_extended
    }

    /// The old name, the new one and the index's, less their first folders.
    pub fn names(&self, strip: Option<usize>) -> [Option<String>; 3] {
        let stripped = |name: &Option<String>| {
            let mut rest = name.as_deref()?;
            for _ in 0..strip.unwrap_or(rest.matches('/').count()) {
                match rest.split_once('/') {
                    Some((_, tail)) => rest = tail.trim_start_matches('/'),
                    None if strip.is_some() => return None,
                    None => break,
                }
            }
            Some(rest.to_owned()).filter(|rest| !rest.is_empty())
        };
        let (old, new) = (stripped(&self.old.name), stripped(&self.new.name));
        let index = stripped(&self.index).filter(|_| old.is_none() && new.is_none());
        [old, new, index]
    }
}

const LONGEST_LINE: usize = 10_000;

/// Whether a name leads out of the folder that is being patched.
pub fn is_unsafe(name: &str) -> bool {
    name.starts_with('/') || name.split('/').any(|part| part == "..")
}

impl Side {
    /// A name ends at a blank, or at the tab if the line has one.
    fn parse(text: &str) -> Self {
        let text = text.trim_start();
        let (name, time) = unquoted(text).unwrap_or_else(|| {
            let (name, time) = text.split_once('\t').or(text.split_once(' ')).unwrap_or((text, ""));
            (name.trim_end().to_owned(), time)
        });
        let is_epoch = ["1970-01-01 ", "1969-12-31 ", "Thu Jan  1 ", "Wed Dec 31 "]
            .iter()
            .any(|day| time.trim_start().starts_with(day))
            && (time.contains("1970") || time.contains("1969"));
        let is_null = name == "/dev/null";
        Self { name: Some(name).filter(|_| !is_null), is_absent: is_null || is_epoch }
    }

    /// git's `/dev/null` leaves the name from its `diff` line in place.
    fn update(&mut self, new: Self) {
        *self = Self { name: new.name.or(self.name.take().filter(|_| self.is_absent)), is_absent: new.is_absent };
    }
}

fn git_names(text: &str) -> (Side, Side) {
    let word = |text: &'_ str| -> Option<(String, usize)> {
        let (name, rest) =
            unquoted(text).or_else(|| text.split(' ').next().map(|name| (name.to_owned(), &text[name.len()..])))?;
        Some((name, text.len() - rest.trim_start().len()))
    };
    let names = word(text)
        .and_then(|(old, at)| word(&text[at..]).filter(|(_, end)| at + end == text.len()).map(|(new, _)| (old, new)));
    let side = |name| Side { name, is_absent: false };
    let (old, new) = names.unzip();
    (side(old), side(new))
}

/// A name in C's quotes, and what follows it.
fn unquoted(text: &str) -> Option<(String, &str)> {
    let (mut name, mut rest) = (Vec::new(), text.strip_prefix('"')?.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'"', ..] => {
                return Some((String::from_utf8_lossy(&name).into_owned(), &text[text.len() - rest.len() + 1..]));
            }
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return None,
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// `3a`, `2,4c5` and their like start a change in an ed script or a normal diff.
fn is_command(line: &str) -> bool {
    let is_range = |range: &str| range.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
    line.starts_with(|c: char| c.is_ascii_digit())
        && line.split_once(['a', 'c', 'd']).is_some_and(|(old, new)| is_range(old) && is_range(new))
}
