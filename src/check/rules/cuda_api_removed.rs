use crate::{
    check::SourceChecker,
    facts::{Facts, api::Kind},
    model::source::{Break, Lack},
};

declare_rule! {
    /// The code uses a part of CUDA that this release removed.
    ///
    /// CUDA 12 dropped texture references. CUDA 13 dropped the clock fields of `cudaDeviceProp` and parts of CUB and Thrust,
    /// and changed `cuCtxCreate`. Take the upstream's port, or keep an older toolkit.
    ///
    /// In a source it is an error where the code is surely compiled, and a warning under a condition that only the build can
    /// test. [Reading a source](../sources.md#what-the-toolkit-refuses) says what is compared.
    ///
    /// ## Bad
    ///
    /// ```log
    /// info.cpp:12:20: error: 'struct cudaDeviceProp' has no member named 'clockRate'
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    /// version = "12.9"
    /// ```
    CUDA_API_REMOVED = "cuda-api-removed",
    commands: [Plan, Inspect, Audit, Diagnose],
    inputs: [Sources, Log],
    level: Error,
    fixes: false,
    checks: [Source(in_source)],
}

fn in_source(cx: &mut SourceChecker) {
    let (toolkit, facts, breaks) = (cx.toolkit(), cx.facts, &cx.reading.breaks);
    for one in breaks.iter().filter(|one| !goes_with_a_declaration(one, breaks, facts)) {
        let spelt = &one.spelt;
        match one.lack {
            Lack::Entry { name, kind, releases } if releases.until.is_some_and(|until| until < toolkit) => {
                let message = match kind {
                    Kind::Signature => format!("CUDA {toolkit} does not take these arguments for `{spelt}`"),
                    Kind::Field => {
                        format!("CUDA {toolkit} has no `{spelt}` in `{}`", name.split('.').next().unwrap_or(name))
                    }
                    Kind::Template => format!("CUDA {toolkit} has no `{spelt}` references"),
                    Kind::Header | Kind::Name | Kind::Scoped => format!("CUDA {toolkit} has no `{spelt}`"),
                };
                let first = cx.facts.advice.replacement(name).unwrap_or("take the upstream's port").to_owned();
                cx.report_break(one, message).help(format!("{first}, or build with {releases}"));
            }
            Lack::TooNewGpu { gone, arch } => {
                let help = cx.facts.advice.replacement(spelt).unwrap_or("take the upstream's port").to_owned();
                let message =
                    format!("`{spelt}` is gone from {} on, and this is compiled for {}", gone.dotted(), arch.dotted());
                cx.report_break(one, message).help(help);
            }
            _ => {}
        }
    }
}

/// A call that binds a `texture` reference goes when that does, and in a template nvcc may never look at it.
fn goes_with_a_declaration(one: &Break, all: &[Break], facts: &Facts) -> bool {
    let cure = |one: &Break, wanted: Kind| match one.lack {
        Lack::Entry { name, kind, .. } if kind == wanted => facts.advice.replacement(name),
        _ => None,
    };
    let Some(own) = cure(one, Kind::Name).filter(|_| !one.is_sure()) else { return false };
    all.iter().any(|other| cure(other, Kind::Template) == Some(own) && other.place.file.path == one.place.file.path)
}
