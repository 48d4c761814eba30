//! Makes a recipe of each call that builds or overrides a package.

use std::{rc::Rc, sync::Arc};

use rnix::ast::{self, Expr};
use rowan::ast::AstNode;
use typed_arena::Arena;

use super::{
    Code, Sources,
    eval::Evaluator,
    library::toolkit_named,
    value::{Set, Symbol, Thunk, Value},
};
use crate::{
    facts::upstream::BuildSystem,
    lang::{
        Command, Condition, Cut, Dependency, Form, Place, Recipe, Requirement, Role, Setting, Stage, Text, Topic, Via,
        Word,
        shell::{Host, Script, Shell},
    },
};

#[derive(Debug)]
pub struct Derivation {
    pub builder: Builder,
    /// The standard environments that it is built with, by attribute path.
    pub stdenvs: Vec<Word>,
    pub is_structured: bool,
    /// Whether `env.NAME` can be added: not beside a whole `env`, nor to a set that is laid over another.
    pub takes_env_member: bool,
    /// For the guard of edits alone.
    pub other_values: Vec<(String, Text)>,
    pub code: Arc<Code>,
    pub sources: Sources,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Builder {
    Stdenv,
    /// `buildPythonPackage` and its kin.
    Language,
    Override,
    Shell,
    /// `runCommand` and its kin.
    Script,
}

/// Starts the name of a dependency that is a member of a joined package.
pub const JOINED: &str = "joined";

struct Stdenv;

impl Host for Stdenv {
    fn run(_: &mut Shell<Self>, command: &Command) -> Option<Condition> {
        (command.name == "runHook").then_some(Condition::Always)
    }
}

impl Builder {
    /// With the position of the argument that holds the attributes.
    fn of(name: &str) -> Option<(Self, usize)> {
        let is_language = |rest: &str| ["Package", "Application", "Module"].iter().any(|kind| rest.ends_with(kind));
        Some(match name {
            "mkDerivation" => (Self::Stdenv, 0),
            "overrideAttrs" | "overridePythonAttrs" => (Self::Override, 0),
            "mkShell" | "mkShellNoCC" => (Self::Shell, 0),
            "applyPatches" => (Self::Script, 0),
            "runCommand" | "runCommandLocal" | "runCommandCC" => (Self::Script, 1),
            _ => name.strip_prefix("build").is_some_and(is_language).then_some((Self::Language, 0))?,
        })
    }
}

impl Evaluator<'_> {
    pub fn derivation(&self, call: &ast::Apply, code: &Arc<Code>, topic: &Topic) -> Option<Recipe> {
        let (mut found, mut stdenvs) = (None, Vec::new());
        for (when, function) in self.force(&Thunk::Expr(call.lambda()?, self.top.clone())).cases() {
            let Value::Symbol(symbol) = function else { continue };
            let mut names: Vec<&str> = symbol.names.iter().map(String::as_str).collect();
            let mut args = symbol.args.as_slice();
            if let (Some(&"override"), [overrides, rest @ ..]) = (names.last(), args) {
                stdenvs.extend(self.stdenvs(&self.force(overrides).set()).into_iter().map(|word| word.under(&when)));
                (args, _) = (rest, names.pop());
            }
            let Some((builder, _)) = names.pop().and_then(Builder::of).filter(|(_, position)| *position == args.len())
            else {
                continue;
            };
            if builder == Builder::Stdenv {
                stdenvs.push(Word {
                    when,
                    place: self.top.place_of(&call.lambda()?),
                    ..Text::from(names.join(".").as_str()).into()
                });
            }
            let overridden =
                names.iter().rev().find(|name| !super::is_output(name)).filter(|_| builder == Builder::Override);
            let languages = [
                ("Python", BuildSystem::Python),
                ("buildRust", BuildSystem::Cargo),
                ("crane", BuildSystem::Cargo),
                ("naersk", BuildSystem::Cargo),
            ];
            let build = languages.into_iter().find(|(word, _)| symbol.names.iter().any(|name| name.contains(word)));
            found = Some((
                builder,
                build.map(|(_, build)| build),
                overridden.map(|name| name.to_string()),
                symbol.place.clone(),
            ));
        }
        let (builder, build, overridden, place) = found?;
        let attributes = self.attributes(self.eval(call.argument(), &self.top), builder);
        stdenvs.extend(self.stdenvs(&attributes));
        let get = |name: &str| self.member(&attributes, name);
        let name = ["pname", "name"].iter().find_map(|key| self.text(get(key)).known().filter(|name| !name.is_empty()));
        let is_structured = matches!(get("__structuredAttrs"), Value::Bool(Condition::Always));
        let has_whole_env = attributes.get("env").iter().any(|env| !matches!(env.value, Thunk::Ready(_)));
        let mut recipe = Recipe {
            name: name.or(overridden).unwrap_or_default(),
            version: self.text(get("version")).known().filter(|version| !version.is_empty()),
            place: place.or_else(|| self.top.place_of(call))?,
            is_partial: attributes.is_open || !matches!(builder, Builder::Stdenv | Builder::Language),
            builds: build.into_iter().collect(),
            settings: Vec::new(),
            commands: Vec::new(),
            dependencies: Vec::new(),
            refusals: self.refusals(call, &attributes),
            form: Form::Derivation(Derivation {
                builder,
                stdenvs,
                is_structured,
                takes_env_member: !has_whole_env && builder != Builder::Override && is_one_set(call.argument()),
                other_values: if topic.has_patches && topic.has_builds {
                    self.other_values(&attributes)
                } else {
                    Vec::new()
                },
                code: code.clone(),
                sources: if topic.has_patches { self.sources(&attributes, builder) } else { Sources::default() },
            }),
        };
        // An override does not show whether the package has structured attributes.
        let splits_flags = !is_structured && builder != Builder::Override && !attributes.is_open;
        self.add_attributes(&mut recipe, &attributes, is_structured && builder != Builder::Shell, splits_flags);
        let script = call.syntax().parent().and_then(ast::Apply::cast).filter(|_| builder == Builder::Script);
        self.run_hooks(&mut recipe, &attributes, script.and_then(|outer| outer.argument()));
        add_what_inputs_tell(&mut recipe, matches!(get("dontUseCmakeConfigure"), Value::Bool(Condition::Always)));
        Some(recipe)
    }

    /// Calls `finalAttrs: { }`, `old: { }` and `final: previous: { }`.
    fn attributes(&self, argument: Value, builder: Builder) -> Rc<Set> {
        let old = || Thunk::Ready(Value::named("old", None));
        match argument {
            Value::Lambda(lambda, env) if builder != Builder::Override => self.call(lambda, env, None).set(),
            Value::Lambda(..) => match self.apply(argument, old()) {
                inner @ Value::Lambda(..) => self.apply(inner, old()).set(),
                set => set.set(),
            },
            set => set.set(),
        }
    }

    fn stdenvs(&self, attributes: &Set) -> Vec<Word> {
        let cases = attributes.get("stdenv").into_iter().flat_map(|found| {
            let cases = self.force(&found.value).cases();
            let word = move |(when, value): (Condition, Value)| Word {
                when: when.and(&found.when),
                place: found.place.clone(),
                ..self.text(value).into()
            };
            cases.into_iter().map(word)
        });
        cases.collect()
    }

    fn refusals(&self, call: &ast::Apply, attributes: &Rc<Set>) -> Vec<Condition> {
        let asserts = call
            .syntax()
            .ancestors()
            .filter_map(ast::Assert::cast)
            .map(|assert| !self.holds(assert.condition(), &self.top));
        let no = Thunk::Ready(Value::Bool(Condition::Never));
        let meta = self.select(Value::Set(attributes.clone()), "meta", None, Some(&no));
        let broken = self.truth(self.select(meta, "broken", None, Some(&no)), "broken");
        let all = asserts.chain([broken, !self.reach(call.syntax())]).map(|when| when.certainly());
        all.filter(|when| !when.is_always() && !when.is_never()).collect()
    }

    fn add_attributes(&self, recipe: &mut Recipe, attributes: &Set, is_structured: bool, splits_flags: bool) {
        let setting = |name: &str, value: Value, via, when: Condition, place: Option<Place>| {
            Setting { name: name.into(), value: self.text(value), via, when, place, stage: Stage::Global, cut: None }
                .with_nested()
        };
        for (name, found) in attributes
            .attributes
            .keys()
            .flat_map(|name| attributes.get(name).into_iter().map(move |found| (name, found)))
        {
            let value = || self.force(&found.value);
            if let Some(role) = role(name) {
                recipe.is_partial |= role != Role::Runtime && value().items().iter().any(|item| item.is_many);
                recipe.dependencies.extend(self.inputs(value(), role, &found.when));
            } else if name == "env" {
                let env = value().set();
                recipe.is_partial |= env.is_open;
                for (name, inner) in
                    env.attributes.keys().flat_map(|name| env.get(name).into_iter().map(move |inner| (name, inner)))
                {
                    recipe.settings.extend(setting(
                        name,
                        self.force(&inner.value),
                        Via::Environment,
                        inner.when.and(&found.when),
                        inner.place,
                    ));
                }
            } else if name.ends_with("Flags") || name.ends_with("FlagsArray") || name.ends_with("Args") {
                recipe.is_partial |= name.contains("akeFlags") && value().items().iter().any(|item| item.is_many);
                // Python's hooks evaluate their flags as shell code, so quotes work there.
                let is_split = splits_flags
                    && matches!(
                        name.as_str(),
                        "cmakeFlags" | "makeFlags" | "buildFlags" | "mesonFlags" | "configureFlags"
                    );
                let words: Vec<Word> = self.words(value()).into_iter().map(|word| word.under(&found.when)).collect();
                recipe.settings.extend(Setting::in_force(words.iter().flat_map(|word| flag_settings(word, is_split))));
                for word in words {
                    let (args, when, place) = (vec![word.clone()], word.when, word.place);
                    recipe.commands.push(Command {
                        name: name.clone(),
                        args,
                        when,
                        place,
                        stage: Stage::Global,
                        subshell: None,
                    });
                }
            } else if name.starts_with(|c: char| c.is_ascii_uppercase()) || name == "appendRunpaths" {
                let via = if is_structured { Via::Unexported } else { Via::Environment };
                recipe.settings.extend(setting(name, value(), via, found.when.clone(), found.place.clone()));
            }
        }
    }

    pub(super) fn inputs(&self, list: Value, role: Role, when: &Condition) -> Vec<Dependency> {
        let dependency = |(own, symbol): (Condition, Rc<Symbol>)| Dependency {
            name: symbol.names.join("."),
            role,
            when: own.and(when),
            place: symbol.place.clone(),
            requirement: Requirement::default(),
            is_one_choice: false,
        };
        self.packages(list).into_iter().map(dependency).collect()
    }

    /// The strings that no other part of a recipe holds, those of `meta` among them.
    fn other_values(&self, attributes: &Rc<Set>) -> Vec<(String, Text)> {
        let meta = self.member(attributes, "meta").set();
        let is_other = |name: &&String| {
            let is_setting = name.starts_with(char::is_uppercase) || name.contains("Flags") || name.ends_with("Args");
            role(name).is_none() && stage(name).is_none() && !is_setting && *name != "passthru"
        };
        let each = [attributes, &meta].into_iter().flat_map(|set| set.attributes.keys().map(move |name| (set, name)));
        let value = |(set, name): (&Rc<Set>, &String)| match self.member(set, name) {
            own @ (Value::Str(_) | Value::Path(_) | Value::List(_) | Value::Bool(_)) => {
                Some((name.clone(), self.text(own)))
            }
            _ => None,
        };
        each.filter(|(_, name)| is_other(name)).filter_map(value).collect()
    }

    fn packages(&self, list: Value) -> Vec<(Condition, Rc<Symbol>)> {
        self.deeper(|| {
            let mut packages = Vec::new();
            for item in list.items() {
                for (when, value) in self.force(&item.value).cases() {
                    let found = match value {
                        Value::Symbol(symbol) => {
                            self.joined_packages(&symbol).unwrap_or_else(|| vec![(Condition::Always, symbol)])
                        }
                        Value::List(_) => self.packages(value),
                        _ => Vec::new(),
                    };
                    packages.extend(found.into_iter().map(|(own, symbol)| (own.and(&when).and(&item.when), symbol)));
                }
            }
            packages
        })
    }

    /// The packages that `symlinkJoin` or `buildEnv` makes one of.
    pub(super) fn joined_packages(&self, symbol: &Symbol) -> Option<Vec<(Condition, Rc<Symbol>)>> {
        let attributes = symbol.args.first().filter(|_| matches!(symbol.name(), "symlinkJoin" | "buildEnv"))?;
        let member = |(when, member): (Condition, Rc<Symbol>)| {
            let names = [JOINED.to_owned()].into_iter().chain(member.names.iter().cloned()).collect();
            (when, Rc::new(Symbol { names, ..Symbol::clone(&member) }))
        };
        Some(self.packages(self.select(self.force(attributes), "paths", None, None)).into_iter().map(member).collect())
    }

    fn run_hooks(&self, recipe: &mut Recipe, attributes: &Set, script: Option<Expr>) {
        let hook = |name: &String| {
            Some((stage(name)?, !name.starts_with("pre"), name.starts_with("post"), attributes.get(name)))
        };
        let mut hooks: Vec<_> = attributes.attributes.keys().filter_map(hook).collect();
        hooks.sort_by_key(|&(stage, is_later, is_last, _)| (stage, is_later, is_last));
        let texts = hooks.into_iter().flat_map(|(stage, _, _, definitions)| {
            definitions.into_iter().map(move |found| (stage, self.text(self.force(&found.value)).under(&found.when)))
        });
        let script = script.map(|script| (Stage::Compile, self.text(self.eval(Some(script), &self.top))));
        let scripts = Arena::new();
        let mut shell = Shell::new(Stdenv, &scripts, &self.budget);
        for (stage, text) in texts.chain(script) {
            if stage > Stage::Compile && shell.stage <= Stage::Compile {
                let variables = std::mem::take(&mut shell.variables);
                shell.record(variables.globals());
            }
            shell.stage = stage;
            shell.is_partial |=
                stage.affects_build() && text.pieces().iter().all(|piece| !piece.is_known()) && !text.is_empty();
            match Script::parse(text) {
                Ok(script) => drop(shell.source(Arc::new(script))),
                Err(_) => shell.is_partial |= stage.affects_build(),
            }
        }
        shell.record(shell.variables.globals());
        recipe.is_partial |= shell.is_partial;
        recipe.settings.append(&mut shell.settings);
        recipe.commands.append(&mut shell.commands);
    }
}

fn is_one_set(argument: Option<Expr>) -> bool {
    match argument {
        Some(Expr::Paren(inner)) => is_one_set(inner.expr()),
        Some(Expr::Lambda(inner)) => is_one_set(inner.body()),
        Some(Expr::LetIn(inner)) => is_one_set(inner.body()),
        other => matches!(other, Some(Expr::AttrSet(_))),
    }
}

/// Without structured attributes, the standard environment splits each flag at its blanks.
fn flag_settings(word: &Word, is_split: bool) -> Vec<Setting> {
    let words = Word::split(&word.text);
    let is_option = |word: &Word| !Setting::from_argument(word, Stage::Global).is_empty();
    match words.split_first() {
        Some((first, [_])) if first.text.flat() == "-D" => Setting::from_argument(word, Stage::Global),
        Some((_, rest)) if rest.iter().all(is_option) && !word.text.flat().contains("FLAGS") => words
            .into_iter()
            .flat_map(|part| {
                Setting::from_argument(&Word { place: word.place.clone(), ..part.under(&word.when) }, Stage::Global)
            })
            .collect(),
        split => {
            let rest = split.and_then(|(first, rest)| rest.iter().find(|next| next.when.overlaps(&first.when)));
            let cut = rest.filter(|_| is_split).map(|rest| Cut { place: None, rest: Some(rest.text.clone()) });
            Setting::from_argument(&Word { cut, ..word.clone() }, Stage::Global)
        }
    }
}

fn add_what_inputs_tell(recipe: &mut Recipe, skips_cmake: bool) {
    for dependency in &recipe.dependencies {
        recipe.builds.extend(match dependency.package() {
            "cmake" | "cmakeMinimal" if !skips_cmake => Some(BuildSystem::Cmake),
            "meson" => Some(BuildSystem::Meson),
            _ => None,
        });
        let set = dependency.name.split('.').find_map(|name| name.strip_prefix("cudaPackages_"));
        recipe.refusals.extend(set.and_then(toolkit_named).map(|toolkit| dependency.when.and_not(&toolkit)));
    }
    recipe.builds.extend(recipe.commands.iter().filter_map(Command::build_system));
}

fn role(attribute: &str) -> Option<Role> {
    Some(match attribute {
        "nativeBuildInputs" | "propagatedNativeBuildInputs" | "depsBuildBuild" | "build-system" | "packages" => {
            Role::Tool
        }
        "buildInputs" => Role::Library,
        "propagatedBuildInputs" | "dependencies" | "runtimeDependencies" => Role::Runtime,
        _ => return None,
    })
}

fn stage(attribute: &str) -> Option<Stage> {
    let phase = (attribute.strip_prefix("pre").or(attribute.strip_prefix("post")).or(attribute.strip_suffix("Phase")))
        .unwrap_or(attribute);
    let is_hook = phase != attribute || matches!(attribute, "shellHook" | "buildCommand");
    Some(match Some(phase.to_ascii_lowercase()).filter(|_| is_hook)?.as_str() {
        // What runs before the patches is still part of unpacking, as they see it.
        "patch" if attribute == "prePatch" => Stage::Unpack,
        "unpack" => Stage::Unpack,
        "patch" => Stage::Prepare,
        "configure" => Stage::Configure,
        "build" => Stage::Compile,
        "check" | "installcheck" => Stage::Test,
        "install" | "fixup" | "buildcommand" => Stage::Install,
        // What is built in a development shell is set up here.
        "shellhook" => Stage::Configure,
        _ => return None,
    })
}
