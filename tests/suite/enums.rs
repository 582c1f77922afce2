//! C-like enums, flag sets, and enums that carry data.

use std::collections::BTreeMap;

use tolua_runtime::prelude::*;

use crate::shapes::Point;
use crate::support::{run, with};

#[derive(LuaClass, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[lua(scoped, module = "gfx")]
enum Align {
    Left = -1,
    #[default]
    #[lua(name = "Center")]
    Middle,
    Right = 4,
}

#[derive(LuaClass, Default)]
#[lua(in_class = Widget, prefix = "STATE_", rename_all = "SCREAMING_SNAKE_CASE")]
enum State {
    #[default]
    Idle,
    MouseOver,
}

bitflags::bitflags! {
    #[derive(LuaClass, Clone, Copy, Default)]
    #[lua(flags, prefix = "EDGE_")]
    struct Edges: u64 {
        const TOP = 1;
        const LEFT = 4;
        const FAR = 1 << 63;
    }
}

#[derive(LuaClass, Default)]
#[lua(rename_all = "snake_case")]
enum Outline {
    #[default]
    Hidden,
    Circle {
        centre: Point,
        radius: f64,
    },
    Label(String),
    Span(i32, i32),
}

#[derive(LuaClass)]
#[lua(tag = "type")]
enum Key {
    Up,
    Down,
}

#[derive(LuaClass, Default)]
struct Widget {
    pub align: Align,
    pub state: State,
    pub edges: Edges,
    pub outline: Outline,
    pub margins: BTreeMap<Align, i32>,
}

#[lua_methods]
impl Widget {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn aligns(aligns: Vec<Align>, #[lua(default = Align::Right)] last: Align) -> (Vec<Align>, Align) {
        (aligns, last)
    }

    pub fn toggle_top(edges: Edges) -> Edges {
        edges ^ Edges::TOP
    }

    pub fn echo(outline: Outline) -> Outline {
        outline
    }

    pub fn hide(outline: &mut Outline) {
        *outline = Outline::Hidden;
    }

    pub fn key(key: Key) -> Key {
        key
    }
}

#[test]
fn constants_go_in_the_scope_that_is_asked_for() {
    run(
        &with::<Widget>(),
        r"
        eq(gfx.Align, {Left = -1, Center = 0, Right = 4})
        eq({Widget.STATE_IDLE, Widget.STATE_MOUSE_OVER, EDGE_TOP, EDGE_LEFT, EDGE_FAR}, {0, 1, 1, 4, 2^63})
        eq({Left, STATE_IDLE, State, Outline}, {})
        ",
    );
}

#[test]
fn an_enum_takes_only_its_values() {
    run(
        &with::<Widget>(),
        r#"
        local widget = Widget()
        widget.align, widget.state, widget.margins[gfx.Align.Right] = gfx.Align.Left, Widget.STATE_MOUSE_OVER, 8
        eq({widget.align, widget.state, plain(widget.margins)}, {-1, 1, {[4] = 8}})
        eq({Widget.aligns({0, -1})}, {{0, -1}, 4})
        fails(function() widget.align = 1 end, "1 is not a value of gfx.Align")
        fails(function() Widget.aligns({0.5}) end, "0.5 is not a value of gfx.Align", "'aligns[1]'")
        fails(function() Widget.aligns({}, "Left") end, "argument #2 is 'string'; 'number' expected.")
        "#,
    );
}

#[test]
fn a_flag_set_takes_any_sum_of_its_flags() {
    run(
        &with::<Widget>(),
        r#"
        local widget = Widget()
        widget.edges = EDGE_FAR
        eq({widget.edges, Widget.toggle_top(0), Widget.toggle_top(EDGE_TOP + EDGE_LEFT)}, {2^63, 1, 4})
        fails(function() widget.edges = 2 end, "2 is not a value of Edges")
        fails(function() Widget.toggle_top(-1) end, "-1 is not a value of Edges")
        fails(function() Widget.toggle_top(EDGE_FAR) end, "no exact representation")
        "#,
    );
}

#[test]
fn an_enum_with_data_is_a_tagged_table() {
    run(
        &with::<Widget>(),
        r#"
        for _, outline in ipairs({{kind = "hidden"}, {kind = "label", value = "a"}, {kind = "span", _0 = 1, _1 = 2}}) do
          eq(Widget.echo(outline), outline)
        end
        local circle = Widget.echo({kind = "circle", centre = Point(1, 2), radius = 3})
        eq({circle.kind, xy(circle.centre), circle.radius}, {"circle", {1, 2}, 3})
        eq({Widget.echo("hidden"), Widget.key("Up"), Widget.key({type = "Down"})},
           {{kind = "hidden"}, {type = "Up"}, {type = "Down"}})
        Widget.hide(circle)
        eq(circle, {kind = "hidden"})

        fails(function() Widget.echo({kind = "box"}) end,
              "its 'kind' must be one of 'hidden', 'circle', 'label', 'span'")
        fails(function() Widget.echo({kind = "label"}) end, "'outline.value'")
        fails(function() Widget.echo("label") end, "is 'string'; 'Outline' expected.")
        fails(function() Widget.hide("hidden") end, "is 'string'; 'Outline' expected.")
        "#,
    );
}

#[test]
fn a_view_of_an_enum_has_its_variants_keys() {
    run(
        &with::<Widget>(),
        r#"
        local widget = Widget()
        widget.outline = {kind = "circle", centre = Point(1, 2), radius = 3}
        local outline = widget.outline
        local centre = outline.centre
        centre.x, outline.radius = 5, 6
        eq({outline.kind, xy(widget.outline.centre), widget.outline.radius}, {"circle", {5, 2}, 6})
        fails(function() outline.kind = "hidden" end, "assign the whole value")
        widget.outline = "hidden"
        eq({plain(widget.outline), outline.kind, centre.x}, {{kind = "hidden"}, "circle", 5})
        fails(function() widget.outline.radius = 1 end, "no writable key 'radius'")
        "#,
    );
}
