//! Callbacks and loans crossing the boundary, and the call from Rust into a script.

use std::ffi::c_int;

use mlua::{FromLua, IntoLua, Lua, Value};

use super::class::find;
use super::returned::gather_results;
use super::{Of, Push, Read, Returned, Stored, from_mlua, into_mlua};
use crate::callback::{Callback, Target};
use crate::class::{LuaClass, LuaType};
use crate::descriptor::{Passing, Type};
use crate::lend::Lent;
use crate::object::Shared;
use crate::raw::{Fault, Outcome, Slot, Stack, State, Terms, with_stack};

/// Calls the function above the message handler with what is above it and `arguments`.
#[inline]
pub(crate) fn call_script<A: Push<M>, R: Returned<N>, M, N>(
    stack: &Stack<'_>,
    handler: c_int,
    arguments: A,
) -> Outcome<R> {
    arguments.spread(stack)?;
    gather_results(stack.call_above(handler, R::WIDTH)?)
}

impl<A: Push<M>, R: Returned<N>, M, N> Read<Of<(M, N)>> for Callback<A, R> {
    const TYPE: Type = Type::Callback(&A::TYPE, &R::TYPE);

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        slot.keep_function().map(|function| Self(Target::Script(Shared::new(function))))
    }
}

impl<A: Push<M>, R: Returned<N>, M, N> Push<Of<(M, N)>> for Callback<A, R> {
    const TYPE: Type = Type::Callback(&A::TYPE, &R::TYPE);

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        self.push_function(stack)
    }
}

impl<A, R> Callback<A, R> {
    fn push_function(&self, stack: &Stack<'_>) -> Outcome<()> {
        match &self.0 {
            Target::Script(function) => function.push(stack),
            Target::Rust(_) => Err(Fault::failed("this callback is a Rust closure, which only the engine can call")),
        }
    }
}

impl<A, R> IntoLua for &Callback<A, R> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        Ok(with_stack(lua, State::get_or_create(lua)?, |stack| {
            self.push_function(stack)?;
            Ok(stack.last().to_mlua()?)
        })?)
    }
}

impl<A, R> IntoLua for Callback<A, R> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        (&self).into_lua(lua)
    }
}

impl<A: Push<M> + 'static, R: Returned<N> + 'static, M, N> Stored<Of<(M, N)>> for Callback<A, R> {
    fn trace_stored(&self, tracer: &mut crate::object::Tracer<'_>) {
        crate::object::Trace::trace(self, tracer);
    }
}

impl<A, R> FromLua for Callback<A, R> {
    fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
        let untyped: Callback<()> = from_mlua(value, lua)?;
        match &untyped.0 {
            Target::Script(function) => Ok(Self::sharing(function)),
            Target::Rust(_) => unreachable!("it was read from Lua"),
        }
    }
}

impl<T: LuaClass + LuaType> Read<()> for Lent<T> {
    const TYPE: Type = Type::Class { definition: T::definition, passing: Passing::Mutable, lacks_clone: false };

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        let found = find(slot, T::INFO)?.ok_or_else(|| slot.mismatch(T::INFO.name))?;
        found
            .instance
            .loan()
            .map(Self::of)
            .ok_or_else(|| slot.mismatch(T::INFO.name).because("it must be one that the engine is lending now"))
    }
}

impl<T: LuaClass + LuaType> Push<()> for Lent<T> {
    const TYPE: Type = <Self as Read<()>>::TYPE;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        if self.object.locked(|header| header.flag.is_dead()) {
            return Err(Fault::failed(format_args!("the loan of this '{}' has ended", T::INFO.name)));
        }
        stack.push_object(&self.object, Terms::Shared)
    }
}

impl<T: LuaClass + LuaType> IntoLua for Lent<T> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        into_mlua::<Self, ()>(self, lua)
    }
}
