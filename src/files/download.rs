//! Downloads an archive. It gets its name only once it is whole and has the right hash.

use std::{
    env, fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use ureq::{
    Agent,
    tls::{RootCerts, TlsConfig},
};

use super::archive::{Format, Measurement, Sha256, for_each_entry};
use crate::base::text::printable;

const MOST_GIBIBYTES: u64 = 2;
const SILENCE: Duration = Duration::from_secs(30);

/// What a recipe says of an archive's content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expected {
    Anything,
    File(Sha256),
    /// Nix's hash of what it unpacks to.
    Tree(Sha256),
    /// A Manifest's, in hexadecimal.
    Sha512(String),
}

pub fn cache_folder() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("cudapack"))
}

/// Where an address is kept when no folder is named. Many archives are called v1.0.tar.gz, so each has its own.
pub fn cached(url: &str, format: Format) -> Option<PathBuf> {
    Some(cache_folder()?.join(Sha256::of(url.as_bytes()).short() + format.extension()))
}

/// The same, for a download that has to go somewhere.
pub fn cache_for(url: &str, format: Format) -> Result<PathBuf> {
    cached(url, format).context("there is no folder for downloads; set HOME or XDG_CACHE_HOME")
}

pub fn download(url: &str, format: Format, to: &Path, expected: &Expected, progress: &ProgressBar) -> Result<()> {
    download_checked(url, to, |path| expected.check(path, format), progress)
}

/// Of any file.
pub fn download_checked(
    url: &str,
    to: &Path,
    check: impl Fn(&Path) -> Result<()>,
    progress: &ProgressBar,
) -> Result<()> {
    let save = || {
        let (mut body, length) = request(url)?;
        let folder = to.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // It has no name, so not even a kill leaves it behind.
        let mut draft = tempfile::tempfile_in(folder)?;
        progress.reset();
        progress.set_message(printable(url));
        progress.set_length(length.unwrap_or(0));
        let size = io::copy(&mut progress.wrap_read(body.by_ref().take((MOST_GIBIBYTES << 30) + 1)), &mut draft)?;
        check_size(size)?;
        let mut named =
            tempfile::Builder::new().prefix(".cudapack-draft-").permissions(readable()).tempfile_in(folder)?;
        io::Seek::rewind(&mut draft)?;
        io::copy(&mut draft, &mut named)?;
        check(named.path())?;
        named.persist(to)?;
        anyhow::Ok(())
    };
    let saved = save();
    progress.finish_and_clear();
    saved.with_context(|| format!("cannot download {url}"))
}

fn readable() -> fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o666)
}

#[expect(deprecated, reason = "the other provider is a large C library, and what is fetched is public")]
fn request(url: &str) -> Result<(impl Read + use<>, Option<u64>)> {
    ensure!(url.starts_with("https://") || url.starts_with("http://"), "only http and https are fetched");
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let settings = Agent::config_builder()
        .user_agent(concat!("cudapack/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build())
        .https_only(url.starts_with("https://"))
        .http_status_as_error(false)
        .timeout_resolve(Some(SILENCE))
        .timeout_connect(Some(SILENCE))
        .timeout_per_read(Some(SILENCE));
    let response = Agent::from(settings.build()).get(url).call()?;
    if response.status() != 200 {
        bail!("the server answered {}", response.status());
    }
    let length = response.body().content_length();
    check_size(length.unwrap_or(0))?;
    Ok((response.into_body().into_reader(), length))
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(bytes <= MOST_GIBIBYTES << 30, "it is larger than {MOST_GIBIBYTES} GiB");
    Ok(())
}

impl Expected {
    pub fn check(&self, path: &Path, format: Format) -> Result<()> {
        let no_archive = || format!("it is no {} archive", format.extension());
        let measured = || Measurement::of(path, format).with_context(no_archive);
        let (found, expected) = match self {
            // A server that states no length may stop anywhere, and some answer with a page of HTML.
            Self::Anything => {
                return for_each_entry(fs::File::open(path)?, format, |_, _, _| Ok(())).with_context(no_archive);
            }
            Self::File(hash) => (Sha256::of_file(path)?.to_string(), hash.to_string()),
            Self::Tree(hash) => (measured()?.tree_hash(path, format)?.to_string(), hash.to_string()),
            Self::Sha512(hash) => (measured()?.sha512, hash.clone()),
        };
        ensure!(found == expected, "it has the hash {found}, and not {expected}");
        Ok(())
    }
}
