//! The API as a scripter sees it. Types are already in the language server's notation, and docs are Markdown.

use super::text::{default_note, paragraphs};

/// The keys that lead from the globals to a table.
pub(super) type Path = Vec<&'static str>;

/// A class, a module, an enum or a table type.
pub(crate) struct Page {
    /// Its name in annotations, which no other page has.
    pub(super) name: String,
    /// Its own table; for an enum, the table that holds its constants.
    pub(super) path: Path,
    pub(super) doc: String,
    pub(super) subject: Subject,
    pub(super) members: Members,
}

pub(super) enum Subject {
    Class {
        base: Option<String>,
    },
    Module,
    Enum {
        constants: Vec<Constant>,
        scoped: bool,
        is_flags: bool,
    },
    /// A plain table, whose keys are the page's variables.
    Table,
    /// One of several plain tables.
    Variants(Vec<Variant>),
}

#[derive(Default)]
pub(super) struct Members {
    pub(super) variables: Vec<Variable>,
    pub(super) functions: Vec<Function>,
    pub(super) operators: Vec<Operator>,
}

pub(super) struct Constant {
    pub(super) name: String,
    pub(super) value: i128,
    pub(super) doc: String,
}

pub(super) struct Variant {
    pub(super) name: String,
    pub(super) doc: String,
    pub(super) keys: Vec<Variable>,
    /// The string that may stand for it, if it has no fields.
    pub(super) shorthand: Option<&'static str>,
}

/// A field, a property, an indexer, a constant or a table's key.
pub(super) struct Variable {
    pub(super) key: Key,
    pub(super) ty: String,
    pub(super) doc: String,
    /// Whether a table that a script writes out may lack it, although reading always finds it.
    pub(super) may_be_left_out: bool,
}

pub(super) enum Key {
    Name(&'static str),
    /// Any key of this type.
    Index(String),
}

pub(super) struct Function {
    pub(super) name: &'static str,
    pub(super) style: Style,
    pub(super) overloads: Vec<Signature>,
}

/// How a function is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// With a dot.
    Free,
    /// On an object.
    Method,
    /// On a class, with a colon or a dot.
    Static,
    /// The same, and not inherited.
    Constructor,
    /// By calling the class.
    ClassCall,
}

#[derive(Default)]
pub(super) struct Signature {
    pub(super) parameters: Vec<Parameter>,
    pub(super) results: Vec<Returned>,
    pub(super) doc: String,
    /// Whether it returns `self`, and has no `results`.
    pub(super) chains: bool,
    pub(super) is_async: bool,
    /// Whether its types mention the type variable `T`.
    pub(super) is_generic: bool,
}

pub(super) struct Parameter {
    /// A Lua name, or `...`.
    pub(super) name: String,
    pub(super) ty: String,
    pub(super) is_optional: bool,
    /// Rust source text.
    pub(super) default: Option<&'static str>,
}

pub(super) struct Returned {
    pub(super) ty: String,
    pub(super) repeats: bool,
}

pub(super) struct Operator {
    /// The metamethod, without its underscores.
    pub(super) event: &'static str,
    /// The other operand's type.
    pub(super) operand: Option<String>,
    pub(super) is_on_the_right: bool,
    pub(super) result: String,
    pub(super) doc: String,
}

impl Page {
    pub(super) fn new(name: String, path: Path, doc: String, subject: Subject) -> Self {
        Self { name, path, doc, subject, members: Members::default() }
    }
}

impl Variable {
    pub(super) fn named(name: &'static str, ty: String, doc: String) -> Self {
        Self { key: Key::Name(name), ty, doc, may_be_left_out: false }
    }
}

impl Signature {
    /// For where parameters cannot have notes of their own.
    pub(super) fn doc_with_defaults(&self) -> String {
        let defaults = self.parameters.iter().filter(|it| it.default.is_some());
        let defaults: Vec<_> = defaults.map(|it| format!("- `{}`: {}", it.name, default_note(it.default))).collect();
        paragraphs(&[&self.doc, &defaults.join("\n")])
    }
}

impl Parameter {
    /// Its name, with `?` if it is optional.
    pub(super) fn label(&self) -> String {
        format!("{}{}", self.name, if self.is_optional { "?" } else { "" })
    }
}

impl Operator {
    /// An expression that uses it, with types for operands.
    pub(super) fn usage(&self, class: &str) -> String {
        let symbol = match self.event {
            "unm" => return format!("-{class}"),
            "len" => return format!("#{class}"),
            "add" => "+",
            "sub" => "-",
            "mul" => "*",
            "div" => "/",
            "mod" => "%",
            "pow" => "^",
            "concat" => "..",
            "eq" => "==",
            "lt" => "<",
            "le" => "<=",
            function => return format!("{function}({class})"),
        };
        let other = self.operand.as_deref().unwrap_or("any");
        if self.is_on_the_right { format!("{other} {symbol} {class}") } else { format!("{class} {symbol} {other}") }
    }
}
