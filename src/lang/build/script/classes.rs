//! Python's classes. What an object inherits from a library's class is left to that library.

use std::rc::Rc;

use super::{Arguments, Expr, Interpreter, Statement, Value};
use crate::lang::limits::DEEPEST;

pub const CLASS: &str = "class";
pub const INSTANCE: &str = "instance";
pub const SUPER: &str = "super";

/// An instance's class, or a class's bases.
const PARENTS: &str = "__bases__";
/// While a method runs: its object, and the class that defines it.
const RUNNING: &str = "the running method";

impl Interpreter<'_, '_> {
    pub(super) fn define_class(&mut self, name: &str, bases: &[Expr], body: &[Statement]) {
        let bases: Vec<Value> = bases.iter().map(|base| self.evaluate(base)).collect();
        self.frames.push(Default::default());
        self.run(body);
        let mut members: Vec<(Rc<str>, Value)> = self.frames.pop().into_iter().flatten().collect();
        members.push((PARENTS.into(), self.heap.list(bases)));
        let class = self.heap.table(CLASS, members);
        self.set(name, class);
    }

    pub(super) fn construct(&mut self, class: &Value, arguments: &Arguments) -> Value {
        let instance = self.heap.object(INSTANCE, [(PARENTS, class.clone())]);
        self.method(&instance, "__init__", arguments);
        instance
    }

    /// An attribute that the object has from its class.
    pub(super) fn of_class(&self, owner: &Value, name: &str) -> Option<Value> {
        self.inherited(owner, name).map(|(_, value)| value)
    }

    /// With the class that has it.
    fn inherited(&self, heir: &Value, name: &str) -> Option<(Value, Value)> {
        let parents = |own: &Value| self.flattened(&self.heap.field(own, PARENTS)).into_iter().rev();
        let mut open: Vec<Value> = parents(heir).collect();
        for _ in 0..DEEPEST {
            let class = open.pop()?;
            if let Some(value) = self.heap.get(&class, name) {
                return Some((class, value));
            }
            open.extend(parents(&class));
        }
        None
    }

    /// `None` unless the script's own classes decide the call.
    pub(super) fn call_method_of_class(&mut self, owner: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let (object, heir) = match self.heap.class(owner) {
            INSTANCE => (owner.clone(), owner.clone()),
            SUPER => <[Value; 2]>::try_from(self.flattened(self.lookup(RUNNING)?)).ok()?.into(),
            CLASS => return Some(self.call(&self.heap.get(owner, name).or(self.of_class(owner, name))?, arguments)),
            _ => return None,
        };
        let Some((class, method)) = self.inherited(&heir, name) else {
            return (self.library.method)(self, &object, name, arguments).or(Some(Value::Unknown));
        };
        let running = self.heap.list(vec![object.clone(), class]);
        self.frames.push([(RUNNING.into(), running)].into_iter().collect());
        let positional = [&[object], &arguments.positional[..]].concat();
        let result = self.call(&method, &Arguments { positional, named: arguments.named.clone() });
        self.frames.pop();
        Some(result)
    }
}
