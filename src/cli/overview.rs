//! The list of commands in `--help`, by job. clap has one heading for them all.

use clap::{Command, builder::styling::Styles};

const JOBS: [(&str, &[&str]); 4] = [
    ("Make recipes", &["init", "inspect", "add", "lock", "plan", "generate", "flags"]),
    ("Keep an overlay", &["lint", "audit", "diff", "bump"]),
    ("After a build", &["diagnose", "verify"]),
    ("Reference", &["explain", "completions", "man", "schema"]),
];

pub fn grouped(cudapack: Command) -> Command {
    let styles = Styles::default();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n\n");
    for (job, names) in JOBS {
        template += &format!("{header}{job}:{header:#}\n");
        for command in names.iter().filter_map(|name| cudapack.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            template += &format!("  {literal}{:<12}{literal:#} {about}\n", command.get_name());
        }
        template += "\n";
    }
    cudapack.help_template(template + &format!("{header}Options:{header:#}\n{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_has_a_job() {
        for command in crate::cli::Cli::command().get_subcommands() {
            let jobs = JOBS.iter().filter(|(_, names)| names.contains(&command.get_name()));
            assert_eq!(jobs.count(), 1, "{}", command.get_name());
        }
    }
}
