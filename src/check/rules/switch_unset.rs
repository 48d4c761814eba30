use crate::{base::invalid::listed, check::SourceChecker, model::source::SwitchKind, report::Severity};

declare_rule! {
    /// A USE flag or an argument changes the dependencies, but the build is not told.
    ///
    /// The project then uses whatever it finds. Name its own option under `switches`.
    ///
    /// If the source is at hand, `plan` also reports a build in which nothing turns CUDA on.
    ///
    /// ## Bad
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    ///
    /// [packages.demo]
    /// version = "1.0"
    /// source = { path = "source" }
    /// optional = true
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    ///
    /// [packages.demo]
    /// version = "1.0"
    /// source = { path = "source" }
    /// optional = true
    /// switches = { cuda = "WITH_CUDA" }
    /// ```
    SWITCH_UNSET = "switch-unset",
    commands: [Plan],
    inputs: [Spec, Sources],
    level: Note,
    fixes: false,
    checks: [Source(in_source)],
}

fn in_source(cx: &mut SourceChecker) {
    let switches = cx.controls.map_or(&[][..], |controls| &controls.switches);
    let Some(first) =
        switches.first().filter(|_| cx.reading.groups.is_empty() && cx.reading.contrary_groups.is_empty())
    else {
        return;
    };
    let help = match first.kind {
        SwitchKind::Option(_) => "name it under `switches`, or set it under `options`",
        SwitchKind::Feature => "add it to `cargo.features`",
        SwitchKind::Target => "add it to `build-targets`",
        // The recipe may well depend on it.
        SwitchKind::Package => return,
    };
    let all = listed(switches.iter().map(|switch| format!("`{}`", switch.spelt())), "and");
    cx.report(&first.name.place, format!("the source compiles no CUDA without {all}"))
        .level(Severity::Warning)
        .help(help);
}
