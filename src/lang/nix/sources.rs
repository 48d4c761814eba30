//! A derivation's source and patches, and the paths and downloads of a whole file.

use std::rc::Rc;

use rnix::{
    SyntaxKind, SyntaxNode,
    ast::{self, BinOpKind, Expr},
};
use rowan::ast::AstNode;

use super::{
    Builder,
    eval::Evaluator,
    value::{Set, Symbol, Thunk, Value},
};
use crate::lang::{Condition, Place, Text, Word};

#[derive(Debug, Default)]
pub struct Sources {
    pub source: Option<Input>,
    pub version: Text,
    /// `sourceRoot`, less its first folder. `None` if that is unknown.
    pub folder: Option<String>,
    pub patches: Vec<(Input, Condition)>,
    /// `None` if they are unknown, or if the usual `patchPhase` does not run.
    pub patch_flags: Option<Vec<String>>,
}

#[derive(Debug, Clone)]
pub enum Input {
    Path(Word),
    Download(Download),
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Download {
    /// `fetchurl`, `fetchFromGitHub` and so on.
    pub fetcher: String,
    pub url: Text,
    /// Its tag, its commit or its version. Empty if it is fetched by its address.
    pub revision: Text,
    /// The address that `fetchFromGitHub` makes of its arguments.
    pub github_archive: Option<String>,
    /// `None` if it has none, or only a placeholder.
    pub hash: Option<Text>,
    /// The names that its file may have in a folder of downloads, without their extensions.
    pub stems: Vec<String>,
    /// Whether it gives more or less than its archive holds.
    pub is_altered: bool,
    pub place: Option<Place>,
}

impl Evaluator<'_> {
    pub(super) fn sources(&self, attributes: &Rc<Set>, builder: Builder) -> Sources {
        let get = |name: &str| self.member(attributes, name);
        let mut patches = Vec::new();
        self.add_inputs(get("patches"), &Condition::Always, &mut patches);
        // An override's list goes on top of, or in place of, one that is not in sight.
        let source = Some(self.input(get("src")))
            .filter(|_| builder != Builder::Override || attributes.attributes.contains_key("src"));
        let root = self.text(get("sourceRoot"));
        let is_known_inside = root.pieces().iter().skip(1).all(|piece| piece.is_known() && piece.when.is_always());
        let folder = is_known_inside.then(|| {
            root.flat().trim_start_matches("./").split_once('/').map(|(_, inner)| inner.to_owned()).unwrap_or_default()
        });
        let is_usual = ["patchPhase", "dontPatch", "unpackPhase", "setSourceRoot"]
            .iter()
            .all(|name| !attributes.attributes.contains_key(*name));
        let flags = match get("patchFlags") {
            Value::Null => Some("-p1".to_owned()),
            flags => self.text(flags).known(),
        };
        let patch_flags = flags.filter(|_| is_usual).map(|flags| flags.split_whitespace().map(str::to_owned).collect());
        Sources { source, version: self.text(get("version")), folder, patches, patch_flags }
    }

    /// Null if it is not there.
    pub(super) fn member(&self, set: &Rc<Set>, name: &str) -> Value {
        match set.attributes.contains_key(name) {
            true => self.select(Value::Set(set.clone()), name, None, Some(&Thunk::Ready(Value::Null))),
            false => Value::Null,
        }
    }

    fn add_inputs(&self, list: Value, when: &Condition, inputs: &mut Vec<(Input, Condition)>) {
        let more = self.deeper(|| {
            let mut more = Vec::new();
            for item in list.items() {
                for (case, value) in self.force(&item.value).cases() {
                    let when = when.and(&item.when).and(&case);
                    match value {
                        Value::List(_) => self.add_inputs(value, &when, &mut more),
                        Value::Null => {}
                        _ => more.push((self.input(value), when)),
                    }
                }
            }
            more
        });
        inputs.extend(more);
    }

    fn input(&self, value: Value) -> Input {
        match value {
            Value::Path(text) | Value::Str(text) if is_relative_path(&text) => Input::Path(text.into()),
            Value::Symbol(symbol) => self.download(&symbol).map_or(Input::Unknown, Input::Download),
            _ => Input::Unknown,
        }
    }

    fn download(&self, symbol: &Symbol) -> Option<Download> {
        let [argument] = symbol.args.as_slice() else { return None };
        let fetcher = Some(symbol.name().to_owned()).filter(|name| name.starts_with("fetch"))?;
        let arguments = match self.force(argument) {
            Value::Str(url) => {
                return Some(Download {
                    fetcher,
                    url,
                    revision: Text::default(),
                    github_archive: None,
                    hash: None,
                    stems: Vec::new(),
                    is_altered: false,
                    place: symbol.place.clone(),
                });
            }
            other => Some(other.set()).filter(|set| !set.is_open)?,
        };
        let first = |names: &[&str]| {
            names.iter().map(|name| self.text(self.member(&arguments, name))).find(|text| !text.is_empty())
        };
        let is_placeholder = |hash: &Text| {
            hash.flat().contains("fake")
                || hash.flat().contains(&"A".repeat(40))
                || hash.flat().contains(&"0".repeat(50))
        };
        let url = first(&["url", "urls"]).unwrap_or_default();
        let known = |names: &[&str]| first(names).and_then(|text| text.known());
        let revision =
            known(&["tag", "rev", "version"]).map(|revision| revision.trim_start_matches("refs/tags/").to_owned());
        let is_github = fetcher == "fetchFromGitHub" && first(&["githubBase"]).is_none();
        let github_archive = known(&["owner"]).zip(known(&["repo"])).zip(revision.as_ref().filter(|_| is_github));
        let github_archive = github_archive
            .map(|((owner, repo), rev)| format!("https://github.com/{owner}/{repo}/archive/{rev}.tar.gz"));
        let mut stems: Vec<String> = known(&["name"]).into_iter().collect();
        if let Some((project, revision)) = known(&["repo", "pname"]).zip(revision) {
            stems.extend([
                format!("{project}-{revision}"),
                format!("{project}-{}", revision.trim_start_matches('v')),
                revision,
            ]);
        }
        stems.extend(url.known().and_then(|url| Some(url.split([' ', '?']).next()?.rsplit('/').next()?.to_owned())));
        Some(Download {
            fetcher,
            place: url.place().or(symbol.place.as_ref()).cloned(),
            url,
            revision: first(&["tag", "rev", "version"]).unwrap_or_default(),
            github_archive,
            hash: first(&["hash", "sha256", "sha512", "sha1", "outputHash"]).filter(|hash| !is_placeholder(hash)),
            stems,
            is_altered: first(&[
                "fetchSubmodules",
                "postFetch",
                "stripLen",
                "extraPrefix",
                "excludes",
                "includes",
                "relative",
                "revert",
                "decode",
                "hunks",
            ])
            .is_some(),
        })
    }

    pub(super) fn downloads(&self, root: &SyntaxNode) -> Vec<Download> {
        let is_fetch = |call: &ast::Apply| {
            call.lambda()
                .and_then(|function| function.syntax().last_token())
                .is_some_and(|name| name.text().starts_with("fetch"))
        };
        let download = |call: ast::Apply| {
            if let Value::Symbol(symbol) = self.force(&Thunk::Expr(call.into(), self.top.clone())) {
                self.download(&symbol)
            } else {
                None
            }
        };
        root.descendants().filter_map(ast::Apply::cast).filter(is_fetch).filter_map(download).collect()
    }

    /// `./. + "/x"` and `"${./.}/x"` are one path each, not a folder and a string.
    pub(super) fn paths(&self, root: &SyntaxNode) -> Vec<Word> {
        let whole = |path: SyntaxNode| {
            let mut node = path.clone();
            while let Some(parent) = node.parent() {
                let is_first = parent.first_child().as_ref() == Some(&node);
                let is_sum = ast::BinOp::cast(parent.clone()).is_some_and(|sum| sum.operator() == Some(BinOpKind::Add));
                let string = parent.parent().filter(|string| {
                    parent.kind() == SyntaxKind::NODE_INTERPOL
                        && string.text().char_at(1.into()) == Some('$')
                        && string.first_child() == Some(parent.clone())
                });
                node = match string {
                    Some(string) => string,
                    None if is_first && (is_sum || parent.kind() == SyntaxKind::NODE_PAREN) => parent,
                    None => break,
                };
            }
            let text = self.text(self.eval(Expr::cast(node.clone()), &self.top));
            let end = text.flat().find(char::is_whitespace).unwrap_or(usize::MAX);
            Word {
                when: self.reach(&node),
                place: Some(self.top.place(path.text_range())),
                ..text.slice(0..end).into()
            }
        };
        root.descendants().filter(|node| node.kind() == SyntaxKind::NODE_PATH_REL).map(whole).collect()
    }
}

/// A string counts if it starts with an interpolated path.
fn is_relative_path(text: &Text) -> bool {
    let first = text.pieces().first().and_then(|first| first.verbatim());
    first.is_some_and(|place| {
        !place.source().starts_with('/')
            && place.source().contains('/')
            && !place.file.text[..place.span.start].ends_with(['"', '\''])
    })
}
