use std::rc::Rc;

use crate::{
    check::{Checker, fixes},
    facts::{
        Facts,
        cuda::{Dialect, GpuCode},
    },
    model::{ArchList, Reading},
    report::Severity,
};

declare_rule! {
    /// The list is not in the form that its variable takes.
    ///
    /// CMake takes `80;86`, PyTorch `8.0;8.6` and nixpkgs `[ "8.0" "8.6" ]`. Most tools stop at a wrong form, but
    /// flash-attention builds nothing for it and says so nowhere. `cudapack flags` prints each form.
    ///
    /// `--fix` removes dots where they are the only fault and the list is written at the variable.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="dev-util/nvidia-cuda-toolkit:="
    ///
    /// src_compile() {
    /// 	export CUDAARCHS="${CUDAARCHS:-8.0;8.6}"
    /// }
    /// ```
    ///
    /// ```nix
    /// { lib, cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ cudaPackages.cuda_nvcc ];
    ///   env.CUDAARCHS = lib.concatStringsSep ";" cudaPackages.flags.cudaCapabilities;
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="dev-util/nvidia-cuda-toolkit:="
    ///
    /// src_compile() {
    /// 	export CUDAARCHS="${CUDAARCHS:-80;86}"
    /// }
    /// ```
    ///
    /// ```nix
    /// { cudaPackages }:
    /// cudaPackages.backendStdenv.mkDerivation {
    ///   nativeBuildInputs = [ cudaPackages.cuda_nvcc ];
    ///   env.CUDAARCHS = cudaPackages.flags.cmakeCudaArchitecturesString;
    /// }
    /// ```
    ARCH_WRONG_DIALECT = "arch-wrong-dialect",
    commands: [Lint, Audit, Bump, Diagnose],
    inputs: [Ebuild, Derivation, NixFile, Patch, Log],
    level: Error,
    fixes: true,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    let mut reported: Vec<&ArchList> = Vec::new();
    for list in cx.model.allowed_lists(|own| matches!(own, Reading::Malformed(_) | Reading::Users(_))) {
        let Some(dialect) = list.dialect else { continue };
        match &list.reading {
            // A loop over USE flags makes the same fault in many values.
            Reading::Malformed(_) if reported.iter().any(|own| own.is_built_like(list)) => {}
            Reading::Malformed(meant) => {
                malformed(cx, list, dialect, meant.as_ref());
                reported.push(list);
            }
            Reading::Users(variable) => from_another_dialect(cx, list, dialect, variable),
            _ => {}
        }
    }
}

fn malformed(cx: &mut Checker, list: &ArchList, dialect: Dialect, meant: Option<&GpuCode>) {
    // In Nix, an unknown test is often the very one that converts the list.
    if cx.is_nix() && list.when.is_doubtful() {
        return;
    }
    let (name, text) = (list.name(), &list.text);
    let message = match list.is_configured() {
        true => format!("`{name}` gets the configured capabilities in a form that it does not take, such as `{text}`"),
        false => format!("`{name}` does not take `{text}`"),
    };
    let help = match meant {
        Some(code) if !list.is_configured() => format!("write `{}`", spelt(code.clone(), dialect)),
        _ => format!("it takes a list such as `{}`", example(dialect, cx.facts)),
    };
    let place = list.place().filter(|place| list.is_written_at(place)).or(list.setting.value_place());
    let fix = fixes::without_dots(list, dialect, cx.facts);
    cx.report(place, message).help(help).fix(fix);
}

fn from_another_dialect(cx: &mut Checker, list: &ArchList, dialect: Dialect, variable: &str) {
    let Some(theirs) = cx.facts.variable(variable).and_then(|known| known.dialect) else { return };
    let is_reported =
        |other: &ArchList| Rc::ptr_eq(&other.setting, &list.setting) && matches!(other.reading, Reading::Malformed(_));
    if is_dotted(theirs) == is_dotted(dialect) || cx.model.arch_lists().iter().any(is_reported) {
        return;
    }
    let (name, example) = (list.name(), example(dialect, cx.facts));
    cx.report(
        list.setting.value_place(),
        format!("`{name}` gets the user's `{variable}`, which is in the {theirs} dialect"),
    )
    .level(Severity::Warning)
    .help(format!("it takes a list such as `{example}`; convert the value, or read `{name}` itself"));
}

fn is_dotted(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Torch | Dialect::Nix)
}

fn example(dialect: Dialect, facts: &Facts) -> String {
    let numbers = if dialect == Dialect::Single { "86" } else { "86;90" };
    spelt(Dialect::Numbers.parse(numbers, &facts.gpus).unwrap_or_default(), dialect)
}

/// To CMake a bare number means PTX too, and it is the plainest spelling.
fn spelt(mut code: GpuCode, dialect: Dialect) -> String {
    if dialect == Dialect::Cmake && code.ptx.is_empty() {
        code.ptx = code.cubin.clone();
    }
    dialect.print(&code)
}
