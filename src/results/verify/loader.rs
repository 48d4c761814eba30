//! What the loader will make of a built file's runpath and of the libraries that it needs.

use super::Binary;
use crate::{
    base::invalid::Invalid,
    facts::{Facts, cuda::CudaVersion},
    report::{Finding, Rule, Severity},
};

const DRIVER_LINK: &str = "/run/opengl-driver";

pub fn stub_on_runpath(binary: &Binary, facts: &Facts) -> Option<Finding> {
    let is_nvidias = |name: &String| facts.is_cudas_name(name) || name.to_lowercase().contains("nvidia");
    let uses_cuda = !binary.fatbins.is_empty() || binary.needed.iter().any(is_nvidias);
    let is_stubs = |folder: &String| {
        folder.split('/').any(|part| part == "stubs" || part.ends_with("-stubs")) && (uses_cuda || is_nvidias(folder))
    };
    let (position, folder) = binary.runpath.iter().enumerate().find(|(_, folder)| is_stubs(folder))?;
    let is_behind_driver = binary.runpath[..position].iter().any(|folder| folder.starts_with(DRIVER_LINK));
    let (severity, when) = match is_behind_driver {
        true => (Severity::Warning, "where NixOS's driver is missing"),
        false => (Severity::Error, "in place of the driver"),
    };
    let what = Invalid::new(format!("the runpath has {folder}, whose stub is loaded {when}"))
        .help("give the linker that folder with -L alone, and keep it out of -rpath");
    Some(Finding::new(Rule::STUB_DRIVER_AT_RUNTIME, severity, what))
}

/// For a file of the Nix store. NVIDIA's shared libraries find the driver through runpaths of their own.
pub fn driver_off_runpath(binary: &Binary) -> Option<Finding> {
    if binary.runpath.iter().any(|folder| folder.starts_with(DRIVER_LINK) || folder.contains("cuda_compat")) {
        return None;
    }
    let of_driver = binary.needed.iter().find(|name| name.starts_with("libcuda.so") || name.starts_with("libnvidia-"));
    let has_own_runtime = binary.fatbins.iter().any(|fatbin| fatbin.is_final) && runtime_major(binary).is_none();
    let (severity, reason) = match of_driver {
        Some(library) => (Severity::Warning, format!("it needs {library}")),
        None if has_own_runtime => (Severity::Note, "its static CUDA runtime opens libcuda.so.1".into()),
        None => return None,
    };
    let what = Invalid::new(format!("{reason}, and {DRIVER_LINK}/lib is not on its runpath"))
        .help("add `autoAddDriverRunpath` to `nativeBuildInputs`");
    Some(Finding::new(Rule::MISSING_DRIVER_RUNPATH, severity, what))
}

/// `alternatives` are the same library for other toolkits.
pub fn other_runtime(binary: &Binary, alternatives: &[&Binary], toolkit: CudaVersion) -> Option<Finding> {
    let major = runtime_major(binary).filter(|&major| major != toolkit.major)?;
    if alternatives.iter().any(|other| runtime_major(other) == Some(toolkit.major)) {
        return None;
    }
    let what = Invalid::new(format!("it needs the libcudart of CUDA {major}, which CUDA {toolkit} does not have"))
        .help(format!("build it again with CUDA {toolkit}, or take the prebuilt one for CUDA {}", toolkit.major));
    Some(Finding::new(Rule::CUDA_VERSION_MISMATCH, Severity::Warning, what))
}

/// A wheel's own copy has a hash in its name, and is not the toolkit's concern.
fn runtime_major(binary: &Binary) -> Option<u16> {
    binary.needed.iter().find_map(|name| name.strip_prefix("libcudart.so.")?.split('.').next()?.parse().ok())
}
