//! One value on the stack, and the ways to read it. None of them raises.

use std::borrow::Cow;
use std::ffi::{CStr, c_int};
use std::fmt::Display;

use mlua::ffi;

use super::fault::{Fault, Outcome};
use super::stack::Stack;
use super::userdata::{self, Flags, Instance};
use super::vm;
use crate::object::TypeInfo;

/// A value that stays at a positive index for as long as this is used.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub(crate) stack: &'a Stack<'a>,
    pub(crate) index: c_int,
}

/// Lua's types, one bit each.
pub(crate) mod kinds {
    use mlua::ffi;

    pub(crate) const NIL: u16 = 1 << ffi::LUA_TNIL;
    pub(crate) const BOOLEAN: u16 = 1 << ffi::LUA_TBOOLEAN;
    pub(crate) const NUMBER: u16 = 1 << ffi::LUA_TNUMBER;
    pub(crate) const STRING: u16 = 1 << ffi::LUA_TSTRING;
    pub(crate) const TABLE: u16 = 1 << ffi::LUA_TTABLE;
    pub(crate) const FUNCTION: u16 = 1 << ffi::LUA_TFUNCTION;
    pub(crate) const USERDATA: u16 = 1 << ffi::LUA_TUSERDATA;
    pub(crate) const THREAD: u16 = 1 << ffi::LUA_TTHREAD;
}

/// A number that is not of Lua's type `number`.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "luajit"), expect(dead_code, reason = "only LuaJIT has any"))]
pub(crate) enum BoxedNumber {
    Integer(i128),
    Float(f64),
}

impl BoxedNumber {
    #[expect(clippy::cast_precision_loss, reason = "it is the nearest float that is asked for")]
    fn nearest_float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

impl<'a> Slot<'a> {
    #[inline]
    pub(super) fn lua_type(self) -> c_int {
        // SAFETY: the index is valid.
        unsafe { vm::kind(self.stack.l, self.index) }
    }

    /// Whether its type is among [`kinds`].
    #[inline]
    pub(crate) fn is(self, kinds: u16) -> bool {
        1_u16.wrapping_shl(self.lua_type().cast_unsigned()) & kinds != 0
    }

    #[inline]
    pub(crate) fn is_nil(self) -> bool {
        self.lua_type() == ffi::LUA_TNIL
    }

    /// A boolean, with nil as false.
    #[inline]
    pub(crate) fn boolean(self) -> Option<bool> {
        // SAFETY: the index is valid.
        self.is(kinds::BOOLEAN | kinds::NIL).then(|| unsafe { vm::truth(self.stack.l, self.index) })
    }

    /// A number, boxed or not, or a numeric string.
    #[inline]
    pub(crate) fn number(self) -> Option<f64> {
        // SAFETY: the index is valid.
        unsafe { vm::number(self.stack.l, self.index) }.or_else(|| self.boxed_number().map(BoxedNumber::nearest_float))
    }

    #[cfg(not(feature = "luajit"))]
    #[inline]
    #[expect(clippy::unused_self, reason = "only LuaJIT has any")]
    pub(crate) fn boxed_number(self) -> Option<BoxedNumber> {
        None
    }

    /// The integer that most numbers convert to. Where this gives none, [`Slot::number`] still may.
    #[inline]
    pub(crate) fn quick_integer(self) -> Option<i64> {
        // SAFETY: the index is valid.
        unsafe { vm::integer(self.stack.l, self.index) }
    }

    /// Whether it is a float, on a VM where whole numbers need not be.
    #[inline]
    pub(crate) fn has_float_subtype(self) -> bool {
        // SAFETY: the index is valid.
        vm::HAS_INTEGERS && self.is(kinds::NUMBER) && unsafe { ffi::lua_isinteger(self.stack.l, self.index) } == 0
    }

    /// A string, with no coercion.
    #[inline]
    pub(crate) fn string(self) -> Option<&'a [u8]> {
        // SAFETY: the index is valid, and the slot keeps the string.
        unsafe { vm::string(self.stack.l, self.index) }
    }

    /// A string, or a number as Lua would print it, which then stays on the stack.
    #[inline]
    pub(crate) fn text(self) -> Outcome<&'a [u8]> {
        self.string().map_or_else(|| self.number_as_text(), Ok)
    }

    #[cold]
    fn number_as_text(self) -> Outcome<&'a [u8]> {
        self.stack.reserve(1)?;
        match self.boxed_number() {
            Some(BoxedNumber::Integer(integer)) => self.stack.push_bytes(integer.to_string().as_bytes())?,
            Some(BoxedNumber::Float(float)) => self.stack.push_number(float),
            None if self.is(kinds::NUMBER) => self.push_copy(),
            None => return Err(self.mismatch("string")),
        }
        // SAFETY: the closure converts the copy in place.
        unsafe { self.stack.protect(1, 1, || _ = ffi::lua_tolstring(self.stack.l, -1, std::ptr::null_mut())) }?;
        Ok(self.stack.last().string().unwrap_or_default())
    }

    #[inline]
    pub(crate) fn push_copy(self) {
        // SAFETY: the index is valid and there is room.
        unsafe { vm::push_copy(self.stack.l, self.index) };
    }

    /// Our userdata, of any class, dead or alive.
    #[inline]
    pub(crate) fn instance(self) -> Option<Instance<'a>> {
        // SAFETY: the index is valid and there is room; the slot keeps the userdata.
        unsafe { userdata::identify(self.stack.l, self.stack.state, self.index) }
    }

    /// The object that this is or stands in for, and the slot that holds that object.
    #[inline]
    pub(crate) fn object(self) -> Outcome<Option<(Instance<'a>, Self)>> {
        self.instance().map_or_else(|| self.stood_in_for(), |instance| Ok(Some((instance, self))))
    }

    /// The object under a table's `.c_instance` key, which then stays on the stack.
    #[cold]
    fn stood_in_for(self) -> Outcome<Option<(Instance<'a>, Self)>> {
        if !self.is(kinds::TABLE) {
            return Ok(None);
        }
        let object = self.fields(&[userdata::STAND_IN_KEY])?;
        let instance = object.instance();
        if instance.is_none() {
            self.stack.truncate(object.index - 1);
        }
        Ok(instance.map(|instance| (instance, object)))
    }

    /// Pushes what ordinary reads of `keys` give, and returns the first.
    pub(crate) fn fields(self, keys: &[&CStr]) -> Outcome<Self> {
        let (stack, l) = (self.stack, self.stack.l);
        stack.reserve(keys.len())?;
        let first = stack.top() + 1;
        self.push_copy();
        // SAFETY: the closure makes its own room and owns nothing. The table stays below the values.
        unsafe {
            let read = || {
                let table = ffi::lua_gettop(l);
                for key in keys {
                    if keys.len() > 8 {
                        ffi::luaL_checkstack(l, 1, std::ptr::null());
                    }
                    ffi::lua_getfield(l, table, key.as_ptr());
                }
            };
            if vm::has_metatable(l, self.index) {
                stack.protect_scripts(1, ffi::LUA_MULTRET, read)
            } else {
                stack.protect(1, ffi::LUA_MULTRET, read)
            }?;
        }
        Ok(Self { stack, index: first + 1 })
    }

    /// The class of a class table.
    #[inline]
    pub(crate) fn class_table(self) -> Option<&'static TypeInfo> {
        // SAFETY: the index is valid.
        self.stack.state.metatables.get(unsafe { vm::address(self.stack.l, self.index) })
    }

    /// What `tolua.type` gives.
    #[cold]
    pub(crate) fn type_name(self) -> Cow<'static, str> {
        if let Some(instance) = self.instance() {
            return if instance.head.has(Flags::CONST) && !instance.is_container() {
                format!("const {}", instance.info.name).into()
            } else {
                instance.info.name.into()
            };
        }
        if self.is_snapshot() {
            return "table".into();
        }
        if let Some(name) = self.foreign_type_name() {
            return name.into();
        }
        let l = self.stack.l;
        // SAFETY: the index is valid, there is room, and a raw read does not raise.
        unsafe {
            if self.is(kinds::TABLE) {
                self.push_copy();
                ffi::lua_rawget(l, ffi::LUA_REGISTRYINDEX);
                let registered = self.stack.last().string().map(String::from_utf8_lossy);
                let name = registered.map(|name| format!("class {name}"));
                ffi::lua_pop(l, 1);
                if let Some(name) = name {
                    return name.into();
                }
            }
            CStr::from_ptr(ffi::lua_typename(l, self.lua_type())).to_string_lossy()
        }
    }

    /// How a message names this as a key. A script's text is quoted and escaped, and cut short.
    #[cold]
    pub(crate) fn describe_key(self) -> String {
        match (self.string(), self.number()) {
            (Some(text), _) => format!("'{}'", String::from_utf8_lossy(&text[..text.len().min(80)]).escape_debug()),
            (None, Some(number)) if number.fract() != 0.0 => number.to_string(),
            (None, Some(number)) => self.quick_integer().map_or_else(|| number.to_string(), |whole| whole.to_string()),
            (None, None) => format!("of type '{}'", self.type_name()),
        }
    }

    #[cold]
    pub(crate) fn mismatch(self, want: impl Display) -> Fault {
        Fault::mismatch(self.type_name(), want)
    }

    /// Refuses a value whose type is acceptable.
    #[cold]
    pub(crate) fn invalid(self, reason: impl Display) -> Fault {
        self.mismatch(self.type_name()).because(reason)
    }
}
