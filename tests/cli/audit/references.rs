//! What shows without sources.

use super::{EBUILD, audit, overlay, patch};

/// Each case is the findings, the patches beside the recipe, and the recipe.
#[track_caller]
fn expect(path: &str, folder: &str, head: &str, cases: &[(&str, &str, &str)]) {
    let miss = |(expected, names, text): &(&str, &str, &str)| {
        let scratch = overlay(&[(path, &format!("{head}\n{text}\n"))]);
        names.split_whitespace().for_each(|name| scratch.write(&format!("{folder}/{name}"), patch(name, "a", "b")));
        let found = audit(&scratch, &[]);
        (found != *expected).then(|| format!("{text}\n  gives `{found}`, not `{expected}`"))
    };
    let misses: Vec<String> = cases.iter().filter_map(miss).collect();
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn an_ebuilds_references_are_resolved_in_every_form() {
    expect(
        EBUILD,
        "a/demo/files",
        "EAPI=8\nIUSE=x",
        &[
            ("missing demo-1.2-a.patch", "demo-1.1-a.patch", r#"PATCHES=( "${FILESDIR}/${P}-a.patch" )"#),
            ("missing b.patch", "a.patch", r#"PATCHES="${FILESDIR}/a.patch"; PATCHES+=" ${FILESDIR}/b.patch""#),
            ("missing 1-c.patch", "1-a.patch 1-b.patch", r#"PATCHES=( "${FILESDIR}"/$(ver_cut 1)-{a,b,c}.patch )"#),
            (
                "missing b.patch",
                "a.patch",
                r#"src_prepare() { for p in a b; do use x && eapply -p1 "${FILESDIR}/$p.patch"; done; }"#,
            ),
            ("orphan b.patch", "a1.patch a2.patch b.patch", r#"PATCHES=( "${FILESDIR}"/a*.patch )"#),
            ("missing z*.patch", "", r#"PATCHES=( "${FILESDIR}"/z*.patch )"#),
            ("orphan c.patch", "1.2/a.patch 1.2/b.diff 1.1/c.patch", r#"PATCHES=( "${FILESDIR}/${PV}" )"#),
            (
                "missing b.patch",
                "a.patch",
                r#"src_prepare() { patch -p1 < "${FILESDIR}"/a.patch; patch -p1 -i "${FILESDIR}"/b.patch; }"#,
            ),
            (
                "missing a.patch",
                "",
                "inherit distutils-r1\npython_prepare_all() { local PATCHES=( \"${FILESDIR}\"/a.patch ); distutils-r1_python_prepare_all; }",
            ),
            ("orphan a.patch", "a.patch", "PATCHES=(\n\t# \"${FILESDIR}\"/a.patch\n)"),
            ("orphan b.diff", "a-7.patch b.diff", r#"PATCHES=( "${FILESDIR}/a-${SET_ELSEWHERE}.patch" )"#),
            (
                "",
                "demo-live.patch",
                r#"[[ ${PV} == 9999 ]] && PATCHES=( "${FILESDIR}/${PN}-live.patch" "${FILESDIR}"/gone.patch )"#,
            ),
            ("", "demo.patch README", r#"src_install() { doins "${FILESDIR}/${PN}.patch"; }"#),
            (
                "",
                "",
                r#"src_prepare() { [[ -f ${FILESDIR}/${P}.patch ]] && eapply "${FILESDIR}/${P}.patch"; eapply "${WORKDIR}"/x.patch; }"#,
            ),
            (
                "",
                "a.patch",
                r#"DISTUTILS_OPTIONAL=1; PATCHES=( "${FILESDIR}"/a.patch ); src_prepare() { cmake_src_prepare; distutils-r1_src_prepare; java-pkg-2_src_prepare; }"#,
            ),
            (
                "duplicate a.patch",
                "a.patch",
                r#"PATCHES=( "${FILESDIR}"/a.patch ); src_prepare() { default; use x && eapply "${FILESDIR}"/a.patch; }"#,
            ),
            (
                "",
                "a.patch",
                r#"src_prepare() { if use x; then eapply "${FILESDIR}"/a.patch; else eapply "${FILESDIR}"/a.patch; fi; }"#,
            ),
            (
                "",
                "a.patch",
                r#"src_prepare() { eapply "${FILESDIR}"/a.patch; cd copy; eapply "${FILESDIR}"/a.patch; }"#,
            ),
            ("unpinned demo.patch", "", r#"SRC_URI="https://example.org/o/r/commit/abc.patch -> ${PN}.patch""#),
        ],
    );
}

#[test]
fn a_nix_files_references_are_resolved_in_every_form() {
    expect(
        "demo/package.nix",
        "demo",
        "{ lib, stdenv, applyPatches, fetchpatch, replaceVars, x }:",
        &[
            ("", "a.patch", "stdenv.mkDerivation { patches = [ ./a.patch ]; }"),
            (
                "missing a-2.patch",
                "a-1.patch",
                r#"stdenv.mkDerivation rec { version = "2"; patches = [ ./a-${version}.patch ]; }"#,
            ),
            (
                "orphan b.patch, missing a.patch",
                "b.patch",
                r#"stdenv.mkDerivation { patches = [ (./. + "/a.patch") ]; }"#,
            ),
            (
                "orphan b.patch, missing a.patch",
                "b.patch",
                r#"stdenv.mkDerivation { patches = [ "${./.}/a.patch" ]; }"#,
            ),
            (
                "missing b.patch",
                "a.patch",
                "stdenv.mkDerivation { patches = lib.optional x ./a.patch ++ lib.optionals (!x) [ ./b.patch ]; }",
            ),
            ("missing a.patch", "", "x.overrideAttrs (old: { patches = (old.patches or [ ]) ++ [ ./a.patch ]; })"),
            ("missing a.patch", "", "applyPatches { src = x; patches = [ ./a.patch ]; }"),
            ("missing a.patch", "", "stdenv.mkDerivation { patches = [ (replaceVars ./a.patch { }) ]; }"),
            (
                "missing b.patch",
                "a.patch",
                "stdenv.mkDerivation { postPatch = ''\n patch -p1 < ${./a.patch}\n patch -p1 < ${./b.patch}\n''; }",
            ),
            (
                "missing b.patch",
                "p/a.patch",
                r#"stdenv.mkDerivation { patches = map (name: ./p + "/${name}.patch") [ "a" "b" ]; }"#,
            ),
            ("missing fix", "", "stdenv.mkDerivation { patches = [ ./fix ]; }"),
            (
                "orphan b.patch",
                "p/a.patch b.patch",
                "stdenv.mkDerivation { patches = lib.filesystem.listFilesRecursive ./p; }",
            ),
            ("orphan b.patch", "a-7.patch b.patch", "stdenv.mkDerivation { patches = [ ./a-${x.version}.patch ]; }"),
            ("orphan a.patch", "a.patch", "stdenv.mkDerivation { patches = [\n # ./a.patch\n ]; }"),
            ("", "", "stdenv.mkDerivation { patches = lib.optional (builtins.pathExists ./a.patch) ./a.patch; }"),
            (
                "duplicate a.patch",
                "a.patch",
                "stdenv.mkDerivation { patches = [ ./a.patch ] ++ lib.optional x ./a.patch; }",
            ),
            (
                "malformed a.patch",
                "a.patch",
                r#"stdenv.mkDerivation { patches = [ ./a.patch ]; patchFlags = [ "-p3" ]; }"#,
            ),
            (
                "unpinned a.patch",
                "",
                r#"fetchpatch { url = "https://example.org/commit/a.patch"; hash = lib.fakeHash; }"#,
            ),
            (
                "unpinned 7.diff",
                "",
                r#"fetchpatch { url = "https://example.org/o/r/-/merge_requests/7.diff"; hash = "sha256-x"; }"#,
            ),
            ("", "", r#"fetchpatch { url = "https://example.org/o/r/pull/7/commits/abc.patch"; sha256 = "x"; }"#),
        ],
    );
}

#[test]
fn a_missing_patch_names_its_near_miss_and_an_untracked_one_counts() {
    let scratch = overlay(&[
        (EBUILD, "PATCHES=( \"${FILESDIR}/${P}-a.patch\" )"),
        ("a/demo/files/demo-1.1-a.patch", &patch("x", "a", "b")),
    ]);
    scratch.cudapack(&["audit"]).exits(1).says("but there is `files/demo-1.1-a.patch`");
    scratch.git(&["init"]).commit();
    std::fs::rename(scratch.path("a/demo/files/demo-1.1-a.patch"), scratch.path("a/demo/files/demo-1.2-a.patch"))
        .unwrap();
    scratch.cudapack(&["audit"]).exits(1).says("not tracked by git");
    scratch.commit().cudapack(&["audit"]).exits(0);
}

#[test]
fn a_renamed_package_misses_its_patch_once() {
    let scratch = overlay(&[
        (EBUILD, "PATCHES=( \"${FILESDIR}/demo-1.0-flags.patch\" )"),
        ("a/demo/files/older-1.0-flags.patch", &patch("x", "a", "b")),
    ]);
    assert_eq!(audit(&scratch, &[]), "missing demo-1.0-flags.patch");
}

#[test]
fn a_patch_that_is_named_from_outside_is_used() {
    let text = patch("x", "a", "b");
    for (path, expected) in
        [("/etc/nixos/a.patch", ""), ("\"${self}/a.patch\"", ""), ("/etc/ba.patch", "orphan a.patch")]
    {
        let host = format!("{{ pkgs, self }}: pkgs.a.overrideAttrs {{ patches = [ {path} ]; }}");
        let scratch = overlay(&[("flake.nix", "{ }"), ("a.patch", &text), ("hosts/main/default.nix", &host)]);
        assert_eq!(audit(&scratch, &[]), expected, "{path}");
    }
    let from_snapshot = "src_prepare() { eapply \"${WORKDIR}/overlay-1/a/demo/files/set\"; }";
    assert_eq!(audit(&overlay(&[(EBUILD, from_snapshot), ("a/demo/files/set/a.patch", &text)]), &[]), "");
}

#[test]
fn a_spec_needs_no_files_folder() {
    let spec = "cuda.archs = ['8.6']\n[packages.demo]\nsource.url = 'https://example.org/demo-1.0.tar.gz'\npatches = ['a', 'b', 'c']";
    let scratch = overlay(&[("cudapack.toml", spec), ("profiles/repo_name", "own")]);
    ["a", "b", "c"].iter().for_each(|name| scratch.write(name, patch(name, "1", "2")));
    assert_eq!(scratch.findings(&["audit"]), [""; 0]);
}

#[test]
fn since_holds_a_removed_patch_against_unchanged_recipes() {
    let (text, uses) = (patch("x", "a", "b"), "PATCHES=( \"${FILESDIR}\"/a.patch )");
    let scratch = overlay(&[
        (EBUILD, "inherit fixes"),
        ("eclass/fixes.eclass", uses),
        ("a/demo/files/a.patch", &text),
        ("a/old/old-1.ebuild", uses),
    ]);
    scratch.git(&["init"]).commit().git(&["mv", "a/demo/files/a.patch", "a/demo/files/b.patch"]);
    assert_eq!(audit(&scratch, &["--since", "HEAD"]), "orphan b.patch, missing a.patch");
    assert_eq!(audit(&scratch, &["--since", "HEAD", "a/demo/files/b.patch"]), "orphan b.patch, missing a.patch");
}

#[test]
fn what_gnu_patch_refuses_is_a_finding() {
    for (rule, content) in [
        ("malformed", "Only prose.\n"),
        ("malformed", ""),
        ("malformed", "--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n"),
        ("malformed", "--- a/x\n+++ b/x\n1c\n!touch run\n.\n"),
        ("malformed", "diff --git a/x b/x\nindex 1..2 100644\nGIT binary patch\nliteral 1\n"),
        ("unsafe-path", "--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+b\n"),
        (
            "unsafe-path",
            "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+/etc\n--- /dev/null\n+++ b/l/x\n@@ -0,0 +1 @@\n+b\n",
        ),
        ("", "*** a/x\n--- b/x\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n"),
        ("", "--- ../old/x\r\n+++ b/x\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n"),
    ] {
        let scratch = overlay(&[(EBUILD, "PATCHES=( \"${FILESDIR}\"/a.patch )"), ("a/demo/files/a.patch", content)]);
        assert_eq!(audit(&scratch, &[]).trim_end_matches(" a.patch"), rule, "{content}");
    }
}

#[test]
fn a_patch_that_adds_a_cuda_fault_gets_that_rule() {
    let ebuild = "DEPEND='>=dev-util/nvidia-cuda-toolkit-13'\nPATCHES=( \"${FILESDIR}\"/a.patch )";
    for (expected, file, old, new) in [
        ("arch-removed a.patch", "CMakeLists.txt", "x", "set(CMAKE_CUDA_ARCHITECTURES 61 86)"),
        ("arch-removed a.patch", "Makefile", "x", "NVCCFLAGS += -gencode arch=compute_61,code=sm_61"),
        ("arch-wrong-dialect a.patch", "CMakeLists.txt", "x", "set(CMAKE_CUDA_ARCHITECTURES \"8.6\")"),
        ("", "Makefile", "X = -arch=sm_61", "X = -arch=sm_61 -O3"),
        ("", "Makefile", "X = -arch=sm_61", "# X = -arch=sm_61"),
        ("", "setup.py", "x", "flags += ['-gencode', f'arch=compute_{arch},code=sm_{arch}']"),
        ("", "README.md", "x", "Pass -arch=sm_61"),
    ] {
        assert_eq!(
            audit(&overlay(&[(EBUILD, ebuild), ("a/demo/files/a.patch", &patch(file, old, new))]), &[]),
            expected,
            "{new}"
        );
    }
}

#[test]
fn the_list_shows_each_patch_with_its_condition() {
    let ebuild = "IUSE=x\nPATCHES=( \"${FILESDIR}\"/a.patch )\nsrc_prepare() { default; use x || eapply \"${DISTDIR}\"/long.patch; }";
    let list = overlay(&[(EBUILD, ebuild)]).cudapack(&["audit", "--list"]).exits(0).stdout;
    assert_eq!(list, "a/demo/demo-1.2.ebuild\n  a/demo/files/a.patch   always\n  ${DISTDIR}/long.patch  !x\n");
}
