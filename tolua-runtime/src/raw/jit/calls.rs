//! What the glue calls through the FFI. None of these touches Lua or unwinds.
//!
//! Each is given a full userdata whose metatable the glue has found to be `class`'s. It declines whatever is out of the
//! ordinary, and the glue then goes the ordinary way, which reports the fault.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use crate::descriptor::{Entry, Role};
use crate::object::{Mode, TypeInfo};
use crate::raw::fault::Fault;
use crate::raw::reach::Reach;
use crate::raw::userdata::{self, Instance};
use crate::raw::{Numeric, message, reach, scalar, vm};

const DECLINED: c_int = 0;
const DONE: c_int = 1;
const PANICKED: c_int = 2;

#[inline(always)]
unsafe fn instance<'a>(memory: NonNull<c_void>, class: &'static TypeInfo) -> Option<Instance<'a>> {
    // SAFETY: the caller has a full userdata, which its Lua frame keeps.
    unsafe { userdata::confirm(memory, vm::userdata_size(memory), class) }
}

/// Declines with a NaN.
pub(super) unsafe extern "C" fn get(object: NonNull<c_void>, class: &'static TypeInfo, getter: &Entry) -> f64 {
    // SAFETY: the glue's promise; nothing can run between the check and the read.
    unsafe {
        let field = instance(object, class).and_then(|this| scalar::place(getter, this, Mode::Read, Reach::Views));
        field.map_or(f64::NAN, |(scalar, data)| canonical(scalar.load(data)))
    }
}

pub(super) unsafe extern "C" fn set(
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    setter: &Entry,
    value: f64,
) -> c_int {
    // SAFETY: the glue's promise; nothing can run between the check and the write.
    unsafe {
        let field = instance(object, class).and_then(|this| scalar::place(setter, this, Mode::Write, Reach::Views));
        field.and_then(|(scalar, data)| scalar.store(data, value)).map_or(DECLINED, |()| DONE)
    }
}

/// Passes its arguments, which all lie in registers, on to [`call`]. It poses as the stack's first frame, because a
/// panic's backtrace would abort the process on reaching compiled Lua code, which has no valid unwind table.
#[unsafe(naked)]
pub(super) unsafe extern "C" fn call_as_first_frame() {
    std::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "call {call}",
        "pop rcx",
        "ret",
        ".cfi_endproc",
        call = sym call,
    );
}

unsafe extern "C" fn call(
    object: NonNull<c_void>,
    class: &'static TypeInfo,
    entry: &Entry,
    method: &Numeric,
    result: &mut f64,
    first: f64,
    second: f64,
    third: f64,
    fourth: f64,
) -> c_int {
    // SAFETY: the glue's promise.
    let this = unsafe { instance(object, class) }
        .and_then(|this| reach::part(this, entry.receiver?, method.mode?, Reach::Views));
    let Some(this) = this else { return DECLINED };
    // SAFETY: `this` is the method's class and is free to borrow, and a `const fn` cannot reach it in any other way.
    match catch_unwind(AssertUnwindSafe(|| unsafe { (method.run)(this, first, second, third, fourth) })) {
        Ok(None) => DECLINED,
        Ok(Some(number)) => {
            *result = canonical(number);
            DONE
        }
        Err(payload) => {
            PANIC.set(Some(message::panicked(entry, Fault::panicked(payload))));
            PANICKED
        }
    }
}

/// The entry's method, if it has only one and that is a `const fn` over plain numbers.
pub(super) fn const_method(entry: &Entry) -> Option<&'static Numeric> {
    let is_plain = entry.role == Role::Call && entry.candidates.len() == 1 && !entry.is_virtual();
    entry.numeric.iter().flatten().copied().find(|method| is_plain && method.mode.is_some() && (method.is_closed)())
}

/// The FFI passes a NaN's bits on as they are, and `LuaJIT` would take some for a tagged value.
#[inline(always)]
fn canonical(number: f64) -> f64 {
    if number.is_nan() { f64::NAN } else { number }
}

thread_local! {
    /// The message for a panic, on its way from the call that could not raise it to the one that does.
    static PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

pub(super) static RAISE_PANIC: Entry =
    Entry::builtin("", Role::Call, None, |_| Err(Fault::verbatim(PANIC.take().unwrap_or_default())));
