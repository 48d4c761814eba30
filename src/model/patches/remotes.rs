//! Where a recipe's source archives can be downloaded, and the hashes that it has for them.

use std::path::Path;

use super::ebuild::distfiles;
use crate::{
    files::{
        archive::{Format, Sha256},
        download::Expected,
        tree::Tree,
    },
    lang::{Download, Ebuild},
};

#[derive(Debug, Clone)]
pub struct Remote {
    /// Its name in a folder of downloads.
    pub name: String,
    pub url: String,
    pub format: Format,
    pub expected: Expected,
}

impl Remote {
    /// `None` unless it is an archive at an address of the web.
    pub fn new(name: String, url: String, expected: Expected) -> Option<Self> {
        let is_on_web = url.starts_with("https://") || url.starts_with("http://");
        let (_, format) = Format::split(&name).filter(|_| is_on_web && !name.contains('/'))?;
        Some(Self { name, url, format, expected })
    }

    /// Those under a USE flag too: a patch may be for any of them.
    pub(super) fn of_ebuild(path: &Path, ebuild: &Ebuild, tree: &Tree) -> Vec<Self> {
        let manifest =
            String::from_utf8_lossy(&tree.read(&path.with_file_name("Manifest")).unwrap_or_default()).into_owned();
        let hash = |name: &str| {
            let line = manifest.lines().find(|line| line.split(' ').take(2).eq(["DIST", name]))?;
            line.split_whitespace()
                .skip_while(|word| *word != "SHA512")
                .nth(1)
                .map(|hash| Expected::Sha512(hash.into()))
        };
        let remote = |(url, name): (&crate::lang::Word, String)| {
            let expected = hash(&name).unwrap_or(Expected::Anything);
            Self::new(name, url.known()?, expected)
        };
        distfiles(ebuild).into_iter().filter_map(remote).collect()
    }

    /// `stem` is the package's name with its version.
    pub(super) fn of_fetcher(download: &Download, stem: &str, hash: Option<Sha256>) -> Option<Self> {
        let url = download.github_archive.clone().or_else(|| Some(download.url.known()?.split(' ').next()?.into()))?;
        let (_, format) = Format::split(url.split('?').next()?).filter(|_| !download.is_altered)?;
        let expected = match download.fetcher.as_str() {
            "fetchurl" => Expected::File,
            "fetchFromGitHub" | "fetchzip" | "fetchTarball" if format != Format::Zip => Expected::Tree,
            _ => return None,
        };
        Self::new(format!("{stem}{}", format.extension()), url, hash.map_or(Expected::Anything, expected))
    }
}
