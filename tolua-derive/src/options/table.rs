//! Every option: its form, where it goes, and what it goes with.

use Place::{Constant, Enum, Field, Function, Impl, Module, Parameter, Static, Struct, Traced, Variant};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Struct,
    Enum,
    Field,
    Variant,
    Impl,
    Function,
    Parameter,
    Constant,
    Static,
    Module,
    Traced,
}

impl Place {
    pub fn noun(self) -> &'static str {
        match self {
            Struct => "a struct",
            Enum => "an enum",
            Field => "a field",
            Variant => "a variant",
            Impl => "`#[lua_methods]`",
            Function => "a function",
            Parameter => "a parameter",
            Constant => "a constant",
            Static => "a static",
            Module => "a module",
            Traced => "a type that derives `LuaTrace`",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Flag,
    Text,
    Integer,
    Type,
    Path,
    Expression,
    /// A flag, or an expression.
    MaybeExpression,
    List,
}

pub struct Spec {
    pub name: &'static str,
    pub form: Form,
    /// A correct use, for messages.
    pub example: &'static str,
    pub places: &'static [Place],
}

const fn flag(name: &'static str, places: &'static [Place]) -> Spec {
    Spec { name, form: Form::Flag, example: name, places }
}

const fn valued(name: &'static str, form: Form, example: &'static str, places: &'static [Place]) -> Spec {
    Spec { name, form, example, places }
}

pub const OPTIONS: &[Spec] = &[
    valued(
        "name",
        Form::Text,
        "name = \"luaName\"",
        &[Struct, Enum, Field, Variant, Function, Constant, Static, Module],
    ),
    valued("type_name", Form::Text, "type_name = \"ui::Label\"", &[Struct, Enum]),
    valued("module", Form::Text, "module = \"cc\"", &[Struct, Enum, Module]),
    valued("in_class", Form::Type, "in_class = Node", &[Struct, Enum]),
    valued("rename_all", Form::Text, "rename_all = \"camelCase\"", &[Struct, Enum, Module]),
    valued("remote", Form::Type, "remote = glam::Vec2", &[Struct, Enum]),
    valued("instances", Form::List, "instances(IntPool = Pool<i32>)", &[Struct, Enum, Impl]),
    valued("crate", Form::Path, "crate = engine::tolua_runtime", &[Struct, Enum, Impl, Module, Traced]),
    flag("no_mlua_traits", &[Struct, Enum]),
    flag("value", &[Struct]),
    flag("from_table", &[Struct]),
    flag("table", &[Struct]),
    flag("flags", &[Struct]),
    flag("refcounted", &[Struct]),
    flag("sealed", &[Struct]),
    valued("external_size", Form::Expression, "external_size = Self::video_bytes", &[Struct, Traced]),
    valued("ops", Form::List, "ops(Add, Mul<f64>, Eq)", &[Struct]),
    valued("index_base", Form::Integer, "index_base = 1", &[Struct, Field]),
    valued("prefix", Form::Text, "prefix = \"BLEND_\"", &[Struct, Enum]),
    flag("scoped", &[Struct, Enum]),
    valued("tag", Form::Text, "tag = \"type\"", &[Enum]),
    flag("skip", &[Field, Function, Constant, Static, Module]),
    flag("expose", &[Field, Function, Constant, Static]),
    flag("readonly", &[Field, Static]),
    flag("shadowable", &[Field, Function, Static]),
    flag("base", &[Field]),
    flag("second_base", &[Field]),
    valued("on_change", Form::Expression, "on_change = Self::mark_dirty", &[Field]),
    valued("default", Form::MaybeExpression, "default = 0.0", &[Field, Parameter]),
    flag("constructor", &[Function]),
    flag("get", &[Function]),
    flag("set", &[Function]),
    flag("geti", &[Function]),
    flag("seti", &[Function]),
    valued("op", Form::Text, "op = \"add\"", &[Function]),
    flag("virtual", &[Function]),
    flag("override", &[Function]),
    valued("handle_trait", Form::Text, "handle_trait = \"NodeTree\"", &[Impl]),
    flag("iter", &[Function]),
    flag("chain", &[Impl, Function]),
    flag("global", &[Module]),
];

/// Options from other binding tools, and what to write for them.
pub const ALIASES: &[(&str, &str)] = &[
    ("rename", "name"),
    ("getter", "get"),
    ("setter", "set"),
    ("new", "constructor"),
    ("ignore", "skip"),
    ("extends", "base"),
];

/// No two options of a group go together.
pub const EXCLUSIVE: &[(&[&str], &str)] = &[
    (&["value", "table", "flags", "refcounted"], "a type crosses into Lua in one way"),
    (&["constructor", "get", "set", "geti", "seti", "op", "virtual", "override"], "a function has one role"),
    (&["module", "in_class"], "a type goes in one scope"),
    (&["base", "second_base"], "a base is the first or a further one"),
    (&["global", "name"], "the globals have no name"),
    (&["global", "module"], "the globals are in no module"),
    (&["readonly", "on_change"], "scripts cannot change the field, so the hook would never run"),
    (&["name", "instances"], "each instance has a name of its own"),
    (&["type_name", "instances"], "each instance has a name of its own"),
];

/// The first option goes with none of the others.
pub const EXCLUDES: &[(&str, &[&str], &str)] = &[
    (
        "base",
        &["name", "readonly", "on_change", "index_base", "expose", "default"],
        "the first base is not a field to scripts",
    ),
    ("override", &["name"], "an override has its base's Lua name"),
    ("name", &["geti", "seti", "op"], "a slot has a fixed name"),
    ("chain", &["constructor", "get", "set", "geti", "seti", "op"], "only a plain method returns `self`"),
    ("iter", &["constructor", "get", "set", "geti", "seti", "op"], "only a plain function returns an iterator"),
    ("table", &["ops", "sealed", "index_base"], "a plain table has no metatable"),
    (
        "flags",
        &["ops", "sealed", "index_base", "rename_all"],
        "a flag set crosses as a number, and keeps its flags' names",
    ),
    ("external_size", &["value", "table", "flags"], "only an object's memory waits for the collector"),
    ("remote", &["refcounted"], "a handle can hold only a class that derives `LuaClass` itself"),
];

/// In that place, the option needs one of the others.
pub const NEEDS: &[(Place, &str, &[&str])] = &[
    (Struct, "from_table", &["value"]),
    (Struct, "prefix", &["flags"]),
    (Struct, "scoped", &["flags"]),
    (Field, "shadowable", &["readonly"]),
    (Static, "shadowable", &["readonly"]),
    (Function, "shadowable", &["get", "geti"]),
];
