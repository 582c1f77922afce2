//! `LuaJIT`'s boxed numbers, such as `1ULL` or `ffi.new("float")`. The C API can neither tell their type nor read them.

use mlua::ffi;

use crate::raw::slot::{BoxedNumber, Slot};

impl Slot<'_> {
    /// The number in a cdata. None too if there is no memory to find out.
    #[cold]
    pub(crate) fn boxed_number(self) -> Option<BoxedNumber> {
        if self.lua_type() != ffi::LUA_TCDATA {
            return None;
        }
        let top = self.stack.top();
        let number = self.stack.reserve(0).ok().and_then(|()| self.unbox());
        self.stack.truncate(top);
        number
    }

    /// Only `tostring` gives every digit of a 64-bit integer, and only `tonumber` the value of any other number.
    fn unbox(self) -> Option<BoxedNumber> {
        let (stack, l) = (self.stack, self.stack.l);
        self.push_copy();
        // SAFETY: the closure owns nothing, and is given the cdata.
        unsafe { stack.protect(1, ffi::LUA_MULTRET, || _ = ffi::luaL_callmeta(l, -1, c"__tostring".as_ptr())) }.ok()?;
        let text = str::from_utf8(stack.last().string()?).ok()?;
        if let Some(digits) = text.strip_suffix("LL") {
            return digits.trim_end_matches('U').parse().ok().map(BoxedNumber::Integer);
        }
        // A complex number prints as its two parts, and `tonumber` would drop one.
        if !text.starts_with("cdata<") {
            return None;
        }
        self.push_copy();
        // SAFETY: as above. Some frameworks replace `tonumber` with one that gives 0 for anything, which is not called.
        unsafe {
            stack.protect(1, 1, || {
                ffi::lua_getglobal(l, c"tonumber".as_ptr());
                if ffi::lua_iscfunction(l, -1) != 0 {
                    ffi::lua_insert(l, -2);
                    ffi::lua_call(l, 1, 1);
                }
            })
        }
        .ok()?;
        // SAFETY: the result is on top.
        unsafe { super::plain_number(l, stack.top()) }.map(BoxedNumber::Float)
    }
}
