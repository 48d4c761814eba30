mod conflicts;
mod ebuilds;
mod news;
mod nix;
mod refresh;
mod spec;
mod toolkit;

use std::collections::BTreeMap;

use crate::common::{Run, Scratch, files, releases::patch};

const OLD: &str = "sci-libs/demo/demo-1.0.ebuild";
const NEW: &str = "sci-libs/demo/demo-2.0.ebuild";
const HEAD: &str = "EAPI=8\nSRC_URI=\"https://example.org/${P}.tar.gz\"\n";

/// Each of `patches` is the name of a file in files/, and of the patch that it holds.
fn with_ebuild(body: &str, patches: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with_releases();
    scratch.write(OLD, format!("{HEAD}{body}"));
    patches.iter().for_each(|(file, name)| scratch.write(&in_files(file), patch(name)));
    scratch
}

fn in_files(name: &str) -> String {
    format!("sci-libs/demo/files/{name}")
}

fn bump(scratch: &Scratch, more: &[&str]) -> Run {
    scratch.cudapack(&[&["bump", "demo", "2.0", "--distdir", "distfiles"], more].concat())
}

/// All but the cache, in which conflicts wait.
fn overlay_of(scratch: &Scratch) -> BTreeMap<String, Vec<u8>> {
    files(&scratch.path("")).into_iter().filter(|(path, _)| !path.starts_with(".cache/")).collect()
}

/// The patches of one recipe, in order.
fn patches_of(scratch: &Scratch, recipe: &str) -> Vec<String> {
    let uses = scratch.cudapack(&["audit", "--list", "--format", "json"]).json()["uses"].take();
    let own = uses.as_array().unwrap().iter().filter(|own| own["recipe"] == recipe);
    own.map(|own| own["patch"].as_str().unwrap().to_owned()).collect()
}

/// Each patch's fate, in order.
fn fates(run: &Run) -> String {
    run.json()["patches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["fate"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}
