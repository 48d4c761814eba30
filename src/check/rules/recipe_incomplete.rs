declare_rule! {
    /// A known project needs more than a generated recipe does.
    ///
    /// Some [of them](../upstreams.md) clone other projects while they build, which both distributions forbid, and some have a second build system. The
    /// recipe is still written, and its CUDA settings are right. Override the distribution's package by leaving `source` out,
    /// or keep a recipe by hand around `generate --snippet`.
    ///
    /// ## Bad
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    ///
    /// [packages.ollama]
    /// source = { path = "source" }
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    ///
    /// [packages.ollama]
    /// ```
    RECIPE_INCOMPLETE = "recipe-incomplete",
    commands: [Plan],
    inputs: [Spec],
    level: Warning,
    fixes: false,
}
