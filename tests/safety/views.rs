//! Views change their owners as scripts move values. No hook, destructor or finalizer can catch one halfway.

use std::cell::Cell;
use std::collections::BTreeMap;

use tolua_runtime::mlua::Function;
use tolua_runtime::prelude::*;

use crate::specimen::{Point, Token, at_both_paces, specimens, tokens};
use crate::support::run;

thread_local!(static UNITS: Cell<i32> = const { Cell::new(0) });

#[derive(LuaClass, Clone, Default)]
struct Pouch {
    pub coins: i32,
    pub token: Token,
    pub at: Point,
    pub trail: Vec<Point>,
    pub on_drop: Option<Callback>,
}

impl Drop for Pouch {
    fn drop(&mut self) {
        drop(self.on_drop.as_ref().map(|callback| callback.call(())));
    }
}

#[lua_methods]
impl Pouch {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn rob(&mut self, other: &mut Self) {
        self.coins += std::mem::take(&mut other.coins);
    }

    pub fn reading(&self, script: Callback) -> Result<usize> {
        script.call(()).map(|()| self.trail.len())
    }
}

#[derive(LuaClass, Clone, Default)]
struct Unit {
    #[lua(on_change = Self::count)]
    pub pouch: Pouch,
}

#[lua_methods]
impl Unit {
    fn count(&mut self) {
        UNITS.set(UNITS.get() + 1);
    }
}

#[derive(LuaClass, Default)]
struct Camp {
    #[lua(on_change = Self::disband)]
    pub units: Vec<Unit>,
    pub hooks_before_disbanding: Option<i32>,
    pub left: Pouch,
    pub right: Pouch,
    pub held: Option<Box<Pouch>>,
    pub list: Vec<Pouch>,
    pub rows: Vec<Vec<Pouch>>,
    pub by_cell: BTreeMap<(i32, i32), Pouch>,
    pub at: Point,
    hidden: Vec<Pouch>,
}

#[lua_methods]
impl Camp {
    pub fn new() -> Self {
        Self {
            units: vec![Unit::default(); 2],
            list: vec![Pouch::default(); 3],
            rows: vec![vec![Pouch::default(); 2]; 2],
            hidden: vec![Pouch::default(); 2],
            ..Self::default()
        }
    }

    fn disband(&mut self) {
        self.hooks_before_disbanding.get_or_insert(UNITS.get());
        self.units = Vec::new();
    }

    #[lua(get)]
    fn hidden(&self) -> Vec<Pouch> {
        self.hidden.clone()
    }

    #[lua(set)]
    fn set_hidden(&mut self, hidden: Vec<Pouch>) {
        self.hidden = hidden;
    }
}

/// Statements on the camp `c`, which between them take every way in which a view changes its owner.
const EDITS: [&str; 10] = [
    "c.list[2].mark = 1 c.list[1], c.list[2] = c.list[2], c.list[1]",
    "c.held = c.list:remove(1) local held = c.held c.held = nil c.list:insert(1, held)",
    "local trail = c.left.trail c.left, c.right = c.right, c.left trail[1] = c.at",
    "c.rows[1], c.rows[2] = c.rows[2], c.rows[1] c.rows[1][1] = c.rows[2][1] c.rows[2][1] = Pouch()",
    "c.by_cell[{ 1, 2 }] = c.left c.by_cell[{ 1, 2 }].mark = 1 c.by_cell[{ 1, 2 }] = nil",
    "c.list:sort(function(a, b) return a.coins <= b.coins end) c.list[1]:rob(c.list[2])",
    "local old = c.at c.at = old + old c.list[1].at = old c.list[1].at.x = 1",
    "local first = c.hidden[1] first.coins = 1 c.hidden:insert(first) c.hidden = c.list first.coins = 2",
    "c.rows[1][1].mark = 1 c.rows[2] = c.rows[1] local read = c.rows[2] c.rows[1] = {} read[1].coins = 1",
    "c.list[1].mark = {} c.list = clone(c.list)",
];

fn install(lua: &Lua) {
    Bindings::new().class::<Camp>().install(lua).unwrap();
}

#[test]
fn no_hook_runs_on_what_another_has_freed() {
    let lua = specimens();
    install(&lua);
    UNITS.set(0);
    run(&lua, "local c = Camp() c.units[1].pouch:rob(c.units[2].pouch) eq(c.hooks_before_disbanding, 2)");
}

#[test]
fn a_finalizer_or_a_destructor_may_make_any_edit_inside_any_other() {
    let edits = EDITS.map(|edit| format!("function(c) {edit} end")).join(",\n");
    let script = format!(
        "local edits = {{ {edits} }}
        local meddlings = {{ function(c) c:delete() end, function(c) c.list, c.rows, c.held = {{}}, {{}}, nil end }}
        for _, edit in ipairs(edits) do
          edit(Camp())
          meddlings[#meddlings + 1] = edit
        end
        for first, edit in ipairs(edits) do
          for second, meddle in ipairs(meddlings) do
            local c, left = Camp(), (first * 5 + second * 3) % 16 + 1
            local function tick()
              left = left - 1
              if left == 0 then pcall(meddle, c) end
            end
            local function arm() on_collect(function() tick() if left > 0 then arm() end end) end
            c.list[1].on_drop, c.left.on_drop = tick, tick
            arm()
            pcall(function() edit(c) c.list[1]:reading(function() edit(c) end) end)
            left = -1
            pcall(edit, c)
          end
        end"
    );
    at_both_paces(|lua| {
        install(lua);
        run(lua, &script);
    });
}

/// `LuaJIT` is spared the last, since it miscounts its memory when it fails to make one of `clone`'s closures.
#[test]
fn every_edit_survives_each_memory_limit() {
    for &edit in &EDITS[..EDITS.len() - usize::from(cfg!(feature = "luajit"))] {
        let lua = specimens();
        install(&lua);
        // A debug build of LuaJIT can abort if its compiler runs out of memory.
        run(&lua, "if jit then jit.off() end");
        let work: Function = lua.load(edit).into_function().unwrap();
        for room in (0..).step_by(136) {
            run(&lua, "c = Camp() collectgarbage()");
            lua.set_memory_limit(lua.used_memory() + room).unwrap();
            let outcome = work.call::<()>(());
            lua.set_memory_limit(0).unwrap();
            // Whatever was left half done, each element has a view of its own that leads to it.
            run(&lua, "for i, it in c.list() do it.coins = i end for i, it in c.list() do eq(it.coins, i) end");
            match outcome {
                Ok(()) => break,
                Err(error) => {
                    assert!(crate::memory_limit::is_about_memory(&error) && room < 1 << 16, "{edit}: {error}")
                }
            }
        }
        drop((work, lua));
        assert_eq!(tokens(), 0, "{edit}");
    }
}
