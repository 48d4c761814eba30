declare_rule! {
    /// The driver's libraries are not of the version of the kernel module that is loaded.
    ///
    /// It follows an update of the driver until the next boot, and no rebuild of the program helps. In Nix it also comes of
    /// linking a package to one driver: see [driver-package-linked](driver-package-linked.md).
    ///
    /// ## Bad
    ///
    /// ```log
    /// Failed to initialize NVML: Driver/library version mismatch
    /// ```
    ///
    /// ## Good
    ///
    /// ```log
    /// GPU 0: NVIDIA GeForce RTX 3090
    /// ```
    DRIVER_KERNEL_MISMATCH = "driver-kernel-mismatch",
    commands: [Diagnose],
    inputs: [Log],
    level: Error,
    fixes: false,
}
