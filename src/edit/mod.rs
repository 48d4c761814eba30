//! Compares the user's own files with the spec, and changes them.

pub mod add;
pub mod bump;
pub mod config_root;
pub mod diff;
pub mod generate;
pub mod init;
pub mod lock;
pub mod orphans;

use crate::report::{Finding, Rule, Severity};

/// What the distributions ship is beside the point for an overlay that has its own recipes.
pub fn concerns_own_recipes(finding: &Finding) -> bool {
    finding.severity > Severity::Note && finding.rule != Rule::NEEDS_FORK && finding.rule != Rule::NOT_IN_DISTRIBUTION
}
