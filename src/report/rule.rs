//! A kind of finding. Each is declared in a file of its own, in check/rules/, which gives `Rule` its constant.

use std::{borrow::Cow, fmt, str::FromStr, sync::LazyLock};

use serde::Serialize;

use super::Severity;
use crate::base::invalid::{Invalid, listed};

#[derive(Debug, Clone, Copy)]
pub struct Rule(pub &'static Declaration);

inventory::collect!(Rule);

#[derive(Debug)]
pub struct Declaration {
    /// Public interface.
    pub name: &'static str,
    /// The lines of its doc comment.
    pub doc: &'static [&'static str],
    pub commands: &'static [Command],
    pub inputs: &'static [Input],
    /// That of its plainest case.
    pub level: Severity,
    /// Whether some of its findings come with an edit.
    pub fixes: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Command {
    /// And every other command that resolves the spec.
    Plan,
    Generate,
    Inspect,
    Lint,
    Audit,
    Diff,
    Bump,
    Diagnose,
    Verify,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Input {
    #[strum(to_string = "the spec")]
    Spec,
    #[strum(to_string = "ebuilds")]
    Ebuild,
    #[strum(to_string = "derivations")]
    Derivation,
    /// What a Nix file does outside its derivations.
    #[strum(to_string = "other Nix code")]
    NixFile,
    #[strum(to_string = "patches")]
    Patch,
    #[strum(to_string = "sources")]
    Sources,
    #[strum(to_string = "logs")]
    Log,
    #[strum(to_string = "built files")]
    Binary,
}

/// The name of a rule, or one that the user's facts give to a cause of failed builds.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RuleName(Cow<'static, str>);

impl Rule {
    /// In the order of their names.
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<Vec<Rule>> = LazyLock::new(|| {
            let mut all: Vec<Rule> = inventory::iter::<Rule>().copied().collect();
            all.sort_by_key(|rule| rule.name());
            all
        });
        &ALL
    }

    pub fn name(self) -> &'static str {
        self.0.name
    }

    pub fn level(self) -> Severity {
        self.0.level
    }

    pub fn is_reported_by(self, command: Command) -> bool {
        self.0.commands.contains(&command)
    }

    pub fn reads(self, input: Input) -> bool {
        self.0.inputs.contains(&input)
    }

    pub fn summary(self) -> &'static str {
        self.lines().next().unwrap_or_default()
    }

    pub fn page(self) -> String {
        let Declaration { name, commands, inputs, level, fixes, .. } = self.0;
        let commands = listed(commands.iter().map(|command| format!("`{command}`")), "and");
        let (inputs, fixes) = (listed(inputs.iter(), "and"), if *fixes { "some cases" } else { "no" });
        let table = format!(
            "| reported by | reads | usual level | fixes |\n| --- | --- | --- | --- |\n| {commands} | {inputs} | {level} | {fixes} |"
        );
        let body: String = self.lines().skip(1).flat_map(|line| [line, "\n"]).collect();
        format!("# {name}\n\n{}\n\n{table}\n{body}", self.summary())
    }

    fn lines(self) -> impl Iterator<Item = &'static str> {
        self.0.doc.iter().map(|line| line.strip_prefix(' ').unwrap_or(line))
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Rule {}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Rule {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let found = Self::all().iter().find(|rule| rule.name().eq_ignore_ascii_case(text));
        found.copied().ok_or_else(|| {
            let unknown = Invalid::unknown("rule", text, Self::all().iter().map(|rule| rule.name()));
            Invalid { help: unknown.help.or(Some("`cudapack explain` lists them".into())), ..unknown }
        })
    }
}

impl RuleName {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `None` for a name of the user's.
    pub fn declared(&self) -> Option<Rule> {
        Rule::all().iter().copied().find(|rule| self == rule)
    }
}

impl From<Rule> for RuleName {
    fn from(rule: Rule) -> Self {
        Self(rule.name().into())
    }
}

impl From<&str> for RuleName {
    fn from(name: &str) -> Self {
        Self(name.to_ascii_lowercase().into())
    }
}

impl PartialEq<Rule> for RuleName {
    fn eq(&self, rule: &Rule) -> bool {
        self.0 == rule.name()
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
