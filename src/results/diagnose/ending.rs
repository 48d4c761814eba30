//! Parts the trouble that ended a build from the trouble that it survived.

use super::{
    catalogue::{Catalogue, Meaning},
    tally::{Seen, Sighting},
};

/// Sets aside what was printed by a builder that Nix does not name as failed.
pub fn keep_failed_builders(seen: &mut Seen, catalogue: &Catalogue) {
    let failures = seen.of(catalogue, Meaning::Failure).flat_map(|tally| &tally.sightings);
    let failed: Vec<String> = failures.filter_map(|sighting| sighting.values.get("failed").cloned()).collect();
    if failed.is_empty() {
        return;
    }
    let is_bystander = |sighting: &Sighting| {
        let builder = sighting.evidence.builder.as_ref();
        builder.is_some_and(|builder| !failed.iter().any(|derivation| is_named(derivation, builder)))
    };
    for (((meaning, _), tally), survived) in catalogue.signs.iter().zip(&mut seen.tallies).zip(&mut seen.survived) {
        if catalogue.is_trouble(*meaning) || *meaning == Meaning::Setup {
            tally.hand_over(survived, is_bystander);
        }
    }
}

/// For a log that shows no later failure. A report may quote an error, and then the start of the build.
pub fn recall_survived(seen: &mut Seen, catalogue: &Catalogue) {
    for (((meaning, _), tally), survived) in catalogue.signs.iter().zip(&mut seen.tallies).zip(&mut seen.survived) {
        if catalogue.is_trouble(*meaning) {
            survived.hand_over(tally, |_| true);
        }
    }
}

/// Nix leaves the version out of the prefix: all from the first dash that no letter follows.
fn is_named(derivation: &str, builder: &str) -> bool {
    let Some(rest) = derivation.strip_prefix(builder) else { return false };
    rest.is_empty() || rest.strip_prefix('-').is_some_and(|version| !version.starts_with(char::is_alphabetic))
}
