//! The binaries in a wheel, a tarball or a binary package of Gentoo.

use std::io::{self, Read, Seek, SeekFrom};

use anyhow::{Result, anyhow, bail, ensure};
use tempfile::SpooledTempFile;

use super::Binary;
use crate::files::archive::{self, Format, Kind, for_each_entry};

/// A larger member waits in a temporary file while it is read: ELF keeps its table of sections at the end.
const IN_MEMORY: usize = 4 << 20;
/// A gpkg may hold an image that holds a wheel.
const DEEPEST: usize = 3;
const MOST_BINARIES: usize = 100_000;

const PACKAGES: [&str; 2] = [".whl", ".xpak"];
const UNOPENED: [&str; 6] = [".rpm", ".7z", ".tar.br", ".tar.lz", ".tar.lz4", ".tar.lzo"];

/// A file of an archive that is a binary, or may hide one.
pub struct Member {
    /// Through each archive that it is in, as in `image.tar.xz/image/usr/bin/saxpy`.
    pub name: String,
    pub binary: Result<Binary>,
}

struct Reader {
    with_content: bool,
    /// How many more bytes may be unpacked.
    allowance: u64,
    members: Vec<Member>,
}

/// Among other files, only its name marks an archive: compressed manuals are not worth opening.
pub fn has_name_of_archive(name: &str) -> bool {
    Format::split(name).is_some() || PACKAGES.iter().chain(&UNOPENED).any(|ending| name.ends_with(ending))
}

/// `None` if the file is no archive.
pub fn members(mut file: impl Read + Seek, name: &str, with_content: bool) -> Result<Option<Vec<Member>>> {
    let allowance = archive::most_unpacked(file.seek(SeekFrom::End(0))?);
    let mut reader = Reader { with_content, allowance, members: Vec::new() };
    let Some(format) = format_of(&mut file, name)? else { return Ok(None) };
    reader.open(file, format, "", 1)?;
    Ok(Some(reader.members))
}

impl Reader {
    fn open(&mut self, mut file: impl Read + Seek, format: Format, folder: &str, depth: usize) -> Result<()> {
        let length = length_without_xpak(&mut file)?;
        file.rewind()?;
        let (mut is_gpkg, mut has_image) = (false, false);
        let visit = |name: &str, kind, content: &mut dyn Read| {
            is_gpkg |= name.ends_with("/gpkg-1");
            has_image |= name.contains("/image.tar");
            match kind {
                Kind::File => self.visit(format!("{folder}{}", name.trim_start_matches("./")), content, depth),
                _ => Ok(()),
            }
        };
        // The decoders repeat each cause in the one above it.
        for_each_entry(file.take(length), format, visit)
            .map_err(|error| anyhow!("the archive cannot be read to its end: {}", error.root_cause()))?;
        ensure!(has_image || !is_gpkg, "the package is cut short before its image");
        Ok(())
    }

    /// Only a fault of the archive itself is an error. That of a member is kept with it.
    fn visit(&mut self, name: String, content: &mut dyn Read, depth: usize) -> io::Result<()> {
        let mut start = Vec::new();
        content.take(8).read_to_end(&mut start)?;
        let is_binary = Binary::starts_with_magic(&start);
        if !is_binary && !has_name_of_archive(&name) {
            return Ok(());
        }
        if self.members.len() >= MOST_BINARIES {
            return Err(io::Error::other(format!("it holds more than {MOST_BINARIES} binaries")));
        }
        let file = self.spooled(start.chain(content))?;
        let binary = match is_binary {
            true => Binary::read(file, self.with_content),
            false => self.open_inner(file, &name, depth).map(|()| None),
        };
        self.members.extend(binary.transpose().map(|binary| Member { name, binary }));
        Ok(())
    }

    fn open_inner(&mut self, mut file: SpooledTempFile, name: &str, depth: usize) -> Result<()> {
        let Some(format) = format_of(&mut file, name)? else { return Ok(()) };
        ensure!(depth < DEEPEST, "it is an archive inside {DEEPEST} others, and is not opened");
        self.open(file, format, &format!("{name}/"), depth + 1)
    }

    fn spooled(&mut self, content: impl Read) -> io::Result<SpooledTempFile> {
        let mut file = SpooledTempFile::new(IN_MEMORY);
        let mut content = io::BufReader::with_capacity(1 << 18, content.take(self.allowance + 1));
        let size = io::copy(&mut content, &mut file)?;
        self.allowance = self.allowance.checked_sub(size).ok_or_else(archive::bomb)?;
        Ok(file)
    }
}

fn format_of(file: &mut (impl Read + Seek), name: &str) -> Result<Option<Format>> {
    const TAR_MAGIC: std::ops::Range<usize> = 257..262;
    let mut start = Vec::new();
    file.rewind()?;
    file.take(TAR_MAGIC.end as u64).read_to_end(&mut start)?;
    let format = match start[..] {
        [] if has_name_of_archive(name) => bail!("it is empty"),
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Format::Zip),
        _ if start.get(TAR_MAGIC) == Some(b"ustar") => Some(Format::Tar),
        _ => Format::of_stream(&start),
    };
    if format.is_none() && has_name_of_archive(name) {
        bail!("it is neither zip nor tar, plain or with gzip, bzip2, xz or zstd; unpack it first");
    }
    Ok(format)
}

/// An xpak is a tarball, then Portage's metadata, the length of that, and `STOP`.
fn length_without_xpak(file: &mut (impl Read + Seek)) -> io::Result<u64> {
    let (length, mut end) = (file.seek(SeekFrom::End(0))?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(16)))?;
    file.read_to_end(&mut end)?;
    let metadata = end.strip_prefix(b"XPAKSTOP").and_then(|rest| rest.strip_suffix(b"STOP")?.try_into().ok());
    Ok(metadata.map_or(length, |bytes| length.saturating_sub(u64::from(u32::from_be_bytes(bytes)) + 8)))
}
