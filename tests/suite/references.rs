//! Classes by reference and by value, borrowed results, and chaining.

use std::collections::BTreeMap;

use tolua_runtime::prelude::*;

use crate::shapes::Point;
use crate::support::{run, with};

#[derive(LuaClass, Clone, Default)]
struct Trail {
    pub name: String,
    pub start: Point,
    points: Vec<Point>,
    marks: BTreeMap<String, Option<Point>>,
}

#[lua_methods]
impl Trail {
    pub fn new(name: String) -> Self {
        Self { name, marks: [("home".to_owned(), Some(Point::new(7.0, 8.0)))].into(), ..Self::default() }
    }

    pub fn visit(&mut self, point: Point) -> &mut Self {
        self.points.push(point);
        self
    }

    pub fn rename(&mut self, name: &str) -> Result<&mut Self, &'static str> {
        name.strip_prefix('#').ok_or("a name starts with #")?.clone_into(&mut self.name);
        Ok(self)
    }

    #[lua(chain)]
    pub fn clear(&mut self) {
        self.points.clear();
    }

    pub fn renamed(mut self, name: String) -> Self {
        self.name = name;
        self
    }

    pub fn longer<'a>(&'a self, other: &'a Self) -> &'a Self {
        if other.points.len() > self.points.len() { other } else { self }
    }

    pub fn label(&self) -> &str {
        &self.name
    }

    pub fn first(&self) -> Option<&Point> {
        self.points.first()
    }

    pub fn ends(&self) -> (&Point, Option<&Point>) {
        (&self.points[0], self.points.last())
    }

    pub fn all(&self) -> &[Point] {
        &self.points
    }

    pub fn all_marks(&self) -> &BTreeMap<String, Option<Point>> {
        &self.marks
    }

    pub fn each(&self) -> impl Iterator<Item = &Point> {
        self.points.iter()
    }

    pub fn drain_into(&mut self, other: &mut Self) {
        other.points.append(&mut self.points);
    }

    pub fn nudge(point: &mut Point, by: Option<&Point>) {
        point.x += by.map_or(1.0, |by| by.x);
    }
}

#[derive(LuaClass, Default)]
struct Builder {
    pub total: i32,
}

#[lua_methods(chain)]
impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, amount: i32) {
        self.total += amount;
    }

    pub fn divide(&mut self, by: i32) -> Result<(), &'static str> {
        self.total = self.total.checked_div(by).ok_or("division by zero")?;
        Ok(())
    }

    pub fn doubled(&self) -> i32 {
        self.total * 2
    }
}

#[test]
fn a_reference_to_an_argument_is_that_argument() {
    run(
        &with::<Trail>(),
        r##"
        local short, long = Trail("short"), Trail("long")
        eq(long:visit(Point(1, 2)):rename("#x"):clear():visit(Point(3, 4)), long)
        eq({short:longer(long), long:longer(short), long:label(), #long:all()}, {long, long, "x", 1})
        fails(function() long:rename("x") end, "'rename'", "a name starts with #")
        "##,
    );
}

#[test]
fn any_other_borrowed_class_is_a_const_copy() {
    run(
        &with::<Trail>(),
        r#"
        local trail = Trail("a"):visit(Point(1, 2))
        local head, tail = trail:ends()
        for _, point in ipairs({trail:first(), head, tail, trail:all()[1], steps(trail:each())[1][1]}) do
          eq({tolua.type(point), xy(point)}, {"const Point", {1, 2}})
          fails(function() point.x = 5 end, "const")
        end
        fails(function() trail:all_marks().home.x = 5 end, "const")
        trail:clear()
        eq({xy(head), count(trail:first()), trail:all()}, {{1, 2}, 1, {}})
        "#,
    );
}

#[test]
fn a_mutable_reference_changes_the_callers_object() {
    run(
        &with::<Trail>(),
        r#"
        local from, to, point = Trail("a"):visit(Point(1, 2)), Trail("b"), Point(0, 0)
        from:drain_into(to)
        Trail.nudge(point) Trail.nudge(point, point) Trail.nudge(to.start, point)
        eq({#from:all(), #to:all(), point.x, to.start.x}, {0, 1, 2, 2})
        fails(function() Trail.nudge(to:first()) end, "argument #1 is 'const Point'; 'Point' expected.")
        fails(function() from:drain_into(nil) end, "argument #2 is 'nil'; 'Trail' expected.")
        "#,
    );
}

#[test]
fn self_by_value_is_a_clone() {
    run(&with::<Trail>(), "local old = Trail('old') eq({old:renamed('new').name, old.name}, {'new', 'old'})");
}

#[test]
fn chain_on_a_block_covers_the_methods_with_no_result() {
    run(
        &with::<Builder>(),
        r#"
        eq(Builder():add(7):add(5):divide(3):doubled(), 8)
        fails(function() Builder():divide(0) end, "division by zero")
        "#,
    );
}
