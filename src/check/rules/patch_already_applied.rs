declare_rule! {
    /// The sources already have a patch's changes.
    ///
    /// Upstream took it, so drop it: both `eapply` and `patchPhase` fail on it. It needs the sources, from `--distdir` or
    /// `--source`; the example has them in `upstream/`.
    ///
    /// `audit --fix` takes it out of the recipe.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// PATCHES=( "${FILESDIR}"/fix.patch )
    /// ```
    ///
    /// ```diff sci-libs/demo/files/fix.patch
    /// --- a/Makefile
    /// +++ b/Makefile
    /// @@ -1 +1 @@
    /// -CXXFLAGS = -Werror
    /// +CXXFLAGS =
    /// ```
    ///
    /// ```make upstream/Makefile
    /// CXXFLAGS =
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// ```
    ///
    /// ```make upstream/Makefile
    /// CXXFLAGS =
    /// ```
    PATCH_ALREADY_APPLIED = "patch-already-applied",
    commands: [Generate, Audit],
    inputs: [Patch, Sources],
    level: Error,
    fixes: true,
}
