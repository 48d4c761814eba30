//! The flags that reach nvcc and its host compiler, without the paths that any recipe needs.

use super::Effective;
use crate::{
    facts::{
        Facts,
        cuda::{FlagKind, HostFlag, NvccFlag},
    },
    lang::{Kind, Piece, Place, Text},
    model::{FlagLine, GivenFlag},
    report::Why,
};

const PLUMBING: &[&str] = &[
    "--compiler-bindir",
    "--include-path",
    "--system-include",
    "--library-path",
    "--library",
    "--verbose",
    "--forward-unknown-to-host-compiler",
];

#[derive(Clone)]
pub struct Flag {
    /// The same for every spelling.
    pub meaning: String,
    /// As a spec would have it.
    pub written: String,
    pub is_host: bool,
    pub place: Option<Place>,
    /// Whether `place` holds it and nothing else.
    pub is_alone: bool,
    /// False if it hangs on a switch of its own.
    pub is_certain: bool,
}

#[derive(Default)]
pub struct Flags {
    pub known: Vec<Flag>,
    /// Why there may be more.
    pub more: Option<Why>,
}

impl Flag {
    pub fn host(flag: &str) -> Self {
        Self {
            meaning: format!("host {flag}"),
            written: flag.into(),
            is_host: true,
            place: None,
            is_alone: false,
            is_certain: true,
        }
    }

    /// Several for a wrapped list of host flags, and none for what a spec cannot hold.
    pub fn all_in(flag: &NvccFlag, facts: &Facts) -> Vec<Self> {
        let bare = |value: &str| value.replace(['"', '\'', '\\'], "");
        if let Some(list) = flag.value_of("--compiler-options") {
            let list = bare(&list.replace("\\,", "\0"));
            let words = list.split([',', ' ']).map(|word| word.replace('\0', ","));
            return words
                .filter(|word| word.starts_with('-') && HostFlag::parse(word).is_ok())
                .map(|word| Self::host(&word))
                .collect();
        }
        let is_plumbing = flag.sets_architecture() || PLUMBING.iter().any(|option| flag.is(option));
        let meaning = match &flag.kind {
            _ if is_plumbing || flag.check_spelling(&facts.nvcc_options).is_err() => return Vec::new(),
            FlagKind::Host => return vec![Self::host(&flag.to_string())],
            FlagKind::Option { name, value } => format!("{name} {}", bare(value.as_deref().unwrap_or_default())),
            FlagKind::Unknown => flag.to_string(),
        };
        vec![Self { meaning, is_host: false, ..Self::host(&flag.to_string()) }]
    }
}

impl Effective<'_> {
    pub fn flags(&self) -> Flags {
        let recipe = self.usage.recipe;
        // A command's arguments are also its files and its modes.
        let is_wanted =
            |line: &&FlagLine| self.build.can_meet(&line.when) && !matches!(&*line.setting.name, "nvcc" | "sed");
        let lines: Vec<&FlagLine> = self.usage.flag_lines().iter().filter(is_wanted).collect();
        let more =
            if recipe.is_partial { Some(Why::PartlyRead) } else { recipe.runs(&["nvcc"]).then_some(Why::Computed) };
        let mut flags = Flags { known: Vec::new(), more };
        for line in &lines {
            let is_cut = line.setting.cut.as_ref().is_some_and(|cut| cut.rest.is_some());
            for given in line.flags.iter().take(if is_cut { 1 } else { usize::MAX }) {
                let is_in_all = lines.iter().all(|other| other.flags.iter().any(|own| own.flag == given.flag));
                flags.add(given, is_in_all || self.build.settle(&line.when).is_always(), self.usage.facts);
            }
        }
        flags
    }
}

impl Flags {
    fn add(&mut self, GivenFlag { flag, text }: &GivenFlag, is_certain: bool, facts: &Facts) {
        if flag.kind == FlagKind::Unknown {
            let why = |piece: &Piece| if let Kind::Unknown(why) = piece.kind { Some(why) } else { None };
            self.more = self.more.or_else(|| text.pieces().iter().find_map(why));
        }
        let Some(place) = written_at(text) else { return };
        let each = Flag::all_in(flag, facts);
        let is_alone = each.len() == 1 && place.source() == text.flat();
        self.known.extend(each.into_iter().map(|flag| Flag {
            place: Some(place.clone()),
            is_alone,
            is_certain,
            ..flag
        }));
    }
}

/// What an eclass of the main tree adds is written nowhere in the recipe.
fn written_at(text: &Text) -> Option<Place> {
    let (first, last) = (text.pieces().first()?.place.as_ref()?, text.pieces().last()?.place.as_ref()?);
    let is_one_run = last.is_in(&first.file) && last.span.end.checked_sub(first.span.start) == Some(text.len());
    text.is_known().then(|| if is_one_run { first.with(first.span.start..last.span.end) } else { first.clone() })
}
