//! Plain tables, read and built without raising and within limits.

use std::ffi::{CStr, c_int};
use std::fmt::Display;

use mlua::ffi;

use super::fault::{Fault, Outcome};
use super::slot::{Slot, kinds};
use super::stack::Stack;
use super::vm;
use crate::descriptor::{Kind, Shape, Type};
use crate::object::Mode;

/// Tables nest this deep, in either direction; a cyclic one gets here at once.
const MAX_NESTING: u8 = 100;
/// One call reads this many values from tables. A few entries can give a table a huge length, or a huge expansion.
const MAX_VALUES: u32 = 1 << 24;
/// Holds the length of a list that ends in nil, as in `table.pack`.
pub(crate) const LENGTH_KEY: &CStr = c"n";
/// How many pairs one protected call fetches.
const BATCH: c_int = 64;

impl Stack<'_> {
    /// Runs `work` one level further into a table.
    #[inline]
    pub(crate) fn nested<R>(&self, work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
        let nesting = self.nesting.get();
        if nesting == MAX_NESTING {
            return Err(Fault::failed(format_args!("tables nest at most {MAX_NESTING} deep; is this one cyclic?")));
        }
        if nesting > 0 {
            self.reserve(0)?;
        }
        self.nesting.set(nesting + 1);
        let outcome = work();
        self.nesting.set(nesting);
        outcome
    }

    /// Counts values that are about to be read.
    #[inline]
    pub(crate) fn spend(&self, values: usize) -> Outcome<()> {
        let total = self.converted.get().saturating_add(u32::try_from(values).unwrap_or(u32::MAX));
        self.converted.set(total);
        if total <= MAX_VALUES { Ok(()) } else { Err(too_many()) }
    }

    /// How many more values this call may read.
    pub(crate) fn values_left(&self) -> usize {
        MAX_VALUES.saturating_sub(self.converted.get()) as usize
    }

    pub(crate) fn push_empty_table(&self) -> Outcome<Slot<'_>> {
        self.push_table((0, 0), false, || Ok(())).map(|()| self.last())
    }

    /// Pushes a table of the given sizes, which `fill` fills and leaves on top.
    ///
    /// If `borrowing`, one protected call covers it all. `fill` must then keep what it owns, and what may panic,
    /// inside [`Stack::carefully`].
    #[inline]
    fn push_table(
        &self,
        (listed, keyed): (usize, usize),
        borrowing: bool,
        mut fill: impl FnMut() -> Outcome<()>,
    ) -> Outcome<()> {
        let size = |count: usize| c_int::try_from(count).map_err(|_| too_many());
        let (listed, keyed) = (size(listed)?, size(keyed)?);
        self.close_tail();
        // SAFETY: the closure only allocates.
        let mut build =
            || unsafe { self.protect(0, 1, || ffi::lua_createtable(self.l, listed, keyed)) }.and_then(|()| fill());
        self.nested(|| {
            if !borrowing {
                return build();
            }
            let mut outcome = Ok(());
            // SAFETY: the caller's promise. The table is the first value pushed.
            unsafe { self.protect(0, 1, || outcome = build()) }?;
            outcome
        })
    }

    #[inline]
    fn list<I: ExactSizeIterator>(
        &self,
        mut items: I,
        borrowing: bool,
        push: impl Fn(I::Item, &Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.push_table((items.len(), 0), borrowing, || {
            (1..).zip(&mut items).try_for_each(|(index, item)| {
                push(item, self)?;
                // SAFETY: the table is under the value.
                unsafe { self.protect(2, 1, || ffi::lua_rawseti(self.l, -2, index)) }
            })
        })
    }

    #[inline]
    fn map<I: ExactSizeIterator>(
        &self,
        mut pairs: I,
        borrowing: bool,
        push: impl Fn(I::Item, &Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.push_table((0, pairs.len()), borrowing, || {
            pairs.try_for_each(|pair| {
                push(pair, self)?;
                // SAFETY: the table is under the key and the value.
                unsafe { self.protect(3, 1, || ffi::lua_rawset(self.l, -3)) }
            })
        })
    }

    /// Pushes a list of things that own nothing. `push` keeps to the rule of `Push::push_ref`.
    #[inline]
    pub(crate) fn push_list<I: ExactSizeIterator<Item: Copy>>(
        &self,
        items: I,
        push: impl Fn(I::Item, &Self) -> Outcome<()> + Copy,
    ) -> Outcome<()> {
        self.list(items, true, push)
    }

    /// The same for a table of pairs; `push` pushes a key and a value.
    #[inline]
    pub(crate) fn push_map<I: ExactSizeIterator<Item: Copy>>(
        &self,
        pairs: I,
        push: impl Fn(I::Item, &Self) -> Outcome<()> + Copy,
    ) -> Outcome<()> {
        self.map(pairs, true, push)
    }

    /// Pushes a list of owned things, protecting each step.
    pub(crate) fn push_moved_list<I: ExactSizeIterator>(
        &self,
        items: I,
        push: impl Fn(I::Item, &Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.list(items, false, push)
    }

    pub(crate) fn push_moved_map<I: ExactSizeIterator>(
        &self,
        pairs: I,
        push: impl Fn(I::Item, &Self) -> Outcome<()>,
    ) -> Outcome<()> {
        self.map(pairs, false, push)
    }

    /// Refuses the key on top if the table below it has that key already, as it may when the user's code made it.
    pub(crate) fn check_key_is_new(&self) -> Outcome<()> {
        let key = self.last();
        key.push_copy();
        // SAFETY: the table is under the key and its copy, and a raw read does not raise.
        let is_new = unsafe { ffi::lua_rawget(self.l, -3) } == ffi::LUA_TNIL;
        self.truncate(key.index);
        if is_new {
            return Ok(());
        }
        self.carefully(|| Err(Fault::failed(format_args!("two keys of a map both convert to {}", key.describe_key()))))
    }

    /// Pushes a table with `count` named keys. `push` keeps to the rule of `Push::push_ref`.
    #[inline]
    pub(crate) fn push_fields<'k>(
        &self,
        mut keys: impl Iterator<Item = &'k CStr>,
        count: usize,
        push: impl Fn(usize) -> Outcome<()> + Copy,
    ) -> Outcome<()> {
        self.push_table((0, count), true, || {
            keys.by_ref().enumerate().try_for_each(|(place, key)| {
                push(place)?;
                // SAFETY: the table is under the value, and has no metatable.
                unsafe { self.protect(2, 1, || ffi::lua_setfield(self.l, -2, key.as_ptr())) }
            })
        })
    }

    /// Gives the list on top a length key, if its last element is nil.
    pub(crate) fn mark_length(&self, length: usize) -> Outcome<()> {
        let (l, length) = (self.l, c_int::try_from(length).map_err(|_| too_many())?);
        // SAFETY: the closure owns nothing, and is given the list, which has no metatable.
        unsafe {
            self.protect(1, 1, || {
                if length > 0 && ffi::lua_rawgeti(l, -1, length.into()) == ffi::LUA_TNIL {
                    ffi::lua_pushinteger(l, length.into());
                    ffi::lua_setfield(l, -3, LENGTH_KEY.as_ptr());
                }
                ffi::lua_pop(l, c_int::from(length > 0));
            })
        }
    }

    /// Replaces the values on top with a list of them.
    pub(crate) fn gather(&self, count: c_int) -> Outcome<()> {
        let l = self.l;
        // SAFETY: the closure owns nothing, and is given that many values.
        unsafe {
            self.protect(count, 1, || {
                ffi::lua_createtable(l, count, 0);
                ffi::lua_insert(l, -count - 1);
                (1..=count).rev().for_each(|index| ffi::lua_rawseti(l, -index - 1, index.into()));
            })
        }
    }
}

#[cold]
pub(crate) fn too_many() -> Fault {
    Fault::failed(format_args!("one call converts at most {MAX_VALUES} values"))
}

/// A slot that holds a table.
#[derive(Clone, Copy)]
pub(crate) struct TableSlot<'a>(pub(crate) Slot<'a>);

impl<'a> Slot<'a> {
    /// Stores an entry in this table.
    pub(crate) fn raw_set(self, key: Self, value: Self) -> Outcome<()> {
        assert!(self.is(kinds::TABLE));
        [self, key, value].into_iter().for_each(Self::push_copy);
        // SAFETY: the closure owns nothing, and is given the table, the key and the value.
        unsafe { self.stack.protect(3, 1, || ffi::lua_rawset(self.stack.l, -3)) }?;
        self.stack.truncate(self.stack.top() - 1);
        Ok(())
    }

    /// This table, or a copy of what this container's view or this snapshot shows.
    #[inline]
    pub(crate) fn table(self, want: &dyn Display) -> Outcome<TableSlot<'a>> {
        if self.is(kinds::TABLE) { Ok(TableSlot(self)) } else { self.copy_of_view(want) }
    }

    #[cold]
    fn copy_of_view(self, want: &dyn Display) -> Outcome<TableSlot<'a>> {
        if let Some(table) = self.snapshot_table() {
            return Ok(TableSlot(table));
        }
        let viewed = self.instance().filter(|instance| instance.is_container());
        let (instance, view) = viewed.and_then(|it| Some((it, it.view()?))).ok_or_else(|| self.mismatch(want))?;
        self.stack.reserve(1)?;
        // SAFETY: the guard is on a value of the view's type until the end of the statement.
        unsafe { (view.storage.copy)(instance.lock(self.stack, 0, Mode::Read)?.data, self.stack) }?;
        Ok(TableSlot(self.stack.last()))
    }

    /// Makes this table, or the container that this views, hold what the table on top holds as a `ty`.
    pub(crate) fn overwrite_with_last(self, ty: &Type) -> Outcome<()> {
        let (stack, l, source) = (self.stack, self.stack.l, self.stack.last());
        if let Some((instance, view)) = self.instance().and_then(|it| Some((it, it.view()?))) {
            let mut value = (view.storage.read)(source).map_err(Fault::indirect)?;
            // SAFETY: the guard is on a value of the view's type until the end of the statement.
            unsafe { value.swap(instance.lock(stack, 0, Mode::Write).map_err(Fault::indirect)?.data) };
            return Ok(());
        }
        let (new_length, old_length) = match ty {
            Type::Sequence(_) => (TableSlot(source).extent().length, TableSlot(self).extent().length),
            Type::Tuple(parts) => (parts.len(), 0),
            _ => (0, 0),
        };
        let (is_list, length) = (matches!(ty, Type::Sequence(_)), new_length.max(old_length));
        let new_length = c_int::try_from(new_length).map_err(|_| too_many())?;
        // A callback may have given the caller's table a distant index.
        stack.spend(old_length.saturating_sub(TableSlot(self).raw_length()))?;
        let shapes = match ty.definition().map(|definition| definition.declared.kind) {
            Some(Kind::Record(shapes)) => shapes,
            _ => &[],
        };
        self.push_copy();
        // SAFETY: the closure owns nothing, and is given the source at 1 and the target at 2.
        unsafe {
            stack.protect(2, 0, || {
                for index in (1..).take(length) {
                    ffi::lua_rawgeti(l, 1, index);
                    ffi::lua_rawseti(l, 2, index);
                }
                let has_length_key = |table| {
                    vm::push_bytes(l, LENGTH_KEY.to_bytes());
                    ffi::lua_rawget(l, table) != ffi::LUA_TNIL
                };
                if is_list && (has_length_key(1) || has_length_key(2)) {
                    vm::push_bytes(l, LENGTH_KEY.to_bytes());
                    ffi::lua_pushinteger(l, new_length.into());
                    ffi::lua_rawset(l, 2);
                }
                // A struct was read by ordinary reads, and leaves alone the keys that it does not declare.
                for key in shapes.iter().flat_map(Shape::all_keys) {
                    ffi::lua_getfield(l, 1, key.as_ptr());
                    ffi::lua_setfield(l, 2, key.as_ptr());
                }
                for keys_of in [2, 1].into_iter().filter(|_| matches!(ty, Type::Map(..))) {
                    ffi::lua_pushnil(l);
                    while ffi::lua_next(l, keys_of) != 0 {
                        ffi::lua_pop(l, 1);
                        ffi::lua_pushvalue(l, -1);
                        ffi::lua_pushvalue(l, -1);
                        ffi::lua_rawget(l, 1);
                        ffi::lua_rawset(l, 2);
                    }
                }
            })
        }
    }
}

/// What a table holds, seen as a list.
struct Extent {
    /// The largest index, or what the length key says. `#` may stop at any gap.
    length: usize,
    /// A key that no list has.
    stray_key: Option<String>,
}

impl<'a> TableSlot<'a> {
    #[inline]
    fn raw_length(self) -> usize {
        // SAFETY: the slot holds a table.
        unsafe { ffi::lua_rawlen(self.0.stack.l, self.0.index) }
    }

    #[inline]
    pub(crate) fn has_metatable(self) -> bool {
        // SAFETY: the slot holds a table, and there is room.
        unsafe { vm::has_metatable(self.0.stack.l, self.0.index) }
    }

    /// The length of a list, which is counted against the call's limit. Any other table is refused.
    ///
    /// Unless the list `may_have_gaps`, the caller must refuse nil as an element: other keys may stand in for gaps.
    #[inline]
    pub(crate) fn list_length(self, may_have_gaps: bool) -> Outcome<usize> {
        let mut length = self.raw_length();
        // SAFETY: the slot holds a table of that length, and there is room.
        if !unsafe { vm::has_only_items(self.0.stack.l, self.0.index, length) } {
            length = self.checked_length(length, may_have_gaps)?;
        }
        self.0.stack.spend(length.max(1)).map(|()| length)
    }

    #[inline(never)]
    fn checked_length(self, raw_length: usize, may_have_gaps: bool) -> Outcome<usize> {
        if !may_have_gaps {
            let mut entries = 0;
            self.walk(|_, _| entries += 1);
            if entries == raw_length {
                return Ok(raw_length);
            }
        }
        let Extent { length, stray_key } = self.extent();
        // Most likely a map, which another overload may take.
        let distant_key = (!may_have_gaps && length > MAX_VALUES as usize).then(|| length.to_string());
        match stray_key.or(distant_key) {
            Some(key) => Err(self.0.invalid(format_args!("it must be a list, but it has the key {key}"))),
            None => Ok(length),
        }
    }

    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
    fn extent(self) -> Extent {
        let (stack, top) = (self.0.stack, self.0.stack.top());
        let (mut length, mut has_stray_key) = (0, false);
        let count = |slot: Slot<'_>| {
            let number = if slot.is(kinds::NUMBER) { slot.number() } else { None };
            number.filter(|number| *number >= 0.0 && number.fract() == 0.0).map(|number| number as usize)
        };
        stack.push_nil();
        self.walk(|key, value| match (count(key), key.string()) {
            (Some(index @ 1..), _) => length = length.max(index),
            (_, Some(name)) if name == LENGTH_KEY.to_bytes() && count(value).is_some() => {
                length = length.max(count(value).unwrap_or(0));
            }
            _ => {
                has_stray_key = true;
                key.push_copy();
                // SAFETY: the nil that was pushed for it is there.
                unsafe { ffi::lua_replace(stack.l, top + 1) };
            }
        });
        let stray_key = has_stray_key.then(|| stack.last().describe_key());
        stack.truncate(top);
        Extent { length, stray_key }
    }

    /// Visits each key and value. `visit` must not allocate in Lua or run a script, either of which may change the table.
    #[inline]
    fn walk(self, mut visit: impl FnMut(Slot<'a>, Slot<'a>)) {
        let (stack, top) = (self.0.stack, self.0.stack.top());
        let (key, value) = (Slot { stack, index: top + 1 }, Slot { stack, index: top + 2 });
        stack.push_nil();
        // SAFETY: there is room, and nothing changes the table or the key, so `next` does not raise.
        while unsafe { ffi::lua_next(stack.l, self.0.index) } != 0 {
            visit(key, value);
            stack.truncate(key.index);
        }
    }

    /// Reads the item at `position`, which is less than a length that the limit allowed. `top` is the stack's.
    #[inline]
    #[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "the limit fits a C int")]
    pub(crate) fn item<T>(self, position: usize, top: c_int, read: impl FnOnce(Slot<'a>) -> Outcome<T>) -> Outcome<T> {
        let stack = self.0.stack;
        // SAFETY: the slot holds a table, there is room, and a raw read does not raise.
        unsafe { vm::push_item_of(stack.l, self.0.index, position as c_int + 1) };
        let item = read(Slot { stack, index: top + 1 });
        stack.truncate(top);
        item.map_err(|fault| fault.within(format_args!("[{}]", position + 1)))
    }

    /// Reads every key and value. Converting one may run a script that changes the table, so `next` is protected.
    pub(crate) fn each_pair(self, mut read: impl FnMut(Slot<'a>, Slot<'a>) -> Outcome<()>) -> Outcome<()> {
        let (stack, l, base) = (self.0.stack, self.0.stack.l, self.0.stack.top());
        stack.reserve(2 * BATCH as usize)?;
        self.0.push_copy();
        stack.push_nil();
        loop {
            let mut pairs = 0;
            // SAFETY: the closure owns nothing and makes its own room. It leaves the table, the pairs, and the last
            // key again unless the table has ended.
            unsafe {
                stack.protect(2, ffi::LUA_MULTRET, || {
                    ffi::luaL_checkstack(l, 2 * BATCH + 2, std::ptr::null());
                    while pairs < BATCH && ffi::lua_next(l, -2 * pairs - 2) != 0 {
                        ffi::lua_pushvalue(l, -2);
                        pairs += 1;
                    }
                })?;
            }
            stack.spend(pairs.unsigned_abs() as usize + 1)?;
            let top = stack.top();
            for pair in 1..=pairs {
                let (key, value) = (Slot { stack, index: base + 2 * pair }, Slot { stack, index: base + 2 * pair + 1 });
                read(key, value).map_err(|fault| fault.within(format_args!("[{}]", key.describe_key())))?;
                stack.truncate(top);
            }
            if pairs < BATCH {
                stack.truncate(base);
                return Ok(());
            }
            // SAFETY: the last key is on top, and goes just above the table.
            unsafe { ffi::lua_replace(l, base + 2) };
            stack.truncate(base + 2);
        }
    }
}
