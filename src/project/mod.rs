//! From the spec and its lock file to one plan, and from the plan to recipes.

mod address;
pub mod distfiles;
pub mod emit;
pub mod lock;
mod open;
pub mod plan;
pub mod spec;
pub mod stocked;

pub use address::Address;
pub use open::{Project, nearest_spec};
