use crate::check::Checker;

declare_rule! {
    /// Nothing lets the built files find the driver on NixOS.
    ///
    /// libcuda is in `/run/opengl-driver/lib`, where the loader does not look. It is a note, since a package that only uses
    /// CUDA's shared libraries finds the driver through them. A development shell with nvcc gets the note too, unless it
    /// names some way to the driver.
    ///
    /// `verify` warns of a file in the Nix store that needs a library of the driver and cannot find it.
    ///
    /// In a log it shows as [runtime-libcuda-not-found](runtime-libcuda-not-found.md).
    ///
    /// ## Bad
    ///
    /// ```nix
    /// { cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ cudaPackages.cuda_nvcc ];
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```nix
    /// { autoAddDriverRunpath, cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ autoAddDriverRunpath cudaPackages.cuda_nvcc ];
    /// }
    /// ```
    MISSING_DRIVER_RUNPATH = "missing-driver-runpath",
    commands: [Lint, Verify],
    inputs: [Derivation, NixFile, Binary],
    level: Note,
    fixes: false,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    if let Some(place) = cx.model.ignored_driver() {
        cx.report(Some(place), "libcuda is left out of the runpath, so on NixOS it will not be found")
            .help("add `autoAddDriverRunpath` to `nativeBuildInputs`");
    }
    if let Some(input) = cx.model.shell_without_driver() {
        cx.report(input.place.as_ref(), "what runs in this shell will not find the driver on NixOS")
            .help("put `${addDriverRunpath.driverLink}/lib` on `LD_LIBRARY_PATH`");
    }
    let Some(compiles) = cx.model.surely_compiles() else { return };
    if cx.recipe.is_partial || cx.model.puts_driver_on_runpath() {
        return;
    }
    cx.report(
        compiles.place.as_ref(),
        "nothing puts the driver's folder on the runpath, so on NixOS libcuda may not be found",
    )
    .help("add `autoAddDriverRunpath` to `nativeBuildInputs`");
}
