use crate::{check::Checker, report::Severity};

declare_rule! {
    /// One build of the NVIDIA driver is used in place of the running one.
    ///
    /// libcuda works only with the kernel module of its own version. `linuxPackages.nvidia_x11` is whichever version that
    /// nixpkgs has, and NixOS puts the running driver's libraries in `/run/opengl-driver/lib`. `nvidia-smi` must match
    /// too, while `nvidia_x11.settings` and its like are not reported. Outside a derivation, as in a NixOS module, it is a note:
    /// that system may well run the default driver.
    ///
    /// ## Bad
    ///
    /// ```nix
    /// { stdenv, linuxPackages }:
    /// stdenv.mkDerivation {
    ///   buildInputs = [ linuxPackages.nvidia_x11 ];
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```nix
    /// { stdenv, autoAddDriverRunpath }:
    /// stdenv.mkDerivation {
    ///   nativeBuildInputs = [ autoAddDriverRunpath ];
    /// }
    /// ```
    DRIVER_PACKAGE_LINKED = "driver-package-linked",
    commands: [Lint],
    inputs: [Derivation, NixFile],
    level: Warning,
    fixes: false,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    if let Some(driver) = cx.model.named_driver() {
        cx.report(driver.place.as_ref(), "this is nixpkgs' default driver, which need not be the one that runs")
            .level(Severity::Note)
            .help("use `/run/opengl-driver/lib` for its libraries, and `config.hardware.nvidia.package` in a NixOS module");
    }
    let Some(place) = cx.model.pinned_drivers().next() else { return };
    cx.report(
        place,
        "one build of the NVIDIA driver is pinned, and it fails beside any other version of the kernel module",
    )
    .help(
        "write `addDriverRunpath.driverLink` in its place, or drop it and add `autoAddDriverRunpath` to \
         `nativeBuildInputs`; what links libcuda takes the stubs of `cuda_cudart`",
    );
}
