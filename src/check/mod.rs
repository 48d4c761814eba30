//! Finds faults in recipes, their patches and their sources.

#[macro_use]
mod registry;

pub mod audit;
mod checker;
mod draft;
mod fixes;
pub mod guard;
pub mod inspect;
pub mod lint;
mod lost_atom;
pub mod migration;
mod patch_checker;
mod rules;
pub mod scan;
mod source_checker;
pub mod survey;
mod unsupported;

use self::{
    checker::Checker,
    draft::Draft,
    patch_checker::{Applied, Carried, PatchChecker},
    source_checker::SourceChecker,
};
