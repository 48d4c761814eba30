//! One interpreter for setup.py, meson.build and build.rs. Each language brings its syntax and its library.

mod ast;
mod builtins;
mod classes;
mod evaluate;
mod lexer;
mod methods;
mod operators;
mod parser;
mod statements;
mod value;

use std::rc::Rc;

use foldhash::HashMap;

pub use ast::{Argument, Block, Expr, Function, Operator, Statement, StatementKind};
pub use parser::{Syntax, parse};
pub use value::{Arguments, Heap, Value};

use self::ast::StatementKind as Kind;
use super::machine::Machine;
use crate::lang::Place;
pub use classes::{CLASS, INSTANCE};

pub struct Interpreter<'m, 'a> {
    pub machine: &'m mut Machine<'a>,
    pub heap: Heap,
    /// What relative paths start from.
    pub folder: String,
    /// The globals, and then each call's variables. A name is looked for in all, which stands in for closures.
    frames: Vec<HashMap<Rc<str>, Value>>,
    library: Library,
    /// Set while a `return`, a `break` or an error looks for its place.
    flow: Flow,
    /// How many `try` blocks are open.
    guards: usize,
}

/// What a language has beyond its syntax. Each answers `None` for what it leaves to the parts that all share.
#[derive(Clone, Copy)]
pub struct Library {
    /// The value of a dotted name that the script does not define.
    pub constant: fn(&mut Interpreter, &str) -> Option<Value>,
    pub function: fn(&mut Interpreter, &str, &Arguments) -> Option<Value>,
    pub method: fn(&mut Interpreter, &Value, &str, &Arguments) -> Option<Value>,
}

#[derive(Clone)]
enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
    Raise,
}

impl<'m, 'a> Interpreter<'m, 'a> {
    pub fn new(machine: &'m mut Machine<'a>, library: Library) -> Self {
        let (folder, frames) = (machine.folder.clone(), vec![HashMap::default()]);
        Self { machine, heap: Heap::default(), folder, frames, library, flow: Flow::Next, guards: 0 }
    }

    /// A file's statements. Whatever ends them ends only that file.
    pub fn run_file(&mut self, parsed: Result<Block, Place>) {
        match parsed {
            Ok(block) => self.run(&block),
            Err(place) => {
                let what = format!("{} (its syntax is wrong, or past a limit)", place.file.path);
                self.machine.place = place;
                self.machine.cut_short(what);
            }
        }
        self.flow = Flow::Next;
    }

    pub fn lookup(&self, name: &str) -> Option<&Value> {
        self.frames.iter().rev().find_map(|frame| frame.get(name))
    }

    pub fn set(&mut self, name: &str, value: Value) {
        self.frames.last_mut().into_iter().for_each(|frame| _ = frame.insert(name.into(), value.clone()));
    }

    /// Ends the build, unless the script catches it. Either way the value is unknown.
    pub fn raise(&mut self, message: &str) -> Value {
        match self.guards {
            0 => self.machine.stop(message),
            _ => self.flow = Flow::Raise,
        }
        Value::Unknown
    }

    pub fn end_file(&mut self) -> Value {
        self.flow = Flow::Return(Value::None);
        Value::None
    }

    fn is_flowing(&self) -> bool {
        matches!(self.flow, Flow::Next)
    }

    fn run(&mut self, block: &[Statement]) {
        if !self.machine.enter() {
            return;
        }
        for statement in block {
            let is_compound = matches!(
                statement.kind,
                Kind::If(..) | Kind::For(..) | Kind::Try { .. } | Kind::Define(..) | Kind::Class(..)
            );
            // Only its head is a step: the body may not run.
            if !self.is_flowing()
                || !(if is_compound { self.machine.spend(1) } else { self.machine.step(&statement.place) })
            {
                break;
            }
            self.machine.place = statement.place.clone();
            self.carry_out(&statement.kind, &statement.place);
        }
        self.machine.leave();
    }

    fn carry_out(&mut self, kind: &Kind, place: &Place) {
        match kind {
            Kind::Evaluate(expression) => _ = self.evaluate(expression),
            Kind::Assign(target, expression) => {
                let value = self.evaluate(expression);
                self.assign(target, value);
            }
            Kind::If(condition, then, otherwise) => {
                let holds = self.holds(condition);
                self.run(if holds { then } else { otherwise });
            }
            Kind::For(target, source, body) => {
                self.machine.step(place);
                self.each(target, source, body);
            }
            Kind::Try { body, handler, rest } => {
                self.guards += 1;
                self.run(body);
                self.guards -= 1;
                let has_raised = matches!(self.flow, Flow::Raise);
                if has_raised {
                    self.flow = Flow::Next;
                }
                self.run(if has_raised { handler } else { rest });
            }
            Kind::Define(name, function) => self.set(name, Value::Function(function.clone())),
            Kind::Class(name, bases, body) => self.define_class(name, bases, body),
            Kind::Global(names) => names.iter().for_each(|name| self.set(&format!("global {name}"), Value::None)),
            Kind::Return(expression) => {
                let value = self.evaluate(expression);
                if self.is_flowing() {
                    self.flow = Flow::Return(value);
                }
            }
            Kind::Break => self.flow = Flow::Break,
            Kind::Continue => self.flow = Flow::Continue,
        }
    }

    fn each(&mut self, target: &Expr, source: &Expr, body: &[Statement]) {
        let source = self.evaluate(source);
        for item in self.items(&source) {
            self.assign(target, item);
            self.run(body);
            match std::mem::replace(&mut self.flow, Flow::Next) {
                Flow::Next | Flow::Continue => {}
                Flow::Break => break,
                leaving => return self.flow = leaving,
            }
        }
    }

    fn assign(&mut self, target: &Expr, value: Value) {
        match target {
            Expr::Name(name) if self.lookup(&format!("global {name}")).is_some() => {
                _ = self.frames[0].insert(name.clone(), value)
            }
            Expr::Name(name) => self.set(name, value),
            Expr::List(targets) => {
                let items = self.items(&value);
                for (index, target) in targets.iter().enumerate() {
                    self.assign(target, items.get(index).cloned().unwrap_or(Value::Unknown));
                }
            }
            Expr::Index(owner, key) => {
                let (owner, key) = (self.evaluate(owner), self.evaluate(key));
                self.method(&owner, "__setitem__", &Arguments::of([key, value]));
            }
            Expr::Member(owner, name) => {
                let owner = self.evaluate(owner);
                self.heap.insert(&owner, name, value);
            }
            _ => {}
        }
    }

    pub fn call(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        match callee {
            Value::Function(function) => self.call_own(function, arguments),
            Value::Foreign(name) => {
                let found = (self.library.function)(self, name, arguments).or_else(|| self.builtin(name, arguments));
                found.unwrap_or(Value::Unknown)
            }
            _ if self.heap.class(callee) == CLASS => self.construct(callee, arguments),
            _ => Value::Unknown,
        }
    }

    fn call_own(&mut self, function: &Function, arguments: &Arguments) -> Value {
        let (place, mut frame) = (self.machine.place.clone(), HashMap::default());
        for (index, (name, default)) in function.parameters.iter().enumerate() {
            let value = match (name.strip_prefix('*'), arguments.named(name).or(arguments.positional.get(index))) {
                (Some(rest), _) if rest.starts_with('*') => self.heap.table("dict", arguments.named.clone()),
                (Some(_), _) => self.heap.list(arguments.positional.get(index..).unwrap_or_default().to_vec()),
                (None, Some(given)) => given.clone(),
                (None, None) => self.evaluate(default),
            };
            frame.insert(name.trim_start_matches('*').into(), value);
        }
        self.frames.push(frame);
        self.run(&function.body);
        self.frames.pop();
        self.machine.place = place;
        match std::mem::replace(&mut self.flow, Flow::Next) {
            Flow::Return(value) => value,
            Flow::Raise => self.raise(""),
            _ => Value::None,
        }
    }
}
