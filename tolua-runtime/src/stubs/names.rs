//! Spells arbitrary names so that Lua, the language server and file systems accept them.

use std::collections::HashSet;

/// Of any Lua version.
const KEYWORDS: [&str; 23] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "global", "goto", "if", "in", "local",
    "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// Words that mean something in a type, and the type variables that the stubs use.
const TYPE_WORDS: [&str; 20] = [
    "any",
    "async",
    "boolean",
    "false",
    "file",
    "fun",
    "function",
    "integer",
    "lightuserdata",
    "nil",
    "number",
    "self",
    "string",
    "table",
    "thread",
    "true",
    "unknown",
    "userdata",
    "Self",
    "T",
];

/// Leaves room for a suffix within the usual limit of 255 bytes.
const LONGEST_FILE_STEM: usize = 200;

/// Hands out each name once.
#[derive(Default)]
pub(super) struct Namespace(HashSet<String>);

impl Namespace {
    pub(super) fn of_types() -> Self {
        Self(TYPE_WORDS.map(String::from).into())
    }

    /// `name`, with as many underscores after it as make it new.
    pub(super) fn claim(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub(super) fn claim_parameter(&mut self, name: &str) -> String {
        let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        self.claim(if is_identifier(&name) && name != "self" { name } else { name + "_" })
    }

    /// A name for a page's file that is also safe where case is ignored, and on Windows.
    pub(super) fn claim_file(&mut self, page: &str) -> String {
        let within_limit = page.char_indices().take_while(|(at, _)| *at < LONGEST_FILE_STEM);
        let mut stem: String = within_limit.map(|(_, it)| it).collect();
        let first_part = stem.split('.').next().unwrap_or_default().to_lowercase();
        if ["aux", "com", "con", "lpt", "nul", "prn"].contains(&first_part.trim_end_matches(char::is_numeric)) {
            stem.insert(0, '_');
        }
        while !self.0.insert(stem.to_lowercase()) {
            stem.push('_');
        }
        stem + ".d.lua"
    }
}

/// The nearest name that an annotation can hold: `ui::Label` gives `ui.Label`.
pub(super) fn type_name(name: &str) -> String {
    let parts = name.split(['.', ':']).filter(|part| !part.is_empty());
    let name = parts.map(|part| part.replace(|it: char| !it.is_alphanumeric(), "_")).collect::<Vec<_>>().join(".");
    if name.starts_with(|it: char| it.is_alphabetic() || it == '_') { name } else { format!("_{name}") }
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|it: char| !it.is_ascii_digit())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && !KEYWORDS.contains(&name)
}

/// A string literal, for code or an annotation.
pub(super) fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|it| match it {
        '"' | '\\' => format!("\\{it}"),
        _ if it.is_ascii_control() => format!("\\{:03}", u32::from(it)),
        _ => it.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A key as a table constructor or `@field` has it.
pub(super) fn key(name: &str) -> String {
    // After `@field`, these would be taken for its visibility.
    let is_visibility = ["package", "private", "protected", "public"].contains(&name);
    if is_identifier(name) && !is_visibility { name.to_owned() } else { format!("[{}]", quoted(name)) }
}

/// The expression for a key of `table`, which is empty for the globals.
pub(super) fn index(table: &str, name: &str) -> String {
    match (table, is_identifier(name)) {
        ("", true) => name.to_owned(),
        ("", false) => format!("_G[{}]", quoted(name)),
        (_, true) => format!("{table}.{name}"),
        (_, false) => format!("{table}[{}]", quoted(name)),
    }
}

/// The expression that follows a path from the globals.
pub(super) fn expression(path: &[&str]) -> String {
    path.iter().fold(String::new(), |table, name| index(&table, name))
}
