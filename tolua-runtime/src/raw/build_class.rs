//! Makes a class's tables, and tells the state of them. One protected call does it all, since an engine has hundreds.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};
use mlua::{Function, Lua, Table};

use super::state::{BoundClass, State};
use super::vm::{self, Kept};
use crate::descriptor::{Definition, Kind};
use crate::gc::IdentityMap;
use crate::object::TypeInfo;

/// What goes into a class's tables beside its members. Each list has keys and values by turns.
pub(crate) struct ClassPlan<'a> {
    pub(crate) events: &'a Table,
    /// Further ones for the class table, and for its const twin.
    pub(crate) extra_events: Option<&'a Table>,
    pub(crate) twin_events: &'a Table,
    /// The next link, unless the class has a base.
    pub(crate) common_class: &'a Table,
    pub(crate) collector: &'a Function,
    /// How many keys to make room for in the class table, and in its const twin.
    pub(crate) size: usize,
    pub(crate) twin_size: usize,
}

/// Where `add_class` has its values.
const EVENTS: c_int = 1;
const EXTRA_EVENTS: c_int = 2;
const TWIN_EVENTS: c_int = 3;
const COLLECTOR: c_int = 4;
const UBOX: c_int = 6;
const CLASS: c_int = 7;

/// Pushes a link whose metatable is at `next`, with the further events at `extra`. May raise.
unsafe fn push_link(l: *mut lua_State, next: c_int, extra: c_int, size: usize) {
    // SAFETY: the caller runs protected, with room, and has the values that are named above.
    unsafe {
        ffi::lua_createtable(l, 0, size.try_into().unwrap_or(0));
        let link = vm::top(l);
        for list in [EVENTS, extra].into_iter().filter(|&list| vm::kind(l, list) == ffi::LUA_TTABLE) {
            for place in (1..).step_by(2).take(ffi::lua_rawlen(l, list) / 2) {
                vm::fetch(l, list, place);
                vm::fetch(l, list, place + 1);
                ffi::lua_rawset(l, link);
            }
        }
        vm::push_copy(l, UBOX);
        ffi::lua_setfield(l, link, c"tolua_ubox".as_ptr());
        vm::push_copy(l, next);
        ffi::lua_setmetatable(l, link);
    }
}

impl State {
    /// Pushes an identity map. May raise.
    unsafe fn push_ubox(&self, l: *mut lua_State) {
        // SAFETY: the caller runs protected, with room.
        unsafe {
            ffi::lua_newtable(l);
            vm::fetch(l, ffi::LUA_REGISTRYINDEX, self.fixtures.ubox_metatable);
            ffi::lua_setmetatable(l, -2);
        }
    }

    /// Makes the class table and its const twin. The base has been added.
    pub(crate) fn add_class(
        &self,
        lua: &Lua,
        definition: &'static Definition,
        info: &'static TypeInfo,
        plan: &ClassPlan<'_>,
    ) -> mlua::Result<()> {
        let base = info.base.map(|base| self.installed(base)).transpose()?;
        let mut kept = None;
        // SAFETY: the closure owns nothing, and is given the first five of its values.
        let links: (Table, Table) = unsafe {
            lua.exec_raw((plan.events, plan.extra_events, plan.twin_events, plan.collector, plan.common_class), |l| {
                if let Some(base) = base {
                    vm::truncate(l, COLLECTOR);
                    vm::push_kept(l, base.table);
                    base.ubox.push(l, self);
                } else {
                    self.push_ubox(l);
                }
                push_link(l, UBOX - 1, EXTRA_EVENTS, plan.size);
                push_link(l, CLASS, TWIN_EVENTS, plan.twin_size);
                vm::push_bytes(l, b".isclass");
                vm::push_bool(l, true);
                vm::push_bytes(l, b".classname");
                vm::push_bytes(l, info.name.as_bytes());
                vm::push_bytes(l, b".collector");
                vm::push_copy(l, COLLECTOR);
                (0..3).for_each(|_| ffi::lua_rawset(l, CLASS));
                let ubox = base.map_or_else(|| IdentityMap::keep(l, UBOX), |base| base.ubox);
                kept = Some(([CLASS, CLASS + 1].map(|index| keep(l, index)), ubox));
                ffi::lua_replace(l, 2);
                ffi::lua_replace(l, 1);
                vm::truncate(l, 2);
            })?
        };
        self.register_class(lua, info, Some(definition), [&links.0, &links.1], kept.expect("the closure has run"))
    }

    /// Enters an added class's two names in the registry, and gives its table. Can be done again after a failure.
    pub(crate) fn name_class(&self, lua: &Lua, info: &TypeInfo) -> mlua::Result<Table> {
        let (class, const_name) = (self.installed(info)?, ["const ", info.name].concat());
        // SAFETY: the closure owns nothing.
        unsafe {
            lua.exec_raw((), |l| {
                for (link, name) in [(class.const_table, &*const_name), (class.table, info.name)] {
                    vm::truncate(l, 0);
                    vm::push_kept(l, link);
                    vm::push_bytes(l, name.as_bytes());
                    [1, 2, 2, 1].into_iter().for_each(|index| vm::push_copy(l, index));
                    (0..2).for_each(|_| ffi::lua_rawset(l, ffi::LUA_REGISTRYINDEX));
                }
                vm::truncate(l, 1);
            })
        }
    }

    /// Adds one of the runtime's own classes, whose metatable this is.
    pub(crate) fn add_hidden_class(&self, lua: &Lua, info: &'static TypeInfo, table: &Table) -> mlua::Result<()> {
        let mut kept = None;
        // SAFETY: the closure owns nothing, and is given the table.
        unsafe {
            lua.exec_raw::<()>(table, |l| {
                self.push_ubox(l);
                kept = Some(([keep(l, 1); 2], IdentityMap::keep(l, 2)));
            })?;
        }
        self.register_class(lua, info, None, [table, table], kept.expect("the closure has run"))
    }

    /// Makes the class's objects possible.
    fn register_class(
        &self,
        lua: &Lua,
        info: &'static TypeInfo,
        definition: Option<&'static Definition>,
        links: [&Table; 2],
        ([table, const_table], ubox): ([Kept; 2], IdentityMap),
    ) -> mlua::Result<()> {
        let mut lineage = definition.into_iter().flat_map(Definition::lineage);
        let sealed = lineage.any(|class| matches!(class.declared.kind, Kind::Class { sealed: true, .. }));
        self.classes.insert(info, BoundClass { definition, table, const_table, ubox, sealed, traced: info.may_hold() });
        links.iter().for_each(|link| self.metatables.insert(link.to_pointer(), info));
        links.into_iter().try_for_each(|link| self.glue_link(lua, link, Some(info), sealed))
    }

    /// Keeps a link or a shelf for as long as the state lasts, on a VM where lookups through it can then be remembered.
    #[cfg_attr(not(change_marks), expect(unused_variables, clippy::unused_self, clippy::unnecessary_wraps))]
    pub(crate) fn rely_on(&self, lua: &Lua, table: &Table) -> mlua::Result<()> {
        #[cfg(change_marks)]
        // SAFETY: the closure owns nothing, and is given the table, which the registry then keeps.
        unsafe {
            lua.exec_raw::<()>(table, |l| _ = Kept::new(l))?;
            self.recall.rely_on(table.to_pointer());
        }
        Ok(())
    }

    /// An installed class's table.
    pub(crate) fn class_table(&self, lua: &Lua, info: &TypeInfo) -> mlua::Result<Table> {
        let class = self.installed(info)?;
        // SAFETY: the closure only reads the registry.
        unsafe { lua.exec_raw((), |l| vm::push_kept(l, class.table)) }
    }

    /// An installed class's table, and its const twin.
    pub(crate) fn links(&self, lua: &Lua, info: &TypeInfo) -> mlua::Result<(Table, Table)> {
        let class = self.installed(info)?;
        // SAFETY: the closure only reads the registry.
        unsafe {
            lua.exec_raw((), |l| [class.table, class.const_table].into_iter().for_each(|it| vm::push_kept(l, it)))
        }
    }

    /// The installed classes that are `base` or descend from it.
    pub(crate) fn subclasses(&self, base: &TypeInfo) -> Vec<&'static TypeInfo> {
        let classes = self.classes.values().into_iter().filter_map(|class| class.definition?.info());
        classes.filter(|class| class.offset_of(base).is_some()).collect()
    }

    /// The class whose table this is.
    pub(crate) fn class_of_table(&self, table: &Table) -> Option<&'static TypeInfo> {
        self.metatables.get(table.to_pointer())
    }
}

/// Keeps the table at `index`. May raise.
unsafe fn keep(l: *mut lua_State, index: c_int) -> Kept {
    // SAFETY: the caller runs protected, with room.
    unsafe {
        vm::push_copy(l, index);
        Kept::new(l)
    }
}
