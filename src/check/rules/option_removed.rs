declare_rule! {
    /// The recipe passes an option that the old release had, and the new one has not.
    ///
    /// CMake and make go on without a word, so the build may lose CUDA or a feature. An option counts as gone when no
    /// build file of the new source names it. Those that the build tool itself reads are not reported.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// SRC_URI="https://example.org/${P}.tar.gz"
    ///
    /// src_configure() {
    /// 	cmake -DWITH_GPU=ON
    /// }
    /// ```
    ///
    /// ```cmake demo-1.0/CMakeLists.txt
    /// option(WITH_GPU "Use CUDA" OFF)
    /// ```
    ///
    /// ```cmake demo-2.0/CMakeLists.txt
    /// option(DEMO_WITH_GPU "Use CUDA" OFF)
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// SRC_URI="https://example.org/${P}.tar.gz"
    ///
    /// src_configure() {
    /// 	cmake -DDEMO_WITH_GPU=ON
    /// }
    /// ```
    ///
    /// ```cmake demo-2.0/CMakeLists.txt
    /// option(DEMO_WITH_GPU "Use CUDA" OFF)
    /// ```
    OPTION_REMOVED = "option-removed",
    commands: [Bump],
    inputs: [Spec, Ebuild, Derivation, Sources],
    level: Warning,
    fixes: false,
}
