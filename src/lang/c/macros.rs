//! What is defined at one point of a compilation, and what a condition comes to there.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    Certainty,
    expression::{Term, Value, evaluate},
    token::{Token, tokens},
};
use crate::{
    facts::{
        Facts,
        cuda::{Arch, CudaVersion},
    },
    lang::build::UNKNOWN,
};

const DEEPEST_EXPANSION: usize = 16;
/// For one condition.
const MOST_TERMS: usize = 2000;

#[derive(Debug, Clone)]
pub enum Definition {
    Is(Arc<Macro>),
    Absent,
    Unknown(Certainty),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Macro {
    pub parameters: Option<Vec<String>>,
    pub body: String,
}

#[derive(Clone)]
pub struct Macros<'a> {
    facts: &'a Facts,
    /// The compiler's and the command line's.
    given: Arc<HashMap<String, Definition>>,
    own: HashMap<Arc<str>, Definition>,
    /// Whether a header that could define anything was out of sight.
    pub has_missed_a_header: bool,
    /// Those of CUDA's libraries that a header was included of.
    libraries: Vec<&'a str>,
}

/// A condition with its macros replaced, so far.
struct Expansion<'m> {
    terms: Vec<Term<'m>>,
    steps: usize,
}

impl Definition {
    pub fn of(body: impl ToString) -> Self {
        Self::Is(Arc::new(Macro { parameters: None, body: body.to_string() }))
    }

    /// What `-D` defines.
    pub fn of_flag(value: &str) -> (String, Self) {
        let (name, body) = value.split_once('=').unwrap_or((value, "1"));
        (name.into(), Self::of(body))
    }
}

/// The versions in the toolkit's headers. Code that tests one is taken to have included its header.
pub fn of_toolkit(version: CudaVersion, facts: &Facts) -> Vec<(String, Definition)> {
    let number = u32::from(version.major) * 1000 + u32::from(version.minor) * 10;
    let mut numbers =
        ["CUDA_VERSION", "CUDART_VERSION", "__CUDART_API_VERSION"].map(|name| (name.into(), number)).to_vec();
    if let Some((major, minor)) = facts.advice.cccl(version) {
        for part in facts.advice.cccl_parts.iter().filter(|part| part.since <= (major, minor)) {
            let whole = major.saturating_mul(part.scale).saturating_add(minor.saturating_mul(part.scale / 1000));
            let named = |(middle, number)| (format!("{}{middle}_VERSION", part.name.to_uppercase()), number);
            numbers.extend([("", whole), ("_MAJOR", major), ("_MINOR", minor)].map(named));
        }
    }
    numbers.into_iter().map(|(name, number)| (name, Definition::of(number))).collect()
}

/// What nvcc defines in a pass for the host, or for one architecture.
pub fn of_nvcc(version: CudaVersion, is_cuda: bool, arch: Option<Arch>) -> Vec<(String, Definition)> {
    let always = [("__NVCC__", 1), ("__CUDACC_VER_MAJOR__", version.major), ("__CUDACC_VER_MINOR__", version.minor)];
    let always = always.into_iter().chain(is_cuda.then_some(("__CUDACC__", 1)));
    let of_device = arch.map(|arch| ("__CUDA_ARCH__".into(), Definition::of(format!("{}0", arch.plain()))));
    always.map(|(name, number)| (name.into(), Definition::of(number))).chain(of_device).collect()
}

impl<'a> Macros<'a> {
    pub fn new(facts: &'a Facts, given: HashMap<String, Definition>) -> Self {
        Self { facts, given: given.into(), own: HashMap::default(), has_missed_a_header: false, libraries: Vec::new() }
    }

    /// `header` is in small letters, and not the project's.
    pub fn note_library(&mut self, header: &str) {
        self.libraries.extend(self.library_in(header).filter(|library| !self.libraries.contains(library)));
    }

    fn library_in(&self, name: &str) -> Option<&'a str> {
        let mut words = self.facts.libraries.iter().flat_map(|library| library.words());
        words.find(|word| name.starts_with(word.as_str())).map(String::as_str)
    }

    /// NVIDIA's helper_cuda.h, which many projects carry, asks for each library by the guard of its header.
    fn library_guarded_by(&self, name: &str) -> Option<&'a str> {
        let name = name.trim_matches('_');
        let is_guard = name.ends_with("_H") || name.ends_with("API");
        is_guard.then(|| self.library_in(&name.trim_start_matches("NV_").to_ascii_lowercase()))?
    }

    /// A directive that may not be reached leaves the name unknown.
    pub fn set(&mut self, name: &Arc<str>, definition: Definition, certainty: Certainty) {
        self.own.insert(
            name.clone(),
            if certainty == Certainty::Sure { definition } else { Definition::Unknown(certainty) },
        );
    }

    /// Whether the project or its flags have, or may have, a macro of this name.
    pub fn may_hide(&self, name: &str) -> bool {
        self.stated(name).is_some_and(|definition| !matches!(definition, Definition::Absent))
    }

    pub fn is_stated(&self, name: &str) -> bool {
        self.stated(name).is_some()
    }

    fn stated(&self, name: &str) -> Option<&Definition> {
        self.own.get(name).or_else(|| self.given.get(name))
    }

    /// Of a name that neither the flags nor the files that were read say anything about.
    fn presumed(&self, name: &str) -> Result<bool, Certainty> {
        if let Some(library) = self.library_guarded_by(name) {
            return Ok(self.libraries.contains(&library));
        }
        let is_version = name.split('_').any(|part| ["VERSION", "VER", "MAJOR", "MINOR"].contains(&part));
        match self.facts.advice.is_predefined(name) {
            Some(is_defined) => Ok(is_defined),
            None if is_version => Err(Certainty::Untold),
            // A library's own macro tells one of its releases from another.
            None if !self.facts.api().entries(name).is_empty() => Err(Certainty::Untold),
            None if name.starts_with('_') || self.has_missed_a_header => Err(Certainty::Doubtful),
            None => Ok(false),
        }
    }

    pub fn is_defined(&self, name: &str) -> Value {
        match self.stated(name) {
            Some(Definition::Is(_)) => Ok(1),
            Some(Definition::Absent) => Ok(0),
            Some(Definition::Unknown(certainty)) => Err(*certainty),
            None => self.presumed(name).map(i64::from),
        }
    }

    pub fn test(&self, condition: &str) -> Value {
        let mut expansion = Expansion { terms: Vec::new(), steps: 0 };
        self.expand(&tokens(condition).collect::<Vec<_>>(), 0, &mut expansion).ok_or(Certainty::Untold)?;
        evaluate(&expansion.terms)
    }

    fn expand<'m>(&'m self, mut rest: &[Token<'m>], depth: usize, expansion: &mut Expansion<'m>) -> Option<()> {
        while let [token, after @ ..] = rest {
            expansion.steps += 1;
            (expansion.steps < MOST_TERMS && depth < DEEPEST_EXPANSION).then_some(())?;
            rest = after;
            if !token.is_word() {
                expansion.terms.push(Term::of(token));
                continue;
            }
            let value = match (token.text, self.stated(token.text)) {
                ("defined", _) => self.is_defined(operand(&mut rest)?),
                (_, Some(Definition::Is(own))) if !own.body.contains(UNKNOWN) => {
                    self.expand(&replacement(own, &mut rest)?, depth + 1, expansion)?;
                    continue;
                }
                // `__has_include`, or a macro of a header that was not read.
                _ if arguments(&mut rest).is_some() => Err(Certainty::Untold),
                ("true", _) => Ok(1),
                (name, _) => self
                    .is_defined(name)
                    .and_then(|is_defined| if is_defined == 0 { Ok(0) } else { Err(Certainty::Doubtful) }),
            };
            expansion.terms.push(Term::Value(value));
        }
        Some(())
    }
}

/// The name after `defined`.
fn operand<'t>(rest: &mut &[Token<'t>]) -> Option<&'t str> {
    match arguments(rest) {
        Some(inside) => Some(inside.first()?.first()?.text),
        None => Some(rest.split_off_first()?.text),
    }
}

/// Takes them from `rest`, if it starts with a whole list.
pub fn arguments<'r, 't>(rest: &mut &'r [Token<'t>]) -> Option<Vec<&'r [Token<'t>]>> {
    let (all, mut list, mut start, mut depth) = (*rest, Vec::new(), 1, 0_usize);
    all.first().filter(|token| token.text == "(")?;
    for (index, token) in all.iter().enumerate().take(MOST_TERMS) {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "," if depth == 1 => {
                list.push(&all[start..index]);
                start = index + 1;
            }
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if token.text == ")" && start == index + 1 {
            list.retain(|argument| !argument.is_empty());
            *rest = &all[start..];
            return Some(list);
        }
    }
    None
}

fn replacement<'m>(own: &'m Macro, rest: &mut &[Token<'m>]) -> Option<Vec<Token<'m>>> {
    let Some(parameters) = &own.parameters else { return Some(tokens(&own.body).take(MOST_TERMS).collect()) };
    let arguments = arguments(rest)?;
    let filled = |token: Token<'m>| match parameters.iter().zip(&arguments).find(|(name, _)| *name == token.text) {
        Some((_, argument)) => argument.to_vec(),
        None => vec![token],
    };
    Some(tokens(&own.body).flat_map(filled).take(MOST_TERMS).collect())
}
