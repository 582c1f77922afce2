//! Computed properties and indexers, and writing back through their setters.

use std::cell::Cell;

use tolua_runtime::prelude::*;

use crate::shapes::{Point, Size};
use crate::support::{run, with};

thread_local!(static ORIGIN: Cell<Point> = Cell::default());

#[derive(LuaClass, Default)]
struct Camera {
    position: Point,
    viewport: Size,
    route: Vec<Point>,
    gaps: Vec<Option<i32>>,
    focus: Option<Point>,
    pins: [Point; 2],
    #[lua(readonly)]
    pub sets: i32,
}

#[lua_methods]
impl Camera {
    pub fn new() -> Self {
        Self { gaps: vec![Some(1), None, Some(3), None], ..Self::default() }
    }

    #[lua(get)]
    fn position(&self) -> Point {
        self.position
    }

    #[lua(set)]
    fn set_position(&mut self, position: Point) -> Result<(), &'static str> {
        if position.x < 0.0 {
            return Err("off the map");
        }
        (self.position, self.sets) = (position, self.sets + 1);
        Ok(())
    }

    #[lua(get)]
    fn get_viewport(this: &Obj<Self>, _lua: &Lua) -> Result<Size> {
        Ok(this.try_borrow()?.viewport)
    }

    #[lua(set)]
    fn set_viewport(this: &Obj<Self>, _lua: &Lua, viewport: &Size) {
        this.borrow_mut().viewport = *viewport;
    }

    #[lua(get)]
    fn route(&self) -> &[Point] {
        &self.route
    }

    #[lua(set)]
    fn set_route(&mut self, route: Vec<Point>) {
        (self.route, self.sets) = (route, self.sets + 1);
    }

    #[lua(get)]
    fn gaps(&self) -> Vec<Option<i32>> {
        self.gaps.clone()
    }

    #[lua(set)]
    fn set_gaps(&mut self, gaps: Vec<Option<i32>>) {
        self.gaps = gaps;
    }

    #[lua(get)]
    fn focus(&self) -> Option<&Point> {
        self.focus.as_ref()
    }

    #[lua(set)]
    fn set_focus(&mut self, focus: Option<Point>) {
        self.focus = focus;
    }

    #[lua(get)]
    fn ahead(&self) -> Point {
        Point::new(self.position.x + 1.0, self.position.y)
    }

    #[lua(get)]
    fn history(&self) -> Vec<i32> {
        vec![self.sets]
    }

    #[lua(get)]
    fn origin() -> Point {
        ORIGIN.get()
    }

    #[lua(set)]
    fn set_origin(origin: Point) {
        ORIGIN.set(origin);
    }

    #[lua(geti)]
    fn pin(&self, index: usize) -> Option<Point> {
        self.pins.get(index).copied()
    }

    #[lua(seti)]
    fn set_pin(&mut self, index: usize, pin: Point) -> Result<(), &'static str> {
        *self.pins.get_mut(index).ok_or("no such pin")? = pin;
        Ok(())
    }

    pub fn walk(&mut self, x: f64) {
        self.route.push(Point::new(x, 0.0));
    }

    pub fn shift(point: &mut Point) {
        point.y += 1.0;
    }
}

#[test]
fn a_write_to_a_part_goes_through_the_setter() {
    run(
        &with::<Camera>(),
        r#"
        local camera = Camera()
        local position = camera.position
        position.x = 2
        camera.position:scale(3)
        Camera.shift(camera.position)
        eq({xy(position), xy(camera.position), camera.sets}, {{6, 1}, {6, 1}, 3})
        fails(function() position.x = -1 end, "off the map")
        fails(function() position.x = "far" end, "'number' expected")
        fails(function() camera.position = 1 end, "value is 'number'; 'Point' expected.")
        eq({position.x, camera.sets}, {6, 3})

        Camera.origin.y = 4
        eq({xy(Camera.origin), camera.focus}, {{0, 4}})
        camera.focus = Point(1, 1)
        camera.focus.y = 2
        eq(xy(camera.focus), {1, 2})
        "#,
    );
}

#[test]
fn a_view_that_is_known_follows_its_owner_in_a_hot_loop() {
    run(
        &with::<Camera>(),
        r#"
        local camera = Camera:new()
        for turn = 1, 300 do
            local previous = camera.position
            camera.position = Point(turn, 0)
            assert(rawequal(camera.position, camera.position) and camera.position.x == turn and previous.x == turn - 1)
            assert(tolua.type(camera.ahead) == "const Point")
        end
        camera:delete()
        fails(function() return camera.position end, "invalid 'self' in accessing variable 'position'")
        "#,
    );
}

#[test]
fn accessors_may_take_a_handle_and_the_state() {
    run(
        &with::<Camera>(),
        r"
        local camera = Camera()
        camera.viewport.width = 3
        coroutine.wrap(function() camera.viewport.height = camera.viewport.width + 1 end)()
        eq(plain(camera.viewport), {width = 3, height = 4})
        ",
    );
}

#[test]
fn a_collection_writes_back() {
    run(
        &with::<Camera>(),
        r#"
        local camera = Camera()
        local route = camera.route
        route[1] = Point(1, 1)
        route[2] = Point(2, 2)
        route[2].x = 5
        eq({#route, xy(route[2]), xy(camera.route[2]), camera.sets}, {2, {5, 2}, {5, 2}, 3})
        fails(function() route[9] = Point(0, 0) end, "out of range")
        eq(camera.sets, 3)
        camera.gaps[1] = 7
        eq({#camera.gaps, plain(camera.gaps)}, {4, {7, nil, 3}})
        "#,
    );
}

#[test]
fn a_kept_view_keeps_the_value_that_a_script_has_replaced() {
    run(
        &with::<Camera>(),
        r"
        local camera = Camera()
        camera.route, camera.focus, camera[0], Camera.origin = {Point(1, 0)}, Point(2, 0), Point(3, 0), Point(4, 0)
        local route, first, focus, pin, origin = camera.route, camera.route[1], camera.focus, camera[0], Camera.origin
        camera.route, camera.focus, camera[0], Camera.origin = {}, nil, Point(0, 0), Point(0, 0)
        route[2] = Point(5, 0)
        eq({first.x, focus.x, pin.x, origin.x, #route, #camera.route}, {1, 2, 3, 4, 2, 0})

        local position = camera.position
        fails(function() camera.position = Point(-1, 0) end, 'off the map')
        position.x = 6
        camera.position, camera[1] = camera[1], camera.position
        camera[0], camera[1] = camera[1], camera[0]
        eq({camera.position.x, camera[0].x, camera[1].x}, {0, 6, 0})
        ",
    );
}

#[test]
fn a_kept_collection_sees_what_the_engine_does() {
    run(
        &with::<Camera>(),
        r"
        local camera = Camera()
        local route = camera.route
        camera:walk(1)
        local first = route[1]
        camera:walk(2)
        route[#route + 1] = Point(3, 0)
        camera:walk(4)
        first.x = route[4].x + 1
        eq({#camera.route, camera.route[1].x, camera.route[3].x}, {4, 5, 3})
        ",
    );
}

#[test]
fn a_collections_elements_move_through_the_setter() {
    run(
        &with::<Camera>(),
        r"
        local camera = Camera()
        local function xs() return {camera.route[1].x, camera.route[2].x, camera.route[3].x} end
        for _, library in ipairs({getmetatable(camera.route), SINCE_LUA_53 and table or nil}) do
          camera.route = {Point(3, 0), Point(1, 0), Point(2, 0)}
          local kept = camera.route[1]
          library.sort(camera.route, function(a, b) return a.x < b.x end)
          kept.x = 4
          eq(xs(), {1, 2, 4})
          library.insert(camera.route, 1, library.remove(camera.route))
          camera.route[2], camera.route[3] = camera.route[3], camera.route[2]
          eq(xs(), {4, 2, 1})
        end
        ",
    );
}

#[test]
fn without_a_setter_a_write_raises() {
    run(
        &with::<Camera>(),
        r#"
        local camera = Camera()
        eq({xy(camera.ahead), plain(camera.history)}, {{1, 0}, {0}})
        fails(function() camera.ahead.x = 1 end, "const")
        fails(function() camera.history[1] = 1 end, "const")
        "#,
    );
}

#[test]
fn an_indexer_writes_back() {
    run(
        &with::<Camera>(),
        r#"
        local camera = Camera()
        camera[0] = Point(1, 2)
        camera[1].x = 3
        camera[0]:scale(2)
        eq({xy(camera[0]), xy(camera[1]), camera[2]}, {{2, 4}, {3, 0}})
        fails(function() camera[2] = Point(0, 0) end, "no such pin")
        fails(function() camera[0] = 1 end, "is 'number'; 'Point' expected.")
        "#,
    );
}

#[test]
fn a_view_of_what_a_getter_computes_refuses_a_key_that_would_be_lost() {
    run(
        &with::<Camera>(),
        r#"
        local camera = Camera()
        camera.route = {Point(1, 1)}
        fails(function() tolua.setpeer(camera[0], {}) end, "could not keep a peer")
        fails(function() camera[0].note = 1 end, "no writable field 'note'")
        fails(function() camera.route[1].note = 1 end, "no writable field 'note'")
        fails(function() camera.position.note = 1 end, "no writable field 'note'")
        "#,
    );
}
