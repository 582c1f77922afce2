//! Tells our values from those of another binder in the same state. Both kinds have their names in the registry.

use mlua::ffi;

use super::call::Call;
use super::fault::Results;
use super::slot::{Slot, kinds};
use super::tolua_table::without_const;
use crate::descriptor::{Entry, Role};

pub(crate) static NEIGHBOUR_TESTS: [Entry; 2] = [
    Entry::builtin("is_ours", Role::Call, None, is_ours),
    Entry::builtin("is_foreign_kind", Role::Call, None, is_foreign_kind),
];

/// Takes a value, whether a table that stands in for an object counts, and a type name. Either may be ours.
fn is_ours(call: &Call<'_>) -> Results {
    call.stack.truncate(3);
    let (value, deeply, name) = (call.slot(1), call.slot(2).boolean() == Some(true), call.slot(3));
    let ours = value.instance().is_some()
        || value.class_table().is_some()
        || name.registered().class_table().is_some()
        || (deeply && value.object()?.is_some());
    call.stack.push_bool(ours);
    Ok(1)
}

/// Takes an object or a class of a C++ tolua++, and a type name.
fn is_foreign_kind(call: &Call<'_>) -> Results {
    call.stack.truncate(2);
    call.stack.reserve(8)?;
    let (value, name) = (call.slot(1), call.slot(2));
    let class = value.userdata_metatable().unwrap_or(value);
    let wanted = name.string().map(without_const);
    let mut is_kind = false;
    if let Some(own) = class.registered().string().filter(|_| class.is(kinds::TABLE)).map(without_const) {
        // tolua++ lists every ancestor of a class, and of its const twin, as "const NAME".
        call.stack.push_bytes(b"tolua_super")?;
        let ancestors = call.stack.last().registered().raw_entry(class);
        call.stack.push_bytes(&[b"const ", wanted.unwrap_or_default()].concat())?;
        is_kind = Some(own) == wanted || !ancestors.raw_entry(call.stack.last()).is_nil();
    }
    call.stack.push_bool(is_kind);
    Ok(1)
}

impl Slot<'_> {
    /// The type name of another binder's object.
    #[cold]
    pub(super) fn foreign_type_name(self) -> Option<String> {
        let top = self.stack.top();
        self.stack.reserve(2).ok()?;
        let class = self.userdata_metatable().filter(|class| class.class_table().is_none());
        let name = class.and_then(|class| class.registered().string()).map(|name| String::from_utf8_lossy(name).into());
        self.stack.truncate(top);
        name
    }

    /// Pushes the metatable, if this is a userdata that has one.
    fn userdata_metatable(self) -> Option<Self> {
        // SAFETY: the index is valid and there is room.
        let pushed = self.is(kinds::USERDATA) && unsafe { ffi::lua_getmetatable(self.stack.l, self.index) } != 0;
        pushed.then(|| self.stack.last())
    }

    /// Pushes what the registry has under this key.
    fn registered(self) -> Self {
        self.push_copy();
        // SAFETY: the key is on top, and a raw read does not raise.
        unsafe { ffi::lua_rawget(self.stack.l, ffi::LUA_REGISTRYINDEX) };
        self.stack.last()
    }

    /// Pushes this table's entry, or nil if this is no table.
    pub(crate) fn raw_entry(self, key: Self) -> Self {
        if self.is(kinds::TABLE) {
            key.push_copy();
            // SAFETY: this is a table, the key is on top, and a raw read does not raise.
            unsafe { ffi::lua_rawget(self.stack.l, self.index) };
        } else {
            self.stack.push_nil();
        }
        self.stack.last()
    }
}
