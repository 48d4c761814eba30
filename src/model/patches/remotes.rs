//! Where a recipe's source archives can be downloaded, and the hashes that it has for them.

use super::{Series, ebuild::distfiles};
use crate::{
    files::{
        archive::{Format, Sha256},
        download::Expected,
        tree::Tree,
    },
    lang::{Download, Ebuild, Word},
};

#[derive(Debug, Clone)]
pub struct Remote {
    /// Its name in a folder of downloads.
    pub name: String,
    pub url: String,
    pub format: Format,
    pub expected: Expected,
}

impl Series {
    /// An ebuild's hashes are in its Manifest, which is read only now.
    pub fn remotes(&self, tree: &Tree) -> Vec<Remote> {
        let manifest = tree.read(&self.recipe.with_file_name("Manifest")).unwrap_or_default();
        let manifest = String::from_utf8_lossy(&manifest);
        self.remotes.iter().map(|remote| remote.clone().with_hash_from(&manifest)).collect()
    }
}

impl Remote {
    /// `None` unless it is an archive at an address of the web.
    pub fn new(name: String, url: String, expected: Expected) -> Option<Self> {
        let is_on_web = url.starts_with("https://") || url.starts_with("http://");
        let (_, format) = Format::split(&name).filter(|_| is_on_web && !name.contains('/'))?;
        Some(Self { name, url, format, expected })
    }

    /// Those under a USE flag too: a patch may be for any of them.
    pub(super) fn of_ebuild(ebuild: &Ebuild) -> Vec<Self> {
        let remote = |(url, name): (&Word, String)| Self::new(name, url.known()?, Expected::Anything);
        distfiles(ebuild).into_iter().filter_map(remote).collect()
    }

    fn with_hash_from(self, manifest: &str) -> Self {
        let line = manifest.lines().find(|line| line.split(' ').take(2).eq(["DIST", &self.name]));
        let hash = line.and_then(|line| line.split_whitespace().skip_while(|word| *word != "SHA512").nth(1));
        Self { expected: hash.map_or(self.expected, |hash| Expected::Sha512(hash.into())), ..self }
    }

    /// `stem` is the package's name with its version.
    pub fn of_fetcher(download: &Download, stem: &str, hash: Option<Sha256>) -> Option<Self> {
        let url = download.github_archive.clone().or_else(|| Some(download.url.known()?.split(' ').next()?.into()))?;
        let (_, format) = Format::split(url.split('?').next()?).filter(|_| !download.is_altered)?;
        let expected = match download.fetcher.as_str() {
            "fetchurl" => Expected::File,
            "fetchFromGitHub" | "fetchzip" | "fetchTarball" => Expected::Tree,
            _ => return None,
        };
        Self::new(format!("{stem}{}", format.extension()), url, hash.map_or(Expected::Anything, expected))
    }
}
