//! Portage's side of an ebuild: eclasses, the phases that they export, and the default ones.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    ops::Range,
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
};

use regex::bytes::Regex;

use super::{
    Inherited, WrittenAtom, helpers,
    repository::{Repository, code_matches},
};
use crate::lang::{
    Command, Condition, Piece, Place, Reader, Stage, Text, Word,
    shell::{Host, Pattern, Shell, Value},
};
use crate::{
    base::{Atom, text::SourceFile},
    report::Why,
};

/// Stand-ins for the folders of a build, so that paths in them are known.
pub const FOLDERS: [(&str, &str); 3] = [("FILESDIR", FILESDIR), ("WORKDIR", WORKDIR), ("DISTDIR", DISTDIR)];
pub const WORKDIR: &str = "/WORKDIR";
pub const DISTDIR: &str = "/DISTDIR";
pub const FILESDIR: &str = "/FILESDIR";

/// What an eclass sets in these is added to what the ebuild does.
const ACCUMULATED: [&str; 6] = ["IUSE", "REQUIRED_USE", "DEPEND", "BDEPEND", "RDEPEND", "PDEPEND"];

pub struct Portage<'r> {
    reader: &'r Reader<'r>,
    pub repository: Arc<Repository>,
    files: PathBuf,
    pub eclasses: Vec<Inherited>,
    /// For each phase, the eclasses that export it.
    pub exports: HashMap<String, Vec<Inherited>>,
    /// The eclasses that are being read, outermost first.
    reading: Vec<Inherited>,
    accumulated: HashMap<&'static str, Text>,
    /// Among the commands, those by which an eclass that was not read may have applied PATCHES.
    guessed_patching: Option<Range<usize>>,
    pub flags: Option<BTreeSet<String>>,
    pub mentions: Vec<Word>,
    pub written_atoms: Vec<WrittenAtom>,
    pub read: Vec<Arc<SourceFile>>,
}

impl Host for Portage<'_> {
    fn run(shell: &mut Shell<Self>, command: &Command) -> Option<Condition> {
        let name = command.name.as_str();
        match name {
            "inherit" => command.args.iter().for_each(|word| Self::inherit(shell, word)),
            "EXPORT_FUNCTIONS" => {
                let eclass = shell.host.reading.last()?.clone();
                command.args.iter().for_each(|phase| shell.host.export(&phase.text.flat(), &eclass));
            }
            "default" => {
                return Self::run_foreign_phase(
                    shell,
                    "default",
                    &format!("src_{}", shell.text_of("EBUILD_PHASE").flat()),
                    command,
                );
            }
            "source" | "." => shell.is_partial |= command.args.iter().any(|word| word.text.flat().contains(FILESDIR)),
            _ => {
                return helpers::run(shell, command).or_else(|| {
                    let (eclass, phase) = name.split_at(name.rfind("_src_").or(name.rfind("_python_"))?);
                    Self::run_foreign_phase(shell, eclass, &phase[1..], command)
                });
            }
        }
        Some(Condition::Always)
    }

    fn cares_about(&self, source: &Place) -> bool {
        static PREPARES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m-u)(?:\w_|\b)src_prepare|eapply|\bdefault$").expect("the pattern is valid")
        });
        static BUILDS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("src_configure|src_compile|emake").expect("the pattern is valid"));
        static PICKS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("CXX=|gcc|addpredict|addwrite").expect("the pattern is valid"));
        let (topic, is_own) = (self.reader.topic, source.file.path.ends_with(".ebuild"));
        let says = |pattern: &Regex| code_matches(source.source(), pattern);
        says(&PREPARES)
            || says(&topic.bash)
            || (topic.has_patches && source.source().contains("FILESDIR"))
            || (topic.has_builds && (says(&BUILDS) || (is_own && says(&PICKS))))
    }

    fn is_on_topic(&self, text: &str) -> bool {
        self.reader.topic.bash.is_match(text.as_bytes()) || text.contains("FILESDIR")
    }

    fn follows_short_functions(&self, stage: Stage) -> bool {
        self.reader.topic.has_builds || stage <= Stage::Prepare
    }

    fn observe(&mut self, word: &Word) {
        let names_file =
            |piece: &Piece| ["FILESDIR", "/files/", ".patch", ".diff"].iter().any(|part| piece.text.contains(part));
        if self.reader.topic.has_patches && word.text.pieces().iter().any(names_file) {
            self.mentions.push(word.clone());
        }
    }

    fn observe_assignment(&mut self, name: &str, text: &Text) {
        let is_wanted = self.reader.topic.has_builds && self.reading.is_empty() && name.contains("DEP");
        if !is_wanted
            || name == "IDEPEND"
            || !text.pieces().iter().any(|own| self.is_on_topic(&own.text) || own.text.contains("/cu"))
        {
            return;
        }
        let written = |word: Word| {
            let package = Atom::of_dependency(&word.text.flat())?.package;
            Some(WrittenAtom { package, variable: name.into(), place: word.place })
        };
        self.written_atoms.extend(Word::split(text).into_iter().filter_map(written));
    }

    fn has_file(&self, path: &str) -> Option<bool> {
        let path = self.in_files(path)?;
        Some(self.reader.tree.is_file(&path) || self.reader.tree.is_folder(&path))
    }

    fn glob(&self, pattern: &str) -> Option<Vec<String>> {
        let mut paths = vec![FILESDIR.to_owned()];
        for part in pattern.strip_prefix(FILESDIR)?.split('/').filter(|part| !matches!(*part, "" | ".")) {
            let pattern = Pattern::new(part)?;
            let matches = |folder: &String| {
                let children =
                    self.in_files(folder).map(|folder| self.reader.tree.children(&folder)).unwrap_or_default();
                let names = children.iter().filter_map(|child| child.file_name()?.to_str());
                let matching = names.filter(|name| !name.starts_with('.') && pattern.matches(name));
                matching.map(|name| format!("{folder}/{name}")).collect::<Vec<_>>()
            };
            paths = paths.iter().flat_map(matches).collect();
        }
        Some(paths)
    }
}

impl<'r> Portage<'r> {
    pub fn new(ebuild: &Path, reader: &'r Reader<'r>) -> Self {
        Self {
            reader,
            repository: reader.gentoo.around(ebuild, reader),
            files: ebuild.with_file_name("files"),
            eclasses: Vec::new(),
            exports: HashMap::new(),
            reading: Vec::new(),
            accumulated: HashMap::new(),
            guessed_patching: None,
            flags: None,
            mentions: Vec::new(),
            written_atoms: Vec::new(),
            read: Vec::new(),
        }
    }

    fn in_files(&self, path: &str) -> Option<PathBuf> {
        Some(self.files.join(path.strip_prefix(FILESDIR)?.trim_start_matches('/')))
    }

    /// The words of a variable, with what eclasses add to it.
    pub fn metadata(shell: &Shell<Self>, name: &str) -> Vec<Word> {
        Word::split(&shell.text_of(name))
            .into_iter()
            .chain(shell.host.accumulated.get(name).into_iter().flat_map(Word::split))
            .collect()
    }

    pub fn eapi(shell: &Shell<Self>) -> u32 {
        shell.text_of("EAPI").known().and_then(|eapi| eapi.parse().ok()).unwrap_or(0)
    }

    fn export(&mut self, phase: &str, eclass: &Inherited) {
        self.exports.entry(phase.into()).or_default().push(eclass.clone());
    }

    fn inherit(shell: &mut Shell<Self>, word: &Word) {
        let eapi = Self::eapi(shell);
        let (host, name) = (&mut shell.host, word.text.flat());
        if host.eclasses.iter().any(|eclass| eclass.name == name) {
            return;
        }
        let modelled = host.reader.facts.eclass(&name);
        let script = host.repository.eclass(&name).map(|path| host.reader.gentoo.eclass(&path, host.reader).script());
        let place = host.reading.first().map_or(word.place.clone(), |outermost| outermost.place.clone());
        let eclass = Inherited { name, place, is_known: modelled.is_some() || matches!(script, Some(Ok(_))) };
        host.eclasses.push(eclass.clone());
        let exporting = modelled.filter(|modelled| modelled.exports_until.is_none_or(|last| eapi <= last));
        exporting
            .iter()
            .flat_map(|modelled| &modelled.exports)
            .for_each(|phase| host.export(&format!("src_{phase}"), &eclass));
        match script {
            Some(Ok(script)) => {
                let own = ACCUMULATED
                    .map(|name| mem::replace(&mut shell.variables.entry(name).value, Value::Scalar(Text::default())));
                let outer = shell.text_of("ECLASS");
                shell.set("ECLASS", eclass.name.as_str().into());
                shell.host.reading.push(eclass);
                shell.host.read.extend(script.file());
                shell.source(script);
                shell.host.reading.pop();
                shell.set("ECLASS", outer);
                for (name, own) in ACCUMULATED.into_iter().zip(own) {
                    let added = mem::replace(&mut shell.variables.entry(name).value, own).first();
                    shell.host.accumulated.entry(name).or_default().push(added.then(" "));
                }
            }
            Some(Err(_)) => shell.is_partial = true,
            None => {}
        }
    }

    pub fn run_phase(shell: &mut Shell<Self>, phase: &str) -> Condition {
        let exporter = shell.host.exports.get(phase).and_then(|eclasses| eclasses.last()).cloned();
        match exporter {
            _ if shell.function(phase).is_some() => shell.call(phase, Vec::new(), None),
            Some(eclass) => shell.call(&format!("{}_{phase}", eclass.name), Vec::new(), eclass.place),
            None => shell.call(&format!("default_{phase}"), Vec::new(), None),
        }
    }

    /// A phase function of Portage's, or of an eclass that is not read.
    fn run_foreign_phase(shell: &mut Shell<Self>, eclass: &str, phase: &str, command: &Command) -> Option<Condition> {
        let step = phase.strip_prefix("src_");
        let mut call_own = |name: String| shell.function(&name).map(|_| shell.call(&name, Vec::new(), None)).is_some();
        let mut patches = step == Some("prepare") || phase == "python_prepare_all";
        match step {
            Some(step) if eclass == "distutils-r1" => {
                patches &= !call_own(format!("python_{step}_all"));
                call_own(format!("python_{step}"));
            }
            Some(step) if eclass.contains("multilib") => {
                call_own(format!("multilib_src_{step}"));
                call_own(format!("multilib_src_{step}_all"));
            }
            _ => {}
        }
        // Whether the others apply patches depends on the EAPI, so one that is not known counts only where nothing else has.
        let is_optional = eclass == "distutils-r1" && !shell.variables.get("DISTUTILS_OPTIONAL").assigned.is_never();
        let is_sure = !is_optional && (matches!(eclass, "default" | "distutils-r1") || eclass.starts_with("cmake"));
        if !is_sure {
            let has_patched = shell.commands.iter().any(|earlier| earlier.name == "eapply_user");
            patches &= !(has_patched || is_optional || eclass.starts_with("java"));
        }
        if patches && shell.stage != Stage::Global {
            Self::apply_patches(shell, eclass, is_sure, command);
        }
        Some(Condition::Always)
    }

    fn apply_patches(shell: &mut Shell<Self>, eclass: &str, is_sure: bool, command: &Command) {
        if shell.function("default_src_prepare").is_some() {
            shell.call("default_src_prepare", Vec::new(), None);
            return;
        }
        // What an eclass was only guessed to do, it has not done if the ebuild goes on to do it.
        for guessed in shell.host.guessed_patching.take().into_iter().flatten() {
            shell.commands[guessed].args.clear();
        }
        let start = shell.commands.len();
        let list = match &shell.variables.get("PATCHES").value {
            Value::Scalar(text) => Word::split(text),
            array => array.elements(),
        };
        let mut list: Vec<Word> = list.iter().filter_map(|word| word.within(&shell.when)).collect();
        if Self::eapi(shell) >= 8 && list.iter().any(|word| word.text.flat().starts_with('-')) {
            list.insert(0, Text::from("--").into());
        }
        // Ruby's eclasses patch a copy of the sources for each interpreter.
        let is_elsewhere = eclass.starts_with("ruby");
        if is_elsewhere {
            shell.call("pushd", vec![Text::unknown(Why::Outside, eclass).into()], None);
        }
        let program = if (1..6).contains(&Self::eapi(shell)) { "epatch" } else { "eapply" };
        shell.call(program, list, command.place.clone());
        if is_elsewhere {
            shell.call("popd", Vec::new(), None);
        }
        shell.call("eapply_user", Vec::new(), command.place.clone());
        shell.host.guessed_patching = (!is_sure).then_some(start..shell.commands.len());
    }
}
