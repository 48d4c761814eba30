//! The methods of texts, lists and tables, under their names in any of the languages.

use std::cmp::Ordering;

use super::{Arguments, Interpreter, Value};
use crate::{
    files::unpacked::{base_name, parent},
    lang::build::paths::{absolute, split_extension},
};

impl Interpreter<'_, '_> {
    pub fn method(&mut self, owner: &Value, name: &str, arguments: &Arguments) -> Value {
        if let Some(result) = self.call_method_of_class(owner, name, arguments) {
            return result;
        }
        let found = (self.library.method)(self, owner, name, arguments).or_else(|| match owner {
            Value::Text(text) => self.of_text(text, name, arguments).or_else(|| self.of_path(text, name, arguments)),
            Value::List(list) => self.of_list(*list, name, arguments),
            Value::Table(_) => self.of_table(owner, name, arguments),
            Value::Number(_) | Value::Bool(_) if name == "to_string" => Some(self.text(owner).to_lowercase().into()),
            _ => None,
        });
        found.unwrap_or(Value::Unknown)
    }

    fn of_text(&mut self, text: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        self.machine.spend(text.len() / 64).then_some(())?;
        let (given, first) = (self.texts(arguments.at(0)), self.text(arguments.at(0)));
        let is_trimmed = |c: char| if given.is_empty() { c.is_whitespace() } else { first.contains(c) };
        let is_unknown = Value::from(text).is_unknown();
        let answer = |holds: bool| if holds || !is_unknown { Value::Bool(holds) } else { Value::Unknown };
        Some(match name {
            "strip" | "trim" | "trim_matches" => text.trim_matches(is_trimmed).into(),
            "lstrip" | "trim_start" | "trim_start_matches" => text.trim_start_matches(is_trimmed).into(),
            "rstrip" | "trim_end" | "trim_end_matches" => text.trim_end_matches(is_trimmed).into(),
            "lower" | "to_lower" | "to_lowercase" => text.to_lowercase().into(),
            "upper" | "to_upper" | "to_uppercase" => text.to_uppercase().into(),
            "decode" | "encode" | "to_string" => text.into(),
            "replace" => self.machine.substituted(text, &first, &self.text(arguments.at(1))).into(),
            "format" => self.filled(text, r"\{(\w*)(?:[:!][^}]*)?\}", arguments),
            "startswith" | "starts_with" => answer(given.iter().any(|start| text.starts_with(start))),
            "endswith" | "ends_with" => answer(given.iter().any(|end| text.ends_with(end))),
            "contains" => answer(text.contains(&first)),
            "isdigit" | "isnumeric" => answer(!text.is_empty() && text.chars().all(|c| c.is_ascii_digit())),
            "is_empty" => Value::Bool(text.is_empty()),
            "splitlines" | "lines" => self.heap.texts(text.lines()),
            "split" | "split_whitespace" if given.is_empty() => self.heap.texts(text.split_whitespace()),
            "split" if !first.is_empty() => {
                self.heap.texts(text.splitn(
                    arguments.at(1).number().map_or(usize::MAX, |most| (most as usize).saturating_add(1)),
                    &first,
                ))
            }
            "join" if matches!(arguments.at(0), Value::List(_) | Value::Unknown) && text.len() < 1000 => {
                let all = arguments.positional.iter().flat_map(|list| self.texts(list));
                self.made(all.collect::<Vec<_>>().join(text))
            }
            _ if is_unknown => return None,
            "find" | "index" => Value::Number(text.find(&first).map_or(-1.0, |at| at as f64)),
            "len" => Value::Number(text.chars().count() as f64),
            "to_int" | "parse" => text.trim().parse().map_or(Value::None, Value::Number),
            "__getitem__" => {
                let letters = self.items(&text.into());
                letters.get(position(arguments.at(0), letters.len())?)?.clone()
            }
            _ => return None,
        })
    }

    /// A path is its text.
    fn of_path(&mut self, text: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let path = absolute(&self.folder, text);
        Some(match name {
            "join" | "joinpath" => self.joined_path(&[&[text.into()], &arguments.positional[..]].concat()),
            "parent" => parent(&path).into(),
            "name" | "file_name" => base_name(text).into(),
            "stem" | "file_stem" => split_extension(base_name(text)).0.into(),
            "suffix" => split_extension(text).1.into(),
            "extension" => split_extension(text).1.trim_start_matches('.').into(),
            "resolve" | "absolute" | "canonicalize" => path.into(),
            "as_posix" | "expanduser" => text.into(),
            "relative_to" => {
                crate::lang::build::paths::relative(&absolute(&self.folder, &self.text(arguments.at(0))), &path).into()
            }
            "exists" | "is_file" | "is_dir" => Value::Bool(self.machine.exists(&path)),
            "read_text" => self.machine.content(&path).into(),
            "glob" | "rglob" => {
                let pattern =
                    format!("{text}/{}{}", if name == "rglob" { "**/" } else { "" }, self.text(arguments.at(0)));
                self.glob(&pattern)
            }
            _ => return None,
        })
    }

    /// Relative if the pattern is.
    pub fn glob(&mut self, pattern: &str) -> Value {
        let found = self.machine.glob(&absolute(&self.folder, pattern));
        let spelt = |path: String| {
            if pattern.starts_with('/') { path } else { crate::lang::build::paths::relative(&self.folder, &path) }
        };
        let found: Vec<String> = found.into_iter().map(spelt).collect();
        self.heap.texts(found)
    }

    fn of_list(&mut self, list: usize, name: &str, arguments: &Arguments) -> Option<Value> {
        let (own, first) = (Value::List(list), arguments.at(0));
        if let "append" | "push" | "add" | "extend" | "extend_from_slice" = name {
            let more = if name.starts_with("extend") { self.items(first) } else { vec![first.clone()] };
            self.heap.items_mut(list).extend(more);
            return Some(Value::None);
        }
        let mut items = self.items(&own);
        let has_unknown = items.iter().any(Value::is_unknown);
        let found = items.iter().position(|item| self.order(item, first) == Some(Ordering::Equal));
        match name {
            "contains" => {
                return (found.is_some() || !has_unknown && !first.is_unknown())
                    .then_some(Value::Bool(found.is_some()));
            }
            "index" => return Some(Value::Number(found? as f64)),
            "__getitem__" | "get" | "nth" => {
                return position(first, items.len())
                    .and_then(|at| items.get(at))
                    .or(arguments.positional.get(1))
                    .cloned();
            }
            "major" | "minor" | "micro" => {
                return items.get(["major", "minor", "micro"].iter().position(|own| *own == name)?).cloned();
            }
            "release" | "copy" => return Some(self.heap.list(items)),
            "first" | "next" => return Some(items.first().cloned().unwrap_or(Value::None)),
            "last" => return Some(items.last().cloned().unwrap_or(Value::None)),
            "len" | "length" => return Some(Value::Number(items.len() as f64)),
            "is_empty" => return Some(Value::Bool(items.is_empty())),
            "join" => return Some(self.method(first, "join", &Arguments::of([own]))),
            "map" | "filter" | "filter_map" | "for_each" | "any" => return Some(self.mapped(name, first, items)),
            "__setitem__" => *items.get_mut(position(first, self.heap.items(list).len())?)? = arguments.at(1).clone(),
            "insert" => items.insert(position(first, items.len())?.min(items.len()), arguments.at(1).clone()),
            "remove" => _ = items.remove(found?),
            "sort" => items = self.sorted(items),
            "reverse" => items.reverse(),
            "pop" => return self.heap.items_mut(list).pop(),
            _ => return None,
        }
        *self.heap.items_mut(list) = items;
        Some(Value::None)
    }

    pub(super) fn sorted(&self, mut items: Vec<Value>) -> Vec<Value> {
        items.sort_by_cached_key(|item| (item.number().map(|number| (number * 100.0) as i64), self.text(item)));
        items
    }

    pub(super) fn mapped(&mut self, how: &str, function: &Value, items: Vec<Value>) -> Value {
        let mut results = Vec::new();
        for item in items {
            let result =
                if function.is_none() { item.clone() } else { self.call(function, &Arguments::of([item.clone()])) };
            match how {
                "filter" | "any" => results.extend(self.is_true(&result).then_some(item)),
                _ => results.extend((how == "map" || !result.is_none()).then_some(result)),
            }
        }
        if how == "any" { Value::Bool(!results.is_empty()) } else { self.heap.list(results) }
    }

    fn of_table(&mut self, table: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let (key, entries) = (self.text(arguments.at(0)), self.heap.entries(table).to_vec());
        self.machine.spend(entries.len() / 16).then_some(())?;
        Some(match name {
            "__getitem__" => self.heap.get(table, &key)?,
            "get" | "pop" => self.heap.get(table, &key).unwrap_or(arguments.at(1).clone()),
            "contains" | "has_key" | "contains_key" => Value::Bool(self.heap.get(table, &key).is_some()),
            "__setitem__" | "insert" | "setdefault" => {
                let value =
                    self.heap.get(table, &key).filter(|_| name == "setdefault").unwrap_or(arguments.at(1).clone());
                self.heap.insert(table, &key, value.clone());
                value
            }
            "update" => {
                let more = [self.heap.entries(arguments.at(0)), &arguments.named].concat();
                self.machine.spend(more.len() * entries.len() / 64).then_some(())?;
                more.into_iter().for_each(|(key, value)| self.heap.insert(table, &key, value));
                Value::None
            }
            "copy" => self.heap.table("dict", entries),
            "keys" => self.heap.texts(entries.iter().map(|(key, _)| &**key)),
            "values" => self.heap.texts(entries.into_iter().map(|(_, value)| value)),
            "items" => {
                let pairs: Vec<Value> =
                    entries.into_iter().map(|(key, value)| self.heap.list(vec![Value::Text(key), value])).collect();
                self.heap.list(pairs)
            }
            _ => return None,
        })
    }
}

/// A negative index counts from the end.
fn position(index: &Value, length: usize) -> Option<usize> {
    let index = index.number()? as isize;
    if index < 0 { length.checked_add_signed(index) } else { Some(index.unsigned_abs()) }
}
