//! What every command reports, and its renderers.

mod finding;
mod github;
mod json;
mod location;
mod rooted;
mod rule;
mod sarif;
mod text;
mod unknown;

use std::fmt;

pub use finding::{Excerpt, Finding, Severity};
pub use github::github;
pub use json::json;
pub use location::{Location, Range};
pub use rooted::from_repository_root;
pub use rule::{Command, Declaration, Input, Rule, RuleName};
pub use sarif::sarif;
pub use text::{text, unknown_text};
pub use unknown::{Unknown, Why};

use crate::base::Merge;

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub unknown: Vec<Unknown>,
    /// How many were looked at.
    pub files: usize,
}

/// The error of a job that cannot be done, with the findings that say why.
#[derive(Debug)]
pub struct Refused(pub Vec<Finding>);

impl Report {
    pub fn of_one_file(findings: Vec<Finding>) -> Self {
        Self { files: 1, ..findings.into() }
    }

    /// Puts both lists in the order of their places, without repeats.
    pub fn sort(&mut self) {
        Finding::sort(&mut self.findings);
        self.unknown.sort();
        self.unknown.dedup();
    }

    /// How many of the findings have a fix.
    pub fn fixable(&self) -> usize {
        self.findings.iter().filter(|finding| !finding.fix.is_empty()).count()
    }
}

impl From<Vec<Finding>> for Report {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }
}

impl Merge for Report {
    fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.unknown.extend(other.unknown);
        self.files += other.files;
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the spec cannot work")
    }
}

impl std::error::Error for Refused {}
