//! Spares an event the walk along a chain that has not changed. Only Lua 5.1 can tell: every write of a string key
//! wipes a table's mark.
//!
//! An answer lists the tables that it rests on, and counts only while each has its mark and its metatable. Marking a
//! table again would revive answers from before the write, so that voids them all.
//!
//! An answer holds no Lua value. Its tables are never collected. Its key may be, but a new string at that address is in
//! no table that has kept its mark, so the answer is then still right.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ffi::{c_int, c_void};

use mlua::ffi::lua_State;
use rustc_hash::FxHashSet;

use super::index::{give, index_from};
use super::newindex::write_from;
use super::{ACCESSORS, VALUE};
use crate::object::Mode;
use crate::raw::chain::{self, MAX_LINKS};
use crate::raw::reach::{self, Reach};
use crate::raw::scalar::{self, Place, Scalar};
use crate::raw::state::State;
use crate::raw::userdata::Instance;
use crate::raw::vm::{Name, Reader};

const ANSWERS: usize = 512;
/// Learning costs several walks, so it is done for one question in this many. A script that keeps changing a class, or
/// two questions that want one place, then lose little.
const PATIENCE: u8 = 16;

/// A link as it was. `shelf` is its `.get` or `.set`, or else the link again.
struct Seen {
    link: Reader,
    shelf: Reader,
    next: Option<Reader>,
}

/// Where reading or writing one name leads, for the objects that have one metatable.
#[derive(Default)]
struct Answer {
    question: Option<(Reader, Name)>,
    era: u64,
    rests_on: Vec<Seen>,
    /// The first link that may have the name.
    link: Option<Reader>,
    /// If that has it as a scalar field: its type, and where it lies in the object.
    field: Option<(Scalar, u32)>,
}

pub(in crate::raw) struct Recall {
    /// For reads and for writes. Only `learn` and `clear` change one, and no reference to it lasts into a script.
    answers: [[UnsafeCell<Answer>; ANSWERS]; 2],
    era: Cell<u64>,
    unanswered: Cell<u8>,
    /// The tables beside the classes' own that are never collected.
    lasting: RefCell<FxHashSet<*const c_void>>,
}

impl Default for Recall {
    fn default() -> Self {
        let answers = [(); 2].map(|()| std::array::from_fn(|_| UnsafeCell::default()));
        Self { answers, era: Cell::new(0), unanswered: Cell::new(0), lasting: RefCell::default() }
    }
}

impl Recall {
    /// # Safety
    /// The table is kept for as long as the state lasts.
    pub(in crate::raw) unsafe fn rely_on(&self, table: *const c_void) {
        self.lasting.borrow_mut().insert(table);
    }

    pub(in crate::raw) fn clear(&self) {
        self.lasting.take();
        // SAFETY: see the field.
        self.answers.as_flattened().iter().for_each(|answer| unsafe { *answer.get() = Answer::default() });
    }

    #[inline(always)]
    fn place(&self, class: Reader, name: Name, mode: Mode) -> *mut Answer {
        self.answers[mode as usize][(class.address().addr() ^ name.address().addr()) / 16 % ANSWERS].get()
    }

    #[inline(always)]
    unsafe fn answer(&self, class: Reader, name: Name, mode: Mode) -> Option<&Answer> {
        // SAFETY: see the field. An answer's tables are never collected.
        unsafe {
            let answer = &*self.place(class, name, mode);
            let stands =
                |seen: &Seen| seen.link.is_marked() && seen.shelf.is_marked() && seen.link.metatable() == seen.next;
            (answer.question == Some((class, name))
                && answer.era == self.era.get()
                && answer.rests_on.iter().all(stands))
            .then_some(answer)
        }
    }
}

impl Answer {
    #[inline(always)]
    fn place(&self, this: Instance<'_>, mode: Mode, reach: Reach) -> Option<Place> {
        let (scalar, offset) = self.field?;
        // SAFETY: the metatable gives the object's class, for which the offset was found.
        reach::whole(this, mode, reach).map(|(value, _)| (scalar, unsafe { value.add(offset as usize) }))
    }
}

/// Reads a name that the object's peer and its class's own entries lack.
///
/// # Safety
/// The frame is an index event's, and `class` is the object's metatable.
#[inline(never)]
pub(super) unsafe fn index(l: *mut lua_State, this: Instance<'_>, name: Name, class: Reader) -> c_int {
    // SAFETY: the caller's promise. Nothing can run between finding a place and reading it.
    unsafe {
        let Some(answer) = State::of_closure(l).recall.answer(class, name, Mode::Read) else {
            return ask::<false>(l, this, name, class);
        };
        let Some((scalar, data)) = answer.place(this, Mode::Read, Reach::Own) else {
            let found = answer.link.and_then(|link| link.get(name));
            return found.map_or_else(|| index_from(l, this, name, answer.link), |found| give(l, found));
        };
        scalar.push(l, data);
    }
    1
}

/// The same for a write.
#[inline(always)]
pub(super) unsafe fn write(l: *mut lua_State, this: Instance<'_>, name: Name, class: Reader) -> c_int {
    // SAFETY: the frame is a newindex event's. Nothing can run between finding a place and writing it.
    unsafe {
        let Some(answer) = State::of_closure(l).recall.answer(class, name, Mode::Write) else {
            return ask::<true>(l, this, name, class);
        };
        match answer.place(this, Mode::Write, Reach::Own) {
            Some((scalar, data)) if scalar.assign(l, VALUE, data).is_some() => 0,
            _ => write_from(l, this, name, answer.link),
        }
    }
}

/// Does the read or the write with no answer.
#[cold]
#[inline(never)]
unsafe fn ask<const WRITES: bool>(l: *mut lua_State, this: Instance<'_>, name: Name, class: Reader) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let state = State::of_closure(l);
        state.recall.unanswered.update(|count| (count + 1) % PATIENCE);
        if state.recall.unanswered.get() == 0 {
            learn(
                state,
                this,
                (class, name),
                Name::upvalue(l, ACCESSORS),
                if WRITES { Mode::Write } else { Mode::Read },
            );
        }
        if WRITES { write_from(l, this, name, Some(class)) } else { index_from(l, this, name, Some(class)) }
    }
}

/// Walks the chain for as long as its tables last and lack the name. Runs no script, and never raises.
#[inline(never)]
unsafe fn learn(state: &State, this: Instance<'_>, (class, name): (Reader, Name), shelf: Name, mode: Mode) {
    let recall = &state.recall;
    let lasts = |table: Reader| {
        state.metatables.get(table.address()).is_some() || recall.lasting.borrow().contains(&table.address())
    };
    // SAFETY: nothing else refers to the answer. The object keeps the chain, and each link its shelf.
    unsafe {
        let answer = &mut *recall.place(class, name, mode);
        answer.rests_on.clear();
        (answer.link, answer.field) = (Some(class), None);
        while let Some(link) = answer.link.filter(|_| answer.rests_on.len() < MAX_LINKS as usize) {
            let seen = Seen { link, shelf: link.table_under(shelf).unwrap_or(link), next: link.metatable() };
            if !lasts(link) || !lasts(seen.shelf) || (mode == Mode::Read && link.get(name).is_some()) {
                break;
            }
            let accessor = link.get_within(shelf, name);
            let field = accessor.and_then(|accessor| scalar::field(chain::native(state, accessor)?, this.info, mode));
            answer.field = field.and_then(|(scalar, offset)| Some((scalar, offset.try_into().ok()?)));
            for table in [link, seen.shelf].into_iter().filter(|table| !table.is_marked()) {
                table.mark();
                recall.era.update(|era| era + 1);
            }
            answer.rests_on.push(seen);
            if accessor.is_some() {
                break;
            }
            answer.link = link.metatable();
        }
        (answer.question, answer.era) = (Some((class, name)), recall.era.get());
    }
}
