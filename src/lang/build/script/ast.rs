//! What the three languages are read into.

use std::rc::Rc;

use super::Value;
use crate::lang::Place;

pub type Block = Vec<Statement>;

#[derive(Clone)]
pub struct Statement {
    pub kind: StatementKind,
    /// Of a statement with a body, only its head.
    pub place: Place,
}

#[derive(Clone)]
pub enum StatementKind {
    Evaluate(Expr),
    Assign(Expr, Expr),
    If(Expr, Block, Block),
    For(Expr, Expr, Block),
    Try {
        body: Block,
        handler: Block,
        rest: Block,
    },
    Define(Rc<str>, Rc<Function>),
    /// With its bases.
    Class(Rc<str>, Vec<Expr>, Block),
    Global(Vec<Rc<str>>),
    Return(Expr),
    Break,
    Continue,
}

pub struct Function {
    /// Each with its default. A name keeps its `*` or `**`.
    pub parameters: Vec<(Rc<str>, Expr)>,
    pub body: Block,
}

#[derive(Clone)]
pub enum Expr {
    Constant(Value),
    Name(Rc<str>),
    List(Vec<Expr>),
    Table(Vec<(Expr, Expr)>),
    /// The texts of its parts, joined.
    Format(Vec<Expr>),
    Member(Rc<Expr>, Rc<str>),
    Index(Rc<Expr>, Rc<Expr>),
    Slice(Rc<[Expr; 3]>),
    Call(Rc<Expr>, Vec<Argument>),
    Binary(Operator, Rc<[Expr; 2]>),
    Not(Rc<Expr>),
    /// The condition, and the two values.
    Choice(Rc<[Expr; 3]>),
    /// A list's comprehension: the item, the target, the source and the filter.
    Each(Rc<[Expr; 4]>),
    /// Its items in place of itself.
    Spread(Rc<Expr>),
    /// Statements, and then a value.
    Block(Rc<(Block, Expr)>),
}

#[derive(Clone)]
pub struct Argument {
    pub name: Option<Rc<str>>,
    pub value: Expr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Less,
    Greater,
    In,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// One that builds have no use for.
    Other,
}

impl Expr {
    pub const NONE: Self = Self::Constant(Value::None);
    pub const UNKNOWN: Self = Self::Constant(Value::Unknown);

    pub fn text(text: &str) -> Self {
        Self::Constant(text.into())
    }

    pub fn foreign(name: &str) -> Self {
        Self::Constant(Value::Foreign(name.into()))
    }

    pub fn call(self, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::Call(self.into(), arguments.into_iter().map(|value| Argument { name: None, value }).collect())
    }

    pub fn member(self, name: &str) -> Self {
        Self::Member(self.into(), name.into())
    }

    pub fn negated(self) -> Self {
        Self::Not(self.into())
    }

    /// By the operator's spelling in any of the languages.
    pub fn binary(operator: &str, left: Self, right: Self) -> Self {
        let (operator, is_negated) = match operator {
            "or" | "||" => (Operator::Or, false),
            "and" | "&&" => (Operator::And, false),
            "==" | "is" => (Operator::Equal, false),
            "!=" | "is not" => (Operator::Equal, true),
            "<" | ">=" => (Operator::Less, operator == ">="),
            ">" | "<=" => (Operator::Greater, operator == "<="),
            "in" | "not in" => (Operator::In, operator == "not in"),
            "+" => (Operator::Add, false),
            "-" => (Operator::Subtract, false),
            "*" => (Operator::Multiply, false),
            "/" | "//" => (Operator::Divide, false),
            "%" => (Operator::Remainder, false),
            _ => (Operator::Other, false),
        };
        let plain = Self::Binary(operator, [left, right].into());
        if is_negated { plain.negated() } else { plain }
    }
}
