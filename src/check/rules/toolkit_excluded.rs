declare_rule! {
    /// The recipe rules out the toolkit that you want to move to.
    ///
    /// A bound in an atom, a `die`, an `assert`, `meta.broken` or a versioned `cudaPackages` does so. Portage then holds the
    /// toolkit back for the whole machine. The other findings of `bump --cuda` show whether the bound is still needed.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="<dev-util/nvidia-cuda-toolkit-13:="
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// DEPEND="<dev-util/nvidia-cuda-toolkit-14:="
    /// ```
    TOOLKIT_EXCLUDED = "toolkit-excluded",
    commands: [Bump],
    inputs: [Ebuild, Derivation, NixFile],
    level: Warning,
    fixes: false,
}
