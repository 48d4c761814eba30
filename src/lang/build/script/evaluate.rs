//! Expressions.

use super::{Argument, Arguments, Expr, Interpreter, Operator, Value};

impl Interpreter<'_, '_> {
    pub fn evaluate(&mut self, expression: &Expr) -> Value {
        if !self.is_flowing() || !self.machine.enter() {
            return Value::Unknown;
        }
        let value = self.value_of(expression);
        self.machine.leave();
        value
    }

    pub(super) fn holds(&mut self, condition: &Expr) -> bool {
        let value = self.evaluate(condition);
        self.is_true(&value)
    }

    fn value_of(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::Constant(Value::Foreign(name)) => self.foreign(name),
            Expr::Constant(value) => value.clone(),
            Expr::Name(name) => self.lookup(name).cloned().unwrap_or_else(|| self.foreign(name)),
            Expr::List(items) => {
                let items = items.iter().flat_map(|item| self.spread(item)).collect();
                self.heap.list(items)
            }
            Expr::Table(entries) => self.table(entries),
            Expr::Format(parts) => {
                let values: Vec<Value> = parts.iter().map(|part| self.evaluate(part)).collect();
                self.made(values.iter().map(|value| self.text(value)).collect())
            }
            Expr::Member(owner, name) => {
                let owner = self.evaluate(owner);
                self.member(&owner, name)
            }
            Expr::Index(owner, key) => {
                let (owner, key) = (self.evaluate(owner), self.evaluate(key));
                self.method(&owner, "__getitem__", &Arguments::of([key]))
            }
            Expr::Slice(parts) => {
                let [owner, from, to] = parts.each_ref().map(|part| self.evaluate(part));
                self.slice(&owner, &from, &to).unwrap_or(Value::Unknown)
            }
            Expr::Call(callee, arguments) => self.call_of(callee, arguments),
            Expr::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let left = self.evaluate(&operands[0]);
                if self.is_true(&left) == (*operator == Operator::Or) {
                    self.decided(left, *operator)
                } else {
                    self.evaluate(&operands[1])
                }
            }
            Expr::Binary(operator, operands) => {
                let [left, right] = operands.each_ref().map(|operand| self.evaluate(operand));
                self.operate(*operator, &left, &right)
            }
            Expr::Not(operand) => Value::Bool(!self.holds(operand)),
            Expr::Choice(parts) => {
                let holds = self.holds(&parts[0]);
                self.evaluate(&parts[if holds { 1 } else { 2 }])
            }
            Expr::Each(parts) => self.comprehension(parts),
            Expr::Spread(inner) => self.evaluate(inner),
            Expr::Block(block) => {
                self.run(&block.0);
                self.evaluate(&block.1)
            }
        }
    }

    /// An unknown that was taken for false must not be taken for true next.
    fn decided(&self, value: Value, operator: Operator) -> Value {
        if value.is_unknown() && operator == Operator::And { Value::Bool(false) } else { value }
    }

    fn foreign(&mut self, name: &str) -> Value {
        (self.library.constant)(self, name).unwrap_or_else(|| Value::Foreign(name.into()))
    }

    fn spread(&mut self, item: &Expr) -> Vec<Value> {
        let value = self.evaluate(item);
        if matches!(item, Expr::Spread(_)) { self.items(&value) } else { vec![value] }
    }

    fn table(&mut self, entries: &[(Expr, Expr)]) -> Value {
        let table = self.heap.table("dict", Vec::new());
        for (key, value) in entries {
            let (key, value) = (self.evaluate(key), self.evaluate(value));
            match key {
                Value::None => _ = self.method(&table, "update", &Arguments::of([value])),
                key => self.heap.insert(&table, &self.text(&key), value),
            }
        }
        table
    }

    pub fn member(&mut self, owner: &Value, name: &str) -> Value {
        match owner {
            Value::Foreign(module) if module.len() < 200 => self.foreign(&format!("{module}.{name}")),
            Value::Table(_) => {
                self.heap.get(owner, name).or_else(|| self.of_class(owner, name)).unwrap_or(Value::Unknown)
            }
            _ => self.method(owner, name, &Arguments::default()),
        }
    }

    fn call_of(&mut self, callee: &Expr, written: &[Argument]) -> Value {
        let (owner, name) = match callee {
            Expr::Member(owner, name) => (self.evaluate(owner), Some(name)),
            other => (self.evaluate(other), None),
        };
        let arguments = self.arguments(written);
        match (name, &owner) {
            _ if !self.is_flowing() => Value::Unknown,
            (None, _) => self.call(&owner, &arguments),
            (Some(name), Value::Foreign(module)) => {
                self.call(&Value::Foreign(format!("{module}.{name}").into()), &arguments)
            }
            (Some(name), _) => self.method(&owner, name, &arguments),
        }
    }

    fn arguments(&mut self, written: &[Argument]) -> Arguments {
        let mut arguments = Arguments::default();
        for Argument { name, value } in written {
            match name {
                None => arguments.positional.extend(self.spread(value)),
                Some(name) if &**name == "**" => {
                    let table = self.evaluate(value);
                    arguments.named.extend_from_slice(self.heap.entries(&table));
                }
                Some(name) => arguments.named.push((name.clone(), self.evaluate(value))),
            }
        }
        arguments
    }

    fn comprehension(&mut self, [item, target, source, filter]: &[Expr; 4]) -> Value {
        let (source, mut items) = (self.evaluate(source), Vec::new());
        self.frames.push(Default::default());
        for value in self.items(&source) {
            self.assign(target, value);
            if self.holds(filter) {
                items.extend(self.spread(item));
            }
        }
        self.frames.pop();
        self.heap.list(items)
    }

    fn slice(&mut self, owner: &Value, from: &Value, to: &Value) -> Option<Value> {
        let items = self.items(Some(owner).filter(|owner| !owner.is_unknown())?);
        let end = |bound: &Value, open: usize| match bound {
            Value::None => Some(open),
            _ => {
                bound.number().map(|at| (if at < 0.0 { at + items.len() as f64 } else { at } as usize).min(items.len()))
            }
        };
        let part = items.get(end(from, 0)?..end(to, items.len())?).unwrap_or_default();
        Some(match owner {
            Value::Text(_) => part.iter().map(|letter| self.text(letter)).collect::<String>().into(),
            _ => self.heap.list(part.to_vec()),
        })
    }
}
