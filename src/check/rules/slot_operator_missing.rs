use crate::check::{Checker, fixes};

declare_rule! {
    /// The toolkit is linked, and its atom has no `:=`.
    ///
    /// Each release of the toolkit has a subslot of its own. With `:=` Portage rebuilds the package when that changes. Without it
    /// the package keeps the old libraries until `emerge @preserved-rebuild`. An atom that names one release is not reported.
    /// `--fix` adds the operator.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="dev-util/nvidia-cuda-toolkit"
    /// RDEPEND="${DEPEND}"
    ///
    /// src_compile() {
    /// 	emake NVCC_CCBIN="$(tc-getCXX)"
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="dev-util/nvidia-cuda-toolkit:="
    /// RDEPEND="${DEPEND}"
    ///
    /// src_compile() {
    /// 	emake NVCC_CCBIN="$(tc-getCXX)"
    /// }
    /// ```
    SLOT_OPERATOR_MISSING = "slot-operator-missing",
    commands: [Lint, Bump],
    inputs: [Ebuild],
    level: Note,
    fixes: true,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    let Some(toolkit) = cx.model.toolkit_without_slot_operator() else { return };
    cx.report(toolkit.place.as_ref(), "the toolkit has no `:=`, so Portage does not rebuild this when it changes")
        .help("end the atom with `:=`")
        .fix(fixes::slot_operator(toolkit));
}
