//! Conflicts wait in a work folder, and `--continue` takes them up.

use std::{fs, path::PathBuf};

use super::*;
use crate::common::releases::{diff, in_new_release, lines, patched};

const BODY: &str = "PATCHES=( \"${FILESDIR}\"/${P}-a.patch \"${FILESDIR}\"/${P}-b.patch )\n";

/// The work folder, and the fates.
fn stopped(run: Run) -> (PathBuf, String) {
    let run = run.exits(1);
    (run.json()["work_folder"].as_str().unwrap().into(), fates(&run))
}

fn go_on(scratch: &Scratch) -> Run {
    scratch.cudapack(&["bump", "--continue", "--format", "json"])
}

#[test]
fn a_conflict_changes_nothing_until_it_is_resolved() {
    let scratch = with_ebuild(BODY, &[("demo-1.0-a.patch", "conflict"), ("demo-1.0-b.patch", "fuzz")]);
    let before = overlay_of(&scratch);
    let (folder, fates) = stopped(bump(&scratch, &["--format", "json"]));
    assert_eq!(fates, "conflict rewritten");
    let file = folder.join("demo-1.0-a.patch/conflict.cu");
    bump(&scratch, &[]).exits(1).says("error[patch-failed]").says(file.to_str().unwrap());
    let marked = fs::read_to_string(&file).unwrap();
    let conflict = "<<<<<<< the new release\nint conflict10 = 11;\n||||||| the old release\nint conflict10;\n\
                    =======\nint conflict10 = 99;\n>>>>>>> the patch\n";
    assert!(marked.contains(conflict), "{marked}");

    let half_done = marked.replace(conflict, "int conflict10 = 11;\n=======\nint conflict10 = 99;\n");
    fs::write(&file, &half_done).unwrap();
    go_on(&scratch).exits(1);
    bump(&scratch, &[]).exits(1);
    assert_eq!((fs::read_to_string(&file).unwrap(), overlay_of(&scratch)), (half_done, before));

    let resolved = marked.replace(conflict, "int conflict10 = 110;\n");
    fs::write(&file, format!("\u{FEFF}{}", resolved.replace('\n', "\r\n"))).unwrap();
    fs::write(file.with_extension("cu~"), "an editor's backup").unwrap();
    go_on(&scratch).exits(0);
    let tree = scratch.applied("2.0", &patches_of(&scratch, NEW));
    assert_eq!((&tree["conflict.cu"], tree.len()), (&resolved, 5));
    assert!(scratch.read(&in_files("demo-2.0-a.patch")).starts_with("Why conflict is needed."));
    assert!(!folder.exists());
}

#[test]
fn a_later_patch_of_the_same_file_waits_for_its_turn() {
    let scratch = with_ebuild(BODY, &[("demo-1.0-a.patch", "conflict")]);
    let (first, new) = (patched("conflict", &lines("conflict")), in_new_release("conflict").1);
    scratch.write(&in_files("demo-1.0-b.patch"), diff("conflict.cu", &first, &first.replace("= 99", "= 98")));
    let (folder, fates) = stopped(bump(&scratch, &["--format", "json"]));
    assert_eq!(fates, "conflict waits");
    fs::write(folder.join("demo-1.0-a.patch/conflict.cu"), &new).unwrap();
    assert_eq!(stopped(go_on(&scratch)).1, "dropped conflict");
    fs::write(folder.join("demo-1.0-b.patch/conflict.cu"), new.replace("= 11", "= 12")).unwrap();
    go_on(&scratch).exits(0);
    assert_eq!(scratch.applied("2.0", &patches_of(&scratch, NEW))["conflict.cu"], new.replace("= 11", "= 12"));
}

#[test]
fn code_that_went_to_another_file_is_patched_there() {
    let scratch = with_ebuild("PATCHES=( \"${FILESDIR}\"/a.patch )\n", &[("a.patch", "moved")]);
    scratch.release("2.0", [("fuzz.cu", lines("fuzz") + "int moved10;\n")]);
    let (folder, _) = stopped(bump(&scratch, &["--format", "json"]).says("moved.cu is gone"));
    fs::remove_file(folder.join("a.patch/moved.cu")).unwrap();
    let resolved = lines("fuzz") + "int moved10 = 99;\n";
    fs::write(folder.join("a.patch/fuzz.cu"), &resolved).unwrap();
    scratch.cudapack(&["bump", "demo", "2.0", "--continue"]).exits(0);
    assert_eq!(scratch.applied("2.0", &patches_of(&scratch, NEW)), [("fuzz.cu".into(), resolved)].into());
}

#[test]
fn a_resolution_of_another_conflict_is_put_aside() {
    let scratch = with_ebuild("PATCHES=( \"${FILESDIR}\"/a.patch )\n", &[("a.patch", "conflict")]);
    let (folder, _) = stopped(bump(&scratch, &["--format", "json"]));
    fs::write(folder.join("a.patch/conflict.cu"), "my work\n").unwrap();
    scratch.write(&in_files("a.patch"), patch("conflict").replace("99", "77"));
    go_on(&scratch).exits(1);
    let left: Vec<_> =
        files(&folder.join("a.patch")).into_values().map(|own| String::from_utf8(own).unwrap()).collect();
    assert!(left[0].contains("= 77") && left[1] == "my work\n", "{left:?}");
}
