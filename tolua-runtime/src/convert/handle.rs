//! Handles: the object itself crosses, with its identity.

use mlua::{FromLua, IntoLua, Lua, Value};

use super::class::find;
use super::{Push, Read, Stored, from_mlua, into_mlua};
use crate::class::{LuaClass, LuaType, ObjectClass};
use crate::descriptor::{Passing, Type};
use crate::handle::{ConstObj, Obj, WeakObj};
use crate::object::{Measure, Meter, Mode, Ownership, Trace, Tracer, Whole};
use crate::raw::{Call, Flags, Outcome, Slot, Stack, Terms};

const fn handle_type<T: ObjectClass>(passing: Passing) -> Type {
    Type::Class { definition: T::definition, passing, lacks_clone: false }
}

#[inline]
fn read<T: ObjectClass>(slot: Slot<'_>, passing: Passing) -> Outcome<Obj<T>> {
    let found =
        find(slot, T::INFO)?.filter(|found| passing == Passing::Const || !found.instance.head.has(Flags::CONST));
    let object = found.map(|found| found.instance.handle(Some(found.slot))).transpose()?;
    object.and_then(Obj::cast).ok_or_else(|| slot.mismatch(handle_type::<T>(passing)))
}

impl<T: ObjectClass> Read<()> for Obj<T> {
    const TYPE: Type = handle_type::<T>(Passing::Mutable);

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<Self> {
        read(slot, Passing::Mutable)
    }
}

impl<T: ObjectClass> Push<()> for Obj<T> {
    const TYPE: Type = handle_type::<T>(Passing::Mutable);
    const MOVES: bool = matches!(T::INFO.ownership, Ownership::Counted);

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.push_object(&self.object, Terms::Shared)
    }

    #[inline]
    fn push(self, stack: &Stack<'_>) -> Outcome<()> {
        stack.hand_over_object(self.object, Terms::Shared)
    }
}

impl<T: ObjectClass> Read<()> for ConstObj<T> {
    const TYPE: Type = handle_type::<T>(Passing::Const);

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        read(slot, Passing::Const).map(Self)
    }
}

impl<T: ObjectClass> Push<()> for ConstObj<T> {
    const TYPE: Type = handle_type::<T>(Passing::Const);
    const MOVES: bool = <Obj<T> as Push<()>>::MOVES;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.push_object(&self.0.object, Terms::Const)
    }

    fn push(self, stack: &Stack<'_>) -> Outcome<()> {
        stack.hand_over_object(self.0.object, Terms::Const)
    }
}

impl<T: ObjectClass> Read<()> for WeakObj<T> {
    const TYPE: Type = <Option<Obj<T>> as Read<_>>::TYPE;

    fn read(slot: Slot<'_>) -> Outcome<Self> {
        Ok(<Option<Obj<T>>>::read(slot)?.as_ref().map_or_default(Obj::downgrade))
    }

    fn absent() -> Option<Self> {
        Some(Self::new())
    }
}

impl<T: ObjectClass> Push<()> for WeakObj<T> {
    const TYPE: Type = <Self as Read<()>>::TYPE;

    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.carefully(|| self.upgrade().push(stack))
    }
}

macro_rules! handles {
    ($($handle:ident)*) => {$(
        impl<T: ObjectClass> Stored<()> for $handle<T> {
            fn trace_stored(&self, tracer: &mut Tracer<'_>) {
                self.trace(tracer);
            }

            fn measure_stored(&self, meter: &mut Meter<'_>) {
                Measure::<Whole>::measure(self, meter);
            }
        }

        impl<T: ObjectClass> FromLua for $handle<T> {
            fn from_lua(value: Value, lua: &Lua) -> mlua::Result<Self> {
                from_mlua::<Self, ()>(value, lua)
            }
        }

        impl<T: ObjectClass> IntoLua for $handle<T> {
            fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
                into_mlua::<Self, ()>(self, lua)
            }
        }

        impl<T: ObjectClass> IntoLua for &$handle<T> {
            fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
                into_mlua(self, lua)
            }
        }
    )*};
}

handles!(Obj ConstObj WeakObj);

impl Call<'_> {
    /// A handle to `self`.
    ///
    /// # Errors
    /// If it is dead, const, or a field of something else.
    #[inline]
    #[expect(clippy::missing_panics_doc, reason = "the trampoline has checked the class")]
    pub fn this_obj<D: LuaType, T: ObjectClass + LuaClass<D>>(&self) -> Outcome<Obj<T>> {
        self.this_handle(Mode::Write).map(|object| Obj::cast(object).expect("`self` is of the declaring class"))
    }
}
