declare_rule! {
    /// The driver no longer serves one of the GPUs.
    ///
    /// Kepler ends with the 470 branch, and Maxwell, Pascal and Volta with 580. A later driver ignores the card, whatever
    /// code the package holds. If your machines have different drivers, give each a profile. The kernel's log says it too.
    ///
    /// ## Bad
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["GTX 1080"]
    /// driver = "590.48.01"
    /// ```
    ///
    /// ## Good
    ///
    /// ```toml
    /// [cuda]
    /// archs = ["GTX 1080"]
    /// driver = "580"
    /// ```
    DRIVER_DROPPED_GPU = "driver-dropped-gpu",
    commands: [Plan, Diagnose],
    inputs: [Spec, Log],
    level: Warning,
    fixes: false,
}
