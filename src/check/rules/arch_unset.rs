use crate::{
    check::Checker,
    facts::{
        distro::Target,
        upstream::{BuildSystem, Framework},
    },
};

declare_rule! {
    /// No architectures are named.
    ///
    /// In a spec that is an error. In a recipe it is a note: the project's default decides, which often holds architectures
    /// that the toolkit has dropped, or is whatever GPU the building machine has. A NixOS module with `cudaSupport` and
    /// no `cudaCapabilities` gets the note too.
    ///
    /// In a log it can show as [arch-empty](arch-empty.md) or [runtime-no-kernel-image](runtime-no-kernel-image.md).
    ///
    /// ## Bad
    ///
    /// ```nix
    /// { cmake, cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ cmake cudaPackages.cuda_nvcc ];
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```nix
    /// { cmake, cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ cmake cudaPackages.cuda_nvcc ];
    ///   cmakeFlags = [ "-DCMAKE_CUDA_ARCHITECTURES=${cudaPackages.flags.cmakeCudaArchitecturesString}" ];
    /// }
    /// ```
    ARCH_UNSET = "arch-unset",
    commands: [Plan, Lint, Bump],
    inputs: [Spec, Ebuild, Derivation, NixFile],
    level: Note,
    fixes: false,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    if let Some(switch) = cx.model.system_without_capabilities() {
        cx.report(switch.place.as_ref(), "every CUDA package of the system is built for all of nixpkgs' default GPUs")
            .help("set `nixpkgs.config.cudaCapabilities` to yours, unless you rely on a binary cache");
    }
    let Some(compiles) = cx.model.surely_compiles() else { return };
    if cx.recipe.is_partial || cx.model.may_set_archs() || cx.model.unslimmed_project().is_some() {
        return;
    }
    let target = cx.recipe.target();
    let help = match cx.model.frameworks().next() {
        Some((framework, _)) if cx.recipe.is_built_with(BuildSystem::Python) => for_extension(framework, target),
        _ if cx.recipe.is_built_with(BuildSystem::Cmake) => for_cmake(target).into(),
        _ => return,
    };
    cx.report(compiles.place.as_ref(), "no architectures are passed, so the project's default decides").help(help);
}

fn for_extension(Framework { name, module, arch_variable: variable, .. }: &Framework, target: Target) -> String {
    match target {
        Target::Nix => format!("set `env.{variable} = lib.concatStringsSep \";\" {module}.cudaCapabilities`"),
        Target::Gentoo => format!("export `{variable}=\"${{{variable}:-...}}\"`; without it {name} looks for a GPU"),
    }
}

fn for_cmake(target: Target) -> &'static str {
    match target {
        Target::Nix => "pass `CMAKE_CUDA_ARCHITECTURES`, from `cudaPackages.flags.cmakeCudaArchitecturesString`",
        Target::Gentoo => {
            "pass `-DCMAKE_CUDA_ARCHITECTURES=\"${CUDAARCHS:-all-major}\"`; a project's own default can beat `CUDAARCHS`"
        }
    }
}
