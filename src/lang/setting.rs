//! The named values that a recipe hands to its build.

use std::sync::LazyLock;

use regex::Regex;

use super::{Condition, Cut, Place, Stage, Text, Word};

#[derive(Debug, Clone)]
pub struct Setting {
    pub name: String,
    pub value: Text,
    pub via: Via,
    pub when: Condition,
    pub place: Option<Place>,
    pub stage: Stage,
    pub cut: Option<Cut>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    /// `-DNAME=value`, or `--name=value`
    Option,
    /// `NAME=value`, as make takes it
    Argument,
    Environment,
    /// A variable or an attribute that no child process sees.
    Unexported,
    /// nixpkgs' configuration, or a package's argument.
    Config,
}

/// Variables whose words become a build tool's arguments.
const ARGUMENT_LISTS: &[&str] = &[
    "CMAKE_ARGS",
    "EXTRA_ECONF",
    "EXTRA_EMAKE",
    "MYCMAKEARGS",
    "MYMESONARGS",
    "SKBUILD_CMAKE_ARGS",
    "cmakeFlags",
    "makeFlags",
];

impl Setting {
    /// What an argument sets, if anything. `--enable-x` and its like are `x=yes` or `x=no`.
    pub fn from_argument(word: &Word, stage: Stage) -> Vec<Self> {
        let pieces = word.text.pieces();
        if pieces.first().is_some_and(|first| !first.when.is_always()) {
            let alternatives = word.text.alternatives().unwrap_or_default().into_iter();
            let each = |(when, text)| Self::from_argument(&Word { text, ..word.clone() }.under(&when), stage);
            return alternatives.flat_map(each).collect();
        }
        if !pieces.first().is_some_and(|first| first.text.starts_with('-'))
            && !pieces.iter().any(|own| own.text.contains('='))
        {
            return Vec::new();
        }
        let fixed = pieces.iter().take_while(|piece| piece.is_known() && piece.when.is_always());
        let head: String = fixed.map(|piece| &*piece.text).collect();
        let setting = |name: &str, value: Text, via| Self {
            name: name.into(),
            value,
            via,
            when: word.when.clone(),
            place: word.place.clone(),
            stage,
            cut: word.cut.clone(),
        };
        for (verb, answer) in [("--enable-", "yes"), ("--with-", "yes"), ("--disable-", "no"), ("--without-", "no")] {
            if let Some(name) = head.strip_prefix(verb).filter(|name| !name.contains('=')) {
                return vec![setting(name, answer.into(), Via::Option)];
            }
        }
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"^(-D ?|(?:-C ?|--config-settings?[= ])?cmake\.define\.|--)?([A-Za-z_][A-Za-z0-9_-]*)(?::[A-Z]+)?\+?=",
            )
            .expect("the pattern is valid")
        });
        let Some(found) = head.contains('=').then(|| NAME.captures(&head)).flatten() else { return Vec::new() };
        let via = if found.get(1).is_some() { Via::Option } else { Via::Argument };
        vec![setting(&found[2], word.text.slice(found[0].len()..word.text.len()), via)]
    }

    /// Of the lists of GPUs on one command line, CMake keeps the last.
    pub fn in_force(line: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut line: Vec<Self> = line.into_iter().collect();
        let mut later = Condition::Never;
        let is_list = |own: &&mut Self| own.name == "CMAKE_CUDA_ARCHITECTURES" && own.via == Via::Option;
        for list in line.iter_mut().rev().filter(is_list) {
            (list.when, later) = (list.when.and_not(&later), later.or(&list.when.certainly()));
        }
        line.retain(|own| later.is_never() || !own.when.is_never());
        line
    }

    /// This, and the settings inside it if it is a list of arguments.
    pub fn with_nested(self) -> Vec<Self> {
        let mut all = Vec::new();
        if ARGUMENT_LISTS.contains(&self.name.as_str()) {
            let words = Word::split(&self.value).into_iter().map(|word| word.under(&self.when));
            all.extend(words.flat_map(|word| Self::from_argument(&word, self.stage)));
        }
        all.push(self);
        all
    }

    pub fn reaches_build(&self) -> bool {
        self.via != Via::Unexported && self.stage.affects_build()
    }

    /// Where to point at its value.
    pub fn value_place(&self) -> Option<&Place> {
        self.place.as_ref().or(self.value.place())
    }
}
