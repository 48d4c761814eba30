//! `audit --fix` with sources.

use super::*;

const FIX: &[&str] = &["audit", "--fix", "--distdir", "distfiles"];
const BODY: &str = "PATCHES=(\n\t\"${FILESDIR}\"/fuzz.patch\n\t\"${FILESDIR}\"/merged.patch\n)\n";
const NAMES: &[(&str, &str)] = &[("fuzz.patch", "fuzz"), ("merged.patch", "merged")];

#[test]
fn a_fuzzy_patch_is_written_again_and_a_merged_one_goes() {
    let scratch = with_ebuild(BODY, NAMES);
    std::fs::rename(scratch.path(OLD), scratch.path(NEW)).unwrap();
    scratch.git(&["init"]).commit();
    let before = overlay_of(&scratch);
    scratch.cudapack(&[FIX, &["--dry-run"]].concat()).exits(1).says("+ int fuzz7 = 7;");
    assert_eq!(overlay_of(&scratch), before);
    scratch.cudapack(FIX).exits(0).says("removed sci-libs/demo/files/merged.patch").says("no findings");
    assert_eq!(patches_of(&scratch, NEW), [in_files("fuzz.patch")]);
    scratch.gives_new_release(&[in_files("fuzz.patch")], &["fuzz"]);
}

#[test]
fn another_version_keeps_the_patches_that_it_shares() {
    let scratch = with_ebuild(BODY, NAMES);
    scratch.write(NEW, scratch.read(OLD));
    scratch.cudapack(&[FIX, &[NEW]].concat()).exits(0);
    scratch.gives_new_release(&patches_of(&scratch, NEW), &["fuzz"]);
    assert_eq!(
        scratch.applied("1.0", &patches_of(&scratch, OLD)).values().filter(|own| own.contains("= 99")).count(),
        2
    );
}

#[test]
fn a_patch_that_fails_stays_as_it_is() {
    let scratch = with_ebuild("", &[]);
    let text = patch("fuzz") + &patch("conflict");
    scratch.write(NEW, format!("{HEAD}PATCHES=( \"${{FILESDIR}}\"/a.patch \"${{FILESDIR}}\"/b.patch )"));
    scratch.write(&in_files("a.patch"), patch("merged"));
    scratch.write(&in_files("b.patch"), &text);
    scratch.cudapack(FIX).exits(1).says("error[patch-failed]");
    assert_eq!((patches_of(&scratch, NEW), scratch.read(&in_files("b.patch"))), (vec![in_files("b.patch")], text));
}

#[test]
fn the_specs_own_patches_are_fixed_too() {
    let scratch = Scratch::with_releases();
    let spec = |patches: &str| {
        format!(
            "cuda.archs = [\"8.6\"]\n[packages.demo]\nsource.url = \"https://example.org/demo-2.0.tar.gz\"\npatches = [{patches}]\n"
        )
    };
    scratch.write("cudapack.toml", spec("\"fuzz.patch\", \"merged.patch\""));
    NAMES.iter().for_each(|(file, name)| scratch.write(file, patch(name)));
    scratch.cudapack(FIX).exits(0);
    assert_eq!(scratch.read("cudapack.toml"), spec("\"fuzz.patch\""));
    scratch.gives_new_release(&["fuzz.patch"], &["fuzz"]);
}
