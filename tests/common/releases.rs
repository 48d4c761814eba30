//! Two releases of a small source, and patches for the first that fare differently on the second.

use std::process::Command;

use super::{Scratch, files};

/// Each has a file of its own, of 20 lines, and changes the tenth.
pub const PATCHES: [&str; 5] = ["offset", "merged", "fuzz", "moved", "conflict"];

pub fn lines(name: &str) -> String {
    (1..=20).map(|number| format!("int {name}{number};\n")).collect()
}

pub fn patched(name: &str, text: &str) -> String {
    text.replace(&format!("{name}10;"), &format!("{name}10 = 99;"))
}

/// The file's path and text in 2.0.
pub fn in_new_release(name: &str) -> (String, String) {
    let (path, text) = (format!("{name}.cu"), lines(name));
    match name {
        "offset" => (path, format!("// new\n{text}")),
        "merged" => (path, patched(name, &text)),
        "fuzz" => (path, text.replace("fuzz7;", "fuzz7 = 7;")),
        "moved" => (format!("src/{path}"), text),
        _ => (path, text.replace("conflict10;", "conflict10 = 11;")),
    }
}

pub fn diff(path: &str, old: &str, new: &str) -> String {
    similar::TextDiff::from_lines(old, new)
        .unified_diff()
        .header(&format!("a/{path}"), &format!("b/{path}"))
        .to_string()
}

pub fn patch(name: &str) -> String {
    format!("Why {name} is needed.\n\n{}", diff(&format!("{name}.cu"), &lines(name), &patched(name, &lines(name))))
}

impl Scratch {
    /// With distfiles/demo-1.0.tar.gz and demo-2.0.tar.gz.
    pub fn with_releases() -> Self {
        let scratch = Self::new();
        scratch.release("1.0", PATCHES.map(|name| (format!("{name}.cu"), lines(name))));
        scratch.release("2.0", PATCHES.map(in_new_release));
        scratch
    }

    pub fn release(&self, version: &str, files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) {
        files.into_iter().for_each(|(path, text)| self.write(&format!("tree/{}", path.as_ref()), text));
        self.pack("tree", &format!("demo-{version}"));
        std::fs::remove_dir_all(self.path("tree")).unwrap();
    }

    /// The files of a release once GNU patch has applied these patches, with no fuzz.
    #[track_caller]
    pub fn applied(&self, version: &str, patches: &[impl AsRef<str>]) -> std::collections::BTreeMap<String, String> {
        let tree = tempfile::tempdir().unwrap();
        let archive = self.path(&format!("distfiles/demo-{version}.tar.gz"));
        let run = |command: &mut Command| self.run(command.current_dir(tree.path())).exits(0);
        run(Command::new("tar").args(["--strip-components=1", "-xf"]).arg(archive));
        for patch in patches {
            run(Command::new("patch")
                .args(["-p1", "-f", "-F0", "--no-backup-if-mismatch", "-i"])
                .arg(self.path(patch.as_ref())));
        }
        files(tree.path()).into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
    }

    /// Asserts that these patches give 2.0 the changes that `names` were for.
    #[track_caller]
    pub fn gives_new_release(&self, patches: &[impl AsRef<str>], names: &[&str]) {
        let expected = PATCHES.map(|name| {
            let (path, text) = in_new_release(name);
            (path, if names.contains(&name) { patched(name, &text) } else { text })
        });
        assert_eq!(self.applied("2.0", patches), expected.into());
    }
}
