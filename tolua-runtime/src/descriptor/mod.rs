//! Static descriptions of what is bound. The macros write them; installing and error messages read them.

mod entry;
mod registry;
mod storage;
mod types;

use std::ffi::CStr;
use std::sync::OnceLock;

pub(crate) use entry::{Entry, Shelf};
pub(crate) use registry::check_started;
pub use registry::{Linker, Methods, ObjectFile};
pub use storage::{Container, Element, Entries, Form, Growth, Keyed, MapKeys, Sequence, Storage};
pub use types::{Passing, Type};

use crate::object::{Mode, TypeInfo};
use crate::raw::{Body, Numeric, Outcome, ShortCut};

/// Definitions refer to each other through functions, because they form cycles.
pub type DefinitionRef = fn() -> &'static Definition;

/// A class, an enum, a table struct or a module.
pub struct Definition {
    pub(crate) declared: Declared,
    entries: OnceLock<Result<Vec<Entry>, String>>,
    /// Brings the blocks of the defining crate into the program.
    _linker_entry: fn(),
}

/// What a macro says about a [`Definition`].
pub struct Declared {
    /// The key in the enclosing scope.
    pub name: &'static str,
    /// What `tolua.type` and error messages call it.
    pub type_name: &'static str,
    /// The Rust path, to tell two definitions with one Lua name apart.
    pub rust_name: &'static str,
    /// The enclosing scope.
    pub scope: Scope,
    /// What sort of thing it is.
    pub kind: Kind,
    /// The members that are declared with it; `#[lua_methods]` blocks add more.
    pub members: &'static [Member],
    /// The doc comment.
    pub doc: &'static str,
}

/// Where a definition is put.
#[derive(Clone, Copy)]
pub enum Scope {
    /// A dotted path of modules; empty for the globals.
    Module(&'static str),
    /// Inside a class.
    Class(DefinitionRef),
}

/// The names along a dotted path.
pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|segment| !segment.is_empty())
}

impl Scope {
    /// The keys that lead to it from the globals.
    pub(crate) fn path(self) -> Vec<&'static str> {
        match self {
            Self::Module(path) => segments(path).collect(),
            Self::Class(class) => class().path(),
        }
    }
}

/// What sort of thing a [`Definition`] is.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A class.
    Class {
        /// Its Rust type.
        info: &'static TypeInfo,
        /// The first base.
        base: Option<DefinitionRef>,
        /// Whether its objects refuse keys that they do not declare.
        sealed: bool,
        /// Where its properties' lists start, if not at the usual place.
        index_base: Option<u8>,
        /// If a table is accepted in its place: each field that is read from it, and the source text of its default.
        table_keys: Option<&'static [(&'static str, Option<&'static str>)]>,
    },
    /// Named integers.
    Enum {
        /// The names and values, lazily because a flag set lists its own.
        values: fn() -> Vec<(String, i128)>,
        /// Whether they go in a table of their own, not in the enclosing scope.
        scoped: bool,
        /// Whether they may be combined.
        is_flags: bool,
        /// Their doc comments. A flag set has none, because the derive does not see its constants.
        docs: &'static [&'static str],
    },
    /// Crosses as a plain table; an enum that carries data has a shape for each variant.
    Record(&'static [Shape]),
    /// A table of functions, constants and variables. With an empty name, the enclosing scope itself.
    Module,
}

/// The keys of a table struct, or of one variant.
pub struct Shape {
    /// The key and the value that select the variant.
    pub tag: Option<(&'static CStr, &'static str)>,
    /// The other keys.
    pub keys: &'static [&'static CStr],
    /// What each of those holds.
    pub values: &'static [Parameter],
    /// Their doc comments.
    pub key_docs: &'static [&'static str],
    /// The variant's doc comment.
    pub doc: &'static str,
}

/// Something that a definition holds.
pub enum Member {
    /// A function, an accessor, an operator or a constant.
    Function(Function),
    /// A struct field.
    Field(Field),
    /// A definition that comes along.
    Nested(DefinitionRef),
}

/// How a [`Function`] is reached.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// By its name.
    Call,
    /// By its name, which subclasses do not inherit.
    Constructor,
    /// Through `.get`.
    Get,
    /// Through `.set`.
    Set,
    /// Through a dotted slot, such as `.add` or `.geti`.
    Slot,
    /// Once, when installing.
    Constant,
}

impl Role {
    #[inline(always)]
    pub(crate) fn of_accessor(mode: Mode) -> Self {
        if mode == Mode::Read { Self::Get } else { Self::Set }
    }
}

/// One Rust function, as Lua sees it.
#[expect(clippy::struct_excessive_bools, reason = "each is an option of its own")]
pub struct Function {
    /// The Lua name. Functions that share one are overloads.
    pub name: &'static str,
    /// How it is reached.
    pub role: Role,
    /// The access that it needs to `self`, if it has one.
    pub receiver: Option<Mode>,
    /// The parameters after `self`.
    pub parameters: &'static [Parameter],
    /// What it returns.
    pub result: Type,
    /// For a getter that reads as a view.
    pub view: Option<Viewed>,
    /// How it is called.
    pub code: Code,
    /// How most calls of it are made, if its signature is simple.
    pub short_cut: Option<ShortCut>,
    /// Whether it is `virtual` or an `override`.
    pub is_virtual: bool,
    /// For a getter with no setter: whether assigning its key stores the value in Lua, in place of raising.
    pub is_shadowable: bool,
    /// Whether it is an `async fn`, whose body only makes the future.
    pub is_async: bool,
    /// Whether it returns `self` in place of nothing.
    pub chains: bool,
    /// The doc comment.
    pub doc: &'static str,
}

/// What a getter's view is of.
#[derive(Clone, Copy)]
pub struct Viewed {
    pub(crate) storage: &'static Storage,
    /// Whether the getter returns a `Result`.
    pub(crate) may_fail: bool,
}

impl Function {
    /// Adds the short cut, unless a type in the signature is not what its name suggested. It is then never compiled.
    #[must_use]
    pub const fn with_short_cut(mut self, short_cut: ShortCut) -> Self {
        let (mut is_plain, mut place) = (self.result.is_plain(), 0);
        while place < self.parameters.len() {
            is_plain &= self.parameters[place].ty.is_plain();
            place += 1;
        }
        if is_plain {
            self.short_cut = Some(short_cut);
        }
        self
    }
}

/// How a [`Function`] is called.
pub enum Code {
    /// Through a body of its own.
    Body(Body),
    /// Through the one that all functions over plain numbers share.
    Numeric(Numeric),
}

/// A parameter of a function, or a key of a table struct.
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// Its type.
    pub ty: Type,
    /// The source text of its default.
    pub default: Option<&'static str>,
}

/// Runs after a script has changed a field; takes the struct that holds it.
pub type Hook = unsafe fn(std::ptr::NonNull<u8>) -> Outcome<()>;

/// A struct field that scripts can see.
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) offset: usize,
    pub(crate) storage: &'static Storage,
    pub(crate) options: FieldOptions,
}

/// What `#[lua(...)]` says about a [`Field`].
pub struct FieldOptions {
    /// Scripts cannot assign it or write through it.
    pub read_only: bool,
    /// Assigning it, though it is read-only, stores the value in Lua.
    pub is_shadowable: bool,
    /// The index of a sequence's first element, where it is not the usual one.
    pub index_base: Option<u8>,
    /// The change hook.
    pub on_change: Option<Hook>,
    /// The doc comment.
    pub doc: &'static str,
}

impl Field {
    /// # Safety
    /// The class that lists this field has an aligned value of the type that `storage` describes at `offset`, and
    /// the hook takes that class.
    #[must_use]
    pub const unsafe fn new(
        name: &'static str,
        offset: usize,
        storage: &'static Storage,
        options: FieldOptions,
    ) -> Self {
        Self { name, offset, storage, options }
    }
}

impl Definition {
    /// One of the runtime's own.
    pub(crate) const fn new(declared: Declared) -> Self {
        Self { declared, entries: OnceLock::new(), _linker_entry: || () }
    }

    /// Wraps what a macro declared about `T`.
    ///
    /// # Safety
    /// A macro wrote it. The runtime trusts a descriptor's types, and a body's count of its results.
    #[must_use]
    pub const unsafe fn of<T>(declared: Declared) -> Self {
        Self { declared, entries: OnceLock::new(), _linker_entry: Linker::entry::<T> }
    }

    /// Every member, with overloads grouped, or the clash that prevents it.
    pub(crate) fn entries(&'static self) -> Result<&'static [Entry], &'static str> {
        self.entries.get_or_init(|| entry::resolve(self)).as_deref().map_err(String::as_str)
    }

    /// The keys that lead to its own table from the globals.
    pub(crate) fn path(&self) -> Vec<&'static str> {
        let mut path = self.declared.scope.path();
        path.extend(Some(self.declared.name).filter(|name| !name.is_empty()));
        path
    }

    pub(crate) fn info(&self) -> Option<&'static TypeInfo> {
        match self.declared.kind {
            Kind::Class { info, .. } => Some(info),
            _ => None,
        }
    }

    pub(crate) fn base(&self) -> Option<&'static Self> {
        match self.declared.kind {
            Kind::Class { base, .. } => base.map(|base| base()),
            _ => None,
        }
    }

    /// This definition and its bases, most derived first.
    pub(crate) fn lineage(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::successors(Some(self), |class| class.base())
    }
}
