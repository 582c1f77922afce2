//! Tables whose entries are behind a metatable. They are read through it or refused, but never taken for empty.

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};

use crate::descriptor::Type;
use crate::raw::{Instance, LENGTH_KEY, Outcome, Slot, TableSlot, too_many};

/// The metamethods that list a table's entries.
const PAIRS: &[&CStr] = if cfg!(feature = "luau") { &[c"__iter", c"__pairs"] } else { &[c"__pairs"] };

/// A longer chain of `__index` tables is taken to be circular.
const MAX_LINKS: usize = 100;

/// What a table is to be read as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wanted {
    List,
    Map { of_functions: bool },
    Struct,
}

impl Wanted {
    pub(crate) const fn map_of(values: &Type) -> Self {
        match values {
            Type::Optional(inner) => Self::map_of(inner),
            Type::Mlua(name) => Self::Map { of_functions: matches!(name.as_bytes(), b"any" | b"function") },
            other => Self::Map { of_functions: matches!(other, Type::Callback(..)) },
        }
    }
}

/// Where a table's entries come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Itself,
    Pairs,
    Length,
}

enum Refusal {
    Because(&'static str),
    TooLong,
}

const UNLISTED: Refusal = Refusal::Because("its entries are behind a metatable that has no __pairs to list them");

impl<'a> Slot<'a> {
    /// The table that holds this one's entries: itself, or a copy of what a view or a proxy shows.
    #[inline]
    pub(crate) fn entries(self, wanted: Wanted, name: &dyn std::fmt::Display) -> Outcome<TableSlot<'a>> {
        let table = self.table(name)?;
        if table.has_metatable() { table.0.read_through(wanted) } else { Ok(table) }
    }

    #[cold]
    fn read_through(self, wanted: Wanted) -> Outcome<TableSlot<'a>> {
        let (stack, l, limit, mut outcome) = (self.stack, self.stack.l, self.stack.values_left(), Ok(()));
        stack.reserve(1)?;
        self.push_copy();
        // SAFETY: the closure owns nothing, and is given the table. It leaves that or its copy on top.
        unsafe {
            stack.protect_scripts(1, 1, || {
                let table = ffi::lua_gettop(l);
                outcome = match source(l, table, wanted) {
                    Source::Pairs => copy_pairs(l, table, limit),
                    Source::Length => copy_items(l, table, limit),
                    Source::Itself => check_nothing_is_hidden(l, table, wanted).map(|()| ffi::lua_settop(l, table)),
                };
                ffi::lua_insert(l, table);
                ffi::lua_settop(l, table);
            })?;
        }
        match outcome {
            Ok(()) => Ok(TableSlot(Self { stack, index: stack.top() })),
            Err(Refusal::Because(reason)) => Err(self.invalid(reason)),
            Err(Refusal::TooLong) => Err(too_many()),
        }
    }

    /// Whether this table is empty and has a `__newindex`, which then sees every write.
    pub(super) fn forwards_writes(self) -> Outcome<bool> {
        let (l, mut forwards) = (self.stack.l, false);
        if TableSlot(self).has_metatable() {
            self.push_copy();
            // SAFETY: the closure owns nothing, and is given the table.
            unsafe {
                self.stack.protect(1, 0, || {
                    let table = ffi::lua_gettop(l);
                    forwards = is_empty(l, table) && push_event(l, table, &[c"__newindex"]);
                })?;
            }
        }
        Ok(forwards)
    }

    /// For a `&mut` parameter, refuses what could not be given the changes: a proxy, or an enum's bare name.
    #[inline]
    pub(super) fn check_writable(self, ty: &Type) -> Outcome<()> {
        if self.is_const_table() {
            return Err(self.invalid("the function changes it, but it is a const table"));
        }
        if self.instance().is_some_and(Instance::is_container) || !self.table(ty)?.has_metatable() {
            return Ok(());
        }
        let wanted = match ty {
            Type::Map(_, values) => Wanted::map_of(values),
            Type::Record(_) => Wanted::Struct,
            _ => Wanted::List,
        };
        let (l, mut found) = (self.stack.l, Source::Itself);
        self.push_copy();
        // SAFETY: the closure owns nothing, and is given the table.
        unsafe { self.stack.protect_scripts(1, 0, || found = source(l, ffi::lua_gettop(l), wanted)) }?;
        if found == Source::Itself {
            return Ok(());
        }
        Err(self.invalid("the function changes it, so it must be a plain table, not a proxy"))
    }
}

/// Pushes the first of these metamethods that the table has.
///
/// # Safety
/// This and the functions below may raise. `table` is the positive index of a table, and there is room for ten values.
unsafe fn push_event(l: *mut lua_State, table: c_int, events: &[&CStr]) -> bool {
    // SAFETY: the index is valid and there is room.
    events.iter().any(|event| unsafe { ffi::luaL_getmetafield(l, table, event.as_ptr()) } != ffi::LUA_TNIL)
}

/// # Safety
/// See [`push_event`].
unsafe fn source(l: *mut lua_State, table: c_int, wanted: Wanted) -> Source {
    // SAFETY: the index is valid, and what is pushed is popped.
    let has = |events| unsafe { push_event(l, table, events).then(|| ffi::lua_pop(l, 1)).is_some() };
    match wanted {
        Wanted::Struct if has(&[c"__index"]) => Source::Itself,
        _ if has(PAIRS) => Source::Pairs,
        Wanted::List if has(&[c"__len"]) => Source::Length,
        _ => Source::Itself,
    }
}

/// Pushes a table of what the table's own iterator gives.
///
/// # Safety
/// See [`push_event`]. The table is on top.
unsafe fn copy_pairs(l: *mut lua_State, table: c_int, limit: usize) -> Result<(), Refusal> {
    let (iterator, control, copy, key, value) = (table + 1, table + 3, table + 4, table + 5, table + 6);
    // SAFETY: each index is that of the value that it is named after. Room is made again after a call with any number
    // of results, by dropping all but two.
    unsafe {
        push_event(l, table, PAIRS);
        ffi::lua_pushvalue(l, table);
        ffi::lua_call(l, 1, 3);
        ffi::lua_newtable(l);
        for _ in 0..=limit {
            (iterator..=control).for_each(|index| ffi::lua_pushvalue(l, index));
            ffi::lua_call(l, 2, ffi::LUA_MULTRET);
            let has_value = ffi::lua_gettop(l) >= value;
            ffi::lua_settop(l, value);
            if ffi::lua_isnil(l, key) != 0 {
                ffi::lua_settop(l, copy);
                return Ok(());
            }
            ffi::lua_pushvalue(l, key);
            ffi::lua_replace(l, control);
            if !has_value || holds_key(l, copy, key) {
                return Err(Refusal::Because("its iterator must give each key once, with a value"));
            }
            ffi::lua_rawset(l, copy);
        }
    }
    Err(Refusal::TooLong)
}

/// Pushes a list of what ordinary reads give, up to the table's `__len`.
///
/// # Safety
/// See [`push_event`].
#[allow(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "the limit fits a C int")]
unsafe fn copy_items(l: *mut lua_State, table: c_int, limit: usize) -> Result<(), Refusal> {
    // SAFETY: the copy stays on top between the steps.
    unsafe {
        let length = own_length(l, table)?.unwrap_or(0);
        if length > limit {
            return Err(Refusal::TooLong);
        }
        if length == 0 && inherits(l, table, Wanted::List, true) == Some(true) {
            return Err(UNLISTED);
        }
        ffi::lua_newtable(l);
        for index in 1..=length as ffi::lua_Integer {
            ffi::lua_geti(l, table, index);
            ffi::lua_rawseti(l, -2, index);
        }
        if length > 0 && is_empty(l, ffi::lua_gettop(l)) {
            return Err(Refusal::Because("it has a length, but no elements"));
        }
        ffi::lua_pushinteger(l, length as ffi::lua_Integer);
        ffi::lua_setfield(l, -2, LENGTH_KEY.as_ptr());
    }
    Ok(())
}

/// What the table's `__len` gives, if it has one. Before Lua 5.2, `#` would not ask it.
///
/// # Safety
/// See [`push_event`].
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
unsafe fn own_length(l: *mut lua_State, table: c_int) -> Result<Option<usize>, Refusal> {
    // SAFETY: the result is read only if there is one.
    let length = unsafe {
        if ffi::luaL_callmeta(l, table, c"__len".as_ptr()) == 0 {
            return Ok(None);
        }
        let length = (ffi::lua_type(l, -1) == ffi::LUA_TNUMBER).then(|| ffi::lua_tonumber(l, -1));
        ffi::lua_pop(l, 1);
        length
    };
    let whole = length.filter(|length| *length >= 0.0 && length.fract() == 0.0);
    whole.map(|length| Some(length as usize)).ok_or(Refusal::Because("its __len gives no length"))
}

/// Refuses a table that shows scripts entries which are not in it.
///
/// # Safety
/// See [`push_event`].
unsafe fn check_nothing_is_hidden(l: *mut lua_State, table: c_int, wanted: Wanted) -> Result<(), Refusal> {
    // A struct's keys are known, so ordinary reads find them.
    if wanted == Wanted::Struct {
        return Ok(());
    }
    // SAFETY: each of these asks for what this function does.
    let hides = unsafe {
        let is_empty = is_empty(l, table);
        // Beside entries of the table's own, a function supplies defaults or refuses unknown keys.
        inherits(l, table, wanted, is_empty).unwrap_or(is_empty)
            || (is_empty && own_length(l, table)?.is_some_and(|length| length > 0))
    };
    if hides { Err(UNLISTED) } else { Ok(()) }
}

/// Whether the chain of `__index` tables adds entries, rather than being the table's class. None if it ends in something
/// that cannot be looked into.
///
/// # Safety
/// See [`push_event`].
unsafe fn inherits(l: *mut lua_State, table: c_int, wanted: Wanted, is_empty: bool) -> Option<bool> {
    // SAFETY: the latest link is on top at each step, and is looked into only if it is a table.
    unsafe {
        ffi::lua_pushvalue(l, table);
        let (link, mut answer) = (ffi::lua_gettop(l), None);
        for _ in 0..MAX_LINKS {
            if !push_event(l, link, &[c"__index"]) {
                answer = Some(false);
                break;
            }
            ffi::lua_replace(l, link);
            if ffi::lua_type(l, link) != ffi::LUA_TTABLE {
                break;
            }
            if Additions::of(l, link, table).are_entries(wanted, is_empty) {
                answer = Some(true);
                break;
            }
        }
        ffi::lua_pop(l, 1);
        answer
    }
}

/// The sorts of keys that a table gets from one `__index` table. Names that start with `_` are the class's own business.
#[derive(Default)]
struct Additions {
    methods: bool,
    named_values: bool,
    other_keys: bool,
}

impl Additions {
    /// # Safety
    /// See [`push_event`], for both tables.
    unsafe fn of(l: *mut lua_State, link: c_int, table: c_int) -> Self {
        let mut found = Self::default();
        // SAFETY: nothing changes the link during the walk. A string ends in a NUL even when it is empty.
        unsafe {
            let key = ffi::lua_gettop(l) + 1;
            ffi::lua_pushnil(l);
            while ffi::lua_next(l, link) != 0 {
                let is_name = ffi::lua_type(l, key) == ffi::LUA_TSTRING;
                let is_private = is_name && ffi::lua_tostring(l, key).cast::<u8>().read() == b'_';
                if !is_private && !holds_key(l, table, key) {
                    match (is_name, ffi::lua_type(l, -1)) {
                        (true, ffi::LUA_TFUNCTION) => found.methods = true,
                        (true, _) => found.named_values = true,
                        (false, _) => found.other_keys = true,
                    }
                }
                ffi::lua_pop(l, 1);
            }
        }
        found
    }

    /// Names beside methods are a class's constants, unless nothing else could be the map's entries.
    fn are_entries(&self, wanted: Wanted, is_empty: bool) -> bool {
        self.other_keys
            || match wanted {
                _ if !self.methods => self.named_values,
                Wanted::Map { of_functions } => is_empty && (self.named_values || of_functions),
                Wanted::List | Wanted::Struct => false,
            }
    }
}

/// # Safety
/// See [`push_event`]. `key` is a positive index too.
unsafe fn holds_key(l: *mut lua_State, table: c_int, key: c_int) -> bool {
    // SAFETY: both indices are valid, and what is pushed is popped.
    unsafe {
        ffi::lua_pushvalue(l, key);
        let holds = ffi::lua_rawget(l, table) != ffi::LUA_TNIL;
        ffi::lua_pop(l, 1);
        holds
    }
}

/// # Safety
/// See [`push_event`].
unsafe fn is_empty(l: *mut lua_State, table: c_int) -> bool {
    // SAFETY: `next` pushes a pair only if there is one.
    unsafe {
        ffi::lua_pushnil(l);
        (ffi::lua_next(l, table) != 0).then(|| ffi::lua_pop(l, 2)).is_none()
    }
}
