use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;

use super::{
    Outcome,
    project::SpecArgs,
    report::ReportArgs,
    table::table,
    terminal::{self, Format},
};
use crate::{
    base::text::{counted, printable},
    facts::cuda::Coverage,
    results::verify::{self, Listing, Size, in_units},
};

/// List the GPU code in built files, and compare it with the spec
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cudapack verify result/\n  cudapack verify libsaxpy.so --archs 'RTX 3090, H100'")]
pub struct Args {
    /// Binaries, wheels, tarballs, binary packages of Gentoo, folders of them, or installed atoms
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The spec's package that they belong to [default: the one that a file's path names]
    #[arg(long, value_name = "NAME")]
    package: Option<String>,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    spec: SpecArgs,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let (report, listings) = verify::verify(&self.spec.load()?, &self.paths, self.package.as_deref())?;
        if self.report.format == Format::Text {
            let listed: String = summary(&listings).into_iter().chain(listings.iter().map(text)).collect();
            terminal::result(if listed.is_empty() && report.findings.is_empty() { "no GPU code\n" } else { &listed })?;
        }
        self.report.print(&report, serde_json::json!({ "files": listings }), "")
    }
}

/// How many files serve each GPU in which way. A few files need none.
fn summary(listings: &[Listing]) -> Option<String> {
    const FEW: usize = 3;
    let with_code: Vec<&Listing> = listings.iter().filter(|listing| listing.fatbins > 0).collect();
    if with_code.len() <= FEW {
        return None;
    }
    let mut verdicts: BTreeMap<&str, BTreeMap<Coverage, usize>> = BTreeMap::new();
    for served in with_code.iter().flat_map(|listing| &listing.coverage) {
        *verdicts.entry(&served.gpu).or_default().entry(served.verdict).or_default() += 1;
    }
    let row = |(gpu, counts): (&&str, &BTreeMap<Coverage, usize>)| {
        let counts = counts.iter().map(|(verdict, count)| format!("{verdict} in {count}"));
        vec![format!("{gpu}:"), Vec::from_iter(counts).join(", ")]
    };
    let total = in_units(with_code.iter().flat_map(|listing| &listing.sizes).map(|size| size.bytes).sum());
    let served = table(&Vec::from_iter(verdicts.iter().map(row)), "  ");
    Some(format!("{total} of GPU code in {}\n{served}\n", counted(with_code.len(), "file")))
}

fn text(listing: &Listing) -> String {
    let path = printable(&listing.path).replace('\n', "␊");
    if listing.fatbins == 0 {
        return format!("{path}: no GPU code\n\n");
    }
    let total = in_units(listing.sizes.iter().map(|size| size.bytes).sum());
    let row = |size: &Size| vec![size.kind.to_string(), size.arch.to_string(), format!("{:>10}", in_units(size.bytes))];
    let served: Vec<_> =
        listing.coverage.iter().map(|gpu| vec![format!("{}:", gpu.gpu), gpu.verdict.to_string()]).collect();
    format!(
        "{path}: {total} in {}\n{}{}\n",
        counted(listing.fatbins, "fatbin"),
        table(&listing.sizes.iter().map(row).collect::<Vec<_>>(), "  "),
        table(&served, "  ")
    )
}
