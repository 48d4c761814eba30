//! The programs that builds cut a version out of a text with. `None` is an unknown result.

use super::{Output, Shell};
use crate::lang::build::{UNKNOWN, paths::absolute};

/// A command's letters, the values of those that take one, and the rest.
struct Arguments<'a> {
    letters: String,
    values: Vec<(char, &'a str)>,
    operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    fn parse(words: &'a [String], with_value: &str) -> Self {
        let mut parsed = Self { letters: String::new(), values: Vec::new(), operands: Vec::new() };
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix('-').filter(|letters| !letters.is_empty()) else {
                parsed.operands.push(word);
                continue;
            };
            let (plain, rest) = letters.split_at(letters.find(|c| with_value.contains(c)).unwrap_or(letters.len()));
            parsed.letters += plain;
            if let Some(letter) = rest.chars().next() {
                let value = Some(&rest[1..]).filter(|value| !value.is_empty()).or_else(|| words.next());
                parsed.values.push((letter, value.unwrap_or_default()));
            }
        }
        parsed
    }

    fn has(&self, letters: &str) -> bool {
        self.letters.contains(|c| letters.contains(c))
    }

    fn value(&self, letter: char) -> Option<&'a str> {
        self.values.iter().find(|(own, _)| *own == letter).map(|(_, value)| *value)
    }

    /// Those after `-e`, or else the first operand.
    fn take_scripts(&mut self) -> Vec<&'a str> {
        let given: Vec<&str> =
            self.values.iter().filter(|(letter, _)| *letter == 'e').map(|(_, value)| *value).collect();
        if given.is_empty() && !self.operands.is_empty() { vec![self.operands.remove(0)] } else { given }
    }
}

impl Shell<'_, '_> {
    pub(super) fn filter(&mut self, name: &str, words: &[String], input: &str) -> Option<Output> {
        let with_value = match name {
            "grep" | "egrep" => "emAB",
            "sed" => "e",
            "cut" => "dfc",
            "head" | "tail" => "n",
            "awk" => "F",
            "cat" | "tr" | "sort" | "uniq" | "xargs" | "wc" => "",
            _ => return None,
        };
        let mut arguments = Arguments::parse(words, with_value);
        let scripts =
            if ["grep", "egrep", "sed", "awk"].contains(&name) { arguments.take_scripts() } else { Vec::new() };
        let input = match arguments.operands[..] {
            [file] if name != "tr" => self.machine.content(&absolute(&self.folder, file)),
            _ => input.to_owned(),
        };
        if input.contains(UNKNOWN) && name.ends_with("grep") && !arguments.has("o") {
            let is_found = self.machine.guess(false);
            return Some(if is_found { Output::unknown() } else { Output::status(false) });
        }
        if input.contains(UNKNOWN) || !self.machine.spend(input.len() / 16) {
            return None;
        }
        let mut lines: Vec<String> = input.lines().map(Into::into).collect();
        match name {
            "grep" | "egrep" => lines = self.grep(&scripts, &arguments, name == "egrep", lines)?,
            "sed" => lines = self.sed(&scripts, &arguments, lines)?,
            "awk" => lines = self.awk(scripts.first()?, &arguments, lines)?,
            "cut" => lines = lines.iter().map(|line| cut(line, &arguments)).collect::<Option<_>>()?,
            "tr" => return translated(&input, &arguments).map(Output::of),
            "head" => lines.truncate(count(&arguments)?),
            "tail" => lines = lines.split_off(lines.len().saturating_sub(count(&arguments)?)),
            "sort" if arguments.has("Vn") && !arguments.has("r") => {
                lines.sort_by_key(|line| crate::base::Version(line).numbers())
            }
            "sort" if !arguments.has("r") => lines.sort(),
            "uniq" => lines.dedup(),
            "xargs" if words.is_empty() => lines = vec![input.split_whitespace().collect::<Vec<_>>().join(" ")],
            "wc" if arguments.has("l") => lines = vec![lines.len().to_string()],
            "cat" => {}
            _ => return None,
        }
        let succeeds = !name.ends_with("grep") || !lines.is_empty();
        let text = match name.ends_with("grep") {
            true if arguments.has("q") => String::new(),
            true if arguments.has("c") => format!("{}\n", lines.len()),
            _ => lines.iter().flat_map(|line| [line, "\n"]).collect(),
        };
        Some(Output { text, succeeds })
    }

    fn grep(
        &self,
        patterns: &[&str],
        arguments: &Arguments,
        is_extended: bool,
        lines: Vec<String>,
    ) -> Option<Vec<String>> {
        let [pattern] = patterns else { return None };
        // Perl's ways to leave the start of a match out.
        let behind = pattern.strip_prefix("(?<=").and_then(|rest| rest.split_once(')'));
        let (before, kept) = pattern.split_once("\\K").or(behind).unwrap_or(("", pattern));
        let kept = if is_extended || arguments.has("EP") { kept.to_owned() } else { extended(kept) };
        let case = if arguments.has("i") { "(?i)" } else { "" };
        let regex = self.machine.regex(&format!("{case}{before}(?P<kept>{kept})"))?;
        if arguments.has("o") {
            return Some(
                lines.iter().flat_map(|line| regex.captures_iter(line).map(|found| found["kept"].to_owned())).collect(),
            );
        }
        Some(lines.into_iter().filter(|line| regex.is_match(line) != arguments.has("v")).collect())
    }

    /// Only its `s` command.
    fn sed(&self, scripts: &[&str], arguments: &Arguments, lines: Vec<String>) -> Option<Vec<String>> {
        let mut lines: Vec<(String, bool)> = lines.into_iter().map(|line| (line, !arguments.has("n"))).collect();
        for command in
            scripts.iter().flat_map(|script| script.split(';')).map(str::trim).filter(|command| !command.is_empty())
        {
            let mut rest = command.strip_prefix('s')?.chars();
            let mark = rest.next()?;
            let [pattern, template, flags] = rest.as_str().split(mark).collect::<Vec<_>>()[..] else { return None };
            let regex = self.machine.regex(&if arguments.has("Er") { pattern.into() } else { extended(pattern) })?;
            for (line, is_printed) in &mut lines {
                *is_printed |= flags.contains('p') && regex.is_match(line);
                *line = self.machine.replaced(
                    &regex,
                    line,
                    &template.replace('&', "\\0"),
                    usize::from(!flags.contains('g')),
                );
            }
        }
        Some(lines.into_iter().filter_map(|(line, is_printed)| is_printed.then_some(line)).collect())
    }

    /// Only `/pattern/ {print $2}`.
    fn awk(&self, script: &str, arguments: &Arguments, lines: Vec<String>) -> Option<Vec<String>> {
        let form = self.machine.regex(r"^\s*(?:/(.*)/)?\s*\{\s*print\s*\$([1-9])\s*;?\s*\}\s*$")?;
        let found = form.captures(script)?;
        let (pattern, column) = (found.get(1).map_or("", |pattern| pattern.as_str()), found[2].parse::<usize>().ok()?);
        let wanted = self.machine.regex(pattern)?;
        let separator = arguments.value('F').map(|own| if own.len() == 1 { regex::escape(own) } else { own.into() });
        let separator = self.machine.regex(separator.as_deref().unwrap_or(r"\s+"))?;
        let field = |line: &String| separator.split(line.trim_start()).nth(column - 1).unwrap_or_default().to_owned();
        Some(lines.iter().filter(|line| wanted.is_match(line)).map(field).collect())
    }
}

/// A basic regular expression of POSIX as an extended one: the two escape opposite characters.
pub fn extended(basic: &str) -> String {
    let (mut result, mut chars) = (String::new(), basic.chars().peekable());
    let is_special = |c: &char| "(){}+?|".contains(*c);
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.peek().is_some_and(is_special) => result.extend(chars.next()),
            '\\' => result.extend(['\\'].into_iter().chain(chars.next())),
            _ if is_special(&c) => result.extend(['\\', c]),
            _ => result.push(c),
        }
    }
    result
}

fn count(arguments: &Arguments) -> Option<usize> {
    arguments.value('n').unwrap_or(&arguments.letters).parse().ok()
}

fn cut(line: &str, arguments: &Arguments) -> Option<String> {
    let separator = arguments.value('d').unwrap_or("\t");
    let (list, items, separator): (_, Vec<&str>, _) = match arguments.value('c') {
        Some(list) => (list, line.split_inclusive(|_| true).collect(), ""),
        None if !line.contains(separator) => return Some(line.into()),
        None => (arguments.value('f')?, line.split(separator).collect(), separator),
    };
    let range = |range: &str| {
        let (from, to) = range.split_once('-').unwrap_or((range, range));
        from.parse().unwrap_or(1)..=to.parse().unwrap_or(usize::MAX)
    };
    let is_wanted = |(index, _): &(usize, &str)| list.split(',').any(|one| range(one).contains(&(index + 1)));
    Some(items.into_iter().enumerate().filter(is_wanted).map(|(_, item)| item).collect::<Vec<_>>().join(separator))
}

fn translated(input: &str, arguments: &Arguments) -> Option<String> {
    let sets: Vec<String> = arguments.operands.iter().map(|set| set.replace("\\n", "\n")).collect();
    match &sets[..] {
        [from, _] if from.contains("upper") || from.contains("A-Z") => Some(input.to_lowercase()),
        [from, _] if from.contains("lower") || from.contains("a-z") => Some(input.to_uppercase()),
        _ if sets.iter().any(|set| set.len() > 2) => None,
        [set] if arguments.letters == "d" => Some(input.replace(|c| set.contains(c), "")),
        [from, to] if to.len() == 1 => Some(input.replace(|c| from.contains(c), to)),
        _ => None,
    }
}
