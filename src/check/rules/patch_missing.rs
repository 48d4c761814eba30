use std::path::Path;

use crate::{
    base::invalid::nearest,
    check::PatchChecker,
    facts::distro::Target,
    files::tree::{Tree, file_name},
    model::patches::{Series, Step, is_near_miss},
    patch::is_named_like_patch,
    report::Severity,
};

declare_rule! {
    /// A recipe names a patch that is not there.
    ///
    /// The commonest cause is a version bump that leaves `${P}-fix.patch` behind; the finding names the near miss. A patch that
    /// is on disk but not tracked by git counts as missing, if the recipe is tracked. It is a warning if only a test at build
    /// time leads to it, and then a note for a glob or in an eclass. A folder that is absent, or is a link to nowhere, gets one
    /// finding for all its patches.
    ///
    /// ## Bad
    ///
    /// ```bash
    /// EAPI=8
    /// PATCHES=( "${FILESDIR}"/${P}-fix.patch )
    /// ```
    ///
    /// ```diff sci-libs/demo/files/demo-0.9-fix.patch
    /// --- a/Makefile
    /// +++ b/Makefile
    /// @@ -1 +1 @@
    /// -CXXFLAGS = -Werror
    /// +CXXFLAGS =
    /// ```
    ///
    /// ## Good
    ///
    /// ```bash
    /// EAPI=8
    /// PATCHES=( "${FILESDIR}"/${PN}-0.9-fix.patch )
    /// ```
    ///
    /// ```diff sci-libs/demo/files/demo-0.9-fix.patch
    /// --- a/Makefile
    /// +++ b/Makefile
    /// @@ -1 +1 @@
    /// -CXXFLAGS = -Werror
    /// +CXXFLAGS =
    /// ```
    PATCH_MISSING = "patch-missing",
    commands: [Audit],
    inputs: [Spec, Ebuild, Derivation, NixFile],
    level: Error,
    fixes: false,
    checks: [Series(check)],
}

/// For one recipe. Each compares a name with all the others.
const MOST_SUGGESTIONS: usize = 10;

fn check(cx: &mut PatchChecker, series: &Series) {
    let (tree, mut missing) = (cx.reader.tree, 0);
    if is_put_aside(series, tree) {
        cx.in_file(
            &series.recipe,
            "Portage reads no ebuild outside its package's folder, so its patches were not looked for".into(),
        )
        .level(Severity::Note)
        .help("move it there, or leave it out with `exclude` under `[lint]`");
        return;
    }
    if let Some((first, count)) = all_without_folder(series, tree) {
        cx.at_step(series, first, format!("there is no files/ folder, so all {count} of its patches are missing"))
            .help("add the folder");
        return;
    }
    for (step, path) in series.allowed_files() {
        let name = || file_name(path);
        if tree.is_file(path) {
            untracked(cx, series, step, path);
        } else if tree.is_folder(path) {
            cx.at_step(series, step, format!("the folder `{}` holds no *.patch or *.diff", name()));
        } else if let Some((link, target)) = tree.broken_link_above(path) {
            cx.in_file(
                link,
                format!("it is a link to `{}`, which is not here, so its patches were not read", target.display()),
            )
            .level(Severity::Warning)
            .help("copy the patches into the overlay, or check it where the link leads somewhere");
        } else if let Some(folder) = lacking_tree(path, series, tree) {
            let label = cx.reader.labels.of(folder);
            cx.in_file(&series.recipe, format!("it takes patches from `{label}`, which is empty or not here"))
                .level(Severity::Warning)
                .help("if that is a submodule, check it out; otherwise copy the patches into the repository");
        } else {
            missing += 1;
            let others = if missing > MOST_SUGGESTIONS { Vec::new() } else { neighbours(path, series, tree) };
            absent(cx, series, step, path, &others);
        }
    }
}

/// As in an `old/` folder, where no files/ has come with it.
fn is_put_aside(series: &Series, tree: &Tree) -> bool {
    let is_in_repository = |folder: &Path| tree.is_folder(&folder.join("profiles"));
    series.is_of_ebuild()
        && !tree.is_folder(&series.recipe.with_file_name("files"))
        && series.files().next().is_some()
        && series.recipe.ancestors().position(is_in_repository).is_some_and(|depth| depth != 3)
}

/// The first of an ebuild's patches and their number, if it has several and no folder for them.
fn all_without_folder<'s>(series: &'s Series, tree: &Tree) -> Option<(&'s Step, usize)> {
    let folder = series.recipe.with_file_name("files");
    if !series.is_of_ebuild() || tree.is_folder(&folder) || folder.is_symlink() {
        return None;
    }
    let steps: Vec<&Step> =
        series.allowed_files().map(|(step, _)| step).filter(|step| !step.when.is_doubtful()).collect();
    (steps.len() > 2).then(|| (steps[0], steps.len()))
}

/// The top of another tree that a Nix file reaches into, if all of that is absent.
fn lacking_tree<'p>(patch: &'p Path, series: &Series, tree: &Tree) -> Option<&'p Path> {
    if series.target != Target::Nix {
        return None;
    }
    let top = patch.ancestors().skip(1).take_while(|folder| tree.children(folder).is_empty()).last()?;
    (Some(top) != patch.parent()).then_some(top)
}

fn untracked(cx: &mut PatchChecker, series: &Series, step: &Step, path: &Path) {
    match cx.contents.is_untracked(path, &series.recipe, cx.reader.tree) {
        Ok(false) => {}
        Ok(true) => {
            cx.at_step(series, step, format!("`{}` is not tracked by git, so nobody else has it", file_name(path)))
                .help("`git add` it");
        }
        Err((repository, reason)) => {
            cx.in_file(&repository, format!("whether git tracks the patches was not checked: {reason}"))
                .level(Severity::Note);
        }
    }
}

fn absent(cx: &mut PatchChecker, series: &Series, step: &Step, path: &Path, others: &[String]) {
    let wanted = from_recipe(path, series);
    let bumped = others.iter().rfind(|other| is_near_miss(other, &wanted));
    let help = match bumped {
        Some(_) => "name that one, or copy it".into(),
        None => nearest(&wanted, others.iter().map(String::as_str))
            .map_or("add it, or drop it from the recipe".into(), |other| format!("did you mean `{other}`?")),
    };
    let is_in_eclass = step.place.as_ref().is_some_and(|place| place.file.path.ends_with(".eclass"));
    let for_recipe = if is_in_eclass { format!(" for {}", file_name(&series.recipe)) } else { String::new() };
    let near_miss = bumped.map(|other| format!(", but there is `{other}`")).unwrap_or_default();
    // An unknown test may be one that looks for the patch.
    let level = match step.when.is_doubtful() {
        // An eclass has branches for all of its ebuilds.
        true if is_in_eclass || wanted.contains(['*', '?']) => Severity::Note,
        true => Severity::Warning,
        false => Severity::Error,
    };
    cx.at_step(series, step, format!("there is no `{wanted}`{for_recipe}{near_miss}")).level(level).help(help);
}

/// The patches that may have been meant.
fn neighbours(path: &Path, series: &Series, tree: &Tree) -> Vec<String> {
    let files = match series.recipe.parent() {
        Some(home) if series.target == Target::Gentoo && path.starts_with(home) => {
            tree.files(&home.join("files")).unwrap_or_default()
        }
        _ => tree.children(path.parent().unwrap_or(path)),
    };
    let patches = files.iter().filter(|other| is_named_like_patch(other) && *other != path);
    patches.map(|other| from_recipe(other, series)).collect()
}

fn from_recipe(path: &Path, series: &Series) -> String {
    let mut homes = series.recipe.ancestors().skip(1).enumerate();
    let way = homes
        .find_map(|(ups, folder)| Some(format!("{}{}", "../".repeat(ups), path.strip_prefix(folder).ok()?.display())));
    way.unwrap_or_else(|| path.display().to_string())
}
