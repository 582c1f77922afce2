//! mlua's own types, and anything else that has its `FromLua` or `IntoLua`.

use std::any::Any;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::NonNull;

use mlua::{AnyUserData, FromLua, Function, LightUserData, Lua, LuaString, MultiValue, Table, Thread, Value, Variadic};

use super::argument::{self, Argument, Owned, Shared};
use super::read_parts::ReadBy;
use super::route::{ByParts, ResultType, Theirs};
use super::stored::step;
use super::{Of, Push, Read, Stored, snapshot, stored};
use crate::descriptor::{Container, Form, Growth, Sequence, Storage, Type};
use crate::dispatch::errors;
use crate::object::{Meter, Opaque};
use crate::raw::{Arguments, Fault, Outcome, Slot, Stack, State, Temporary, with_stack};

/// Converts an mlua value by the rules for an argument.
///
/// # Errors
/// If the value does not fit.
pub fn from_mlua<T: Read<M>, M>(value: Value, lua: &Lua) -> mlua::Result<T> {
    let from = value.type_name();
    let read = with_stack(lua, State::get_or_create(lua)?, |stack| {
        stack.push_mlua(value)?;
        T::read(stack.last())
    });
    read.map_err(|fault| match fault.error() {
        Some(_) => fault.into(),
        None => mlua::Error::FromLuaConversionError { from, to: T::TYPE.to_string(), message: Some(fault.to_string()) },
    })
}

/// Converts to an mlua value by the rules for a result.
///
/// # Errors
/// If Lua cannot hold the value.
pub fn into_mlua<T: Push<M>, M>(value: T, lua: &Lua) -> mlua::Result<Value> {
    Ok(with_stack(lua, State::get_or_create(lua)?, |stack| {
        value.push(stack)?;
        Ok(stack.last().to_mlua()?)
    })?)
}

#[inline]
pub(super) fn read_foreign<T: FromLua>(slot: Slot<'_>, want: Option<&str>) -> Outcome<T> {
    let slot = slot.snapshot_table().unwrap_or(slot);
    slot.to_mlua().or_else(|error| read_refused(slot, error, want))
}

/// The user's own conversion knows nothing of views and snapshots, so it gets a second try on a copy without them.
#[cold]
fn read_refused<T: FromLua>(slot: Slot<'_>, error: mlua::Error, want: Option<&str>) -> Outcome<T> {
    match want {
        _ if matches!(error, mlua::Error::StackError | mlua::Error::MemoryError(_)) => {}
        None => match slot.with_plain_tables() {
            Ok(Some(copy)) => return copy.to_mlua().map_err(|error| refusal::<T>(copy, error, None)),
            Err(fault) if slot.shows_table() => return Err(fault),
            // A cyclic table has no such copy.
            Ok(None) | Err(_) => {}
        },
        Some("table") if slot.shows_table() => {
            return Err(slot.invalid("it is a view of a Rust value, and a Lua table is needed"));
        }
        Some(_) => {}
    }
    Err(refusal::<T>(slot, error, want))
}

/// How many of its values mlua can hold at once: they share one Lua stack.
const MLUA_VALUES: &str = if cfg!(any(feature = "lua51", feature = "luajit")) { "8,000" } else { "1,000,000" };

fn refusal<T>(slot: Slot<'_>, error: mlua::Error, want: Option<&str>) -> Fault {
    match (error, want) {
        (mlua::Error::FromLuaConversionError { .. }, Some(want)) => slot.mismatch(want),
        (mlua::Error::FromLuaConversionError { to, message: Some(message), .. }, None) => {
            slot.mismatch(to).because(message)
        }
        (mlua::Error::FromLuaConversionError { to, .. }, None) => slot.mismatch(to),
        (error, _) if errors::is_from_lua(&error) => error.into(),
        (mlua::Error::StackError, _) => Fault::failed(format_args!(
            "Rust has reached mlua's limit of about {MLUA_VALUES} tables, functions, strings and userdata held at once"
        )),
        (error, _) => slot.mismatch(short_name::<T>()).because(Fault::from(error)),
    }
}

/// A type's name without its modules.
fn short_name<T>() -> String {
    let words = std::any::type_name::<T>().split_inclusive(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    words.map(|word| word.rsplit("::").next().unwrap_or(word)).collect()
}

/// A type that crosses by the route `R`, as one of ours.
#[repr(transparent)]
pub struct Foreign<T, R>(pub(super) T, PhantomData<R>);

impl<T: ReadBy<R>, R> Read<()> for Foreign<T, R> {
    const TYPE: Type = T::TYPE;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        T::read_by(slot).map(|value| Self(value, PhantomData))
    }
}

impl<T: ResultType<R> + Clone, R> Push<()> for Foreign<T, R> {
    const TYPE: Type = T::TYPE;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.carefully(|| self.0.clone().push_one(stack))
    }
}

impl<T: ReadBy<R> + ResultType<R> + Clone + 'static, R: 'static> Stored<()> for Foreign<T, R> {
    const STORAGE: &'static Storage = &snapshot::storage(&stored::storage::<Self, ()>());
}

/// A `Vec` of them. As a field it has a view, so that one element is read without converting the rest.
#[repr(transparent)]
pub struct ForeignList<T, R>(Vec<T>, PhantomData<R>);

impl<T: ReadBy<R>, R> Read<()> for ForeignList<T, R> {
    const TYPE: Type = Type::Sequence(&T::TYPE);

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        ReadBy::<ByParts<(R,)>>::read_by(slot).map(|list| Self(list, PhantomData))
    }
}

impl<T: ResultType<R> + Clone, R> Push<()> for ForeignList<T, R> {
    const TYPE: Type = Type::Sequence(&T::TYPE);

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        // SAFETY: `Foreign` is transparent.
        let items = unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast::<Foreign<T, R>>(), self.0.len()) };
        items.push_ref(stack)
    }
}

impl<T: ReadBy<R> + ResultType<R> + Clone + 'static, R: 'static> Stored<()> for ForeignList<T, R> {
    // SAFETY: `Storage` is only used on a value of its type, borrowed in the mode that each function needs. Both
    // wrappers are transparent.
    const FORM: Form = Form::Container(&Container::Sequence(unsafe {
        Sequence {
            element: <Foreign<T, R> as Stored<()>>::STORAGE,
            len: |data| data.cast::<Vec<T>>().as_ref().len(),
            at: |data, position, mode| {
                let read = |list: &Vec<T>| list.get(position).map(NonNull::from);
                step(data, mode, read, |list| list.get_mut(position).map(NonNull::from)).map(NonNull::cast)
            },
            swap: |data, a, b| data.cast::<Vec<T>>().as_mut().swap(a, b),
            growth: Some(Growth {
                insert: |data, position, value| {
                    if let Some(Foreign::<T, R>(value, _)) = value.take().and_then(Temporary::into_inner) {
                        data.cast::<Vec<T>>().as_mut().insert(position, value);
                    }
                },
                remove: |data, position| {
                    let value = data.cast::<Vec<T>>().as_mut().remove(position);
                    Some(Temporary::stored(Foreign::<T, R>(value, PhantomData)))
                },
            }),
            is_array: false,
        }
    }));

    fn measure_stored(&self, meter: &mut Meter<'_>) {
        meter.field(&self.0, (Opaque,));
    }
}

impl<T: FromLua> ReadBy<Theirs> for T {
    const TYPE: Type = Type::Mlua("any");

    fn read_by(slot: Slot<'_>) -> Outcome<T> {
        read_foreign(slot, None)
    }

    /// As in mlua, a missing argument is nil.
    fn next(arguments: &mut Arguments<'_>) -> Outcome<T> {
        if arguments.len() > 0 {
            return arguments.required(&"any", |slot| read_foreign(slot, None));
        }
        match T::from_lua(Value::Nil, &arguments.stack.state().lua()?) {
            Ok(value) => Ok(value),
            Err(_) => arguments.required(&short_name::<T>(), |slot| read_foreign(slot, None)),
        }
    }
}

/// Pushes a value that needs nothing of mlua's state, or returns false.
#[inline]
fn push_if_scalar(value: &Value, stack: &Stack<'_>) -> bool {
    match *value {
        Value::Nil => stack.push_nil(),
        Value::Boolean(boolean) => stack.push_bool(boolean),
        Value::Number(number) => stack.push_number(number),
        Value::Integer(integer) => return stack.push_integer(integer).is_ok(),
        _ => return false,
    }
    true
}

macro_rules! mlua_types {
    ($($ty:ty = $name:literal $(or $absent:expr)?),*) => {$(
        impl Read<()> for $ty {
            const TYPE: Type = Type::Mlua($name);

            #[inline]
            fn read(slot: Slot<'_>) -> Outcome<Self> {
                read_foreign(slot, Some($name))
            }

            $(fn absent() -> Option<Self> {
                Some($absent)
            })?
        }

        impl Push<()> for $ty {
            const TYPE: Type = Type::Mlua($name);

            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.carefully(|| stack.push_mlua(self.clone()))
            }

            #[inline]
            fn push(self, stack: &Stack<'_>) -> Outcome<()> {
                if (&self as &dyn Any).downcast_ref().is_some_and(|value| push_if_scalar(value, stack)) {
                    return Ok(());
                }
                stack.carefully(|| stack.push_mlua(self))
            }
        }

        impl Stored<()> for $ty {}
    )*};
}

mlua_types! {
    Value = "any" or Value::Nil, Table = "table", Function = "function", LuaString = "string", Thread = "thread",
    AnyUserData = "userdata", LightUserData = "lightuserdata"
}

impl Argument<()> for &Lua {
    const TYPE: Type = Type::Context;
    type Held<'c> = Shared<'c, Lua>;

    fn hold<'c>(arguments: &mut Arguments<'c>) -> Outcome<Shared<'c, Lua>> {
        arguments.stack.state().lua().map(Shared::copy)
    }
}

impl Argument<()> for MultiValue {
    const TYPE: Type = Type::Variadic(&Type::Mlua("any"));
    type Held<'c> = Owned<Self>;

    fn hold(arguments: &mut Arguments<'_>) -> Outcome<Owned<Self>> {
        (0..arguments.len()).map(|_| argument::next::<Value, ()>(arguments)).collect::<Outcome<_>>().map(Owned::new)
    }
}

pub(super) fn spread_each<T>(
    values: impl ExactSizeIterator<Item = T>,
    stack: &Stack<'_>,
    push: impl Fn(T, &Stack<'_>) -> Outcome<()>,
) -> Outcome<c_int> {
    let top = stack.top();
    stack.close_tail();
    stack.reserve(values.len())?;
    values.into_iter().try_for_each(|value| push(value, stack))?;
    Ok(stack.top() - top)
}

impl Push<()> for MultiValue {
    const TYPE: Type = Type::Variadic(&Type::Mlua("any"));

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        super::sequence::push_each(self.iter(), stack)
    }

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        spread_each(self.into_iter(), stack, Value::push)
    }
}

impl<T: Push<M>, M> Push<Of<M>> for Variadic<T> {
    const TYPE: Type = Type::Variadic(&T::TYPE);

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        super::sequence::push_each(self.iter(), stack)
    }

    fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
        spread_each(self.into_iter(), stack, T::push)
    }
}
