//! A package's wiring as bash: the part that ebuilds and snippets share.

use serde::Serialize;

use super::{archs::List, location, systems};
use crate::{
    facts::{
        cuda::{Dialect, HostCompiler},
        distro::Target,
    },
    project::{
        emit::quote,
        plan::{CompilerChannel, Driver, Package, Part, Plan, Setting, Slot, Value},
    },
};

/// A list of flags longer than this goes into an array, one to a line.
const SHORT_LIST: usize = 60;

#[derive(Serialize)]
pub struct Build {
    pub eclasses: Vec<&'static str>,
    is_optional: bool,
    /// The array that the build takes its options from.
    array: Option<&'static str>,
    /// Whether a later phase reads the array.
    array_is_global: bool,
    pub options: Vec<String>,
    cuda_options: Vec<String>,
    exports: Vec<String>,
    cuda_exports: Vec<String>,
    lists: Vec<(&'static str, Vec<String>)>,
    compiler_channel: CompilerChannel,
    /// The C and the C++ driver, unless the newest that the toolkit supports will do.
    compiler: Option<(String, String)>,
    gives_nvcc_host_flags: bool,
    jobs: Option<u32>,
    jobs_variable: Option<String>,
}

/// The compiler that the ebuild names. `cuda_gccdir` finds none on arm64, so there it always names one.
pub fn pinned_compiler(plan: &Plan, package: &Package) -> Option<HostCompiler> {
    let is_pinned = package.cuda.host_compiler.is_some()
        || keywords(plan, package).iter().any(|keyword| keyword.ends_with("arm64"));
    is_pinned.then(|| package.cuda.effective_compiler(&plan.toolkit, plan.facts.distribution(Target::Gentoo)))
}

pub fn keywords(plan: &Plan, package: &Package) -> Vec<String> {
    package.declared.gentoo.keywords.clone().unwrap_or_else(|| usual_keywords(plan))
}

/// Those of the machines that the plan's GPUs are in.
pub fn usual_keywords(plan: &Plan) -> Vec<String> {
    let (x86, arm) = plan.processors();
    [x86.then_some("~amd64"), arm.then_some("~arm64")].into_iter().flatten().map(String::from).collect()
}

impl Build {
    pub fn new(plan: &Plan, package: &Package, is_wanted: impl Fn(&Setting) -> bool) -> Self {
        let wiring = &package.wiring;
        let array = systems::of(package).array(package);
        let compiler = pinned_compiler(plan, package).map(|compiler| {
            let (c, cxx) = compiler.family.drivers();
            (format!("${{CHOST}}-{c}-{}", compiler.major), format!("${{CHOST}}-{cxx}-{}", compiler.major))
        });
        let gives_nvcc_host_flags = wiring.driver == Driver::Make;
        let jobs = package.cuda.jobs.filter(|_| !plan.spec.publish);
        let eclasses = [
            ("cuda", true),
            ("flag-o-matic", gives_nvcc_host_flags),
            ("multiprocessing", jobs.is_some() || wiring.jobs_variable.is_some()),
            ("toolchain-funcs", compiler.is_none() || wiring.compiler == CompilerChannel::Cmake),
        ];
        let mut build = Self {
            eclasses: eclasses.into_iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect(),
            is_optional: package.declared.optional,
            array: array.as_ref().map(|array| array.name),
            array_is_global: array.is_some_and(|array| array.is_global),
            options: Vec::new(),
            cuda_options: Vec::new(),
            exports: Vec::new(),
            cuda_exports: Vec::new(),
            lists: Vec::new(),
            compiler_channel: wiring.compiler,
            compiler,
            gives_nvcc_host_flags,
            jobs,
            jobs_variable: wiring.jobs_variable.clone(),
        };
        if wiring.compiler == CompilerChannel::Meson {
            build.cuda_options.push("-Dcuda_ccbindir=\"${CXX}\"".into());
        }
        wiring
            .settings
            .iter()
            .filter(|setting| is_wanted(setting))
            .for_each(|setting| build.add(setting, package, plan));
        build
    }

    fn add(&mut self, setting: &Setting, package: &Package, plan: &Plan) {
        let driver = package.wiring.driver;
        let (on, off) = driver.booleans();
        let value = match &setting.value {
            Value::Bool(value) => if *value { on } else { off }.to_owned(),
            Value::Switch(switch) => {
                let (on, off) = switch.values.as_ref().map_or((on, off), |(on, off)| (on, off));
                let words = [on, off].map(quote::bash_word);
                let choice = format!("$(usex {} {})", switch.gate.name(), words.join(" "));
                if words == [on, off] { choice } else { format!("\"{choice}\"") }
            }
            Value::ToolkitRoot => "\"${ESYSROOT}/opt/cuda\"".into(),
            Value::Phrase(phrase) => format!("\"{}\"", location::phrase(phrase, quote::bash_inner)),
            Value::Line(parts) => match parts.as_slice() {
                [Part::Text(text)] => quote::bash_word(text),
                _ => format!(
                    "\"{}\"",
                    parts
                        .iter()
                        .map(|part| self.part(part, &setting.name, package, plan))
                        .collect::<Vec<_>>()
                        .join(" ")
                ),
            },
        };
        let dashes = if setting.slot == Slot::Option && driver != Driver::Make { "-D" } else { "" };
        let list = match (setting.slot, setting.needs_cuda) {
            (Slot::Option, false) => &mut self.options,
            (Slot::Option, true) => &mut self.cuda_options,
            (Slot::Environment, false) => &mut self.exports,
            (Slot::Environment, true) => &mut self.cuda_exports,
        };
        list.push(format!("{dashes}{}={value}", setting.name));
    }

    /// One part of a value, for the inside of double quotes.
    fn part(&mut self, part: &Part, setting: &str, package: &Package, plan: &Plan) -> String {
        match part {
            Part::Text(text) => quote::bash_inner(text),
            Part::Flags(flags) => self.words("nvcc_flags", flags),
            Part::UsersOwn(name) => format!("${{{name}}}"),
            Part::Archs(_) | Part::Ptx(_) | Part::Nothing => {
                List::of(part, setting, package, plan).map(|list| self.list(list)).unwrap_or_default()
            }
        }
    }

    /// The user's own list, or else the default.
    fn list(&mut self, list: List) -> String {
        let mut default = list.published.unwrap_or(list.planned);
        if list.dialect == Dialect::Gencode {
            default = self.words("gencode", &default.split(' ').map(String::from).collect::<Vec<_>>());
        }
        // pkgcheck's parser takes a number before `;` for the end of a command, and then misreports.
        let quote = if default.split_once(';').is_some_and(|(first, _)| !first.contains('-')) { "\"" } else { "" };
        format!("${{{}:-{quote}{default}{quote}}}", list.variable)
    }

    fn words(&mut self, array: &'static str, words: &[String]) -> String {
        let line = words.join(" ");
        if line.len() <= SHORT_LIST {
            return quote::bash_inner(&line);
        }
        self.lists.push((array, words.iter().map(|word| quote::bash_word(word)).collect()));
        format!("${{{array}[*]}}")
    }
}
