//! The statements of Python, whose blocks are indented, and of Meson, whose blocks end in a keyword.

use super::{
    Block, Expr, Function, Statement,
    StatementKind::{self as Kind},
    Syntax, Value,
    lexer::Kind as TokenKind,
    parser::Parser,
};

const MESON_ENDS: [&str; 4] = ["elif", "else", "endif", "endforeach"];

impl Parser<'_> {
    pub fn file_of_statements(&mut self) -> Option<Block> {
        self.take_line_end();
        self.statements(0).filter(|_| self.token().kind == TokenKind::End)
    }

    /// How far the line after it is indented.
    fn take_line_end(&mut self) -> Option<usize> {
        let TokenKind::Line(indentation) = self.token().kind else { return None };
        self.advance();
        Some(indentation)
    }

    /// That of the next token, which starts its line.
    fn indentation(&self) -> usize {
        let before = &self.file.text[..self.token().span.start];
        before
            .bytes()
            .rev()
            .take_while(|byte| b" \t".contains(byte))
            .map(|byte| if byte == b'\t' { 8 } else { 1 })
            .sum()
    }

    fn statements(&mut self, indentation: usize) -> Option<Block> {
        let mut block = Vec::new();
        loop {
            let is_over = match self.syntax {
                Syntax::Python => self.indentation() < indentation,
                Syntax::Meson => MESON_ENDS.contains(&self.word()),
            };
            if is_over || self.token().kind == TokenKind::End {
                return Some(block);
            }
            self.nested(|parser| parser.statement(&mut block))?;
        }
    }

    fn body(&mut self) -> Option<Block> {
        if self.syntax == Syntax::Python {
            self.expect(":")?;
        }
        let mut block = Vec::new();
        match self.take_line_end() {
            Some(indentation) => self.statements(indentation.max(1)),
            None => self.simple_statements(&mut block).map(|()| block),
        }
    }

    /// Whether the statement at `indentation` goes on with this keyword.
    fn goes_on(&mut self, keyword: &str, indentation: usize) -> bool {
        (self.syntax == Syntax::Meson || self.indentation() == indentation) && self.take(keyword)
    }

    fn end(&mut self, keyword: &str) -> Option<()> {
        (self.syntax == Syntax::Python || self.take(keyword) && self.take_line_end().is_some()).then_some(())
    }

    fn statement(&mut self, block: &mut Block) -> Option<()> {
        let (start, indentation) = (self.token().span.start, self.indentation());
        self.take("async");
        let keywords = ["if", "for", "foreach", "while", "try", "with", "def", "class", "@"];
        let Some(keyword) = keywords.into_iter().find(|keyword| self.take(keyword)) else {
            return self.simple_statements(block);
        };
        match keyword {
            "if" => {
                block.push(self.branches(start, indentation)?);
                self.end("endif")
            }
            "for" | "foreach" | "while" => self.repetition(keyword, start, indentation, block),
            "try" => self.attempt(start, indentation, block),
            "with" => self.with(start, block),
            "@" => self.simple_statements(&mut Vec::new()),
            _ => {
                let (name, has_list) = (self.name()?, self.take("("));
                let parameters = if has_list && keyword == "def" { self.parameters(")")? } else { Vec::new() };
                let bases = if has_list && keyword == "class" { self.arguments()? } else { Vec::new() };
                if self.take("->") {
                    self.expression()?;
                }
                let (place, body) = (self.place(start), self.body()?);
                let kind = if keyword == "def" {
                    Kind::Define(name, Function { parameters, body }.into())
                } else {
                    Kind::Class(name, bases.into_iter().map(|base| base.value).collect(), body)
                };
                block.push(Statement { kind, place });
                Some(())
            }
        }
    }

    fn branches(&mut self, start: usize, indentation: usize) -> Option<Statement> {
        let condition = self.expression()?;
        let (place, then, next) = (self.place(start), self.body()?, self.token().span.start);
        let otherwise = match () {
            _ if self.goes_on("elif", indentation) => vec![self.nested(|parser| parser.branches(next, indentation))?],
            _ if self.goes_on("else", indentation) => self.body()?,
            _ => Vec::new(),
        };
        Some(Statement { kind: Kind::If(condition, then, otherwise), place })
    }

    fn repetition(&mut self, keyword: &str, start: usize, indentation: usize, block: &mut Block) -> Option<()> {
        let target = if keyword == "while" {
            Expr::NONE
        } else {
            self.target().filter(|_| self.take("in") || self.take(":"))?
        };
        let source = self.several(Self::expression)?;
        let (place, body) = (self.place(start), self.body()?);
        let kind = match (keyword, &target) {
            // One turn shows what it does.
            ("while", _) => {
                Kind::For(target, Expr::Choice([source, Expr::List(vec![Expr::UNKNOWN]), Expr::NONE].into()), body)
            }
            ("foreach", Expr::List(_)) => Kind::For(target, source.member("items").call([]), body),
            _ => Kind::For(target, source, body),
        };
        block.push(Statement { kind, place });
        if self.syntax == Syntax::Python && self.goes_on("else", indentation) {
            self.body()?;
        }
        self.end("endforeach")
    }

    /// The first handler takes every error.
    fn attempt(&mut self, start: usize, indentation: usize, block: &mut Block) -> Option<()> {
        let (place, body, mut handlers) = (self.place(start), self.body()?, Vec::new());
        while self.goes_on("except", indentation) {
            while self.word() != ":" && self.token().kind != TokenKind::End {
                self.advance();
            }
            handlers.push(self.body()?);
        }
        let rest = if self.goes_on("else", indentation) { self.body()? } else { Vec::new() };
        block.push(Statement {
            kind: Kind::Try { body, handler: handlers.into_iter().next().unwrap_or_default(), rest },
            place,
        });
        if self.goes_on("finally", indentation) {
            block.extend(self.body()?);
        }
        Some(())
    }

    fn with(&mut self, start: usize, block: &mut Block) -> Option<()> {
        while self.word() != ":" {
            let value = self.expression()?;
            let target = if self.take("as") { Expr::Name(self.name()?) } else { Expr::NONE };
            block.push(Statement { kind: Kind::Assign(target, value), place: self.place(start) });
            self.take(",");
        }
        block.extend(self.body()?);
        Some(())
    }

    fn simple_statements(&mut self, block: &mut Block) -> Option<()> {
        while self.take_line_end().is_none() {
            let start = self.token().span.start;
            let kinds = self.simple_statement()?;
            block.extend(kinds.into_iter().map(|kind| Statement { kind, place: self.place(start) }));
            (self.take(";") || matches!(self.token().kind, TokenKind::Line(_))).then_some(())?;
        }
        Some(())
    }

    fn simple_statement(&mut self) -> Option<Vec<Kind>> {
        let keywords = [
            "return", "yield", "raise", "assert", "import", "from", "global", "nonlocal", "del", "pass", "break",
            "continue",
        ];
        let is_keyword = |keyword: &&str| self.syntax == Syntax::Python || ["break", "continue"].contains(keyword);
        let keyword =
            keywords.into_iter().filter(is_keyword).find(|keyword| self.word() == *keyword).inspect(|_| self.advance());
        let mut operand = || if self.ends_expression() { Some(Expr::NONE) } else { self.several(Self::expression) };
        Some(vec![match keyword {
            None => return self.assignments(),
            Some("import" | "from") => return self.imports(keyword == Some("from")),
            Some("break") => Kind::Break,
            Some("continue") => Kind::Continue,
            Some("return") => Kind::Return(operand()?),
            Some("yield") => operand().map(|_| Kind::Return(Expr::UNKNOWN))?,
            Some("raise") => {
                let message = match operand()? {
                    Expr::Call(_, arguments) => {
                        arguments.into_iter().next().map_or(Expr::text(""), |first| first.value)
                    }
                    _ => Expr::text(""),
                };
                _ = self.take("from") && self.expression().is_some();
                Kind::Evaluate(Expr::foreign("raise").call([message]))
            }
            Some("assert") => {
                let (condition, message) = (
                    self.expression()?,
                    if self.take(",") { self.expression()? } else { Expr::text("an assertion fails") },
                );
                Kind::Evaluate(Expr::binary("or", condition, Expr::foreign("raise").call([message])))
            }
            Some("global") => match operand()? {
                Expr::Name(name) => Kind::Global(vec![name]),
                Expr::List(all) => Kind::Global(
                    all.into_iter()
                        .filter_map(|one| if let Expr::Name(name) = one { Some(name) } else { None })
                        .collect(),
                ),
                _ => return None,
            },
            Some(_) => return operand().map(|_| Vec::new()),
        }])
    }

    fn assignments(&mut self) -> Option<Vec<Kind>> {
        let mut sides = vec![self.several(Self::expression)?];
        if let Some(operator) =
            ["+", "-", "*", "/", "|", "&", "%", "//", "**"].into_iter().find(|own| self.take(&format!("{own}=")))
        {
            let (target, more) = (sides.pop()?, self.several(Self::expression)?);
            return Some(vec![Kind::Assign(target.clone(), Expr::binary(operator, target, more))]);
        }
        if self.take(":") {
            self.expression()?;
        }
        while self.take("=") {
            sides.push(self.several(Self::expression)?);
        }
        let value = sides.pop()?;
        let Some(first) = sides.first().cloned() else { return Some(vec![Kind::Evaluate(value)]) };
        let values = [value].into_iter().chain(std::iter::repeat(first));
        Some(sides.into_iter().zip(values).map(|(target, value)| Kind::Assign(target, value)).collect())
    }

    fn imports(&mut self, is_from: bool) -> Option<Vec<Kind>> {
        let module = if is_from { self.dotted_name().filter(|_| self.take("import"))? + "." } else { String::new() };
        let mut kinds = Vec::new();
        self.take("(");
        while !self.take("*") && !self.ends_expression() {
            let path = self.dotted_name().filter(|path| !path.is_empty())?;
            let top = path.split('.').next()?;
            let (name, path) = if self.take("as") { (self.name()?, path.as_str()) } else { (top.into(), top) };
            let import =
                Expr::Constant(Value::Foreign("__import__".into())).call([Expr::text(&format!("{module}{path}"))]);
            kinds.push(Kind::Assign(Expr::Name(name), import));
            self.take(",");
        }
        self.take(")");
        Some(kinds)
    }

    fn dotted_name(&mut self) -> Option<String> {
        while self.take(".") {}
        let mut parts = Vec::new();
        while self.word() != "import" && (parts.is_empty() || self.take(".")) {
            parts.push(self.name()?);
        }
        Some(parts.join("."))
    }
}
