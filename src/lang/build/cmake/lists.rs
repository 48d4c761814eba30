//! `list()`

use foldhash::HashSet;

use super::{Cmake, after, has};
use crate::{base::Version, lang::build::UNKNOWN};

/// A negative index counts from the end.
fn position(index: &str, length: usize) -> Option<usize> {
    let index: isize = index.parse().ok()?;
    if index < 0 { length.checked_add_signed(index) } else { Some(index.unsigned_abs()) }
}

impl Cmake<'_, '_> {
    pub(super) fn list(&mut self, words: &[String]) -> Option<()> {
        let [verb, name, rest @ ..] = words else { return None };
        if verb == "APPEND" {
            self.append(name, &rest.join(";"));
            return Some(());
        }
        let value = self.read(name);
        let list: Vec<String> = value.split(';').filter(|_| !value.is_empty()).map(Into::into).collect();
        self.machine.spend(list.len() * (1 + rest.len()) / 16).then_some(())?;
        if let ("LENGTH" | "GET" | "FIND" | "JOIN" | "SUBLIST", [operands @ .., output]) = (verb.as_str(), rest) {
            let is_open = list.contains(&UNKNOWN.into()) && verb != "JOIN";
            self.set(output, &answer(verb, &list, operands).filter(|_| !is_open).unwrap_or(UNKNOWN.into()));
            return Some(());
        }
        let changed = self.changed_list(verb, list, rest);
        self.set(
            after(rest, "OUTPUT_VARIABLE").unwrap_or(name),
            &changed.as_ref().map_or(UNKNOWN.into(), |list| list.join(";")),
        );
        changed.map(drop)
    }

    fn changed_list(&mut self, verb: &str, mut list: Vec<String>, words: &[String]) -> Option<Vec<String>> {
        match (verb, words) {
            ("PREPEND", _) => list = [words, &list].concat(),
            ("INSERT", [index, new @ ..]) => {
                let at = position(index, list.len())?.min(list.len());
                list.splice(at..at, new.iter().cloned());
            }
            ("REMOVE_ITEM", _) => list.retain(|item| !words.contains(item)),
            ("REMOVE_AT", _) => {
                let gone: Vec<usize> = words.iter().filter_map(|index| position(index, list.len())).collect();
                list =
                    list.into_iter().enumerate().filter(|(at, _)| !gone.contains(at)).map(|(_, item)| item).collect();
            }
            ("REMOVE_DUPLICATES", _) => {
                let mut seen = HashSet::default();
                list.retain(|item| seen.insert(item.clone()));
            }
            ("REVERSE", _) => list.reverse(),
            ("SORT", _) => {
                list.sort_by_cached_key(|item| (has(words, "NATURAL").then(|| Version(item).numbers()), item.clone()));
                if has(words, "DESCENDING") {
                    list.reverse();
                }
            }
            ("POP_BACK" | "POP_FRONT", _) => {
                for index in 0..words.len().max(1) {
                    let item = if verb == "POP_BACK" || list.is_empty() { list.pop() } else { Some(list.remove(0)) };
                    words.get(index).iter().for_each(|output| self.assign(output, item.clone()));
                }
            }
            ("FILTER", [mode, _, pattern]) => {
                let regex = self.regex(pattern)?;
                list.retain(|item| regex.is_match(item) == (mode == "INCLUDE"));
            }
            ("TRANSFORM", _) if !["AT", "FOR", "REGEX"].iter().any(|selector| has(words, selector)) => {
                list = list.iter().map(|item| self.transformed(item, words)).collect::<Option<_>>()?;
            }
            _ => return None,
        }
        Some(list)
    }

    fn transformed(&self, item: &str, words: &[String]) -> Option<String> {
        let text = match (words.first()?.as_str(), &words[1..]) {
            ("APPEND", [end, ..]) => format!("{item}{end}"),
            ("PREPEND", [start, ..]) => format!("{start}{item}"),
            ("TOLOWER", _) => item.to_lowercase(),
            ("TOUPPER", _) => item.to_uppercase(),
            ("STRIP", _) => item.trim().into(),
            ("REPLACE", [pattern, new, ..]) => self.machine.replaced(&*self.regex(pattern)?, item, new, 0),
            _ => return None,
        };
        Some(self.machine.made(text))
    }
}

fn answer(verb: &str, list: &[String], operands: &[String]) -> Option<String> {
    Some(match (verb, operands) {
        ("LENGTH", _) => list.len().to_string(),
        ("FIND", [wanted]) => list.iter().position(|item| item == wanted).map_or("-1".into(), |at| at.to_string()),
        ("JOIN", [glue]) if glue.len() < 1000 => list.join(glue),
        ("SUBLIST", [start, length]) => {
            let rest = list.get(start.parse::<usize>().ok()?..)?;
            rest[..length.parse().unwrap_or(usize::MAX).min(rest.len())].join(";")
        }
        ("GET", _) => {
            let item = |index: &String| list.get(position(index, list.len())?).map(String::as_str);
            operands.iter().map(item).collect::<Option<Vec<_>>>()?.join(";")
        }
        _ => return None,
    })
}
