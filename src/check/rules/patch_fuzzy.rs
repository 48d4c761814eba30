declare_rule! {
    /// A patch applies only if some of its context is ignored.
    ///
    /// The code around it has changed, so it may land in the wrong place, and the next release is likely to break it. An offset
    /// alone is not reported. It needs the sources, from `--distdir` or `--source`; the example has them in `upstream/`.
    ///
    /// `audit --fix` writes it again, with each hunk where fuzz puts it. Read that diff.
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
    /// @@ -1,3 +1,3 @@
    ///  CXX = g++
    /// -CXXFLAGS = -Werror
    /// +CXXFLAGS =
    ///  all: demo
    /// ```
    ///
    /// ```make upstream/Makefile
    /// CXX = c++
    /// CXXFLAGS = -Werror
    /// all: demo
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
    /// @@ -1,3 +1,3 @@
    ///  CXX = c++
    /// -CXXFLAGS = -Werror
    /// +CXXFLAGS =
    ///  all: demo
    /// ```
    ///
    /// ```make upstream/Makefile
    /// CXX = c++
    /// CXXFLAGS = -Werror
    /// all: demo
    /// ```
    PATCH_FUZZY = "patch-fuzzy",
    commands: [Audit, Diagnose],
    inputs: [Patch, Sources, Log],
    level: Warning,
    fixes: true,
}
