use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;

use super::{
    Outcome,
    archives::progress_bar,
    project::SpecArgs,
    report::ReportArgs,
    table::table,
    terminal::{self, Format},
};
use crate::{
    base::{invalid::listed, text::counted},
    check::inspect::{Inspection, Question},
    facts::cuda::{Arch, CudaVersion, GpuCode},
    lang::{Place, build::Said},
    model::source::{ArchList, Group, Switch, Targets},
    project::Address,
    report::Location,
};

/// Say how a source tree builds, and what in it the toolkit or the GPUs refuse
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cudapack inspect . --cuda 13.0\n  cudapack inspect github:OWNER/NAME@v1.0 --archs 'RTX 3090'"
)]
pub struct Args {
    /// A folder, an archive, its address, or github:OWNER/NAME@REV
    source: String,
    /// The folder in it where the build starts
    #[arg(long, value_name = "DIR", default_value = "", hide_default_value = true)]
    subdir: String,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    spec: SpecArgs,
}

#[derive(Serialize)]
struct View<'a> {
    cuda: CudaVersion,
    source: SourceView<'a>,
    coverage: Vec<Verdict<'a>>,
}

#[derive(Serialize)]
struct SourceView<'a> {
    build: String,
    /// `variable`, `fixed`, `unset` or `unknown`
    arch_list: &'static str,
    arch_variable: Option<&'a str>,
    arch_dialect: Option<String>,
    code: Option<&'a GpuCode>,
    switch: Option<String>,
    libraries: Vec<&'a str>,
    dependencies: Vec<DependencyView<'a>>,
    oldest_toolkit: Option<&'a str>,
    license: Option<&'a str>,
    version: Option<&'a str>,
    installs: bool,
    fixed_paths: Vec<&'a str>,
    downloads: Vec<&'a str>,
    /// For each of the above, where its values come from, in their order.
    places: BTreeMap<&'static str, Vec<Location>>,
}

#[derive(Serialize)]
struct DependencyView<'a> {
    name: &'a str,
    nix: Option<&'a str>,
    gentoo: Option<&'a str>,
}

#[derive(Serialize)]
struct Verdict<'a> {
    gpu: &'a str,
    arch: Arch,
    verdict: String,
    basis: &'static str,
}

/// One value: its key in the JSON, its title, its words, and where it comes from.
struct Row(&'static str, &'static str, String, Option<Location>);

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let project = self.spec.load()?;
        let (question, address) = (Question::of(&project)?, Address::parse(&self.source)?);
        let (tree, _) = address.open(&progress_bar()?)?;
        let mut inspection =
            question.inspect(&tree, &self.subdir).with_context(|| format!("cannot inspect {address}"))?;
        let findings = std::mem::take(&mut inspection.report.findings);
        inspection.report.findings =
            findings.into_iter().filter_map(|finding| project.spec.lint.leveled(finding)).collect();
        let rows = rows(&inspection);
        let view = View {
            cuda: question.toolkit.version,
            source: SourceView::new(&inspection, &rows),
            coverage: coverage(&question, &inspection),
        };
        if self.report.format == Format::Text {
            terminal::result(&text(&view, &rows))?;
        }
        self.report.print(&inspection.report, view, "")
    }
}

fn coverage<'a>(question: &'a Question, inspection: &Inspection) -> Vec<Verdict<'a>> {
    let verdict = |arch| {
        inspection.reading.code().map_or("unknown".into(), |code| code.coverage(arch, &question.facts.gpus).to_string())
    };
    question
        .gpus
        .iter()
        .map(|gpu| Verdict { gpu: &gpu.label, arch: gpu.arch, verdict: verdict(gpu.arch), basis: "source" })
        .collect()
}

impl<'a> SourceView<'a> {
    fn new(Inspection { controls, reading, needs, license, oldest_toolkit, .. }: &'a Inspection, rows: &[Row]) -> Self {
        let text = |said: &'a Option<Said>| said.as_ref().map(|said| said.text.as_str());
        let (arch_list, variable) = match &controls.list {
            ArchList::Variable(variable) => ("variable", Some(variable)),
            ArchList::Fixed => ("fixed", None),
            ArchList::Unset(_) => ("unset", None),
            ArchList::Unknown => ("unknown", None),
        };
        let mut places: BTreeMap<_, Vec<Location>> = BTreeMap::new();
        for Row(key, _, _, location) in rows {
            places.entry(*key).or_default().extend(location.clone());
        }
        let dependencies = needs.dependencies.iter().map(|(name, entry)| {
            let entry = entry.as_ref();
            DependencyView {
                name: &name.text,
                nix: entry.and_then(|own| own.nix.as_deref()),
                gentoo: entry.and_then(|own| own.gentoo.as_deref()),
            }
        });
        Self {
            build: controls.setup.system.to_string(),
            arch_list,
            arch_variable: variable.map(|own| own.name.text.as_str()),
            arch_dialect: variable.map(|own| own.dialect.to_string()),
            code: reading.code(),
            switch: Some(listed(controls.switches.iter().map(Switch::spelt), "and")).filter(|all| !all.is_empty()),
            libraries: needs.libraries.iter().map(|(library, _)| library.name.as_str()).collect(),
            dependencies: dependencies.collect(),
            oldest_toolkit: text(oldest_toolkit),
            license: text(license),
            version: text(&reading.build.about.version),
            installs: reading.build.install.is_some(),
            fixed_paths: needs.fixed_paths.iter().map(|path| path.root.text.as_str()).collect(),
            downloads: reading.build.downloads.iter().map(|download| download.text.as_str()).collect(),
            places,
        }
    }
}

fn rows(Inspection { controls, reading, needs, license, oldest_toolkit, .. }: &Inspection) -> Vec<Row> {
    let at = |place: &Place| Some(place.location());
    let said = |key, title, said: &Option<Said>, otherwise: &str| {
        Row(
            key,
            title,
            said.as_ref().map_or(otherwise.into(), |said| said.text.clone()),
            said.as_ref().and_then(|said| at(&said.place)),
        )
    };
    let others = listed(controls.others.iter().map(|(system, _)| system), "and");
    let build =
        controls.setup.system.to_string() + &if others.is_empty() { others } else { format!(" (also {others})") };
    let mut rows = vec![Row("build", "build", build, Some(Location::file(&controls.top_file)))];
    rows.extend(controls.switches.iter().map(|switch| {
        let default = if switch.is_on_by_default { ", the default" } else { "" };
        Row("switch", "switch", switch.spelt() + default, at(&switch.name.place))
    }));
    rows.push(list_row(&controls.list));
    rows.extend(reading.groups.iter().map(|group| {
        let first = group.targets.code().and_then(|code| code.archs().next());
        let place = if matches!(controls.list, ArchList::Variable(_)) {
            group.place.clone()
        } else {
            group.place_of(first, &reading.build)
        };
        Row("code", "GPU code", code_words(group), at(&place))
    }));
    rows.extend(needs.libraries.iter().map(|(library, place)| {
        let gentoo = library.gentoo.as_deref().unwrap_or("in the toolkit");
        Row(
            "libraries",
            "libraries",
            format!("{} (Nix: cudaPackages.{}; Gentoo: {gentoo})", library.name, library.nix),
            at(place),
        )
    }));
    rows.extend(needs.dependencies.iter().map(|(name, entry)| {
        let own = |name: &Option<String>| name.clone().unwrap_or("none needed".into());
        let names = entry.as_ref().map_or("its packages are not known".into(), |entry| {
            format!("Nix: {}; Gentoo: {}", own(&entry.nix), own(&entry.gentoo))
        });
        Row("dependencies", "dependencies", format!("{} ({names})", name.text), at(&name.place))
    }));
    rows.push(said("oldest_toolkit", "oldest toolkit", oldest_toolkit, "not stated"));
    rows.push(said("license", "licence", license, "not found"));
    rows.push(said("version", "version", &reading.build.about.version, "not stated"));
    rows.push(match &reading.build.install {
        Some(rule) => Row(
            "installs",
            "install rule",
            if rule.heeds_prefix { "yes" } else { "yes, but to a fixed folder" }.into(),
            at(&rule.place),
        ),
        None => Row("installs", "install rule", "none".into(), None),
    });
    rows.extend(needs.fixed_paths.iter().map(|path| {
        let variable = path.variable.as_ref().map(|(name, _)| format!(", in {name}")).unwrap_or_default();
        Row("fixed_paths", "fixed paths", format!("{}{variable}", path.root.text), at(&path.root.place))
    }));
    rows.extend(
        reading
            .build
            .downloads
            .iter()
            .map(|own| Row("downloads", "downloads", format!("{:.80}", own.text), at(&own.place))),
    );
    rows
}

fn list_row(list: &ArchList) -> Row {
    let (words, place) = match list {
        ArchList::Variable(own) => {
            let one = if own.takes_one { ", one alone" } else { "" };
            (format!("{}, in the {} dialect{one}", own.name.text, own.dialect), Some(&own.name.place))
        }
        ArchList::Fixed => ("fixed in the source".into(), None),
        ArchList::Unset(place) => ("never named, and no variable takes them".into(), Some(place)),
        ArchList::Unknown => ("unknown".into(), None),
    };
    Row("arch_variable", "architectures", words, place.map(Place::location))
}

fn code_words(group: &Group) -> String {
    let words = match &group.targets {
        Targets::Listed(code) => code.to_string(),
        Targets::Default(code) => format!("nvcc's default, {code}"),
        Targets::Native => "that of the machine that builds".into(),
        Targets::Malformed | Targets::Unknown => "unknown".into(),
    };
    format!("{words}, in {}", counted(group.files, "file"))
}

fn text(view: &View, rows: &[Row]) -> String {
    let mut lines = vec![vec!["CUDA".into(), view.cuda.to_string(), String::new()]];
    for (index, Row(_, title, words, location)) in rows.iter().enumerate() {
        let is_first = index == 0 || rows[index - 1].1 != *title;
        let place = location.as_ref().map(Location::to_string).unwrap_or_default();
        lines.push(vec![if is_first { (*title).into() } else { String::new() }, words.clone(), place]);
    }
    let gpus: Vec<_> = view.coverage.iter().map(|gpu| vec![format!("{}:", gpu.gpu), gpu.verdict.clone()]).collect();
    format!("{}{}{}\n", table(&lines, ""), if gpus.is_empty() { "" } else { "\n" }, table(&gpus, ""))
}
