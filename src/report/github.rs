//! Workflow commands, which GitHub Actions shows as annotations.

use super::{Finding, Severity};
use crate::base::text::printable;

pub fn github(findings: &[Finding]) -> String {
    findings.iter().map(annotation).collect()
}

fn annotation(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let properties = [
        finding.path().map(|path| format!("file={}", escaped(path).replace(':', "%3A").replace(',', "%2C"))),
        finding.location.line().map(|line| format!("line={line}")),
        finding.location.start().map(|start| format!("col={}", start.column)),
        Some(format!("title={}", finding.rule)),
    ];
    let properties: Vec<String> = properties.into_iter().flatten().collect();
    // Past ten annotations of a level there is only the job's log, which leaves the properties out.
    let place = finding.path().map(|_| format!("{}: ", finding.location)).unwrap_or_default();
    format!("::{level} {}::{}\n", properties.join(","), escaped(&(place + &finding.in_full())))
}

/// A line break would let a recipe's text start a command of its own.
fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}
