//! Why a build fails, and what to do about it.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::Sign;

/// Its texts are minijinja templates, which see the set-up, the sign's captures and what the CUDA model says of them.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Cause {
    /// A rule's name, or in the user's facts a new one.
    pub rule: String,
    /// For `instead`, where several causes have one rule.
    id: Option<String>,
    #[serde(default)]
    pub weight: Weight,
    pub message: String,
    #[serde(flatten)]
    pub advice: Advice,
    /// A table of `[advice]`, for the texts that it has none of its own for.
    pub shares: Option<String>,
    /// The rules whose signs are only this cause's effects.
    #[serde(default)]
    pub explains: Vec<String>,
    /// The rules of `lint` that find, in a recipe, what leads to it. Its own rule needs no mention.
    #[serde(default)]
    pub comes_of: Vec<String>,
    /// The first of these that holds names the real cause of the same message.
    #[serde(default)]
    pub instead: Vec<Instead>,
    #[serde(default, rename = "sign")]
    pub signs: Vec<Sign>,
}

/// The likeliest root cause first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Weight {
    #[default]
    Fatal,
    /// Fatal, but any more exact message is believed first.
    Vague,
    Warning,
    Note,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Advice {
    pub fix: Option<String>,
    pub nix: Option<String>,
    pub gentoo: Option<String>,
    pub spec: Option<String>,
    /// A word that a recipe has if it follows that advice already.
    pub nix_adds: Option<String>,
    pub gentoo_adds: Option<String>,
    /// Words, any of which marks the recipe's line to change.
    pub changes: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instead {
    pub when: String,
    pub is: String,
}

impl Cause {
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.rule)
    }

    pub fn check(&self) -> Result<()> {
        let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        ensure!(self.rule.split('-').all(is_word), "`{}` is no name for a rule: join words with `-`", self.rule);
        self.signs.iter().try_for_each(Sign::check).with_context(|| format!("in the cause `{}`", self.id()))
    }
}
