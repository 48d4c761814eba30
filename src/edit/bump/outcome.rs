//! What a bump comes to: the files that change, and what the user is told.

use serde::Serialize;

use super::series::{Carried, Fate, Open};
use crate::{
    base::invalid::Invalid,
    files::output::Changeset,
    lang::Place,
    patch::rebase::Clash,
    report::{Finding, Report, Rule, Severity},
};

#[derive(Default, Serialize)]
pub struct Bump {
    pub package: String,
    pub from: String,
    pub to: String,
    pub patches: Vec<PatchRow>,
    #[serde(skip)]
    pub changes: Changeset,
    #[serde(skip)]
    pub report: Report,
    /// What else the user should know, a line each.
    #[serde(skip)]
    pub remarks: Vec<String>,
}

#[derive(Serialize)]
pub struct PatchRow {
    pub patch: String,
    pub fate: &'static str,
    /// Its name from now on, if that is another.
    pub now: Option<String>,
    pub why: Option<String>,
    #[serde(skip)]
    pub conflicts: Vec<Open>,
}

impl Bump {
    pub(super) fn new(package: &str, from: &str, to: &str) -> Self {
        let report = Report { files: 1, ..Report::default() };
        Self { package: package.into(), from: from.into(), to: to.into(), report, ..Self::default() }
    }

    /// Each with the name of its patch.
    pub fn conflicts(&self) -> impl Iterator<Item = (&str, &Open)> {
        self.patches.iter().flat_map(|row| row.conflicts.iter().map(|open| (row.patch.as_str(), open)))
    }

    pub(super) fn say(&mut self, rule: Rule, severity: Severity, place: &Place, what: Invalid) {
        self.report.findings.push(Finding::new(rule, severity, what).at(&place.file, place.span.clone()));
    }

    pub(super) fn record(&mut self, Carried { name, place, .. }: &Carried, fate: Fate, now: Option<String>) {
        let mut conflicts = Vec::new();
        let (word, why) = match fate {
            Fate::Kept => ("kept", None),
            Fate::Merged => ("dropped", Some("upstream has it".into())),
            Fate::Waits => ("waits", Some("an earlier patch has a conflict in its files".into())),
            Fate::Rewritten(rewriting) => {
                if let Some(doubt) = rewriting.doubt {
                    let what = Invalid::new(format!("`{name}` is written again, but {doubt}"));
                    self.say(Rule::PATCH_NOT_FOLLOWED, Severity::Warning, place, what.help("check that it lands well"));
                }
                ("rewritten", Some(rewriting.reason))
            }
            Fate::Left(reason) => {
                let what = Invalid::new(format!("`{name}` is left as it is: {reason}"));
                self.say(
                    Rule::PATCH_NOT_FOLLOWED,
                    Severity::Warning,
                    place,
                    what.help("see to it yourself, before you build"),
                );
                ("unchecked", Some(reason))
            }
            Fate::Conflict(open) => {
                for (file, conflict) in &open {
                    self.say(
                        Rule::PATCH_FAILED,
                        Severity::Error,
                        place,
                        in_words(name, file, conflict.clash, &self.to),
                    );
                }
                conflicts = open;
                ("conflict", None)
            }
        };
        self.patches.push(PatchRow {
            patch: name.clone(),
            fate: word,
            now: now.filter(|now| now != name),
            why,
            conflicts,
        });
    }
}

fn in_words(patch: &str, file: &str, clash: Clash, version: &str) -> Invalid {
    let (what, help) = match clash {
        Clash::Lines => {
            (format!("both change the same lines of {file}"), "leave the file as it should be after the patch")
        }
        Clash::FileIsGone => (
            format!("{file} is gone"),
            "delete the file to do without that change; for code that is elsewhere now, put that file beside it, patched",
        ),
        Clash::FolderIsGone => (
            format!("it makes {file}, whose folder is gone"),
            "take the markers out, and move the file to where it belongs",
        ),
        Clash::DeletesChangedFile => {
            (format!("it deletes {file}, which has changed"), "delete the file, or leave what should stay of it")
        }
    };
    Invalid::new(format!("`{patch}` conflicts with {version}: {what}")).help(help)
}
