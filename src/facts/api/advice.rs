//! What no header says: replacements, the GPUs that intrinsics need, and what compilers define.

use serde::Deserialize;

use crate::facts::cuda::{Arch, CudaVersion};

#[derive(Debug)]
pub struct Advice {
    pub(in crate::facts) replacements: Vec<Replacement>,
    pub(in crate::facts) intrinsics: Vec<Intrinsic>,
    pub(in crate::facts) macros: Vec<Macros>,
    pub(in crate::facts) cccl: Vec<Cccl>,
    pub cccl_parts: Vec<CcclPart>,
    pub(in crate::facts) default_archs: Vec<DefaultArch>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// As the table spells them. One that ends in `*` stands for all that start so.
    names: Vec<String>,
    help: String,
}

/// Functions of device code that only some architectures have.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Intrinsic {
    names: Vec<String>,
    pub since: Option<Arch>,
    /// The first architecture without them.
    pub gone: Option<Arch>,
}

/// What a build for Linux surely defines, and surely does not.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Macros {
    defined: Vec<String>,
    undefined: Vec<String>,
}

/// The release of Thrust and CUB in the toolkits from `since` on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cccl {
    since: CudaVersion,
    version: (u32, u32),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CcclPart {
    /// In capitals, it starts the macros of its version.
    pub name: String,
    /// That of its headers.
    folder: String,
    pub scale: u32,
    /// The first release with those macros.
    #[serde(default)]
    pub since: (u32, u32),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DefaultArch {
    since: CudaVersion,
    arch: Arch,
}

fn names_it(names: &[String], name: &str) -> bool {
    names.iter().any(|own| own.strip_suffix('*').map_or(own == name, |start| name.starts_with(start)))
}

impl Advice {
    pub fn replacement(&self, name: &str) -> Option<&str> {
        self.replacements.iter().find(|own| names_it(&own.names, name)).map(|own| own.help.as_str())
    }

    pub fn intrinsics(&self) -> impl Iterator<Item = (&str, &Intrinsic)> {
        self.intrinsics.iter().flat_map(|own| own.names.iter().map(move |name| (name.as_str(), own)))
    }

    pub fn is_predefined(&self, name: &str) -> Option<bool> {
        let answer = |own: &Macros| {
            names_it(&own.defined, name).then_some(true).or(names_it(&own.undefined, name).then_some(false))
        };
        self.macros.iter().find_map(answer)
    }

    /// What nvcc builds for when it is given nothing.
    pub fn default_arch(&self, toolkit: CudaVersion) -> Option<Arch> {
        self.default_archs.iter().filter(|own| own.since <= toolkit).max_by_key(|own| own.since).map(|own| own.arch)
    }

    pub fn is_cccl_header(&self, path: &str) -> bool {
        let Some((folder, name)) = path.split_once('/') else { return false };
        // Many projects have a folder cuda. The headers of libcu++ have no extension, as those of C++ have none.
        self.cccl_parts.iter().any(|part| part.folder == folder) && (folder != "cuda" || !name.contains('.'))
    }

    /// Its major and its minor number.
    pub fn cccl(&self, toolkit: CudaVersion) -> Option<(u32, u32)> {
        self.cccl.iter().filter(|own| own.since <= toolkit).max_by_key(|own| own.since).map(|own| own.version)
    }
}

impl Intrinsic {
    pub fn is_in(&self, arch: Arch) -> bool {
        self.since.is_none_or(|since| since <= arch) && self.gone.is_none_or(|gone| arch < gone)
    }
}
