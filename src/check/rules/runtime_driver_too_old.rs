declare_rule! {
    /// The driver is older than the CUDA runtime.
    ///
    /// `nvidia-smi` shows the newest CUDA release that the driver serves. The runtime says the same when it finds no driver at
    /// all, so from a program in the Nix store this is reported as [runtime-libcuda-not-found](runtime-libcuda-not-found.md).
    ///
    /// With `driver` in the spec, `plan` refuses such a toolkit, and warns of a GPU that is newer than the driver.
    ///
    /// ## Bad
    ///
    /// ```log
    /// saxpy: CUDA driver version is insufficient for CUDA runtime version
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["8.6"]
    /// version = "12.9"
    /// ```
    RUNTIME_DRIVER_TOO_OLD = "runtime-driver-too-old",
    commands: [Plan, Diagnose],
    inputs: [Spec, Log],
    level: Error,
    fixes: false,
}
