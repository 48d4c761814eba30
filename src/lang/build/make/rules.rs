//! Makes a target: finds its rule, makes what that needs, and runs its recipe.

use std::collections::BTreeMap;

use super::{Make, Origin, stem};
use crate::{
    files::unpacked::{base_name, parent},
    lang::{
        Place,
        build::{
            Build,
            paths::{absolute, split_extension},
            sh::Shell,
        },
    },
};

#[derive(Clone)]
pub struct Rule {
    pub targets: Vec<String>,
    /// Of a rule such as `a.o b.o: %.o: %.cu`.
    pub pattern: Option<String>,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<Line>,
    pub place: Place,
}

#[derive(Clone)]
pub struct Line {
    pub text: String,
    pub place: Place,
}

/// How one target is made.
#[derive(Default)]
struct Job {
    stem: String,
    prerequisites: Vec<String>,
    recipe: Vec<Line>,
}

/// make's own rules: the end of the target, the end of its source, and the recipe.
const BUILT_IN: [(&str, &str, &str); 7] = [
    (".o", ".c", "$(COMPILE.c) -o $@ $<"),
    (".o", ".cc", "$(COMPILE.cc) -o $@ $<"),
    (".o", ".cpp", "$(COMPILE.cc) -o $@ $<"),
    ("", ".c", "$(LINK.c) $^ $(LDLIBS) -o $@"),
    ("", ".cc", "$(LINK.cc) $^ $(LDLIBS) -o $@"),
    ("", ".cpp", "$(LINK.cc) $^ $(LDLIBS) -o $@"),
    ("", ".o", "$(CC) $(LDFLAGS) $^ $(LDLIBS) -o $@"),
];
const LONGEST_CHAIN: usize = 2;

impl Make<'_, '_> {
    pub(super) fn rules_of(&self, target: &str) -> Vec<&Rule> {
        let mut positions = self.by_target.get(target).cloned().unwrap_or_default();
        positions.dedup();
        self.machine.spend(positions.len() / 16);
        positions.into_iter().map(|position| &self.rules[position]).collect()
    }

    pub(super) fn make(&mut self, target: &str) {
        if !self.made.insert(target.into()) || !self.machine.enter() {
            return;
        }
        self.machine.spend(self.specific.len() / 16);
        let own: Vec<_> = self
            .specific
            .iter()
            .filter(|(pattern, _)| stem(pattern, target).is_some())
            .map(|(_, own)| own.clone())
            .collect();
        let mut saved: Vec<_> =
            own.iter().map(|own| (own.name.clone(), self.variables.get(&own.name).cloned())).collect();
        own.iter().for_each(|assignment| self.assign(assignment));

        let job = self.job(target);
        let mut prerequisites = Vec::new();
        for name in &job.prerequisites {
            prerequisites.extend(if name.contains('*') {
                self.wildcard(name)
            } else {
                vec![self.found(name).unwrap_or(name.clone())]
            });
        }
        prerequisites.iter().for_each(|prerequisite| self.make(prerequisite));
        if !job.recipe.is_empty() {
            let inputs: Vec<&str> = prerequisites.iter().map(String::as_str).take_while(|name| *name != "|").collect();
            let (first, all) = (inputs.first().copied().unwrap_or_default(), inputs.join(" "));
            for (name, value) in [("@", target), ("<", first), ("^", &all), ("+", &all), ("?", &all), ("*", &job.stem)]
            {
                let folder = if value.contains('/') { parent(value) } else { "." };
                let forms =
                    [(name.into(), value), (format!("{name}D"), folder), (format!("{name}F"), base_name(value))];
                saved.extend(forms.map(|(name, value)| self.set(&name, value, Origin::Override)));
            }
            let environment = self.environment();
            let outer = std::mem::replace(&mut self.machine.environment, environment);
            let waits = prerequisites.iter().any(|name| self.found(name).is_none());
            self.run_recipe(&job.recipe, waits);
            self.machine.environment = outer;
        }
        self.restore(saved);
        self.machine.leave();
    }

    fn job(&self, target: &str) -> Job {
        let mut job = Job { stem: split_extension(target).0.into(), ..Job::default() };
        for rule in self.rules_of(target) {
            let own_stem = rule.pattern.as_ref().and_then(|pattern| stem(pattern, target));
            let prerequisites = rule.prerequisites.iter().map(|name| name.replacen('%', own_stem.unwrap_or("%"), 1));
            if rule.recipe.is_empty() {
                job.prerequisites.extend(prerequisites);
                continue;
            }
            job.prerequisites.splice(..0, prerequisites);
            (job.recipe, job.stem) = (rule.recipe.clone(), own_stem.map_or(job.stem, Into::into));
        }
        let is_phony =
            || self.rules_of(".PHONY").iter().any(|rule| rule.prerequisites.iter().any(|name| name == target));
        match (job.recipe.is_empty() && !is_phony()).then(|| self.implicit(target, 0)).flatten() {
            Some(implicit) => Job { prerequisites: [implicit.prerequisites, job.prerequisites].concat(), ..implicit },
            None => job,
        }
    }

    /// Of the patterns whose prerequisites can be had, the one with the shortest stem.
    fn implicit(&self, target: &str, depth: usize) -> Option<Job> {
        let can_be_had = |name: &String| {
            let has_rule = || {
                self.by_target.contains_key(name) || depth < LONGEST_CHAIN && self.implicit(name, depth + 1).is_some()
            };
            self.machine.spend(1) && (name == "|" || name.contains('*') || self.found(name).is_some() || has_rule())
        };
        let rules = self.rules_of("%").into_iter().filter(|rule| !rule.recipe.is_empty());
        let own = rules.filter_map(|rule| rule.targets.iter().find_map(|pattern| rule.applied(pattern, target)));
        let own = own.filter(|job| job.prerequisites.iter().all(can_be_had)).min_by_key(|job| job.stem.len());
        let built_in = |&(end, source, recipe): &(&str, &str, &str)| {
            let stem = target.strip_suffix(end).filter(|_| !end.is_empty() || depth == 0 && !target.contains('.'))?;
            let recipe = vec![Line { text: recipe.into(), place: self.machine.place.clone() }];
            Some(Job { stem: stem.into(), prerequisites: vec![format!("{stem}{source}")], recipe })
        };
        own.or_else(|| BUILT_IN.iter().filter_map(built_in).find(|job| job.prerequisites.iter().all(can_be_had)))
    }

    /// A file of the source, in the makefile's folder or on its search path.
    fn found(&self, name: &str) -> Option<String> {
        let elsewhere = self
            .search_folders
            .iter()
            .take(100)
            .filter(|folder| !folder.is_empty())
            .map(|folder| format!("{folder}/{name}"));
        [name.to_owned()].into_iter().chain(elsewhere).find(|path| self.machine.is_file(&absolute(&self.folder, path)))
    }

    /// `waits` says whether it has a prerequisite that has to be made.
    fn run_recipe(&mut self, recipe: &[Line], waits: bool) {
        let (made, taken) = (self.machine.objects_made, self.machine.objects_taken);
        recipe.iter().for_each(|line| self.run_line(line));
        let takes_others = made > 0 && self.machine.objects_made == made && self.machine.objects_taken > taken;
        if takes_others && !waits {
            self.machine.build.race.get_or_insert(self.machine.place.clone());
        }
    }

    fn run_line(&mut self, line: &Line) {
        if !self.machine.step(&line.place) {
            return;
        }
        let text = self.expand(&line.text).replace("\\\n\t", " ").replace("\\\n", " ");
        let work_done = |build: &Build| (build.products.len(), build.steps.len());
        let (runs, work) = (self.machine.products_run, work_done(&self.machine.build));
        for script in text.lines() {
            Shell::new(self.machine, &self.folder).run(script.trim_start_matches(['@', '-', '+', ' ', '\t']));
            self.machine.place = line.place.clone();
        }
        let build = &mut self.machine.build;
        let only_runs = self.machine.products_run > runs && work_done(build) == work;
        // One that writes code for the build runs earlier, or has its output kept.
        if only_runs && build.cuda_files() > 0 && !text.contains('>') {
            build.trial_runs.push(line.place.clone());
        }
    }

    /// What a recipe's commands see.
    fn environment(&mut self) -> BTreeMap<String, String> {
        let is_exported = |name: &String, origin: Origin| match &self.exported {
            _ if matches!(origin, Origin::Environment | Origin::CommandLine) => true,
            Some(names) => names.contains(name),
            None => origin == Origin::File,
        };
        self.machine.spend(self.variables.len() / 64);
        let mut names: Vec<String> = self
            .variables
            .iter()
            .filter(|(name, own)| is_exported(name, own.origin))
            .map(|(name, _)| name.clone())
            .collect();
        names.sort();
        names.into_iter().map(|name| (name.clone(), self.value(&name))).collect()
    }
}

impl Rule {
    /// A pattern without a folder is matched against the file's name alone.
    fn applied(&self, pattern: &str, target: &str) -> Option<Job> {
        let name = if pattern.contains('/') { target } else { base_name(target) };
        let (folder, stem) = (&target[..target.len() - name.len()], stem(pattern, name)?);
        let filled = |own: &String| {
            if own.contains('%') { format!("{folder}{}", own.replacen('%', stem, 1)) } else { own.clone() }
        };
        let prerequisites = self.prerequisites.iter().map(filled).collect();
        Some(Job { stem: format!("{folder}{stem}"), prerequisites, recipe: self.recipe.clone() })
    }
}
