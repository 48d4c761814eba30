//! Rebases random patches. GNU patch applies what is written, and `git cherry-pick` says what is right.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};

use super::{Application, Base, CONTEXTS, Layer, Moves, Rebased, rewritten};
use crate::{
    files::unpacked::Unpacked,
    patch::{Options, Patch},
};

/// Each file's lines.
type Release = BTreeMap<String, Vec<String>>;
type Content = BTreeMap<String, Vec<u8>>;

const PROSE: &str = "From: A Packager\nSubject: why it is needed\n\n# A comment\n";

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    /// As in real code, most are unique and a few repeat.
    fn line(&mut self) -> String {
        match self.below(12) {
            0 => "}\n".into(),
            1 => "\n".into(),
            2 => format!("dos {}\r\n", self.below(1 << 30)),
            3 => format!("-- mac\r{}\n", self.below(1 << 30)),
            _ => format!("statement {};\n", self.below(1 << 30)),
        }
    }

    fn file(&mut self) -> Vec<String> {
        let mut lines: Vec<String> = (0..20 + self.below(30)).map(|_| self.line()).collect();
        lines.extend((self.below(6) == 0).then(|| "no end".into()));
        lines
    }

    fn edit(&mut self, lines: &mut Vec<String>) {
        let at = self.below(lines.len());
        let (end, added) = ((at + self.below(3)).min(lines.len() - 1), self.below(3));
        let added: Vec<String> = (0..added).map(|_| self.line()).collect();
        lines.splice(at..end, added);
    }

    /// The old release, that with the patch, and the new release.
    fn releases(&mut self) -> [Release; 3] {
        let old: Release = ["a.cu", "src/b c.cu", "src/d.h"].map(|path| (path.to_owned(), self.file())).into();
        let (mut patched, mut new) = (old.clone(), old.clone());
        for (path, lines) in &mut patched {
            for round in 0..self.below(3) {
                self.edit(lines);
                if self.below(4 + round) == 0 {
                    new.insert(path.clone(), lines.clone());
                }
            }
        }
        new.values_mut().for_each(|lines| (0..self.below(3)).for_each(|_| self.edit(lines)));
        match self.below(8) {
            0 => drop(patched.insert("made.cu".into(), self.file())),
            1 => drop(patched.remove("src/d.h")),
            2..5 => drop(new.remove("a.cu").map(|lines| new.insert(["lib/a.cu", "e.cu"][self.below(2)].into(), lines))),
            5 => drop(patched.remove("src/d.h").map(|lines| patched.insert("src/renamed.h".into(), lines))),
            _ => {}
        }
        [old, patched, new]
    }
}

fn run(folder: &Path, line: &str) -> Option<Vec<u8>> {
    let mut command = Command::new("bash");
    command.args(["-ec", line]).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.org");
    }
    let output = command.output().unwrap();
    assert_ne!(output.status.code(), Some(127), "a program is missing: {line}");
    output.status.success().then_some(output.stdout)
}

fn content(folder: &Path) -> Content {
    let tree = Unpacked::of_folder(folder).unwrap();
    tree.paths().map(|path| (path.to_owned(), tree.bytes(path).unwrap().to_vec())).collect()
}

fn commit(folder: &Path, release: &Release, name: &str) -> Unpacked {
    content(folder).keys().for_each(|path| fs::remove_file(folder.join(path)).unwrap());
    let mut tree = Unpacked::default();
    for (path, lines) in release {
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), lines.concat()).unwrap();
        tree.write(path, lines.concat().into_bytes().into());
    }
    run(folder, &format!("git add -A; git commit --allow-empty -qm {name}; git tag {name}")).unwrap();
    tree
}

/// The new text, which is empty for a patch that was merged. `None` for a conflict.
fn rebased(text: &[u8], old: &Unpacked, new: &Unpacked) -> Option<Vec<u8>> {
    let (patch, options) = (&Patch::parse(text, false).unwrap(), &Options::parse(["-p1", "-f"]).unwrap());
    let (application, layer, onto) = (Application { patch, folder: "", options }, &Layer::new(old), Layer::new(new));
    let base = Base { layer, changes: &layer.tried(application).unwrap(), moves: &Moves::between(old, new) };
    let rebased =
        Some(Rebased::new(application, Some(&base), &onto).unwrap()).filter(|own| own.conflicts.is_empty())?;
    Some(if rebased.changes.is_empty() {
        Vec::new()
    } else {
        rewritten(text, application, &onto, &rebased, CONTEXTS[0])
    })
}

#[test]
fn a_rebased_patch_applies_without_fuzz_and_gives_what_git_gives() {
    let cases = std::env::var("REBASE_CASES").map_or(200, |count| count.parse().unwrap());
    let mut dice = Dice(TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let (mut agreed, mut conflicts, mut misses) = (0, 0, Vec::new());
    for case in 0..cases {
        let (scratch, [old, patched, new]) = (tempfile::tempdir().unwrap(), dice.releases());
        let folder = &scratch.path().join("tree");
        run(scratch.path(), "git init -q tree").unwrap();
        let (old, _) = (commit(folder, &old, "old"), commit(folder, &patched, "patched"));
        let plain = ["", " | grep -av '^diff \\|^index \\|file mode '"]
            [case % 2 * usize::from(!patched.contains_key("src/renamed.h"))];
        let diff = run(folder, &format!("git diff old patched{plain}")).unwrap_or_default();
        run(folder, "git checkout -q old").unwrap();
        let new = commit(folder, &new, "new");
        if diff.is_empty() {
            continue;
        }
        let picked = run(folder, "git cherry-pick --no-commit patched").map(|_| content(folder));
        run(folder, "git reset -q --hard new").unwrap();
        let ours = rebased(&[PROSE.as_bytes(), &diff].concat(), &old, &new).map(|text| {
            assert!(text.is_empty() || text.starts_with(PROSE.as_bytes()), "case {case}");
            fs::write(scratch.path().join("new.patch"), &text).unwrap();
            let applied = run(folder, "patch -p1 -f -F0 --no-backup-if-mismatch <../new.patch");
            assert!(applied.is_some(), "case {case}:\n{}", text.escape_ascii());
            content(folder)
        });
        match picked {
            Some(picked) if ours.as_ref() == Some(&picked) => agreed += 1,
            Some(_) => misses.push((case, ours.is_some())),
            None => conflicts += usize::from(ours.is_none()),
        }
    }
    let tally = format!("{agreed} agree, {conflicts} conflict in both, and these differ: {misses:?}");
    assert!(misses.is_empty() && agreed > cases / 2 && conflicts > cases / 20, "{tally}");
}
