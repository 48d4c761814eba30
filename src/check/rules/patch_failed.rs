declare_rule! {
    /// A patch does not apply to the sources.
    ///
    /// The finding points at the first line of the hunk that differs, and says what the file has there. It needs the sources,
    /// from `--distdir` or `--source`; the example has them in `upstream/`.
    ///
    /// `generate` warns in the same way of a patch or a substitution of the spec, when it has the source in hand.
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
    /// CXXFLAGS = -O2 -Werror
    /// ```
    ///
    /// ## Good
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
    /// -CXXFLAGS = -O2 -Werror
    /// +CXXFLAGS = -O2
    /// ```
    ///
    /// ```make upstream/Makefile
    /// CXXFLAGS = -O2 -Werror
    /// ```
    PATCH_FAILED = "patch-failed",
    commands: [Generate, Audit, Bump, Diagnose],
    inputs: [Patch, Sources, Log],
    level: Error,
    fixes: false,
}
