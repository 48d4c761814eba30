//! What a new release changes for whoever packages it with CUDA.

use std::sync::LazyLock;

use regex::Regex;

use super::{Bump, Context};
use crate::{
    base::invalid::{Invalid, nearest},
    check::inspect::{Inspection, Question},
    facts::{cuda::CudaVersion, distro::Library, upstream::BuildSystem},
    files::unpacked::{Unpacked, base_name},
    lang::Place,
    model::source::ArchList,
    report::{Rule, Severity, Unknown, Why},
};

/// What a recipe gives its build.
pub struct Packaging<'a> {
    pub place: Place,
    /// Where the build starts.
    pub folder: &'a str,
    /// Empty if that is not known.
    pub builds: &'a [BuildSystem],
    /// Every option and variable that it sets, and whether it is an argument of the build tool.
    pub settings: Vec<(String, Place, bool)>,
    pub has_library: &'a dyn Fn(&Library) -> bool,
    /// The oldest toolkit that a build of it can get.
    pub oldest_toolkit: Option<CudaVersion>,
}

struct News<'a> {
    packaging: &'a Packaging<'a>,
    bump: &'a mut Bump,
}

pub fn tell([old, new]: &[Unpacked; 2], packaging: &Packaging, bump: &mut Bump, cx: &Context) {
    let has_cuda = |tree: &Unpacked| tree.below(packaging.folder).any(|path| path.ends_with(".cu"));
    let question = Question::of(cx.project).ok().filter(|_| has_cuda(old) || has_cuda(new));
    let builds = packaging.builds.iter().copied().map(Some).chain(packaging.builds.is_empty().then_some(None));
    let inspect =
        |tree| builds.clone().find_map(|build| question.as_ref()?.inspect_build(tree, packaging.folder, build));
    let (before, after) = rayon::join(|| inspect(old), || inspect(new));
    let mut news = News { packaging, bump };
    let is_one_build = |(a, b): &(&Inspection, &Inspection)| a.controls.setup.system == b.controls.setup.system;
    match before.as_ref().zip(after.as_ref()).filter(is_one_build) {
        Some((before, after)) => {
            news.list(&before.controls.list, &after.controls.list);
            news.libraries(before, after);
            news.toolkit(before, after);
        }
        None if question.is_some() => news.unknown("what the release changes for CUDA"),
        None => {}
    }
    news.options(&build_files(old), &build_files(new), after.as_ref());
}

impl News<'_> {
    fn setting(&self, name: &str) -> Option<Place> {
        self.packaging.settings.iter().find(|(own, ..)| own == name).map(|(_, place, _)| place.clone())
    }

    /// It is a warning at `fault`, if the recipe has to change there.
    fn say(&mut self, rule: Rule, fault: Option<Place>, what: String, help: String) {
        let what = Invalid::new(format!("{} {what}", self.bump.to));
        match fault {
            Some(place) => self.bump.say(rule, Severity::Warning, &place, what.help(help)),
            None => self.bump.say(rule, Severity::Note, &self.packaging.place, what),
        }
    }

    fn unknown(&mut self, what: &str) {
        self.bump.report.unknown.push(Unknown::new(self.packaging.place.location(), what, Why::NotFollowed));
    }

    fn list(&mut self, before: &ArchList, after: &ArchList) {
        match (before, after) {
            (_, ArchList::Unknown) => self.unknown("which variable takes the architectures"),
            (ArchList::Variable(old), ArchList::Variable(new)) if old.name.text != new.name.text => {
                let (old, new, dialect) = (&old.name.text, &new.name.text, new.dialect);
                let fault = self.setting(old).filter(|_| self.setting(new).is_none());
                let what = format!("takes its architectures from `{new}`, and no longer from `{old}`");
                self.say(Rule::ARCH_VARIABLE_IGNORED, fault, what, format!("set `{new}`, in the {dialect} dialect"));
            }
            (ArchList::Variable(old), ArchList::Variable(new)) if old.dialect != new.dialect => {
                let what = format!(
                    "takes `{}` in the {} dialect, and no longer the {}",
                    new.name.text, new.dialect, old.dialect
                );
                let help = format!("`cudapack flags --dialect {}` prints the list", new.dialect);
                self.say(Rule::ARCH_WRONG_DIALECT, self.setting(&new.name.text), what, help);
            }
            (ArchList::Variable(old), ArchList::Fixed | ArchList::Unset(_)) => {
                let what = format!("no longer takes its architectures from `{}`", old.name.text);
                let help = "`cudapack inspect` shows where they are set".into();
                self.say(Rule::ARCH_VARIABLE_IGNORED, self.setting(&old.name.text), what, help);
            }
            (ArchList::Fixed | ArchList::Unset(_), ArchList::Variable(new))
                if self.setting(&new.name.text).is_none() =>
            {
                self.say(
                    Rule::ARCH_UNSET,
                    None,
                    format!("takes its architectures from `{}`", new.name.text),
                    String::new(),
                );
            }
            _ => {}
        }
    }

    fn libraries(&mut self, before: &Inspection, after: &Inspection) {
        let is_new = |library: &Library| before.needs.libraries.iter().all(|(own, _)| own.name != library.name);
        for (library, place) in after.needs.libraries.iter().filter(|(own, _)| is_new(own)) {
            let fault = (!(self.packaging.has_library)(library)).then(|| self.packaging.place.clone());
            let what = format!("also needs {}, at {}", library.name, place.location());
            self.say(Rule::LIBRARY_DEP_MISSING, fault, what, format!("depend on {}", library.name));
        }
    }

    fn toolkit(&mut self, before: &Inspection, after: &Inspection) {
        let oldest = |own: &Inspection| CudaVersion::leading(&own.oldest_toolkit.as_ref()?.text);
        let Some((version, said)) = oldest(after).zip(after.oldest_toolkit.as_ref()) else { return };
        if oldest(before) >= Some(version) {
            return;
        }
        let fault = self.packaging.oldest_toolkit.filter(|own| *own < version).map(|_| self.packaging.place.clone());
        let what = format!("needs CUDA {version} or later, at {}", said.place.location());
        self.say(Rule::CUDA_VERSION_MISMATCH, fault, what, format!("require CUDA {version} or later"));
    }

    /// A name may be put together, so one that the new build was seen to read counts too.
    fn options(&mut self, old: &Words, new: &Words, after: Option<&Inspection>) {
        let knobs = || after.into_iter().flat_map(|own| &own.reading.build.knobs).map(|knob| knob.name.text.as_str());
        let is_gone = |name: &str| old.contains(name) && !new.contains(name) && knobs().all(|own| own != name);
        let mut said = Vec::new();
        for (name, place, _) in
            self.packaging.settings.iter().filter(|(name, _, is_option)| *is_option && !is_the_tools(name))
        {
            let is_said =
                said.contains(&name) || self.bump.report.findings.iter().any(|own| own.location == place.location());
            if is_gone(name) && !is_said {
                let successor = nearest(name, new.difference(old).map(String::as_str));
                let help = successor
                    .map_or("drop it, or find what took its place".into(), |own| format!("it may be `{own}` now"));
                self.say(Rule::OPTION_REMOVED, Some(place.clone()), format!("no longer has the option `{name}`"), help);
                said.push(name);
            }
        }
    }
}

type Words = std::collections::BTreeSet<String>;

/// The build tool reads these itself, whether or not a project names them.
fn is_the_tools(name: &str) -> bool {
    static OWN: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"^(CMAKE_|CUDA(Toolkit)?_(ROOT|HOST|NVCC|TOOLKIT)|FETCHCONTENT_|Python3?_|b_)|^(BUILD_SHARED_LIBS|BUILD_TESTING|CC|CXX|AR)$|FLAGS$|_(ROOT|DIR)$";
        Regex::new(names).expect("the pattern is valid")
    });
    OWN.is_match(name)
}

/// All words of the files that a build is configured by.
fn build_files(tree: &Unpacked) -> Words {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"^(CMakeLists\.txt|meson[._].*|(GNU)?[Mm]akefile.*|[Mm]ake\..*|configure.*|setup.*\.py|pyproject\.toml|build\.rs)$|\.(cmake|mk|mak|m4)(\.in)?$";
        Regex::new(names).expect("the pattern is valid")
    });
    let mut words = Words::new();
    for file in tree.paths().filter(|path| NAME.is_match(base_name(path))).filter_map(|path| tree.text(path)) {
        let own: foldhash::HashSet<&str> =
            file.text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).collect();
        let prefixes = ["-D", "--enable-", "--disable-", "--without-", "--with-", "--"];
        let bare = own.into_iter().map(|word| prefixes.iter().find_map(|own| word.strip_prefix(own)).unwrap_or(word));
        words.extend(bare.map(str::to_owned));
    }
    words
}
