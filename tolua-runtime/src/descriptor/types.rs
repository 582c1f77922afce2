//! Rust types as scripts see them.

use std::fmt;

use super::{Definition, DefinitionRef};

/// How a class crosses between the languages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    /// `T`.
    Owned,
    /// `&T`, or a const handle.
    Const,
    /// `&mut T`, or a handle.
    Mutable,
}

/// The Lua side of a Rust type.
#[derive(Clone, Copy)]
pub enum Type {
    /// No value at all.
    Nothing,
    /// Takes no argument: `&Lua`.
    Context,
    /// `bool`.
    Boolean,
    /// Any integer width.
    Integer,
    /// Any float width.
    Number,
    /// Text or bytes.
    String,
    /// One of mlua's types, by its Lua type name; `any` when it is not known.
    Mlua(&'static str),
    /// A C-like enum or a flag set.
    Enum(DefinitionRef),
    /// A table struct, or an enum that carries data.
    Record(DefinitionRef),
    /// A class.
    Class {
        /// Which one.
        definition: DefinitionRef,
        /// How it crosses.
        passing: Passing,
        /// True where crossing would need a copy, and the class is not `Clone`.
        lacks_clone: bool,
    },
    /// The type, or nil.
    Optional(&'static Type),
    /// A list.
    Sequence(&'static Type),
    /// A table from keys to values.
    Map(&'static Type, &'static Type),
    /// Several results, or a short list with a type for each place.
    Tuple(&'static [Type]),
    /// Any number of values.
    Variadic(&'static Type),
    /// A function for a generic `for`.
    Iterator(&'static Type),
    /// A function with these arguments and results.
    Callback(&'static Type, &'static Type),
}

impl Type {
    /// Whether converting it would have to copy a class that is not `Clone`.
    #[must_use]
    pub const fn lacks_clone(&self) -> bool {
        match self {
            Self::Class { lacks_clone, .. } => *lacks_clone,
            Self::Optional(inner) | Self::Sequence(inner) | Self::Variadic(inner) | Self::Map(_, inner) => {
                inner.lacks_clone()
            }
            Self::Tuple([first, rest @ ..]) => first.lacks_clone() || Self::Tuple(rest).lacks_clone(),
            _ => false,
        }
    }

    /// Whether nil is one of its values.
    #[inline]
    pub(crate) const fn may_be_nil(&self) -> bool {
        match self {
            Self::Mlua(name) => matches!(name.as_bytes(), b"any"),
            other => matches!(other, Self::Optional(_)),
        }
    }

    /// Whether its values, other than nil, cross as new tables.
    pub(crate) const fn is_table(&self) -> bool {
        match self {
            Self::Optional(inner) => inner.is_table(),
            other => matches!(other, Self::Sequence(_) | Self::Map(..) | Self::Tuple(_) | Self::Record(_)),
        }
    }

    /// Whether nil converts to it.
    pub(crate) const fn takes_nil(&self) -> bool {
        self.may_be_nil() || matches!(self, Self::Boolean | Self::Nothing)
    }

    /// Calls `visit` with this type and each type inside it.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match *self {
            Self::Optional(inner) | Self::Sequence(inner) | Self::Variadic(inner) | Self::Iterator(inner) => {
                inner.walk(visit);
            }
            Self::Map(first, second) | Self::Callback(first, second) => {
                first.walk(visit);
                second.walk(visit);
            }
            Self::Tuple(parts) => parts.iter().for_each(|part| part.walk(visit)),
            _ => {}
        }
    }

    pub(crate) fn definition(&self) -> Option<&'static Definition> {
        match self {
            Self::Enum(definition) | Self::Record(definition) | Self::Class { definition, .. } => Some(definition()),
            _ => None,
        }
    }

    /// Whether it crosses with no table and none of mlua's values.
    pub(crate) const fn is_plain(&self) -> bool {
        match self {
            Self::Nothing
            | Self::Boolean
            | Self::Integer
            | Self::Number
            | Self::String
            | Self::Enum(_)
            | Self::Class { .. } => true,
            Self::Optional(inner) => inner.is_plain(),
            Self::Tuple([first, rest @ ..]) => first.is_plain() && (rest.is_empty() || Self::Tuple(rest).is_plain()),
            _ => false,
        }
    }
}

/// The name that an error message expects.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing | Self::Context => "[no object]",
            Self::Boolean => "boolean",
            Self::Integer | Self::Number => "number",
            Self::String => "string",
            Self::Mlua(name) => name,
            Self::Class { definition, passing: Passing::Const, .. } => {
                return write!(f, "const {}", definition().declared.type_name);
            }
            Self::Enum(definition) | Self::Record(definition) | Self::Class { definition, .. } => {
                definition().declared.type_name
            }
            Self::Optional(inner) | Self::Variadic(inner) => return inner.fmt(f),
            Self::Sequence(_) | Self::Map(..) | Self::Tuple(_) => "table",
            Self::Iterator(_) | Self::Callback(..) => "function",
        })
    }
}
