//! Lists the GPU code in built files, and compares it with what was asked for.

mod binary;
mod compare;
mod fatbin;
mod installed;
mod job;
mod listing;
pub mod loader;
pub mod packed;
mod shipment;
mod walk;
mod wrappers;

use std::collections::{BTreeMap, BTreeSet};

pub use binary::Binary;
pub use compare::Wanted;
pub use fatbin::Kind;
pub use job::verify;
pub use listing::{Listing, Size};

use crate::facts::cuda::Arch;

impl Binary {
    /// The bytes that each architecture takes in the file.
    pub fn sizes(&self) -> BTreeMap<(Kind, Arch), u64> {
        let mut sizes = BTreeMap::new();
        self.images().for_each(|image| *sizes.entry((image.kind, image.arch)).or_default() += image.bytes);
        sizes
    }

    pub fn archs(&self, kind: Kind) -> BTreeSet<Arch> {
        self.images().filter(|image| image.kind == kind).map(|image| image.arch).collect()
    }
}

/// "1.5 MiB"
pub fn in_units(bytes: u64) -> String {
    match [("GiB", 30), ("MiB", 20), ("KiB", 10)].into_iter().find(|(_, shift)| bytes >> shift > 0) {
        Some((unit, shift)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} B"),
    }
}
