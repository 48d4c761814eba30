//! Holds what the code uses against what the toolkit and the GPUs have.

use super::{Source, Targets, reading::Code};
use crate::{
    facts::{
        Need, Releases,
        api::{Entry, Kind},
        cuda::{Arch, CudaVersion, GpuCode},
    },
    lang::{
        Place,
        build::{Build, Compilation, Language, Setup, TOOLKIT, UNKNOWN, absolute, in_source},
        c::{Argument, Certainty, Form, Include, Receiver, Seen, Use},
    },
    report::{Unknown, Why},
};

/// Something that does not compile.
#[derive(Debug, Clone)]
pub struct Break {
    /// As the code has it.
    pub spelt: String,
    pub lack: Lack,
    pub place: Place,
    pub certainty: Certainty,
}

#[derive(Debug, Clone)]
pub enum Lack {
    /// By its name in the table. Only these toolkits have it.
    Entry { name: &'static str, kind: Kind, releases: Releases },
    /// It needs `since`, and is compiled for `arch`.
    TooOldGpu { since: Arch, arch: Arch },
    /// It is not there from `gone` on, and is compiled for `arch`.
    TooNewGpu { gone: Arch, arch: Arch },
    /// This header of CCCL is included under a standard that only these toolkits take.
    Standard { header: String, releases: Releases },
}

/// One compilation's findings, as they are made.
struct Judge<'j> {
    source: &'j Source<'j>,
    seen: &'j Seen,
    compilation: &'j Compilation,
    toolkit: CudaVersion,
    build: &'j Build,
}

impl Break {
    pub fn is_sure(&self) -> bool {
        self.certainty == Certainty::Sure
    }

    /// The toolkits that would mend it.
    pub fn mended_by(&self) -> Option<Releases> {
        match self.lack {
            Lack::Entry { releases, .. } | Lack::Standard { releases, .. } => Some(releases),
            Lack::TooOldGpu { .. } | Lack::TooNewGpu { .. } => None,
        }
    }
}

impl Source<'_> {
    pub(super) fn judge(&self, seen: &Seen, compilation: &Compilation, build: &Build, setup: &Setup, code: &mut Code) {
        let host = Judge { source: self, seen, compilation, toolkit: setup.toolkit.version, build };
        let mut breaks: Vec<Break> = host.of_toolkit().chain(host.standard()).collect();
        for arch in self.device_passes(seen, compilation, setup, code.asked) {
            let own = seen.tests_arch.then(|| self.preprocessor.walk(compilation, build, host.toolkit, Some(arch)));
            let device = Judge { seen: own.as_ref().unwrap_or(seen), ..host };
            breaks.extend(device.seen.uses.iter().filter_map(|used| device.intrinsic(used, arch)));
            breaks.extend(own.iter().flat_map(|_| device.of_toolkit()));
        }
        let (untold, told): (Vec<Break>, _) = breaks.into_iter().partition(|one| one.certainty == Certainty::Untold);
        code.unknown.extend(
            untold.iter().map(|one| {
                Unknown::new(one.place.location(), format!("whether `{}` compiles", one.spelt), Why::Tested)
            }),
        );
        code.breaks.extend(told);
    }

    /// The lowest and the highest architecture.
    fn device_passes(
        &self,
        seen: &Seen,
        compilation: &Compilation,
        setup: &Setup,
        asked: Option<&GpuCode>,
    ) -> Vec<Arch> {
        if compilation.language != Language::Cuda || !seen.tests_arch && seen.uses.is_empty() {
            return Vec::new();
        }
        let targets = Targets::of(compilation, &setup.toolkit, self.facts);
        // A list that the toolkit lacks has to give way to the user's.
        let own = targets.code().filter(|code| code.archs().all(|arch| setup.toolkit.compiles(arch)));
        let archs: Vec<Arch> = own.or(asked).into_iter().flat_map(|code| code.archs()).collect();
        let mut ends: Vec<Arch> = [archs.first(), archs.last()].into_iter().flatten().copied().collect();
        ends.dedup();
        ends
    }
}

impl Judge<'_> {
    /// Whether the build may take a library with one of these names from elsewhere than the toolkit.
    fn may_bring(&self, names: &[&str]) -> bool {
        let Self { source, seen, compilation, build, .. } = self;
        let names_it = |text: &str| {
            text.to_lowercase().split(|c: char| !c.is_ascii_alphabetic()).any(|word| names.contains(&word))
        };
        let is_missing = |folder: &str| {
            in_source(&absolute(&compilation.folder, folder)).is_none_or(|path| !source.tree.is_folder(path))
        };
        let fetches = |step: &&Place| {
            step.source().split('(').next().is_some_and(|command| command.to_lowercase().contains("cpm"))
        };
        let downloads =
            build.downloads.iter().map(|download| &download.place).chain(build.steps.iter().filter(fetches));
        names.iter().any(|name| seen.own.contains(*name))
            || downloads.map(Place::source).any(names_it)
            || compilation
                .values("-I")
                .any(|folder| names_it(folder) && !folder.starts_with(TOOLKIT) && is_missing(folder))
    }

    fn may_bring_cccl(&self) -> bool {
        self.may_bring(&Vec::from_iter(self.source.facts.advice.cccl_parts.iter().map(|part| part.name.as_str())))
    }

    fn of_toolkit(&self) -> impl Iterator<Item = Break> {
        let uses = self.seen.uses.iter().filter(|used| !self.seen.own.contains(&used.mention.word));
        uses.filter_map(|used| self.name(used).or_else(|| self.call(used)))
            .chain(self.seen.includes.iter().filter_map(|own| self.header(own)))
    }

    fn entries(&self, word: &str, kind: Kind) -> impl Iterator<Item = &Entry> + Clone {
        self.source.facts.api().entries(word).iter().filter(move |entry| entry.kind == kind)
    }

    /// The one of a thing's entries that is nearest to the toolkit, unless the toolkit has it.
    fn lacked<'e>(&self, entries: impl Iterator<Item = &'e Entry> + Clone) -> Option<&'e Entry> {
        let is_there = entries.clone().any(|entry| entry.releases.contains(self.toolkit));
        entries.max_by_key(|entry| entry.releases.until).filter(|_| !is_there)
    }

    fn header(&self, include: &Include) -> Option<Break> {
        let entry = self.lacked(self.entries(&include.name, Kind::Header))?;
        let api = self.source.facts.api();
        let inner =
            self.compilation.values("-I").filter_map(|folder| folder.trim_end_matches('/').rsplit_once("/include/"));
        let mut elsewhere = inner.filter_map(|(_, folder)| api.header(&format!("{folder}/{}", include.name)));
        if elsewhere.any(|other| other.releases.contains(self.toolkit)) {
            return None;
        }
        let package = entry.detail.trim_start_matches("cuda-").trim_start_matches("lib");
        let ending = format!("/{}", include.name);
        let is_cccl = self.source.facts.advice.is_cccl_header(&include.name);
        let may_be_own = is_cccl && self.may_bring_cccl()
            || self.may_bring(&[package])
            || self.source.tree.paths().any(|path| path.ends_with(&ending));
        let certainty = if may_be_own { Certainty::Untold } else { include.certainty };
        Some(Break { spelt: include.name.clone(), lack: lack(entry), place: include.place.clone(), certainty })
    }

    fn name(&self, used: &Use) -> Option<Break> {
        let word = &used.mention.word;
        let (entry, spelt, doubt) = match &used.mention.form {
            Form::Member(receiver) => {
                let entry = self.lacked(self.entries(word, Kind::Field))?;
                (entry, word.clone(), self.is_of_type(receiver, entry.owner()?)?)
            }
            Form::Scoped(scope) => {
                let entry =
                    self.lacked(self.entries(word, Kind::Scoped).filter(|entry| entry.owner() == Some(scope)))?;
                (entry, entry.name.into(), if self.may_bring_cccl() { Certainty::Untold } else { Certainty::Sure })
            }
            Form::Template => (self.lacked(self.entries(word, Kind::Template))?, word.clone(), self.is_texture(used)?),
            Form::Plain | Form::Call(_) => {
                (self.lacked(self.entries(word, Kind::Name))?, word.clone(), Certainty::Sure)
            }
            Form::MacroArgument => (self.lacked(self.entries(word, Kind::Name))?, word.clone(), Certainty::Untold),
            Form::Declaration | Form::Namespace => return None,
        };
        Some(broken(used, spelt, lack(entry), doubt))
    }

    /// `None` if it is of another.
    fn is_of_type(&self, receiver: &Receiver, owner: &str) -> Option<Certainty> {
        let declares = |name: &str| {
            let is_declaration = |rest: &str| {
                rest.trim_start_matches([' ', '\t', '*', '&']).split(|c: char| !c.is_alphanumeric() && c != '_').next()
                    == Some(name)
            };
            self.seen.files.iter().any(|file| file.text.split(owner).skip(1).any(is_declaration))
        };
        match receiver {
            Receiver::Typed(own) => (own == owner).then_some(Certainty::Sure),
            Receiver::Named(name) if declares(name) => Some(Certainty::Doubtful),
            Receiver::Named(_) | Receiver::Other => Some(Certainty::Untold),
        }
    }

    /// `texture` and `surface` are plain words too, as in `texture < count`.
    fn is_texture(&self, used: &Use) -> Option<Certainty> {
        let (text, span) = (&used.place.file.text, &used.place.span);
        let (_, line) = used.place.file.line_at(span.start);
        let starts_declaration = text[line.start..span.start]
            .split_whitespace()
            .all(|word| ["static", "extern", "__device__", "typedef"].contains(&word));
        (starts_declaration && self.compilation.language == Language::Cuda).then_some(Certainty::Sure)
    }

    /// A function that the toolkit has, in a form that only others take.
    fn call(&self, used: &Use) -> Option<Break> {
        let Form::Call(arguments) = &used.mention.form else { return None };
        let forms = self.entries(&used.mention.word, Kind::Signature);
        let (current, other): (Vec<&Entry>, Vec<&Entry>) = forms.partition(|form| form.releases.contains(self.toolkit));
        let (Some(arguments), false) = (arguments, current.is_empty()) else { return None };
        let fits =
            |form: &&&Entry| form.takes(arguments.len()) && !form.parameters().zip(arguments).any(is_number_for_struct);
        let entry = other
            .iter()
            .filter(fits)
            .max_by_key(|form| form.releases.until)
            .filter(|_| !current.iter().any(|form| fits(&form)))?;
        Some(broken(used, used.mention.word.clone(), lack(entry), Certainty::Sure))
    }

    fn intrinsic(&self, used: &Use, arch: Arch) -> Option<Break> {
        let word = &used.mention.word;
        let (_, intrinsic) =
            self.source.facts.advice.intrinsics().find(|(name, own)| name == word && !own.is_in(arch))?;
        if !matches!(used.mention.form, Form::Call(_) | Form::Namespace) || self.seen.own.contains(word) {
            return None;
        }
        let (lack, doubt) = match intrinsic.gone {
            // The name is still declared. ptxas refuses it, and sees only what a kernel calls.
            Some(gone) => (
                Lack::TooNewGpu { gone, arch },
                match (used.mention.is_in_kernel, used.mention.is_deferred) {
                    (true, _) => Certainty::Sure,
                    (false, false) if used.place.file.path.ends_with(".cu") => Certainty::Doubtful,
                    // A library of device functions has many that nothing calls.
                    (false, _) => Certainty::Untold,
                },
            ),
            None => (Lack::TooOldGpu { since: intrinsic.since?, arch }, Certainty::Sure),
        };
        Some(broken(used, word.clone(), lack, doubt))
    }

    fn standard(&self) -> Option<Break> {
        let year = self.compilation.standard()?;
        let support = self.source.facts.compat(Need::CcclStandard(&format!("c++{year:02}")));
        let releases = support.releases().filter(|releases| !releases.contains(self.toolkit))?;
        let is_cccl = |own: &&Include| self.source.facts.advice.is_cccl_header(&own.name);
        let include = self.seen.includes.iter().filter(is_cccl).min_by_key(|own| own.certainty)?;
        let is_waived = self.compilation.values("-D").any(|name| name.contains("IGNORE_DEPRECATED"));
        let may_be_overridden = self.compilation.flags.last().is_some_and(|flag| flag.starts_with(UNKNOWN));
        let certainty =
            if self.may_bring_cccl() || is_waived || may_be_overridden { Certainty::Untold } else { include.certainty };
        let stated = |step: &str| step.to_lowercase().contains("std") || step.contains("STANDARD");
        let year = year.to_string();
        let place =
            self.build.written(|step| step.find(&year).filter(|_| stated(step)).map(|start| start..start + year.len()));
        let lack = Lack::Standard { header: include.name.clone(), releases };
        Some(Break {
            spelt: format!("C++{year}"),
            lack,
            place: place.unwrap_or(self.compilation.place.clone()),
            certainty,
        })
    }
}

fn broken(used: &Use, spelt: String, lack: Lack, doubt: Certainty) -> Break {
    let if_used = if used.mention.is_deferred { Certainty::Doubtful } else { Certainty::Sure };
    Break { spelt, lack, place: used.place.clone(), certainty: used.certainty.max(doubt).max(if_used) }
}

fn lack(entry: &Entry) -> Lack {
    Lack::Entry { name: entry.name, kind: entry.kind, releases: entry.releases }
}

/// The one change of type that the text can settle.
fn is_number_for_struct((parameter, argument): (&str, &Argument)) -> bool {
    *argument == Argument::Integer && parameter.to_ascii_lowercase().ends_with("memlocation")
}
