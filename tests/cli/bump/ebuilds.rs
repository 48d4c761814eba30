//! A new ebuild, beside the old one.

use std::process::Command;

use super::*;
use crate::common::releases::{diff, in_new_release, lines, patched};

const JSON: &[&str] = &["--format", "json"];

fn new_body(scratch: &Scratch) -> String {
    scratch.read(NEW).replacen(HEAD, "", 1)
}

#[test]
fn patches_follow_and_the_old_version_keeps_its_own() {
    let body = "KEYWORDS=\"-* amd64 ~arm64 ppc\"\nPATCHES=(\n\t\"${FILESDIR}\"/${P}-offset.patch\n\t# From upstream\n\t\
                \"${FILESDIR}\"/${P}-merged.patch\n\t# Ours\n\t\"${FILESDIR}/${PN}-0.9-fuzz.patch\"\n\t\"${FILESDIR}\"/moved.diff\n)\n\
                src_install() { domenu \"${FILESDIR}/${P}.desktop\"; }\n";
    let names = [
        ("demo-1.0-offset.patch", "offset"),
        ("demo-1.0-merged.patch", "merged"),
        ("demo-0.9-fuzz.patch", "fuzz"),
        ("moved.diff", "moved"),
    ];
    let scratch = with_ebuild(body, &names);
    scratch.write(&in_files("demo-1.0.desktop"), "[Desktop Entry]\n");
    let before = overlay_of(&scratch);
    assert_eq!(fates(&bump(&scratch, JSON).exits(0)), "kept dropped rewritten rewritten");
    assert_eq!(
        new_body(&scratch),
        "KEYWORDS=\"-* ~amd64 ~arm64 ~ppc\"\nPATCHES=(\n\t\"${FILESDIR}\"/${P}-offset.patch\n\t# Ours\n\t\
         \"${FILESDIR}/${PN}-2.0-fuzz.patch\"\n\t\"${FILESDIR}\"/demo-2.0-moved.diff\n)\n\
         src_install() { domenu \"${FILESDIR}/${P}.desktop\"; }\n"
    );
    scratch.gives_new_release(&patches_of(&scratch, NEW), &["offset", "fuzz", "moved"]);
    assert!(scratch.read(&in_files("demo-2.0-moved.diff")).starts_with("Why moved is needed.\n\n--- a/src/moved.cu\n"));
    assert_eq!(scratch.read(&in_files("demo-2.0.desktop")), "[Desktop Entry]\n");
    let after = overlay_of(&scratch);
    assert!(before.iter().all(|(path, bytes)| after[path] == *bytes));
    scratch.cudapack(&["audit", "--distdir", "distfiles"]).exits(0);
}

#[test]
fn a_merged_patch_leaves_the_ebuild_in_every_form() {
    let (merged, offset) = ("\"${FILESDIR}\"/merged.patch", "\"${FILESDIR}\"/offset.patch");
    let prepare = |lines: &str| format!("IUSE=a\nsrc_prepare() {{\n\t{lines}\n}}\n");
    for (body, expected) in [
        (format!("\nPATCHES=( {merged} )\n\nSLOT=0\n"), "\nSLOT=0\n".into()),
        (format!("PATCHES=( {merged} {offset} )\n"), format!("PATCHES=( {offset} )\n")),
        (prepare(&format!("use a && eapply {merged}\n\tdefault")), prepare("default")),
        (prepare(&format!("use a && PATCHES+=( {merged} )\n\tdefault")), prepare("default")),
        (
            prepare(&format!("# Both\n\teapply {merged}\n\teapply {offset}")),
            prepare(&format!("# Both\n\teapply {offset}")),
        ),
        (prepare(&format!("eapply {offset} {merged}")), prepare(&format!("eapply {offset}"))),
        (
            prepare(&format!("# Why\n\tif use a; then\n\t\t# Taken\n\t\teapply {merged}\n\tfi\n\tdefault")),
            prepare("default"),
        ),
        (prepare(&format!("if use a; then eapply {merged}; else ls; fi")), prepare("if use a; then :; else ls; fi")),
    ] {
        let scratch = with_ebuild(&body, &[("merged.patch", "merged"), ("offset.patch", "offset")]);
        bump(&scratch, &[]).exits(0).says("dropped: upstream has it");
        assert_eq!(new_body(&scratch), expected);
    }
}

#[test]
fn the_new_version_gets_its_own_folder_or_pattern() {
    for (word, file) in [("${PV}", "1.0/"), ("${P}-*.patch", "demo-1.0-"), ("${PN}/", "demo/"), ("set/*.patch", "set/")]
    {
        let names = ["fuzz", "merged", "offset"].map(|name| (format!("{file}{name}.patch"), name));
        let scratch = with_ebuild(
            &format!("PATCHES=( \"${{FILESDIR}}\"/{word} )\n"),
            &names.each_ref().map(|(a, b)| (a.as_str(), *b)),
        );
        assert_eq!(fates(&bump(&scratch, JSON).exits(0)), "rewritten dropped kept");
        scratch.gives_new_release(&patches_of(&scratch, NEW), &["offset", "fuzz"]);
        assert_eq!(
            scratch.applied("1.0", &patches_of(&scratch, OLD)).values().filter(|own| own.contains("= 99")).count(),
            3
        );
    }
}

#[test]
fn patches_may_be_one_string() {
    let body =
        "PATCHES=\"\n\t${FILESDIR}/${P}-offset.patch\n\t${FILESDIR}/${P}-merged.patch\n\t${FILESDIR}/fuzz.patch\n\"\n";
    let names = [("demo-1.0-offset.patch", "offset"), ("demo-1.0-merged.patch", "merged"), ("fuzz.patch", "fuzz")];
    let scratch = with_ebuild(body, &names);
    assert_eq!(fates(&bump(&scratch, JSON).exits(0)), "kept dropped rewritten");
    scratch.gives_new_release(&patches_of(&scratch, NEW), &["offset", "fuzz"]);
}

#[test]
fn what_cannot_be_followed_is_a_warning() {
    for (body, reason) in [
        ("PATCHES=( \"${FILESDIR}\"/set/*z.patch )\n", "names it in a way that cannot be edited"),
        ("PATCHES=( \"${WORKDIR}\"/set/fuzz.patch )\n", "it is not kept with the recipe"),
        ("PATCHES=( \"${FILESDIR}\"/none.patch )\n", "it is not there"),
        ("inherit cmake cuda\nPATCHES=( \"${FILESDIR}\"/set/fuzz.patch )\n", "no phase was seen to apply"),
        ("src_prepare() { sed -i s/a/b/ fuzz.cu; eapply \"${FILESDIR}\"/set/fuzz.patch; }\n", "an earlier step"),
    ] {
        let scratch = with_ebuild(body, &[("set/fuzz.patch", "fuzz")]);
        bump(&scratch, &[]).exits(1).says("warning[patch-not-followed]").says(reason);
        assert_eq!(scratch.read(&in_files("set/fuzz.patch")), patch("fuzz"));
    }
}

#[test]
fn a_series_is_rebased_in_order_under_each_condition() {
    let body = "IUSE=a\nsrc_prepare() {\n\tuse a && eapply \"${FILESDIR}\"/${P}-a.patch\n\t\
                eapply \"${FILESDIR}\"/${P}-b.patch \"${FILESDIR}\"/${P}-c.patch\n}\n";
    let (scratch, old) = (with_ebuild(body, &[("demo-1.0-b.patch", "fuzz")]), lines("fuzz"));
    let with_a = |text: &str| text.replace("fuzz13;", "fuzz13 = a;");
    let with_c = |text: &str| patched("fuzz", text).replace("= 99", "= 100");
    scratch.write(&in_files("demo-1.0-a.patch"), diff("fuzz.cu", &old, &with_a(&old)));
    scratch.write(&in_files("demo-1.0-c.patch"), diff("fuzz.cu", &patched("fuzz", &old), &with_c(&old)));
    assert_eq!(fates(&bump(&scratch, JSON).exits(0)), "kept rewritten rewritten");
    let (all, new) = (patches_of(&scratch, NEW), in_new_release("fuzz").1);
    assert_eq!(scratch.applied("2.0", &all)["fuzz.cu"], with_a(&with_c(&new)));
    assert_eq!(scratch.applied("2.0", &all[1..])["fuzz.cu"], with_c(&new));
}

#[test]
fn of_a_partly_merged_patch_the_rest_stays() {
    let scratch = with_ebuild("PATCHES=( \"${FILESDIR}\"/${P}-a.patch )\n", &[]);
    let mode = "diff --git a/moved.cu b/moved.cu\nold mode 100644\nnew mode 100755\n";
    scratch.write(&in_files("demo-1.0-a.patch"), patch("merged") + &patch("offset") + mode);
    bump(&scratch, &[]).exits(0).says("upstream has a part of it");
    let expected = format!("Why merged is needed.\n\n{}{}", patch("offset"), mode.replace("/moved", "/src/moved"));
    assert_eq!(scratch.read(&in_files("demo-2.0-a.patch")), expected);
}

#[test]
fn a_patch_that_would_land_on_a_look_alike_is_a_conflict() {
    let scratch = with_ebuild("PATCHES=( \"${FILESDIR}\"/a.patch )\n", &[]);
    let block = |value: &str| format!("a\nb\nc\n{value}\nd\ne\nf\n");
    let file = |first: &str| format!("first\n{}{}second\n{}end\n", block(first), lines("x"), block("0"));
    scratch.release("1.0", [("x.cu", file("0"))]);
    scratch.release("2.0", [("x.cu", file("2"))]);
    scratch.write(&in_files("a.patch"), diff("x.cu", &file("0"), &file("1")));
    assert_eq!(fates(&bump(&scratch, JSON).exits(1)), "conflict");
}

#[test]
fn the_newest_release_is_copied_and_its_address_follows() {
    let scratch = with_ebuild("", &[]);
    let commit = "0123456789abcdef0123456789abcdef01234567";
    let spelt = "EAPI=8\nMY_P=demo-1.0\nSRC_URI=\"https://example.org/${MY_P}.tar.gz\"\nS=${WORKDIR}/${MY_P}\n";
    let pinned =
        format!("EAPI=8\nCOMMIT={commit}\nSRC_URI=\"https://example.org/${{COMMIT}}.tar.gz -> ${{P}}.tar.gz\"\n");
    ["0.10", "9999", "1.0_rc1"].iter().for_each(|own| scratch.write(&OLD.replace("1.0", own), "EAPI=8\n"));
    scratch.write(OLD, spelt);
    bump(&scratch, &[]).exits(0);
    assert_eq!(scratch.read(NEW), spelt.replace("1.0", "2.0"));
    bump(&scratch, &[]).exits(2).says("demo-2.0.ebuild is there already");

    std::fs::remove_file(scratch.path(NEW)).unwrap();
    scratch.write(OLD, &pinned);
    bump(&scratch, &[]).exits(2).says("name the new one with --rev");
    scratch.cudapack(&["bump", OLD, "v2.0", "--rev", "fedcba9", "--distdir", "distfiles"]).exits(0);
    assert_eq!(scratch.read(NEW), pinned.replace(commit, "fedcba9"));
}

#[test]
fn an_address_that_is_not_known_leaves_the_manifest_to_the_user() {
    let scratch = with_ebuild("", &[("a.patch", "fuzz")]);
    scratch.write(OLD, "EAPI=8\ninherit index\nSRC_URI=$(index_url)\nPATCHES=( \"${FILESDIR}\"/a.patch )\n");
    assert_eq!(fates(&bump(&scratch, JSON).exits(1).says("the Manifest may lack some of it")), "rewritten");
}

#[test]
fn a_dry_run_is_the_whole_change_as_a_diff() {
    let body = "PATCHES=( \"${FILESDIR}\"/${P}-fuzz.patch )\n";
    let [scratch, other] = [(); 2].map(|()| with_ebuild(body, &[("demo-1.0-fuzz.patch", "fuzz")]));
    other.copy(&scratch.path("distfiles"), "distfiles");
    let before = overlay_of(&scratch);
    other.write(".cache/change.diff", bump(&scratch, &["--dry-run"]).exits(0).stdout);
    assert_eq!(overlay_of(&scratch), before);
    other.run(Command::new("patch").args(["-p1", "-i", ".cache/change.diff"])).exits(0);
    bump(&scratch, &[]).exits(0);
    assert_eq!(overlay_of(&scratch), overlay_of(&other));
}

#[test]
fn a_failure_leaves_the_overlay_as_it_was() {
    let scratch = with_ebuild("PATCHES=( \"${FILESDIR}\"/${P}-fuzz.patch )\n", &[("demo-1.0-fuzz.patch", "fuzz")]);
    scratch.write("sci-libs/demo/Manifest", format!("DIST {} 1 SHA512 0\n", "long".repeat(300)));
    scratch.write("distfiles/demo-3.0.tar.gz", "<html>");
    let before = overlay_of(&scratch);
    for (args, cause) in [
        ("demo 4.0 --distdir distfiles", "needs demo-4.0.tar.gz"),
        ("demo 3.0 --distdir distfiles", "demo-3.0.tar.gz"),
        ("demo b12", "not a version in Gentoo's syntax"),
        ("demo ../2", "version"),
        ("other 2.0", "`other` is no package"),
        ("demo", "name a package and its new version"),
        ("--continue", "no bump that was started here waits"),
    ] {
        scratch.cudapack(&Vec::from_iter(["bump"].into_iter().chain(args.split(' ')))).exits(2).says(cause);
    }
    let full_disk = "trap '' XFSZ; ulimit -f 1; exec \"$0\" bump demo 2.0 --distdir distfiles";
    scratch
        .run(Command::new("bash").args(["-c", full_disk, env!("CARGO_BIN_EXE_cudapack")]))
        .exits(2)
        .says("cannot write");
    assert_eq!(overlay_of(&scratch), before);
}

#[test]
fn a_kill_leaves_all_of_it_or_none() {
    let body = "PATCHES=( \"${FILESDIR}\"/${PV} )\n";
    let fresh = || {
        let scratch = with_ebuild(body, &[("1.0/fuzz.patch", "fuzz")]);
        (0..200).for_each(|number| scratch.write(&in_files(&format!("1.0/{number}.txt")), "notes"));
        scratch
    };
    let package = |scratch: &Scratch| Vec::from_iter(files(&scratch.path("sci-libs")).into_keys());
    let (finished, stage) = (fresh(), "sci-libs/demo/.cudapack-stage");
    let before = package(&finished);
    bump(&finished, &[]).exits(0);
    for (signal, moment) in
        [("TERM", "sci-libs"), ("TERM", stage), ("KILL", stage), ("KILL", "sci-libs/demo/files/2.0")]
    {
        let scratch = fresh();
        let script = format!(
            "\"$0\" bump demo 2.0 --distdir distfiles & until [ -e {moment} ] || ! kill -0 $!; do :; done; kill -{signal} $!; wait"
        );
        scratch.run(Command::new("bash").args(["-c", &script, env!("CARGO_BIN_EXE_cudapack")]));
        assert!(signal == "KILL" || [before.clone(), package(&finished)].contains(&package(&scratch)), "{moment}");
        if !scratch.path(NEW).exists() {
            bump(&scratch, &[]).exits(0);
        }
        let _ = std::fs::remove_dir_all(scratch.path(stage));
        assert_eq!(package(&scratch), package(&finished), "{signal} at {moment}");
    }
}

#[test]
fn a_patch_without_its_last_line_end_leaves_nothing_behind() {
    let scratch = with_ebuild("PATCHES=( \"${FILESDIR}\"/${P}-a.patch )\n", &[]);
    scratch.write(&in_files("demo-1.0-a.patch"), patch("fuzz").trim_end());
    bump(&scratch, &[]).exits(0);
    assert_eq!(scratch.read(&in_files("demo-2.0-a.patch")), patch("fuzz").replace("fuzz7;", "fuzz7 = 7;"));
}

#[test]
fn without_the_old_release_fuzz_is_a_warning() {
    let names = [("merged.patch", "merged"), ("fuzz.patch", "fuzz"), ("moved.patch", "moved")];
    let words = names.map(|(file, _)| format!("\"${{FILESDIR}}\"/{file}")).join(" ");
    let scratch = with_ebuild(&format!("PATCHES=( {words} )\n"), &names);
    std::fs::remove_file(scratch.path("distfiles/demo-1.0.tar.gz")).unwrap();
    assert_eq!(fates(&bump(&scratch, JSON).exits(1).says("placed by fuzz")), "dropped rewritten rewritten");
    scratch.gives_new_release(&patches_of(&scratch, NEW), &["fuzz", "moved"]);
}
