//! Reads C, C++ and CUDA as far as the preprocessor does, and finds the parts of CUDA that the code uses.
//!
//! Each file is cut down once to an outline: its directives, and its mentions of what some toolkit lacks. A walk then
//! follows the outlines with the flags of one compilation.

mod declarations;
mod expression;
mod macros;
mod mention;
mod notable;
mod outline;
mod token;
mod walk;

pub use expression::arithmetic;
pub use mention::{Argument, Form, Receiver};
pub use walk::{Include, Preprocessor, Seen, Use};

/// Whether code is compiled, surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Sure,
    /// Under a condition that only the build can test.
    Doubtful,
    /// Under a test of a version that is not known, which may well be there to guard it.
    Untold,
}
