//! Finds what scripts/install-tools installed.

use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
    process::Command,
};

use crate::common::{Run, Scratch};

pub fn root() -> PathBuf {
    let cache = || env::var_os("XDG_CACHE_HOME").map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
    env::var_os("CUDAPACK_TOOLS").map_or_else(|| cache().join("cudapack-tools"), PathBuf::from)
}

pub fn path(tool: &str) -> PathBuf {
    let path = root().join(tool);
    assert!(path.exists(), "{} is missing; run scripts/install-tools", path.display());
    path
}

/// What cuobjdump finds in `file`, as in "compute_90 sm_86 sm_90a".
pub fn gpu_code(scratch: &Scratch, file: &Path) -> String {
    let dump = scratch.run(Command::new(path("cuda-13.0/bin/cuobjdump")).arg("-all").arg(file)).exits(0).stdout;
    let entries = dump.split("Fatbin ").skip(1).map(|entry| {
        let arch = entry.lines().find_map(|line| line.strip_prefix("arch = sm_")).unwrap();
        format!("{}_{arch}", if entry.starts_with("ptx") { "compute" } else { "sm" })
    });
    Vec::from_iter(entries.collect::<BTreeSet<_>>()).join(" ")
}

/// Runs a command line with that release's nvcc and cudapack on PATH.
pub fn shell(scratch: &Scratch, release: &str, line: &str) -> Run {
    let nvcc = path(&format!("cuda-{release}/bin/nvcc"));
    let libraries = path(&format!("cuda-{release}/targets/x86_64-linux/lib"));
    let functions = format!(
        "nvcc() {{ '{}' -L'{}' \"$@\"; }}; cudapack() {{ '{}' \"$@\"; }}",
        nvcc.display(),
        libraries.display(),
        env!("CARGO_BIN_EXE_cudapack")
    );
    scratch.run(Command::new("bash").args(["-c", &format!("{functions}; {line}")]).env("CUDACXX", nvcc))
}
