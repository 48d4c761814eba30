//! Carries a series of patches over to a new release: in order, and in each build that has a different one.

use std::collections::{BTreeMap, BTreeSet};

use super::work::{Resolution, Work};
use crate::{
    files::unpacked::{Unpacked, base_name, joined},
    lang::Place,
    patch::{
        Options, Patch,
        rebase::{
            Application, Base, Bytes, CONTEXTS, Changes, Conflict, Layer, Moves, Rebased, Unread, merged, rewritten,
        },
    },
};

/// One step of a series.
pub struct Carried {
    pub name: String,
    pub place: Place,
    /// The error says why it cannot be tried.
    pub content: Result<Content, String>,
}

pub struct Content {
    pub text: Vec<u8>,
    pub patch: Patch,
    pub folder: String,
    pub options: Options,
    /// Whether it is a plain file of the user's, which can be written again.
    pub is_own: bool,
    /// Whether the recipe may change its files first, in a way that is not followed.
    pub follows_command: bool,
}

#[derive(Debug, Clone)]
pub enum Fate {
    Kept,
    Rewritten(Rewriting),
    Merged,
    Conflict(Vec<Open>),
    /// For the conflict of an earlier patch.
    Waits,
    /// To the user, with the reason.
    Left(String),
}

#[derive(Debug, Clone)]
pub struct Rewriting {
    pub text: Vec<u8>,
    pub reason: String,
    /// Why it may not be right.
    pub doubt: Option<&'static str>,
}

/// A conflict, with its file's path from the folder that the patch is applied in.
pub type Open = (String, Conflict);

/// The positions of the steps that one build takes.
pub type Taken = BTreeSet<usize>;

pub struct Releases<'a> {
    pub old: Option<&'a Unpacked>,
    pub new: &'a Unpacked,
}

pub struct Followed {
    pub fates: Vec<Fate>,
    /// The old source and the new, as the build with the most patches has them.
    pub patched: Option<[Unpacked; 2]>,
}

struct Build<'a> {
    taken: &'a Taken,
    old: Option<Layer<'a>>,
    new: Layer<'a>,
    has_missed_a_patch: bool,
}

/// One patch in all the builds that take it.
struct Step<'a> {
    name: &'a str,
    content: &'a Content,
    work: Option<&'a Work>,
    /// By path: the file as the user was shown it, and as they left it.
    resolved: BTreeMap<String, (Option<Bytes>, Option<Bytes>)>,
}

pub const EARLIER_STEP: &str = "an earlier step of the recipe may change the files that it patches";

pub fn follow(series: &[Carried], builds: &[Taken], releases: &Releases, work: Option<&Work>) -> Followed {
    let moves = releases.old.map(|old| Moves::between(old, releases.new));
    let build = |taken| Build {
        taken,
        old: releases.old.map(Layer::new),
        new: Layer::new(releases.new),
        has_missed_a_patch: false,
    };
    let (mut builds, mut fates): (Vec<Build>, Vec<Fate>) = (builds.iter().map(build).collect(), Vec::new());
    for (index, Carried { name, content, .. }) in series.iter().enumerate() {
        let mut takers: Vec<&mut Build> = builds.iter_mut().filter(|build| build.taken.contains(&index)).collect();
        let is_stopped = fates.iter().any(|fate| matches!(fate, Fate::Conflict(_)));
        fates.push(match content {
            _ if takers.is_empty() => Fate::Kept,
            Ok(content) => {
                Step { name, content, work, resolved: BTreeMap::new() }.run(&mut takers, moves.as_ref(), is_stopped)
            }
            Err(reason) => {
                takers.iter_mut().for_each(|build| build.has_missed_a_patch = true);
                Fate::Left(reason.clone())
            }
        });
    }
    let fullest = builds.iter().max_by_key(|build| build.taken.len());
    Followed {
        fates,
        patched: fullest.and_then(|build| Some([build.old.as_ref()?.flattened(), build.new.flattened()])),
    }
}

impl Fate {
    /// Whether one file can serve both.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rewritten(own), Self::Rewritten(other)) => own.text == other.text,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Content {
    fn application(&self) -> Application<'_> {
        Application { patch: &self.patch, folder: &self.folder, options: &self.options }
    }

    fn inner<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(&self.folder).unwrap_or(path).trim_start_matches('/')
    }
}

impl Build<'_> {
    /// With whether the old release showed what the patch does.
    fn rebase(&mut self, application: Application, moves: Option<&Moves>) -> Result<(Rebased, bool), Unread> {
        let changes = self.old.as_ref().and_then(|old| old.tried(application).ok());
        let base = self.old.as_ref().zip(changes.as_ref()).zip(moves);
        let base = base.map(|((layer, changes), moves)| Base { layer, changes, moves });
        let rebased = Rebased::new(application, base.as_ref(), &self.new);
        match (&mut self.old, &changes) {
            (Some(old), Some(changes)) => old.make(changes),
            (Some(old), None) => old.forget(application.paths()),
            (None, _) => {}
        }
        Ok((rebased?, changes.is_some()))
    }
}

impl Step<'_> {
    fn run(&mut self, builds: &mut [&mut Build], moves: Option<&Moves>, is_stopped: bool) -> Fate {
        let application = self.content.application();
        let is_doubtful = self.content.follows_command || builds.iter().any(|build| build.has_missed_a_patch);
        let tried: Vec<_> = builds.iter_mut().map(|build| build.rebase(application, moves)).collect();
        let has_base = tried.iter().flatten().all(|(_, has_base)| *has_base);
        let (mut all, fate) = match tried.into_iter().map(|one| Ok(one?.0)).collect::<Result<Vec<_>, _>>() {
            Ok(all) => (all, None),
            Err(Unread(_)) if is_stopped => (Vec::new(), Some(Fate::Waits)),
            Err(Unread(path)) => {
                let reason = format!("what {} holds by then is not known", self.content.inner(&path));
                (Vec::new(), Some(Fate::Left(reason)))
            }
        };
        let has_conflict = all.iter().any(|own| !own.conflicts.is_empty());
        let fate = match fate {
            Some(fate) => fate,
            None if has_conflict && is_doubtful && !has_base => Fate::Left(EARLIER_STEP.into()),
            None if !self.content.is_own => self.of_foreign(builds, &all),
            None => self.resolve(builds, &mut all).unwrap_or_else(|| self.settle(builds, &all, is_doubtful)),
        };
        let touched = |own: &Rebased| own.moves.values().chain(own.changes.keys()).cloned().collect::<Vec<_>>();
        for (at, build) in builds.iter_mut().enumerate() {
            match (all.get(at), &fate) {
                (Some(own), Fate::Kept | Fate::Rewritten(_) | Fate::Merged) => build.new.make(&own.changes),
                // The two releases are compared without it.
                (own, _) => {
                    build.new.forget(application.paths().chain(own.into_iter().flat_map(touched)));
                    build.old.iter_mut().for_each(|old| old.forget(application.paths()));
                }
            }
        }
        fate
    }

    /// A patch that is downloaded or compressed can only stay as it is.
    fn of_foreign(&self, builds: &[&mut Build], all: &[Rebased]) -> Fate {
        let application = self.content.application();
        let serves = |(build, own): (&&mut Build, &Rebased)| {
            own.conflicts.is_empty() && build.new.tried(application).as_ref() == Ok(&own.changes)
        };
        match all.iter().all(|own| own.changes.is_empty() && own.conflicts.is_empty()) {
            _ if builds.iter().zip(all).all(serves) => Fate::Kept,
            true => Fate::Left("upstream has it, and it is no plain file of yours to drop".into()),
            false => Fate::Left("it no longer applies, and it is no plain file of yours to write again".into()),
        }
    }

    /// Takes in what the user has resolved. The fate is that of a patch with conflicts left.
    fn resolve(&mut self, builds: &[&mut Build], all: &mut [Rebased]) -> Option<Fate> {
        let mut open: BTreeMap<String, Conflict> = BTreeMap::new();
        for (build, rebased) in builds.iter().zip(all).filter(|(_, own)| !own.conflicts.is_empty()) {
            for conflict in &rebased.conflicts {
                let inner = self.content.inner(&conflict.path);
                let resolution = self.work.and_then(|work| work.resolution(self.name, inner, conflict));
                match resolution {
                    _ if self.resolved.contains_key(&conflict.path) => {}
                    Some(Resolution(bytes)) => {
                        _ = self.resolved.insert(conflict.path.clone(), (conflict.ours.clone(), bytes))
                    }
                    None => _ = open.entry(inner.into()).or_insert_with(|| conflict.clone()),
                }
            }
            self.add_other_files(&build.new, &rebased.conflicts);
            if open.is_empty() && self.carry_resolutions(&build.new, &mut rebased.changes).is_none() {
                return Some(Fate::Left("its resolution does not fit the builds that have other patches".into()));
            }
        }
        (!open.is_empty()).then(|| Fate::Conflict(open.into_iter().collect()))
    }

    /// Those that the user has put beside the conflicts, since the code is elsewhere now.
    fn add_other_files(&mut self, new: &Layer, conflicts: &[Conflict]) {
        for (inner, bytes) in self.work.map(|work| work.other_files(self.name)).unwrap_or_default() {
            let path = joined(&self.content.folder, &inner);
            let ours = new.bytes(&path);
            // Editors leave backups.
            if ours.is_some() || conflicts.iter().any(|own| base_name(&own.path) == base_name(&path)) {
                self.resolved.entry(path).or_insert((ours, Some(bytes)));
            }
        }
    }

    /// The user resolved one build's file. Another build may have more patches in it.
    fn carry_resolutions(&self, new: &Layer, changes: &mut Changes) -> Option<()> {
        for (path, (shown, resolved)) in &self.resolved {
            let ours = new.bytes(path);
            let result = match ours == *shown {
                true => resolved.clone(),
                false => Some(merged(shown.as_ref()?, ours.as_ref()?, resolved.as_ref()?).ok()?.into()),
            };
            changes.remove(path);
            changes.extend((result != ours).then(|| (path.clone(), result)));
        }
        Some(())
    }

    /// Finds one text that does the right thing in every build, with no fuzz.
    fn settle(&self, builds: &[&mut Build], all: &[Rebased], is_doubtful: bool) -> Fate {
        let (content, application) = (self.content, self.content.application());
        let each = || builds.iter().zip(all);
        let serves = |patch: &Patch| {
            each().all(|(build, own)| {
                build.new.tried_exactly(Application { patch, ..application }).as_ref() == Some(&own.changes)
            })
        };
        if all.iter().all(|own| own.changes.is_empty())
            && !content.patch.is_beyond_content()
            && !content.patch.sections.is_empty()
        {
            return Fate::Merged;
        }
        if serves(&content.patch) {
            return Fate::Kept;
        }
        let texts = CONTEXTS.into_iter().flat_map(|context| {
            each().map(move |(build, own)| (rewritten(&content.text, application, &build.new, own, context), own))
        });
        let mut texts =
            texts.filter(|(text, _)| Patch::parse(text, content.options.is_binary).is_ok_and(|own| serves(&own)));
        let Some((text, rebased)) = texts.next() else {
            return Fate::Left("no one text of it fits every build of the recipe".into());
        };
        let guess = "the release that it was made for is not at hand, so it was placed by fuzz";
        let doubt = is_doubtful.then_some(EARLIER_STEP).or(rebased.is_guessed.then_some(guess));
        Fate::Rewritten(Rewriting { text, reason: self.reason(rebased), doubt })
    }

    fn reason(&self, rebased: &Rebased) -> String {
        let mut reasons = Vec::new();
        reasons.extend((!self.resolved.is_empty()).then(|| "you resolved it".to_owned()));
        reasons.extend(rebased.is_partly_merged.then(|| "upstream has a part of it".to_owned()));
        let moved =
            |(old, new): (&String, &String)| format!("{} is now {}", self.content.inner(old), self.content.inner(new));
        reasons.extend(rebased.moves.iter().take(3).map(moved));
        if reasons.is_empty() { "its context changed".into() } else { reasons.join(", ") }
    }
}
