//! A file cut down to its directives and its mentions.

use std::sync::Arc;

use super::{
    macros::Macro,
    mention::{Form, Mention},
    notable::Notable,
    token::{Token, tokens},
};
use crate::base::text::{SourceFile, Span};

/// In bytes. The arguments of a longer one are not counted.
const LONGEST_CALL: usize = 4096;

/// The words that say what a declaration is.
pub const KEYWORDS: [&str; 2] = ["template", "__global__"];

pub struct Outline {
    pub file: Arc<SourceFile>,
    pub items: Vec<Item>,
}

pub enum Item {
    If(Test),
    ElseIf(Test),
    EndIf,
    /// With what its body mentions.
    Define(Arc<str>, Arc<Macro>, Vec<Mention>),
    Undefine(Arc<str>),
    Include {
        name: String,
        is_quoted: bool,
        span: Span,
    },
    Once,
    Mention(Mention),
}

pub enum Test {
    Expression(Span),
    Defined(Arc<str>),
    Undefined(Arc<str>),
    Always,
}

/// What the declarations around a token make of it.
#[derive(Clone, Copy, Default)]
struct Context {
    is_template: bool,
    is_kernel: bool,
}

impl Outline {
    pub fn of(file: Arc<SourceFile>, notable: &Notable) -> Self {
        // Few files have a mention, and only that needs the tokens around it.
        let (mut code, mut unread) = (Vec::new(), tokens(&file.text));
        let (mut items, mut rest) = (Vec::new(), tokens(&file.text));
        let extends_library = notable.is_extended_by(&file.text);
        let fits = |word: &Token| {
            extends_library || notable.fits(word.text, &file.text[..word.start], &file.text[word.end()..])
        };
        // That of each open brace, and that of the declaration which is under way.
        let (mut open, mut context) = (Vec::new(), Context::default());
        while let Some(token) = rest.next() {
            match token.text {
                "#" if token.starts_line => {
                    let line: Vec<Token> = rest.clone().take_while(|token| !token.starts_line).collect();
                    rest.by_ref().take(line.len()).for_each(drop);
                    items.extend(directive(&line, &file.text, notable));
                }
                "{" => open.push(context),
                "}" | ";" => {
                    open.truncate(open.len().saturating_sub(usize::from(token.text == "}")));
                    context = open.last().copied().unwrap_or_default();
                }
                "template" => context.is_template = true,
                "__global__" => context.is_kernel = true,
                word if token.is_word() && notable.has(word) && fits(&token) => {
                    let reach = token.start + LONGEST_CALL;
                    while code.last().is_none_or(|last: &Token| last.start < reach) {
                        let Some(next) = unread.next() else { break };
                        code.push(next);
                    }
                    let index = code.partition_point(|other| other.start < token.start);
                    items.push(Item::Mention(mention(&code, index, context)))
                }
                _ => {}
            }
            rest.skip_filler(|word| notable.may_have(word));
        }
        Self { items, file: file.clone() }
    }

    /// All that it does, if that is only to include others.
    pub fn bare_includes(&self) -> Option<Vec<&str>> {
        self.items
            .iter()
            .map(|item| if let Item::Include { name, .. } = item { Some(name.as_str()) } else { None })
            .collect()
    }
}

fn mention(code: &[Token], index: usize, context: Context) -> Mention {
    let (token, form) = (code[index], Form::of(code, index));
    Mention {
        word: token.text.into(),
        span: token.start..token.end(),
        form,
        is_deferred: context.is_template,
        is_in_kernel: context.is_kernel,
    }
}

/// `line` starts after the `#`.
fn directive(line: &[Token], text: &str, notable: &Notable) -> Option<Item> {
    let (keyword, rest) = line.split_first()?;
    let name = || Arc::from(rest.first().map_or("", |token| token.text));
    Some(match keyword.text {
        "if" => Item::If(Test::of(rest)),
        "ifdef" => Item::If(Test::Defined(name())),
        "ifndef" => Item::If(Test::Undefined(name())),
        "elif" => Item::ElseIf(Test::of(rest)),
        "elifdef" => Item::ElseIf(Test::Defined(name())),
        "elifndef" => Item::ElseIf(Test::Undefined(name())),
        "else" => Item::ElseIf(Test::Always),
        "endif" => Item::EndIf,
        "define" => define(rest, text, notable)?,
        "undef" => Item::Undefine(name()),
        "include" => include(rest, text)?,
        "pragma" if &*name() == "once" => Item::Once,
        _ => return None,
    })
}

impl Test {
    fn of(condition: &[Token]) -> Self {
        match condition {
            [not, defined, name] | [not, defined, _, name, _]
                if (not.text, defined.text) == ("!", "defined") && name.is_word() =>
            {
                Self::Undefined(name.text.into())
            }
            _ => Self::Expression(span(condition)),
        }
    }
}

fn span(tokens: &[Token]) -> Span {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.end())
}

fn define(line: &[Token], text: &str, notable: &Notable) -> Option<Item> {
    let (name, rest) = line.split_first()?;
    let has_parameters = rest.first().is_some_and(|open| open.text == "(" && open.start == name.end());
    let (head, body) =
        rest.split_at(if has_parameters { rest.iter().position(|token| token.text == ")")? + 1 } else { 0 });
    let parameters =
        has_parameters.then(|| head.iter().filter(|token| token.is_word()).map(|token| token.text.into()).collect());
    let found = (0..body.len()).filter(|&index| body[index].is_word() && notable.has(body[index].text));
    let mentions = found.map(|index| mention(body, index, Context { is_template: true, is_kernel: false }));
    Some(Item::Define(name.text.into(), Macro { parameters, body: text[span(body)].into() }.into(), mentions.collect()))
}

fn include(line: &[Token], text: &str) -> Option<Item> {
    let whole = span(line);
    let (is_quoted, rest) = match text[whole.clone()].split_at_checked(1)? {
        ("\"", rest) => (true, rest),
        ("<", rest) => (false, rest),
        _ => return None,
    };
    let name = rest.split(['"', '>']).next()?;
    Some(Item::Include { name: name.into(), is_quoted, span: whole.start + 1..whole.start + 1 + name.len() })
}
