//! Iterators for a generic `for`.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use tolua_runtime::prelude::*;

use crate::shapes::Token;
use crate::support::{run, with};

#[derive(LuaClass, Default)]
struct Shelf {
    pub names: Vec<String>,
    pulled: Arc<AtomicI32>,
}

#[lua_methods]
impl Shelf {
    pub fn new(names: Vec<String>) -> Self {
        Self { names, ..Self::default() }
    }

    pub fn each(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.names.iter().map(String::as_str))
    }

    pub fn words(&self) -> impl Iterator<Item = Variadic<&str>> {
        self.names.iter().map(|name| name.split(' ').collect())
    }

    pub fn starting(&self, prefix: String) -> Result<Box<dyn Iterator<Item = &String> + '_>, &'static str> {
        if prefix.is_empty() {
            return Err("the prefix is empty");
        }
        Ok(Box::new(self.names.iter().filter(move |name| name.starts_with(&prefix))))
    }

    pub fn naturals(&self) -> impl Iterator<Item = i32> + use<> {
        let pulled = Arc::clone(&self.pulled);
        (1..).inspect(move |number| pulled.store(*number, Relaxed))
    }

    pub fn places(this: &Obj<Self>) -> impl Iterator<Item = usize> + use<> {
        1..=this.borrow().names.len()
    }

    pub fn pulled(&self) -> i32 {
        self.pulled.load(Relaxed)
    }

    pub fn live_iterators(&self) -> usize {
        Arc::strong_count(&self.pulled) - 1
    }

    #[lua(iter)]
    pub fn range(end: i32) -> Range<i32> {
        0..end
    }

    pub fn tokens() -> impl Iterator<Item = Token> {
        (1..3).map(Token::new)
    }

    pub fn parse(texts: Vec<String>) -> impl Iterator<Item = Result<i32, std::num::ParseIntError>> {
        texts.into_iter().map(|text| text.parse())
    }

    pub fn explode() -> impl Iterator<Item = i32> {
        std::iter::from_fn(|| panic!("no items"))
    }

    /// Gives an item after each end.
    pub fn restless() -> impl Iterator<Item = i32> {
        let mut step = 0;
        std::iter::from_fn(move || {
            step += 1;
            (step % 2 == 1).then_some(step)
        })
    }
}

#[test]
fn a_borrowing_iterator_is_a_snapshot() {
    run(
        &with::<Shelf>(),
        r#"
        local shelf = Shelf({"ash", "birch", "alder"})
        eq(steps(shelf:starting("a")), {{"ash"}, {"alder"}})
        fails(function() shelf:starting("") end, "'starting'", "the prefix is empty")
        local each = shelf:each()
        shelf:delete()
        gc()
        eq(steps(each), {{1, "ash"}, {2, "birch"}, {3, "alder"}})
        eq(steps(each), {})

        for _, length in ipairs({0, 63, 64, 65, 10000}) do
          local names, want = {}, {}
          for i = 1, length do names[i], want[i] = "n" .. i, {i, "n" .. i} end
          eq(steps(Shelf(names):each()), want)
        end
        "#,
    );
}

#[test]
fn items_may_differ_in_their_number_of_values() {
    run(&with::<Shelf>(), "eq(steps(Shelf({'a b c', 'd', 'e f'}):words()), {{'a', 'b', 'c'}, {'d'}, {'e', 'f'}})");
}

#[test]
fn an_owning_iterator_is_lazy_and_is_collected() {
    run(
        &with::<Shelf>(),
        r"
        local shelf = Shelf({})
        local function take_three()
          for n in shelf:naturals() do if n == 3 then return shelf:live_iterators() end end
        end
        eq({take_three(), shelf:pulled()}, {1, 3})
        gc()
        eq(shelf:live_iterators(), 0)
        eq(steps(Shelf.range(3)), {{0}, {1}, {2}})
        eq(steps(Shelf.tokens())[2][1].id, 2)
        ",
    );
}

#[test]
fn an_iterator_that_has_ended_stays_ended() {
    run(&with::<Shelf>(), "local each = Shelf.restless() eq(steps(each), {{1}}) eq(steps(each), {})");
}

#[test]
fn a_failing_item_raises_at_its_step() {
    run(
        &with::<Shelf>(),
        r#"
        local seen = {}
        fails(function() for n in Shelf.parse({"1", "x", "3"}) do seen[#seen + 1] = n end end, "invalid digit")
        eq(seen, {1})
        fails(function() steps(Shelf.explode()) end, "Rust panicked: no items")
        "#,
    );
}

#[test]
fn a_snapshot_may_have_any_number_of_values() {
    run(
        &with::<Shelf>(),
        r#"
        for _, count in ipairs({1, 47, 48, 49, 127, 128, 129, 1000}) do
          local step = Shelf({("w "):rep(count - 1) .. "last", "next"}):words()
          local values = {step()}
          eq({#values, values[count], step()}, {count, "last", "next"})
          eq(select('#', step()), 0)
        end
        "#,
    );
}

#[test]
fn a_method_on_a_handle_can_give_a_lazy_iterator() {
    let (lua, shelf) = (with::<Shelf>(), Obj::new(Shelf::new(vec![String::new(); 2])));
    assert_eq!(shelf.places().sum::<usize>(), 3);
    lua.globals().set("shelf", shelf).unwrap();
    run(&lua, "eq(steps(shelf:places()), { { 1 }, { 2 } })");
}
