//! Makefile.am and Makefile.in, as a configure script that has found CUDA would fill them in. The script is not read.

use regex::Captures;

use super::{Make, Origin};
use crate::lang::build::{
    UNKNOWN,
    paths::{TOOLKIT, split_extension},
};

pub fn is_template(path: &str) -> bool {
    path.ends_with(".am") || path.ends_with(".in")
}

impl Make<'_, '_> {
    /// The variables that every such makefile has.
    pub(super) fn configure(&mut self) {
        let (top, nvcc) = (self.machine.folder.clone(), format!("{TOOLKIT}/bin/nvcc"));
        let known =
            [("NVCC", &*nvcc), ("srcdir", "."), ("builddir", "."), ("top_srcdir", &top), ("top_builddir", &top)];
        for (name, value) in known {
            self.set(name, value, Origin::Default);
        }
    }

    /// `line` without its `@NAME@`.
    pub(super) fn filled(&mut self, line: &str) -> String {
        let Some(slot) = self.machine.regex(r"@([A-Za-z]\w*)@") else { return line.into() };
        slot.replace_all(line, |found: &Captures| self.substitute(&found[1])).into_owned()
    }

    fn substitute(&mut self, name: &str) -> String {
        let is_about_gpus = ["ARCH", "CODE", "COMPUTE", "SM_"].iter().any(|word| name.contains(word));
        match (name.rsplit_once('_'), self.variables.get(name)) {
            (Some((condition, side @ ("TRUE" | "FALSE"))), _) => {
                if self.is_configured_on(condition) == (side == "TRUE") { "" } else { "#" }.into()
            }
            (_, Some(known)) if known.origin == Origin::Default => known.text.to_string(),
            _ if is_about_gpus => format!("-arch={UNKNOWN}"),
            _ if name.contains("NVCC") => UNKNOWN.into(),
            _ => String::new(),
        }
    }

    /// One with a number in it, such as CUDA10, is among several choices.
    pub(super) fn is_configured_on(&mut self, condition: &str) -> bool {
        let name = condition.to_ascii_uppercase();
        let turns_cuda_on = ["CUDA", "GPU", "NVCC"].iter().any(|word| name.ends_with(word) || name.starts_with(word));
        turns_cuda_on && !name.contains("NO_") && !name.contains(|c: char| c.is_ascii_digit())
            || self.machine.guess(false)
    }

    /// What automake writes the rules for: the folders below, and an object of each source.
    pub(super) fn make_listed(&mut self) {
        let flags = self.expand("-I. -I$(top_srcdir) $(AM_CPPFLAGS) $(INCLUDES) $(CPPFLAGS)");
        self.set("CPPFLAGS", &flags, Origin::File);
        for folder in self.value("SUBDIRS").split_whitespace().filter(|folder| *folder != ".") {
            super::call(self.machine, &self.folder, &["-C".into(), folder.into()]);
        }
        let is_list = |name: &&String| ["_SOURCES", "_LDADD", "_LIBADD"].iter().any(|end| name.ends_with(end));
        let mut lists: Vec<String> = self.variables.keys().filter(is_list).cloned().collect();
        lists.sort();
        let files: Vec<String> = lists.iter().map(|name| self.value(name)).collect();
        for (stem, extension) in files.iter().flat_map(|list| list.split_whitespace()).map(split_extension) {
            if [".cu", ".c", ".cc", ".cpp", ".o", ".lo"].contains(&extension) {
                [".o", ".lo"].iter().for_each(|object| self.make(&format!("{stem}{object}")));
            }
        }
    }
}
