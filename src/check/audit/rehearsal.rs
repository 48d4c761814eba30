//! Tries a plan's patches and substitutions on the sources that `generate` has in hand.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::Result;
use indicatif::ProgressBar;

use super::{
    failure::Fault,
    sources::{Loaded, Sources},
};
use crate::{
    base::invalid::Invalid,
    facts::distro::Target,
    files::tree::{Tree, file_name},
    model::patches::{Content, Contents, Part, TOP, Wanted},
    patch::{Entry, Files, Options, Trouble, joined},
    project::{
        distfiles::{Download, Downloads, checkout_name},
        lock::Lock,
        plan::{Package, Patch, Piece, Plan, Recipe, Substitution},
        spec::{Origin, Spanned},
    },
    report::{Finding, Rule, Severity},
};

/// One release of one package.
struct Rehearsal<'a> {
    plan: &'a Plan<'a>,
    package: &'a Package,
    recipe: &'a Recipe,
    /// Where patches are applied.
    folder: String,
    options: Options,
    contents: &'a Contents,
}

pub fn rehearse(plan: &Plan, lock: &Lock, distdir: Option<&Path>) -> Result<Vec<Finding>> {
    let (contents, sources) = (Contents::default(), Sources::new(None, None, ProgressBar::hidden()));
    let mut findings = Vec::new();
    for (package, recipe) in plan.releases() {
        let folder = joined(TOP, &recipe.source.subdir);
        let options = Options { strip: Some(1), is_forced: true, ..Options::default() };
        let rehearsal = Rehearsal { plan, package, recipe, folder, options, contents: &contents };
        findings.extend(rehearsal.run(&sources, &wanted(plan, package, recipe, lock, distdir))?);
    }
    // Both distributions, and several releases, may stumble at one place.
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert((finding.location.path.clone(), finding.message.clone())));
    Ok(findings)
}

fn wanted(plan: &Plan, package: &Package, recipe: &Recipe, lock: &Lock, distdir: Option<&Path>) -> Wanted {
    let downloads = Downloads::of(package, recipe, lock);
    let part = |folder: &str, download: &Download| {
        let archive = download.find(distdir, plan)?;
        Some(Part { archive, top: download.directory(), folder: joined(TOP, folder) })
    };
    match (&recipe.source.origin, &downloads.own) {
        (Origin::Path(path), _) => Wanted::Local(plan.spec.folder.join(path)),
        (_, Some(own)) => {
            let submodules = downloads.submodules.iter().map(|(folder, download)| part(folder, download));
            [part("", own)].into_iter().chain(submodules).collect::<Option<_>>().map_or(Wanted::Unknown, Wanted::Parts)
        }
        _ => distdir.map_or(Wanted::Unknown, |distdir| Wanted::Local(distdir.join(checkout_name(package, recipe)))),
    }
}

impl Rehearsal<'_> {
    fn run(&self, sources: &Sources, wanted: &Wanted) -> Result<Vec<Finding>> {
        if let Some(malformed) = self.malformed() {
            return Ok(vec![malformed]);
        }
        let (paths, source) = (self.paths(), &self.recipe.source);
        let names_folder = !source.subdir.is_empty() || source.archives().any(|archive| archive.directory.is_some());
        let mut findings = Vec::from_iter(self.changes_cargo_lock(&paths));
        if paths.is_empty() && !names_folder {
            return Ok(findings);
        }
        match sources.load(wanted, &[], &paths, &[self.folder.as_str()].into())? {
            Some(loaded) => findings.extend(self.targets().filter_map(|target| self.first_fault(target, &loaded))),
            None if matches!(wanted, Wanted::Parts(_)) => findings.extend(self.no_folder()),
            None => {}
        }
        Ok(findings)
    }

    /// An older release has only an ebuild.
    fn targets(&self) -> impl Iterator<Item = Target> {
        let is_current =
            self.plan.package(self.package.name()).is_some_and(|current| std::ptr::eq(current, self.package));
        self.plan.targets.iter().copied().filter(move |&target| is_current || target == Target::Gentoo)
    }

    fn no_folder(&self) -> Option<Finding> {
        let what = Invalid::new("the archive lacks the folder that `directory` and `subdir` name");
        let span = &self.package.declared.source.as_ref()?.span;
        self.plan.spec.leveled(Rule::SOURCE_UNREADABLE, Severity::Warning, span, self.with_release(what))
    }

    /// The files that the patches and the substitutions touch.
    fn paths(&self) -> BTreeSet<String> {
        let mut paths: BTreeSet<String> =
            self.package.substitutions.iter().map(|one| joined(&self.folder, &one.file)).collect();
        for patch in &self.package.patches {
            paths.extend(self.content(patch).patch.iter().flat_map(|parsed| parsed.paths(&self.folder, &self.options)));
        }
        paths
    }

    fn content(&self, patch: &Patch) -> Arc<Content> {
        self.contents.get(&patch.path, &Tree::default())
    }

    fn malformed(&self) -> Option<Finding> {
        self.package.patches.iter().find_map(|patch| {
            let content = self.content(patch);
            let (line, reason) = content.patch.as_ref().err().filter(|_| !content.is_too_large)?;
            let what = Invalid::new(format!("`{}` cannot be applied: {reason}", file_name(&patch.path)));
            self.in_patch(patch, Fault { rule: Rule::PATCH_MALFORMED, line: *line, what })
        })
    }

    /// After one step fails, what the later ones do proves nothing.
    fn first_fault(&self, target: Target, loaded: &Loaded) -> Option<Finding> {
        let mut files = loaded.files.clone();
        for patch in self.package.patches_for(target) {
            let (content, name, before) = (self.content(patch), file_name(&patch.path), files.clone());
            let parsed = content.patch.as_ref().ok()?;
            let Err(failure) = parsed.apply(&mut files, &self.folder, &self.options) else { continue };
            let fault = match failure.trouble {
                Trouble::NoFile if !loaded.is_complete => return None,
                // The copy of a folder has files in the place of its links.
                Trouble::IsLink if matches!(self.recipe.source.origin, Origin::Path(_)) => return None,
                Trouble::NoFile => Fault::of(&name, failure)?,
                _ if parsed.is_applied(&before, &self.folder, &self.options) => {
                    Fault::applied_already(&name, failure.line)
                }
                _ => Fault::of(&name, failure)?,
            };
            return self.in_patch(patch, fault);
        }
        self.first_unmet_substitution(files, loaded.is_complete)
    }

    fn in_patch(&self, patch: &Patch, Fault { rule, line, what }: Fault) -> Option<Finding> {
        let finding = Finding::new(rule, Severity::Warning, self.with_release(what));
        self.plan.spec.lint.leveled(self.content(patch).finding(finding, line, &patch.path.display().to_string()))
    }

    fn first_unmet_substitution(&self, mut files: Files, is_complete: bool) -> Option<Finding> {
        for substitution in &self.package.substitutions {
            let path = joined(&self.folder, &substitution.file);
            match files.get(&path) {
                Some(Entry::File(bytes)) if memchr::memmem::find(bytes, substitution.from.as_bytes()).is_some() => {
                    files.insert(path, Entry::File(substituted(bytes, substitution).into()));
                }
                Some(Entry::File(_)) => {
                    return self
                        .unmet(substitution, format!("{} has no `{:.200}`", substitution.file, substitution.from));
                }
                None if is_complete => {
                    return self.unmet(substitution, format!("the sources have no {}", substitution.file));
                }
                _ => return None,
            }
        }
        None
    }

    fn unmet(&self, substitution: &Spanned<Substitution>, reason: String) -> Option<Finding> {
        let what = Invalid::new(format!("the substitution does not apply: {reason}"))
            .help("it is made after the patches, and matches exactly");
        self.plan.spec.leveled(Rule::PATCH_FAILED, Severity::Warning, &substitution.span, self.with_release(what))
    }

    /// The crates are taken from the file as it is before any patch.
    fn changes_cargo_lock(&self, paths: &BTreeSet<String>) -> Option<Finding> {
        let declared = &self.package.declared;
        if !declared.is_built_by_cargo() || !paths.contains(&joined(&self.folder, "Cargo.lock")) {
            return None;
        }
        let what = Invalid::new("a patch changes Cargo.lock, and the recipes would lack the crates that it adds")
            .help("take that part out of the patch, and name the changed file in `cargo.lock`");
        self.plan.spec.leveled(Rule::PATCH_FAILED, Severity::Warning, &declared.name.span, what)
    }

    fn with_release(&self, what: Invalid) -> Invalid {
        let version = &self.recipe.version;
        Invalid { message: format!("{} (for {} {version})", what.message, self.package.name()), ..what }
    }
}

/// A path is the distribution's to spell, so here it is only a mark that no later text matches.
fn substituted(bytes: &[u8], substitution: &Substitution) -> Vec<u8> {
    let pieces = substitution.to.0.iter().map(|piece| if let Piece::Text(text) = piece { text.as_str() } else { "\0" });
    let (to, mut result, mut done) = (pieces.collect::<String>(), Vec::new(), 0);
    for at in memchr::memmem::find_iter(bytes, substitution.from.as_bytes()) {
        result.extend([&bytes[done..at], to.as_bytes()].concat());
        done = at + substitution.from.len();
    }
    [&result, &bytes[done..]].concat()
}
