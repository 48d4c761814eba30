declare_rule! {
    /// `bump` could not carry a patch over to the new release, or not for sure.
    ///
    /// The patch is downloaded, or is applied in a way that is not followed, or comes after a command such as `sed` that
    /// may change its files. The rest of the bump is made, and the patch stays in the recipe. Try it with a real build.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// SRC_URI="https://example.org/${P}.tar.gz"
    /// PATCHES=( "${WORKDIR}"/patchset/shared.patch )
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// SRC_URI="https://example.org/${P}.tar.gz"
    /// ```
    PATCH_NOT_FOLLOWED = "patch-not-followed",
    commands: [Bump],
    inputs: [Spec, Ebuild, Derivation],
    level: Warning,
    fixes: false,
}
