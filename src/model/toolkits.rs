//! The toolkits that a recipe can be built with.

use std::sync::LazyLock;

use regex::Regex;

use super::Usage;
use crate::{
    base::Operator,
    facts::cuda::{CudaVersion, Toolkit},
    lang::{Condition, Dependency, Form, Place},
};

impl Usage<'_> {
    /// Oldest first. Those that can be installed today, or all that fit if none can.
    pub fn toolkits(&self, when: &Condition) -> Vec<Toolkit> {
        let table = &self.facts.toolkits;
        let entry = |version: CudaVersion| table.get(version).map(|toolkit| toolkit.standing_for(version));
        // A list that is always passed is read only in the builds that have a toolkit.
        let with_cuda = when.and(&self.where_cuda_is_on());
        let when = if self.recipe.allows(&with_cuda) { &with_cuda } else { when };
        let with = |version| when.and(&Condition::toolkit_is(version));
        if let Some(version) = self.toolkit {
            return entry(version).filter(|_| !with(version).is_never()).into_iter().collect();
        }
        let allowed = |versions: Vec<CudaVersion>| -> Vec<Toolkit> {
            versions.into_iter().filter(|&version| self.recipe.allows(&with(version))).filter_map(entry).collect()
        };
        let installable = self.installable().map(allowed).filter(|toolkits| !toolkits.is_empty());
        installable.unwrap_or_else(|| allowed(table.iter().map(|toolkit| toolkit.version).collect()))
    }

    pub fn takes_toolkit(&self, version: CudaVersion) -> bool {
        self.recipe.allows(&self.where_cuda_is_on().and(&Condition::toolkit_is(version)))
    }

    /// The oldest that a build gets unless somebody asks for another: on Gentoo any that is installed will do.
    pub fn oldest_toolkit(&self) -> Option<CudaVersion> {
        let toolkits = self.toolkits(&Condition::Always);
        let usual = self.usual_toolkit(&toolkits).filter(|_| self.recipe.ebuild().is_none());
        usual.or(toolkits.first()).filter(|_| self.has_cuda_dependency()).map(|own| own.version)
    }

    /// The one that it most likely has before a move to `next`. `None` if it takes no older one.
    pub fn toolkit_before(&self, next: CudaVersion) -> Option<CudaVersion> {
        let mut older = self.toolkits(&Condition::Always);
        older.retain(|own| own.version < next);
        let usual = self.usual_toolkit(&older).filter(|_| self.recipe.ebuild().is_none());
        let of_older_major = older.iter().rfind(|own| own.version.major < next.major);
        usual.or(of_older_major).or(older.last()).map(|own| own.version)
    }

    /// Where it rules out a toolkit, if it takes some other.
    pub fn bound_against(&self, version: CudaVersion) -> Option<Place> {
        if self.takes_toolkit(version) || !self.facts.toolkits.iter().any(|own| self.takes_toolkit(own.version)) {
            return None;
        }
        let is_above = self.facts.toolkits.iter().all(|own| own.version > version || !self.takes_toolkit(own.version));
        let bounds_there = |atom: &&Dependency| {
            let operator = atom.requirement.bound.as_ref().map(|bound| bound.operator);
            match operator {
                Some(Operator::AtLeast | Operator::Above) => is_above,
                Some(Operator::AtMost | Operator::Below) => !is_above,
                _ => operator.is_some() || atom.requirement.slot.as_ref().is_some_and(|slot| slot.contains('/')),
            }
        };
        let atom = self.toolkit_dependencies().find(bounds_there).and_then(|own| own.place.clone());
        let death = || self.recipe.calls(&["die"]).find(|own| own.when.is_about_toolkit())?.place.clone();
        Some(atom.or_else(death).or_else(|| self.bound_in_nix()).unwrap_or_else(|| self.recipe.place.clone()))
    }

    /// A refusal keeps no place, so this is the first text that looks like one.
    fn bound_in_nix(&self) -> Option<Place> {
        static BOUND: LazyLock<Regex> = LazyLock::new(|| {
            let test = r"\b(broken|assert)\b[^;]*cuda(Older|AtLeast|\w*Version)";
            Regex::new(&format!(r"(?m)^[^#\n]*?({test}|cudaPackages_[0-9_]+)")).expect("the pattern is valid")
        });
        let place = self.recipe.code().map(|_| &self.recipe.place)?;
        let found =
            BOUND.captures_at(&place.file.text, place.span.start).or_else(|| BOUND.captures(&place.file.text))?;
        Some(place.with(found.get(1)?.range()))
    }

    /// An ebuild's bounded atom, if no toolkit that can be installed meets the bounds, and some release before the newest does.
    pub fn atom_of_dropped_toolkit(&self) -> Option<(&Dependency, Vec<CudaVersion>)> {
        let installable = self.installable().filter(|_| self.toolkit.is_none() && !self.recipe.is_partial)?;
        let atom = self.toolkit_dependencies().find(|own| own.requirement.bound.is_some())?;
        let newest_allowed = self.toolkits(self.toolkit_present()).pop()?.version;
        let is_dropped = !installable.contains(&newest_allowed) && installable.last() > Some(&newest_allowed);
        is_dropped.then_some((atom, installable))
    }

    /// `None` where the repository brings toolkits of its own, or pins a nixpkgs that had others.
    fn installable(&self) -> Option<Vec<CudaVersion>> {
        let mut versions = self.facts.distribution(self.recipe.target()).toolkits();
        if let Form::Ebuild(ebuild) = &self.recipe.form {
            versions.extend(&ebuild.own_toolkits);
        } else if let Some(code) = self.recipe.code() {
            let older_sets = self.facts.renames.iter().find(|rename| rename.supplied_by.is_some())?;
            let is_supplied = older_sets.supplied_by.as_ref().is_some_and(|flake| code.pin.inputs.contains(flake));
            if is_supplied
                || code.has_undated_pin()
                || (code.pin.nixpkgs.is_some() && code.pin.nixpkgs <= older_sets.removed)
                || older_sets.names.iter().any(|name| code.has_name(name))
            {
                return None;
            }
        }
        versions.sort();
        versions.dedup();
        Some(versions)
    }

    /// The one of `toolkits` that a user gets without asking.
    pub fn usual_toolkit<'t>(&self, toolkits: &'t [Toolkit]) -> Option<&'t Toolkit> {
        match self.facts.distribution(self.recipe.target()).default_toolkit() {
            Some(default) => toolkits.iter().find(|toolkit| toolkit.version == default),
            None => toolkits.last(),
        }
    }
}
