//! The command line: a file for each command, and the only code that prints or exits.

mod add;
mod archives;
mod audit;
mod bump;
mod diagnose;
mod diff;
mod explain;
mod flags;
mod generate;
mod init;
mod inspect;
mod lint;
mod lock;
mod manual;
mod masters;
mod overview;
mod plan;
mod project;
mod report;
mod scan;
mod table;
mod terminal;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::terminal::Format;

/// Generates and checks Nix and Gentoo packages of CUDA software
#[derive(Parser)]
#[command(version, after_help = "Example:\n  cudapack init --archs 'RTX 3090' && cudapack plan")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Inspect(inspect::Args),
    Add(add::Args),
    Lock(lock::Args),
    Plan(plan::Args),
    Flags(flags::Args),
    Generate(generate::Args),
    Diff(diff::Args),
    Lint(lint::Args),
    Audit(audit::Args),
    Bump(bump::Args),
    Diagnose(diagnose::Args),
    Verify(verify::Args),
    Explain(explain::Args),
    Completions(manual::Completions),
    Man(manual::Man),
    Schema(manual::Schema),
}

/// How a job came out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Clean,
    Findings,
    /// The spec cannot work, though something could be shown of it.
    Refused,
}

impl Command {
    fn format(&self) -> Format {
        match self {
            Self::Inspect(args) => args.report.format,
            Self::Lock(args) => args.format,
            Self::Plan(args) => args.report.format,
            Self::Generate(args) => args.format,
            Self::Diff(args) => args.report.format,
            Self::Lint(args) => args.scan.report.format,
            Self::Audit(args) => args.scan.report.format,
            Self::Bump(args) => args.report.format,
            Self::Diagnose(args) => args.report.format,
            Self::Verify(args) => args.report.format,
            Self::Init(_)
            | Self::Add(_)
            | Self::Flags(_)
            | Self::Explain(_)
            | Self::Completions(_)
            | Self::Man(_)
            | Self::Schema(_) => Format::Text,
        }
    }
}

impl Outcome {
    fn failing_if(has_findings: bool) -> Self {
        if has_findings { Self::Findings } else { Self::Clean }
    }
}

pub fn main() -> ExitCode {
    let matches = overview::grouped(Cli::command()).get_matches();
    let command = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
    let format = command.format();
    let outcome = match command {
        Command::Init(args) => args.run(),
        Command::Inspect(args) => args.run(),
        Command::Add(args) => args.run(),
        Command::Lock(args) => args.run(),
        Command::Plan(args) => args.run(),
        Command::Flags(args) => args.run(),
        Command::Generate(args) => args.run(),
        Command::Diff(args) => args.run(),
        Command::Lint(args) => args.run(),
        Command::Audit(args) => args.run(),
        Command::Bump(args) => args.run(),
        Command::Diagnose(args) => args.run(),
        Command::Verify(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Completions(args) => args.run(),
        Command::Man(args) => args.run(),
        Command::Schema(args) => args.run(),
    };
    match outcome {
        Ok(Outcome::Clean) => ExitCode::SUCCESS,
        Ok(Outcome::Findings) => ExitCode::from(1),
        Ok(Outcome::Refused) => ExitCode::from(2),
        Err(error) => {
            terminal::failure(error, format);
            ExitCode::from(2)
        }
    }
}
