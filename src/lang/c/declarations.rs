//! What the tokens around a name say of it, without parsing C++.

use super::token::Token;

/// Words that may stand before a name, and are not its type.
const NO_TYPES: [&str; 24] = [
    "return",
    "else",
    "case",
    "do",
    "throw",
    "new",
    "delete",
    "sizeof",
    "goto",
    "const",
    "constexpr",
    "static",
    "extern",
    "inline",
    "volatile",
    "typedef",
    "typename",
    "template",
    "using",
    "struct",
    "class",
    "enum",
    "public",
    "private",
];
/// How far back a declaration is looked for.
const MOST_TOKENS: usize = 50_000;

pub fn text_at<'t>(code: &[Token<'t>], index: Option<usize>) -> &'t str {
    index.and_then(|index| code.get(index)).map_or("", |token| token.text)
}

fn is_type(token: &Token) -> bool {
    let is_attribute = token.text.starts_with("__") && token.text.ends_with("__");
    token.is_word() && !is_attribute && !NO_TYPES.contains(&token.text)
}

/// Whether the project itself declares the name at `index`, as it does to make up for a toolkit that lacks it.
pub fn is_declared_at(code: &[Token], index: usize) -> bool {
    let (before, after) = (text_at(code, index.checked_sub(1)), text_at(code, Some(index + 1)));
    match (before, after) {
        (_, "=") | ("}", ";") | ("struct" | "class" | "enum", "{" | ":") => true,
        // A pointer, as a project that loads the driver itself has for each function.
        ("*", ";") if index >= 2 => {
            is_type(&code[index - 2])
                && ["", ";", "{", "}", "extern", "static"].contains(&text_at(code, index.checked_sub(3)))
        }
        _ => index > 0 && is_type(&code[index - 1]) && ["(", ";"].contains(&after),
    }
}

/// The type in the last declaration of the variable at `index`, in this file.
pub fn type_of<'t>(code: &[Token<'t>], index: usize) -> Option<&'t str> {
    let name = code[index].text;
    let mut earlier = (index.saturating_sub(MOST_TOKENS)..index).rev().filter(|&at| code[at].text == name);
    earlier.find_map(|at| declared_type(code, at))
}

/// Of `T name`, `const T &name`, `vector<T> name` and `T other, name`.
fn declared_type<'t>(code: &[Token<'t>], index: usize) -> Option<&'t str> {
    let mut before = code[..index].iter().rev().take(12).skip_while(|token| ["*", "&", "const"].contains(&token.text));
    let nearest = before.next()?;
    let own = match nearest.text {
        ">" => before.find(|token| token.text != "*")?,
        "," if text_at(code, Some(index + 1)) == ";" => before.nth(1)?,
        _ => nearest,
    };
    is_type(own).then_some(own.text)
}
