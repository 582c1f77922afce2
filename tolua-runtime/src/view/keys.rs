//! The site of a keyed element. Lua values that convert to one Rust key must lead to one view.

use std::ptr::NonNull;

use mlua::ffi;

use super::identity::Site;
use super::{Key, Object, Step, ViewSlot, memo};
use crate::convert::Read;
use crate::descriptor::{Keyed, MapKeys, Passing, Storage, Type};
use crate::raw::{Outcome, Slot, Stack, vm};

impl Stack<'_> {
    /// The key is one that the container accepts, and `element` is the type of its value.
    pub(super) fn key_site<'a>(
        &'a self,
        container: ViewSlot<'a>,
        keyed: &Keyed,
        key: Slot<'a>,
        element: &Storage,
    ) -> Outcome<Site<'a>> {
        let keys = keyed.map_keys();
        let site = |key, name, kept| Site {
            owner: Some(container.object()),
            step: Step::Key(key),
            name,
            kept,
            index_base: container.view.index_base,
            is_place: matches!(container.view.storage.ty, Type::Record(_)) && element.is_place(),
        };
        let key_type = match (keys, container.view.storage.ty) {
            (Some(keys), _) => keys.storage.ty,
            (None, Type::Record(_)) => Type::String,
            (None, _) => Type::Integer,
        };
        // Only the conversion knows LuaJIT's boxed integers.
        let is_numbered = matches!(key_type, Type::Integer | Type::Enum(_));
        let exact = |integer: &i64| vm::HAS_INTEGERS || integer.unsigned_abs() <= 1 << 53;
        let integer = is_numbered.then(|| key.quick_integer().or_else(|| i64::read(key).ok())).flatten().filter(exact);
        match (key_type, integer) {
            (Type::String, _) => {
                let text = NonNull::from(key.text()?);
                Ok(site(Key::Text(text), if key.string().is_some() { key } else { self.last() }, None))
            }
            (_, Some(integer)) => self.push_integer(integer).map(|()| site(Key::Integer(integer), self.last(), None)),
            (Type::Boolean, _) => {
                let boolean = key.boolean() == Some(true);
                self.push_bool(boolean);
                Ok(site(Key::Boolean(boolean), self.last(), None))
            }
            _ => {
                let keys = keys.expect("only a map finds an element by any other key");
                let memo = self.push_memo(Some(keys.storage))?;
                memo::fill(self, memo.instance, Some((keys.storage.read)(key)?))?;
                let is_handle = matches!(key_type, Type::Class { passing: Passing::Const | Passing::Mutable, .. });
                if is_handle && let Some((_, object)) = key.object()? {
                    return Ok(site(Key::Owned(memo.held()), object, Some(memo.slot)));
                }
                let (numbers, name) = self.push_key_number(container, keys, key)?;
                [memo.slot, numbers.slot].into_iter().for_each(Slot::push_copy);
                self.gather(2).map(|()| site(Key::Owned(memo.held()), name, Some(self.last())))
            }
        }
    }

    /// Pushes a number that stands for a key which has no identity in Lua, such as a tuple. Also gives the memo that
    /// lists such numbers, which lasts while the view of any element keeps it.
    fn push_key_number<'a>(
        &'a self,
        map: ViewSlot<'a>,
        keys: &MapKeys,
        key: Slot<'_>,
    ) -> Outcome<(Object<'a>, Slot<'a>)> {
        self.reserve(0)?;
        let (l, key) = (self.l, (keys.storage.read)(key)?);
        map.slot.push_copy();
        let given = Object { slot: Slot { index: 1, ..map.slot }, ..map.object() };
        // SAFETY: the closure owns nothing, and is given the map at 1.
        unsafe {
            self.protect(1, 1, || {
                self.make_views(Some(given), true);
                ffi::lua_replace(l, 1);
            })?;
        }
        let views = self.last();
        // No view has this name, since the keys are no booleans.
        self.push_bool(false);
        // SAFETY: the key is on top, and a raw read does not raise.
        unsafe { ffi::lua_rawget(l, views.index) };
        // A weak table can still have a memo that awaits its finalizer.
        let known = self.last().instance().filter(|numbers| !numbers.is_released());
        let numbers = if let Some(instance) = known {
            Object { slot: self.last(), instance }
        } else {
            let numbers = self.push_memo(None)?;
            views.push_copy();
            self.push_bool(false);
            numbers.slot.push_copy();
            // SAFETY: the closure owns nothing, and is given the table, the key and the value.
            unsafe { self.protect(3, 0, || ffi::lua_rawset(l, -3)) }?;
            numbers
        };
        // The half sets it apart from the names of integer keys.
        let push_name = |number: u32| self.push_number(f64::from(number) + 0.5);
        let has_view = |number| {
            push_name(number);
            // SAFETY: as above.
            let found = unsafe { ffi::lua_rawget(l, views.index) } != ffi::LUA_TNIL;
            self.truncate(self.top() - 1);
            found
        };
        let unused = self.state.writes.next_serial();
        let number = memo::change(self, numbers.instance, |numbers, _| (keys.number)(numbers, key, unused, &has_view))?;
        push_name(number);
        Ok((numbers, self.last()))
    }
}
