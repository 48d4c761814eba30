use crate::{
    check::{Checker, SourceChecker},
    facts::cuda::Holds,
    model::{ArchList, source::ArchList as Own},
};

declare_rule! {
    /// The architectures are in a variable that this project does not read.
    ///
    /// The build passes, but with the project's own default list, or with the GPU of the machine that built it. PyTorch turns
    /// `CMAKE_CUDA_ARCHITECTURES` off, NCCL's makefiles read only `NVCC_GENCODE`, and flash-attention reads only
    /// `FLASH_ATTN_CUDA_ARCHS`. The rule knows [these projects](../upstreams.md), by the recipe's name, and stays silent if the
    /// recipe also sets a variable that the project reads.
    ///
    /// `plan` reports it for any package whose source is at hand.
    ///
    /// ## Bad
    ///
    /// ```nix
    /// { buildPythonPackage, cudaPackages }:
    /// buildPythonPackage {
    ///   pname = "flash-attn";
    ///   version = "2.8.3";
    ///   env.TORCH_CUDA_ARCH_LIST = builtins.concatStringsSep ";" cudaPackages.flags.cudaCapabilities;
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```nix
    /// { buildPythonPackage, cudaPackages }:
    /// buildPythonPackage {
    ///   pname = "flash-attn";
    ///   version = "2.8.3";
    ///   env.FLASH_ATTN_CUDA_ARCHS = "80;120"; # cudapack: ignore[arch-hardcoded] it has no others
    /// }
    /// ```
    ARCH_VARIABLE_IGNORED = "arch-variable-ignored",
    commands: [Plan, Lint, Bump],
    inputs: [Ebuild, Derivation, Sources],
    level: Warning,
    fixes: false,
    checks: [Recipe(check), Source(in_source)],
}

fn check(cx: &mut Checker) {
    let model = cx.model;
    let (Some(upstream), Some(ignored)) = (model.upstream, model.holding(Holds::Archs).next()) else { return };
    // One that the recipe only reads, or a list in other flags, may still get through.
    let variables = model.settings.iter().filter(|setting| setting.variable.holds == Holds::Archs);
    let mut names = variables.map(|setting| setting.name.as_str()).chain(model.arch_lists().iter().map(ArchList::name));
    if cx.recipe.is_partial || !names.all(|name| model.project_ignores(name)) {
        return;
    }
    let (project, own) = (&upstream.name, &upstream.list(model.rewrite()).arch_variable);
    if model.edits_variable(own) {
        return;
    }
    cx.report(
        ignored.value_place(),
        format!("{project} does not read `{}`, so it builds for a list of its own", ignored.name),
    )
    .help(format!("set `{own}`; `cudapack flags {project}` prints the value"));
}

fn in_source(cx: &mut SourceChecker) {
    let Some(Own::Variable(own)) = cx.controls.map(|controls| &controls.list) else { return };
    let is_given = cx.reading.setup.options.contains_key(&own.name.text)
        || cx.reading.setup.environment.contains_key(&own.name.text);
    if !is_given && cx.leaves_a_gpu_without_machine_code() {
        let name = &own.name.text;
        cx.report(
            &own.name.place,
            format!("the source takes its architectures in `{name}`, and the spec passes them elsewhere"),
        )
        .help(format!("write `arch-variable = \"{name}\"` and `arch-dialect = \"{}\"`", own.dialect));
    }
}
