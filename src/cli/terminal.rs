//! Results go to standard output, and all else to standard error.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};

use crate::{
    base::text::printable,
    project::nearest_spec,
    report::{self, Finding, Refused, Report, Unknown},
};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    /// SARIF 2.1.0
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

/// Why a job could not be done, in the format that was asked for.
pub fn failure(error: anyhow::Error, format: Format) {
    let printed = match error.downcast::<Refused>() {
        Ok(Refused(findings)) if format == Format::Text => return warn(&findings),
        Ok(Refused(findings)) => report(&Report::of_one_file(findings), format, ()),
        Err(other) => Err(other),
    };
    if let Err(error) = printed {
        let style = AnsiColor::BrightRed.on_default().bold();
        aside(&format!("{style}error{style:#}: {}\n", printable(format!("{error:#}").trim_end())));
    }
}

/// A command's result. `extra` holds what the command adds to its JSON.
pub fn report(report: &Report, format: Format, extra: impl serde::Serialize) -> Result<()> {
    result(&match format {
        Format::Text => report::text(&report.findings, width()),
        Format::Json => report::json(report, extra)?,
        Format::Sarif => report::sarif(&report::from_repository_root(&placed(&report.findings)?))?,
        Format::Github => report::github(&report::from_repository_root(&report.findings)),
    })
}

/// What has no place of its own comes of the spec's defaults, if there is a spec.
fn placed(findings: &[Finding]) -> Result<Vec<Finding>> {
    let spec = nearest_spec(None)?;
    let place = |finding: &Finding| match (finding.path(), &spec) {
        (None, Some(spec)) => finding.clone().in_file(spec.display().to_string()),
        _ => finding.clone(),
    };
    Ok(findings.iter().map(place).collect())
}

/// `None` for a pipe or a file, unless `COLUMNS` is exported.
pub fn width() -> Option<usize> {
    let of_terminal = || Some(terminal_size::terminal_size_of(io::stdout())?.0.0.into());
    std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .or_else(of_terminal)
        .filter(|&width| width > 0)
}

/// Colour in `text` is stripped where it is unwanted.
pub fn result(text: &str) -> Result<()> {
    write_result(anstream::stdout().lock(), text.as_bytes())
}

/// A unified diff: coloured and safe for a person to look at, and exact for a program.
pub fn diff(diff: &[u8]) -> Result<()> {
    let stdout = io::stdout();
    if !stdout.is_terminal() && AutoStream::choice(&stdout) == ColorChoice::Never {
        return write_result(stdout.lock(), diff);
    }
    let paint = |line: &str| {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => Style::new().bold(),
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", printable(line))
    };
    result(&String::from_utf8_lossy(diff).split_terminator('\n').map(paint).collect::<String>())
}

/// A reader that has seen enough and closed the pipe is no error.
fn write_result(mut stdout: impl Write, bytes: &[u8]) -> Result<()> {
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write to standard output"),
    }
}

pub fn warn(findings: &[Finding]) {
    aside(&report::text(findings, width()));
}

pub fn status(line: &str) {
    aside(&(printable(line) + "\n"));
}

pub fn unknown(unknown: &[Unknown]) {
    aside(&report::unknown_text(unknown));
}

/// If standard error is gone, there is nowhere left to say so.
fn aside(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}
