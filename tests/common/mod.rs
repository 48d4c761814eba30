//! Runs the binary in a scratch folder.

// Each test binary uses its own part of this.
#![allow(dead_code)]

pub mod fatbin;
pub mod releases;
pub mod sources;

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Scratch(TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Asserts that a file of the repository holds `text`. `scripts/regenerate` has it written instead.
#[track_caller]
pub fn is_current(path: &str, text: &str) {
    let file = repository(path);
    if env::var_os("CUDAPACK_REGENERATE").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        return fs::write(file, text).unwrap();
    }
    let old = fs::read_to_string(file).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(old.as_str(), text);
    assert!(old == text, "{path} differs; if that is meant, run scripts/regenerate:\n{}", diff.unified_diff());
}

/// Every file under `root`, by its relative path.
pub fn files(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = WalkDir::new(root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    files
        .map(|file| (file.path().strip_prefix(root).unwrap().display().to_string(), fs::read(file.path()).unwrap()))
        .collect()
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("cudapack").tempdir().unwrap())
    }

    /// With `spec` as cudapack.toml, beside the probe's `source/` and `patches/`.
    pub fn with_spec(spec: &str) -> Self {
        let scratch = Self::new();
        scratch.copy(&repository("tests/data/probe"), "");
        scratch.write("cudapack.toml", spec);
        scratch
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn copy(&self, from: &Path, to: &str) {
        for (name, content) in files(from) {
            self.write(Path::new(to).join(name).to_str().unwrap(), content);
        }
    }

    /// Packs `folder` as distfiles/NAME.tar.gz, which unpacks to NAME.
    pub fn pack(&self, folder: &str, name: &str) {
        fs::create_dir_all(self.path("distfiles")).unwrap();
        let (archive, rename) = (format!("distfiles/{name}.tar.gz"), format!("--transform=s/^{folder}/{name}/"));
        self.run(Command::new("tar").args(["czf", &archive, &rename, folder])).exits(0);
    }

    pub fn cudapack(&self, args: &[&str]) -> Run {
        self.run(
            Command::new(env!("CARGO_BIN_EXE_cudapack"))
                .args(args)
                .env("NO_COLOR", "1")
                .env("XDG_CACHE_HOME", self.path(".cache")),
        )
    }

    /// Each finding of a command, as in "error arch-removed".
    pub fn findings(&self, args: &[&str]) -> Vec<String> {
        let report = self.cudapack(&[args, &["--format", "json"]].concat()).json();
        let describe = |finding: &serde_json::Value| {
            format!("{} {}", finding["severity"].as_str().unwrap(), finding["rule"].as_str().unwrap())
        };
        report["findings"].as_array().unwrap().iter().map(describe).collect()
    }

    pub fn git(&self, args: &[&str]) -> &Self {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"];
        self.run(Command::new("git").args(identity).args(args)).exits(0);
        self
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "--all"]).git(&["commit", "--message=change"])
    }

    pub fn run(&self, command: &mut Command) -> Run {
        if command.get_current_dir().is_none() {
            command.current_dir(self.0.path());
        }
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        Run {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}
