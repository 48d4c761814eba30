//! Source archives: their formats, their digests and the folder that they unpack to.

mod entries;
mod tree_hash;

use std::{
    collections::BTreeMap,
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
    str::FromStr,
};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::Digest;

pub use entries::{Kind, bomb, decompressed, for_each_entry, from_lzma, most_unpacked};

use crate::base::invalid::Invalid;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Tar,
    Gzip,
    Xz,
    Bzip2,
    Zstd,
    Zip,
}

/// The usual extension of each format comes first.
const EXTENSIONS: [(&str, Format); 9] = [
    (".tar", Format::Tar),
    (".tar.gz", Format::Gzip),
    (".tgz", Format::Gzip),
    (".tar.xz", Format::Xz),
    (".txz", Format::Xz),
    (".tar.bz2", Format::Bzip2),
    (".tbz2", Format::Bzip2),
    (".tar.zst", Format::Zstd),
    (".zip", Format::Zip),
];

impl Format {
    /// Splits `saxpy-1.0.tar.gz` into `saxpy-1.0` and its format.
    pub fn split(name: &str) -> Option<(&str, Self)> {
        EXTENSIONS.iter().find_map(|(extension, format)| Some((name.strip_suffix(extension)?, *format)))
    }

    /// The compression of a stream that starts with these bytes.
    pub fn of_stream(start: &[u8]) -> Option<Self> {
        match start {
            [0x1F, 0x8B, ..] => Some(Self::Gzip),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn extension(self) -> &'static str {
        EXTENSIONS.iter().find(|(_, format)| *format == self).map_or("", |(extension, _)| extension)
    }
}

/// The flat SHA-256 of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub struct Sha256([u8; 32]);

impl Sha256 {
    pub fn of(bytes: &[u8]) -> Self {
        Self(sha2::Sha256::digest(bytes).into())
    }

    /// Enough of it to name a thing by.
    pub fn short(self) -> String {
        hex::encode(&self.0[..12])
    }

    pub fn hex(self) -> String {
        hex::encode(self.0)
    }

    /// In the spelling of `other`, if that is a hash too.
    pub fn spelt_like(self, other: &str) -> String {
        let (prefix, digits) = other.strip_prefix("sha256:").map_or(("", other), |digits| ("sha256:", digits));
        match digits.len() {
            64 => format!("{prefix}{}", self.hex()),
            52 => format!("{prefix}{}", nix_base32::to_nix_base32(&self.0)),
            _ => self.to_string(),
        }
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        Self::of_stream(File::open(path)?)
    }

    pub(super) fn of_stream(stream: impl Read) -> io::Result<Self> {
        let mut sha256 = sha2::Sha256::new();
        for_each_chunk(stream, |chunk| sha256.update(chunk))?;
        Ok(Self(sha256.finalize().into()))
    }
}

impl fmt::Display for Sha256 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256-{}", BASE64_STANDARD.encode(self.0))
    }
}

/// Takes what `nix store prefetch-file`, `sha256sum` and `nix-prefetch-url` print.
impl FromStr for Sha256 {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim();
        let digits = text.strip_prefix("sha256-").or(text.strip_prefix("sha256:")).unwrap_or(text);
        let bytes = match digits.len() {
            64 => hex::decode(digits).ok(),
            52 => nix_base32::from_nix_base32(digits),
            _ => BASE64_STANDARD.decode(digits).ok(),
        };
        bytes.and_then(|bytes| bytes.try_into().ok()).map(Self).ok_or_else(|| {
            Invalid::new(format!("`{text}` is not a SHA-256 hash"))
                .help("paste what `sha256sum` or `nix store prefetch-file` prints, or leave it out and pass --distdir")
        })
    }
}

/// All that the two distributions need to know of an archive.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measurement {
    pub size: u64,
    pub sha256: Sha256,
    pub blake2b: String,
    pub sha512: String,
    /// Empty if the archive has no single top folder.
    pub directory: String,
    #[serde(flatten)]
    pub contents: Contents,
}

/// What only some recipes need to know of the files in an archive or a checkout.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contents {
    /// Nix's hash of the unpacked tree.
    pub tree: Option<Sha256>,
    /// A crate's, as an SPDX expression.
    pub license: Option<String>,
    /// The folder of each crate that is taken from it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub crates: BTreeMap<String, String>,
    /// The text of a Cargo.lock, by its path.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
}

/// Of any file.
pub struct Digests {
    pub size: u64,
    pub sha256: Sha256,
    pub blake2b: String,
    pub sha512: String,
}

impl Digests {
    pub fn of(stream: impl Read) -> io::Result<Self> {
        let (mut sha256, mut sha512, mut blake2b) =
            (sha2::Sha256::new(), sha2::Sha512::new(), blake2::Blake2b512::new());
        let mut size = 0;
        for_each_chunk(stream, |chunk| {
            sha256.update(chunk);
            sha512.update(chunk);
            blake2b.update(chunk);
            size += chunk.len() as u64;
        })?;
        let (blake2b, sha512) = (hex::encode(blake2b.finalize()), hex::encode(sha512.finalize()));
        Ok(Self { size, sha256: Sha256(sha256.finalize().into()), blake2b, sha512 })
    }
}

impl Measurement {
    pub fn of(path: &Path, format: Format) -> Result<Self> {
        let (digests, directory) = rayon::join(|| Digests::of(File::open(path)?), || top_folder(path, format));
        let Digests { size, sha256, blake2b, sha512 } = digests?;
        Ok(Self { size, sha256, blake2b, sha512, directory: directory?, contents: Contents::default() })
    }
}

fn for_each_chunk(stream: impl Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(1 << 16, stream);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        visit(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(())
}

fn top_folder(path: &Path, format: Format) -> Result<String> {
    let (mut top, mut is_single) = (None::<String>, true);
    for_each_entry(File::open(path)?, format, |name, kind, _| {
        let mut parts = name.split('/').filter(|part| !matches!(*part, "" | "."));
        if let Some(first) = parts.next() {
            is_single &=
                (kind == Kind::Folder || parts.next().is_some()) && top.get_or_insert_with(|| first.into()) == first;
        }
        Ok(())
    })?;
    Ok(top.filter(|_| is_single).unwrap_or_default())
}
