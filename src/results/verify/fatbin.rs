//! The container in which nvcc keeps the GPU code of one source file.
//!
//! NVIDIA does not document it. The layout is measured with nvcc 12.8 and 13.0, and a test compares it with cuobjdump.

use std::{io::Read, ops::Range, sync::LazyLock};

use anyhow::{Context, Result, anyhow, ensure};
use object::ReadRef;
use regex::bytes::Regex;

use crate::{
    facts::cuda::{Arch, Coverage, CudaVersion, GpuCode, Gpus, Variant},
    files::archive::{self, Format},
};

pub const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
const HEADER: u64 = 16;
const ENTRY_HEADER: u64 = 64;
/// The fatbins, entries and stretches of padding in one file.
const MOST_PARTS: usize = 200_000;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SPECIFIC: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[strum(to_string = "cubin")]
    Cubin,
    #[strum(to_string = "PTX")]
    Ptx,
    /// What `-dlto` leaves for the device linker.
    #[strum(to_string = "LTO IR")]
    Lto,
}

/// The code for one architecture.
#[derive(Debug)]
pub struct Image {
    pub kind: Kind,
    pub arch: Arch,
    /// As stored, with its header.
    pub bytes: u64,
    /// The major and minor version of its instruction set.
    version: (u16, u16),
    payload: Range<u64>,
    packing: Packing,
}

#[derive(Debug)]
enum Packing {
    Plain,
    Lz4 { unpacked: u64 },
    Zstd,
}

#[derive(Debug, Default)]
pub struct Fatbin {
    /// The object that holds it, in a static library.
    pub member: Option<String>,
    pub images: Vec<Image>,
    pub content: Content,
    /// Where it starts in its file.
    pub offset: u64,
    /// Whether it is in a program or a shared library, which no linker will see again.
    pub is_final: bool,
    /// What it was device-linked from. The driver links those anew for a GPU that it has no cubin for.
    pub sources: Vec<GpuCode>,
}

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub enum Content {
    #[default]
    Unknown,
    /// No function at all, as in the stub that nvcc adds when it links.
    Empty,
    /// The name of one of its functions.
    Function(String),
}

impl Image {
    /// A cubin that is a file of its own.
    pub fn bare(arch: Arch, payload: Range<u64>) -> Self {
        let bytes = payload.end - payload.start;
        Self { kind: Kind::Cubin, arch, bytes, version: (0, 0), payload, packing: Packing::Plain }
    }

    /// The first toolkit that writes its version of PTX. A driver compiles none newer than its own toolkit's.
    pub fn ptx_toolkit(&self) -> Option<CudaVersion> {
        match self.version {
            _ if self.kind != Kind::Ptx => None,
            (8, minor @ 6..=8) => Some(CudaVersion::new(12, minor + 1)),
            (major @ 7..=9, minor) => Some(CudaVersion::new(major + 4, minor)),
            _ => None,
        }
    }

    pub fn coverage(&self, gpu: Arch, gpus: &Gpus) -> Coverage {
        let mut code = GpuCode::default();
        self.add_to(&mut code);
        code.coverage(gpu, gpus)
    }

    fn add_to(&self, code: &mut GpuCode) {
        code.add(self.arch, self.kind == Kind::Cubin, self.kind != Kind::Cubin);
    }

    /// Up to `most` bytes from the start of its code.
    fn head<'a>(&self, data: impl ReadRef<'a>, most: u64) -> Option<Vec<u8>> {
        const LARGEST_PACKED: u64 = 16 << 20;
        let stored =
            |most: u64| data.read_bytes_at(self.payload.start, most.min(self.payload.end - self.payload.start));
        let mut head = Vec::new();
        match self.packing {
            Packing::Plain => head.extend(stored(most).ok()?),
            Packing::Lz4 { unpacked } if unpacked <= LARGEST_PACKED => {
                head = lz4_flex::decompress(stored(LARGEST_PACKED).ok()?, usize::try_from(unpacked).ok()?).ok()?;
            }
            Packing::Lz4 { .. } => return None,
            Packing::Zstd => {
                archive::decompressed(stored(LARGEST_PACKED).ok()?, Format::Zstd)
                    .take(most)
                    .read_to_end(&mut head)
                    .ok()?;
            }
        }
        Some(head)
    }
}

impl Fatbin {
    /// A linker can still make LTO IR into code for a later GPU. The driver cannot.
    pub fn usable(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().filter(|image| !(self.is_final && image.kind == Kind::Lto))
    }

    pub fn code(&self) -> GpuCode {
        let mut code = GpuCode::default();
        self.usable().for_each(|image| image.add_to(&mut code));
        code
    }

    pub fn coverage(&self, gpu: Arch, gpus: &Gpus) -> Coverage {
        let relinked = self.sources.iter().map(|source| source.coverage(gpu, gpus).max(Coverage::Ptx)).max();
        self.code().coverage(gpu, gpus).min(relinked.unwrap_or(Coverage::None))
    }

    /// Looks into the smallest image. A cubin has a section for each function, and their names come first.
    pub fn read_content<'a>(&self, data: impl ReadRef<'a>) -> Content {
        const HEAD: u64 = 64 << 10;
        static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?-u)(?:\x00\.text\.|\.entry\s+|\.func\s+(?:\([^)]*\)\s*)?)([\w$]+)").expect("it is valid")
        });
        let readable = || self.images.iter().filter(|image| image.kind != Kind::Lto);
        // A kernel under `#if __CUDA_ARCH__` may be in the largest image alone.
        for image in [readable().min_by_key(|image| image.bytes), readable().max_by_key(|image| image.bytes)] {
            let Some(head) = image.and_then(|image| image.head(data, HEAD)) else { return Content::Unknown };
            match FUNCTION.captures(&head) {
                Some(found) => return Content::Function(String::from_utf8_lossy(&found[1]).into_owned()),
                None if head.len() as u64 >= HEAD => return Content::Unknown,
                None => {}
            }
        }
        Content::Empty
    }
}

/// How many parts of a file have been read. Each costs a system call, and stays in memory.
#[derive(Debug, Default)]
pub struct Parts(usize);

impl Parts {
    fn count(&mut self) -> Result<()> {
        self.0 += 1;
        ensure!(self.0 <= MOST_PARTS, "its GPU code has more than {MOST_PARTS} parts");
        Ok(())
    }
}

/// The fatbins that lie one after another in `range`. Only their headers are read.
pub fn read<'a>(data: impl ReadRef<'a>, range: Range<u64>, parts: &mut Parts) -> Result<Vec<Fatbin>> {
    const PADDING: u64 = 1 << 10;
    let (mut fatbins, mut at) = (Vec::new(), range.start);
    while range.end.saturating_sub(at) >= HEADER {
        parts.count()?;
        let header = Header::read(data, at, HEADER)?;
        if header.0[0] == 0 {
            let padding = Header::read(data, at, PADDING.min(range.end - at))?;
            at += padding.0.iter().take_while(|&&byte| byte == 0).count() as u64;
            continue;
        }
        ensure!(header.0.starts_with(&MAGIC), "there is no fatbin at byte {at}, where one should start");
        let body = within(at + header.number(6..8).max(HEADER), header.number(8..16), &range)
            .with_context(|| format!("the fatbin at byte {at} is cut short"))?;
        let (mut images, mut entry) = (Vec::new(), body.start);
        while entry < body.end {
            let (image, end) = read_entry(data, entry..body.end)
                .with_context(|| format!("the entry at byte {entry} of a fatbin is damaged"))?;
            images.extend(image);
            parts.count()?;
            entry = end;
        }
        fatbins.extend((!images.is_empty()).then(|| Fatbin { images, offset: at, ..Fatbin::default() }));
        at = body.end;
    }
    Ok(fatbins)
}

/// The image, unless it is of a kind that is no GPU code, and where the entry ends.
fn read_entry<'a>(data: impl ReadRef<'a>, range: Range<u64>) -> Option<(Option<Image>, u64)> {
    let header = Header::read(data, range.start, ENTRY_HEADER).ok()?;
    let header_size = Some(header.number(4..8)).filter(|&size| size >= ENTRY_HEADER)?;
    let stored = within(range.start + header_size, header.number(8..16), &range)?;
    let kind = match header.number(0..2) {
        1 => Kind::Ptx,
        2 => Kind::Cubin,
        8 => Kind::Lto,
        _ => return Some((None, stored.end)),
    };
    let has = |flag: u64| header.number(40..48) & flag != 0;
    let variant = match (has(SPECIFIC), has(FAMILY)) {
        (true, _) => Variant::Specific,
        (_, true) => Variant::Family,
        _ => Variant::Plain,
    };
    let arch = Arch::from_digits(&header.number(28..32).to_string())?.with(variant);
    let packed = || within(stored.start, header.number(16..20), &stored);
    let (packing, payload) = match (has(LZ4), has(ZSTD)) {
        (true, _) => (Packing::Lz4 { unpacked: header.number(56..64) }, packed()?),
        (_, true) => (Packing::Zstd, packed()?),
        _ => (Packing::Plain, stored.clone()),
    };
    let version = (header.number(26..28) as u16, header.number(24..26) as u16);
    Some((Some(Image { kind, arch, bytes: stored.end - range.start, version, payload, packing }), stored.end))
}

fn within(start: u64, size: u64, outer: &Range<u64>) -> Option<Range<u64>> {
    start.checked_add(size).filter(|&end| end <= outer.end).map(|end| start..end)
}

struct Header<'a>(&'a [u8]);

impl<'a> Header<'a> {
    fn read(data: impl ReadRef<'a>, at: u64, size: u64) -> Result<Self> {
        data.read_bytes_at(at, size).map(Self).map_err(|()| anyhow!("it ends inside the fatbin at byte {at}"))
    }

    /// Little-endian, as on every machine that CUDA runs on.
    fn number(&self, field: Range<usize>) -> u64 {
        self.0[field].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}
