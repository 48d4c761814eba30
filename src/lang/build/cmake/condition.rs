//! The conditions of `if` and `while`.

use std::cmp::Ordering;

use super::{Cmake, items, syntax::Call};
use crate::{
    base::Version,
    lang::build::{KnobKind, UNKNOWN, sh::split_words},
};

/// With whether it was quoted.
type Word = (String, bool);

/// `None` unless it is one of CMake's constants.
pub fn constant(text: &str) -> Option<bool> {
    match text.to_ascii_uppercase().as_str() {
        "ON" | "YES" | "TRUE" | "Y" => Some(true),
        "" | "OFF" | "NO" | "FALSE" | "N" | "IGNORE" | "NOTFOUND" => Some(false),
        other if other.ends_with("-NOTFOUND") => Some(false),
        other => other.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number != 0.0),
    }
}

/// `None` if `operator` compares nothing.
pub fn compare(operator: &str, left: &str, right: &str) -> Option<bool> {
    let version = |text| {
        let mut numbers = Version(text).release();
        numbers.resize(4, 0);
        numbers
    };
    // As `sscanf` does, this reads the number that a text starts with.
    let number = |text: &str| {
        text.trim_start()
            .split(|c: char| !c.is_ascii_digit() && !"-.".contains(c))
            .next()?
            .splitn(3, '.')
            .take(2)
            .collect::<Vec<_>>()
            .join(".")
            .parse::<f64>()
            .ok()
    };
    let (order, relation) = match (operator.strip_prefix("VERSION_"), operator.strip_prefix("STR")) {
        (Some(relation), _) => (Some(version(left).cmp(&version(right))), relation),
        (_, Some(relation)) => (Some(left.cmp(right)), relation),
        _ => (number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right)), operator),
    };
    let test: fn(Ordering) -> bool = match relation {
        "EQUAL" => Ordering::is_eq,
        "LESS" => Ordering::is_lt,
        "GREATER" => Ordering::is_gt,
        "LESS_EQUAL" => Ordering::is_le,
        "GREATER_EQUAL" => Ordering::is_ge,
        _ => return None,
    };
    Some(order.is_some_and(test))
}

fn take(words: &mut &[Word], keyword: &str) -> bool {
    let is_there = words.first().is_some_and(|(word, is_quoted)| word == keyword && !is_quoted);
    *words = &words[usize::from(is_there)..];
    is_there
}

fn is_binary((word, is_quoted): &Word) -> bool {
    !is_quoted
        && (["MATCHES", "IN_LIST", "IS_NEWER_THAN", "PATH_EQUAL"].contains(&word.as_str())
            || compare(word, "", "").is_some())
}

impl Cmake<'_, '_> {
    pub(super) fn holds(&mut self, call: &Call) -> bool {
        if !self.machine.spend(1) {
            return false;
        }
        self.machine.place = call.place.clone();
        let words = self.arguments(call);
        let is_number = |(word, is_quoted): &Word| !is_quoted && word.starts_with(|c: char| c.is_ascii_digit());
        if words.windows(2).any(|pair| pair.iter().all(is_number)) {
            self.machine.stop("a list stands without quotes where `if` takes one value");
        }
        self.joined_tests(&mut &words[..])
    }

    pub(super) fn holds_text(&mut self, condition: &str) -> bool {
        let spaced = condition.replace('(', " '(' ").replace(')', " ')' ");
        let words: Vec<Word> = split_words(&spaced).into_iter().map(|word| (word, false)).collect();
        self.joined_tests(&mut &words[..])
    }

    /// `AND` binds no closer than `OR`.
    fn joined_tests(&mut self, words: &mut &[Word]) -> bool {
        if !self.machine.enter() {
            *words = &[];
            return false;
        }
        let mut holds = self.negated_test(words);
        loop {
            if take(words, "AND") {
                holds &= self.negated_test(words);
            } else if take(words, "OR") {
                holds |= self.negated_test(words);
            } else {
                break;
            }
        }
        self.machine.leave();
        holds
    }

    fn negated_test(&mut self, words: &mut &[Word]) -> bool {
        let mut is_negated = false;
        while take(words, "NOT") {
            is_negated = !is_negated;
        }
        self.test(words) != is_negated
    }

    fn test(&mut self, words: &mut &[Word]) -> bool {
        if take(words, "(") {
            let holds = self.joined_tests(words);
            take(words, ")");
            return holds;
        }
        let is_joint = |(word, is_quoted): &Word| !is_quoted && ["AND", "OR", ")"].contains(&word.as_str());
        let (holds, used) = match *words {
            [] => (false, 0),
            [first, ..] if is_joint(first) => (false, 0),
            [left, operator, right, ..] if is_binary(operator) => (self.binary(left, &operator.0, right), 3),
            // What stood before it was empty.
            [operator, _, ..] if is_binary(operator) => (false, 2),
            [(operator, false), operand, ..] if !is_joint(operand) => (self.unary(operator, &operand.0), 2),
            [only, ..] => (self.truth(only), 1),
        };
        *words = &words[used..];
        holds
    }

    fn truth(&mut self, (word, is_quoted): &Word) -> bool {
        if let Some(truth) = constant(word) {
            return truth;
        }
        let value = if *is_quoted || word.contains(UNKNOWN) { word.clone() } else { self.read(word) };
        if value.contains(UNKNOWN) { self.machine.guess(true) } else { constant(&value).unwrap_or(!is_quoted) }
    }

    fn unary(&mut self, operator: &str, operand: &str) -> bool {
        match operator {
            "DEFINED" => match operand.strip_suffix('}').and_then(|inner| inner.split_once('{')) {
                Some(("ENV", name)) => {
                    self.machine.knob(name, KnobKind::Environment, "");
                    self.machine.environment.contains_key(name)
                }
                Some((_, name)) => self.cache.contains_key(name),
                None => {
                    self.read(operand);
                    self.lookup(operand).is_some()
                }
            },
            "EXISTS" | "IS_DIRECTORY" if operand.is_empty() => false,
            "IS_DIRECTORY" if self.machine.is_file(&self.path(operand)) => false,
            "EXISTS" | "IS_DIRECTORY" => self.machine.exists(&self.path(operand)),
            "IS_ABSOLUTE" => operand.starts_with('/'),
            "COMMAND" => self.commands.contains_key(&operand.to_ascii_lowercase()),
            "TARGET" => self.has_target(operand),
            "POLICY" => true,
            _ => false,
        }
    }

    fn binary(&mut self, left: &Word, operator: &str, right: &Word) -> bool {
        let left = self.operand(left);
        let right = if operator == "MATCHES" { right.0.clone() } else { self.operand(right) };
        match operator {
            // An unknown version is more likely new than old.
            _ if left.contains(UNKNOWN) || right.contains(UNKNOWN) => {
                self.machine.guess(operator.contains(if left.contains(UNKNOWN) { "GREATER" } else { "LESS" }))
            }
            "MATCHES" => self.matched(&right, &left).is_some(),
            "IN_LIST" => items(&right).any(|item| item == left),
            _ => compare(operator, &left, &right).unwrap_or(left == right),
        }
    }

    /// A word stands for the variable of its name, if there is one.
    fn operand(&mut self, (word, is_quoted): &Word) -> String {
        if *is_quoted {
            return word.clone();
        }
        let value = self.read(word);
        if self.lookup(word).is_some() { value } else { word.clone() }
    }
}
