//! A word of the code that some toolkit or some GPU lacks, and the form that it stands in.

use super::{
    declarations::{is_declared_at, text_at, type_of},
    macros::arguments,
    token::{Kind, Token},
};
use crate::base::text::Span;

#[derive(Debug, Clone)]
pub struct Mention {
    pub word: String,
    pub span: Span,
    pub form: Form,
    /// The compiler looks at much of a template, and at all of a macro, only where it is used.
    pub is_deferred: bool,
    pub is_in_kernel: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// A whole argument of a macro, which may only make a string of it.
    MacroArgument,
    /// The project's own.
    Declaration,
    /// `None` if its arguments cannot be counted.
    Call(Option<Vec<Argument>>),
    /// Before a `<`.
    Template,
    /// Before a `::`.
    Namespace,
    /// After this namespace.
    Scoped(String),
    Member(Receiver),
}

/// What stands before the `.` or the `->`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Receiver {
    Typed(String),
    /// A variable that is declared elsewhere, or with `auto`.
    Named(String),
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    Integer,
    Other,
}

impl Form {
    /// Of the word at `index`.
    pub fn of(code: &[Token], index: usize) -> Self {
        let back = |steps: usize| text_at(code, index.checked_sub(steps));
        let is_scoped = index >= 2 && code[index - 2].is_word() && back(2) != "return";
        match (back(1), text_at(code, Some(index + 1))) {
            (_, "::") => Self::Namespace,
            ("." | "->", _) => Self::Member(Receiver::before(code, index - 1)),
            ("::", _) if is_scoped => Self::Scoped(back(2).into()),
            _ if is_declared_at(code, index) => Self::Declaration,
            (_, "(") => Self::Call(Argument::all(code, index + 1)),
            (_, "<") => Self::Template,
            ("(" | ",", ")" | ",") if is_in_macro_call(code, index) => Self::MacroArgument,
            _ => Self::Plain,
        }
    }
}

/// By custom, a macro's name has no small letters.
fn is_in_macro_call(code: &[Token], index: usize) -> bool {
    const MOST_TOKENS: usize = 100;
    let mut depth = 0;
    let open = (index.saturating_sub(MOST_TOKENS)..index).rfind(|&at| {
        depth += i32::from(code[at].text == ")") - i32::from(code[at].text == "(");
        depth < 0
    });
    let callee = open.and_then(|open| code.get(open.checked_sub(1)?));
    callee.is_some_and(|name| name.is_word() && !name.text.contains(char::is_lowercase))
}

impl Receiver {
    fn before(code: &[Token], dot: usize) -> Self {
        const LONGEST_INDEX: usize = 20;
        let end = match text_at(code, dot.checked_sub(1)) {
            "]" => (dot.saturating_sub(LONGEST_INDEX)..dot).rfind(|&at| code[at].text == "["),
            _ => Some(dot),
        };
        let Some(name) = end.and_then(|end| end.checked_sub(1)).filter(|&at| code[at].is_word()) else {
            return Self::Other;
        };
        match type_of(code, name) {
            Some("auto") | None => Self::Named(code[name].text.into()),
            Some(own) => Self::Typed(own.into()),
        }
    }
}

impl Argument {
    fn all(code: &[Token], open: usize) -> Option<Vec<Self>> {
        let list = arguments(&mut &code[open..])?;
        // A template's commas part no arguments, and a pack or a directive may stand for any number.
        let hides_count = |token: &Token| ["<", "#", "__VA_ARGS__"].contains(&token.text);
        let is_unclear = |argument: &&[Token]| {
            let is_cast = argument.first().is_some_and(|token| token.text.ends_with("_cast"));
            let is_pack = argument.last().is_some_and(|token| token.text == ".");
            is_pack || !is_cast && argument.iter().any(hides_count)
        };
        let has_open_cast = |argument: &&[Token]| {
            argument.iter().any(|token| token.text == "<") && argument.iter().all(|token| !token.text.starts_with('>'))
        };
        if list.iter().any(|argument| is_unclear(argument) || has_open_cast(argument)) {
            return None;
        }
        Some(list.iter().map(|argument| Self::of(argument, code)).collect())
    }

    fn of(argument: &[Token], code: &[Token]) -> Self {
        let is_integer = match argument {
            [token] if token.is_word() => {
                let index = code.partition_point(|other| other.start < token.start);
                token.text.ends_with("DeviceId")
                    || matches!(type_of(code, index), Some("int" | "unsigned" | "CUdevice"))
            }
            [token] => token.kind == Kind::Number,
            _ => false,
        };
        if is_integer { Self::Integer } else { Self::Other }
    }
}
