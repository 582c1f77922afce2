//! Tracebacks as text, and showing one again after its frames have gone.
//!
//! An error that passes through Rust is raised anew once the script's inner frames have been unwound. Its value must
//! not change, and nothing says whether a `pcall` or the host will catch it. So the function that raises it is given a
//! name that spells out those frames, which any traceback then prints.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use crate::raw::vm;

pub(super) const HEADER: &str = "\nstack traceback:";
/// Begins each frame.
const FRAME: &str = "\n\t";
/// Marks the lines that raising again adds.
const RETHROW: &str = "tolua.rethrow";
/// How many inner frames are kept, the innermost first.
const MAX_FRAMES: usize = 40;

/// The message, and the frames that follow the header.
pub(super) fn split(report: &str) -> Option<(&str, &str)> {
    report.rsplit_once(HEADER)
}

pub(super) fn frames(report: &str) -> &str {
    split(report).map_or("", |(_, frames)| frames)
}

pub(super) fn join(message: &str, frames: &str) -> String {
    format!("{message}{HEADER}{frames}")
}

/// A function that is still to be made, which throws its argument and has the lost frames for its name.
pub(super) struct Rethrower {
    /// The name on Luau, where a C function has one. Elsewhere only the calling code names it, so this is that code.
    text: String,
}

impl Rethrower {
    /// For those of `frames` that the `present` traceback lacks, if there are any.
    pub(super) fn new(frames: &str, present: &str) -> Option<Self> {
        let mut lost: Vec<_> = frames.split(FRAME).skip(1).map(str::trim_end).collect();
        for frame in present.rsplit(FRAME) {
            if lost.pop_if(|last| *last == frame).is_none() {
                break;
            }
        }
        let lost = lost.into_iter().filter(|frame| !frame.contains(RETHROW)).take(MAX_FRAMES);
        let lines: String = lost.flat_map(|frame| [FRAME, frame]).collect();
        // A traceback quotes the name, so the first and the last line each take one quote.
        let name = (!lines.is_empty()).then(|| format!("{RETHROW}'{lines}{FRAME}[C]: in function '{RETHROW}"))?;
        if cfg!(feature = "luau") {
            return Some(Self { text: name });
        }
        let key = name.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r");
        Some(Self { text: format!(r#"local throw, value = ... local t = {{ ["{key}"] = throw }} t["{key}"](value)"#) })
    }

    /// Pushes the function, and the arguments that come before the value.
    ///
    /// # Safety
    /// May raise. Needs room for two values.
    pub(super) unsafe fn push(&self, l: *mut lua_State) {
        #[cfg(feature = "luau")]
        // SAFETY: the caller's promise. The name ends in a NUL as any Lua string does, and the closure keeps it.
        unsafe {
            vm::push_bytes(l, self.text.as_bytes());
            ffi::lua_pushcclosured(l, throw, ffi::lua_tostring(l, -1), 1);
        }
        #[cfg(not(feature = "luau"))]
        // SAFETY: the caller's promise, and the text is readable.
        unsafe {
            let (code, length) = (self.text.as_ptr().cast(), self.text.len());
            if ffi::luaL_loadbuffer(l, code, length, c"=tolua.rethrow".as_ptr()) != ffi::LUA_OK {
                ffi::lua_error(l);
            }
            ffi::lua_pushcfunction(l, throw);
        }
    }
}

unsafe extern "C-unwind" fn throw(l: *mut lua_State) -> c_int {
    // SAFETY: a C function may raise, and this one owns nothing.
    unsafe {
        ffi::lua_settop(l, 1);
        ffi::lua_error(l)
    }
}

/// Pushes the traceback from the caller of the running function down, without a line break in front.
///
/// # Safety
/// May raise. Needs the room that a C function is given.
pub(super) unsafe fn push_callers(l: *mut lua_State) {
    // SAFETY: the caller's promise.
    unsafe { ffi::luaL_traceback(l, l, std::ptr::null(), 1) };
}

/// The string at `index` as text.
///
/// # Safety
/// The index is valid.
pub(super) unsafe fn text_at(l: *mut lua_State, index: c_int) -> String {
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { vm::string(l, index) }.unwrap_or_default()).into_owned()
}
