//! The name of a patch that is written beside the one that an older release keeps.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

use crate::files::tree::file_name;

/// `PACKAGE-VERSION-SUBJECT.patch`, with a revision if that is taken.
pub fn for_release(patch: &Path, package: &str, version: &str, is_free: impl Fn(&Path) -> bool) -> PathBuf {
    let name = file_name(patch);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, "patch"));
    let subject = subject(stem, package);
    let named = |revision: String| patch.with_file_name(format!("{package}-{version}{revision}{subject}.{extension}"));
    let revisions = (1..1000).map(|revision| named(format!("-r{revision}")));
    [named(String::new())].into_iter().chain(revisions).find(|path| is_free(path)).unwrap_or_else(|| patch.into())
}

/// With the mark before it.
fn subject(stem: &str, package: &str) -> String {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^-v?[0-9]+(\.[0-9]+)+[a-z]?(_(alpha|beta|pre|rc|p)[0-9]*)*(-r[0-9]+)?")
            .expect("the pattern is valid")
    });
    let rest = stem.strip_prefix(package).filter(|rest| rest.is_empty() || rest.starts_with(['-', '_']));
    VERSION.replace(&rest.map_or(format!("-{stem}"), Into::into), "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_takes_the_place_of_an_older_one() {
        for (old, new) in [
            ("demo-1.0-r1-fix.patch", "demo-2.0-fix.patch"),
            ("demo-fix.diff", "demo-2.0-fix.diff"),
            ("0001-fix.patch", "demo-2.0-0001-fix.patch"),
            ("1.0_rc1-fix.patch", "demo-2.0-fix.patch"),
            ("demon.patch", "demo-2.0-demon.patch"),
            ("demo-2.0-taken.patch", "demo-2.0-r1-taken.patch"),
        ] {
            assert_eq!(for_release(old.as_ref(), "demo", "2.0", |path| path != Path::new(old)), Path::new(new));
        }
    }
}
