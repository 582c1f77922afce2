//! The memory and the work for each object do not grow with their number.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use tolua_runtime::memory::{collect_cycles, live_objects};
use tolua_runtime::prelude::*;

use crate::support::{run, with};

thread_local! {
    static IN_USE: Cell<isize> = const { Cell::new(0) };
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// mlua gives Lua this allocator too, so it sees both heaps.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes every request on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.set(IN_USE.get() + layout.size().cast_signed());
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        IN_USE.set(IN_USE.get() - layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[derive(LuaClass, Default)]
struct Plain {
    pub x: f64,
}

#[derive(LuaClass, Default)]
struct Button {
    pub on_click: Option<Callback>,
    pub plain: Option<Obj<Plain>>,
}

#[lua_methods]
impl Plain {
    pub fn new() -> Self {
        Self::default()
    }
}

#[lua_methods]
impl Button {
    pub fn new() -> Self {
        Self::default()
    }
}

const WORKLOADS: [(&str, &str); 2] =
    [("plain", "local it = Plain()"), ("on a cycle", "local it = Button() it.on_click = function() return it end")];

/// For each object: the bytes while all are alive, and the allocations to make, keep and free it.
#[expect(clippy::cast_precision_loss, reason = "the counts are small")]
fn cost(make: &str, count: u32) -> [f64; 2] {
    let lua = with::<Button>();
    let (bytes, allocations) = (IN_USE.get(), ALLOCATIONS.get());
    run(&lua, &format!("all = {{}} for index = 1, {count} do {make} all[index] = it end collectgarbage()"));
    let bytes = IN_USE.get() - bytes;
    run(&lua, "all = nil if jit then jit.flush() end");
    collect_cycles(&lua).unwrap();
    assert_eq!(live_objects(), [].into());
    [bytes as f64, (ALLOCATIONS.get() - allocations) as f64].map(|total| total / f64::from(count))
}

fn costs_the_same_each(few: u32, many: u32) {
    for (name, make) in WORKLOADS {
        let (few, many) = (cost(make, few), cost(make, many));
        println!("{name}: bytes and allocations go from {few:.1?} to {many:.1?}");
        assert!(many[0] < few[0] * 1.1 && many[1] < few[1] * 1.25);
    }
}

#[test]
fn eight_times_the_objects_cost_the_same_each() {
    costs_the_same_each(4_000, 32_000);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "slow; .ci/run runs it in release")]
fn at_full_size_a_million_objects_cost_the_same_each() {
    costs_the_same_each(100_000, 1_000_000);
}

/// A deleted object leaves a userdata with a finalizer, on which an unprompted Lua 5.4 falls ever further behind.
#[test]
fn deleted_objects_do_not_gather() {
    run(
        &with::<Plain>(),
        r#"
        local function peak(count)
            local most = 0
            for _ = 1, count do
                Plain:new():delete()
                most = math.max(most, collectgarbage("count"))
            end
            return most
        end
        local few, many = peak(30000), peak(300000)
        assert(many < 3 * few, ("the heap grew from %.0f KiB to %.0f KiB"):format(few, many))
        "#,
    );
}
