//! Bumps a package of the spec.

mod document;
mod patches;
mod release;

use std::{cmp::Ordering, path::PathBuf, sync::Arc};

use anyhow::{Context as _, Result, bail, ensure};

use self::{document::Document, patches::Patches};
use super::{
    Bump, Context, Wish, Work,
    news::{self, Packaging},
    refresh::certain,
    series::{self, Releases},
};
use crate::{
    base::{
        Version,
        invalid::Invalid,
        text::{self, SourceFile, Span},
    },
    facts::distro::{Library, Target},
    files::{
        output::Changeset,
        tree,
        unpacked::{Unpacked, joined},
    },
    lang::Place,
    project::{
        Project,
        distfiles::{self, Downloads, Prepared},
        lock::Lock,
        plan::{Package, Plan},
        spec::{Gate, Origin, names},
    },
    report::{Refused, Rule, Severity, Unknown, Why},
};

pub fn bump(name: &str, wish: &Wish, work: Option<&Work>, cx: &Context) -> Result<Bump> {
    let (path, mut lock) = (spec_path(cx)?, cx.project.lock()?);
    let old_plan = cx.project.plan(&lock)?.0.only(name)?;
    let (old, to) = (old_plan.named_package(name)?, names::version(&wish.version)?);
    let from = old.recipe().map(|own| own.version.clone()).unwrap_or_default();
    ensure!(from != to || wish.rev.is_some(), "{name} is at {to} already");
    let (mut bump, mut before) = (Bump::new(name, &from, &to), Document::parse(text::read_bytes(&path)?)?);
    let mut document = before.clone();
    release::set(&mut document, &old.declared, [&from, &to], wish)?;

    let project = without_history(&document, name, cx)?;
    let plan = project.plan(&lock)?.0.only(name)?;
    let new = plan.named_package(name)?;
    if let Err(error) = measure(&old_plan, &mut lock, cx) {
        bump.remarks.push(format!("the old source cannot be had: {error:#}"));
    }
    measure(&plan, &mut lock, cx)?;
    set_hash(&mut document, new, &lock);
    let [old_tree, new_tree] = sources([(&old_plan, old), (&plan, new)], &lock, cx);
    let Some(new_tree) = new_tree else { bail!("{}", lacking(new, &lock)) };

    let is_folder = new.recipe().is_some_and(|own| matches!(own.source.origin, Origin::Path(_)));
    let keeps_old = plan.targets.contains(&Target::Gentoo) && !is_folder && from != to && !is_older(&to, &from);
    let patches = Patches::of(&cx.project.spec, &old.declared, &to);
    let carried = patches.carried(subdir(new));
    let releases = Releases { old: old_tree.as_ref().filter(|_| !is_folder), new: &new_tree };
    let followed = series::follow(&carried, &patches.builds(&project.facts), &releases, work);
    let changes_patches = patches.apply(&carried, followed.fates, keeps_old, &mut document, &mut bump);
    if keeps_old {
        release::keep_as_older(&mut document, &mut before, &old.declared, [&from, &to], changes_patches);
        bump.remarks.push(format!("{from} stays for Gentoo, under `gentoo.older`"));
    }
    tell_news(followed.patched.as_ref(), &plan, new, &mut bump, cx);
    bump.report.findings.extend(distfiles::missing(&plan, plan.targets, &lock)?);
    distfiles::forget_unused(&cx.project.redrafted(document.text())?.spec, &mut lock)?;
    bump.changes.write(&Lock::path(&path), lock.to_toml()?.into_bytes());
    bump.changes.write_last(&path, document.bytes());
    bump.remarks.push("`cudapack generate` writes the recipes".into());
    Ok(bump)
}

/// `audit --fix`, for the current release of each package whose source is at hand.
pub fn refresh(changes: &mut Changeset, cx: &Context) -> Result<Vec<Bump>> {
    let (path, lock) = (spec_path(cx)?, cx.project.lock()?);
    let Ok((plan, _)) = cx.project.plan(&lock) else { return Ok(Vec::new()) };
    let (mut document, mut all) = (Document::parse(text::read_bytes(&path)?)?, Vec::new());
    for (package, recipe) in plan.packages.iter().filter_map(|own| Some((own, own.recipe()?))) {
        let prepared = Prepared::of(&plan, package, &lock, cx.sources.distdir.as_deref());
        let patches = Patches::of(&cx.project.spec, &package.declared, &recipe.version);
        let carried = patches.carried(subdir(package));
        let Some(new) = prepared.filter(|_| !carried.is_empty()).and_then(|own| own.unpatched()) else { continue };
        let followed = series::follow(&carried, &patches.builds(plan.facts), &Releases { old: None, new: &new }, None);
        let mut bump =
            Bump { changes: std::mem::take(changes), ..Bump::new(package.name(), &recipe.version, &recipe.version) };
        let has_older = !package.declared.gentoo.older.is_empty();
        if patches.apply(&carried, certain(followed.fates), has_older, &mut document, &mut bump) {
            release::keep_patches(&mut document, &package.declared);
        }
        *changes = std::mem::take(&mut bump.changes);
        all.push(bump);
    }
    cx.project.redrafted(document.text())?;
    changes.write_last(&path, document.bytes());
    Ok(all)
}

/// Portage would take a release that stays after a step back for the current one.
fn is_older(version: &str, other: &str) -> bool {
    let [version, other] = [version, other].map(|own| Version(own).for_gentoo().unwrap_or_default());
    Version(&version).compare(Version(&other)).is_some_and(Ordering::is_lt)
}

fn spec_path(cx: &Context) -> Result<PathBuf> {
    tree::absolute(cx.project.path.as_deref().context("there is no spec")?)
}

fn subdir(package: &Package) -> &str {
    package.recipe().map_or("", |own| &own.source.subdir)
}

/// The spec with the new release alone, whose hash is yet to be found.
fn without_history(document: &Document, name: &str, cx: &Context) -> Result<Project> {
    let mut document = document.clone();
    document.remove(&["packages", name, "source", "hash"]);
    cx.project.redrafted(document.text())
}

fn measure(plan: &Plan, lock: &mut Lock, cx: &Context) -> Result<()> {
    let distdir = cx.sources.distdir.as_deref();
    if cx.sources.may_fetch() {
        distfiles::fetch(plan, lock, distdir, cx.progress)?;
    }
    let mismatches = distfiles::measure(plan, distdir, lock)?;
    ensure!(mismatches.is_empty(), Refused(mismatches));
    Ok(())
}

/// Only where the spec had one. The lock file keeps it in any case.
fn set_hash(document: &mut Document, package: &Package, lock: &Lock) {
    let keys = ["packages", package.name(), "source", "hash"];
    let hash = package.recipe().and_then(|recipe| match &recipe.source.origin {
        Origin::Git(git) => distfiles::git_hash(git, lock),
        _ => Downloads::of(package, recipe, lock).own?.hash(),
    });
    if let Some((old, hash)) = document.string(&keys).zip(hash) {
        document.set(&keys, hash.spelt_like(&old));
    }
}

fn sources(releases: [(&Plan, &Package); 2], lock: &Lock, cx: &Context) -> [Option<Unpacked>; 2] {
    let distdir = cx.sources.distdir.as_deref();
    let [old, new] = releases.map(|(plan, package)| move || Prepared::of(plan, package, lock, distdir)?.unpatched());
    rayon::join(old, new).into()
}

fn lacking(package: &Package, lock: &Lock) -> String {
    let Some(recipe) = package.recipe() else { return "the package has no source".into() };
    match Downloads::of(package, recipe, lock).own {
        Some(own) => format!(
            "the new version needs {} ({}); pass --fetch, or a --distdir that has it",
            own.distfile, own.archive.url
        ),
        None => {
            format!("the new version needs its checkout, as {} in --distdir", distfiles::checkout_name(package, recipe))
        }
    }
}

fn tell_news(patched: Option<&[Unpacked; 2]>, plan: &Plan, package: &Package, bump: &mut Bump, cx: &Context) {
    let (declared, file) =
        (&package.declared, Arc::new(SourceFile::new(plan.spec.file.path.clone(), plan.spec.file.text.clone())));
    let at = |span: &Option<Span>| Place {
        file: file.clone(),
        span: span.clone().or(declared.name.span.clone()).unwrap_or_default(),
    };
    let mut unknown = |what, why| bump.report.unknown.push(Unknown::new(at(&None).location(), what, why));
    if declared.source.as_ref().is_some_and(|own| !own.submodules.is_empty()) {
        unknown("which revisions of its submodules the release has", Why::NotInSource);
    }
    let Some(patched) = patched else { return unknown("what the release changes for its build", Why::NoSources) };
    let written = declared.options.iter().map(|(name, _)| (name.value.clone(), at(&name.span), true));
    let switches = declared.switches.iter().map(|own| (own.option.clone(), at(&own.span), true));
    let list = declared.arch_variable.iter().map(|own| (own.value.clone(), at(&own.span), false));
    let setup = package.setup(&plan.toolkit);
    let others = setup.options.keys().chain(setup.environment.keys()).map(|name| (name.clone(), at(&None), false));
    let has_library = |library: &Library| {
        let gated = package.gates.iter().any(|gate| matches!(gate, Gate::Feature(own) if own.name == library.name));
        gated || declared.libraries.iter().chain(&package.cuda.features).any(|own| own.name == library.name)
    };
    let packaging = Packaging {
        place: at(&None),
        folder: subdir(package),
        builds: &[package.build],
        settings: written.chain(switches).chain(list).chain(others).collect(),
        has_library: &has_library,
        oldest_toolkit: Some(plan.toolkit.version),
    };
    news::tell(patched, &packaging, bump, cx);
    check_substitutions(&patched[1], package, &at, bump);
}

fn check_substitutions(tree: &Unpacked, package: &Package, at: &dyn Fn(&Option<Span>) -> Place, bump: &mut Bump) {
    let mut earlier: Vec<&str> = Vec::new();
    for one in &package.substitutions {
        let is_there = tree.text(&joined(subdir(package), &one.file)).is_some_and(|own| own.text.contains(&one.from));
        if !is_there && !earlier.contains(&one.file.as_str()) {
            let what =
                Invalid::new(format!("the substitution no longer applies: {} has no `{:.200}`", one.file, one.from));
            bump.say(Rule::PATCH_FAILED, Severity::Warning, &at(&one.span), what.help("change it, or drop it"));
        }
        earlier.extend(one.to.imagined().contains(&one.from).then_some(one.file.as_str()));
    }
}
