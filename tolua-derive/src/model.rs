//! What the macros understood of an item.

use proc_macro2::{Span, TokenStream};
use syn::{Expr, Ident, Member, Type};

use crate::names::{Case, Name};

/// The operator slots, and how many operands each has beside `self`. With `r` in front, `self` is on the right.
pub const OPERATORS: &[(&str, usize)] = &[
    ("add", 1),
    ("sub", 1),
    ("mul", 1),
    ("div", 1),
    ("mod", 1),
    ("pow", 1),
    ("concat", 1),
    ("radd", 1),
    ("rsub", 1),
    ("rmul", 1),
    ("rdiv", 1),
    ("rmod", 1),
    ("rpow", 1),
    ("rconcat", 1),
    ("eq", 1),
    ("lt", 1),
    ("le", 1),
    ("unm", 0),
    ("len", 0),
    ("tostring", 0),
];

/// One concrete type that an item is expanded for. A type with no generics has one.
pub struct Instance {
    pub ty: Type,
    /// Items that give the generic parameters their values.
    pub aliases: TokenStream,
    pub name: Option<Name>,
}

/// A type with `#[derive(LuaClass)]`.
pub struct Declaration {
    pub runtime: TokenStream,
    pub instances: Vec<Instance>,
    pub name: Name,
    pub type_name: Option<Name>,
    pub scope: Scope,
    pub remote: Option<Type>,
    pub mlua_traits: bool,
    pub external_size: Option<Expr>,
    pub doc: TokenStream,
    pub body: Body,
}

pub enum Scope {
    Module(Name),
    Class(Box<Type>),
}

pub enum Body {
    Class(Box<Class>),
    /// A table struct has one shape and no tag.
    Record {
        tag: Option<Name>,
        shapes: Vec<Shape>,
    },
    Enum {
        variants: Vec<(Ident, Name)>,
        docs: Vec<TokenStream>,
        scoped: bool,
    },
    Flags {
        prefix: String,
        scoped: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    Shared,
    Counted,
    Value,
}

pub struct Class {
    pub ownership: Ownership,
    pub sealed: bool,
    pub index_base: Option<u8>,
    pub case: Case,
    pub base: Option<(Member, Type)>,
    pub fields: Vec<Field>,
    pub operators: Vec<Function>,
    /// How a value class is made from a table, if it can be.
    pub from_table: Option<Shape>,
}

#[derive(Clone)]
pub struct Field {
    pub member: Member,
    pub ty: Type,
    pub name: Name,
    pub read_only: bool,
    pub is_shadowable: bool,
    pub is_second_base: bool,
    pub index_base: Option<u8>,
    pub on_change: Option<Expr>,
    pub default: Option<Expr>,
    pub doc: TokenStream,
}

/// The keys of a table.
#[derive(Default)]
pub struct Shape {
    pub variant: Option<(Ident, Name)>,
    pub fields: Vec<Field>,
    /// The fields that are not keys, and take their type's default.
    pub hidden: Vec<(Member, Type)>,
    /// A variant's doc comment.
    pub doc: Option<TokenStream>,
}

/// A `#[lua_methods]` block.
pub struct Block {
    pub runtime: TokenStream,
    pub instances: Vec<Instance>,
    pub functions: Vec<Function>,
    /// The name of the trait that puts `handle_methods` on `Obj<T>`.
    pub handle_trait: Ident,
    pub handle_methods: Vec<HandleMethod>,
}

/// A method that Rust calls on a handle.
pub struct HandleMethod {
    pub signature: syn::Signature,
    pub receiver: Receiver,
    pub dispatch: Dispatch,
    pub conditions: TokenStream,
}

pub enum Dispatch {
    Direct,
    /// With its Lua name, unless it is kept from scripts.
    Virtual {
        name: Option<Name>,
    },
    Override {
        is_bound: bool,
    },
}

/// A `#[lua_module]`, or a module inside one.
pub struct Module {
    pub runtime: TokenStream,
    /// Its place among the items of the module round it.
    pub place: usize,
    /// Empty for the globals.
    pub name: Name,
    pub parent: Name,
    pub doc: TokenStream,
    pub functions: Vec<Function>,
    /// The types that come along, each with its `cfg`s.
    pub types: Vec<(TokenStream, TokenStream)>,
    pub modules: Vec<Module>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Call,
    Constructor,
    Get,
    Set,
    Slot,
    Constant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Shared,
    Exclusive,
    Copied,
    Handle,
    HandleRef,
}

#[expect(clippy::struct_excessive_bools, reason = "each is an option of its own")]
pub struct Function {
    pub name: Name,
    pub role: Role,
    /// With the class as it was written.
    pub receiver: Option<(Receiver, Type)>,
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub delivery: Delivery,
    pub is_const: bool,
    /// If these hold, it can neither reach Lua nor panic.
    pub closed_if: Option<Vec<Claim>>,
    pub is_async: bool,
    /// Whether it is `virtual` or an `override`.
    pub is_virtual: bool,
    pub is_shadowable: bool,
    /// For an override, its Rust name.
    pub overrides: Option<Ident>,
    /// An expression that can be called with `self` and the parameters.
    pub callee: TokenStream,
    /// `#[cfg]` attributes.
    pub conditions: TokenStream,
    pub doc: TokenStream,
    pub span: Span,
}

/// Something that a body needs to be true of a type.
pub struct Claim {
    pub operand: Operand,
    pub is: Primitive,
}

#[derive(Clone)]
pub enum Operand {
    Type(Box<Type>),
    /// The way to it from `self`.
    Field(Vec<Member>),
    Constant(syn::Path),
}

#[derive(Clone, Copy)]
pub enum Primitive {
    Any,
    Float,
    Integer,
}

/// How the result reaches the script.
pub enum Delivery {
    Plain,
    /// `self`, if there is no result.
    Chain,
    /// One value, and read-only if it is an object.
    Constant,
    /// A getter's or an indexer's.
    Property,
    Iterator {
        item: Box<Type>,
        borrows: bool,
        fallible: bool,
    },
}

pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub default: Option<Expr>,
}

impl Function {
    /// The types in its signature.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        let inputs = self.receiver.iter().map(|it| &it.1).chain(self.parameters.iter().map(|it| &it.ty));
        inputs.chain([&self.result])
    }

    /// The result, or for an iterator each of its items.
    pub fn given(&self) -> &Type {
        if let Delivery::Iterator { item, .. } = &self.delivery { item } else { &self.result }
    }

    /// The parameters that a script gives arguments for.
    pub fn visible_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !crate::types::is_lua(&parameter.ty))
    }
}
