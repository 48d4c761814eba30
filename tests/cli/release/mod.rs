//! What holds of the program as a whole.

mod interface;
mod interruptions;
mod manners;
mod readme;

use crate::common::{Scratch, repository};

const BINARY: &str = env!("CARGO_BIN_EXE_cudapack");

fn commands() -> Vec<String> {
    let help = Scratch::new().cudapack(&["--help"]).exits(0).stdout;
    let list = help.split_once("Options:").unwrap().0;
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.map(str::to_owned).collect()
}

/// What users stored with schema 1. These files never change.
fn stored() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy(&repository("tests/data/schema-1"), "");
    scratch
}
