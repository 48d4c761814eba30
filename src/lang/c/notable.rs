//! The words that some toolkit or some GPU lacks.

use foldhash::HashSet;

use crate::facts::Facts;

pub struct Notable<'a> {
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
        Self { words, lengths }
    }

    pub fn may_have(&self, word: &[u8]) -> bool {
        let (first, bit) = shape(word);
        self.lengths[first] & bit != 0
    }

    pub fn has(&self, word: &str) -> bool {
        self.may_have(word.as_bytes()) && self.words.contains(word)
    }
}

fn shape(word: &[u8]) -> (usize, u64) {
    (word.first().copied().unwrap_or_default().into(), 1 << (word.len() % 64))
}
