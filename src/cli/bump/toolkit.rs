//! `bump --cuda VERSION`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Args;
use crate::{
    base::{
        Merge,
        invalid::listed,
        text::{counted, printable},
    },
    check::{
        migration::{self, Migration, Row, Verdict},
        scan::Scan,
    },
    cli::{
        Outcome,
        archives::{progress_bar, sources},
        project::explicit_toolkit,
        table::table,
        terminal::{self, Format},
    },
    facts::{
        cuda::{CudaVersion, DriverVersion},
        distro::Target,
    },
    files::tree::Labels,
    project::Project,
    report::{Finding, Report},
};

#[derive(Serialize)]
struct View<'a> {
    cuda: CudaVersion,
    /// The oldest that runs its machine code, and its PTX.
    driver: Option<&'a DriverVersion>,
    driver_for_ptx: Option<&'a DriverVersion>,
    not_shipped_by: Vec<Target>,
    packages: Vec<Judged<'a>>,
}

#[derive(Serialize)]
struct Judged<'a> {
    verdict: Verdict,
    #[serde(flatten)]
    row: &'a Row,
}

impl Args {
    pub(super) fn report_on_toolkit(&self, paths: &[PathBuf]) -> Result<Outcome> {
        let project = self.spec.load_near(paths.first().map(PathBuf::as_path))?;
        let to = explicit_toolkit(&project)?.context("name a release with --cuda, such as 13.0")?;
        let (mut report, rows) = self.rows(&project, to, paths)?;
        ensure!(!rows.is_empty() || !report.findings.is_empty(), "there is no package here that uses CUDA");
        report.sort();
        let mut packages: Vec<Judged> = rows.iter().map(|row| Judged { verdict: row.verdict(), row }).collect();
        packages.sort_by_key(|own| (own.verdict, &own.row.package));
        let is_used = |target: &Target| {
            rows.iter().any(|row| !row.path.ends_with(if *target == Target::Nix { ".ebuild" } else { ".nix" }))
        };
        let targets = project.spec.targets.iter().copied().filter(is_used);
        let is_known = to.major <= project.facts.toolkits.newest_known().version.major;
        let view = View {
            cuda: to,
            driver: project.facts.drivers.for_machine_code(to).filter(|_| is_known),
            driver_for_ptx: project.facts.drivers.for_ptx(to).filter(|_| is_known),
            not_shipped_by: targets.filter(|own| !project.facts.distribution(*own).has_toolkit(to)).collect(),
            packages,
        };
        let lacks_sources =
            self.archives.distdir.is_none() && !self.archives.fetch && rows.iter().any(|row| row.unread.is_some());
        let tally = view.tally() + if lacks_sources { "; --fetch or --distdir brings the sources" } else { "" };
        match self.report.format {
            Format::Text => view.print(&report.findings)?,
            format => terminal::report(&report, format, view)?,
        }
        Ok(self.report.conclude(&report, &tally))
    }

    /// Without a path: the spec's packages, and the recipes that are kept by hand here.
    fn rows(&self, project: &Project, to: CudaVersion, paths: &[PathBuf]) -> Result<(Report, Vec<Row>)> {
        let is_spec = |path: &PathBuf| {
            let [path, spec] = [path, project.path.as_ref().unwrap_or(path)].map(|own| own.canonicalize().ok());
            project.path.is_some()
                && path.zip(spec).is_some_and(|(path, spec)| spec == path || spec.parent() == Some(&path))
        };
        let has_spec = project.names_gpus()
            && !project.spec.packages.is_empty()
            && (paths.is_empty() || paths.iter().any(is_spec));
        let of_spec = has_spec.then(|| migration::of_spec(project, to, &self.archives.archives()?)).transpose()?;
        let paths: Vec<PathBuf> = match paths {
            [] => vec![".".into()],
            named => named.iter().filter(|path| path.is_dir() || !is_spec(path)).cloned().collect(),
        };
        if paths.is_empty() {
            return Ok(of_spec.unwrap_or_default());
        }
        let progress = progress_bar()?;
        let sources = sources(self.archives.distdir.as_deref(), self.archives.fetch, &progress)?;
        let job = Migration { to, from: project.own_toolkit()?.filter(|own| *own != to), sources: &sources };
        let mut scan = Scan::new(&job, &paths, Labels::like(&paths)?, &project.spec, &project.facts)?;
        scan.check_paths()?;
        scan.masters = self.masters.of(&scan.paths[0])?;
        let of_recipes = Migration::rows(&scan);
        progress.finish_and_clear();
        Ok(of_spec.unwrap_or_default().merged(of_recipes?))
    }
}

impl View<'_> {
    /// The findings of no one package come first.
    fn print(&self, all: &[Finding]) -> Result<()> {
        let rows_with =
            |finding: &Finding| self.packages.iter().filter(|own| own.row.findings.contains(finding)).count();
        let print = |findings: Vec<Finding>| terminal::report(&findings.into(), Format::Text, ());
        terminal::result(&printable(&self.heading()))?;
        print(all.iter().filter(|own| rows_with(own) != 1).cloned().collect())?;
        let lines = table(&self.packages.iter().map(Judged::cells).collect::<Vec<_>>(), "");
        let mut follows_row = false;
        for (Judged { row, .. }, line) in self.packages.iter().zip(lines.split_inclusive('\n')) {
            let own: Vec<Finding> = row.findings.iter().filter(|own| rows_with(own) == 1).cloned().collect();
            let (before, after) =
                (if follows_row && !own.is_empty() { "\n" } else { "" }, if own.is_empty() { "" } else { "\n" });
            terminal::result(&format!("{before}{line}{after}"))?;
            follows_row = own.is_empty();
            print(own)?;
        }
        Ok(())
    }

    fn heading(&self) -> String {
        let mut text = format!("CUDA {}", self.cuda);
        text += &self
            .driver
            .map_or(" needs a driver that is not in the tables".into(), |own| format!(" needs driver {own} or later"));
        let for_ptx = self.driver_for_ptx.filter(|own| Some(*own) != self.driver);
        text += &for_ptx.map(|own| format!(", and {own} for its PTX")).unwrap_or_default();
        if !self.not_shipped_by.is_empty() {
            text += &format!(". As far as is known, {} does not ship it", listed(&self.not_shipped_by, "and"));
        }
        text + ".\n\n"
    }

    fn tally(&self) -> String {
        let count =
            |verdict| format!("{} {verdict}", self.packages.iter().filter(|own| own.verdict == verdict).count());
        let counts = listed([Verdict::Ready, Verdict::Blocked, Verdict::Unknown].map(count), "and");
        format!("\n{}: {counts}", counted(self.packages.len(), "package"))
    }
}

impl Judged<'_> {
    fn cells(&self) -> Vec<String> {
        let row = self.row;
        let waits = (!row.waits_for.is_empty()).then(|| format!("waits for {}", listed(&row.waits_for, "and")));
        let remark = waits.into_iter().chain(row.unread.clone()).collect::<Vec<_>>().join("; ");
        let cells = [self.verdict.to_string(), row.package.clone(), row.version.clone().unwrap_or_default(), remark];
        cells.map(|cell| cell.replace('\n', " ")).into()
    }
}
