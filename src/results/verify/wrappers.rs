//! The records through which a program hands its fatbins to the CUDA runtime. The toolkit's `fatbinary_section.h` has
//! their layout.

use std::collections::BTreeSet;

use object::{
    ReadRef,
    read::elf::{FileHeader, Rela, SectionHeader, SectionTable},
};

const RECORD: usize = 24;
/// The magic number, and the version that marks a device link's result.
const LINKED: [u8; 8] = [0xB1, 0x43, 0x62, 0x46, 2, 0, 0, 0];
const POINTER: usize = LINKED.len();

/// Where in a program or a shared library those fatbins start that were linked from relocatable code.
pub fn device_linked<'a, Elf: FileHeader, R: ReadRef<'a>>(
    sections: &SectionTable<'a, Elf, R>,
    endian: Elf::Endian,
    data: R,
) -> BTreeSet<u64> {
    let section = |name: &[u8]| sections.section_by_name(endian, name).map(|(_, section)| section);
    let (Some(wrappers), Some(fatbins)) = (section(b".nvFatBinSegment"), section(b".nv_fatbin")) else {
        return BTreeSet::new();
    };
    let (mut addresses, mut unfilled) = (Vec::new(), BTreeSet::new());
    let records = wrappers.data(endian, data).unwrap_or_default().chunks_exact(RECORD).enumerate();
    for (index, record) in records.filter(|(_, record)| record.starts_with(&LINKED)) {
        match record[POINTER..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)) {
            0 => _ = unfilled.insert(wrappers.sh_addr(endian).into().wrapping_add((index * RECORD + POINTER) as u64)),
            address => addresses.push(address),
        }
    }
    // lld leaves such a pointer to the loader.
    let table = section(b".rela.dyn").filter(|_| !unfilled.is_empty());
    let relocations = table.and_then(|table| table.data_as_array::<Elf::Rela, _>(endian, data).ok());
    let filling = relocations.into_iter().flatten().filter(|entry| unfilled.contains(&entry.r_offset(endian).into()));
    addresses.extend(filling.map(|entry| entry.r_addend(endian).into().cast_unsigned()));

    let (start, offset): (u64, u64) = (fatbins.sh_addr(endian).into(), fatbins.sh_offset(endian).into());
    addresses.into_iter().filter_map(|address| address.checked_sub(start)?.checked_add(offset)).collect()
}
