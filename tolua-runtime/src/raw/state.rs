//! What the runtime keeps for one Lua state.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, WeakLua};

use super::address_map::AddressMap;
use super::bridge::CurrentThread;
use super::closing::{self, Closing};
use super::entrance::{Entrance, locked};
use super::fault::{Fault, Outcome};
use super::overdraft::Overdraft;
use super::stack;
use super::vm::{self, Kept};
use crate::descriptor::{Definition, Entry};
use crate::dispatch::errors::{self, ErrorLog};
use crate::gc::{Collector, IdentityMap, Roots};
use crate::object::{AnyObj, TypeInfo};

/// A class as installed in one state.
#[derive(Clone, Copy)]
pub(crate) struct BoundClass {
    /// None for the runtime's hidden classes.
    pub(crate) definition: Option<&'static Definition>,
    pub(crate) table: Kept,
    pub(crate) const_table: Kept,
    pub(crate) ubox: IdentityMap,
    pub(crate) sealed: bool,
    pub(crate) traced: bool,
}

/// Lives in a userdata that the registry holds, so its memory outlasts every finalizer. Its own finalizer empties it;
/// after that nothing is recognised as ours, and every call is refused.
pub(crate) struct State {
    /// By the address of a class table or its const twin.
    pub(super) metatables: AddressMap<&'static TypeInfo, 512>,
    /// By the address of the class's `TypeInfo`.
    pub(crate) classes: AddressMap<BoundClass, 128>,
    /// By the address of the closure, which is never collected.
    pub(super) natives: AddressMap<&'static Entry, 512>,
    pub(crate) gc: Collector,
    /// Counted objects that nothing else may be holding yet.
    pub(super) pool: RefCell<Vec<AnyObj>>,
    /// By the address of a virtual method's name: the registry slot of that string.
    pub(super) names: AddressMap<c_int, 64>,
    #[cfg(jit_glue)]
    pub(super) glue: super::jit::Glue,
    #[cfg(change_marks)]
    pub(super) recall: super::events::recall::Recall,
    pub(super) steppers: super::iterator::Steppers,
    pub(crate) writes: crate::view::Writes,
    pub(crate) errors: ErrorLog,
    pub(super) closing: Closing,
    pub(super) entrance: Entrance,
    pub(super) current_thread: CurrentThread,
    pub(crate) fixtures: Fixtures,
    /// What the next protected call will run.
    pub(super) job: Cell<Option<NonNull<dyn FnMut()>>>,
    /// How many native calls are running.
    pub(crate) depth: Cell<u32>,
    /// The memory limit while [`State::without_memory_limit`] has lifted it, and otherwise 0.
    pub(super) suspended_limit: Cell<usize>,
    pub(super) lua: RefCell<Option<WeakLua>>,
}

/// Registry slots of values that are made once.
pub(crate) struct Fixtures {
    /// The state's own userdata, which is every dispatcher's first upvalue.
    pub(crate) state: c_int,
    pub(super) run_job: c_int,
    pub(crate) registry: Kept,
    pub(crate) empty_table: Kept,
    pub(crate) weak_values: c_int,
    /// The same for the identity maps. Scripts can reach and change this one.
    pub(super) ubox_metatable: c_int,
    /// The closures of each list of entries under its address, and each static property's view under its getter's,
    /// negated.
    pub(crate) by_entry: c_int,
    /// The message handler for callbacks.
    pub(super) on_error: c_int,
    /// The string `__index`.
    pub(super) index_key: c_int,
}

/// How a `Lua` finds its state.
struct Installed(NonNull<State>);

// SAFETY: the state goes with its Lua, is used only under that one's lock, and holds only what is `Send`.
#[cfg(feature = "send")]
unsafe impl Send for Installed {}

impl State {
    /// It may be used only under the lock, which [`with_stack`](super::with_stack) takes.
    pub(crate) fn of(lua: &Lua) -> Option<&Self> {
        // SAFETY: the userdata lasts until the state is closed, which `lua` prevents.
        lua.app_data_ref::<Installed>().map(|installed| unsafe { installed.0.as_ref() })
    }

    pub(crate) fn get_or_create(lua: &Lua) -> mlua::Result<&Self> {
        locked(lua, || Self::of(lua).map_or_else(|| Self::install(lua), Ok))
    }

    #[cold]
    fn install(lua: &Lua) -> mlua::Result<&Self> {
        vm::accept(lua)?;
        let _overdraft = Overdraft::on(lua);
        let (mut created, current_thread) = (None, CurrentThread::find(lua)?);
        // SAFETY: `create` owns nothing and cannot panic.
        unsafe { lua.exec_raw::<()>((), |l| created = vm::works(l).then(|| Self::create(l, current_thread))) }?;
        let state = created.ok_or_else(|| {
            mlua::Error::runtime(
                "this Lua is laid out in an unknown way; turn on the `c-api-only` feature of tolua-runtime",
            )
        })?;
        lua.try_set_app_data(Installed(state))
            .map_err(|_| mlua::Error::runtime("bindings cannot be installed while the state's app data is borrowed"))?;
        // SAFETY: as in `of`.
        let state = unsafe { state.as_ref() };
        state.lua.replace(Some(lua.weak()));
        state.gc.open(lua);
        state.entrance.open(lua);
        Ok(state)
    }

    unsafe fn create(l: *mut lua_State, current_thread: CurrentThread) -> NonNull<Self> {
        const { assert!(align_of::<Self>() <= vm::USERDATA_ALIGN) };
        // SAFETY: runs protected, with room on the stack. The state owns no memory yet, so a failure leaks nothing.
        unsafe {
            let keep = || ffi::luaL_ref(l, ffi::LUA_REGISTRYINDEX);
            ffi::lua_newtable(l);
            let by_entry = keep();
            ffi::lua_pushboolean(l, 0);
            let on_error = keep();
            vm::push_bytes(l, b"__index");
            let index_key = keep();
            ffi::lua_pushboolean(l, 0);
            let run_job = keep();
            ffi::lua_pushboolean(l, 0);
            let own = keep();
            ffi::lua_newtable(l);
            let empty_table = Kept::new(l);
            let (roots, registry) = (Roots::new(l), Kept::registry(l));
            ffi::lua_newtable(l);
            vm::push_bytes(l, b"v");
            ffi::lua_setfield(l, -2, c"__mode".as_ptr());
            let weak_values = keep();
            ffi::lua_newtable(l);
            vm::push_bytes(l, b"v");
            ffi::lua_setfield(l, -2, c"__mode".as_ptr());
            let ubox_metatable = keep();

            let state =
                NonNull::new_unchecked(vm::new_state_userdata(l, size_of::<Self>(), closing::destroy)).cast::<Self>();
            state.write(Self {
                metatables: AddressMap::default(),
                classes: AddressMap::default(),
                natives: AddressMap::default(),
                gc: Collector::new(state, roots),
                pool: RefCell::default(),
                names: AddressMap::default(),
                #[cfg(jit_glue)]
                glue: super::jit::Glue::default(),
                #[cfg(change_marks)]
                recall: super::events::recall::Recall::default(),
                steppers: super::iterator::Steppers::default(),
                writes: crate::view::Writes::default(),
                errors: ErrorLog::default(),
                closing: Closing::default(),
                entrance: Entrance::default(),
                current_thread,
                fixtures: Fixtures {
                    state: own,
                    run_job,
                    registry,
                    empty_table,
                    weak_values,
                    ubox_metatable,
                    by_entry,
                    on_error,
                    index_key,
                },
                job: Cell::new(None),
                depth: Cell::new(0),
                suspended_limit: Cell::new(0),
                lua: RefCell::new(None),
            });
            ffi::lua_newtable(l);
            ffi::lua_pushcfunction(l, closing::close);
            ffi::lua_setfield(l, -2, c"__gc".as_ptr());
            ffi::lua_setmetatable(l, -2);
            ffi::lua_pushvalue(l, -1);
            ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, own.into());
            // The message handler and the job runner find the state in their upvalue.
            ffi::lua_pushvalue(l, -1);
            ffi::lua_pushcclosure(l, errors::message_handler, 1);
            ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, on_error.into());
            ffi::lua_pushcclosure(l, stack::run_job, 1);
            ffi::lua_rawseti(l, ffi::LUA_REGISTRYINDEX, run_job.into());
            state
        }
    }

    /// The state in the running closure's first upvalue.
    ///
    /// # Safety
    /// The closure was made with it there.
    #[inline]
    pub(crate) unsafe fn of_closure<'a>(l: *mut lua_State) -> &'a Self {
        // SAFETY: the caller's promise; scripts cannot replace a C closure's upvalues.
        unsafe { &*vm::upvalue(l).cast::<Self>() }.entered()
    }

    /// Every way from Lua into the runtime passes here before it touches the state or an object. Never raises.
    #[inline(always)]
    pub(super) fn entered(&self) -> &Self {
        self.entrance.enter();
        self
    }

    /// # Safety
    /// Called by the runner that `Stack::run_as_job` has just called.
    pub(super) unsafe fn run_job(&self) {
        if let Some(mut job) = self.job.get() {
            // SAFETY: the caller's promise; the job is still borrowed by `run_as_job`.
            unsafe { job.as_mut()() };
        }
    }

    /// None once the state has begun to close.
    #[inline]
    pub(crate) fn try_lua(&self) -> Option<Lua> {
        self.lua.borrow().as_ref().and_then(WeakLua::try_upgrade)
    }

    #[inline]
    pub(crate) fn lua(&self) -> Outcome<Lua> {
        self.try_lua().ok_or_else(|| Fault::failed("the Lua state is closing"))
    }

    pub(crate) fn is_closing(&self) -> bool {
        self.try_lua().is_none()
    }

    #[inline]
    pub(crate) fn class(&self, info: &TypeInfo) -> Option<BoundClass> {
        self.classes.get(info)
    }

    #[inline]
    pub(crate) fn installed(&self, info: &TypeInfo) -> Outcome<BoundClass> {
        self.class(info).ok_or_else(|| not_installed(info))
    }
}

#[cold]
pub(super) fn not_installed(info: &TypeInfo) -> Fault {
    Fault::failed(format_args!("class '{}' is not installed in this Lua state; add it to the `Bindings`", info.name))
}
