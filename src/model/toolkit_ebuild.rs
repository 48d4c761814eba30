//! An overlay's ebuild of the toolkit itself.

use std::sync::LazyLock;

use regex::Regex;

use super::Usage;
use crate::{
    base::{Atom, Bound, Operator, Version},
    facts::{
        cuda::{CompilerFamily, CudaVersion, DriverVersion, HostCompiler},
        distro::TOOLKIT_PACKAGE,
    },
    lang::{Dependency, Place, Word},
};

/// What the name of NVIDIA's installer says.
pub struct Installer<'a> {
    pub release: CudaVersion,
    pub driver: DriverVersion,
    pub place: Option<&'a Place>,
}

impl<'a> Usage<'a> {
    /// The newest gcc that nvcc takes, and the one that the ebuild makes sure of, if any.
    pub fn own_gcc_limits(&self) -> Option<(HostCompiler, Option<(&'a Dependency, u16)>)> {
        let is_toolkit = self.recipe.name == Atom::parse(TOOLKIT_PACKAGE).name() && !self.recipe.is_partial;
        let version = CudaVersion::leading(self.recipe.version.as_deref().filter(|_| is_toolkit)?)?;
        let toolkit = self.facts.toolkits.iter().find(|own| own.version == version && !own.is_assumed)?;
        let compilers = self.recipe.dependencies.iter().filter(|own| own.name == "sys-devel/gcc");
        let limit = compilers.filter_map(|own| Some((own, newest_major(own)?))).max_by_key(|(_, major)| *major);
        Some((toolkit.newest(CompilerFamily::Gcc), limit))
    }

    pub fn installer(&self) -> Option<Installer<'a>> {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"/cuda_([0-9.]+)_([0-9.]+)_linux\w*\.run$").expect("the pattern is valid"));
        let installer = |address: &'a Word| {
            let text = address.known()?;
            let name = NAME.captures(&text)?;
            Some(Installer {
                release: CudaVersion::leading(&name[1])?,
                driver: name[2].parse().ok()?,
                place: address.place.as_ref(),
            })
        };
        self.recipe.ebuild()?.sources.iter().find_map(installer)
    }
}

/// `<sys-devel/gcc-14_pre` and `sys-devel/gcc:13` both give 13.
pub(super) fn newest_major(compiler: &Dependency) -> Option<u16> {
    match (&compiler.requirement.bound, &compiler.requirement.slot) {
        (Some(Bound { operator: Operator::Below, version }), _) if !version.contains('.') => {
            Version(version).major()?.checked_sub(1)
        }
        (Some(Bound { operator: Operator::AtLeast | Operator::Above, .. }) | None, slot) => {
            Version(slot.as_deref()?).major()
        }
        (Some(bound), _) => Version(&bound.version).major(),
    }
}
