//! Which of the patches in an overlay its files may mean.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

use crate::{
    base::text::{self, SourceFile},
    facts::distro::Target,
    files::tree::{Tree, file_name, normalized},
    lang::{Cache, Ebuild, FILESDIR, FileKind, Form, Pattern, Piece, Reader, Recipe, Source, Text, Word},
    patch::is_named_like_patch,
};

/// All that a file may mean by the paths that it writes. A `*` stands for what is unknown.
pub struct Mentions {
    pub file: PathBuf,
    pub paths: Vec<String>,
}

/// Those of all the files that were read.
pub struct AllMentions {
    /// In the order of their files.
    files: Vec<Mentions>,
    /// The fixed start of each path, in order, with the index of its file.
    starts: Vec<(String, usize)>,
    /// Those of the recipes that were read for a patch beside them. `None` for one that cannot be read.
    later: Cache<Option<Mentions>>,
}

impl AllMentions {
    pub fn new(mut files: Vec<Mentions>) -> Self {
        files.sort_by(|a, b| a.file.cmp(&b.file));
        let each = files.iter().enumerate().flat_map(|(at, own)| own.paths.iter().map(move |path| (path, at)));
        let mut starts: Vec<_> = each.map(|(path, at)| (fixed_start(path).to_owned(), at)).collect();
        starts.sort();
        starts.dedup();
        Self { files, starts, later: Cache::default() }
    }

    /// Whether a file names a patch beside this one that is not there, and was surely meant to be this one.
    pub fn miss(&self, patch: &Path, tree: &Tree) -> bool {
        let folder = patch.with_file_name("").to_string_lossy().into_owned();
        let mut beside = self.starting(&folder).take_while(|(start, _)| start.starts_with(&folder));
        let name = file_name(patch);
        beside.any(|(named, _)| is_near_miss(&named[folder.len()..], &name) && !tree.is_file(named.as_ref()))
    }

    /// Whether a file names just this path.
    pub fn has(&self, path: &Path) -> bool {
        let path = path.to_string_lossy();
        self.starting(&path).next().is_some_and(|(start, _)| *start == path)
    }

    fn of(&self, file: &Path) -> Option<&Mentions> {
        self.files.binary_search_by_key(&file, |own| &own.file).ok().map(|at| &self.files[at])
    }

    /// Those with a path that may lie in `folder`.
    fn reach_into(&self, folder: &Path) -> impl Iterator<Item = &Mentions> {
        let folder = folder.to_string_lossy();
        let inside = self.starting(&folder).take_while(|(start, _)| start.starts_with(&*folder));
        let prefixes = folder.char_indices().map(|(at, _)| &folder[..at]);
        let above = prefixes.flat_map(|prefix| self.starting(prefix).take_while(move |(start, _)| start == prefix));
        let files: BTreeSet<usize> = inside.chain(above).map(|(_, at)| *at).collect();
        files.into_iter().map(|at| &self.files[at])
    }

    fn starting(&self, least: &str) -> std::slice::Iter<'_, (String, usize)> {
        self.starts[self.starts.partition_point(|(start, _)| start.as_str() < least)..].iter()
    }
}

/// Whether two patches' names differ only in their versions and suffixes, or in the package's name before the version.
pub fn is_near_miss(name: &str, other: &str) -> bool {
    fn from_version(name: &str) -> Option<&str> {
        let mut rests = name.match_indices('-').map(|(at, _)| &name[at + 1..]);
        rests.find(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains(['-', '_']))
    }
    without_versions(name) == without_versions(other)
        || from_version(name).is_some_and(|rest| from_version(other) == Some(rest))
}

/// And without its suffix.
fn without_versions(name: &str) -> String {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\.[a-z]+$|(?:-r|_p|_rc|_pre)[0-9]+|[0-9._-]").expect("the pattern is valid")
    });
    VERSION.replace_all(name, "").to_lowercase()
}

fn fixed_start(pattern: &str) -> &str {
    pattern.find(['*', '?', '[']).map_or(pattern, |at| &pattern[..at])
}

/// The nearest folder above a patch that has recipes, if the patch lies where they keep theirs.
pub fn owner<'a>(patch: &'a Path, tree: &Tree) -> Option<(&'a Path, Target)> {
    const FURTHEST_FROM_NIX: usize = 3;
    let has = |folder: &Path, suffix: &str| {
        tree.children(folder).iter().any(|file| file.extension() == Some(suffix.as_ref()))
    };
    let is_package = |folder: &&Path| has(folder, "ebuild") || tree.is_file(&folder.join("metadata.xml"));
    let package =
        patch.ancestors().filter(|folder| folder.ends_with("files")).filter_map(Path::parent).find(is_package);
    let nix = || patch.ancestors().skip(1).take(FURTHEST_FROM_NIX).find(|folder| has(folder, "nix"));
    package.map(|folder| (folder, Target::Gentoo)).or_else(|| Some((nix()?, Target::Nix)))
}

impl Mentions {
    pub fn of(source: &Source, recipes: &[Recipe], reader: &Reader) -> Self {
        let mut mentions = Self { file: source.path.clone(), paths: Vec::new() };
        for recipe in recipes {
            match &recipe.form {
                Form::Ebuild(ebuild) => mentions.add_ebuild(&source.path, &recipe.place.file, ebuild),
                Form::NixFile(file) => {
                    for pattern in file.paths.iter().flat_map(|word| patterns(&word.text)) {
                        let path = normalized(&source.path.with_file_name(pattern));
                        // Another folder with Nix files is a package that is called, not a set of patches.
                        let is_package = Some(path.as_path()) != source.path.parent()
                            && reader.tree.is_file(&path.join("default.nix"));
                        mentions.paths.extend((!is_package).then(|| path.to_string_lossy().into_owned()));
                    }
                }
                Form::Derivation(_) => {}
            }
        }
        mentions.paths.sort_unstable();
        mentions.paths.dedup();
        mentions
    }

    fn add_ebuild(&mut self, path: &Path, own: &SourceFile, ebuild: &Ebuild) {
        // An overlay may download itself, to take patches from there.
        let in_snapshot = format!("/{}/files", path.parent().map(file_name).unwrap_or_default());
        let mut add = |pattern: &str| {
            let inner = match pattern.split_once(FILESDIR).or_else(|| pattern.split_once(&in_snapshot)) {
                Some((_, inner)) => inner.trim_end_matches(['"', '\'', ',', ';', ')']).to_owned(),
                // Some eclasses look a bare name up in files/.
                None if is_named_like_patch(pattern) && !pattern.starts_with('/') && !pattern.contains("://") => {
                    format!("/*{}", file_name(pattern.as_ref()))
                }
                None => return,
            };
            self.paths.push(normalized(&path.with_file_name(format!("files{inner}"))).to_string_lossy().into_owned());
        };
        let mut texts: Vec<&Text> = ebuild.mentions.iter().map(|mention| &mention.text).collect();
        texts.sort_by_cached_key(|text| text.flat());
        texts.dedup();
        for text in texts {
            let words = if text.flat().contains(char::is_whitespace) { Word::split(text) } else { Vec::new() };
            words.iter().map(|word| &word.text).chain([text]).flat_map(patterns).for_each(|pattern| add(&pattern));
        }
        // What stands in a branch that no build takes, or in a function that was not followed.
        static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"FILESDIR(?:%/)?\}?((?:\$\([^)]*\)|[^\s);])*)"#).expect("the pattern is valid")
        });
        static VARYING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\([^)]*\)|\$?\{[^}]*\}|\$\w+").expect("the pattern is valid"));
        for file in ebuild.eclass_files.iter().map(|file| &**file).chain([own]) {
            for at in memchr::memmem::find_iter(file.text.as_bytes(), "FILESDIR") {
                let before = &file.text[file.line_at(at).1.start..at];
                let is_seen = ebuild
                    .mentions
                    .iter()
                    .filter_map(|word| word.place.as_ref())
                    .any(|place| place.file.path == file.path && place.span.contains(&at));
                if !is_seen && !is_comment(before) {
                    let written = WRITTEN
                        .captures_at(&file.text, at)
                        .map(|found| found[1].replace(['"', '\''], ""))
                        .unwrap_or_default();
                    add(&format!("{FILESDIR}{}", VARYING.replace_all(&written, "*")));
                }
            }
        }
    }

    /// A folder stands for all that is in it, down to `home`.
    fn covers(&self, patch: &Path, home: &Path) -> bool {
        let candidates: Vec<_> =
            patch.ancestors().take_while(|folder| folder.starts_with(home)).map(Path::to_string_lossy).collect();
        self.paths.iter().any(|path| {
            let start = fixed_start(path);
            let pattern = || Pattern::new(&path[start.len()..]);
            let matches = |rest: &str| {
                if start.len() == path.len() {
                    rest.is_empty()
                } else {
                    pattern().is_none_or(|pattern| pattern.matches(rest))
                }
            };
            candidates.iter().any(|candidate| candidate == path || candidate.strip_prefix(start).is_some_and(matches))
        })
    }
}

fn is_comment(before: &str) -> bool {
    before.trim_start().starts_with('#') || before.contains(" # ") || before.contains("\t#")
}

/// Whether it is the default of a Nix function's argument, which a caller may replace.
fn is_default(piece: &Piece) -> bool {
    let before = piece.place.as_ref().and_then(|place| place.file.text.get(..place.span.start)?.strip_suffix('"'));
    before.is_some_and(|before| before.ends_with(" ? "))
}

fn patterns(text: &Text) -> Vec<String> {
    let pattern = |text: &Text| {
        let part = |piece: &Piece| match piece.is_known() && piece.when.is_always() && !is_default(piece) {
            true => piece.text.to_string(),
            false if piece.text.contains("FILESDIR") => format!("{FILESDIR}*"),
            false => "*".into(),
        };
        text.pieces().iter().map(part).collect()
    };
    text.alternatives().map_or_else(|| vec![pattern(text)], |all| all.iter().map(|(_, text)| pattern(text)).collect())
}

/// `home` and `target` are those of its `owner`.
pub fn may_be_used(patch: &Path, home: &Path, target: Target, known: &AllMentions, reader: &Reader) -> bool {
    let folders = [Some(home), patch.parent().filter(|parent| *parent != home)].into_iter().flatten();
    let neighbours: Vec<PathBuf> = folders.flat_map(|folder| reader.tree.children(folder)).collect();
    if neighbours.iter().any(|other| is_used_by(other, patch, home, known, reader))
        || neighbours.iter().any(|other| leads_to(other, patch, reader.tree))
    {
        return true;
    }
    // A project's own tree keeps patches for its own ends, such as a record of those that it has taken in.
    let is_source_tree =
        || ["Makefile", "CMakeLists.txt", "meson.build"].iter().any(|own| reader.tree.is_file(&home.join(own)));
    // A Nix file may take a patch from anywhere in its repository.
    target == Target::Nix
        && (is_source_tree()
            || known.reach_into(home).any(|own| own.covers(patch, home))
            || is_named_elsewhere(patch, home, known, reader))
}

/// A recipe that was not selected, or not on the topic, is read now. One that cannot be read may use anything.
fn is_used_by(recipe: &Path, patch: &Path, home: &Path, known: &AllMentions, reader: &Reader) -> bool {
    if let Some(mentions) = known.of(recipe) {
        return mentions.covers(patch, home);
    }
    let Some(kind) = FileKind::of(recipe, reader.tree) else { return false };
    let mentions = known.later.get(recipe, || {
        let source = reader.source(recipe, kind);
        Some(Mentions::of(&source, &reader.recipes(&source).ok()?, reader))
    });
    (*mentions).as_ref().is_none_or(|mentions| mentions.covers(patch, home))
}

/// A script or a series file may name it, and a link may lead to it.
fn leads_to(other: &Path, patch: &Path, tree: &Tree) -> bool {
    if let Ok(link) = other.read_link() {
        return link.file_name() == patch.file_name();
    }
    let only_lists = other.ends_with("Manifest") || file_name(other).starts_with("ChangeLog");
    let text = || text::decode(&tree.read_at_most(other, 1 << 20).unwrap_or_default());
    !only_lists && !is_named_like_patch(other) && names(&text(), patch)
}

fn is_named_elsewhere(patch: &Path, home: &Path, known: &AllMentions, reader: &Reader) -> bool {
    let is_root = |folder: &&Path| reader.tree.is_file(&folder.join("flake.nix")) || folder.join(".git").exists();
    let Some(root) = home.ancestors().find(is_root) else { return false };
    let is_named_in = |source: &Source| match (&source.file, known.of(&source.path)) {
        (Ok(file), None) => names(&file.text, patch),
        (Ok(file), Some(_)) => names_from_root(&file.text, patch),
        (Err(_), _) => false,
    };
    reader.survey(root).relevant.iter().any(is_named_in)
}

/// As in `/etc/nixos/a.patch` or `"${self}/a.patch"`, which may well lead into this repository.
fn names_from_root(text: &str, patch: &Path) -> bool {
    let is_rooted = |at: usize| {
        let before = text[..at].rsplit('\n').next().unwrap_or_default();
        let start = before.rsplit([' ', '\t', '"', '[', '(', '=']).next().unwrap_or_default();
        start.starts_with(['/', '~', '<', '$']) && start.ends_with('/') && !is_comment(before)
    };
    memchr::memmem::find_iter(text.as_bytes(), &*file_name(patch)).any(is_rooted)
}

fn names(text: &str, patch: &Path) -> bool {
    let is_code = |at: usize| !is_comment(text[..at].rsplit('\n').next().unwrap_or_default());
    let starts_name = |at: &usize| !text[..*at].ends_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
    memchr::memmem::find_iter(text.as_bytes(), &*file_name(patch)).filter(starts_name).any(is_code)
}
