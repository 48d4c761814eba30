//! Finds the fatbins and the runpath of an ELF file, a static library or a bare fatbin.

use std::{
    collections::BTreeSet,
    io::{Read, Seek},
    ops::Range,
};

use anyhow::{Context, Result, anyhow, ensure};
use object::{
    Endianness, FileKind, ReadCache, ReadRef, archive,
    elf::{self, FileHeader32, FileHeader64},
    read::{
        archive::ArchiveFile,
        elf::{FileHeader, SectionHeader},
    },
};

use super::{
    fatbin::{self, Fatbin, Image, Parts},
    wrappers::device_linked,
};
use crate::facts::cuda::{Arch, GpuCode, Variant};

#[derive(Debug, Default)]
pub struct Binary {
    pub fatbins: Vec<Fatbin>,
    /// What a program's device-linked fatbins were made from.
    pub relocatable: Vec<Fatbin>,
    pub runpath: Vec<String>,
    pub needed: Vec<String>,
    parts: Parts,
}

impl Binary {
    /// `None` for a file of another kind. Nothing but headers is read, unless `with_content`.
    pub fn read(file: impl Read + Seek, with_content: bool) -> Result<Option<Self>> {
        let (mut cache, mut binary) = (ReadCache::new(file), Self::default());
        let length = cache.len().map_err(|()| anyhow!("its size is unknown"))?;
        match cache.read_bytes_at(0, length.min(8)).unwrap_or_default() {
            start if start == archive::MAGIC => binary.add_archive(&cache, length)?,
            start if start == archive::THIN_MAGIC => anyhow::bail!("a thin archive holds no code; name its objects"),
            start if start.starts_with(&elf::ELFMAG) => binary.add_object(&cache, 0..length)?,
            start if start.starts_with(&fatbin::MAGIC) => {
                binary.fatbins = fatbin::read(&cache, 0..length, &mut binary.parts)?;
                ensure!(!binary.fatbins.is_empty(), "the fatbin is empty or cut short");
            }
            _ => return Ok(None),
        }
        for fatbin in binary.fatbins.iter_mut().filter(|_| with_content) {
            cache.clear();
            fatbin.content = fatbin.read_content(&cache);
        }
        Ok(Some(binary))
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.fatbins.iter().chain(&self.relocatable).flat_map(|fatbin| &fatbin.images)
    }

    /// Whether some bytes are the start of a file that [`Self::read`] reads.
    pub fn starts_with_magic(start: &[u8]) -> bool {
        [&archive::MAGIC[..], &elf::ELFMAG, &fatbin::MAGIC].iter().any(|magic| start.starts_with(magic))
    }

    fn add_archive<R: Read + Seek>(&mut self, cache: &ReadCache<R>, length: u64) -> Result<()> {
        const DAMAGED: &str = "the static library is damaged or cut short";
        for member in ArchiveFile::parse(cache).context(DAMAGED)?.members() {
            let member = member.context(DAMAGED)?;
            let (name, (start, size)) = (String::from_utf8_lossy(member.name()), member.file_range());
            ensure!(name != "debian-binary", "it is a Debian package, which is not opened; unpack it first");
            ensure!(size <= length.saturating_sub(start), "the static library is cut short in {name}");
            if cache.read_bytes_at(start, 4).is_ok_and(|magic| magic == elf::ELFMAG) {
                let first = self.fatbins.len();
                self.add_object(cache, start..start + size).with_context(|| format!("in {name}"))?;
                self.fatbins[first..].iter_mut().for_each(|fatbin| fatbin.member = Some(name.to_string()));
            }
        }
        Ok(())
    }

    fn add_object<R: Read + Seek>(&mut self, cache: &ReadCache<R>, range: Range<u64>) -> Result<()> {
        match FileKind::parse(cache.range(range.start, range.end - range.start)) {
            Ok(FileKind::Elf32) => self.add_elf::<FileHeader32<Endianness>, R>(cache, range),
            _ => self.add_elf::<FileHeader64<Endianness>, R>(cache, range),
        }
    }

    fn add_elf<Elf: FileHeader, R: Read + Seek>(&mut self, cache: &ReadCache<R>, range: Range<u64>) -> Result<()> {
        const DAMAGED: &str = "the ELF file is damaged or cut short";
        let data = cache.range(range.start, range.end - range.start);
        let header = Elf::parse(data).context(DAMAGED)?;
        let endian = header.endian().context(DAMAGED)?;
        let sections = header.sections(endian, data).context(DAMAGED)?;
        ensure!(!sections.is_empty(), "its table of sections is stripped, so GPU code cannot be found");
        let named = |name: &'static [u8]| {
            sections.iter().filter(move |section| sections.section_name(endian, section) == Ok(name))
        };
        if header.e_machine(endian) == elf::EM_CUDA {
            let attributes = named(b".nv.compat").find_map(|section| section.data(endian, data).ok());
            let arch =
                cubin_arch(header.e_ident().abi_version, header.e_flags(endian).0, attributes.unwrap_or_default());
            let image = Image::bare(arch.context("the cubin names no architecture")?, range);
            self.fatbins.push(Fatbin { images: vec![image], ..Fatbin::default() });
            return Ok(());
        }
        let is_final = matches!(header.e_type(endian), elf::ET_EXEC | elf::ET_DYN);
        let mut unread = range.end - range.start;
        let mut fatbins_of = |name| -> Result<Vec<Fatbin>> {
            let mut fatbins = Vec::new();
            for (offset, size) in named(name).filter_map(|section| section.file_range(endian)) {
                ensure!(size <= unread && offset <= range.end - range.start - size, "its GPU code is cut short");
                unread -= size;
                let start = range.start + offset;
                fatbins.extend(fatbin::read(cache, start..start + size, &mut self.parts)?);
            }
            fatbins.iter_mut().for_each(|fatbin| fatbin.is_final = is_final);
            Ok(fatbins)
        };
        let (mut loaded, relocatable) = (fatbins_of(b".nv_fatbin")?, fatbins_of(b"__nv_relfatbin")?);
        if loaded.is_empty() {
            loaded = relocatable;
        } else if is_final && !relocatable.is_empty() {
            let sources: Vec<GpuCode> = distinct_code(&relocatable);
            let linked = device_linked(&sections, endian, data);
            for fatbin in loaded.iter_mut().filter(|fatbin| linked.contains(&(fatbin.offset - range.start))) {
                fatbin.sources.clone_from(&sources);
            }
            self.relocatable.extend(relocatable);
        }
        self.fatbins.extend(loaded);
        let dynamic = sections.dynamic_table(endian, data).context(DAMAGED)?;
        for entry in dynamic.iter() {
            let text = || dynamic.string(entry).map(String::from_utf8_lossy).context(DAMAGED);
            match entry.tag {
                elf::DT_RUNPATH | elf::DT_RPATH => self.runpath.extend(text()?.split(':').map(str::to_owned)),
                elf::DT_NEEDED => self.needed.push(text()?.into_owned()),
                _ => {}
            }
        }
        Ok(())
    }
}

fn distinct_code(fatbins: &[Fatbin]) -> Vec<GpuCode> {
    let codes: BTreeSet<_> = fatbins.iter().map(Fatbin::code).map(|code| (code.cubin, code.ptx)).collect();
    codes.into_iter().map(|(cubin, ptx)| GpuCode { cubin, ptx }).collect()
}

/// As cuobjdump reads it. A bare cubin does not say whether it was built for a family.
fn cubin_arch(abi_version: u8, flags: u32, attributes: &[u8]) -> Option<Arch> {
    const SPECIFIC_ATTRIBUTE: [u8; 4] = [2, 9, 1, 0];
    let (number, is_specific) = match abi_version {
        ..8 => (flags & 0xFF, flags & 0x800 != 0),
        _ => (flags >> 8 & 0xFF, flags & 0x8 != 0 || attributes.starts_with(&SPECIFIC_ATTRIBUTE)),
    };
    Some(Arch::from_digits(&number.to_string())?.with(if is_specific { Variant::Specific } else { Variant::Plain }))
}
