//! Compares existing overlays with the plan.

mod archs;
mod blocks;
mod compare;
mod configuration;
mod drift;
mod features;
mod generated;
mod job;
mod names;
mod overlays;
mod patches;
mod proof;
mod respell;
mod text;
mod words;

pub use job::Diff;
pub use overlays::{Applied, Overlays, Snippet};
pub use text::{of_changes, of_rewrites, write_file};
