//! The functions that need no import, and what all the languages ask of the machine.

use super::{Arguments, Interpreter, Value};
use crate::{
    base::Version,
    lang::build::{KnobKind, paths::absolute, sh::Shell},
};

impl Interpreter<'_, '_> {
    pub(super) fn builtin(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        const MOST_TURNS: usize = 1000;
        let first = arguments.at(0);
        Some(match name {
            "raise" => self.raise(&self.text(first)),
            "print" => Value::None,
            "super" => self.heap.table(super::classes::SUPER, Vec::new()),
            "str" => self.text(first).into(),
            "bool" => Value::Bool(self.is_true(first)),
            "dict" => self.heap.table("dict", [&arguments.named, self.heap.entries(first)].concat()),
            _ if arguments.positional.iter().any(|value| matches!(value, Value::Unknown)) => return None,
            "int" | "float" if first.is_unknown() => return None,
            "int" | "float" => match first.number().or(self.text(first).trim().parse().ok()) {
                Some(number) if name == "float" => Value::Number(number),
                Some(number) if first.number().is_some() || !self.text(first).contains('.') => {
                    Value::Number(number.trunc())
                }
                _ => self.raise(&format!("`{}` is no number", self.text(first))),
            },
            "getattr" | "hasattr" | "setattr" if matches!(first, Value::Table(_)) => self.by_name(name, arguments),
            "isinstance" => Value::Bool(is_instance(first, arguments.at(1))?),
            "len" => Value::Number(self.items(first).len() as f64),
            "list" | "tuple" | "set" | "iter" | "sorted" | "reversed" => {
                let mut items = self.items(first);
                match name {
                    "sorted" => items = self.sorted(items),
                    "reversed" => items.reverse(),
                    _ => {}
                }
                self.heap.list(items)
            }
            "min" | "max" => {
                let items =
                    if arguments.positional.len() == 1 { self.items(first) } else { arguments.positional.clone() };
                let items = self.sorted(items);
                if name == "min" { items.first() } else { items.last() }
                    .filter(|_| !items.iter().any(Value::is_unknown))?
                    .clone()
            }
            "any" | "all" => {
                let truths: Vec<bool> = self.items(first).iter().map(|item| self.is_true(item)).collect();
                Value::Bool(if name == "any" { truths.contains(&true) } else { !truths.contains(&false) })
            }
            "map" | "filter" => {
                let items = self.items(arguments.at(1));
                self.mapped(name, first, items)
            }
            "range" => {
                let numbers: Vec<i64> =
                    arguments.positional.iter().map(|value| Some(value.number()? as i64)).collect::<Option<_>>()?;
                let range = if let [from, to, ..] = numbers[..] { from..to } else { 0..*numbers.first()? };
                let numbers: Vec<Value> = range.take(MOST_TURNS).map(|number| Value::Number(number as f64)).collect();
                self.machine.spend(numbers.len()).then(|| self.heap.list(numbers))?
            }
            "enumerate" | "zip" | "itertools.product" => self.pairs(name, arguments),
            _ => return None,
        })
    }

    fn by_name(&mut self, how: &str, arguments: &Arguments) -> Value {
        let (owner, name) = (arguments.at(0), self.text(arguments.at(1)));
        let found = self.heap.get(owner, &name).or_else(|| self.of_class(owner, &name));
        match how {
            "hasattr" => Value::Bool(found.is_some()),
            "getattr" => found.or(arguments.positional.get(2).cloned()).unwrap_or(Value::Unknown),
            _ => {
                self.heap.insert(owner, &name, arguments.at(2).clone());
                Value::None
            }
        }
    }

    fn pairs(&mut self, how: &str, arguments: &Arguments) -> Value {
        let (left, right) = (self.items(arguments.at(0)), self.items(arguments.at(1)));
        let pairs: Vec<(Value, Value)> = match how {
            "enumerate" => {
                left.into_iter().enumerate().map(|(index, item)| (Value::Number(index as f64), item)).collect()
            }
            "zip" => left.into_iter().zip(right).collect(),
            _ if !self.machine.spend(left.len() * right.len()) => Vec::new(),
            _ => left.iter().flat_map(|one| right.iter().map(|other| (one.clone(), other.clone()))).collect(),
        };
        let pairs: Vec<Value> = pairs.into_iter().map(|(one, other)| self.heap.list(vec![one, other])).collect();
        self.heap.list(pairs)
    }

    /// `None` of the script if it is not set. What a build reads there, a packager can set.
    pub fn environment(&mut self, name: &Value, default: &Value) -> Value {
        let name = self.text(name);
        self.machine.knob(&name, KnobKind::Read, &if default.is_none() { String::new() } else { self.text(default) });
        self.machine.environment.get(&name).map_or(default.clone(), |value| value.as_str().into())
    }

    /// What a program prints, or `None` if it fails. One text is a line for the shell.
    pub fn run_program(&mut self, command: &Value, folder: &Value) -> Option<String> {
        let (words, folder) = (self.texts(command), absolute(&self.folder, &self.texts(folder).concat()));
        let mut shell = Shell::new(self.machine, &folder);
        let output = match (command, &words[..]) {
            (Value::Text(_), [line]) => shell.run(line),
            _ => shell.execute(&words, ""),
        };
        output.succeeds.then_some(output.text)
    }

    /// As a list of numbers, which compare as versions do.
    pub fn version(&mut self, text: &Value) -> Value {
        if text.is_unknown() {
            return Value::Unknown;
        }
        let numbers = Version(&self.text(text)).release();
        self.heap.texts(numbers.into_iter().map(|number| Value::Number(number as f64)))
    }
}

/// `None` unless the class is one of the plain ones.
fn is_instance(value: &Value, class: &Value) -> Option<bool> {
    let Value::Foreign(class) = class else { return None };
    match &**class {
        "str" => Some(matches!(value, Value::Text(_))),
        "list" => Some(matches!(value, Value::List(_))),
        "dict" => Some(matches!(value, Value::Table(_))),
        _ => None,
    }
}
