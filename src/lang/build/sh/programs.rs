//! What the programs of the imagined machine answer.

use super::{Output, Shell};
use crate::{
    facts::cuda::Arch,
    files::unpacked::{base_name, parent},
    lang::{
        build::{
            UNKNOWN, cmake,
            compiler::{is_compiler, is_nvcc},
            make,
            paths::{absolute, relative},
            python,
        },
        c,
    },
    report::Why,
};

/// They only run the rest of their line.
const WRAPPERS: [&str; 7] = ["ccache", "sccache", "time", "env", "nice", "exec", "sudo"];
const SILENT: [&str; 11] = ["rm", "cp", "ln", "touch", "chmod", "strip", "ranlib", "set", "export", "true", ":"];
const GPU_PROBES: [&str; 5] = ["nvidia-smi", "__nvcc_device_query", "deviceQuery", "nvptx-arch", "lspci"];

/// Whether nvidia-smi would print the GPU's architecture and nothing else.
pub fn asks_for_arch(arguments: &str) -> bool {
    arguments.split(' ').any(|word| word == "--query-gpu=compute_cap") && arguments.contains("noheader")
}

impl Shell<'_, '_> {
    pub(super) fn program(&mut self, program: &str, arguments: &[String], input: &str) -> Output {
        let name = base_name(program);
        let operands: Vec<&str> = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
        let first = operands.first().copied().unwrap_or_default();
        let line = |text: &str| Output::of(format!("{text}\n"));
        match name {
            _ if is_compiler(program) => self.compiler(program, arguments),
            _ if WRAPPERS.contains(&name) => {
                let is_own = |word: &&String| word.contains('=') || WRAPPERS.contains(&base_name(word));
                self.execute(&arguments[arguments.iter().take_while(is_own).count()..], input)
            }
            "mkdir" | "install" => {
                self.machine.made_folders.extend(operands.iter().map(|path| absolute(&self.folder, path)));
                Output::status(true)
            }
            "mv" => {
                let to = absolute(&self.folder, operands.last().unwrap_or(&""));
                for from in operands.iter().rev().skip(1) {
                    self.machine.move_product(&absolute(&self.folder, from), &to);
                }
                Output::status(true)
            }
            _ if SILENT.contains(&name) => Output::status(true),
            "nvidia-smi" if self.machine.told_arch.is_some() && asks_for_arch(&arguments.join(" ")) => {
                line(&self.machine.told_arch.map(Arch::dotted).unwrap_or_default())
            }
            _ if GPU_PROBES.contains(&name) && self.machine.probe_gpu() => Output::unknown(),
            _ if GPU_PROBES.contains(&name) => Output::status(false),
            "false" => Output::status(false),
            "echo" => line(
                &arguments
                    .iter()
                    .skip_while(|word| ["-n", "-e"].contains(&word.as_str()))
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
            "printf" if !first.contains('%') => Output::of(first.replace("\\n", "\n")),
            "printf" if first == "%s\\n" => line(&operands[1..].join("\n")),
            "test" | "[" | "[[" => Output::status(self.test(
                arguments.strip_suffix(&["]".into()]).or(arguments.strip_suffix(&["]]".into()])).unwrap_or(arguments),
            )),
            "expr" => c::arithmetic(&arguments.join(" ").replace(" = ", " == "))
                .map_or_else(Output::unknown, |number| line(&number.to_string())),
            "bc" => c::arithmetic(input).map_or_else(Output::unknown, |number| line(&number.to_string())),
            "which" | "command" | "type" | "hash" => self.locate(name, first),
            "cd" => {
                self.folder = absolute(&self.folder, first);
                Output::status(true)
            }
            "pwd" => line(&self.folder),
            "dirname" => line(if first.contains('/') { parent(first) } else { "." }),
            "basename" => line(base_name(first).trim_end_matches(operands.get(1).unwrap_or(&""))),
            "realpath" | "readlink" => line(&absolute(&self.folder, first)),
            "uname" if arguments.iter().any(|flag| flag == "-m" || flag == "-p") => line("x86_64"),
            "uname" if arguments.iter().all(|flag| flag == "-s") => line("Linux"),
            "getconf" if first == "LONG_BIT" => line("64"),
            "ls" => self.list_files(&operands),
            "find" => self.find(arguments),
            "sh" | "bash" if arguments.first().is_some_and(|flag| flag == "-c") => self.run(first),
            "make" | "gmake" => self.start(|machine, folder| make::call(machine, folder, arguments)),
            "cmake" | "cmake3" => match cmake::Invocation::of_command_line(arguments, &self.folder) {
                Some(invocation) => self.start(|machine, _| invocation.run(machine)),
                None => Output::unknown(),
            },
            "ar" => {
                let archive = operands.iter().find(|operand| operand.ends_with(".a"));
                archive.iter().for_each(|archive| self.machine.produce(&absolute(&self.folder, archive), false));
                Output::status(true)
            }
            "pkg-config" | "pkgconf" => self.pkg_config(arguments, &operands),
            "wget" | "curl" | "git" if name != "git" || ["clone", "submodule", "fetch", "pull"].contains(&first) => {
                let address = operands.iter().find(|operand| operand.contains("://"));
                self.machine.download(address.map_or(&format!("{name} {first}"), |address| *address));
                Output::unknown()
            }
            "python" | "python3" if first.ends_with(".py") => self.python(arguments),
            _ if name.ends_with(".py") => self.python(&[&[program.into()], arguments].concat()),
            "sh" | "bash" => self.own_script(first),
            _ if self.is_product(program) => {
                self.machine.products_run += 1;
                Output::unknown()
            }
            _ if program.starts_with("./") => self.own_script(program),
            _ => self.filter(name, arguments, input).unwrap_or_else(Output::unknown),
        }
    }

    fn python(&mut self, words: &[String]) -> Output {
        let (words, mut is_followed) = (&words[words.iter().take_while(|word| word.starts_with('-')).count()..], false);
        self.start(|machine, folder| is_followed = python::call(machine, folder, words));
        if is_followed { Output::unknown() } else { self.own_script(words.first().map_or("", |script| script)) }
    }

    fn is_product(&self, program: &str) -> bool {
        let path = absolute(&self.folder, program);
        program.contains('/') && self.machine.build.products.iter().any(|product| product.path.text == path)
    }

    fn own_script(&mut self, path: &str) -> Output {
        if self.machine.is_file(&absolute(&self.folder, path)) {
            self.machine.unread(path, Why::NotFollowed);
        }
        Output::unknown()
    }

    fn compiler(&mut self, program: &str, arguments: &[String]) -> Output {
        let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(&word.as_str()));
        let toolkit = &self.machine.setup.toolkit;
        let archs = |kind: &str| {
            let plain = toolkit.archs.iter().filter(|arch| arch.is_plain());
            Output::of(plain.map(|arch| format!("{kind}_{arch}\n")).collect::<String>())
        };
        match is_nvcc(program) {
            true if has(&["--version", "-V"]) => Output::of(format!(
                "nvcc: NVIDIA (R) Cuda compiler driver\nCopyright (c) 2005-2026 NVIDIA Corporation\nBuilt on a day\n\
                 Cuda compilation tools, release {0}, V{0}.0\nBuild cuda_{0}.r{0}/compiler.0_0\n",
                toolkit.version
            )),
            true if has(&["--list-gpu-arch", "-arch-ls"]) => archs("compute"),
            true if has(&["--list-gpu-code", "-code-ls"]) => archs("sm"),
            _ if has(&["--run", "-run"]) => Output { succeeds: self.machine.probe_gpu(), text: UNKNOWN.into() },
            _ if has(&["--version", "-dumpversion", "-dumpfullversion", "--help", "-h", "-", "/dev/null"]) => {
                Output::unknown()
            }
            _ if has(&["-dumpmachine"]) => Output::of("x86_64-pc-linux-gnu\n"),
            _ if arguments.len() == 1 && arguments[0].starts_with('-') => Output::unknown(),
            _ => self.start(|machine, folder| machine.call_compiler(program, arguments, folder)),
        }
    }

    fn locate(&mut self, finder: &str, program: &str) -> Output {
        if finder == "which" {
            self.machine.seek(finder, None, true);
        }
        self.machine.program(program).map_or(Output::status(false), |path| Output::of(path + "\n"))
    }

    fn pkg_config(&mut self, arguments: &[String], modules: &[&str]) -> Output {
        let is_required = !arguments.iter().any(|flag| flag == "--exists");
        self.machine.seek("pkg-config", None, true);
        let found = modules.iter().filter(|module| self.machine.seek(module, None, is_required)).count();
        let asks_version = arguments.iter().any(|flag| flag == "--modversion" || flag.starts_with("--variable"));
        if asks_version { Output::unknown() } else { Output::status(found == modules.len()) }
    }

    fn test(&mut self, words: &[String]) -> bool {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let mut any = false;
        for alternative in words.split(|word| *word == "-o") {
            any |= alternative.split(|word| *word == "-a").all(|test| self.one_test(test));
        }
        any
    }

    fn one_test(&mut self, words: &[&str]) -> bool {
        let negations = words.iter().take_while(|word| **word == "!").count();
        let words = &words[negations..];
        let holds = match *words {
            ["-e" | "-f" | "-d" | "-x" | "-r" | "-s", path] => self.machine.exists(&absolute(&self.folder, path)),
            [.., operator, _] if words.iter().any(|word| word.contains(UNKNOWN)) => {
                self.machine.guess(["-n", "!=", "-ne", "-ge", "-gt"].contains(&operator))
            }
            ["-z", text] => text.is_empty(),
            ["-n", text] | [text] => !text.is_empty(),
            [a, "=" | "==", b] => a == b,
            [a, "!=", b] => a != b,
            [a, operator, b] => {
                let order = a.trim().parse::<i64>().ok().zip(b.trim().parse::<i64>().ok()).map(|(a, b)| a.cmp(&b));
                order.is_some_and(|order| match operator {
                    "-eq" => order.is_eq(),
                    "-ne" => order.is_ne(),
                    "-lt" => order.is_lt(),
                    "-le" => order.is_le(),
                    "-gt" => order.is_gt(),
                    _ => order.is_ge(),
                })
            }
            _ => false,
        };
        holds != (negations % 2 == 1)
    }

    fn list_files(&mut self, operands: &[&str]) -> Output {
        let mut text = String::new();
        for operand in if operands.is_empty() { &["."] } else { operands } {
            let path = absolute(&self.folder, operand);
            if self.machine.is_folder(&path) {
                text.extend(
                    self.machine.glob(&format!("{path}/*")).iter().map(|child| format!("{}\n", base_name(child))),
                );
            } else if !operand.contains('*') && self.machine.exists(&path) {
                text += &format!("{operand}\n");
            }
        }
        Output { succeeds: !text.is_empty(), text }
    }

    /// Only by names, at any depth or in one folder.
    fn find(&mut self, arguments: &[String]) -> Output {
        let values = |option| arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| &pair[1]);
        if arguments.iter().any(|word| ["!", "-not", "-prune", "-exec", "-regex", "-path"].contains(&word.as_str())) {
            return Output::unknown();
        }
        let between = if values("-maxdepth").any(|depth| depth == "1") { "" } else { "**/" };
        let mut text = String::new();
        for start in arguments.iter().take_while(|word| !word.starts_with(['-', '('])) {
            let top = absolute(&self.folder, start);
            for name in values("-name").chain(values("-iname")) {
                let found = self.machine.glob(&format!("{top}/{between}{name}"));
                text.extend(
                    found.iter().map(|path| format!("{}/{}\n", start.trim_end_matches('/'), relative(&top, path))),
                );
            }
        }
        Output::of(self.machine.made(text))
    }
}
