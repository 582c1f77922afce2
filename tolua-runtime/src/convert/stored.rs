//! The operations on a stored value, made for its type.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{FieldType, Push, Read, Stored};
use crate::descriptor::{Element, Form, Storage};
use crate::object::{Measure, Meter, Mode, Tracer};
use crate::raw::{Call, Fault, Guard, Outcome, Results, Slot, Stack, Temporary};

pub(super) const fn storage<T: Stored<M>, M>() -> Storage {
    Storage {
        form: T::FORM,
        scalar: T::SCALAR,
        leaf: T::LEAF,
        read: read::<T, M>,
        trace: trace::<T, M>,
        measure: if std::mem::needs_drop::<T>() { Some(measure::<T, M>) } else { None },
        set_field: set_field::<T, M>,
        ..unassignable::<T, M>()
    }
}

/// For a type that only goes to Lua, such as `&'static str`.
pub(super) const fn unassignable<T: Push<M> + 'static, M>() -> Storage {
    Storage {
        ty: T::TYPE,
        id: TypeId::of::<T>,
        size: size_of::<T>(),
        form: Form::Copied,
        scalar: None,
        leaf: None,
        copy: copy::<T, M>,
        read: |_| Err(cannot_assign()),
        trace: |_, _| (),
        measure: None,
        get_field: get_field::<T, M>,
        set_field: |_| Err(cannot_assign()),
        is_snapshot: false,
    }
}

pub(super) fn cannot_assign() -> Fault {
    Fault::failed("a value of this type cannot be made from a Lua value")
}

/// A field of a table struct, for its view. A `&mut` gives one that may be written to.
pub fn element<T: FieldType<R>, R>(value: NonNull<T>, _route: R) -> Element {
    Element { data: value.cast(), storage: T::STORAGE }
}

/// Takes one step into a stored `T` with the sort of reference that the borrow allows.
///
/// # Safety
/// `data` is a `T` that is borrowed in `mode`.
#[inline]
pub(super) unsafe fn step<T, R>(
    data: NonNull<u8>,
    mode: Mode,
    read: impl FnOnce(&T) -> R,
    write: impl FnOnce(&mut T) -> R,
) -> R {
    // SAFETY: the caller's promise.
    unsafe {
        match mode {
            Mode::Read => read(data.cast().as_ref()),
            Mode::Write => write(data.cast().as_mut()),
        }
    }
}

/// Changes the `T` at the destination. What `change` returns is dropped after the borrow has ended, so that an old
/// value's destructor may use the owner.
///
/// # Safety
/// The destination is a `T`, borrowed for writing.
#[inline]
pub(super) unsafe fn modify<T, Old>(
    destination: impl FnOnce() -> Outcome<Guard>,
    change: impl FnOnce(&mut T) -> Old,
) -> Outcome<()> {
    let guard = destination()?;
    // SAFETY: the caller's promise.
    let old = change(unsafe { guard.data.cast().as_mut() });
    drop(guard);
    drop(old);
    Ok(())
}

unsafe fn copy<T: Push<M>, M>(data: NonNull<u8>, stack: &Stack<'_>) -> Outcome<()> {
    // SAFETY: `Storage` is only used on a borrowed value of its type.
    unsafe { data.cast::<T>().as_ref() }.push_ref(stack)
}

fn read<T: Stored<M>, M>(value: Slot<'_>) -> Outcome<Temporary> {
    T::read(value).map(Temporary::stored)
}

unsafe fn trace<T: Stored<M>, M>(data: NonNull<u8>, tracer: &mut Tracer<'_>) {
    // Whatever holds a handle has a destructor.
    if std::mem::needs_drop::<T>() {
        // SAFETY: `Storage` is only used on a borrowed value of its type.
        unsafe { data.cast::<T>().as_ref() }.trace_stored(tracer);
    }
}

/// The plan that measures a value through [`Stored`].
pub(super) struct AsStored<M>(PhantomData<M>);

impl<T: Stored<M>, M> Measure<AsStored<M>> for T {
    const OWNS_HEAP: bool = std::mem::needs_drop::<T>();

    fn measure(&self, meter: &mut Meter<'_>) {
        self.measure_stored(meter);
    }
}

impl<T: Stored<M>, M> Measure<AsStored<M>> for [T] {
    const OWNS_HEAP: bool = std::mem::needs_drop::<T>();

    fn measure(&self, meter: &mut Meter<'_>) {
        meter.sample(self.iter(), true, T::measure_stored);
    }
}

unsafe fn measure<T: Stored<M>, M>(data: NonNull<u8>, meter: &mut Meter<'_>) {
    // SAFETY: `Storage` is only used on a borrowed value of its type.
    unsafe { data.cast::<T>().as_ref() }.measure_stored(meter);
}

fn get_field<T: Push<M>, M>(call: &Call<'_>) -> Results {
    let guard = call.lock_field(Mode::Read)?;
    // SAFETY: this is the getter only of fields of type `T`.
    call.stack.as_last_result(|| unsafe { copy::<T, M>(guard.data, &call.stack) }).map(|()| 1)
}

fn set_field<T: Read<M>, M>(call: &Call<'_>) -> Results {
    let new = call.arguments().required(&T::TYPE, T::read)?;
    // SAFETY: this is the setter only of fields of type `T`.
    unsafe { modify(|| call.lock_field_to_assign(), |old| std::mem::replace(old, new)) }.map(|()| 0)
}
