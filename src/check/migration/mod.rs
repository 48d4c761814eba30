//! `bump --cuda`: what stands between packages and another toolkit.

mod recipes;
mod spec;

use serde::Serialize;

pub use recipes::Migration;
pub use spec::of_spec;

use crate::{
    facts::cuda::CudaVersion,
    report::{Finding, Rule, Severity},
};

#[derive(Serialize)]
pub struct Row {
    pub package: String,
    pub version: Option<String>,
    /// Of its recipe, or of the spec.
    pub path: String,
    /// The toolkit that it is taken to have now.
    pub from: Option<CudaVersion>,
    pub findings: Vec<Finding>,
    /// Why its source was not read to the end.
    pub unread: Option<String>,
    /// The packages beside it that it needs with CUDA, and that cannot have the toolkit.
    pub waits_for: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Blocked,
    Unknown,
    Ready,
}

impl Row {
    pub fn verdict(&self) -> Verdict {
        match self.findings.iter().any(|finding| finding.severity > Severity::Note) || !self.waits_for.is_empty() {
            true => Verdict::Blocked,
            false if self.unread.is_some() => Verdict::Unknown,
            false => Verdict::Ready,
        }
    }

    fn cannot_be_built(&self) -> bool {
        self.findings.iter().any(|own| own.severity == Severity::Error || own.rule == Rule::TOOLKIT_EXCLUDED)
    }
}

/// The findings with the toolkit `to` that are not there with `from`, or are less severe there.
fn brought(mut after: Vec<Finding>, before: &[Finding], from: CudaVersion, to: CudaVersion) -> Vec<Finding> {
    let words = |finding: &Finding, version: CudaVersion| finding.message.replace(&format!("CUDA {version}"), "CUDA");
    after.retain(|new| {
        let is_it = |old: &Finding| {
            (&old.rule, &old.location) == (&new.rule, &new.location)
                && old.severity >= new.severity
                && (old.message == new.message || words(old, from) == words(new, to))
        };
        !before.iter().any(is_it)
    });
    after
}
