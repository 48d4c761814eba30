declare_rule! {
    /// A patch or a patch set starts or stops with the toolkit that you want to move to.
    ///
    /// That is mostly meant. One that starts has never been built with, and one that stops may have done more than its
    /// condition says.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="dev-util/nvidia-cuda-toolkit:="
    ///
    /// src_prepare() {
    /// 	has_version "<dev-util/nvidia-cuda-toolkit-13" && eapply "${FILESDIR}"/paths.patch
    /// 	default
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="dev-util/nvidia-cuda-toolkit:="
    /// PATCHES=( "${FILESDIR}"/paths.patch )
    /// ```
    PATCH_SWITCHED = "patch-switched",
    commands: [Bump],
    inputs: [Spec, Ebuild, Derivation],
    level: Note,
    fixes: false,
}
