//! The operator and call metamethods. `dispatch/metamethod.rs` lists their upvalues.

use std::ffi::c_int;

use mlua::ffi::{self, lua_CFunction, lua_State};

use super::{SUBJECT, expect_arguments, run_own_slot, run_slot};
use crate::descriptor::Role;
use crate::dispatch::metamethod::{self, Handler, Operation, PAST_SCRIPTS, Position, REFLECTED_SLOT, SLOT};
use crate::dispatch::plain_table::{self, Fallback};
use crate::raw::message::{self, INVALID_OPERAND};
use crate::raw::state::State;
use crate::raw::userdata::{self, Flags, Instance};
use crate::raw::vm::{self, Name, Reader};
use crate::raw::{call, chain, peer};

const RIGHT: c_int = 2;

/// An object, and its index.
type Operand<'a> = (Instance<'a>, c_int);

/// The dispatcher for the event with this name, less the underscores.
pub(in crate::raw) fn dispatcher(name: &str) -> lua_CFunction {
    macro_rules! event {
        ($run:ident, $operands:literal, $fallback:expr) => {{
            unsafe extern "C-unwind" fn event(l: *mut lua_State) -> c_int {
                // SAFETY: the closure has an operator's upvalues.
                unsafe { run_own::<$operands>(l).unwrap_or_else(|| $run(l, $fallback)) }
            }
            event
        }};
    }
    match name {
        "call" => call_event,
        "eq" => equality_event,
        "tostring" => tostring_event,
        "unm" | "bnot" | "close" => event!(unary, 0, plain_table::none),
        "len" => event!(unary, 0, plain_table::length),
        "pairs" => event!(unary, 0, plain_table::iterate),
        "iter" => event!(unary, 0, plain_table::iterate_or_call),
        "lt" => event!(binary, 1, plain_table::compare::<false>),
        "le" => event!(binary, 1, plain_table::compare::<true>),
        "concat" => event!(binary, 1, plain_table::concatenate),
        _ => event!(binary, 1, plain_table::none),
    }
}

/// Runs the slot of the first operand's own class with `N` more values, if no script's function can come before it.
#[inline(always)]
unsafe fn run_own<const N: usize>(l: *mut lua_State) -> Option<c_int> {
    // SAFETY: the frame is an operator dispatcher's. Lua passes two values to a unary operator too.
    unsafe {
        let this = vm::holds(l, 2).then(|| userdata::recognise(l, State::of_closure(l), SUBJECT))??;
        if this.head.has(Flags::PEER) || metamethod::any_is_displaced() {
            return None;
        }
        let results = run_own_slot::<N>(l, SLOT, this);
        if results.is_none() {
            vm::truncate(l, 2);
        }
        results
    }
}

/// The nearest handler of `this`, the operand at `index`, from that position on.
#[inline(always)]
unsafe fn find(l: *mut lua_State, operation: Operation, (this, index): Operand<'_>, from: Position) -> Option<Handler> {
    // SAFETY: the frame is an operator dispatcher's, with that operand and room.
    unsafe {
        let peer = this.head.has(Flags::PEER).then(|| {
            peer::push_peer(l, index, &this.head);
            vm::top(l)
        });
        operation.find(l, (index, peer), from)
    }
}

/// Runs the nearest handler of `this`, the first operand. A slot gets `N` more values, and a script's function both of
/// the frame's.
#[inline(always)]
unsafe fn run_nearest<const N: usize>(l: *mut lua_State, this: Instance<'_>) -> Option<c_int> {
    // SAFETY: the frame is an operator dispatcher's, and holds two values.
    unsafe {
        let operation = Operation::new(l, [SUBJECT, if N == 0 { SUBJECT } else { RIGHT }], Some(SLOT));
        Some(match find(l, operation, (this, SUBJECT), operation.resumes_at(l).unwrap_or(0))? {
            Handler::Slot(slot) => run_slot::<N>(l, slot, Some(this)),
            Handler::Script(function, position) => operation.run(l, function, position, 2),
        })
    }
}

#[inline(always)]
unsafe fn object<'a>(l: *mut lua_State, index: c_int) -> Option<Instance<'a>> {
    // SAFETY: the frame is a dispatcher's, with that operand and room.
    unsafe { userdata::identify(l, State::of_closure(l), index) }
}

#[cold]
unsafe fn fall_back(l: *mut lua_State, fallback: Fallback) -> c_int {
    // SAFETY: the frame is an operator dispatcher's, whose first two values are the operands.
    unsafe {
        vm::truncate(l, 2);
        fallback(l).unwrap_or_else(|| chain::refuse(l, State::of_closure(l), INVALID_OPERAND))
    }
}

#[inline(never)]
unsafe fn unary(l: *mut lua_State, fallback: Fallback) -> c_int {
    // SAFETY: the frame is an operator dispatcher's.
    unsafe {
        expect_arguments(l, 2);
        object(l, SUBJECT).and_then(|this| run_nearest::<0>(l, this)).unwrap_or_else(|| fall_back(l, fallback))
    }
}

/// The same as [`find`], for an event that a script's function may well cause again, with other operands.
#[inline(always)]
unsafe fn find_or_recurse(l: *mut lua_State, operation: Operation, operand: Operand<'_>) -> Option<Handler> {
    // SAFETY: as in `find`.
    unsafe {
        let top = vm::top(l);
        [operation.resumes_at(l), Some(0)].into_iter().flatten().find_map(|from| {
            vm::truncate(l, top);
            find(l, operation, operand, from)
        })
    }
}

#[inline(never)]
unsafe fn binary(l: *mut lua_State, fallback: Fallback) -> c_int {
    // SAFETY: the frame is an operator dispatcher's.
    unsafe {
        expect_arguments(l, 2);
        let left = object(l, SUBJECT);
        if let Some(this) = left {
            let operation = Operation::new(l, [SUBJECT; 2], Some(SLOT));
            match find_or_recurse(l, operation, (this, SUBJECT)) {
                Some(Handler::Script(function, position)) => return operation.run(l, function, position, 2),
                Some(Handler::Slot(slot)) => return run_slot::<1>(l, slot, Some(this)),
                None => vm::truncate(l, 2),
            }
        }
        let Some(this) = object(l, RIGHT) else { return fall_back(l, fallback) };
        let operation = Operation::new(l, [RIGHT; 2], Some(REFLECTED_SLOT));
        // Lua does not go on to the right operand's metamethod if the left one has the event.
        let handler = match left {
            Some(_) => find(l, operation, (this, RIGHT), PAST_SCRIPTS),
            None => find_or_recurse(l, operation, (this, RIGHT)),
        };
        match handler {
            Some(Handler::Script(function, position)) => operation.run(l, function, position, 2),
            Some(Handler::Slot(slot)) => {
                // A slot takes its object first. Swapping leaves the top as it was, where the slot may be.
                [SUBJECT, RIGHT].into_iter().for_each(|operand| vm::push_copy(l, operand));
                [SUBJECT, RIGHT].into_iter().for_each(|operand| ffi::lua_replace(l, operand));
                run_slot::<1>(l, slot, Some(this))
            }
            None => fall_back(l, fallback),
        }
    }
}

/// `tostring` is used to find out what something is, so it gives an answer for a class table or a dead object too.
unsafe extern "C-unwind" fn tostring_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has an operator's upvalues.
    unsafe {
        expect_arguments(l, 2);
        let alive = object(l, SUBJECT).filter(|this| !this.is_released());
        alive.and_then(|this| run_nearest::<0>(l, this)).unwrap_or_else(|| {
            vm::truncate(l, SUBJECT);
            plain_table::push_address(l, SUBJECT);
            1
        })
    }
}

unsafe extern "C-unwind" fn equality_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has an operator's upvalues.
    unsafe {
        expect_arguments(l, 2);
        if vm::ASKS_IF_SAME_IS_EQUAL && ffi::lua_rawequal(l, SUBJECT, RIGHT) != 0 {
            vm::push_bool(l, true);
            return 1;
        }
        if let Some(this) = object(l, SUBJECT).filter(|this| !this.is_released())
            && !object(l, RIGHT).is_some_and(Instance::is_released)
            && let Some(results) = run_nearest::<1>(l, this)
        {
            return results;
        }
        vm::push_bool(l, false);
    }
    1
}

/// `__call`. For a class table only its own `.call` counts, and for an object only a script's metamethod.
unsafe extern "C-unwind" fn call_event(l: *mut lua_State) -> c_int {
    // SAFETY: the closure has an operator's upvalues.
    unsafe {
        let (state, top) = (State::of_closure(l), vm::top(l));
        let found = (top > 0 && vm::kind(l, SUBJECT) == ffi::LUA_TTABLE)
            .then(|| Reader::of_table(l, SUBJECT).get(Name::upvalue(l, SLOT)));
        let Some(constructor) = found.flatten() else { return call_object(l, top) };
        if let Some(entry) = chain::native(state, constructor).filter(|entry| entry.role == Role::Constructor) {
            vm::truncate(l, top);
            return call::invoke_without_object(l, state, entry);
        }
        constructor.push(l);
        ffi::lua_insert(l, SUBJECT);
        ffi::lua_settop(l, top + 1);
        chain::bounded(l, state, || ffi::lua_call(l, top, ffi::LUA_MULTRET));
        ffi::lua_gettop(l)
    }
}

#[inline(never)]
unsafe fn call_object(l: *mut lua_State, count: c_int) -> c_int {
    // SAFETY: the frame is `call_event`'s, and has that many values.
    unsafe {
        let state = State::of_closure(l);
        if let Some(this) = (count > 0).then(|| object(l, SUBJECT)).flatten() {
            let operation = Operation::new(l, [SUBJECT; 2], None);
            if let Some(Handler::Script(function, position)) = find_or_recurse(l, operation, (this, SUBJECT)) {
                return operation.run(l, function, position, count);
            }
        }
        let class = (count > 0).then(|| state.metatables.get(vm::address(l, SUBJECT))).flatten();
        vm::truncate(l, 0);
        call::raise(l, state, message::not_callable(class))
    }
}
