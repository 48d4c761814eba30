//! Checks the patches that recipes name or carry.

mod added_faults;
mod attempt;
mod breakage;
mod failure;
mod fetch;
mod rehearsal;
mod sources;
mod spec;
mod trial;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde::Serialize;

pub use attempt::may_change;
pub use breakage::source_against;
pub use rehearsal::rehearse;
pub use sources::Sources;
pub use trial::builds;

use super::{
    registry::Check,
    scan::{Job, Selection, read_each},
};
use crate::{
    base::Merge,
    check::{Carried, PatchChecker},
    facts::{Facts, cuda::CudaVersion},
    files::tree::Tree,
    lang::{Place, Reader, Recipe, Source, Topic},
    model::patches::{self, AllMentions, Contents, Mentions, Origin, Series, Step},
    patch::is_named_like_patch,
    project::spec::{FILE_NAME, Settings},
    report::{Command, Finding, Location, Report, Rule, Unknown, Why},
};

pub struct Audit<'a> {
    /// Stands in for each recipe's own range.
    pub toolkit: Option<CudaVersion>,
    pub sources: &'a Sources,
    /// The spec's file, and what the command line overrides of it.
    pub spec: Option<(PathBuf, &'a Settings)>,
}

#[derive(Default, Serialize)]
pub struct Record {
    pub uses: Vec<Use>,
    /// How many patches could not be tried on their sources.
    pub unchecked: usize,
    /// The recipes that were tried on sources.
    #[serde(skip)]
    pub tried: BTreeSet<String>,
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub recipe: String,
    #[serde(skip)]
    position: usize,
    pub patch: String,
    pub when: String,
}

type Audited = (Report, Record);

/// One run over one tree.
struct Run<'a> {
    audit: &'a Audit<'a>,
    reader: &'a Reader<'a>,
    contents: Contents,
}

impl Job for Audit<'_> {
    type Record = Record;
    const COMMAND: Option<Command> = Some(Command::Audit);

    fn topic(&self, facts: &Facts) -> anyhow::Result<Topic> {
        if self.sources.are_given() { Topic::cuda_or_patches(facts) } else { Topic::patches() }
    }

    /// A patch, or a files/ folder, is checked with the recipes that it lies beside.
    fn scope(&self, path: &Path, tree: &Tree) -> PathBuf {
        let is_carried = is_named_like_patch(path) || path.ends_with("files") || path.ends_with(FILE_NAME);
        let owner = || patches::owner(path, tree).map(|(folder, _)| folder).or(path.parent());
        if is_carried { owner().unwrap_or(path).into() } else { path.into() }
    }

    fn run(&self, reader: &Reader, selection: &Selection) -> Audited {
        let run = Run { audit: self, reader, contents: Contents::default() };
        let (report, (record, mut mentions)) = read_each(reader, &selection.sources, |source, recipes| {
            let (report, record) = Audited::all(recipes.iter().map(|recipe| run.recipe(source, recipe)));
            (report, (record, vec![Mentions::of(source, recipes, reader)]))
        });
        let spec = run.read_spec();
        mentions.extend(spec.as_ref().map(spec::OwnPatches::mentions));
        let mentions = AllMentions::new(mentions);
        let of_spec = spec.map(|spec| run.spec(&spec, selection)).unwrap_or_default();
        let (mut report, mut record) = (report, record).merged(of_spec);
        report.findings.extend(run.carried(&Carried { patches: &selection.patches, mentions: &mentions }));
        record.uses.sort();
        (report, record)
    }
}

impl Record {
    /// The recipes that were tried, and use a patch that is fuzzy or applied already.
    pub fn users_of_stale_patches(&self, findings: &[Finding]) -> BTreeSet<&str> {
        let stale =
            findings.iter().filter(|own| own.rule == Rule::PATCH_FUZZY || own.rule == Rule::PATCH_ALREADY_APPLIED);
        let stale: BTreeSet<&str> = stale.filter_map(Finding::path).collect();
        let uses =
            self.uses.iter().filter(|own| stale.contains(own.patch.as_str()) && self.tried.contains(&own.recipe));
        uses.map(|own| own.recipe.as_str()).collect()
    }
}

impl Merge for Record {
    fn merge(&mut self, other: Self) {
        self.uses.extend(other.uses);
        self.unchecked += other.unchecked;
        self.tried.extend(other.tried);
    }
}

impl Run<'_> {
    fn recipe(&self, source: &Source, recipe: &Recipe) -> Audited {
        let series = Series::of(&source.path, recipe, self.reader.tree);
        let (mut report, record) = self.series(&series);
        for download in patches::downloaded_patches(&source.path, recipe, self.reader.tree) {
            report.findings.extend(PatchChecker::run(self.reader, &self.contents, |cx, check| {
                if let Check::Download(check) = check {
                    check(cx, &download);
                }
            }));
        }
        report.findings.extend(self.added_faults(&series, recipe));
        (report.merged(self.breakage(&series, recipe)), record)
    }

    fn series(&self, series: &Series) -> Audited {
        if series.steps().next().is_none() && series.stray_options.is_empty() {
            return Audited::default();
        }
        let unknown = |step: &Step| match &step.origin {
            Origin::Unknown(_, why) => Some(self.unknown(series, step, *why)),
            _ => None,
        };
        let report = Report {
            findings: self.without_sources(series),
            unknown: series.steps().filter_map(unknown).collect(),
            files: 0,
        };
        (report, Record { uses: self.uses(series), ..Record::default() }).merged(self.trial(series))
    }

    fn without_sources(&self, series: &Series) -> Vec<Finding> {
        PatchChecker::run(self.reader, &self.contents, |cx, check| {
            if let Check::Series(check) = check {
                check(cx, series);
            }
        })
    }

    fn carried(&self, carried: &Carried) -> Vec<Finding> {
        PatchChecker::run(self.reader, &self.contents, |cx, check| {
            if let Check::Carried(check) = check {
                check(cx, carried);
            }
        })
    }

    fn uses(&self, series: &Series) -> Vec<Use> {
        if !series.is_applied {
            return Vec::new();
        }
        let recipe = self.reader.labels.of(&series.recipe);
        let used = |(position, step): (usize, &Step)| Use {
            recipe: recipe.clone(),
            position,
            patch: self.label(step),
            when: step.when.to_string(),
        };
        series.steps().enumerate().map(used).collect()
    }

    fn label(&self, step: &Step) -> String {
        match &step.origin {
            Origin::File(path) => self.reader.labels.of(path),
            Origin::Elsewhere(name) | Origin::Unknown(name, _) => name.clone(),
        }
    }

    fn unknown(&self, series: &Series, step: &Step, why: Why) -> Unknown {
        let location =
            step.place.as_ref().map_or_else(|| Location::file(self.reader.labels.of(&series.recipe)), Place::location);
        Unknown::new(location, self.label(step), why)
    }
}
