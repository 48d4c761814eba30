//! Holds the source of a hand-written recipe, after its patches, against the toolkit.

use anyhow::Result;

use super::{Audit, Run, Sources, attempt::may_change};
use crate::{
    base::invalid::Invalid,
    check::SourceChecker,
    facts::{
        cuda::{CudaVersion, Toolkit},
        upstream::BuildSystem,
    },
    files::unpacked::Unpacked,
    lang::{
        Condition, Predicate, Reader, Recipe, Text, Via,
        build::{Setup, UNKNOWN},
    },
    model::{
        Usage,
        patches::{Contents, Event, Series, Wanted},
        source::{Reading, Source},
    },
    report::{Command, Finding, Location, Report, Rule, Severity, Unknown, Why},
};

/// One build of a recipe: with CUDA on, and all else left off where it can be.
struct Chosen<'a> {
    recipe: &'a Recipe,
    when: Condition,
    toolkit: Toolkit,
    /// Whether a user could have another toolkit.
    has_choice: bool,
    /// Whether it is read for a toolkit that is yet to come, so that a guess is worth a note.
    is_forecast: bool,
}

/// Of a recipe's source with one toolkit. `None` if no build of it has a toolkit.
pub fn source_against(
    toolkit: CudaVersion,
    series: &Series,
    recipe: &Recipe,
    sources: &Sources,
    reader: &Reader,
) -> Option<Report> {
    let audit = &Audit { toolkit: Some(toolkit), sources, spec: None };
    let run = Run { audit, reader, contents: Contents::default() };
    Some(run.of_source(series, &run.choose(recipe, true)?))
}

impl Run<'_> {
    /// A source that lies in the repository has its own checks.
    pub(super) fn breakage(&self, series: &Series, recipe: &Recipe) -> Report {
        match self.audit.sources.are_given().then(|| self.choose(recipe, false)).flatten() {
            Some(_) if matches!(series.wanted, Wanted::Local(_)) => self.unread(series, Why::NoSources),
            Some(chosen) => self.of_source(series, &chosen),
            None => Report::default(),
        }
    }

    fn unread(&self, series: &Series, why: Why) -> Report {
        let location = Location::file(self.reader.labels.of(&series.recipe));
        Report { unknown: vec![Unknown::new(location, "whether its source compiles", why)], ..Report::default() }
    }

    fn of_source(&self, series: &Series, chosen: &Chosen) -> Report {
        let label = self.reader.labels.of(&series.recipe);
        let unknown = |why| self.unread(series, why);
        match self.patched(series, chosen) {
            Ok(Ok((tree, folder))) => {
                self.read(&tree, &folder, series, chosen, &label).unwrap_or_else(|| unknown(Why::NotFollowed))
            }
            Ok(Err(why)) => unknown(why),
            // The trial of its patches says the same.
            Err(_) if series.steps().next().is_some() => unknown(Why::Unreadable),
            Err(error) => {
                let what = Invalid::new(format!("{error:#}")).help("fetch it again; its code was not checked");
                vec![Finding::new(Rule::SOURCE_UNREADABLE, Severity::Warning, what).in_file(label)].into()
            }
        }
    }

    fn choose<'r>(&self, recipe: &'r Recipe, is_forecast: bool) -> Option<Chosen<'r>> {
        let usage = Usage::new(recipe, self.reader.facts, self.audit.toolkit);
        let has_toolkit = || (is_forecast && usage.has_cuda_dependency()).then(|| usage.where_cuda_is_on());
        let compiles = &usage.compiles().map(|own| own.when.clone()).or_else(has_toolkit)?;
        let toolkits = usage.toolkits(compiles);
        let toolkit = usage.usual_toolkit(&toolkits).or(toolkits.last())?.clone();
        let with_toolkit = compiles.and(&Condition::toolkit_is(toolkit.version));
        let guards = recipe
            .settings
            .iter()
            .flat_map(|setting| setting.value.pieces().iter().map(|piece| &piece.when).chain([&setting.when]));
        let flags = guards.flat_map(Condition::predicates).filter_map(|(predicate, _)| match predicate {
            Predicate::Flag(name) => Some(Condition::flag(name)),
            _ => None,
        });
        let off = |when: Condition, flag: Condition| {
            Some(when.and_not(&flag)).filter(|less| recipe.allows(less)).unwrap_or(when)
        };
        Some(Chosen {
            recipe,
            when: flags.take(200).fold(with_toolkit, off),
            toolkit,
            has_choice: toolkits.len() > 1,
            is_forecast,
        })
    }

    /// From its top, with the folder where the build starts.
    fn patched(&self, series: &Series, chosen: &Chosen) -> Result<Result<(Unpacked, String), Why>> {
        let Some((mut tree, folder)) = self.audit.sources.whole(&series.wanted, &series.remotes(self.reader.tree))?
        else {
            return Ok(Err(Why::NoSources));
        };
        for step in series.steps().filter(|step| step.when.overlaps(&chosen.when)) {
            let Some(ready) = self.ready(step) else { return Ok(Err(Why::NoSources)) };
            if ready.patch.apply_to(&mut tree, ready.folder, ready.options).is_err() {
                return Ok(Err(Why::EarlierStep));
            }
        }
        let (top, inner) = folder.split_once('/').unwrap_or((&folder, ""));
        Ok(Ok((tree.within(top), inner.into())))
    }

    fn read(&self, tree: &Unpacked, folder: &str, series: &Series, chosen: &Chosen, label: &str) -> Option<Report> {
        let (facts, source) = (self.reader.facts, Source::new(tree, folder, self.reader.facts));
        let compiles_cuda = |reading: &Reading| !reading.groups.is_empty();
        let as_given = chosen.systems().map(|system| source.read(chosen.setup(system), None)).find(compiles_cuda);
        // A recipe may turn CUDA on in a way that is not followed, such as with sed.
        let switched_on =
            || Some(source.read(source.controls(&chosen.toolkit, None)?.setup, None)).filter(compiles_cuda);
        let is_guess = as_given.is_none();
        let reading = as_given.or_else(|| chosen.is_forecast.then(switched_on).flatten())?;
        let commands = || {
            series
                .events
                .iter()
                .filter_map(|event| if let Event::Command(command) = event { Some(command) } else { None })
        };
        let is_edited = |path: &str| {
            commands()
                .chain(chosen.recipe.calls(&["sed", "substituteInPlace"]))
                .any(|command| may_change(command, path))
        };
        let has_edited_build = reading
            .build
            .steps
            .iter()
            .map(|step| &step.file.path)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .any(|path| is_edited(path));
        let is_whole = reading.is_whole() && !is_guess && source.foreign_code().is_none();
        let mut report = if is_whole { Report::default() } else { self.unread(series, Why::NotFollowed) };
        for finding in SourceChecker::run(Command::Audit, facts, &reading, None, None) {
            let (place, path) = (finding.location.to_string(), finding.path().unwrap_or_default());
            // `lint` holds the recipe's own list against the toolkit.
            let is_about_list = [Rule::ARCH_REMOVED, Rule::ARCH_TOO_NEW].iter().any(|rule| finding.rule == *rule)
                && chosen.names_archs(facts);
            let may_be_mended =
                is_guess || is_edited(path) || has_edited_build && finding.rule != Rule::CUDA_API_REMOVED;
            if may_be_mended {
                report.unknown.push(Unknown::new(
                    Location::file(label),
                    format!("whether {place} compiles"),
                    Why::EarlierStep,
                ));
            }
            let (most, doubt) = match may_be_mended {
                _ if is_about_list => continue,
                true if !chosen.is_forecast => continue,
                true => (Severity::Note, ", unless the recipe changes that"),
                false if chosen.has_choice || has_edited_build => (Severity::Warning, ""),
                false => (Severity::Error, ""),
            };
            let what = Invalid { message: format!("{place}: {}{doubt}", finding.message), help: finding.help };
            report.findings.push(Finding::new(finding.rule, finding.severity.min(most), what).in_file(label));
        }
        Some(report)
    }
}

impl Chosen<'_> {
    /// A recipe that names none may still run make.
    fn systems(&self) -> impl Iterator<Item = BuildSystem> {
        self.recipe.builds.iter().copied().chain(self.recipe.builds.is_empty().then_some(BuildSystem::Make))
    }

    fn names_archs(&self, facts: &crate::facts::Facts) -> bool {
        !Usage::new(self.recipe, facts, None).arch_lists().is_empty()
    }

    fn setup(&self, system: BuildSystem) -> Setup {
        let mut setup = Setup::new(system, &self.toolkit);
        for setting in
            self.recipe.settings.iter().filter(|setting| setting.reaches_build() && setting.when.overlaps(&self.when))
        {
            let values = if setting.via == Via::Environment { &mut setup.environment } else { &mut setup.options };
            values.insert(setting.name.clone(), self.value(&setting.value));
        }
        setup
    }

    fn value(&self, text: &Text) -> String {
        let pieces = text.pieces().iter().filter(|piece| piece.when.by_default().overlaps(&self.when));
        pieces
            .map(|piece| {
                if piece.is_known() && self.when.implies(&piece.when.by_default()) {
                    piece.text.to_string()
                } else {
                    UNKNOWN.into()
                }
            })
            .collect()
    }
}
