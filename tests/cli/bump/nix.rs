//! A derivation is changed in place.

use super::*;

const RECIPE: &str = "pkgs/demo/package.nix";
const HASH: &str = "sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=";

fn with_derivation(source: &str, rest: &str) -> Scratch {
    let scratch = Scratch::with_releases();
    let head = "{ lib, stdenv, fetchurl, fetchFromGitHub, cudaSupport }:\nstdenv.mkDerivation (finalAttrs: {";
    scratch.write(RECIPE, format!("{head}\n  pname = \"demo\";\n  version = \"1.0\";\n  src = {source};\n{rest}}})\n"));
    ["offset", "merged", "fuzz"].iter().for_each(|name| scratch.write(&format!("pkgs/demo/{name}.patch"), patch(name)));
    scratch
}

fn from_github(rev: &str) -> String {
    format!("fetchFromGitHub {{ owner = \"a\"; repo = \"demo\"; rev = \"{rev}\"; hash = \"{HASH}\"; }}")
}

#[test]
fn its_own_patches_are_written_again_where_they_are() {
    let list =
        "  patches = [\n    ./offset.patch\n    ./fuzz.patch\n  ]\n  ++ lib.optional cudaSupport ./merged.patch\n  ;\n";
    let scratch = with_derivation(&from_github("v${finalAttrs.version}"), list);
    scratch.write("x/other/other-1.ebuild", "PATCHES=( ${FILESDIR}/${P}-fuzz.patch )");
    scratch.git(&["init"]).commit();
    assert_eq!(fates(&bump(&scratch, &["--format", "json"]).exits(0)), "kept rewritten dropped");
    assert_eq!(patches_of(&scratch, RECIPE), ["pkgs/demo/offset.patch", "pkgs/demo/fuzz.patch"]);
    scratch.gives_new_release(&patches_of(&scratch, RECIPE), &["offset", "fuzz"]);
    let text = scratch.read(RECIPE);
    assert!(text.contains("version = \"2.0\";") && !text.contains(HASH), "{text}");
    assert!(!scratch.path("pkgs/demo/merged.patch").exists());
}

#[test]
fn a_patch_that_another_recipe_or_no_commit_has_stays() {
    let scratch = with_derivation(&from_github("v1.0"), "  patches = [ ./fuzz.patch ./merged.patch ];\n");
    scratch.write("pkgs/demo/older.nix", "{ demo }: demo.overrideAttrs { patches = [ ./fuzz.patch ]; }");
    bump(&scratch, &[]).exits(0).says("git does not have it, so it stays");
    let text = scratch.read(RECIPE);
    assert!(text.contains("rev = \"v2.0\"") && text.contains("patches = [ ./demo-2.0-fuzz.patch ];"), "{text}");
    assert_eq!(
        [scratch.read("pkgs/demo/fuzz.patch"), scratch.read("pkgs/demo/merged.patch")],
        ["fuzz", "merged"].map(patch)
    );
}

#[test]
fn no_hash_is_left_stale_without_a_word() {
    let data = format!(
        "  data = fetchurl {{ url = \"https://example.org/data-${{finalAttrs.version}}.bin\"; hash = \"{HASH}\"; }};\n"
    );
    let with_submodules = from_github("v1.0").replace("owner", "fetchSubmodules = true; owner");
    for (source, rest, said) in [
        (from_github("v1.0"), data.as_str(), "may follow the version"),
        (with_submodules, "", "the new hash of this download is not known"),
        (from_github("v1.0"), "  cargoHash = \"sha256-old\";\n", "`cargoHash` is still that of the old version"),
    ] {
        let scratch = with_derivation(&source, rest);
        bump(&scratch, &[]).exits(1).says(said);
        assert_eq!(scratch.read(RECIPE).matches(HASH).count(), rest.matches(HASH).count());
    }
}

#[test]
fn the_old_archive_is_never_hashed_for_the_new() {
    let scratch = with_derivation(
        &format!(
            "fetchurl {{ url = \"https://example.org/${{finalAttrs.version}}/demo.tar.gz\"; hash = \"{HASH}\"; }}"
        ),
        "",
    );
    std::fs::remove_file(scratch.path("distfiles/demo-2.0.tar.gz")).unwrap();
    std::fs::rename(scratch.path("distfiles/demo-1.0.tar.gz"), scratch.path("distfiles/demo.tar.gz")).unwrap();
    bump(&scratch, &[]).exits(2).says("needs its source, as demo-2.0.tar.gz");
}

#[test]
fn an_edit_that_has_nothing_left_to_change_is_a_warning() {
    for (edit, said) in [
        ("substituteInPlace fuzz.cu --replace-fail 'fuzz8;' a", ""),
        ("substituteInPlace fuzz.cu --replace-fail 'fuzz7;' a", "`fuzz7;` is no longer in fuzz.cu"),
        ("sed -i s/a/b/ fuzz.cu moved.cu", "there is no moved.cu"),
        ("sed -i -e 's/fuzz[78];/a/' -e '/^int fuzz7;$/d' fuzz.cu", "`^int fuzz7;$` is no longer in fuzz.cu"),
        ("sed -i -E 's|fuzz(7);|a|' fuzz.cu", "`fuzz(7);` is no longer in fuzz.cu"),
        ("sed -i 's/never there/a/; s/fuzz8/b/' fuzz.cu", ""),
        ("rm -f moved.cu", ""),
    ] {
        let scratch = with_derivation(&from_github("v1.0"), &format!("  postPatch = \"{edit}\";\n"));
        bump(&scratch, &[]).exits((!said.is_empty()).into()).says(said);
    }
}

#[test]
fn a_merged_patch_takes_its_condition_along() {
    for optional in [
        "lib.optional cudaSupport ./merged.patch",
        "lib.optionals (!cudaSupport) [\n    # Why\n    ./merged.patch\n  ]",
    ] {
        let scratch = with_derivation(
            &from_github("v1.0"),
            &format!("  patches = [ ./offset.patch ]\n  # Taken\n  ++ {optional};\n"),
        );
        bump(&scratch, &[]).exits(0);
        assert!(scratch.read(RECIPE).ends_with(";\n  patches = [ ./offset.patch ];\n})\n"), "{}", scratch.read(RECIPE));
    }
}

#[test]
fn a_placeholder_gets_the_hash_and_an_old_address_a_remark() {
    for placeholder in ["\"\"", "lib.fakeHash"] {
        let source = from_github("v1.0").replace(&format!("\"{HASH}\""), placeholder);
        let scratch = with_derivation(&source, "  meta.changelog = \"https://example.org/v1.0\";\n");
        bump(&scratch, &[]).exits(0).says("package.nix:6 still has an address of 1.0");
        assert!(scratch.read(RECIPE).contains("hash = \"sha256-"));
    }
}

#[test]
fn a_name_that_two_recipes_have_is_refused() {
    let scratch = with_derivation(&from_github("v1.0"), "");
    scratch.write(OLD, HEAD);
    bump(&scratch, &[]).exits(2).says(RECIPE).says(OLD);
    scratch.cudapack(&["bump", "pkgs/demo", "2.0", "--distdir", "distfiles"]).exits(0);
}
