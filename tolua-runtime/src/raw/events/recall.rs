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
use super::newindex::{write_from, write_peer};
use super::{ACCESSORS, VALUE, run_native_getter, run_native_setter};
use crate::descriptor::{Entry, Role};
use crate::object::Mode;
use crate::raw::chain::{self, MAX_LINKS};
use crate::raw::declined;
use crate::raw::reach::{self, Reach};
use crate::raw::scalar::{self, Place, Scalar};
use crate::raw::state::State;
use crate::raw::userdata::Instance;
use crate::raw::vm::{Name, Reader};

const ANSWERS: usize = 1024;
/// Learning costs several walks, so it is done for one question in this many. A script that keeps changing a class, or
/// two questions that want one place, then lose little.
const PATIENCE: u8 = 16;

/// A link as it was. `shelf` is its `.get` or `.set`, or else the link again.
#[derive(Clone, Copy)]
struct Seen {
    link: Reader,
    shelf: Reader,
    next: *const c_void,
}

impl Seen {
    #[inline(always)]
    unsafe fn stands(&self) -> bool {
        // SAFETY: these tables are never collected.
        unsafe { self.link.is_marked() && self.shelf.is_marked() && self.link.metatable_address() == self.next }
    }
}

/// Where reading or writing one name leads, for the objects that have one metatable.
#[derive(Default)]
struct Answer {
    name: Option<Name>,
    era: u64,
    /// The metatable, which is all that most answers rest on.
    first: Option<Seen>,
    further: Option<Box<[Seen]>>,
    /// The first link that may have the name.
    link: Option<Reader>,
    /// If that has a native getter or setter for it. Their closures are never collected.
    accessor: Option<&'static Entry>,
    /// If that is a scalar field's: its type, and where it lies in the object.
    field: Option<(Scalar, u32)>,
}

#[derive(Default)]
pub(in crate::raw) struct Recall {
    /// Empty until the first. Only `learn` and `clear` change them, and no reference to one lasts into a script.
    answers: UnsafeCell<Vec<Answer>>,
    era: Cell<u64>,
    unanswered: Cell<u8>,
    /// The tables beside the classes' own that are never collected.
    lasting: RefCell<FxHashSet<*const c_void>>,
}

/// Reads have the first half of the answers, and writes the second.
#[inline(always)]
fn place(class: Reader, name: Name, mode: Mode) -> usize {
    (class.address().addr() ^ name.address().addr()) / 16 % (ANSWERS / 2) + mode as usize * (ANSWERS / 2)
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
        unsafe { *self.answers.get() = Vec::new() };
    }

    #[inline(always)]
    unsafe fn answer(&self, class: Reader, name: Name, mode: Mode) -> Option<&Answer> {
        // SAFETY: see the field. An answer's tables are never collected.
        unsafe {
            let answer = (&*self.answers.get()).get(place(class, name, mode))?;
            let stands = answer.name == Some(name)
                && answer.era == self.era.get()
                && answer.first.is_some_and(|first| first.link == class && first.stands())
                && answer.further.as_ref().is_none_or(|further| further.iter().all(|seen| seen.stands()));
            if stands { Some(answer) } else { declined() }
        }
    }
}

impl Answer {
    #[inline(always)]
    fn place(&self, this: Instance<'_>, mode: Mode) -> Option<Place> {
        let (scalar, offset) = self.field?;
        // SAFETY: the metatable gives the object's class, for which the offset was found.
        reach::whole(this, mode, Reach::Own).map(|(value, _)| (scalar, unsafe { value.add(offset as usize) }))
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
        if let Some((scalar, data)) = answer.place(this, Mode::Read) {
            scalar.push(l, data);
            1
        } else if let Some(getter) = answer.accessor {
            run_native_getter(l, getter, Some(this))
        } else {
            let link = answer.link;
            link.and_then(|link| link.get(name)).map_or_else(|| index_from(l, this, name, link), |found| give(l, found))
        }
    }
}

/// The same for a write.
#[inline(never)]
pub(super) unsafe fn write(l: *mut lua_State, this: Instance<'_>, name: Name, class: Reader) -> c_int {
    // SAFETY: the frame is a newindex event's. Nothing can run between finding a place and writing it.
    unsafe {
        let Some(answer) = State::of_closure(l).recall.answer(class, name, Mode::Write) else {
            return ask::<true>(l, this, name, class);
        };
        match (answer.place(this, Mode::Write), answer.accessor, answer.link) {
            (Some((scalar, data)), ..) if scalar.assign(l, VALUE, data).is_some() => 0,
            (_, Some(setter), _) => run_native_setter(l, setter, Some(this)),
            (.., None) => write_peer(l, this, name),
            (.., link) => write_from(l, this, name, link),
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
        let (mut answer, mut rests_on) =
            (Answer { name: Some(name), link: Some(class), ..Answer::default() }, Vec::new());
        while let Some(link) = answer.link.filter(|_| rests_on.len() < MAX_LINKS as usize) {
            let seen = Seen { link, shelf: link.table_under(shelf).unwrap_or(link), next: link.metatable_address() };
            if !lasts(link) || !lasts(seen.shelf) || (mode == Mode::Read && link.get(name).is_some()) {
                break;
            }
            let accessor = link.get_within(shelf, name);
            let role = Role::of_accessor(mode);
            answer.accessor = accessor.and_then(|found| chain::native(state, found)).filter(|entry| entry.role == role);
            let field = answer.accessor.and_then(|entry| scalar::field(entry, this.info, mode));
            answer.field = field.and_then(|(scalar, offset)| Some((scalar, offset.try_into().ok()?)));
            for table in [link, seen.shelf].into_iter().filter(|table| !table.is_marked()) {
                table.mark();
                recall.era.update(|era| era + 1);
            }
            rests_on.push(seen);
            if accessor.is_some() {
                break;
            }
            answer.link = link.metatable();
        }
        if let [first, further @ ..] = &rests_on[..] {
            let answers = &mut *recall.answers.get();
            answers.resize_with(ANSWERS, Answer::default);
            answers[place(class, name, mode)] = Answer {
                era: recall.era.get(),
                first: Some(*first),
                further: (!further.is_empty()).then(|| further.into()),
                ..answer
            };
        }
    }
}
