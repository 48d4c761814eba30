//! Adds a new version's files to its package's Manifest.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context as _, Result, bail, ensure};

use super::draft::Draft;
use crate::{
    base::{
        invalid::{Invalid, listed},
        text,
    },
    edit::bump::{Bump, Context},
    files::{archive::Digests, tree::Labels},
    model::patches::distfiles,
    report::{Rule, Severity},
};

pub struct Manifest {
    /// What follows each entry's kind and name.
    entries: BTreeMap<(String, String), String>,
    hashes: Vec<String>,
}

impl Manifest {
    pub fn beside(ebuild: &Path, labels: &Labels) -> Result<Self> {
        let path = ebuild.with_file_name("Manifest");
        let text = if path.exists() { text::decode(&text::read_bytes(&path)?) } else { String::new() };
        let mut entries = BTreeMap::new();
        for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
            let [kind @ ("DIST" | "EBUILD" | "AUX" | "MISC"), name, rest] =
                line.trim().splitn(3, ' ').collect::<Vec<_>>()[..]
            else {
                bail!("line {number} of {} is no entry of an unsigned Manifest", labels.of(&path));
            };
            entries.insert((kind.into(), name.into()), rest.into());
        }
        Ok(Self { entries, hashes: hashes_of_repository(ebuild) })
    }

    /// Every download of the new ebuild that it lacks has to be at hand.
    pub fn add_downloads(&mut self, old: &Draft, new: &Draft, bump: &mut Bump, cx: &Context) -> Result<()> {
        let [had, wanted] = [old, new].map(|own| own.recipe().ebuild().map(distfiles).unwrap_or_default());
        let is_incomplete = wanted.is_empty() || wanted.iter().any(|(address, _)| address.known().is_none());
        if is_incomplete {
            let what = Invalid::new("not all of SRC_URI is known, so the Manifest may lack some of it");
            let help = "run `pkgdev manifest`, or name the masters' eclasses with --gentoo";
            bump.say(Rule::SOURCE_HASH_MISSING, Severity::Warning, &new.recipe().place, what.help(help));
        }
        let mut missing = Vec::new();
        for (address, name) in wanted.iter().filter_map(|(address, name)| Some((address.known()?, name))) {
            let addresses = |all: &[(&crate::lang::Word, String)]| -> Vec<_> {
                all.iter().filter(|(_, own)| own == name).map(|(word, _)| word.known()).collect()
            };
            let before = addresses(&had);
            ensure!(
                before.is_empty() || before == addresses(&wanted),
                "both versions would save their download as {name}; give it a name with `-> ${{P}}...` first"
            );
            if self.entries.contains_key(&("DIST".into(), name.clone())) {
                continue;
            }
            match cx.sources.any_distfile(name, &address)? {
                Some(path) => self.add(
                    "DIST",
                    name,
                    &Digests::of(fs::File::open(&path)?).context(format!("cannot read {name}"))?,
                )?,
                // Of one that the old version has too, the Manifest is out of date already.
                None if !before.is_empty() => {}
                None => missing.push(format!("{name} ({address})")),
            }
        }
        missing.retain(|own| self.entries.keys().all(|(_, name)| !own.starts_with(&format!("{name} "))));
        ensure!(
            missing.is_empty(),
            "the new version needs {}; pass --fetch, or a --distdir that has it",
            listed(missing, "and")
        );
        Ok(())
    }

    /// A Manifest that is not thin lists the package's own files too.
    pub fn save(mut self, ebuild: &Path, bump: &mut Bump) -> Result<()> {
        let labels = Labels::from_folder(ebuild.parent().unwrap_or(ebuild));
        let is_thick = self.entries.keys().any(|(kind, _)| kind != "DIST");
        for (path, bytes) in bump.changes.written().filter(|_| is_thick) {
            let name = labels.of(&path);
            let (kind, name) = name.strip_prefix("files/").map_or(("EBUILD", name.as_str()), |inner| ("AUX", inner));
            self.add(kind, name, &Digests::of(&bytes[..])?)?;
        }
        let text: String = self.entries.iter().map(|((kind, name), rest)| format!("{kind} {name} {rest}\n")).collect();
        if !text.is_empty() {
            bump.changes.write(&ebuild.with_file_name("Manifest"), text.into_bytes());
        }
        Ok(())
    }

    fn add(&mut self, kind: &str, name: &str, digests: &Digests) -> Result<()> {
        let mut rest = digests.size.to_string();
        for hash in &self.hashes {
            let value = match hash.as_str() {
                "BLAKE2B" => &digests.blake2b,
                "SHA512" => &digests.sha512,
                "SHA256" => &digests.sha256.hex(),
                _ => bail!("layout.conf asks for {hash} in Manifests; only BLAKE2B, SHA256 and SHA512 are made"),
            };
            rest += &format!(" {hash} {value}");
        }
        self.entries.insert((kind.into(), name.into()), rest);
        Ok(())
    }
}

fn hashes_of_repository(ebuild: &Path) -> Vec<String> {
    let layout = ebuild.ancestors().nth(3).and_then(|root| text::read(&root.join("metadata/layout.conf")).ok());
    let value = |line: &str| Some(line.strip_prefix("manifest-hashes")?.trim_start().strip_prefix('=')?.to_uppercase());
    let named = layout.unwrap_or_default().lines().find_map(value).unwrap_or("BLAKE2B SHA512".into());
    let mut hashes: Vec<String> = named.split_whitespace().map(Into::into).collect();
    hashes.sort();
    hashes
}
