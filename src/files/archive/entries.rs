//! Streams what an archive holds. Nothing is written to disk.

use std::{
    cell::Cell,
    io::{self, BufRead, BufReader, Read, Seek},
};

use anyhow::Result;
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

use super::Format;

/// An archive may unpack to this much, and to [`MOST_RATIO`] times its own size beyond that.
const ALWAYS_ALLOWED: u64 = 128 << 20;
const MOST_RATIO: u64 = 100;
/// `xz -9` needs 64 MiB to unpack. A header could ask for gigabytes.
const XZ_KIBIBYTES: u32 = 260 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link(String),
    /// A hard link, a device or a pipe.
    Other,
}

/// Calls `visit` with each entry's name, its kind and its content.
pub fn for_each_entry(
    file: impl Read + Seek,
    format: Format,
    mut visit: impl FnMut(&str, Kind, &mut dyn Read) -> io::Result<()>,
) -> Result<()> {
    if format == Format::Zip {
        let mut zip = zip::ZipArchive::new(BufReader::new(file))?;
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index)?;
            let kind = match (entry.is_dir(), entry.is_symlink()) {
                (true, _) => Kind::Folder,
                (_, true) => Kind::Link(io::read_to_string(entry.by_ref().take(4096))?),
                _ => Kind::File,
            };
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            visit(&name, kind, &mut entry)?;
        }
        return Ok(());
    }
    let (packed, unpacked) = (Cell::new(0), Cell::new(0));
    let input = BufReader::new(Metered { inner: file, count: &packed, limit: || u64::MAX });
    let limit = || most_unpacked(packed.get());
    let mut tar = tar::Archive::new(Metered { inner: decompressed(input, format), count: &unpacked, limit });
    for entry in tar.entries()? {
        let mut entry = entry?;
        let kind = match entry.header().entry_type() {
            kind if kind.is_pax_global_extensions() => continue,
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => {
                Kind::Link(String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned())
            }
            _ => Kind::Other,
        };
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        visit(&name, kind, &mut entry)?;
    }
    // Only the stream's own end shows that it is whole.
    io::copy(&mut tar.into_inner(), &mut io::sink())?;
    Ok(())
}

pub fn most_unpacked(packed: u64) -> u64 {
    ALWAYS_ALLOWED + MOST_RATIO * packed
}

pub fn bomb() -> io::Error {
    io::Error::other(format!("it unpacks to more than {MOST_RATIO} times its size, as a decompression bomb does"))
}

/// The stream inside a compressed one.
pub fn decompressed<'a>(input: impl BufRead + 'a, format: Format) -> Box<dyn Read + 'a> {
    match format {
        Format::Tar | Format::Zip => Box::new(input),
        Format::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        Format::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(input, true, XZ_KIBIBYTES)),
        Format::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        Format::Zstd => Box::new(Frames::Between(input)),
    }
}

/// xz's forerunner has no magic number, so only a file's name tells it.
pub fn from_lzma(input: impl Read) -> io::Result<impl Read> {
    lzma_rust2::LzmaReader::new_mem_limit(input, XZ_KIBIBYTES, None)
}

/// A zstd stream may have several frames, and the decoder reads one.
enum Frames<R: Read> {
    Between(R),
    Inside(Box<StreamingDecoder<R, FrameDecoder>>),
    Ended,
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Self::Inside(frame) = self
                && let count @ 1.. = frame.read(buffer)?
            {
                return Ok(count);
            }
            match std::mem::replace(self, Self::Ended) {
                Self::Inside(frame) => *self = Self::Between(frame.into_inner()),
                Self::Between(mut input) => {
                    if !input.fill_buf()?.is_empty() {
                        *self = Self::Inside(Box::new(StreamingDecoder::new(input).map_err(io::Error::other)?));
                    }
                }
                Self::Ended => return Ok(0),
            }
        }
    }
}

struct Metered<'a, R, L> {
    inner: R,
    count: &'a Cell<u64>,
    limit: L,
}

impl<R: Read, L: Fn() -> u64> Read for Metered<'_, R, L> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.count.set(self.count.get() + count as u64);
        match self.count.get() > (self.limit)() {
            true => Err(bomb()),
            false => Ok(count),
        }
    }
}
