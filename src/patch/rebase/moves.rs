//! Finds where a file went from one release to the next, by its content, as git does.

use std::{cell::RefCell, collections::BTreeMap};

use foldhash::HashMap;

use super::lines;
use crate::files::unpacked::{Unpacked, base_name, parent};

/// The share of its bytes that a file has to keep.
const LEAST_PERCENT: usize = 50;

pub struct Moves<'a> {
    old: &'a Unpacked,
    new: &'a Unpacked,
    found: RefCell<BTreeMap<String, Option<String>>>,
}

impl<'a> Moves<'a> {
    pub fn between(old: &'a Unpacked, new: &'a Unpacked) -> Self {
        Self { old, new, found: RefCell::default() }
    }

    /// For a file that only the old release has. `None` unless the two files are each other's one best match.
    pub fn of(&self, path: &str) -> Option<String> {
        let find = || {
            let successor = most_alike(path, self.old, self.new)?;
            (most_alike(successor, self.new, self.old)? == path).then(|| successor.to_owned())
        };
        self.found.borrow_mut().entry(path.into()).or_insert_with(find).clone()
    }

    pub fn has_lost_folder_of(&self, path: &str) -> bool {
        self.old.is_folder(parent(path)) && !self.new.is_folder(parent(path))
    }
}

/// Among the files that only `other` has. Of equally good ones, that whose path ends most alike.
fn most_alike<'t>(path: &str, own: &Unpacked, other: &'t Unpacked) -> Option<&'t str> {
    let bytes = own.bytes(path).filter(|bytes| !bytes.is_empty())?;
    let mut counts: HashMap<&[u8], usize> = HashMap::default();
    lines(&bytes).for_each(|line| *counts.entry(line).or_default() += 1);
    let rank = |candidate: &'t str| {
        let percent = shared_percent(&counts, bytes.len(), &other.bytes(candidate)?)?;
        let same_ending = path.rsplit('/').zip(candidate.rsplit('/')).take_while(|(a, b)| a == b).count();
        // git too prefers a file of the same name, if that is much alike.
        let is_namesake = base_name(path) == base_name(candidate) && percent >= 75;
        Some(((is_namesake, percent, same_ending), candidate))
    };
    let added = other.paths().filter(|path| !own.is_file(path) || own.link(path).is_some());
    let mut ranked: Vec<_> = added.filter_map(rank).collect();
    ranked.sort();
    let (best, candidate) = ranked.pop()?;
    ranked.last().is_none_or(|(next, _)| *next < best).then_some(candidate)
}

/// `counts` are of the lines of a file of that `size`. `None` if it is too little.
fn shared_percent(counts: &HashMap<&[u8], usize>, size: usize, other: &[u8]) -> Option<usize> {
    let percent = |bytes: usize| Some(bytes * 100 / size.max(other.len())).filter(|&own| own >= LEAST_PERCENT);
    percent(size.min(other.len()))?;
    let mut taken: HashMap<&[u8], usize> = HashMap::default();
    let is_shared = |line: &&[u8]| {
        counts.get_key_value(*line).is_some_and(|(line, count)| {
            let taken = taken.entry(line).or_default();
            *taken += 1;
            *taken <= *count
        })
    };
    percent(lines(other).filter(is_shared).map(<[u8]>::len).sum())
}
