//! A makefile's lines: conditions, assignments and rules.

use super::{
    Make, Origin, Variable, find_outside,
    rules::{Line, Rule},
    stem,
};
use crate::{
    lang::{
        Place,
        build::{
            KnobKind, UNKNOWN,
            paths::{absolute, in_source},
        },
    },
    report::Why,
};

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    /// The character before `=`, or a blank.
    operator: char,
    text: String,
    origin: Origin,
}

/// Where the reading of one text stands.
#[derive(Default)]
struct Reading {
    conditions: Vec<Branch>,
    /// The rule that a line with a tab belongs to.
    rule: Option<usize>,
    /// Inside `define`, with how many of those are open.
    definition: Option<(Assignment, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    NotYet,
    Over,
}

impl Assignment {
    fn parse(line: &str, origin: Origin) -> Option<Self> {
        let equals = find_outside(line, &['='])?;
        let head = &line[..equals];
        let name = head.trim_end_matches([':', '+', '?', '!']);
        let operator = head[name.len()..].chars().next().unwrap_or(' ');
        let assignment =
            Self { name: name.trim().into(), operator, text: line[equals + 1..].trim_start().into(), origin };
        find_outside(name, &[':', ';']).is_none().then_some(assignment)
    }
}

/// Each with its span. A backslash at the end joins two.
fn logical_lines(text: &str) -> impl Iterator<Item = (&str, std::ops::Range<usize>)> {
    let mut start = 0;
    let ends = text.match_indices('\n').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\')).chain([text.len()]);
    ends.map(move |end| {
        let span = std::mem::replace(&mut start, end + 1).min(end)..end;
        (&text[span.clone()], span)
    })
}

fn without_comment(line: &str) -> String {
    let line = line.split("\\\n").map(str::trim_start).collect::<Vec<_>>().join(" ").replace("\\#", "\0");
    line[..find_outside(&line, &['#']).unwrap_or(line.len())].replace('\0', "#")
}

impl Make<'_, '_> {
    pub(super) fn read_file(&mut self, path: &str) {
        let Some(file) = self.machine.script(path) else { return };
        let list = format!("{} {path}", self.value("MAKEFILE_LIST"));
        self.set("MAKEFILE_LIST", list.trim(), Origin::File);
        self.read_text(&file.text, |span| Place { file: file.clone(), span });
    }

    pub(super) fn read_text(&mut self, text: &str, place: impl Fn(std::ops::Range<usize>) -> Place) {
        if !self.machine.enter() {
            return;
        }
        let mut reading = Reading::default();
        for (line, span) in logical_lines(text) {
            if !self.machine.spend(1 + line.len() / 64) {
                break;
            }
            let filled = (self.is_template && line.contains('@')).then(|| self.filled(line));
            self.line(filled.as_deref().unwrap_or(line), &place(span), &mut reading);
        }
        self.machine.leave();
    }

    fn line(&mut self, line: &str, place: &Place, reading: &mut Reading) {
        let is_live = reading.conditions.last().is_none_or(|branch| *branch == Branch::Taken);
        if reading.definition.is_some() {
            return self.line_of_definition(line, place, is_live, reading);
        }
        if let Some((rule, text)) = reading.rule.zip(line.strip_prefix('\t')) {
            return self.rules[rule].recipe.extend(is_live.then(|| Line { text: text.into(), place: place.clone() }));
        }
        let line = without_comment(line);
        let (word, rest) =
            line.trim_start().split_at(line.trim_start().find([' ', '\t', '(']).unwrap_or(line.trim_start().len()));
        self.machine.place = place.clone();
        match word {
            "" => {}
            "ifeq" | "ifneq" | "ifdef" | "ifndef" | "if" if word != "if" || self.is_template => {
                reading.conditions.push(if is_live { self.branch(&line) } else { Branch::Over })
            }
            "else" => {
                let last = reading.conditions.pop();
                reading
                    .conditions
                    .extend(last.map(|last| if last == Branch::NotYet { self.branch(rest) } else { Branch::Over }));
            }
            "endif" => _ = reading.conditions.pop(),
            "define" => {
                let head =
                    Assignment::parse(rest, Origin::File).or(Assignment::parse(&format!("{rest}="), Origin::File));
                reading.definition = head.map(|head| (head, 1));
            }
            _ if is_live && self.machine.step(place) => {
                reading.rule = self.statement(word, rest.trim_start(), line.trim_start())
            }
            _ => {}
        }
    }

    fn line_of_definition(&mut self, line: &str, place: &Place, is_live: bool, reading: &mut Reading) {
        let Some((assignment, depth)) = &mut reading.definition else { return };
        let word = line.split_whitespace().next();
        *depth = *depth + usize::from(word == Some("define")) - usize::from(word == Some("endef"));
        if *depth > 0 {
            assignment.text.extend([if assignment.text.is_empty() { "" } else { "\n" }, line]);
            _ = is_live && self.machine.step(place);
        } else if let Some((assignment, _)) = reading.definition.take().filter(|_| is_live) {
            self.assign(&assignment);
        }
    }

    fn branch(&mut self, condition: &str) -> Branch {
        let condition = condition.trim();
        let (word, rest) = condition.split_at(condition.find([' ', '\t', '(']).unwrap_or(condition.len()));
        let holds = match word {
            "ifdef" | "ifndef" => {
                let name = self.expand(rest);
                let is_defined = self.variable(name.trim()).is_some_and(|variable| !variable.text.is_empty());
                is_defined == (word == "ifdef")
            }
            "ifeq" | "ifneq" => self.are_equal(rest.trim()) == (word == "ifeq"),
            "if" => self.is_configured_on(rest.trim_start_matches([' ', '!'])) != rest.contains('!'),
            _ => true,
        };
        if holds { Branch::Taken } else { Branch::NotYet }
    }

    fn are_equal(&mut self, operands: &str) -> bool {
        let inside = operands.strip_prefix('(').and_then(|rest| rest.rsplit_once(')')).map(|(inside, _)| inside);
        let (left, right) = match inside.and_then(|inside| Some(inside.split_at(find_outside(inside, &[','])?))) {
            Some((left, right)) => (left.trim_end(), right[1..].trim_start()),
            None => {
                let mut quoted = operands.split(['"', '\'']).skip(1).step_by(2);
                (quoted.next().unwrap_or_default(), quoted.next().unwrap_or_default())
            }
        };
        let (left, right) = (self.expand(left), self.expand(right));
        if left.contains(UNKNOWN) || right.contains(UNKNOWN) { self.machine.guess(false) } else { left == right }
    }

    /// The position of the rule that it starts, if it does.
    fn statement(&mut self, word: &str, rest: &str, line: &str) -> Option<usize> {
        match word {
            "include" | "-include" | "sinclude" => self.include(rest, word == "include"),
            "override" => {
                Assignment::parse(rest, Origin::Override).iter().for_each(|assignment| self.assign(assignment))
            }
            "export" => self.export(rest),
            "unexport" | "undefine" => {}
            "vpath" => {
                let folders = self.expand(rest);
                self.search_folders.extend(folders.split([':', ' ']).skip(1).map(Into::into));
            }
            _ => match Assignment::parse(line, Origin::File) {
                Some(assignment) => self.assign(&assignment),
                None => return self.rule(line),
            },
        }
        None
    }

    fn include(&mut self, names: &str, is_required: bool) {
        for name in self.expand(names).split_whitespace() {
            let (path, place) = (absolute(&self.folder, name), self.machine.place.clone());
            let template = Some(format!("{path}.in")).filter(|own| self.is_template && self.machine.is_file(own));
            let found: Vec<String> = self
                .machine
                .glob(template.as_ref().unwrap_or(&path))
                .into_iter()
                .filter(|path| self.machine.is_file(path))
                .collect();
            if found.is_empty()
                && is_required
                && !name.ends_with(".d")
                && !name.contains(['*'])
                && !name.contains("depend")
            {
                self.machine.cut_short(format!("{} (it is not in the source)", in_source(&path).unwrap_or(name)));
            }
            found.iter().for_each(|path| self.read_file(path));
            self.machine.place = place;
        }
    }

    fn export(&mut self, rest: &str) {
        let assignment = Assignment::parse(rest, Origin::File).inspect(|assignment| self.assign(assignment));
        let names = self.expand(assignment.as_ref().map_or(rest, |assignment| &assignment.name));
        match &mut self.exported {
            Some(exported) if !names.trim().is_empty() => exported.extend(names.split_whitespace().map(Into::into)),
            all => *all = None,
        }
    }

    pub(super) fn assign(&mut self, Assignment { name, operator, text, origin }: &Assignment) {
        let name = self.expand(name);
        let old = self.variables.get(&name).cloned();
        let new = |text: String, is_recursive| Variable { text: text.into(), is_recursive, origin: *origin };
        let variable = match (operator, &old) {
            ('?', Some(_)) => return,
            (':', _) => new(self.expand(text), false),
            ('!', _) => new(self.shell(text), true),
            ('+', Some(old)) => {
                let more = if old.is_recursive { text.clone() } else { self.expand(text) };
                new(
                    self.machine.made(if old.text.is_empty() { more } else { format!("{} {more}", old.text) }),
                    old.is_recursive,
                )
            }
            _ => new(text.clone(), true),
        };
        self.machine.knob(&name, if *operator == '?' { KnobKind::Declared } else { KnobKind::Read }, &variable.text);
        if old.is_none_or(|old| old.origin <= *origin) {
            self.variables.insert(name, variable);
        }
    }

    fn rule(&mut self, line: &str) -> Option<usize> {
        let (head, first_line) = line.split_at(find_outside(line, &[';']).unwrap_or(line.len()));
        if let Some(colon) = find_outside(head, &[':'])
            && let Some(assignment) =
                Assignment::parse(line[colon + 1..].trim_start().trim_start_matches("override "), Origin::File)
        {
            let targets = self.expand(&head[..colon]);
            self.specific.extend(targets.split_whitespace().map(|target| (target.into(), assignment.clone())));
            return None;
        }
        let head = self.expand(head);
        let mut parts = head.split(':').filter(|part| !part.is_empty() || head.starts_with(':'));
        let words = |part: Option<&str>| -> Vec<String> {
            part.unwrap_or_default().split_whitespace().map(|word| word.trim_start_matches("./").into()).collect()
        };
        let (mut targets, mut prerequisites) =
            (words(parts.next().filter(|_| head.contains(':'))), words(parts.next()));
        let pattern = parts.next().map(|last| std::mem::replace(&mut prerequisites, words(Some(last))).concat());
        if head.contains(UNKNOWN) {
            self.machine.unread("some targets of a rule", Why::Output);
        }
        if let [suffixes] = &targets[..]
            && let ["", from @ ("c" | "cc" | "cpp" | "cxx" | "cu"), to] = suffixes.split('.').collect::<Vec<_>>()[..]
        {
            (prerequisites, targets) = (vec![format!("%.{from}")], vec![format!("%.{to}")]);
        }
        let is_goal = |target: &&String| !target.contains('%') && (!target.starts_with('.') || target.contains('/'));
        self.default_goal = self.default_goal.take().or(targets.iter().find(is_goal).cloned());
        self.machine.spend(targets.len() + prerequisites.len());
        for target in &targets {
            let key = if target.contains('%') { "%" } else { target };
            self.by_target.entry(key.into()).or_default().push(self.rules.len());
        }
        let place = self.machine.place.clone();
        let recipe =
            Vec::from_iter(first_line.strip_prefix(';').map(|text| Line { text: text.into(), place: place.clone() }));
        targets.retain(|target| pattern.as_ref().is_none_or(|pattern| stem(pattern, target).is_some()));
        self.rules.push(Rule { targets, pattern, prerequisites, recipe, place });
        Some(self.rules.len() - 1)
    }
}
