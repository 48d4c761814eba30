//! The binary, as a user runs it. These need no tool but bash, git, gzip, patch and tar.

#[path = "../common/mod.rs"]
mod common;

mod add;
mod audit;
mod bump;
mod diagnose;
mod diff;
mod downloads;
mod drivers;
mod examples;
mod flags;
mod generate;
mod generated_docs;
mod handovers;
mod in_hand;
mod inspect;
mod known_projects;
mod lint;
mod output;
mod own_facts;
mod plan;
mod release;
mod rules;
mod shape;
mod sources;
mod spec;
mod stack;
mod survey;
mod unknown;
mod verify;

fn overlay(files: &[(&str, &str)]) -> common::Scratch {
    let scratch = common::Scratch::new();
    files.iter().for_each(|(path, text)| scratch.write(path, text));
    scratch
}

/// The smallest useful spec, for the probe's sources.
const PROBE: &str = "[cuda]\narchs = [\"8.6\"]\n\n[packages.probe]\nversion = \"1.0\"\nlicense = \"MIT\"\nsource = { path = \"source\" }\n";
const EBUILD: &str = "overlays/gentoo/sci-libs/probe/probe-1.0.ebuild";
const DERIVATION: &str = "overlays/nix/pkgs/probe/package.nix";
