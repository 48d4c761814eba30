//! The causes, and the other things that a log can show, as data.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::phrases::Phrases;
use crate::{
    base::invalid::Invalid,
    facts::log::{Advice, Cause, Sign, Table, Weight},
    report::Rule,
};

/// What seeing a sign means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// The cause at this position.
    Cause(usize),
    /// Some tool's own error.
    Error,
    /// A build system gave up. A script may go on after that.
    Stop,
    /// A package manager or a CI service gave up, whatever it built afterwards.
    Failure,
    /// A package manager began a build's next phase, so the last one ended well.
    Phase,
    Success,
    Setup,
}

pub struct Catalogue {
    pub causes: Vec<Cause>,
    pub advice: BTreeMap<String, Advice>,
    pub signs: Vec<(Meaning, Sign)>,
    pub phrases: Phrases,
}

impl Catalogue {
    /// The user's causes come first, so that they win.
    pub fn with(own: &[Cause]) -> Result<Self> {
        let (mut causes, mut advice, mut signs) = (own.to_vec(), BTreeMap::new(), Vec::new());
        for Table { cause, advice: shared, error, stop, failure, phase, success, setup } in Table::builtin()? {
            causes.extend(cause);
            advice.extend(shared);
            let groups = [
                (Meaning::Error, error),
                (Meaning::Stop, stop),
                (Meaning::Failure, failure),
                (Meaning::Phase, phase),
                (Meaning::Success, success),
                (Meaning::Setup, setup),
            ];
            for (meaning, group) in groups {
                signs.extend(group.into_iter().map(|sign| (meaning, sign)));
            }
        }
        for (index, cause) in causes.iter_mut().enumerate() {
            signs.extend(cause.signs.drain(..).map(|sign| (Meaning::Cause(index), sign)));
        }
        check_references(&causes)?;
        Ok(Self { phrases: Phrases::of(&signs, |_| true, &[]), causes, advice, signs })
    }

    pub fn is_trouble(&self, meaning: Meaning) -> bool {
        matches!(meaning, Meaning::Cause(index) if self.causes[index].weight <= Weight::Vague)
            || meaning == Meaning::Error
    }

    pub fn cause(&self, id: &str) -> Result<&Cause> {
        self.causes.iter().find(|cause| cause.id() == id).with_context(|| format!("no cause has the id `{id}`"))
    }
}

/// A cause may have a new name, but the names that it explains must be those of others.
fn check_references(causes: &[Cause]) -> Result<()> {
    let names = || causes.iter().map(|cause| cause.rule.as_str()).chain(Rule::all().iter().map(|rule| rule.name()));
    for cause in causes {
        if let Some(unknown) =
            cause.explains.iter().chain(&cause.comes_of).find(|name| names().all(|known| known != *name))
        {
            let what = Invalid::unknown("rule", unknown, names());
            return Err(what).with_context(|| format!("cannot use the cause `{}`", cause.id()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_template_and_reference_is_valid() {
        let (catalogue, templates) = (Catalogue::with(&[]).unwrap(), minijinja::Environment::new());
        catalogue.signs.iter().for_each(|(_, sign)| sign.check().unwrap());
        for cause in &catalogue.causes {
            assert!(std::ptr::eq(catalogue.cause(cause.id()).unwrap(), cause), "{} is there twice", cause.id());
            assert!(
                cause.rule.parse::<Rule>().unwrap().is_reported_by(crate::report::Command::Diagnose),
                "{}",
                cause.rule
            );
            let shared = cause.shares.as_ref().map(|name| &catalogue.advice[name]);
            let advice = shared.into_iter().chain([&cause.advice]);
            let texts = advice
                .flat_map(|advice| {
                    let Advice { fix, nix, gentoo, spec, nix_adds, gentoo_adds, changes } = advice;
                    [fix, nix, gentoo, spec, nix_adds, gentoo_adds, changes]
                })
                .flatten();
            for text in texts.chain([&cause.message]) {
                templates.template_from_str(text).unwrap();
            }
            for instead in &cause.instead {
                templates.compile_expression(&instead.when).unwrap();
                catalogue.cause(&instead.is).unwrap();
            }
        }
    }
}
