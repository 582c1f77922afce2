//! The Lua stack as conversions see it: nothing here raises a Lua error over a frame that owns something.
//!
//! Whoever makes a [`Stack`] gives it [`ROOM`] free slots. A conversion may use a few and leaves one; anything that
//! nests or repeats calls [`Stack::reserve`].

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::access::Sequel;
use super::c_stack;
use super::fault::{Fault, Outcome};
use super::slot::Slot;
use super::state::State;
use super::userdata::{self, Flags};
use super::vm::{self, Kept};
use crate::class::{LuaClass, LuaType};
use crate::gc::IdentityMap;
use crate::object::{BorrowFlag, Header};
use crate::view::LentParts;

/// What Lua gives every C function.
pub(super) const ROOM: c_int = ffi::LUA_MINSTACK;

pub(super) type TailBytes = MaybeUninit<[u8; 256]>;

/// The last result, copied out so that it can be pushed with no protected call once nothing is left to drop.
#[derive(Clone, Copy, Default)]
pub(super) enum Tail {
    #[default]
    Closed,
    /// The next push is the call's last.
    Open,
    Text(usize),
    Value {
        push: unsafe fn(*mut lua_State, Kept, Flags, *const u8),
        table: Kept,
        flags: Flags,
    },
    /// A new object, which is on top and has yet to be announced.
    Object {
        cell: NonNull<Header>,
        ubox: IdentityMap,
    },
}

/// The stack of the running thread, for the length of one call or conversion.
pub struct Stack<'a> {
    pub(crate) l: *mut lua_State,
    pub(crate) state: &'a State,
    /// True inside a protected call in which no frame owns anything, where raising does no harm.
    guarded: Cell<bool>,
    pub(super) nesting: Cell<u8>,
    pub(super) converted: Cell<u32>,
    /// Whether what is being pushed goes into a snapshot.
    pub(crate) is_for_snapshot: Cell<bool>,
    /// Stands in for the flag of a borrow that the sequel holds.
    pub(super) spare_flag: BorrowFlag,
    /// The index of a userdata that was allocated for a constructor's object, or 0.
    pub(super) blank: Cell<c_int>,
    pub(super) sequel: Cell<Option<NonNull<Sequel>>>,
    /// Where `self` was borrowed, for a method that may return a reference to it.
    pub(crate) this_address: Cell<usize>,
    pub(crate) lent_parts: LentParts,
    pub(super) tail: Cell<Tail>,
    /// Only the trampoline, which may raise afterwards, has somewhere to defer a result to.
    tail_bytes: Option<NonNull<TailBytes>>,
}

impl<'a> Stack<'a> {
    /// # Safety
    /// `l` is a thread of `state` that can be called on, with [`ROOM`] free slots.
    #[inline]
    pub(crate) unsafe fn new(l: *mut lua_State, state: &'a State) -> Self {
        Self {
            l,
            state,
            guarded: Cell::new(false),
            nesting: Cell::new(0),
            converted: Cell::new(0),
            is_for_snapshot: Cell::new(false),
            spare_flag: BorrowFlag::default(),
            blank: Cell::new(0),
            sequel: Cell::new(None),
            this_address: Cell::new(0),
            lent_parts: LentParts::new(),
            tail: Cell::new(Tail::Closed),
            tail_bytes: None,
        }
    }

    #[inline(always)]
    pub(super) fn deferring_to(self, buffer: NonNull<TailBytes>) -> Self {
        Self { tail_bytes: Some(buffer), ..self }
    }

    pub(crate) fn state(&self) -> &'a State {
        self.state
    }

    #[inline]
    pub(crate) fn top(&self) -> c_int {
        // SAFETY: the thread is valid.
        unsafe { vm::top(self.l) }
    }

    /// The value on top.
    #[inline]
    pub(crate) fn last(&self) -> Slot<'_> {
        Slot { stack: self, index: self.top() }
    }

    /// Drops everything above `top`.
    #[inline]
    pub(crate) fn truncate(&self, top: c_int) {
        // SAFETY: callers pass an earlier top or one within the room, and no to-be-closed slot is ever made.
        unsafe { vm::truncate(self.l, top) };
    }

    /// Makes room for `count` values, with [`ROOM`] to spare. Whatever nests comes here, so the C stack is checked too.
    #[inline]
    pub(crate) fn reserve(&self, count: usize) -> Outcome<()> {
        c_stack::check(self.state.depth.get())?;
        let slots = c_int::try_from(count).ok().and_then(|count| count.checked_add(ROOM));
        #[cfg(all(feature = "lua51", not(feature = "vendored")))]
        let _overdraft = self.state.try_lua().map(|lua| super::Overdraft::on(&lua));
        // SAFETY: `lua_checkstack` reports failure. Only an unpatched Lua 5.1 would raise, for want of memory.
        if slots.is_some_and(|slots| unsafe { ffi::lua_checkstack(self.l, slots) } != 0) {
            Ok(())
        } else {
            Err(Fault::failed("the Lua stack has no room for this many values"))
        }
    }

    /// Runs `work`, which may raise, on the `arguments` on top of the stack, and keeps the `results` on top.
    ///
    /// # Safety
    /// `work` owns nothing, and does not panic. It has a frame of its own only if no protected call is running, so
    /// where one may be, it uses only indices relative to the top.
    #[inline]
    pub(crate) unsafe fn protect(&self, arguments: c_int, results: c_int, mut work: impl FnMut()) -> Outcome<()> {
        if self.guarded.get() {
            work();
            return Ok(());
        }
        // SAFETY: the caller's promise.
        unsafe { self.protected_call(arguments, results, &mut work) }
    }

    unsafe fn protected_call(&self, arguments: c_int, results: c_int, work: &mut dyn FnMut()) -> Outcome<()> {
        self.guarded.set(true);
        // SAFETY: the caller's promise.
        let succeeded = unsafe { self.run_as_job(arguments, results, work) };
        self.guarded.set(false);
        if succeeded {
            return Ok(());
        }
        self.state.restore_memory_limit();
        Err(self.pop_error())
    }

    /// [`Stack::protect`] for work that may run a script's metamethods, whose errors get a traceback.
    ///
    /// # Safety
    /// `work` owns nothing, and does not panic.
    pub(crate) unsafe fn protect_scripts(
        &self,
        arguments: c_int,
        results: c_int,
        mut work: impl FnMut(),
    ) -> Outcome<()> {
        let (handler, guarded) = (self.push_handler() - arguments, self.guarded.replace(true));
        // SAFETY: the arguments lie under the handler, and the caller's promise covers the work.
        let succeeded = unsafe {
            ffi::lua_insert(self.l, handler);
            let succeeded = self.run_job_under(handler, arguments, results, &mut work);
            ffi::lua_remove(self.l, handler);
            succeeded
        };
        self.guarded.set(guarded);
        if succeeded { Ok(()) } else { self.carefully(|| Err(self.pop_handled_error(self.state.depth.get()))) }
    }

    /// Runs `work` in a protected call. On failure the error is on top.
    #[inline]
    pub(crate) unsafe fn run_as_job(&self, arguments: c_int, results: c_int, work: &mut dyn FnMut()) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.run_job_under(0, arguments, results, work) }
    }

    /// `handler` is the index of a message handler, or 0.
    #[inline]
    unsafe fn run_job_under(&self, handler: c_int, arguments: c_int, results: c_int, work: &mut dyn FnMut()) -> bool {
        // SAFETY: the job is withdrawn before `work` goes out of scope. A hook that gets in first puts it back.
        unsafe {
            let job = std::mem::transmute::<NonNull<dyn FnMut() + '_>, NonNull<dyn FnMut()>>(NonNull::from(work));
            let outer = self.state.job.replace(Some(job));
            vm::fetch(self.l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.run_job);
            if arguments > 0 {
                ffi::lua_insert(self.l, -arguments - 1);
            }
            let status = ffi::lua_pcall(self.l, arguments, results, handler);
            self.state.job.set(outer);
            status == ffi::LUA_OK
        }
    }

    /// Runs code that owns things or may panic, even in the middle of a protected call.
    #[inline]
    pub(crate) fn carefully<R>(&self, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
        if !self.guarded.replace(false) {
            return work();
        }
        let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Fault::panicked(payload)));
        self.guarded.set(true);
        outcome
    }

    /// Pushes nil.
    #[inline]
    pub(crate) fn push_nil(&self) {
        // SAFETY: there is room.
        unsafe { vm::push_nil(self.l) };
    }

    #[inline]
    pub(crate) fn push_bool(&self, value: bool) {
        // SAFETY: there is room.
        unsafe { vm::push_bool(self.l, value) };
    }

    #[inline]
    pub(crate) fn push_number(&self, value: f64) {
        // SAFETY: there is room.
        unsafe { vm::push_number(self.l, value) };
    }

    /// Pushes an integer, unless the VM would round it.
    #[inline]
    #[expect(clippy::cast_possible_truncation, clippy::cast_precision_loss, reason = "the round trip is the check")]
    pub(crate) fn push_integer(&self, value: i64) -> Outcome<()> {
        if vm::HAS_INTEGERS {
            // SAFETY: there is room.
            unsafe { vm::push_integer(self.l, value) };
        } else if value.unsigned_abs() <= 1 << 53 || value as f64 as i128 == i128::from(value) {
            self.push_number(value as f64);
        } else {
            return Err(inexact(value));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn push_bytes(&self, bytes: &[u8]) -> Outcome<()> {
        // SAFETY: the slice is readable, and the protected closure only pushes.
        unsafe {
            if self.defer(bytes.as_ptr(), bytes.len(), Tail::Text(bytes.len())) {
                return Ok(());
            }
            self.protect(0, 1, || vm::push_bytes(self.l, bytes))
        }
    }

    /// Pushes a copy of a value class's instance.
    #[inline(always)]
    pub(crate) fn push_value<T: LuaClass<D>, D: LuaType>(&self, value: &T, constant: bool) -> Outcome<()> {
        assert!(T::IS_VALUE);
        let (class, value) = (self.state.installed(T::INFO)?, std::ptr::from_ref(value).cast());
        let (table, flags) = if constant { (class.const_table, Flags::CONST) } else { (class.table, Flags::OWNED) };
        let (flags, push) = (flags.with(Flags::SEALED, class.sealed), userdata::push_value::<T, D>);
        // SAFETY: the bytes are a `T`'s, and the protected closure only allocates and copies.
        unsafe {
            if self.defer(value, size_of::<T>(), Tail::Value { push, table, flags }) {
                return Ok(());
            }
            self.protect(0, 1, || push(self.l, table, flags, value))
        }
    }

    #[inline(always)]
    unsafe fn defer(&self, bytes: *const u8, length: usize, tail: Tail) -> bool {
        let fits = matches!(self.tail.get(), Tail::Open) && length <= size_of::<TailBytes>();
        let Some(buffer) = self.tail_bytes.filter(|_| fits) else { return false };
        // SAFETY: the caller's bytes are readable, and they fit.
        unsafe { bytes.copy_to_nonoverlapping(buffer.as_ptr().cast(), length) };
        self.tail.set(tail);
        true
    }

    /// Pushes the deferred result, if there is one.
    ///
    /// # Safety
    /// May raise. `bytes` is the stack's buffer.
    #[inline(always)]
    pub(super) unsafe fn push_tail(&self, bytes: NonNull<TailBytes>) {
        if !matches!(self.tail.get(), Tail::Closed) {
            // SAFETY: the caller's promise.
            unsafe { self.push_deferred(bytes.as_ptr().cast()) };
        }
    }

    #[inline(never)]
    unsafe fn push_deferred(&self, bytes: *const u8) {
        // SAFETY: `defer` wrote the bytes that the tail describes.
        unsafe {
            match self.tail.get() {
                Tail::Closed | Tail::Open => {}
                Tail::Object { cell, ubox } => ubox.announce(self.l, self.state, cell),
                Tail::Text(length) => vm::push_bytes(self.l, std::slice::from_raw_parts(bytes, length)),
                Tail::Value { push, table, flags } => push(self.l, table, flags, bytes),
            }
        }
    }

    /// Runs `push`, which pushes the call's only or last result and nothing after it.
    #[inline(always)]
    pub(crate) fn as_last_result<R>(&self, push: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
        self.tail.set(Tail::Open);
        let outcome = push();
        if matches!(self.tail.get(), Tail::Open) {
            self.tail.set(Tail::Closed);
        }
        outcome
    }

    /// Makes the pushes that follow take effect at once.
    #[inline]
    pub(crate) fn close_tail(&self) {
        if matches!(self.tail.get(), Tail::Open) {
            self.tail.set(Tail::Closed);
        }
    }
}

#[cold]
pub(crate) fn inexact(integer: impl std::fmt::Display) -> Fault {
    Fault::failed(format_args!("the integer {integer} has no exact representation in this Lua"))
}

pub(super) unsafe extern "C-unwind" fn run_job(l: *mut lua_State) -> c_int {
    // SAFETY: only `protected_call` can reach this closure, and it has just set the job.
    unsafe {
        State::of_closure(l).run_job();
        ffi::lua_gettop(l)
    }
}
