declare_rule! {
    /// Portage stops before any build, since a CUDA package that is needed is masked or has no ebuild.
    ///
    /// New toolkits are keyworded for testing only, and old ones are masked before they leave the tree. A licence that is not
    /// accepted is [unfree-licence](unfree-licence.md).
    ///
    /// ## Bad
    ///
    /// ```log
    /// !!! All ebuilds that could satisfy ">=dev-libs/cudnn-9.17" have been masked.
    /// - dev-libs/cudnn-9.17.1.4::gentoo (masked by: ~amd64 keyword)
    /// ```
    ///
    /// ## Good
    ///
    /// ```log
    /// [ebuild  N    ~] dev-libs/cudnn-9.17.1.4::gentoo
    /// >>> Completed installing dev-libs/cudnn-9.17.1.4
    /// ```
    DEPENDENCY_MASKED = "dependency-masked",
    commands: [Diagnose],
    inputs: [Log],
    level: Error,
    fixes: false,
}
