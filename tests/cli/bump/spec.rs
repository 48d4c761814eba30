//! A package of the spec. What is generated from the result has to apply on both releases.

use super::*;

const CUDA: &str = "[cuda]\narchs = [\"8.6\"]\n\n";

fn with_spec(text: &str) -> Scratch {
    let scratch = Scratch::with_releases();
    scratch.write("cudapack.toml", text);
    ["offset", "merged", "fuzz", "moved"]
        .iter()
        .for_each(|name| scratch.write(&format!("patches/{name}.patch"), patch(name)));
    scratch
}

fn generated(scratch: &Scratch, version: &str) -> Vec<String> {
    assert_eq!(scratch.findings(&["generate"]), [""; 0]);
    patches_of(scratch, &format!("overlays/gentoo/sci-libs/demo/demo-{version}.ebuild"))
}

#[test]
fn the_old_release_stays_for_gentoo() {
    let package = "[packages.demo]\nlicense = \"MIT\"\nVersion = 1.0 # Ours\nsource = { url = \"https://example.org/demo-1.0.tar.gz\" }\n\
                   patches = [\n  \"patches/merged.patch\",\n  # Why\n  \"patches/fuzz.patch\",\n]\ngentoo.revision = 2\n";
    let scratch = with_spec(&format!("{CUDA}{package}").replace('\n', "\r\n"));
    bump(&scratch, &[]).exits(0).says("1.0 stays for Gentoo");
    let expected = "[packages.demo]\nlicense = \"MIT\"\nVersion = \"2.0\" # Ours\nsource = { url = \"https://example.org/demo-2.0.tar.gz\" }\n\
                    patches = [\n  # Why\n  \"patches/demo-2.0-fuzz.patch\",\n]\n\
                    gentoo.older = [{ version = \"1.0\", revision = 2, patches = [\"patches/merged.patch\", \"patches/fuzz.patch\"] }]\n";
    assert_eq!(scratch.read("cudapack.toml"), format!("{CUDA}{expected}").replace('\n', "\r\n"));
    scratch.gives_new_release(&generated(&scratch, "2.0"), &["fuzz"]);
    assert_eq!(
        scratch.applied("1.0", &generated(&scratch, "1.0-r2")).values().filter(|own| own.contains("= 99")).count(),
        2
    );
}

#[test]
fn for_nix_alone_the_patches_and_the_hash_change_in_place() {
    let scratch = with_spec("");
    let hash = |version: &str| {
        let archive = format!("distfiles/demo-{version}.tar.gz");
        scratch.run(std::process::Command::new("sha256sum").arg(archive)).stdout[..64].to_owned()
    };
    let text = |version: &str, patches: &str| {
        let source = format!(
            "[packages.demo.source]\ngithub = \"a/demo\"\nrev = \"v{version}\"\nhash = \"{}\"\n",
            hash(version)
        );
        format!("targets = [\"nix\"]\n{CUDA}[packages.demo]\nlicense = \"MIT\"\npatches = [{patches}]\n{source}")
    };
    scratch.write("cudapack.toml", text("1.0", "\"patches/merged.patch\", \"patches/moved.patch\""));
    bump(&scratch, &[]).exits(0);
    assert_eq!(scratch.read("cudapack.toml"), text("2.0", "\"patches/moved.patch\""));
    scratch.gives_new_release(&["patches/moved.patch"], &["moved"]);
    assert!(!scratch.read("cudapack.lock").contains("v1.0"));
}

#[test]
fn a_patch_set_is_parted_by_version() {
    let sets = "[patch-sets.old]\nwhen.cuda = \"<13\"\npatches = [\"patches/fuzz.patch\", \"patches/offset.patch\"]\n\n\
                [patch-sets.taken]\npatches = \"patches/merged.patch\"\n\n";
    let package = |name: &str| {
        let source = "source.url = \"https://example.org/demo-1.0.tar.gz\"";
        format!("[packages.{name}]\nlicense = \"MIT\"\n{source}\npatch-sets = [\"old\", \"taken\"]\n")
    };
    for other in [String::new(), package("other")] {
        let scratch = with_spec(&format!("{CUDA}{sets}{}{other}", package("demo")));
        assert_eq!(fates(&bump(&scratch, &["--format", "json"]).exits(0)), "rewritten kept dropped");
        scratch.gives_new_release(&generated(&scratch, "2.0"), &["fuzz", "offset"]);
        let old = generated(&scratch, "1.0");
        assert_eq!((old.len(), scratch.applied("1.0", &old).len()), (3, 5));
        assert!(scratch.read("cudapack.toml").ends_with(&other));
    }
}

#[test]
fn a_substitution_that_no_longer_applies_is_a_warning() {
    let package = "[packages.demo]\nsource.url = \"https://example.org/demo-1.0.tar.gz\"\n\
                   substitutions = [{ file = \"fuzz.cu\", from = \"fuzz7;\", to = \"\" }]\n";
    bump(&with_spec(&format!("{CUDA}{package}")), &[]).exits(1).says("fuzz.cu has no `fuzz7;`");
}

#[test]
fn a_step_back_keeps_no_newer_release() {
    let text =
        |version: &str| format!("{CUDA}[packages.demo]\nsource.url = \"https://example.org/demo-{version}.tar.gz\"\n");
    let scratch = with_spec(&text("2.0"));
    scratch.cudapack(&["bump", "demo", "1.0", "--distdir", "distfiles"]).exits(0);
    assert_eq!(scratch.read("cudapack.toml"), text("1.0"));
}
