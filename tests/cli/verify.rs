//! What `verify` makes of fatbins. That it reads nvcc's as cuobjdump does is in tests/real_tools/verify.rs.

use std::process::Command;

use serde_json::json;

use crate::common::{Scratch, fatbin::fatbin};

/// The images and the function of each.
type Fatbins<'a> = &'a [(&'a [&'a str], &'a str)];

fn with_file(fatbins: Fatbins) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("k.fatbin", fatbins.iter().flat_map(|(images, function)| fatbin(images, function)).collect::<Vec<u8>>());
    scratch
}

#[test]
fn it_lists_each_architecture_with_its_bytes() {
    let scratch = with_file(&[(&["sm_86", "sm_90a", "compute_90"], "a"), (&["sm_86"], "b")]);
    let file = &scratch.cudapack(&["verify", ".", "--format", "json"]).exits(0).json()["files"][0];
    assert_eq!(
        (&file["path"], &file["cubin"], &file["ptx"]),
        (&json!("./k.fatbin"), &json!(["86", "90a"]), &json!(["90"]))
    );
    assert_eq!(file["sizes"][0], json!({ "kind": "cubin", "arch": "86", "bytes": 2048 }));
}

#[test]
fn each_fatbin_is_held_against_the_gpus() {
    const FP8: &str = "ncclSymkDevKernel_AllReduce_f8e4m3";
    let cases: [(Fatbins, &str, &[&str]); _] = [
        (&[(&["sm_86", "compute_86"], "a")], "8.6", &[]),
        (&[(&["sm_80"], "a")], "RTX 3090", &[]),
        (&[(&["sm_86", "compute_86"], "a")], "RTX 4090", &[]),
        (&[(&["compute_75"], "a")], "12.0", &[]),
        (&[(&["sm_86"], "a"), (&["sm_52"], "")], "8.6", &[]),
        (&[(&["sm_86"], "a")], "8.6, 12.0", &["error runtime-no-kernel-image"]),
        (&[(&["sm_86", "sm_120"], "a"), (&["sm_86"], "b")], "8.6, 12.0", &["error runtime-no-kernel-image"]),
        (&[(&["sm_86", "sm_90"], "a"), (&["sm_90a"], "b")], "8.6, 9.0", &["warning runtime-no-kernel-image"]),
        (&[(&["sm_80", "sm_86"], "a")], "8.6", &["warning arch-unexpected"]),
        (&[(&["sm_86"], "a"), (&["sm_100f"], FP8)], "8.6", &["note arch-unexpected"]),
    ];
    for (fatbins, archs, expected) in cases {
        assert_eq!(with_file(fatbins).findings(&["verify", "k.fatbin", "--archs", archs]), expected, "{fatbins:?}");
    }
}

#[test]
fn findings_name_the_kernel_and_the_saving() {
    let scratch = with_file(&[(&["sm_75", "sm_86", "sm_120"], "first"), (&["sm_75", "sm_86"], "second")]);
    let run = scratch.cudapack(&["verify", "k.fatbin", "--archs", "8.6, RTX 5090"]).exits(1);
    run.says("RTX 5090 (sm_120) gets no code from 1 of 2 fatbins: the one with `second`")
        .says("save 2.0 KiB of 5.0 KiB");
}

#[test]
fn extra_ptx_counts_only_where_the_mode_is_stated() {
    let scratch = with_file(&[(&["sm_86", "compute_86"], "a")]);
    assert_eq!(scratch.findings(&["verify", ".", "--archs", "8.6", "--ptx", "none"]), ["warning arch-unexpected"]);
}

#[test]
fn a_file_is_held_against_the_package_that_its_path_names() {
    let scratch = Scratch::with_spec("cuda.archs = ['8.6', '9.0']\n[packages.small]\narchs = ['8.6']");
    scratch.write("out/lib/libsmall.so.1", fatbin(&["sm_86"], "a"));
    scratch.write("out/lib/libother.so", fatbin(&["sm_86", "sm_90"], "a"));
    scratch.write("out/share/notes.txt", "no binary");
    scratch.cudapack(&["verify", "out"]).exits(0).says("2 files: no findings");
    scratch.cudapack(&["verify", "out", "--package", "small"]).exits(1).says("nothing asks for sm_90");
}

#[test]
fn a_file_without_gpu_code_says_so() {
    let (scratch, binary) = (Scratch::new(), env!("CARGO_BIN_EXE_cudapack"));
    scratch.cudapack(&["verify", binary]).exits(0).says("no GPU code");
    scratch.cudapack(&["verify", "."]).exits(0).says("no GPU code");
    assert_eq!(scratch.findings(&["verify", binary, "--archs", "8.6"]), ["error runtime-no-kernel-image"]);
}

#[test]
fn a_damaged_file_is_refused_and_the_rest_of_a_folder_is_still_read() {
    let (scratch, whole) = (with_file(&[(&["sm_86"], "a")]), fatbin(&["sm_86"], "a"));
    let oversized = [&whole[..24], &[0xFF; 8], &whole[32..]].concat();
    for (content, reason) in [
        (&whole[..500], "cut short"),
        (&whole[..9], "cut short"),
        (&oversized, "is damaged"),
        (b"\x7fELF\x02\x01\x01", "damaged or cut short"),
        (b"!<arch>\nhalf a header", "damaged or cut short"),
    ] {
        scratch.write("bad", content);
        scratch.cudapack(&["verify", "bad"]).exits(2).says("cannot read bad").says(reason);
        scratch.cudapack(&["verify", "."]).exits(1).says("warning[parse-error]").says("k.fatbin: 1.0 KiB");
    }
}

#[test]
fn what_was_not_opened_is_not_said_to_lack_gpu_code() {
    let scratch = Scratch::new();
    for (content, reason) in
        [(&b"PK\x03\x04"[..], "to its end"), (b"\x1f\x8b\x08", "to its end"), (b"", "empty"), (b"\x7fEL", "cut short")]
    {
        scratch.write("file", content);
        scratch.cudapack(&["verify", "file", "--archs", "8.6"]).exits(2).says(reason);
    }
    scratch.cudapack(&["verify", ".", "--archs", "8.6"]).exits(2).says("there is no executable");
}

#[test]
fn padding_is_skipped_and_too_many_parts_are_refused() {
    let (scratch, one) = (Scratch::new(), fatbin(&["sm_86"], "a"));
    scratch.write("padded", [&one[..], &[0; 100_000], &one, &[0; 24]].concat());
    scratch.cudapack(&["verify", "padded"]).exits(0).says("in 2 fatbins");
    scratch.write("many", fatbin(&[], "").repeat(200_001));
    scratch.cudapack(&["verify", "many"]).exits(2).says("more than 200000 parts");
}

fn pack(scratch: &Scratch, script: &str) {
    scratch.run(Command::new("bash").args(["-ec", script])).exits(0);
}

/// `cuda/image` serves 8.6, and `plain/image` has a program without GPU code.
fn with_images() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("cuda/image/usr/lib/libk.so", fatbin(&["sm_86"], "a"));
    scratch.write("plain/image/usr/bin/p", std::fs::read("/bin/true").unwrap());
    scratch
}

#[test]
fn archives_are_opened_and_a_cut_one_is_refused() {
    let scratch = with_images();
    pack(
        &scratch,
        "cd cuda; tar cf k.tar image; tar czf k.tgz image; tar cJf image.tar.xz image; tar cf k.gpkg.tar image.tar.xz
         python3 -m zipfile -c k.whl image; tar czf wheels.tar.gz k.whl",
    );
    for (archive, inside) in
        [("k.tar", ""), ("k.tgz", ""), ("k.gpkg.tar", "image.tar.xz/"), ("k.whl", ""), ("wheels.tar.gz", "k.whl/")]
    {
        let path = format!("cuda/{archive}");
        let listed = format!("{path}/{inside}image/usr/lib/libk.so: 1.0 KiB");
        scratch.cudapack(&["verify", &path, "--archs", "8.6"]).exits(0).says(&listed);
        assert_eq!(scratch.findings(&["verify", &path, "--archs", "8.6, 9.0"]), ["error runtime-no-kernel-image"]);
    }
    for archive in ["cuda/k.tgz", "cuda/k.whl"] {
        let whole = std::fs::read(scratch.path(archive)).unwrap();
        scratch.write("cut", &whole[..whole.len() - 9]);
        scratch.cudapack(&["verify", "cut"]).exits(2).says("cannot be read to its end");
    }
}

#[test]
fn an_image_in_a_compression_that_is_not_read_is_not_called_fine() {
    let scratch = Scratch::new();
    scratch.write("image.tar.lz4", b"\x04\x22\x4d\x18 and so on");
    pack(&scratch, "tar cf k.gpkg.tar image.tar.lz4");
    assert_eq!(scratch.findings(&["verify", "k.gpkg.tar", "--archs", "8.6"]), ["warning parse-error"]);
    scratch.cudapack(&["verify", "image.tar.lz4"]).exits(2).says("unpack it first");
}

#[test]
fn a_gpkg_that_is_cut_between_its_members_is_refused() {
    let scratch = Scratch::new();
    scratch.write("k-1/gpkg-1", "");
    pack(&scratch, "tar cf k-1.gpkg.tar k-1/gpkg-1");
    scratch.cudapack(&["verify", "k-1.gpkg.tar"]).exits(2).says("cut short before its image");
}

#[test]
fn a_bomb_is_refused() {
    let scratch = Scratch::new();
    pack(&scratch, r"printf '\177ELF' >lib.so; truncate -s 200M lib.so; python3 -m zipfile -c k.whl lib.so");
    scratch.cudapack(&["verify", "k.whl"]).exits(2).says("decompression bomb");
}

#[test]
fn each_package_is_judged_alone_but_not_each_folder_of_one() {
    let scratch = with_images();
    pack(&scratch, "mkdir pkgdir; tar czf pkgdir/k-1.tar.gz cuda; tar czf pkgdir/p-1.tar.gz plain");
    let verify = |paths: &[&str]| scratch.cudapack(&[&["verify", "--archs", "8.6"], paths].concat());
    verify(&["cuda/image", "plain/image"]).exits(1).says("no GPU code in 1 file").says("plain/image");
    verify(&["pkgdir/k-1.tar.gz", "pkgdir/p-1.tar.gz"]).exits(1).says("pkgdir/p-1.tar.gz");
    verify(&["cuda/image/usr/lib", "plain/image/usr/bin"]).exits(0);
    verify(&["pkgdir"]).exits(0);
    scratch.write("cudapack.toml", "cuda.archs = ['8.6']\n[packages.p]");
    scratch.cudapack(&["verify", "pkgdir"]).exits(1).says("pkgdir/p-1.tar.gz");
}

#[test]
fn one_library_for_each_toolkit_serves_if_one_of_them_does() {
    let scratch = Scratch::new();
    scratch.write("k/libk_cuda118.so", fatbin(&["sm_86"], "a"));
    scratch.write("k/libk_cuda128.so", fatbin(&["sm_86", "sm_120"], "a"));
    scratch.cudapack(&["verify", "k", "--archs", "8.6, 12.0"]).exits(0);
    scratch.cudapack(&["verify", "k", "--archs", "8.6, 9.0, 12.0"]).exits(1).says("2 errors");
    scratch.write("k/libother.so", fatbin(&["sm_86"], "a"));
    scratch.cudapack(&["verify", "k", "--archs", "8.6, 12.0"]).exits(1).says("1 error");
}

#[test]
fn an_atom_stands_for_its_installed_files() {
    let scratch = with_images();
    scratch.write("cuda/image/usr/lib/with blank.so", fatbin(&["sm_86"], "a"));
    for (package, file) in [("k-1.0-r1", "libk.so"), ("k-2.0", "with blank.so"), ("k-extra-1.0", "gone.so")] {
        let contents = format!("dir /usr/lib\nobj /usr/lib/{file} 0123 1700000000\n");
        scratch.write(&format!("cuda/image/var/db/pkg/sci-libs/{package}/CONTENTS"), contents);
    }
    let verify = |atom| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cudapack"));
        scratch.run(command.args(["verify", atom, "--archs", "8.6"]).env("ROOT", "cuda/image"))
    };
    verify("sci-libs/k").exits(0).says("2 files: no findings");
    verify(">=sci-libs/k-2").exits(0).says("with blank.so").says("1 file: no findings");
    verify("sci-libs/k-extra").exits(1).says("parse-error").says("gone.so");
    verify("sci-libs/other").exits(2).says("has no such package");

    let prefix = scratch.path("cuda/image");
    let contents = format!("obj {}/usr/lib/libk.so 0123 1700000000\n", prefix.display());
    scratch.write("cuda/image/var/db/pkg/sci-libs/prefixed-1/CONTENTS", contents);
    let mut command = Command::new(env!("CARGO_BIN_EXE_cudapack"));
    scratch.run(command.args(["verify", "sci-libs/prefixed"]).env("EPREFIX", prefix)).exits(0).says("libk.so: 1.0 KiB");
}

#[test]
fn many_files_get_a_summary_first() {
    let scratch = Scratch::new();
    for (name, image) in [("a", "sm_86"), ("b", "sm_86"), ("c", "sm_80"), ("d", "sm_75")] {
        scratch.write(name, fatbin(&[image], name));
    }
    let listed = scratch.cudapack(&["verify", ".", "--archs", "8.6"]).exits(1).stdout;
    assert!(listed.starts_with("4.0 KiB of GPU code in 4 files\n"), "{listed}");
    assert!(listed.lines().nth(1).unwrap().ends_with("native in 2, compatible in 1, none in 1"), "{listed}");
}
