//! Hands cudapack's output to Nix, Portage, nvcc and the linters. A missing tool is a failure.

#[path = "../common/mod.rs"]
mod common;

mod action;
mod builds;
mod bump;
mod diagnose;
mod edits;
mod installation;
mod linters;
mod lock;
mod model;
mod nix;
mod overrides;
mod portage;
mod published;
mod quoting;
mod readers;
mod recipes;
mod sources;
mod tools;
mod verify;
