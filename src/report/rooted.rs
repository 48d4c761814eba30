//! Paths as code hosts want them: from the repository's root, wherever the command was run.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::Finding;

/// A path outside any repository stays as it is.
pub fn from_repository_root(findings: &[Finding]) -> Vec<Finding> {
    let own = env::current_dir().ok().and_then(|folder| Some(root_above(&folder)?.to_owned()));
    let rooted = |path: &str| {
        let path = resolved(Path::new(path))?;
        // A submodule's file is named from the repository that the command runs in.
        let root = own.as_deref().filter(|root| path.starts_with(root)).or_else(|| root_above(&path))?;
        Some(path.strip_prefix(root).ok()?.to_str()?.to_owned()).filter(|path| !path.is_empty())
    };
    let mut findings = findings.to_vec();
    for path in findings.iter_mut().filter_map(|finding| finding.location.path.as_mut()) {
        if let Some(from_root) = rooted(path) {
            *path = from_root;
        }
    }
    findings
}

fn root_above(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// Without `..` and links among its folders. The file itself may be a link, and may not be there.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
    Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?))
}
