//! The preprocessor's tokens. Comments are dropped.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character.
    Text,
    Mark,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub start: usize,
    pub starts_line: bool,
}

#[derive(Clone)]
pub struct Tokens<'t> {
    text: &'t str,
    at: usize,
}

pub fn tokens(text: &str) -> Tokens<'_> {
    Tokens { text, at: 0 }
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = Token<'t>;

    #[inline]
    fn next(&mut self) -> Option<Token<'t>> {
        let starts_line = (self.at == 0) | self.skip_blanks();
        let (start, rest) = (self.at, &self.text[self.at..]);
        let (kind, length) = match *rest.as_bytes().first()? {
            b'0'..=b'9' => (Kind::Number, number(rest.as_bytes())),
            b'"' | b'\'' => (Kind::Text, quoted(rest)),
            byte if is_in_word(byte) => word(rest),
            _ => (Kind::Mark, mark(rest)),
        };
        self.at = self.text.ceil_char_boundary(start + length);
        Some(Token { kind, text: &self.text[start..self.at], start, starts_line })
    }
}

impl Tokens<'_> {
    /// Passes over most of a line: numbers, the words that `may_matter` rules out, and the marks that neither part
    /// statements nor start a string, a comment or a directive.
    pub fn skip_filler(&mut self, may_matter: impl Fn(&[u8]) -> bool) {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            let rest = &bytes[self.at..];
            self.at += match byte {
                b'0'..=b'9' => number(rest),
                _ if is_in_word(byte) => match rest.split_at(run(rest, is_in_word)) {
                    (_, [b'"', ..]) => return,
                    (word, _) if may_matter(word) => return,
                    (word, _) => word.len(),
                },
                b'\n' | b'\r' | b'#' | b'{' | b'}' | b';' | b'/' | b'\\' | b'"' | b'\'' => return,
                _ => 1,
            };
        }
    }

    /// Whether a line ended among them.
    fn skip_blanks(&mut self) -> bool {
        let mut has_line_end = false;
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += match rest {
                [b'\n', ..] => {
                    has_line_end = true;
                    1
                }
                [b' ' | b'\t' | b'\r' | 0x0b | 0x0c, ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'/', b'/', ..] => line_comment(&self.text[self.at..]),
                [b'/', b'*', ..] => block_comment(rest),
                _ => return has_line_end,
            };
        }
    }
}

fn number(text: &[u8]) -> usize {
    run(text, |byte| is_in_word(byte) || byte == b'.' || byte == b'\'')
}

fn mark(text: &str) -> usize {
    match text.as_bytes() {
        [first @ (b':' | b'&' | b'|' | b'=' | b'<' | b'>' | b'#'), second, ..] if first == second => 2,
        [b'!' | b'<' | b'>', b'=', ..] | [b'-', b'>', ..] => 2,
        _ => 1,
    }
}

fn is_in_word(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !belongs(byte)).unwrap_or(text.len())
}

fn block_comment(bytes: &[u8]) -> usize {
    let mut slashes = memchr::memchr_iter(b'/', bytes);
    slashes.find(|&at| at > 2 && bytes[at - 1] == b'*').map_or(bytes.len(), |at| at + 1)
}

/// A backslash at its end takes in the next line.
fn line_comment(text: &str) -> usize {
    let mut ends = memchr::memchr_iter(b'\n', text.as_bytes());
    ends.find(|&end| !text[..end].trim_end_matches('\r').ends_with('\\')).unwrap_or(text.len())
}

/// A quote that is never closed, as in the prose of an `#if 0`, ends with its line.
fn quoted(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' => return at,
            b'\\' => at += if text[at..].starts_with("\\\r\n") { 3 } else { 2 },
            _ if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

/// A name, or a raw string, which starts like one.
fn word(text: &str) -> (Kind, usize) {
    const LONGEST_DELIMITER: usize = 16;
    let length = run(text.as_bytes(), is_in_word);
    let (name, rest) = text.split_at(length);
    let is_raw = rest.starts_with('"') && matches!(name, "R" | "LR" | "uR" | "UR" | "u8R");
    let open = is_raw.then(|| rest.bytes().take(LONGEST_DELIMITER + 2).position(|byte| byte == b'(')).flatten();
    let Some(open) = open else { return (Kind::Word, length) };
    let close = format!("){}\"", &rest[1..open]);
    (Kind::Text, rest.find(&close).map_or(text.len(), |end| length + end + close.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_strings_hide_what_they_hold() {
        let text = "a /* b */ \"c\\\"d\" // e \\\n f\n R\"x(g)\" h)x\" 1'000 'i' it's\n j->k";
        let words: Vec<_> = tokens(text).filter(Token::is_word).map(|token| token.text).collect();
        assert_eq!(words, ["a", "it", "j", "k"]);
    }
}
