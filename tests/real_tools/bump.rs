//! Portage and Nix take what `bump` writes.

use std::{fs, process::Command};

use crate::{
    common::{
        Scratch,
        releases::{in_new_release, patch, patched},
    },
    nix,
    portage::Portage,
};

const NAMES: [&str; 4] = ["offset", "merged", "fuzz", "moved"];
const PACKAGE: &str = "overlays/gentoo/sci-libs/demo";
const BUMP: [&str; 5] = ["bump", "demo", "2.0", "--distdir", "distfiles"];

#[test]
fn portage_prepares_both_versions_and_makes_the_same_manifest() {
    for layout in [
        "thin-manifests = true",
        "thin-manifests = false\nmanifest-hashes = SHA512 SHA256\nmanifest-required-hashes = SHA512",
    ] {
        let scratch = Scratch::with_releases();
        let words = NAMES.map(|name| format!("\"${{FILESDIR}}\"/${{P}}-{name}.patch")).join(" ");
        let [old, new] = ["1.0", "2.0"].map(|version| format!("{PACKAGE}/demo-{version}.ebuild"));
        scratch
            .write(&old, format!("EAPI=8\nSLOT=0\nSRC_URI=https://example.org/${{P}}.tar.gz\nPATCHES=( {words} )\n"));
        NAMES.iter().for_each(|name| scratch.write(&format!("{PACKAGE}/files/demo-1.0-{name}.patch"), patch(name)));
        scratch.write("overlays/gentoo/profiles/repo_name", "cudapack\n");
        scratch.write("overlays/gentoo/profiles/categories", "sci-libs\n");
        scratch.write("overlays/gentoo/metadata/layout.conf", format!("masters = gentoo\n{layout}\n"));
        let portage = Portage::new(&scratch, "12.8");
        portage.run(&old, "manifest", &[]).exits(0);

        scratch.cudapack(&BUMP).exits(0);
        for ebuild in [&old, &new] {
            assert!(!portage.run(ebuild, "prepare", &[]).exits(0).stdout.contains("with fuzz"));
        }
        let manifest = format!("{PACKAGE}/Manifest");
        let ours = scratch.read(&manifest);
        fs::remove_file(scratch.path(&manifest)).unwrap();
        portage.run(&new, "manifest", &[]).exits(0);
        assert_eq!(scratch.read(&manifest), ours);
    }
}

fn with_derivation(source: &str) -> Scratch {
    let scratch = Scratch::with_releases();
    let (old, patches) = ("1".repeat(52), NAMES.map(|name| format!("./{name}.patch")).join(" "));
    let attributes = format!(
        "pname = \"demo\"; version = \"1.0\"; patches = [ {patches} ];\nsrc = {};",
        source.replace("OLD", &old)
    );
    let install = "postPatch = \"mkdir $out; cp fuzz.cu src/moved.cu $out; exit\";";
    scratch.write(
        "demo/default.nix",
        format!("with import <nixpkgs> {{ }};\nstdenv.mkDerivation rec {{ {attributes} {install} }}\n"),
    );
    NAMES.iter().for_each(|name| scratch.write(&format!("demo/{name}.patch"), patch(name)));
    scratch
}

#[test]
fn nix_takes_the_hash_of_either_kind_of_fetcher() {
    for source in [
        r#"fetchurl { url = "https://example.org/demo-${version}.tar.gz"; hash = "sha256:OLD"; }"#,
        r#"fetchFromGitHub { owner = "a"; repo = "demo"; tag = "v${version}"; hash = "sha256:OLD"; }"#,
    ] {
        let scratch = with_derivation(source);
        scratch.cudapack(&BUMP).exits(0);
        let built = scratch.run(nix::command(&scratch, "nix-build").args(["--no-out-link", "demo"])).exits(0).stdout;
        for name in ["fuzz", "moved"] {
            assert_eq!(
                fs::read_to_string(format!("{}/{name}.cu", built.trim())).unwrap(),
                patched(name, &in_new_release(name).1)
            );
        }
    }
}

#[test]
fn a_zip_gets_the_hash_of_its_tree() {
    let scratch = with_derivation(r#"fetchzip { url = "https://example.org/demo-${version}.zip"; sha256 = "OLD"; }"#);
    let repack = "cd distfiles; tar xf demo-2.0.tar.gz; rm demo-2.0.tar.gz; chmod +x demo-2.0/fuzz.cu; python3 -m zipfile -c demo-2.0.zip demo-2.0";
    scratch.run(Command::new("bash").args(["-ec", repack])).exits(0);
    scratch.cudapack(&BUMP).exits(0);
    let hash = scratch
        .run(nix::command(&scratch, "nix-hash").args(["--type", "sha256", "--base32", "distfiles/demo-2.0"]))
        .exits(0);
    assert!(scratch.read("demo/default.nix").contains(&format!("sha256 = \"{}\"", hash.stdout.trim())));
}
