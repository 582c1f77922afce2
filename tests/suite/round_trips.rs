//! Seeded random values go to Lua and come back unchanged.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tolua_runtime::mlua::Function;
use tolua_runtime::prelude::*;

use crate::shapes::{Point, Size};
use crate::support::{SINCE_LUA_53, eval, with};

const SEED: u64 = 1093;

#[derive(LuaClass, Clone, Default, PartialEq, Debug)]
enum Data {
    #[default]
    Empty,
    Scalars(i32, f64, f32, bool, char),
    Text {
        text: String,
        bytes: Vec<u8>,
    },
    Shapes(Point, [Size; 2], (u8, Option<i16>)),
    Sparse(Vec<Option<u32>>),
    Set(BTreeSet<i8>),
    List(Vec<Data>),
    Map(BTreeMap<String, Data>),
    Boxed(Option<Box<Data>>),
}

fn several<T, C: FromIterator<T>>(rng: &mut Rng, most: usize, mut one: impl FnMut(&mut Rng) -> T) -> C {
    (0..rng.usize(..=most)).map(|_| one(rng)).collect()
}

fn text(rng: &mut Rng) -> String {
    several(rng, 90, |rng| if rng.bool() { rng.char(..) } else { rng.char('\0'..='z') })
}

fn float(rng: &mut Rng) -> f64 {
    Some(f64::from_bits(rng.u64(..))).filter(|float| !float.is_nan()).unwrap_or(f64::INFINITY)
}

fn data(rng: &mut Rng, depth: u8) -> Data {
    let size = |rng: &mut Rng| Size { width: rng.i32(..), height: rng.i32(..) };
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => Data::Empty,
        1 => Data::Scalars(rng.i32(..), float(rng), rng.f32(), rng.bool(), rng.char(..)),
        2 => Data::Text { text: text(rng), bytes: several(rng, 300, |rng| rng.u8(..)) },
        3 => Data::Shapes(
            Point::new(float(rng), float(rng)),
            [size(rng), size(rng)],
            (rng.u8(..), rng.bool().then(|| rng.i16(..))),
        ),
        4 => Data::Sparse(several(rng, 9, |rng| rng.bool().then(|| rng.u32(..)))),
        5 => Data::Set(several(rng, 100, |rng| rng.i8(..))),
        6 | 7 => Data::List(several(rng, 4, |rng| data(rng, depth - 1))),
        8 | 9 => Data::Map(several(rng, 4, |rng| (text(rng), data(rng, depth - 1)))),
        _ => Data::Boxed(rng.bool().then(|| Box::new(data(rng, depth - 1)))),
    }
}

#[derive(LuaClass, Default)]
struct Store {
    pub first: Data,
    pub second: Data,
    pub signed: i128,
    pub unsigned: u64,
    pub numbers: Vec<i32>,
}

#[lua_methods]
impl Store {
    pub fn echo(data: Data) -> Data {
        data
    }

    pub fn replace(target: &mut Data, data: Data) {
        *target = data;
    }
}

fn set_up(script: &str) -> (Lua, Obj<Store>, Function, Rng) {
    let lua = with::<Store>();
    let function = eval(&lua, &format!("return function(store, ...) {script} end"));
    (lua, Obj::default(), function, Rng::with_seed(SEED))
}

#[test]
fn nested_data_survives_calls_fields_and_copying_back() {
    let (_lua, store, trip, mut rng) = set_up(
        "local new, old = ...
         store.first = Store.echo(new)
         store.second = store.first
         Store.replace(old, store.second)
         return old",
    );
    for _ in 0..300 {
        let (new, old) = (data(&mut rng, 4), data(&mut rng, 1));
        assert_eq!(trip.call::<Data>((&store, new.clone(), old)).unwrap(), new);
        assert_eq!(store.borrow().second, new);
    }
}

#[test]
fn a_wide_integer_comes_back_exactly_or_raises() {
    let (_lua, store, trip, mut rng) = set_up("local field = ... store[field] = store[field]");
    let crosses = |value: i128| {
        let significant = value.unsigned_abs().checked_shr(value.trailing_zeros()).unwrap_or(0);
        significant < 1 << 53 || (SINCE_LUA_53 && i64::try_from(value).is_ok())
    };
    for _ in 0..2000 {
        let signed = (rng.i128(..) >> rng.u32(..128)) << rng.u32(..70);
        let unsigned = (rng.u64(..) >> rng.u32(..20)) << rng.u32(..20);
        *store.borrow_mut() = Store { signed, unsigned, ..Store::default() };
        assert_eq!(trip.call::<()>((&store, "signed")).is_ok(), crosses(signed), "{signed}");
        assert_eq!(trip.call::<()>((&store, "unsigned")).is_ok(), crosses(unsigned.into()), "{unsigned}");
        assert_eq!((store.borrow().signed, store.borrow().unsigned), (signed, unsigned));
    }
}

#[test]
fn writes_through_a_view_match_a_model() {
    let (_lua, store, write, mut rng) = set_up("local index, value = ... store.numbers[index] = value");
    let mut model = Vec::new();
    for _ in 0..2000 {
        let (index, value) = (rng.usize(..model.len() + 3), (rng.u8(..3) > 0).then(|| rng.i32(..)));
        let exists = (1..=model.len()).contains(&index);
        let succeeded = write.call::<()>((&store, index, value)).is_ok();
        match value {
            Some(value) if exists => model[index - 1] = value,
            Some(value) if index == model.len() + 1 => model.push(value),
            None if exists && index == model.len() => model.truncate(index - 1),
            None if !exists => {}
            _ => {
                assert!(!succeeded, "{value:?} was accepted at {index}");
                continue;
            }
        }
        assert!(succeeded, "{value:?} was refused at {index}");
        assert_eq!(store.borrow().numbers, model);
    }
}
