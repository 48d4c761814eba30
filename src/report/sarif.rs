//! SARIF 2.1.0, as code scanning services take it.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Location, Range, RuleName};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/').remove(b'+');

pub fn sarif(findings: &[Finding]) -> serde_json::Result<String> {
    let rules: BTreeSet<&RuleName> = findings.iter().map(|finding| &finding.rule).collect();
    let described: Value = rules.iter().map(|name| rule(name)).collect();
    let index = |finding: &Finding| rules.range::<&RuleName, _>(..&finding.rule).count();
    let results: Value = findings.iter().map(|finding| result(finding, index(finding))).collect();
    let driver = json!({ "name": "cudapack", "version": env!("CARGO_PKG_VERSION"), "rules": described });
    let run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results });
    Ok(serde_json::to_string_pretty(&json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))? + "\n")
}

fn rule(name: &RuleName) -> Value {
    let Some(rule) = name.declared() else { return json!({ "id": name }) };
    let page = rule.page();
    json!({ "id": name, "shortDescription": { "text": rule.summary() }, "help": { "text": page, "markdown": page } })
}

fn result(finding: &Finding, rule_index: usize) -> Value {
    json!({
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        // A brace that is no placeholder is written twice.
        "message": { "text": finding.in_full().replace('{', "{{").replace('}', "}}") },
        "locations": [{ "physicalLocation": physical_location(&finding.location) }],
    })
}

/// GitHub refuses a whole upload for one result without a location, so what is in no file is at the root.
fn physical_location(location: &Location) -> Value {
    let path = location.path.as_deref().unwrap_or(".");
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(path, ESCAPED));
    let mut physical = json!({ "artifactLocation": { "uri": uri } });
    if let Some(Range { start, end }) = location.range {
        physical["region"] = json!({
            "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column,
        });
    }
    physical
}
