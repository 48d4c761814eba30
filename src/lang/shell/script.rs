//! Parsed bash, with the way back from each word to where it was written.

use std::sync::Arc;

use brush_parser::{ParseError, ParserOptions, SourceSpan, Token, ast};

use super::shelf::{Shelf, only_function};
use crate::{
    base::text::{SourceFile, Span},
    lang::{
        Condition, Kind, Place, Text, Unreadable,
        limits::{DEEPEST, MOST_BASH_TOKENS, unless_it_panics},
    },
    report::Why,
};

/// brush-parser backtracks over `$(`, `${` and `(`, in time that multiplies with each level.
const DEEPEST_BRACKETS: usize = 8;

pub struct Script {
    text: String,
    /// What `text` was made of: a file, or the pieces of a Nix string.
    origin: Text,
    pub program: ast::Program,
    /// In characters, as brush-parser counts. It gives the elements of an array no span of their own.
    words: Box<[Span]>,
    /// After each character that is not ASCII: how many characters, and how many bytes, have gone by.
    wide: Vec<(usize, usize)>,
    pub(super) shelf: Shelf,
}

/// A word, or a part of one, before expansion.
#[derive(Clone, Copy)]
pub struct Raw<'a> {
    pub text: &'a str,
    script: &'a Script,
    start: usize,
    end: usize,
    /// The tokenizer drops line continuations and comments, and brace expansion makes new text.
    is_as_written: bool,
}

impl Script {
    pub fn parse(origin: Text) -> Result<Self, Unreadable> {
        Self::parse_with(origin, |_, tokens| tokens)
    }

    /// For one that is kept long, and of whose functions few are called.
    pub fn parse_library(origin: Text) -> Result<Self, Unreadable> {
        Self::parse_with(origin, Shelf::take_from)
    }

    fn parse_with(origin: Text, shelve: fn(&mut Shelf, Vec<Token>) -> Vec<Token>) -> Result<Self, Unreadable> {
        let text = origin.flat();
        let wide = if text.is_ascii() { Vec::new() } else { wide_characters(&text) };
        let program = ast::Program { complete_commands: Vec::new() };
        let mut script = Self { text, origin, program, words: Box::default(), wide, shelf: Shelf::default() };
        let operators = || script.text.bytes().filter(|byte| b";|&$(<>\n'\"\\".contains(byte)).count();
        if script.text.len() > MOST_BASH_TOKENS
            && script.text.split_ascii_whitespace().count() + operators() > MOST_BASH_TOKENS
        {
            return Err(Unreadable::too_long(MOST_BASH_TOKENS));
        }
        check_expansion_depth(&script.text)?;
        let options = ParserOptions::default();
        let crashed = || Unreadable::past_limit("the bash parser gave up on it");
        let tokenize = |text: &str| {
            unless_it_panics(|| brush_parser::uncached_tokenize_str(text, &options.tokenizer_options()))
                .ok_or_else(crashed)
        };
        let tokens = match tokenize(&script.text)? {
            Ok(tokens) => tokens,
            Err(error) => tokenize(&without_quotes_in_comments(&script.text))?
                .map_err(|_| script.fault(error.to_string(), usize::MAX))?,
        };
        let tokens = without_line_breaks_in_tests(tokens);
        check_block_depth(&tokens)?;
        let tokens = shelve(&mut script.shelf, tokens);
        script.program = match unless_it_panics(|| brush_parser::parse_tokens(&tokens, &options)).ok_or_else(crashed)? {
            Ok(program) => program,
            Err(ParseError::ParsingNear(position)) => return Err(script.fault("syntax error".into(), position.index)),
            Err(error) => return Err(script.fault(error.to_string(), usize::MAX)),
        };
        let words = tokens.iter().filter(|token| matches!(token, Token::Word(..)));
        script.words = words.map(|token| characters(token.location())).collect();
        script.words.sort_by_key(|span| span.start);
        Ok(script)
    }

    /// With the script that it is part of.
    pub fn body_of<'a>(
        &'a self,
        function: &'a ast::FunctionDefinition,
    ) -> Option<(&'a Self, &'a ast::CompoundCommand)> {
        let Some(shelved) = self.shelf.get(function) else { return Some((self, &function.body.0)) };
        let text = || self.origin.slice(self.offset(shelved.characters.start)..self.offset(shelved.characters.end));
        let script = shelved.script.get_or_init(|| Self::parse(text()).ok()).as_ref()?;
        Some((script, &only_function(&script.program)?.body.0))
    }

    pub fn file(&self) -> Option<Arc<SourceFile>> {
        self.origin.place().map(|place| place.file.clone())
    }

    fn fault(&self, reason: String, character: usize) -> Unreadable {
        let last = self.text.floor_char_boundary(self.text.trim_end().len().saturating_sub(1));
        let start = self.offset(character).min(last);
        Unreadable::faulty(reason, self.place(start..self.text.ceil_char_boundary(start + 1)))
    }

    fn offset(&self, character: usize) -> usize {
        let before = &self.wide[..self.wide.partition_point(|(characters, _)| *characters <= character)];
        let (characters, bytes) = before.last().copied().unwrap_or_default();
        bytes.saturating_add(character - characters).min(self.text.len())
    }

    pub fn word<'a>(&'a self, word: &'a ast::Word) -> Raw<'a> {
        self.locate(&word.value, word.loc.as_ref().map_or(0..0, characters))
    }

    /// `text`, which ends the word at `span`.
    pub fn within<'a>(&'a self, text: &'a str, span: &SourceSpan) -> Raw<'a> {
        self.locate(text, characters(span))
    }

    pub fn span(&self, span: &SourceSpan) -> Option<Place> {
        let (start, end) = (self.offset(span.start.index), self.offset(span.end.index));
        let blanks = self.text.get(start..end)?.find(|c: char| !c.is_whitespace() && c != '\\')?;
        self.place(start + blanks..end)
    }

    /// The element at `index` of the array that is assigned at `span`.
    pub fn element<'a>(&'a self, text: &'a str, span: &SourceSpan, index: usize) -> Raw<'a> {
        let name = self.words.partition_point(|word| word.start < span.start.index);
        self.locate(text, self.words.get(name + 1 + index).cloned().unwrap_or_else(|| characters(span)))
    }

    fn locate<'a>(&'a self, text: &'a str, characters: Span) -> Raw<'a> {
        let (start, end) = (self.offset(characters.start), self.offset(characters.end));
        let source = self.text.get(start..end).unwrap_or_default();
        let found = if source.ends_with(text) { Some(source.len() - text.len()) } else { source.find(text) };
        match found {
            Some(at) => {
                Raw { text, script: self, start: start + at, end: start + at + text.len(), is_as_written: true }
            }
            None => Raw { text, script: self, start, end, is_as_written: false },
        }
    }

    fn place(&self, range: Span) -> Option<Place> {
        if let [only] = self.origin.pieces()
            && let Some(place) = only.place.as_ref().filter(|place| place.span.len() == self.text.len())
        {
            return Some(place.with(place.span.start + range.start..place.span.start + range.end));
        }
        let part = self.origin.slice(range);
        let first = part.place()?;
        let later = part.pieces().iter().filter_map(|piece| piece.place.as_ref());
        let end = later.filter(|place| place.is_in(&first.file)).map(|place| place.span.end).next_back()?;
        Some(first.with(first.span.start..end.max(first.span.end)))
    }
}

impl<'a> Raw<'a> {
    pub fn part(self, range: Span) -> Self {
        let text = self.text.get(range.clone()).unwrap_or_default();
        match self.is_as_written {
            true => Self { text, start: self.start + range.start, end: self.start + range.start + text.len(), ..self },
            false => Self { text, ..self },
        }
    }

    /// `text`, which was made from this or is near its end.
    pub fn derived<'b>(self, text: &'b str) -> Raw<'b>
    where
        'a: 'b,
    {
        match self.text.rfind(text) {
            Some(start) => self.part(start..start + text.len()),
            None => Raw { text, is_as_written: false, ..self },
        }
    }

    /// The text itself, unexpanded.
    pub fn literal(self) -> Text {
        let written = self.script.origin.slice(self.start..self.end);
        match (self.is_as_written, written.is_known()) {
            (true, _) => written,
            (false, true) => Text::new(self.text, Kind::Known, written.place().cloned()),
            (false, false) => Text::unknown(Why::Outside, self.text).at(written.place()),
        }
    }

    /// When this is part of the script: in Nix, the pieces of one have conditions of their own.
    pub fn guard(self) -> Condition {
        match self.script.origin.pieces() {
            [only] => only.when.clone(),
            _ => {
                let written = self.script.origin.slice(self.start..self.end);
                Condition::any(written.pieces().iter().map(|piece| piece.when.clone()))
            }
        }
    }

    pub fn place(self) -> Option<Place> {
        self.script.place(self.start..self.end)
    }
}

fn wide_characters(text: &str) -> Vec<(usize, usize)> {
    let wide = text.char_indices().enumerate().filter(|(_, (_, c))| !c.is_ascii());
    wide.map(|(index, (offset, c))| (index + 1, offset + c.len_utf8())).collect()
}

fn characters(span: &SourceSpan) -> Span {
    span.start.index..span.end.index
}

/// Inside `"$( )"`, brush-parser takes a comment's apostrophe for a quote. Each character keeps its place.
fn without_quotes_in_comments(text: &str) -> String {
    let blanked = |line: &str| match line.trim_start().starts_with('#') {
        true => line.replace(['\'', '"', '`'], " "),
        false => line.into(),
    };
    text.split_inclusive('\n').map(blanked).collect()
}

/// bash takes them anywhere between `[[` and `]]`, and brush-parser only after an operator.
fn without_line_breaks_in_tests(mut tokens: Vec<Token>) -> Vec<Token> {
    let (mut is_inside, mut starts_command) = (false, true);
    tokens.retain(|token| {
        let text = token.to_str();
        is_inside = (is_inside || (starts_command && text == "[[")) && text != "]]";
        starts_command = precedes_command(token);
        !(is_inside && text == "\n")
    });
    tokens
}

fn precedes_command(token: &Token) -> bool {
    matches!(token, Token::Operator(..))
        || matches!(
            token.to_str(),
            "{" | "if" | "while" | "until" | "then" | "else" | "elif" | "do" | "!" | "coproc" | "time"
        )
}

fn check_expansion_depth(text: &str) -> Result<(), Unreadable> {
    let mut depth = 0usize;
    for pair in text.as_bytes().windows(2) {
        match pair {
            [b'$', b'(' | b'{' | b'['] => depth += 1,
            [_, b')' | b'}' | b']'] => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST_BRACKETS {
            return Err(Unreadable::too_deep(DEEPEST_BRACKETS));
        }
    }
    Ok(())
}

fn check_block_depth(tokens: &[Token]) -> Result<(), Unreadable> {
    let (mut blocks, mut brackets, mut starts_command) = (0usize, 0usize, true);
    let mut negations = 0;
    for token in tokens {
        let text = token.to_str();
        negations = if text == "!" { negations + 1 } else { 0 };
        match (token, text) {
            (Token::Operator(..), "(") => brackets += 1,
            (Token::Operator(..), ")") => brackets = brackets.saturating_sub(1),
            (_, "{" | "if" | "case" | "for" | "while" | "until" | "coproc") if starts_command => blocks += 1,
            (_, "}" | "fi" | "esac" | "done") if starts_command => blocks = blocks.saturating_sub(1),
            _ => {}
        }
        starts_command = precedes_command(token);
        if brackets > DEEPEST_BRACKETS {
            return Err(Unreadable::too_deep(DEEPEST_BRACKETS));
        }
        if blocks + negations > DEEPEST {
            return Err(Unreadable::too_deep(DEEPEST));
        }
    }
    Ok(())
}
