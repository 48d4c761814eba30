//! Configures a CMake project. This file has the flow of control, and each of the others a family of commands.

mod condition;
mod files;
mod find;
mod find_cuda;
mod generate;
mod invocation;
mod lists;
mod project;
mod strings;
mod syntax;
mod targets;
mod variables;

use std::{collections::BTreeMap, rc::Rc};

use foldhash::{HashMap, HashSet};

pub use invocation::Invocation;
pub use syntax::Parsed;

use self::{
    syntax::{Block, Call, Node},
    targets::{Directory, Target},
    variables::Scope,
};
use super::{
    UNKNOWN,
    machine::Machine,
    paths::{absolute, in_source},
};
use crate::{files::unpacked::parent, report::Why};

struct Cmake<'m, 'a> {
    machine: &'m mut Machine<'a>,
    /// The innermost is last.
    scopes: Vec<Scope>,
    cache: HashMap<String, String>,
    commands: HashMap<String, Rc<Definition>>,
    directories: Vec<Directory>,
    /// The one that is being read.
    directory: usize,
    targets: BTreeMap<String, Target>,
    /// By their owner and their name. A target keeps its own.
    properties: HashMap<(String, String), String>,
    guarded: HashSet<String>,
    /// Of the last `cmake_minimum_required`.
    policy_version: Vec<u64>,
    has_cuda: bool,
    invocation: Invocation,
}

/// Carries a command out, if it is one of its own.
type Family<C> = fn(&mut C, &str, &[String]) -> Option<()>;

struct Definition {
    parameters: Vec<String>,
    body: Block,
    is_macro: bool,
    file: String,
}

#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

pub fn read(machine: &mut Machine) {
    let definitions = machine.setup.options.clone();
    Invocation { definitions, is_packagers: true, ..Invocation::nested(&machine.folder) }.run(machine);
}

fn configure(machine: &mut Machine, invocation: Invocation) {
    let (folder, binary) = (invocation.source.clone(), invocation.binary.clone());
    let cache = invocation.definitions.clone().into_iter().collect();
    let mut cmake = Cmake {
        machine,
        scopes: vec![Scope::default()],
        cache,
        commands: HashMap::default(),
        directories: vec![Directory::default()],
        directory: 0,
        targets: BTreeMap::new(),
        properties: HashMap::default(),
        guarded: HashSet::default(),
        policy_version: Vec::new(),
        has_cuda: false,
        invocation,
    };
    cmake.describe_machine(&folder, &binary);
    cmake.read_directory(&folder, &binary);
    cmake.generate();
}

/// The words after `keyword`, up to the next of `keywords`.
fn section<'w>(words: &'w [String], keyword: &str, keywords: &[&str]) -> &'w [String] {
    let rest = words.iter().position(|word| word == keyword).map_or(&[][..], |at| &words[at + 1..]);
    before(rest, keywords)
}

fn before<'w>(words: &'w [String], keywords: &[&str]) -> &'w [String] {
    &words[..words.iter().position(|word| keywords.contains(&word.as_str())).unwrap_or(words.len())]
}

fn after<'w>(words: &'w [String], keyword: &str) -> Option<&'w str> {
    section(words, keyword, &[]).first().map(String::as_str)
}

fn has(words: &[String], keyword: &str) -> bool {
    words.iter().any(|word| word == keyword)
}

/// The items of a list.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(';').filter(|item| !item.is_empty())
}

impl Cmake<'_, '_> {
    fn read_directory(&mut self, source: &str, binary: &str) {
        let own = Directory {
            source: source.into(),
            binary: binary.into(),
            deferred: Vec::new(),
            ..self.directories[self.directory].clone()
        };
        self.directories.push(own);
        let outer = std::mem::replace(&mut self.directory, self.directories.len() - 1);
        self.scopes.push(Scope::default());
        self.set("CMAKE_CURRENT_SOURCE_DIR", source);
        self.set("CMAKE_CURRENT_BINARY_DIR", binary);
        self.read_file(&format!("{source}/CMakeLists.txt"));
        for folder in std::mem::take(&mut self.directories[self.directory].deferred) {
            if self.machine.enter() {
                self.add_subdirectory(&folder, &[]);
                self.machine.leave();
            }
        }
        self.close_directory();
        self.scopes.pop();
        self.directory = outer;
    }

    fn read_file(&mut self, path: &str) {
        let Some(file) = self.machine.script(path) else {
            return self.machine.unread(in_source(path).unwrap_or(path), Why::NotInSource);
        };
        let parsed =
            self.machine.cache.cmake.borrow_mut().entry(path.into()).or_insert_with(|| syntax::parse(&file)).clone();
        let block = match parsed {
            Ok(block) => block,
            Err(place) => {
                self.machine.place = place;
                return self.machine.cut_short(format!("{} (its syntax is wrong)", file.path));
            }
        };
        let outer =
            ["CMAKE_CURRENT_LIST_FILE", "CMAKE_CURRENT_LIST_DIR"].map(|name| (name, self.value(name).to_owned()));
        self.set("CMAKE_CURRENT_LIST_FILE", path);
        self.set("CMAKE_CURRENT_LIST_DIR", parent(path));
        self.run(&block);
        outer.iter().for_each(|(name, value)| self.set(name, value));
    }

    fn run(&mut self, block: &[Node]) -> Flow {
        if !self.machine.enter() {
            return Flow::Return;
        }
        let flow = block.iter().map(|node| self.node(node)).find(|flow| *flow != Flow::Next);
        self.machine.leave();
        flow.unwrap_or(Flow::Next)
    }

    fn node(&mut self, node: &Node) -> Flow {
        match node {
            Node::Branches(branches) => {
                let taken = branches.iter().find(|(head, _)| head.name == "else" || self.holds(head));
                taken.map_or(Flow::Next, |(_, body)| self.run(body))
            }
            Node::Call(call) | Node::Group(call, _) if !self.machine.step(&call.place) => Flow::Return,
            Node::Call(call) => self.call(call),
            Node::Group(head, body) => self.group(head, body),
        }
    }

    fn group(&mut self, head: &Call, body: &Block) -> Flow {
        const MOST_TURNS: usize = 1000;
        let words = self.words(head);
        match (head.name.as_str(), &words[..]) {
            ("foreach", [name, rest @ ..]) => {
                let (values, outer) = (self.loop_values(rest), self.lookup(name).map(String::from));
                let mut flows = values.iter().map(|value| {
                    self.set(name, value);
                    self.run(body)
                });
                let flow = flows.find(|flow| matches!(flow, Flow::Break | Flow::Return));
                self.assign(name, outer);
                flow.filter(|flow| *flow == Flow::Return).unwrap_or(Flow::Next)
            }
            ("while", _) => {
                let mut flows = (0..MOST_TURNS).map(|_| if self.holds(head) { self.run(body) } else { Flow::Break });
                let flow = flows.find(|flow| matches!(flow, Flow::Break | Flow::Return));
                flow.filter(|flow| *flow == Flow::Return).unwrap_or(Flow::Next)
            }
            ("function" | "macro", [name, parameters @ ..]) => {
                let (is_macro, file) = (head.name == "macro", self.value("CMAKE_CURRENT_LIST_FILE").into());
                let definition = Definition { parameters: parameters.into(), body: body.clone(), is_macro, file };
                self.commands.insert(name.to_ascii_lowercase(), definition.into());
                Flow::Next
            }
            _ => {
                self.scopes.push(Scope::default());
                let flow = self.run(body);
                self.propagate(section(&words, "PROPAGATE", &[]));
                self.scopes.pop();
                flow
            }
        }
    }

    fn loop_values(&mut self, words: &[String]) -> Vec<String> {
        const MOST: usize = 10_000;
        match words.first().map(String::as_str) {
            Some("RANGE") => {
                let numbers: Result<Vec<i64>, _> = words[1..].iter().map(|word| word.parse()).collect();
                let (from, to, step) = match numbers.as_deref() {
                    Ok(&[to]) => (0, to, 1),
                    Ok(&[from, to]) => (from, to, 1),
                    Ok(&[from, to, step @ (1..)]) => (from, to, step as usize),
                    _ => return vec![UNKNOWN.into()],
                };
                (from..=to).step_by(step).take(MOST).map(|number| number.to_string()).collect()
            }
            Some("IN") => {
                let lists: Vec<String> =
                    section(words, "LISTS", &["ITEMS"]).iter().map(|name| self.read(name)).collect();
                let listed = lists.iter().flat_map(|list| items(list)).map(String::from);
                listed.chain(section(words, "ITEMS", &[]).iter().cloned()).collect()
            }
            _ => words.into(),
        }
    }

    fn call(&mut self, call: &Call) -> Flow {
        let words = self.words(call);
        if let Some(definition) = self.commands.get(&call.name).cloned() {
            return self.invoke(&definition, &words);
        }
        match call.name.as_str() {
            "return" => {
                self.propagate(section(&words, "PROPAGATE", &[]));
                return Flow::Return;
            }
            "break" => return Flow::Break,
            "continue" => return Flow::Continue,
            "include_guard" if !self.guarded.insert(call.place.file.path.clone()) => return Flow::Return,
            // A project that redefines a command still has the old one under this name.
            name => self.builtin(name.trim_start_matches('_'), &words),
        }
        Flow::Next
    }

    fn builtin(&mut self, name: &str, words: &[String]) {
        let families: [Family<Self>; 7] = [
            Self::variable_command,
            Self::target_command,
            Self::project_command,
            Self::file_command,
            Self::find_command,
            Self::find_cuda_command,
            Self::text_command,
        ];
        if families.iter().find_map(|family| family(self, name, words)).is_none() {
            self.machine.unread(format!("{name}()"), Why::NotFollowed);
            self.foreign_command(words);
        }
    }

    fn text_command(&mut self, name: &str, words: &[String]) -> Option<()> {
        let followed = match name {
            "list" => self.list(words),
            "string" => self.string(words),
            _ => return None,
        };
        if followed.is_none() {
            self.machine.unread(format!("{name}({})", words.first().map_or("", |verb| verb)), Why::NotFollowed);
        }
        Some(())
    }

    fn invoke(&mut self, definition: &Definition, words: &[String]) -> Flow {
        let mut arguments: HashMap<String, String> =
            definition.parameters.iter().cloned().zip(words.iter().cloned()).collect();
        arguments.extend(words.iter().enumerate().map(|(index, word)| (format!("ARGV{index}"), word.clone())));
        arguments.insert("ARGC".into(), words.len().to_string());
        arguments.insert("ARGV".into(), words.join(";"));
        arguments.insert("ARGN".into(), words.get(definition.parameters.len()..).unwrap_or_default().join(";"));
        if definition.is_macro {
            let outer = std::mem::replace(&mut self.scope().macro_arguments, arguments);
            let flow = self.run(&definition.body);
            self.scope().macro_arguments = outer;
            return flow;
        }
        self.scopes.push(Scope::default());
        arguments.iter().for_each(|(name, value)| self.set(name, value));
        self.set("CMAKE_CURRENT_FUNCTION_LIST_DIR", parent(&definition.file));
        self.run(&definition.body);
        self.scopes.pop();
        Flow::Next
    }

    /// A path as the current folder of the source means it.
    fn path(&self, path: &str) -> String {
        absolute(&self.directories[self.directory].source, path)
    }

    fn binary_path(&self, path: &str) -> String {
        absolute(&self.directories[self.directory].binary, path)
    }

    fn has_policies_of(&self, major: u64, minor: u64) -> bool {
        self.policy_version[..] >= [major, minor][..]
    }
}
