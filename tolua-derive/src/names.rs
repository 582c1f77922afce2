//! Lua names: how they are spelt, and which are taken.

use heck::{ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Ident, LitStr};

use crate::errors::Errors;
use crate::options::{self, Options};

/// A `rename_all` style. A class's methods are bound apart from it, and find its style by this number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    AsWritten,
    Camel,
    Pascal,
    Snake,
    Screaming,
}

const STYLES: [(&str, Case); 4] = [
    ("camelCase", Case::Camel),
    ("PascalCase", Case::Pascal),
    ("snake_case", Case::Snake),
    ("SCREAMING_SNAKE_CASE", Case::Screaming),
];

impl Case {
    pub const ALL: [Self; 5] = [Self::AsWritten, Self::Camel, Self::Pascal, Self::Snake, Self::Screaming];

    pub fn of(options: &Options<'_>, errors: &Errors) -> Option<Self> {
        let written = options.text("rename_all")?;
        let style = STYLES.iter().find(|(name, _)| *name == written.value());
        if style.is_none() {
            errors.at(
                written,
                format!("unknown style; {}", options::advice(&written.value(), STYLES.iter().map(|it| it.0))),
            );
        }
        style.map(|it| it.1)
    }

    pub fn apply(self, name: &str) -> String {
        // heck drops leading underscores, which would make `_x` and `x` one name.
        let (underscores, words) = name.split_at(name.len() - name.trim_start_matches('_').len());
        underscores.to_owned()
            + &match self {
                Self::AsWritten => words.to_owned(),
                Self::Camel => words.to_lower_camel_case(),
                Self::Pascal => words.to_upper_camel_case(),
                Self::Snake => words.to_snake_case(),
                Self::Screaming => words.to_shouty_snake_case(),
            }
    }
}

#[derive(Clone)]
pub struct Name {
    pub text: String,
    /// Whether the class's `rename_all` has yet to be applied.
    pub follows_class: bool,
    pub span: Span,
}

impl Name {
    pub fn fixed(text: impl Into<String>, span: Span) -> Self {
        Self { text: text.into(), follows_class: false, span }
    }

    pub fn literal(literal: &LitStr) -> Self {
        Self::fixed(literal.value(), literal.span())
    }

    /// The `name` option, or else the identifier in that style.
    pub fn of(options: &Options<'_>, ident: &Ident, case: Case) -> Self {
        options
            .text("name")
            .map_or_else(|| Self::fixed(case.apply(&ident.unraw().to_string()), ident.span()), Self::literal)
    }

    /// The name under each style that its class may have.
    pub fn spellings(&self) -> [String; Case::ALL.len()] {
        Case::ALL.map(|case| if self.follows_class { case.apply(&self.text) } else { self.text.clone() })
    }

    /// Why no script could use this as a key.
    pub fn fault(&self) -> Option<&'static str> {
        match self.text.trim().chars().next() {
            None => Some("a Lua name cannot be empty"),
            Some('.') => Some("names that start with a dot are reserved for the runtime's slots"),
            Some('0'..='9' | '+' | '-') => {
                Some("a name cannot start like a number, because numeric keys go to the indexer")
            }
            _ if self.text.contains(char::is_control) => Some("a Lua name cannot contain a control character"),
            _ => None,
        }
    }

    /// Why a class cannot have a member with this name.
    pub fn reservation(&self) -> Option<String> {
        let event = self.text.strip_prefix("__").filter(|event| !event.ends_with("__"));
        let why = match (self.text.as_str(), event) {
            ("new" | "new_local", _) => "constructors",
            ("delete", _) => "destroying an object",
            ("tolua_ubox", _) => "the identity map",
            (_, Some("index" | "newindex" | "gc" | "call" | "mode" | "metatable" | "close")) => {
                "the runtime's metamethods"
            }
            (_, Some(event)) if crate::model::OPERATORS.iter().any(|(name, _)| *name == event) => {
                return Some(format!("`{}` is reserved; for an operator, write `#[lua(op = \"{event}\")]`", self.text));
            }
            _ => return None,
        };
        Some(format!(
            "the Lua name `{}` is reserved for {why}; choose another with `#[lua(name = \"...\")]`",
            self.text
        ))
    }
}
