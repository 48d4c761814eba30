//! The words that some toolkit or some GPU lacks.

use foldhash::HashSet;

use crate::facts::{Facts, api::Kind};

pub struct Notable<'a> {
    facts: &'a Facts,
    words: HashSet<&'a str>,
    /// For each first byte, a bit for each length that a word has. That rules most others out at a glance.
    lengths: [u64; 256],
}

impl<'a> Notable<'a> {
    /// `keywords` are none, but have to be seen too.
    pub fn new(facts: &'a Facts, keywords: &[&str]) -> Self {
        let words: HashSet<&str> = facts
            .api()
            .words()
            .map(|word| -> &str { word })
            .chain(facts.advice.intrinsics().map(|(name, _)| name))
            .collect();
        let mut lengths = [0; 256];
        for (first, bit) in words.iter().chain(keywords).map(|word| shape(word.as_bytes())) {
            lengths[first] |= bit;
        }
        Self { facts, words, lengths }
    }

    pub fn may_have(&self, word: &[u8]) -> bool {
        let (first, bit) = shape(word);
        self.lengths[first] & bit != 0
    }

    pub fn has(&self, word: &str) -> bool {
        self.may_have(word.as_bytes()) && self.words.contains(word)
    }

    /// Whether the file may add to a library's namespace, as one does that makes up for a name that is gone.
    pub fn is_extended_by(&self, text: &str) -> bool {
        let is_library =
            |rest: &str| self.facts.advice.cccl_parts.iter().any(|part| rest.trim_start().starts_with(&part.name));
        memchr::memmem::find_iter(text.as_bytes(), "namespace").any(|at| is_library(&text[at + "namespace".len()..]))
    }

    /// Fields, templates and the names of a namespace are everyday words, and count only in their own form.
    pub fn fits(&self, word: &str, before: &str, after: &str) -> bool {
        let entries = self.facts.api().entries(word);
        entries.is_empty()
            || entries.iter().any(|entry| match entry.kind {
                Kind::Field => before.trim_end().ends_with(['.', '>']),
                Kind::Scoped => entry.owner().is_some_and(|owner| before.trim_end_matches([':', ' ']).ends_with(owner)),
                Kind::Template => after.trim_start().starts_with('<'),
                _ => true,
            })
    }
}

fn shape(word: &[u8]) -> (usize, u64) {
    (word.first().copied().unwrap_or_default().into(), 1 << (word.len() % 64))
}
