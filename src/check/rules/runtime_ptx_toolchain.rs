declare_rule! {
    /// The driver cannot compile PTX from a newer toolkit.
    ///
    /// Machine code runs on any driver of the toolkit's major release, but PTX needs a driver at least as new as the toolkit.
    /// So name each GPU that you have, and do not count on PTX. With `driver` in the spec, `plan` and `verify` check this.
    ///
    /// ## Bad
    ///
    /// ```log
    /// saxpy: CUDA error: the provided PTX was compiled with an unsupported toolchain.
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["RTX 3090", "H100"]
    /// ```
    RUNTIME_PTX_TOOLCHAIN = "runtime-ptx-toolchain",
    commands: [Plan, Diagnose, Verify],
    inputs: [Spec, Log, Binary],
    level: Error,
    fixes: false,
}
