//! Tells the glue what each native function is, so that it can do without calling some.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use super::light;
use crate::descriptor::{Code, Entry, Role};
use crate::raw::numeric::MAX_NUMBERS;
use crate::raw::state::State;
use crate::raw::{Leaf, Numeric, Scalar, overload, vm};
use crate::view::{self, CONTAINER};

fn lua_type(scalar: Option<Scalar>) -> &'static [u8] {
    match scalar {
        None => b"nil",
        Some(Scalar::Bool) => b"boolean",
        Some(_) => b"number",
    }
}

/// The Lua type of the field that the entry reads or writes, if the FFI can do that.
fn field_type(entry: &Entry) -> Option<&'static [u8]> {
    match Leaf::of(entry) {
        Some(Leaf::Whole { .. }) => Some(b"number"),
        Some(Leaf::Text) => Some(b"string"),
        None => entry.scalar.map(|(scalar, _)| lua_type(Some(scalar))),
    }
}

/// The function that a call with so many arguments runs, if that is sure not to reach Lua.
fn closed(entry: &Entry, count: usize) -> Option<&'static Numeric> {
    match &overload::only_one_taking(&entry.candidates, count)?.code {
        Code::Numeric(function) if (function.is_closed)() => Some(function),
        _ => None,
    }
}

/// What calls a function, what comes before its arguments, and how many values that is.
type Way = (&'static [u8], &'static [u8], usize);

/// Each way to call one of the entry's functions.
fn ways(entry: &Entry, function: &Numeric) -> &'static [Way] {
    match (entry.role, entry.key, function.parameters.len(), function.result) {
        _ if entry.is_virtual() => &[],
        (Role::Call, ..) if entry.static_of.is_some() => &[(b"function", b"nothing", 0), (b"function", b"class", 1)],
        (Role::Call, ..) if entry.receiver.is_none() => &[(b"function", b"nothing", 0)],
        _ if entry.receiver.is_none() => &[],
        (Role::Call, ..) => &[(b"function", b"object", 1)],
        (Role::Get, _, 0, Some(_)) => &[(b"getter", b"object", 1)],
        (Role::Set, _, 1, None) | (Role::Slot, ".geti", 1, Some(_)) | (Role::Slot, ".seti", 2, None) => {
            &[(b"accessor", b"object", 1)]
        }
        _ => &[],
    }
}

impl State {
    /// The entry's closure is on top, and may be replaced.
    ///
    /// # Safety
    /// May raise. Needs room for fourteen values.
    pub(in crate::raw) unsafe fn glue_entry(&self, l: *mut lua_State, entry: &'static Entry) {
        // SAFETY: the caller's promise. Nothing here owns anything.
        unsafe {
            if let Some(kind) = field_type(entry) {
                self.tell_glue(l, c"add_field", entry, || {
                    ffi::lua_pushboolean(l, (entry.role == Role::Set).into());
                    vm::push_bytes(l, kind);
                });
            } else if view::has_fixed_view(entry) {
                self.tell_glue(l, c"add_view", entry, || ffi::lua_pushinteger(l, view::member_key(entry)));
            } else if entry.role == Role::Constructor {
                self.tell_glue(l, c"add_constructor", entry, || ());
            } else if entry.receiver.is_some_and(|class| std::ptr::eq(class, &raw const CONTAINER)) {
                match entry.role {
                    Role::Get => self.tell_glue(l, c"add_element_getter", entry, || ()),
                    Role::Set => self.tell_glue(l, c"add_element_setter", entry, || ()),
                    _ => {}
                }
            }
            for function in (0..=MAX_NUMBERS).filter_map(|count| closed(entry, count)) {
                for &way in ways(entry, function) {
                    self.tell_glue(l, c"add_closed", entry, || push_signature(l, function, way));
                }
            }
        }
    }

    /// Calls one of the glue's functions with the closure, the entry and whatever `push` adds.
    unsafe fn tell_glue(&self, l: *mut lua_State, name: &CStr, entry: &'static Entry, push: impl FnOnce()) {
        // SAFETY: as in `glue_entry`.
        unsafe {
            if self.insert_glue_function(l, name, 1) {
                let function: c_int = ffi::lua_gettop(l) - 1;
                ffi::lua_pushlightuserdata(l, light(entry).0);
                push();
                ffi::lua_call(l, ffi::lua_gettop(l) - function, 1);
            }
        }
    }
}

/// Pushes the function, and the rest of what `add_closed` takes.
unsafe fn push_signature(l: *mut lua_State, function: &'static Numeric, (role, subject, width): Way) {
    let arguments = (0..MAX_NUMBERS).map(|place| function.parameters.get(place).copied());
    // SAFETY: as in `glue_entry`.
    unsafe {
        ffi::lua_pushlightuserdata(l, light(function).0);
        vm::push_bytes(l, role);
        vm::push_bytes(l, subject);
        ffi::lua_pushinteger(l, (width + function.parameters.len()).cast_signed() as ffi::lua_Integer);
        [function.result].into_iter().chain(arguments).for_each(|scalar| vm::push_bytes(l, lua_type(scalar)));
    }
}
