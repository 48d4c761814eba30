//! The expressions of Python and Meson.

use std::{rc::Rc, sync::Arc};

use super::{
    Argument, Block, Expr, Function, StatementKind, Value,
    lexer::{Kind, Token, tokens},
};
use crate::{
    base::text::SourceFile,
    lang::{Place, limits::DEEPEST},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Python,
    Meson,
}

/// Each of its functions gives `None` at the token that it cannot take.
pub(super) struct Parser<'a> {
    pub file: &'a Arc<SourceFile>,
    pub syntax: Syntax,
    /// What the tokens' spans are in: the file, or a hole of a template.
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    depth: usize,
}

/// From the loosest to the closest.
const LEVELS: [&[&str]; 7] = [
    &["or"],
    &["and"],
    &[],
    &["==", "!=", "<", "<=", ">", ">=", "in", "not", "is"],
    &["|", "^", "&", "<<", ">>"],
    &["+", "-"],
    &["*", "/", "//", "%", "**", "@"],
];
/// Operators or calls in a row. Each is a level of the tree.
const LONGEST_CHAIN: usize = 500;

pub fn parse(file: &Arc<SourceFile>, syntax: Syntax) -> Result<Block, Place> {
    let fault = |at| Place { file: file.clone(), span: at..at };
    let mut parser =
        Parser { file, syntax, text: &file.text, tokens: tokens(&file.text).map_err(fault)?, at: 0, depth: 0 };
    parser.file_of_statements().ok_or_else(|| fault(parser.token().span.start))
}

impl<'a> Parser<'a> {
    pub fn token(&self) -> &Token {
        &self.tokens[self.at.min(self.tokens.len() - 1)]
    }

    /// The name, the keyword or the operator that comes next.
    pub fn word(&self) -> &'a str {
        self.word_after(0)
    }

    pub fn word_after(&self, count: usize) -> &'a str {
        self.tokens
            .get(self.at + count)
            .filter(|token| token.kind == Kind::Word)
            .map_or("", |token| &self.text[token.span.clone()])
    }

    pub fn advance(&mut self) {
        self.at += 1;
    }

    pub fn take(&mut self, word: &str) -> bool {
        let is_there = self.word() == word;
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, word: &str) -> Option<()> {
        self.take(word).then_some(())
    }

    pub fn name(&mut self) -> Option<Rc<str>> {
        let word = Some(self.word()).filter(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'))?;
        self.advance();
        Some(word.into())
    }

    /// From `start` to the last token taken.
    pub fn place(&self, start: usize) -> Place {
        let end = self.tokens.get(self.at.saturating_sub(1)).map_or(start, |token| token.span.end);
        Place { file: self.file.clone(), span: start..end.max(start) }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let result = if self.depth > DEEPEST { None } else { read(self) };
        self.depth -= 1;
        result
    }

    pub fn ends_expression(&self) -> bool {
        matches!(self.token().kind, Kind::Line(_) | Kind::End)
            || [")", "]", "}", "=", ":", ";", "in"].contains(&self.word())
    }

    /// One, or several with commas as a list.
    pub fn several(&mut self, one: fn(&mut Self) -> Option<Expr>) -> Option<Expr> {
        let mut items = vec![one(self)?];
        if self.word() != "," {
            return items.pop();
        }
        while self.take(",") && !self.ends_expression() {
            items.push(one(self)?);
        }
        Some(Expr::List(items))
    }

    /// What a loop assigns to. It stops before `in`.
    pub fn target(&mut self) -> Option<Expr> {
        self.several(|parser| parser.binary(4))
    }

    pub fn expression(&mut self) -> Option<Expr> {
        self.nested(|parser| {
            if parser.take("lambda") {
                return parser.lambda();
            }
            let first = parser.binary(0)?;
            if parser.syntax == Syntax::Python && parser.take("if") {
                let condition = parser.binary(0)?;
                parser.expect("else")?;
                return Some(Expr::Choice([condition, first, parser.expression()?].into()));
            }
            if parser.take("?") {
                let then = parser.expression()?;
                parser.expect(":")?;
                return Some(Expr::Choice([first, then, parser.expression()?].into()));
            }
            if parser.take(":=") {
                let assignment = StatementKind::Assign(first.clone(), parser.expression()?);
                return Some(Expr::Block((vec![parser.statement_here(assignment)], first).into()));
            }
            Some(first)
        })
    }

    fn lambda(&mut self) -> Option<Expr> {
        let parameters = self.parameters(":")?;
        let body = StatementKind::Return(self.expression()?);
        Some(Expr::Constant(Value::Function(Function { parameters, body: vec![self.statement_here(body)] }.into())))
    }

    fn statement_here(&self, kind: StatementKind) -> super::Statement {
        let place = if std::ptr::eq(self.text, &*self.file.text) {
            self.place(self.token().span.start)
        } else {
            Place { file: self.file.clone(), span: 0..0 }
        };
        super::Statement { kind, place }
    }

    pub fn parameters(&mut self, end: &str) -> Option<Vec<(Rc<str>, Expr)>> {
        let mut parameters = Vec::new();
        while !self.take(end) {
            let stars = ["**", "*", "/"].into_iter().find(|stars| self.take(stars)).unwrap_or_default();
            if let Some(name) = self.name() {
                if end != ":" && self.take(":") {
                    self.expression()?;
                }
                parameters.push((
                    format!("{stars}{name}").into(),
                    if self.take("=") { self.expression()? } else { Expr::UNKNOWN },
                ));
            }
            (self.take(",") || self.word() == end).then_some(())?;
        }
        Some(parameters)
    }

    fn binary(&mut self, level: usize) -> Option<Expr> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        if operators.is_empty() && self.take("not") {
            return self.nested(|parser| parser.binary(level)).map(Expr::negated);
        }
        let (mut all, mut last) = (self.binary(level + 1)?, None);
        for _ in 0..LONGEST_CHAIN {
            let Some(first) = operators.iter().copied().find(|operator| self.take(operator)) else { return Some(all) };
            let operator = match first {
                "not" => self.expect("in").map(|()| "not in")?,
                "is" if self.take("not") => "is not",
                _ => first,
            };
            let right = self.binary(level + 1)?;
            // `a < b < c` compares each pair.
            all = match last.replace(right.clone()).filter(|_| operators.contains(&"<")) {
                Some(middle) => Expr::binary("and", all, Expr::binary(operator, middle, right)),
                None => Expr::binary(operator, all, right),
            };
        }
        None
    }

    fn unary(&mut self) -> Option<Expr> {
        let Some(sign) = ["-", "+", "~", "*", "await"].into_iter().find(|sign| self.take(sign)) else {
            return self.postfix();
        };
        let operand = self.nested(Self::unary)?;
        Some(if sign == "*" {
            Expr::Spread(operand.into())
        } else {
            Expr::binary(sign, Expr::Constant(Value::Number(0.0)), operand)
        })
    }

    fn postfix(&mut self) -> Option<Expr> {
        let mut owner = self.atom()?;
        for _ in 0..LONGEST_CHAIN {
            owner = match ["(", "[", "."].into_iter().find(|start| self.take(start)) {
                Some("(") => Expr::Call(owner.into(), self.arguments()?),
                Some("[") => self.subscript(owner)?,
                Some(_) => owner.member(&self.name()?),
                None => return Some(owner),
            };
        }
        None
    }

    pub fn arguments(&mut self) -> Option<Vec<Argument>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            let is_named = self.word_after(1) == if self.syntax == Syntax::Python { "=" } else { ":" };
            let name = if self.take("**") {
                Some("**".into())
            } else {
                is_named.then(|| self.name().inspect(|_| self.advance())).flatten()
            };
            let value = self.expression()?;
            arguments.push(Argument { name, value: self.comprehension(value)? });
            (self.take(",") || self.word() == ")").then_some(())?;
        }
        Some(arguments)
    }

    fn subscript(&mut self, owner: Expr) -> Option<Expr> {
        let mut bounds = Vec::new();
        while bounds.is_empty() || self.take(":") {
            bounds.push(if self.ends_expression() { Expr::NONE } else { self.several(Self::expression)? });
        }
        self.expect("]")?;
        Some(match &bounds[..] {
            [key] => Expr::Index(owner.into(), key.clone().into()),
            [from, to] => Expr::Slice([owner, from.clone(), to.clone()].into()),
            _ => Expr::UNKNOWN,
        })
    }

    /// `item` itself, unless `for` follows.
    fn comprehension(&mut self, item: Expr) -> Option<Expr> {
        if !self.take("for") {
            return Some(item);
        }
        let target = self.target()?;
        self.expect("in")?;
        let source = self.binary(0)?;
        let filter = if self.take("if") { self.binary(0)? } else { Expr::Constant(Value::Bool(true)) };
        let item = if self.word() == "for" {
            Expr::Spread(self.nested(|parser| parser.comprehension(item))?.into())
        } else {
            item
        };
        Some(Expr::Each([item, target, source, filter].into()))
    }

    fn atom(&mut self) -> Option<Expr> {
        if let Kind::Number(number) = self.token().kind {
            self.advance();
            return Some(Expr::Constant(Value::Number(number)));
        }
        let mut parts = Vec::new();
        while let Kind::Text { value, is_template } = self.token().kind.clone() {
            parts.push(if is_template { self.template(&value) } else { Expr::text(&value) });
            self.advance();
        }
        if !parts.is_empty() {
            return if parts.len() == 1 { parts.pop() } else { Some(Expr::Format(parts)) };
        }
        match ["(", "[", "{", "..."].into_iter().find(|start| self.take(start)) {
            Some("(") => self.sequence(")"),
            Some("[") => self.sequence("]"),
            Some("{") => self.table(),
            Some(_) => Some(Expr::UNKNOWN),
            None => Some(match &*self.name()? {
                "None" => Expr::NONE,
                "True" | "true" => Expr::Constant(Value::Bool(true)),
                "False" | "false" => Expr::Constant(Value::Bool(false)),
                name => Expr::Name(name.into()),
            }),
        }
    }

    fn sequence(&mut self, end: &str) -> Option<Expr> {
        let mut items = Vec::new();
        while !self.take(end) {
            let item = self.expression()?;
            if self.word() == "for" || end == ")" && items.is_empty() && self.word() == end {
                return self.comprehension(item).filter(|_| self.take(end));
            }
            items.push(item);
            (self.take(",") || self.word() == end).then_some(())?;
        }
        Some(Expr::List(items))
    }

    /// A set is read as a list.
    fn table(&mut self) -> Option<Expr> {
        let (mut entries, mut members) = (Vec::new(), Vec::new());
        while !self.take("}") {
            let key = if self.take("**") { Expr::NONE } else { self.expression()? };
            match matches!(key, Expr::Constant(Value::None)) && self.word() != ":" || self.take(":") {
                true => entries.push((key, self.expression()?)),
                false => members.push(self.comprehension(key)?),
            }
            if self.word() == "for" {
                return self.comprehension(Expr::NONE).filter(|_| self.take("}")).map(|_| Expr::UNKNOWN);
            }
            (self.take(",") || self.word() == "}").then_some(())?;
        }
        Some(match &members[..] {
            [] => Expr::Table(entries),
            [each @ Expr::Each(_)] => each.clone(),
            _ => Expr::List(members),
        })
    }

    fn template(&self, template: &str) -> Expr {
        if self.syntax == Syntax::Meson {
            return Expr::text(template).member("format").call([]);
        }
        let (template, mut parts) = (template.replace("{{", "\0").replace("}}", "\x01"), Vec::new());
        for (index, piece) in template.split(['{', '}']).enumerate() {
            let hole = || Parser { text: piece, tokens: tokens(piece).ok()?, at: 0, ..*self }.expression();
            parts.push(match index % 2 {
                0 => Expr::text(&piece.replace('\0', "{").replace('\x01', "}")),
                _ => hole().unwrap_or(Expr::UNKNOWN),
            });
        }
        Expr::Format(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A loop that takes no token would never end.
    #[test]
    fn every_short_run_of_tokens_is_read_to_its_end_or_refused() {
        let words = "x 1 'a' f'{' ( ) [ ] { } , : ; . * = @ ? \n import from as if else for foreach in while try except \
                     with def class lambda not";
        let words: Vec<&str> = words.split(' ').collect();
        let mut read = 0;
        for number in 0..words.len().pow(3) {
            let text = [0, 1, 2].map(|digit| words[number / words.len().pow(digit) % words.len()]).join(" ");
            let file = Arc::new(SourceFile::new("script", text));
            read += [Syntax::Python, Syntax::Meson].into_iter().filter(|&syntax| parse(&file, syntax).is_ok()).count();
        }
        assert!(read > 0);
        assert!(parse(&Arc::new(SourceFile::new("setup.py", "import import".into())), Syntax::Python).is_err());
    }
}
