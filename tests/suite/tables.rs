//! Structs that cross as plain tables, and value classes that accept one.

use tolua_runtime::prelude::*;

use crate::shapes::{Size, Token};
use crate::support::{eval, run, with};

#[derive(LuaClass, Default)]
#[lua(table, rename_all = "camelCase")]
struct Style {
    font_size: u8,
    #[lua(default = 1.0)]
    alpha: f64,
    #[lua(name = "box", default)]
    bounds: Size,
    title: Option<String>,
    owner: Option<Obj<Token>>,
    #[lua(skip)]
    cache: Vec<u8>,
}

#[derive(LuaClass)]
#[lua(table)]
struct Tree {
    children: Vec<Tree>,
}

#[derive(LuaClass, Clone, Copy, Default)]
#[lua(value, from_table)]
struct Colour {
    pub red: u8,
    #[lua(default = 255)]
    pub alpha: u8,
}

#[derive(LuaClass, Default)]
struct Painter {
    pub style: Style,
    pub colour: Colour,
}

#[lua_methods]
impl Painter {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn echo(style: Style) -> Style {
        assert_eq!(style.cache, b"");
        style
    }

    pub fn area(size: &Size) -> i32 {
        size.width * size.height
    }

    pub fn enlarge(style: &mut Style) {
        style.font_size += 1;
        style.title = None;
    }

    pub fn tree(tree: Tree) -> Tree {
        tree
    }

    pub fn mix(first: Colour, rest: &[Colour], last: &Colour) -> Colour {
        Colour { red: first.red + rest.iter().map(|it| it.red).sum::<u8>(), alpha: last.alpha }
    }

    pub fn fade(colour: &mut Colour) {
        colour.alpha = 0;
    }
}

#[test]
fn a_table_struct_crosses_with_its_defaults() {
    run(
        &with::<Painter>(),
        r#"
        eq(Painter.echo({fontSize = 9, extra = 1, cache = "x"}),
           {fontSize = 9, alpha = 1, box = {width = 0, height = 0}})
        local full = {fontSize = 1, alpha = 0.5, box = {width = 2, height = 3}, title = "t", owner = Token(1)}
        eq({Painter.echo(full), getmetatable(Painter.echo(full)), Style}, {full})
        eq(Painter.area(setmetatable({width = 2}, {__index = {height = 4}})), 8)
        "#,
    );
}

#[test]
fn a_wrong_table_names_its_key() {
    run(
        &with::<Painter>(),
        r#"
        fails(function() Painter.echo({}) end, "is 'nil'; 'number' expected.", "'style.fontSize'")
        fails(function() Painter.echo({fontSize = 1, box = {width = {}}}) end, "'style.box.width'")
        fails(function() Painter.area(5) end, "argument #1 is 'number'; 'Size' expected.")
        fails(function() Painter().style = {fontSize = "x"} end, "variable assignment", "'style.fontSize'")
        fails(function() Painter.area(setmetatable({}, {__index = function() error("no keys") end})) end, "no keys")
        local cyclic = {}
        cyclic.children = {cyclic}
        fails(function() Painter.tree(cyclic) end, "nest at most 100 deep")
        eq(Painter.tree({children = {{children = {}}}}), {children = {{children = {}}}})
        "#,
    );
}

#[test]
fn a_mutable_table_struct_is_copied_back() {
    run(
        &with::<Painter>(),
        r#"
        local style = {fontSize = 1, title = "t", extra = true}
        Painter.enlarge(style)
        eq(style, {fontSize = 2, alpha = 1, box = {width = 0, height = 0}, extra = true})

        local proxy = setmetatable({}, {__index = style, __newindex = style})
        Painter.enlarge(proxy)
        eq({style.fontSize, (next(proxy))}, {3})

        local painter = Painter()
        Painter.enlarge(painter.style)
        eq(painter.style.fontSize, 1)
        "#,
    );
}

#[test]
fn a_table_struct_field_is_a_view() {
    run(
        &with::<Painter>(),
        r#"
        local painter = Painter()
        painter.style.box.width, painter.style.title = 3, "t"
        painter.style.box.height = 2
        eq(plain(painter.style), {fontSize = 0, alpha = 0, box = {width = 3, height = 2}, title = "t"})
        eq({Painter.area(painter.style.box), painter.style.missing}, {6})
        fails(function() painter.style.fontsize = 1 end, "no writable key 'fontsize'")
        fails(function() painter.style.fontSize = {} end, "value is 'table'; 'number' expected.")
        "#,
    );
}

#[test]
fn a_value_class_takes_a_table_with_from_table() {
    run(
        &with::<Painter>(),
        r#"
        local painter = Painter()
        painter.colour = {red = 4}
        local mixed = Painter.mix({red = 1}, {{red = 2}, painter.colour}, {red = 0, alpha = 7})
        eq({tolua.type(mixed), mixed.red, mixed.alpha, painter.colour.alpha}, {"Colour", 7, 7, 255})
        fails(function() painter.colour = {red = 300} end, "'colour.red'", "out of range for u8")
        fails(function() Painter.mix(1, {}, mixed) end, "is 'number'; 'Colour' expected.")
        fails(function() Painter.fade({red = 1}) end, "is 'table'; 'Colour' expected.")
        "#,
    );
}

#[test]
fn a_table_struct_needs_no_install_to_pass_through_mlua() {
    let lua = new_lua();
    lua.globals().set("size", Size { width: 1, height: 2 }).unwrap();
    assert_eq!(eval::<Size>(&lua, "size.width = 5 return size"), Size { width: 5, height: 2 });
}
