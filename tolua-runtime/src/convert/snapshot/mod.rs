//! Snapshots: read-only copies of fields and properties that can have no view.
//!
//! Only the type's own `IntoLua` knows what table it becomes, and a reference cannot be made from a Lua value. A write
//! into such a table could not reach Rust: converting it back would reset whatever it leaves out. So the write raises.
//!
//! Luau can freeze a table. Elsewhere a userdata stands in for it, since no metamethod sees a write to an existing key.

#[cfg_attr(feature = "luau", path = "frozen.rs")]
mod stand_in;

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};
use mlua::{MaybeSend, MaybeSync, UserData};

use super::route::{ResultType, TheirUserData};
use crate::descriptor::{Storage, Type};
use crate::object::{Mode, Ownership};
use crate::raw::{Call, Instance, Outcome, Results, Slot, Stack, TableSlot, kinds};

/// The storage of a type whose fields and elements read as snapshots.
pub(super) const fn storage(plain: &Storage) -> Storage {
    Storage { is_snapshot: true, get_field, ..*plain }
}

fn get_field(call: &Call<'_>) -> Results {
    let (field, guard) = (call.entry.field.expect("this is a field's getter"), call.lock_field(Mode::Read)?);
    // SAFETY: the guard is on the field.
    unsafe { field.storage.show(guard.data, &call.stack) }.map(|()| 1)
}

impl Storage {
    /// Pushes what a script reads in a field or an element that has no view.
    ///
    /// # Safety
    /// `data` is a borrowed value of this type.
    #[inline]
    pub(crate) unsafe fn show(&self, data: NonNull<u8>, stack: &Stack<'_>) -> Outcome<()> {
        // SAFETY: the caller's promise.
        let copy = || unsafe { (self.copy)(data, stack) };
        if self.is_snapshot { stack.push_snapshot(copy, copy) } else { copy() }
    }
}

impl Stack<'_> {
    /// Pushes a value that is read-only at every depth.
    ///
    /// `push_twin` converts the Rust value again, or pushes nil if it cannot. What both conversions give is no copy, so
    /// a write to it takes effect, and it is left alone.
    pub(super) fn push_snapshot(
        &self,
        push: impl FnOnce() -> Outcome<()>,
        push_twin: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        self.close_tail();
        self.is_for_snapshot.set(true);
        let pushed = push();
        self.is_for_snapshot.set(false);
        let value = pushed.map(|()| self.last())?;
        if !value.is(kinds::TABLE) && value.instance().is_none() {
            return Ok(());
        }
        self.reserve(3)?;
        push_twin()?;
        let (twin, stand_ins) = (self.last(), self.push_empty_table()?);
        cover(value, twin, stand_ins)?.push_copy();
        // SAFETY: the value is below its replacement.
        unsafe { ffi::lua_replace(self.l, value.index) };
        self.truncate(value.index);
        Ok(())
    }
}

/// In a snapshot the new userdata stays borrowed for as long as it lives, so mlua refuses its setters and `&mut` methods.
#[diagnostic::do_not_recommend]
impl<T: UserData + MaybeSend + MaybeSync + 'static> ResultType<TheirUserData> for T {
    const TYPE: Type = Type::Mlua("any");

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        let lua = stack.state().lua()?;
        let userdata = lua.create_userdata(self)?;
        if stack.is_for_snapshot.get() {
            userdata.set_named_user_value("tolua_const", lua.create_any_userdata(userdata.borrow::<T>()?)?)?;
        }
        stack.push_mlua(userdata).map(|()| 1)
    }
}

/// What scripts get for `value`. `stand_ins` has that for each table that has been met.
fn cover<'a>(value: Slot<'a>, twin: Slot<'a>, stand_ins: Slot<'a>) -> Outcome<Slot<'a>> {
    let stack = value.stack;
    // SAFETY: both indices are valid.
    if !value.is(kinds::TABLE | kinds::USERDATA) || unsafe { ffi::lua_rawequal(stack.l, value.index, twin.index) } != 0
    {
        return Ok(value);
    }
    if !value.is(kinds::TABLE) {
        // With no twin to tell by, an object may be one that Rust shares.
        let is_copy =
            |it: Instance<'_>| it.view().is_none() && (it.info.ownership == Ownership::Value || !twin.is_nil());
        if value.instance().is_some_and(is_copy) {
            value.push_copy();
            stack.last().make_const()?;
        }
        return Ok(value);
    }
    let known = stand_ins.raw_entry(value);
    if !known.is_nil() {
        return Ok(known);
    }
    if value.forwards_writes()? {
        return Ok(value);
    }
    let stand_in = stand_in::push(value, stand_ins)?;
    stand_ins.raw_set(value, stand_in)?;
    stack.nested(|| {
        TableSlot(value)
            .each_pair(|key, item| stand_in::fill(stand_in, key, cover(item, twin.raw_entry(key), stand_ins)?))
    })?;
    stand_in::seal(stand_in);
    Ok(stand_in)
}

/// Pushes the stand-ins' metatable, which `fill` completes the first time.
///
/// # Safety
/// May raise. There is room for four values.
unsafe fn push_metatable(l: *mut lua_State, fill: unsafe fn(*mut lua_State)) {
    let key = c"tolua_snapshot".as_ptr();
    // SAFETY: `fill` is given the new table on top, and leaves it there.
    unsafe {
        if ffi::lua_getfield(l, ffi::LUA_REGISTRYINDEX, key) != ffi::LUA_TTABLE {
            ffi::lua_pop(l, 1);
            ffi::lua_newtable(l);
            fill(l);
            ffi::lua_pushvalue(l, -1);
            ffi::lua_setfield(l, ffi::LUA_REGISTRYINDEX, key);
        }
    }
}

impl Slot<'_> {
    /// Pushes the table that this stands in for, if it is a snapshot's userdata.
    #[inline]
    pub(crate) fn snapshot_table(self) -> Option<Self> {
        stand_in::push_table(self)
    }

    #[inline]
    pub(crate) fn is_snapshot(self) -> bool {
        self.snapshot_table().inspect(|table| self.stack.truncate(table.index - 1)).is_some()
    }

    /// Whether it is a snapshot, or any other table that Luau has frozen.
    pub(super) fn is_const_table(self) -> bool {
        stand_in::is_const(self)
    }

    /// Whether it is a userdata that is accepted as a table: a container's view, or a snapshot.
    pub(crate) fn shows_table(self) -> bool {
        self.instance().map_or_else(|| self.is_snapshot(), Instance::is_container)
    }

    /// A copy with plain tables in place of such userdata, at every depth. None if there are none.
    pub(super) fn with_plain_tables(self) -> Outcome<Option<Self>> {
        let stack = self.stack;
        if !self.is(kinds::TABLE) {
            return self.shows_table().then(|| self.table(&"table").map(|table| table.0)).transpose();
        }
        let (copy, mut differs) = (stack.push_empty_table()?, false);
        // SAFETY: both are tables, and there is room.
        unsafe {
            if ffi::lua_getmetatable(stack.l, self.index) != 0 {
                ffi::lua_setmetatable(stack.l, copy.index);
            }
        }
        stack.nested(|| {
            TableSlot(self).each_pair(|key, item| {
                let plain = item.with_plain_tables()?;
                differs |= plain.is_some();
                copy.raw_set(key, plain.unwrap_or(item))
            })
        })?;
        Ok(differs.then_some(copy))
    }
}
