use crate::check::{Checker, lost_atom::report_lost};

declare_rule! {
    /// The build needs one of CUDA's libraries, and the ebuild does not depend on it.
    ///
    /// It is reported where an option asks for a library that NVIDIA ships apart from the toolkit, and where an atom of one
    /// is written in a variable that is misspelt or assigned again.
    ///
    /// In a log it shows as [missing-cuda-library](missing-cuda-library.md).
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// inherit cmake
    /// DEPEND="dev-util/nvidia-cuda-toolkit:="
    ///
    /// src_configure() {
    /// 	local mycmakeargs=( -DUSE_CUDNN=ON )
    /// 	cmake_src_configure
    /// }
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// inherit cmake
    /// DEPEND="dev-util/nvidia-cuda-toolkit:= dev-libs/cudnn:="
    ///
    /// src_configure() {
    /// 	local mycmakeargs=( -DUSE_CUDNN=ON )
    /// 	cmake_src_configure
    /// }
    /// ```
    LIBRARY_DEP_MISSING = "library-dep-missing",
    commands: [Lint, Bump],
    inputs: [Ebuild],
    level: Warning,
    fixes: false,
    checks: [Recipe(check)],
}

fn check(cx: &mut Checker) {
    if cx.recipe.is_partial {
        return;
    }
    if let Some(lost) = cx.model.lost_library() {
        report_lost(cx, lost);
    } else if let Some((switch, library)) = cx.model.library_without_dependency() {
        let atom = library.gentoo.as_deref().unwrap_or_default();
        cx.report(
            switch.place.as_ref(),
            format!("`{}` asks for {}, but nothing depends on it", switch.name, library.title()),
        )
        .help(format!("add `{atom}` to DEPEND and RDEPEND, under the same USE flags"));
    }
}
