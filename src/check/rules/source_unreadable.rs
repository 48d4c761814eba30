declare_rule! {
    /// A source archive cannot be unpacked, so its patches were not tried.
    ///
    /// It is truncated or damaged, holds a path that leads out of its folder, or is past the [limits](../limits.md).
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// SRC_URI="https://example.org/${P}.tar.gz"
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
    /// ```html distfiles/demo-1.0.tar.gz
    /// <h1>404 Not Found</h1>
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// SRC_URI="https://example.org/${P}.tar.gz"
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
    /// CXXFLAGS = -Werror
    /// ```
    SOURCE_UNREADABLE = "source-unreadable",
    commands: [Inspect, Generate, Audit, Bump],
    inputs: [Patch, Sources],
    level: Warning,
    fixes: false,
}
