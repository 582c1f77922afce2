//! Finding what a script has put in place of a virtual method, by raw reads wherever those give the answer.

use std::ffi::c_int;
use std::ptr;

use mlua::ffi;

use super::chain::{self, MAX_LINKS};
use super::fault::{Fault, Outcome};
use super::peer;
use super::slot::{Slot, kinds};
use super::stack::Stack;
use super::userdata::Flags;
use super::vm::{self, AnyKey, Found, Key, Name, Reader};
use crate::descriptor::{Definition, Entry};
use crate::object::{AnyObj, TypeInfo};

enum Lookup {
    Found(Found),
    Missing,
    /// Only an `__index` function can say.
    Unknown,
}

impl Stack<'_> {
    /// If a script has changed what `object[name]` is, pushes the message handler, that function and the object, and
    /// gives the handler's index. The object is linked to this state. `rust_class` has Rust's version of the method.
    #[inline]
    pub(crate) fn push_override(
        &self,
        object: &AnyObj,
        name: &'static &'static str,
        rust_class: &TypeInfo,
    ) -> Outcome<Option<c_int>> {
        let (l, key) = (self.l, self.top() + 1);
        self.push_name(name)?;
        let Some(head) = self.push_linked(object.header()) else { return Ok(None) };
        let is_untouched = |entry: &Entry| {
            let is_rusts = entry.receiver.is_some_and(|class| ptr::eq(class, rust_class));
            // Both names come from one macro call, so they mostly have one address.
            (ptr::eq(entry.key, *name) || entry.key == *name)
                && (is_rusts || self.is_installed_method(object.header().info, entry))
        };
        // SAFETY: the name is at `key` and our userdata after it, and no script runs before a find is used.
        let method = unsafe {
            let lookup = match Name::at(l, key) {
                Some(name) => self.look_up(key + 1, head.has(Flags::PEER).then_some(&*head), name),
                None => self.look_up(key + 1, head.has(Flags::PEER).then_some(&*head), AnyKey::at(l, key)),
            };
            match lookup {
                Lookup::Missing => return Ok(None),
                Lookup::Found(found) if chain::native(self.state, found).is_some_and(is_untouched) => return Ok(None),
                Lookup::Found(found) => found.push(l),
                Lookup::Unknown => {
                    self.truncate(key + 1);
                    [key + 1, key].into_iter().for_each(|index| vm::push_copy(l, index));
                    self.protect_scripts(2, 2, || _ = ffi::lua_gettable(l, -2))?;
                    if self.state.natives.get(ffi::lua_topointer(l, -1)).is_some_and(is_untouched) {
                        return Ok(None);
                    }
                }
            }
            self.last()
        };
        if method.is_nil() {
            return Ok(None);
        } else if !method.is(kinds::FUNCTION | kinds::TABLE | kinds::USERDATA) {
            return Err(Fault::failed(format_args!(
                "the method '{name}' has been replaced by a {}",
                method.type_name()
            )));
        }
        let handler = self.push_handler();
        method.push_copy();
        if head.has(Flags::PHANTOM) {
            self.push_object(object, super::Terms::Shared)?;
        } else {
            Slot { stack: self, index: key + 1 }.push_copy();
        }
        Ok(Some(handler))
    }

    /// Whether the entry is what installing gave the class under its name. It may still lack Rust's version, if it
    /// overrides only another overload.
    #[cold]
    fn is_installed_method(&self, class: &TypeInfo, entry: &Entry) -> bool {
        let class = self.state.class(class).and_then(|class| class.definition);
        let mut entries =
            class.into_iter().flat_map(Definition::lineage).flat_map(|it| it.entries().unwrap_or_default());
        entries.find(|installed| installed.key == entry.key).is_some_and(|installed| ptr::eq(installed, entry))
    }

    /// Pushes a name, which is kept so that this never allocates again.
    #[inline]
    fn push_name(&self, name: &'static &'static str) -> Outcome<()> {
        // SAFETY: there is room, and the closure owns nothing.
        unsafe {
            if let Some(slot) = self.state.names.get(name) {
                vm::fetch(self.l, ffi::LUA_REGISTRYINDEX, slot);
                return Ok(());
            }
            self.protect(0, 1, || {
                vm::push_bytes(self.l, name.as_bytes());
                ffi::lua_pushvalue(self.l, -1);
                let slot = self.state.without_memory_limit(|| ffi::luaL_ref(self.l, ffi::LUA_REGISTRYINDEX));
                self.state.names.insert(name, slot);
            })
        }
    }

    /// The peer and the tables behind its `__index`, and then the classes.
    #[inline(always)]
    unsafe fn look_up(&self, object: c_int, with_peer: Option<&super::userdata::Head>, key: impl Key) -> Lookup {
        let l = self.l;
        // SAFETY: our userdata is at `object`, which is the top, and there is room.
        unsafe {
            if let Some(head) = with_peer {
                vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.state.fixtures.index_key);
                let Some(index_key) = Name::at(l, object + 1) else { return Lookup::Unknown };
                let mut table = peer::reader(l, object, head);
                for link in 0.. {
                    if let Some(found) = table.get(key) {
                        return Lookup::Found(found);
                    }
                    let Some(next) = table.metatable().and_then(|metatable| metatable.get(index_key)) else { break };
                    next.push(l);
                    if link == MAX_LINKS || !self.last().is(kinds::TABLE) || self.reserve_below(link).is_err() {
                        return Lookup::Unknown;
                    }
                    // Its own `__index` is ours, and would find what this finds.
                    if self.last().class_table().is_some() {
                        match chain::walk(Some(Reader::of_table(l, self.top())), &chain::Raw(key)) {
                            Ok(Some(found)) => return Lookup::Found(found),
                            Ok(None) => break,
                            Err(_) => return Lookup::Unknown,
                        }
                    }
                    table = Reader::of_table(l, self.top());
                }
            }
            match chain::walk(Reader::of_metatable(l, object), &chain::Raw(key)) {
                Ok(found) => found.map_or(Lookup::Missing, Lookup::Found),
                Err(_) => Lookup::Unknown,
            }
        }
    }

    /// Each link leaves a value or two, so past the first few there must be more room.
    #[inline]
    fn reserve_below(&self, link: u32) -> Outcome<()> {
        if link < 2 { Ok(()) } else { self.reserve(0) }
    }
}
