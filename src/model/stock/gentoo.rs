//! Reads what Gentoo repositories ship.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail};

use super::{
    Repositories, Wanted, ebuild_package,
    repositories::{EbuildFile, MAIN_TREE},
    use_flags::UseFlags,
};
use crate::{
    base::{
        Version,
        invalid::{Invalid, listed},
    },
    facts::{
        Facts, Need,
        cuda::{CompilerFamily, CudaVersion, HostCompiler, Platform},
        distro::{Library, Packaged, Stock, StockedLibrary, StockedToolkit, TOOLKIT_PACKAGE, Target, Visibility},
    },
    files::tree::{self, Labels, Tree},
    lang::{FileKind, Reader, Recipe, Source, Topic, with_readers},
    model::toolkit_ebuild::newest_major,
    report::{Finding, Rule, Severity},
};

/// Of one package. Older ones are hardly what anybody installs.
const MOST_RELEASES: usize = 8;
const COMPILERS: [(CompilerFamily, &str, &str); 2] = [
    (CompilerFamily::Gcc, "sys-devel/gcc", "GCC_MAX_VER"),
    (CompilerFamily::Clang, "llvm-core/clang", "CLANG_MAX_VER"),
];

struct Stocktaker<'a> {
    repositories: &'a Repositories,
    reader: &'a Reader<'a>,
    /// The ebuilds that cannot be read.
    findings: Vec<Finding>,
}

/// An ebuild that has been read.
pub(super) struct Release {
    pub source: Source,
    pub recipe: Recipe,
    pub version: String,
    pub visibility: Visibility,
}

/// The stock, and a warning for each ebuild that is left out of it.
pub fn read(repositories: &Repositories, wanted: &[Wanted], facts: &Facts) -> Result<(Stock, Vec<Finding>)> {
    let (tree, topic) = (Tree::default(), Topic::cuda(facts)?);
    let labels = Labels::from_folder(&tree::absolute(Path::new("."))?);
    with_readers(|| {
        let (mut reader, masters) = (Reader::new(&tree, &labels, facts, &topic), repositories.folders());
        reader.masters = &masters;
        let mut stocktaker = Stocktaker { repositories, reader: &reader, findings: Vec::new() };
        Ok((stocktaker.stock(wanted)?, stocktaker.findings))
    })?
}

impl Stocktaker<'_> {
    fn stock(&mut self, wanted: &[Wanted]) -> Result<Stock> {
        let facts = self.reader.facts;
        let mut stock = Stock {
            repositories: self.repositories.names(),
            lacks_master: self.repositories.missing_masters().contains(&MAIN_TREE),
            platforms: [Platform::X86, Platform::ArmServer].into(),
            compilers: self.compilers(),
            ..Stock::default()
        };
        let mut toolkits = self.releases(TOOLKIT_PACKAGE, usize::MAX);
        toolkits.sort_by_key(|release| !release.visibility.is_offered());
        for release in toolkits.iter().filter(|release| !Version(&release.version).is_live()) {
            let Some(version) = CudaVersion::leading(&release.version) else { continue };
            let toolkit =
                StockedToolkit { compilers: newest_compilers(&release.recipe), portage: release.visibility.clone() };
            stock.toolkits.entry(version).or_insert(toolkit);
        }
        let all_toolkits: BTreeSet<CudaVersion> =
            facts.toolkits.iter().map(|own| own.version).chain(stock.toolkits.keys().copied()).collect();
        let usual = facts.distribution(Target::Gentoo).toolkits();
        let toolkits = all_toolkits
            .into_iter()
            .filter(|own| stock.toolkits.contains_key(own) || stock.lacks_master && usual.contains(own))
            .collect();
        for library in facts.libraries.iter().filter(|library| facts.limits.has_releases(&library.name)) {
            stock.libraries.insert(library.name.clone(), self.library(library, &toolkits));
        }
        self.add_packages(wanted, &mut stock)?;
        Ok(stock)
    }

    /// By their file names: a compiler's ebuild is all eclass.
    fn compilers(&self) -> BTreeSet<HostCompiler> {
        let of_family = |(family, package, _): (CompilerFamily, &str, &str)| {
            let ebuilds = self.repositories.ebuilds(package).into_iter();
            let offered = ebuilds.filter(|ebuild| !ebuild.is_masked && !Version(&ebuild.version).is_live());
            offered.filter_map(move |ebuild| Some(HostCompiler { family, major: Version(&ebuild.version).major()? }))
        };
        COMPILERS.into_iter().flat_map(of_family).collect()
    }

    fn library(&mut self, library: &Library, toolkits: &BTreeSet<CudaVersion>) -> Vec<StockedLibrary> {
        let Some(atom) = library.own_gentoo_package() else { return Vec::new() };
        let facts = self.reader.facts;
        let stocked = |release: Release| {
            let flags = UseFlags::defaults(&release.recipe, facts);
            // An ebuild of NVIDIA's binaries may name no toolkit at all.
            let limits =
                facts.compat(Need::LibraryAt(&library.name, Version(&release.version))).releases().unwrap_or_default();
            let toolkits = toolkits.iter().copied().filter(|&own| flags.takes(own) && limits.contains(own)).collect();
            StockedLibrary {
                toolkits,
                version: release.version,
                platform: None,
                insecure: false,
                portage: release.visibility,
            }
        };
        let releases = self.releases(&atom.package, usize::MAX).into_iter();
        releases.filter(|release| !Version(&release.version).is_live()).map(stocked).collect()
    }

    /// Each of `wanted`, and all that holds GPU code for one of them.
    fn add_packages(&mut self, wanted: &[Wanted], stock: &mut Stock) -> Result<()> {
        let mut pending = wanted.to_vec();
        while let Some(wanted) = pending.pop() {
            if stock.packages.contains_key(&wanted.name) {
                continue;
            }
            let Some(mut releases) = self.package(&wanted)? else { continue };
            for release in &mut releases {
                release.builds_on.retain(|atom| self.is_known(atom) || !self.repositories.ebuilds(atom).is_empty());
            }
            pending.extend(releases.iter().flat_map(|release| &release.builds_on).map(|atom| self.dependency(atom)));
            stock.packages.insert(wanted.name, releases);
        }
        Ok(())
    }

    fn is_known(&self, atom: &str) -> bool {
        self.dependency(atom).upstream.is_some()
    }

    fn dependency(&self, atom: &str) -> Wanted {
        let name = atom.rsplit('/').next().unwrap_or_default();
        let upstream = self.reader.facts.upstream(name).cloned();
        Wanted {
            name: upstream.as_ref().map_or(atom, |own| own.stocked_as(name)).into(),
            upstream,
            ..Wanted::default()
        }
    }

    /// Its newest release, and the older ones that take other toolkits. `None` if it is there, and cannot be read.
    fn package(&mut self, wanted: &Wanted) -> Result<Option<Vec<Packaged>>> {
        let Some(atom) = self.atom_of(wanted)? else { return Ok(Some(Vec::new())) };
        let mut releases = self.releases(&atom, MOST_RELEASES);
        releases.sort_by_key(|release| (!release.visibility.is_offered(), Version(&release.version).is_live()));
        let mut kept: Vec<Packaged> = Vec::new();
        for release in
            releases.iter().enumerate().filter(|(at, own)| *at == 0 || own.visibility.is_offered()).map(|(_, own)| own)
        {
            let toolkits =
                UseFlags::for_cuda(&release.recipe, wanted.upstream.as_deref(), self.reader.facts).toolkits();
            if !kept.iter().any(|newer| newer.toolkits.covers(toolkits)) {
                kept.push(ebuild_package::describe(&atom, release, wanted.upstream.as_deref(), self.reader));
            }
        }
        Ok((!kept.is_empty()).then_some(kept))
    }

    /// Of several with one name, the one that has to do with CUDA.
    fn atom_of(&self, Wanted { name, category, upstream, .. }: &Wanted) -> Result<Option<String>> {
        let is_there = |atom: &String| !self.repositories.ebuilds(atom).is_empty();
        let named =
            category.as_ref().map(|category| format!("{category}/{name}")).or(name.contains('/').then(|| name.clone()));
        if let Some(atom) = named {
            return Ok(Some(atom).filter(is_there));
        }
        let of_table =
            upstream.iter().filter(|upstream| upstream.is_called(name)).flat_map(|upstream| &upstream.gentoo.atoms);
        let in_table: Vec<String> = of_table.filter(|atom| is_there(atom)).cloned().collect();
        let all = if in_table.is_empty() { self.repositories.packages_called(name) } else { in_table };
        let with_cuda: Vec<&String> = all.iter().filter(|atom| self.names_toolkit(atom)).collect();
        match (&with_cuda[..], &all[..]) {
            ([_, _, ..], _) | ([], [_, _, ..]) if upstream.is_none() => {
                bail!("`{name}` could be {}; say which with `gentoo.category`", listed(&all, "or"))
            }
            _ => Ok(with_cuda.last().copied().or(all.last()).cloned()),
        }
    }

    fn names_toolkit(&self, atom: &str) -> bool {
        let newest = self.repositories.ebuilds(atom).into_iter().next();
        let file = newest.and_then(|ebuild| self.reader.source(&ebuild.path, FileKind::Ebuild).file.ok());
        file.is_some_and(|file| file.text.contains(TOOLKIT_PACKAGE))
    }

    fn releases(&mut self, package: &str, most: usize) -> Vec<Release> {
        let mut ebuilds = self.repositories.ebuilds(package);
        ebuilds.dedup_by(|a, b| a.version == b.version && a.is_masked == b.is_masked);
        ebuilds.into_iter().take(most).filter_map(|ebuild| self.release(ebuild)).collect()
    }

    fn release(&mut self, EbuildFile { path, version, is_masked }: EbuildFile) -> Option<Release> {
        let source = self.reader.source(&path, FileKind::Ebuild);
        let recipe = match self.reader.ebuild(&source, &[]) {
            Ok(recipe) => recipe,
            Err(unreadable) => {
                let what = Invalid::new(format!(
                    "{} is left out of the lock: {}",
                    self.reader.labels.of(&path),
                    unreadable.reason
                ));
                self.findings.push(Finding::new(Rule::PARSE_ERROR, Severity::Warning, what));
                return None;
            }
        };
        let all = recipe.ebuild().into_iter().flat_map(|ebuild| &ebuild.keywords);
        let keywords =
            all.filter(|keyword| matches!(keyword.trim_start_matches('~'), "amd64" | "arm64")).cloned().collect();
        Some(Release {
            source,
            recipe,
            version,
            visibility: Visibility { keywords: Some(keywords), masked: is_masked },
        })
    }
}

/// From the toolkit's own variable, or else from its dependency on the compiler.
fn newest_compilers(toolkit: &Recipe) -> Vec<HostCompiler> {
    let newest = |(family, package, variable): (CompilerFamily, &str, &str)| {
        let stated =
            toolkit.settings.iter().find(|setting| setting.name == variable).and_then(|setting| setting.value.known());
        let below = toolkit.dependencies.iter().filter(|own| own.name == package).filter_map(newest_major).max();
        Some(HostCompiler { family, major: stated.and_then(|own| Version(&own).major()).or(below)? })
    };
    COMPILERS.into_iter().filter_map(newest).collect()
}
