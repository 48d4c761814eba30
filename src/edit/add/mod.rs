//! `add`: appends a source to the spec as a package, with the patch that it needs.

mod dependencies;
mod entry;
mod install;
mod keys;
mod lists;
mod loosen;
mod obstacles;
mod options;
mod patch;
mod repairs;
mod substitutions;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

use self::{keys::Keys, loosen::Loosened};
use super::init::Starter;
use crate::{
    base::text::{self, Edit, SourceFile},
    check::inspect::{Inspection, Question},
    files::{output, unpacked::Unpacked},
    lang::build::is_template,
    project::{
        Address, Project,
        spec::{self, Spec, names},
    },
    report::{Finding, Refused, Rule},
};

/// What the user says of the package.
pub struct Wish<'a> {
    pub address: &'a Address,
    pub name: Option<&'a str>,
    pub version: Option<&'a str>,
    pub subdir: &'a str,
}

/// Nothing is written until `write`.
pub struct Addition {
    pub name: String,
    pub spec: PathBuf,
    /// What is appended to the spec.
    pub text: String,
    /// Each with its path.
    pub patches: Vec<(PathBuf, Vec<u8>)>,
    /// What the user still has to see to.
    pub missing: Vec<String>,
    /// What stands in the way once the patch is applied.
    pub findings: Vec<Finding>,
    /// The spec as it was read, and `None` if there is none yet.
    before: Option<Vec<u8>>,
    after: Vec<u8>,
}

struct NewPatch {
    /// From the spec's folder.
    path: String,
    reason: &'static str,
    text: Vec<u8>,
}

impl Addition {
    pub fn new(project: &Project, wish: &Wish, progress: &ProgressBar) -> Result<Self> {
        let spec = project.path.clone().unwrap_or(spec::FILE_NAME.into());
        ensure!(
            project.path.is_some() || project.overrides.archs.is_some(),
            "there is no {} here or above; name your GPUs with --archs to start one",
            spec::FILE_NAME
        );
        let name = package_name(wish, project)?;
        let (tree, hash) = wish.address.open(progress)?;
        let question = Question { is_for_package: true, ..Question::of(project)? };
        let inspection =
            question.inspect(&tree, wish.subdir).with_context(|| format!("cannot add {}", wish.address))?;
        let is_known = project.facts.upstream(&name).is_some();
        ensure!(
            is_known || !is_template(&inspection.controls.top_file),
            "cannot add {}: a configure script writes its makefiles, and the spec's builds run none",
            wish.address
        );
        let loosened = if is_known { None } else { loosen::loosen(&question, &tree, wish.subdir, &inspection) };
        let patches = if is_known { Vec::new() } else { patches(&name, wish, (&tree, &inspection), loosened.as_ref()) };
        let patched = loosened.map(|loosened| loosened.inspection);
        let keys = Keys { project, wish, hash, is_known, original: &inspection, question: &question, tree: &tree };
        let entry = keys.entry(patched.as_ref(), &patches)?;
        let (text, missing) = (entry.text(&name), entry.missing);
        let patches = patches.into_iter().map(|patch| (project.spec.folder.join(patch.path), patch.text)).collect();
        let before = project.path.as_deref().map(text::read_bytes).transpose()?;
        let after = appended(before.as_deref(), &text, project, &spec)?;
        let mut findings = patched.unwrap_or(inspection).report.findings;
        // Its help is to run `add`, and the entry says what is left of it.
        findings.retain(|finding| finding.rule != Rule::ARCH_HARDCODED);
        Ok(Self { name, spec, text, patches, missing, findings, before, after })
    }

    /// The patches come first, so that the spec never names one that is not there.
    pub fn write(&self) -> Result<()> {
        let _one_run_at_a_time = output::exclusive(&Path::new(".").join(self.spec.parent().unwrap_or(Path::new(""))))?;
        ensure!(
            fs::read(&self.spec).ok() == self.before,
            "{} was changed meanwhile; run this again",
            self.spec.display()
        );
        for (path, patch) in &self.patches {
            ensure!(
                fs::read(path).ok().is_none_or(|old| old == *patch),
                "{} exists already; move it away",
                path.display()
            );
        }
        for (path, patch) in &self.patches {
            path.parent()
                .map(fs::create_dir_all)
                .transpose()
                .with_context(|| format!("cannot write {}", path.display()))?;
            output::replace_file(path, patch)?;
        }
        output::replace_file(&self.spec, &self.after)
    }
}

fn patches(name: &str, wish: &Wish, original: (&Unpacked, &Inspection), loosened: Option<&Loosened>) -> Vec<NewPatch> {
    let (tree, inspection) = loosened.map_or(original, |own| (&own.tree, &own.inspection));
    let for_list = loosened.and_then(|own| Some(("the source's own list is fixed", own.patch.clone()?)));
    let all = [("architectures", for_list), ("build", repairs::patch(tree, wish.subdir, inspection))];
    let new = |(topic, patch): (_, Option<_>)| {
        patch.map(|(reason, text)| NewPatch { path: format!("patches/{name}-{topic}.patch"), reason, text })
    };
    all.into_iter().filter_map(new).collect()
}

fn package_name(wish: &Wish, project: &Project) -> Result<String> {
    let name = match wish.name {
        Some(name) => names::package(name)?,
        None => names::package(&implied_name(wish.address))
            .context("cannot name the package after its source; pass --name")?,
    };
    if project.spec.packages.iter().any(|package| package.name.eq_ignore_ascii_case(&name)) {
        bail!("the spec has a package {name} already; pass another with --name");
    }
    Ok(name)
}

fn implied_name(address: &Address) -> String {
    let stem = address.stem();
    let name = match address {
        Address::Remote(archive) if spec::github_of(&archive.url).is_some() => {
            archive.url.split('/').nth(4).unwrap_or_default()
        }
        _ => names::version_in(&stem)
            .and_then(|version| stem.strip_suffix(&version))
            .map_or(&*stem, |name| name.trim_end_matches("-v")),
    };
    name.trim_end_matches(['-', '_']).to_ascii_lowercase().replace(['.', ' '], "-")
}

/// The spec with `entry` at its end. Every byte before that stays.
fn appended(before: Option<&[u8]>, entry: &str, project: &Project, path: &Path) -> Result<Vec<u8>> {
    let start = match before {
        Some(bytes) => bytes.to_vec(),
        None => Starter::commented(&project.overrides)?.without_packages().into_bytes(),
    };
    let is_utf16 = text::marked_encoding(&start).is_some_and(|encoding| encoding != encoding_rs::UTF_8);
    ensure!(!is_utf16, "{} is saved as UTF-16, which is read but not edited; save it as UTF-8", path.display());
    let old = text::decode(&start);
    let gap = if old.ends_with("\n\n") {
        ""
    } else if old.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let after = text::edited(&start, &[Edit::insertion(old.len(), format!("{gap}{entry}"))]);
    let file = SourceFile::new(path.display().to_string(), text::decode(&after));
    Spec::parse(file, &project.spec.folder, &project.facts).map_err(Refused)?;
    Ok(after)
}
