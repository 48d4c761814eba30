use crate::{check::Checker, lang::Builder};

declare_rule! {
    /// The driver's link-time stub can be loaded at run time.
    ///
    /// The libcuda in `lib/stubs` only lets a build link. Where it is found before the real one, every CUDA call fails with
    /// error 34, "CUDA driver is a stub library".
    ///
    /// `verify` finds the folder on a runpath. In a log it shows as [runtime-stub-loaded](runtime-stub-loaded.md).
    ///
    /// ## Bad
    ///
    /// ```nix
    /// { cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   buildInputs = [ cudaPackages.cuda_cudart ];
    ///   env.NIX_LDFLAGS = "-rpath ${cudaPackages.cuda_cudart}/lib/stubs";
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```nix
    /// { cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   buildInputs = [ cudaPackages.cuda_cudart ];
    ///   env.NIX_LDFLAGS = "-L${cudaPackages.cuda_cudart}/lib/stubs";
    /// }
    /// ```
    STUB_DRIVER_AT_RUNTIME = "stub-driver-at-runtime",
    commands: [Lint, Verify],
    inputs: [Derivation, Binary],
    level: Warning,
    fixes: false,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    // The packages that hold the stubs have to install them.
    let is_of_toolkit = cx.recipe.name.contains("stub") || cx.recipe.name.starts_with("cuda");
    if is_of_toolkit || cx.recipe.builder() == Some(Builder::Script) {
        return;
    }
    let installed = cx.model.installed_stubs().map(|place| (place, "is installed"));
    let searched = cx.model.stubs_on_search_paths().map(|place| (place, "is on a path that is searched at run time"));
    for (place, how) in installed.chain(searched) {
        cx.report(place, format!("the driver's link-time stub {how}, and every CUDA call fails where it is loaded"))
            .help("use the stubs with `-L` only, and add `autoAddDriverRunpath` to `nativeBuildInputs`");
    }
    for place in cx.model.stubs_in_sources() {
        cx.report(place, "the toolkit has only a link-time stub of libcuda, and this source will load it")
            .help("write `${addDriverRunpath.driverLink}/lib/libcuda.so.1`");
    }
}
