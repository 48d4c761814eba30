//! The edits that take the lists of architectures out of a build file.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::{Edit, SourceFile};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Cmake,
    /// Flags are words of a command line.
    Make,
    /// Flags are strings in lists and calls.
    Script,
}

/// They take out every list of the file, those for other toolkits too.
pub fn edits(file: &SourceFile, filling: &str) -> Vec<Edit> {
    let syntax = match file.path.rsplit(['.', '/']).next() {
        Some("txt" | "cmake") => Syntax::Cmake,
        Some("py" | "rs" | "build" | "toml") => Syntax::Script,
        _ => Syntax::Make,
    };
    let mut edits: Vec<Edit> = Vec::new();
    for (pattern, replacement) in rewrites(syntax) {
        for found in pattern.captures_iter(&file.text) {
            let (span, mut text) = (found.get_match().range(), String::new());
            let (_, line) = file.line_at(span.start);
            let is_comment = file.text[line].trim_start().starts_with(['#', '/']);
            if !is_comment && edits.iter().all(|edit| edit.span.end <= span.start || span.end <= edit.span.start) {
                found.expand(replacement, &mut text);
                let fills = syntax == Syntax::Make && !filling.is_empty();
                let blank = if file.text[span.clone()].starts_with(char::is_whitespace) { " " } else { "" };
                edits.push(Edit { text: if fills { format!("{blank}{filling}") } else { text }, span });
            }
        }
    }
    if syntax == Syntax::Cmake && !filling.is_empty() {
        edits.extend(keep_users_flags(file, filling));
    }
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    drop_hollow_lines(edits, file)
}

/// FindCUDA's flags are the packager's way in, unless the project starts them anew.
fn keep_users_flags(file: &SourceFile, reference: &str) -> Vec<Edit> {
    static SET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*(?i:set)\s*\(\s*CUDA_NVCC_FLAGS(\s[^()]*)\)").expect("the pattern is valid")
    });
    let values = SET.captures_iter(&file.text).filter_map(|found| found.get(1));
    let anew = values.filter(|values| !values.as_str().contains(reference));
    anew.map(|values| Edit::insertion(values.start(), format!(" {reference}"))).collect()
}

/// A statement that only added to a list, and has nothing left to add, goes as a whole.
fn drop_hollow_lines(edits: Vec<Edit>, file: &SourceFile) -> Vec<Edit> {
    static HOLLOW: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?i)^\s*(?:(?:list|string)\s*\(\s*APPEND\s+\w+\s*(?:"\s*")?\s*\)|\w+\s*\+=|\w+;|set\s*\(\s*(\w+)\s+"?\$\{(\w+)\}[\s;]*"?\s*\))\s*$"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let line_of = |edit: &Edit| file.line_at(edit.span.start).1;
    let tidied = edits.chunk_by(|a, b| line_of(a) == line_of(b)).flat_map(|own| {
        let (line, mut left) = (line_of(&own[0]), String::new());
        let end = own.iter().fold(line.start, |from, edit| {
            left.extend([&file.text[from..edit.span.start], &edit.text]);
            edit.span.end
        });
        let rest = file.text.get(end..line.end).map(|rest| left + rest).unwrap_or_default();
        let is_hollow = HOLLOW
            .captures(&rest)
            .is_some_and(|found| found.get(1).map(|name| name.as_str()) == found.get(2).map(|name| name.as_str()));
        if is_hollow {
            vec![Edit { span: line.start..file.text.len().min(line.end + 1), text: String::new() }]
        } else {
            own.to_vec()
        }
    });
    tidied.collect()
}

/// Each pattern, with what takes its place. Earlier ones win.
fn rewrites(syntax: Syntax) -> &'static [(Regex, &'static str)] {
    /// `86`, or a variable that stands for it.
    const NUMBER: &str = r"(?:[0-9]+[af]?|\$\([\w-]+\)|\$\{[\w-]+\}|\{\w*\})";
    fn compiled(rewrites: &[(&str, &'static str)]) -> Vec<(Regex, &'static str)> {
        let target = format!("(?:sm|compute|lto)_{NUMBER}");
        let codes = format!(r#"(?:\\?["']{target}(?:,{target})*\\?["']|\\?\[{target}(?:,{target})*\\?\]|{target})"#);
        let pair = format!("arch=compute_{NUMBER},code={codes}");
        let single = format!(r"(?:{target}|native|all-major|all|\$\([\w-]+\)|\$\{{[\w-]+\}})");
        let flag = format!(
            "(?:(?:-gencode|--generate-code)[ =;]+{pair}|(?:-arch|--gpu-architecture|-code|--gpu-code)[ =;]+{single}(?:,{target})*)"
        );
        let append = r#"\w+\.append\(f?["'](?:-gencode|PAIR|FLAG)["']\)"#;
        let spelt = |pattern: &str| {
            pattern.replace("APPEND", append).replace("FLAG", &flag).replace("PAIR", &pair).replace("TARGET_", &target)
        };
        rewrites
            .iter()
            .map(|(pattern, replacement)| (Regex::new(&spelt(pattern)).expect("the pattern is valid"), *replacement))
            .collect()
    }
    static CMAKE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        compiled(&[
            (r"(?im)^[ \t]*(?:set|unset)\s*\(\s*CMAKE_CUDA_ARCHITECTURES\b[^()]*\)[ \t]*\n?", ""),
            (
                r#"(\sCUDA_ARCHITECTURES\s+)(?:"[^"]*"|\$\{\w+\}|OFF|native|all-major|all|[0-9][\w;-]*(?:\s+[0-9][\w;-]*)*)"#,
                r#"$1"$${CMAKE_CUDA_ARCHITECTURES}""#,
            ),
            (r#"(?im)^[ \t]*cuda_select_nvcc_arch_flags\s*\([^()]*\)[ \t]*\n?"#, ""),
            (r#""(?:FLAG[ ;]+)+"#, "\""),
            (r#"(?:[ \t;]*FLAG)+"#, ""),
        ])
    });
    static MAKE: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        // Quotes would make one argument of a longer list.
        compiled(&[(r#"[ \t]*(?:"FLAG"|'FLAG'|FLAG)(?:(?:\s|\\\n)+(?:"FLAG"|'FLAG'|FLAG))*"#, "")])
    });
    static SCRIPT: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        compiled(&[
            (r#"(?m)^([ \t]*)APPEND(?:\n[ \t]*APPEND)*"#, "${1}pass"),
            (r#"(?m)^[\w.]*CMAKE_CUDA_ARCHITECTURES *= *"[0-9][\w;-]*"[ \t]*\n"#, ""),
            (r#"["']-DCMAKE_CUDA_ARCHITECTURES=[\w;-]+["'](?:,\s*)?"#, ""),
            (r#"\s*\.(?:flag|arg)\("(?:-gencode|PAIR|FLAG)"\)"#, ""),
            (r#"(?:["'](?:-gencode|-arch)["'],\s*f?["'](?:PAIR|TARGET_)["']|f?["']FLAG["'])(?:,\s*)?"#, ""),
        ])
    });
    match syntax {
        Syntax::Cmake => &CMAKE,
        Syntax::Make => &MAKE,
        Syntax::Script => &SCRIPT,
    }
}
