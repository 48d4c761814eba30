use crate::{
    base::{Bound, Operator, Version},
    check::{Checker, SourceChecker},
    facts::Need,
    lang::Dependency,
    report::Severity,
};

declare_rule! {
    /// The toolkit is not a release that the project or one of its libraries was made for.
    ///
    /// An extension must be built with the CUDA release of its PyTorch, and many projects have a lowest release. nvcc, its
    /// headers and its libraries must all be of one release too. In a spec, a package's `toolkits` names the releases that it
    /// takes. `lint` reports a recipe that allows a toolkit which its known project refuses, or which lacks a library or a
    /// part of the toolkit that it depends on. Inputs from two numbered sets of nixpkgs get a note.
    ///
    /// A source's build files may refuse a toolkit too, and a built file may need another major release's libcudart.
    ///
    /// ## Bad
    ///
    /// ```log
    /// RuntimeError: The detected CUDA version (13.0) mismatches the version that was used to compile PyTorch (12.8).
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    /// version = "12.9"
    /// ```
    CUDA_VERSION_MISMATCH = "cuda-version-mismatch",
    commands: [Plan, Inspect, Lint, Audit, Bump, Diagnose, Verify],
    inputs: [Spec, Ebuild, Derivation, Sources, Log, Binary],
    level: Error,
    fixes: false,
    checks: [Recipe(check), Source(in_source)],
}

fn check(cx: &mut Checker) {
    for (library, dependency) in cx.model.libraries() {
        let (need, name) = match &dependency.requirement.bound {
            Some(bound) => (Need::LibraryIn(&library.name, bound), format!("{} {}", library.name, in_words(bound))),
            None => (Need::Library(&library.name), library.name.clone()),
        };
        check_dependency(cx, dependency, need, &name);
    }
    for input in cx.model.cuda_inputs().filter(|input| !cx.model.asks_if_available(input)) {
        check_dependency(cx, input, Need::Component(input.package()), input.package());
    }
    check_project(cx);
    if let Some([first, other]) = cx.model.inputs_of_two_sets() {
        let message = format!("`{}` and `{}` come from different releases of CUDA", first.package(), other.package());
        cx.report(other.place.as_ref(), message).level(Severity::Note).help("take both from one `cudaPackages`");
    }
}

fn in_words(Bound { operator, version }: &Bound) -> String {
    match operator {
        Operator::AtLeast => format!("{version} or later"),
        Operator::AtMost => format!("{version} or older"),
        Operator::Above => format!("after {version}"),
        Operator::Below => format!("before {version}"),
        Operator::Exactly | Operator::AnyRevision => version.trim_end_matches(['*', '.']).into(),
    }
}

fn check_dependency(cx: &mut Checker, dependency: &Dependency, need: Need, name: &str) {
    let (facts, place) = (cx.facts, dependency.place.as_ref());
    let Some(releases) = facts.compat(need).releases().filter(|releases| !releases.is_any()) else { return };
    let Some(verdict) = cx.verdict(name, &dependency.when, place, |toolkit| !facts.supports(toolkit, need)) else {
        return;
    };
    // A library with releases of its own names its toolkits, and Portage picks one that suits both.
    let is_apart = matches!(need, Need::Library(own) | Need::LibraryIn(own, _) if facts.limits.has_releases(own));
    if is_apart && cx.recipe.ebuild().is_some() && verdict.severity < Severity::Error {
        return;
    }
    cx.report(place, format!("it depends on {name}, but {} cannot have that", verdict.toolkits))
        .level(verdict.severity)
        .help(format!("require {releases}"));
}

fn check_project(cx: &mut Checker) {
    let (Some(upstream), Some(version), Some(compiles)) = (cx.model.upstream, &cx.recipe.version, cx.model.compiles())
    else {
        return;
    };
    let Some(mut releases) = cx.facts.compat(Need::Project(&upstream.name, Some(Version(version)))).releases() else {
        return;
    };
    if cx.model.edits_sources() {
        releases.until = None;
    }
    if releases.is_any() {
        return;
    }
    let (project, place) = (format!("{} {version}", upstream.title()), compiles.place.as_ref());
    let Some(verdict) = cx.verdict(&project, &compiles.when, place, |toolkit| !releases.contains(toolkit.version))
    else {
        return;
    };
    cx.report(place, format!("{} does not build {project}", verdict.toolkits))
        .level(verdict.severity)
        .help(format!("require {releases}"));
}

fn in_source(cx: &mut SourceChecker) {
    for refusal in &cx.reading.refusals {
        cx.report(
            &refusal.stop.place,
            format!("with CUDA {} the build stops here: {:.200}", cx.toolkit(), refusal.stop.text),
        )
        .level(if refusal.is_sure { Severity::Error } else { Severity::Warning })
        .help(format!("build with {}", refusal.takes));
    }
}
