//! Table structs, and enums that carry data: both cross as plain tables.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;

use super::proxy::Wanted;
use super::stored::{step, unassignable};
use super::{FieldType, Push, Read, Stored};
use crate::class::LuaType;
use crate::descriptor::{Container, Element, Form, Keyed, Shape, Storage, Type};
use crate::object::{Meter, Tracer};
use crate::raw::{Fault, Outcome, Slot, Stack, kinds};

/// The marker of a table struct that is declared by `D`.
pub struct AsRecord<D>(PhantomData<D>);

/// What the derive implements for a table struct or an enum that carries data.
///
/// # Safety
/// `part` and `part_mut` point into their argument, and do not panic for a place that its shape has.
pub unsafe trait Record<D: LuaType>: Sized + 'static {
    /// Its shapes and operations.
    const RECORD: RecordForm<Self>;
}

/// See [`Record`].
pub struct RecordForm<T> {
    /// One for each variant.
    pub shapes: &'static [Shape],
    /// Makes a variant from the values of its shape's keys.
    pub build: fn(usize, Fields<'_>) -> Outcome<T>,
    /// Which shape a value has.
    pub variant: fn(&T) -> usize,
    /// The field for the key at a place in that shape.
    pub part: fn(&T, usize) -> Element,
    /// The same, for writing.
    pub part_mut: fn(&mut T, usize) -> Element,
}

/// The values of a table's keys, which are on the stack.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    first: Slot<'a>,
    keys: &'static [&'static CStr],
}

impl<'a> Fields<'a> {
    #[expect(clippy::cast_possible_truncation, clippy::cast_possible_wrap, reason = "they fitted on the stack")]
    fn slot(self, place: usize) -> Slot<'a> {
        assert!(place < self.keys.len());
        Slot { index: self.first.index + place as c_int, ..self.first }
    }

    /// Converts the value of the key at `place`.
    ///
    /// # Errors
    /// If it does not fit.
    #[inline]
    pub fn read<T: FieldType<R>, R>(self, place: usize, _route: R) -> Outcome<T> {
        T::read(self.slot(place)).map_err(|fault| fault.within(format_args!(".{}", self.keys[place].to_string_lossy())))
    }

    /// Whether the table lacks the key at `place`.
    #[must_use]
    pub fn lacks(self, place: usize) -> bool {
        self.slot(place).is_nil()
    }
}

/// Fetches `keys` from a table and builds something from them.
///
/// # Errors
/// If the value is no table, or `build` fails.
#[inline]
pub fn read_shape<T>(
    slot: Slot<'_>,
    keys: &'static [&'static CStr],
    build: impl FnOnce(Fields<'_>) -> Outcome<T>,
) -> Outcome<T> {
    let (stack, top) = (slot.stack, slot.stack.top());
    stack.spend(keys.len() + 1)?;
    let built = stack.nested(|| build(Fields { first: slot.entries(Wanted::Struct, &"table")?.0.fields(keys)?, keys }));
    stack.truncate(top);
    built
}

#[inline]
fn shape_of<T: Record<D>, D: LuaType>(value: &T) -> &'static Shape {
    &T::RECORD.shapes[(T::RECORD.variant)(value)]
}

/// Which variant a table's tag names. A variant with no data may also be given as just its name.
fn variant_of(slot: Slot<'_>, shapes: &'static [Shape], want: &Type) -> Outcome<usize> {
    let Some((key, _)) = &shapes[0].tag else { return Ok(0) };
    let tag = if slot.is(kinds::STRING) { slot } else { slot.entries(Wanted::Struct, want)?.0.fields(&[key])? };
    let names = shapes.iter().filter_map(|shape| Some(shape.tag?.1));
    names.clone().position(|name| tag.string() == Some(name.as_bytes())).ok_or_else(|| {
        let (key, names) = (key.to_string_lossy(), names.collect::<Vec<_>>().join("', '"));
        slot.mismatch(want).because(format_args!("its '{key}' must be one of '{names}'"))
    })
}

impl<T: Record<D>, D: LuaType> Read<AsRecord<D>> for T {
    const TYPE: Type = Type::Record(D::definition);

    #[inline]
    fn read(slot: Slot<'_>) -> Outcome<Self> {
        let (shapes, want) = (T::RECORD.shapes, &Type::Record(D::definition));
        let variant = variant_of(slot, shapes, want)?;
        let Shape { tag, keys, .. } = &shapes[variant];
        if tag.is_some() && keys.is_empty() {
            return (T::RECORD.build)(variant, Fields { first: slot, keys });
        }
        read_shape(slot.table(want)?.0, keys, |fields| (T::RECORD.build)(variant, fields))
    }
}

impl<T: Record<D>, D: LuaType> Push<AsRecord<D>> for T {
    const TYPE: Type = Type::Record(D::definition);

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        let shape = shape_of(self);
        stack.push_fields(shape.all_keys(), shape.len(), |place| {
            let Element { data, storage } = shape.tag_at(place).unwrap_or_else(|| (T::RECORD.part)(self, place));
            // SAFETY: `Record` promises that this is a field of `self`, which is borrowed.
            unsafe { (storage.copy)(data, stack) }
        })
    }
}

impl Shape {
    fn len(&self) -> usize {
        self.keys.len() + usize::from(self.tag.is_some())
    }

    /// The keys, with the tag's last.
    pub(crate) fn all_keys(&self) -> impl Iterator<Item = &'static CStr> {
        self.keys.iter().copied().chain(self.tag.map(|(key, _)| key))
    }

    /// The variant's name, if `place` is the tag's. Its storage refuses assignment, so it is never written.
    fn tag_at(&'static self, place: usize) -> Option<Element> {
        const NAME: &Storage = &Storage {
            read: |_| Err(Fault::failed("the variant cannot be changed on its own; assign the whole value")),
            ..unassignable::<&'static str, _>()
        };
        let name = &self.tag.as_ref().filter(|_| place == self.keys.len())?.1;
        Some(Element { data: std::ptr::NonNull::from(name).cast(), storage: NAME })
    }
}

impl<T: Record<D>, D: LuaType> Stored<AsRecord<D>> for T {
    // SAFETY: `Storage` is only used on a value of its type, borrowed in the mode that each function needs.
    const FORM: Form = Form::Container(&Container::Keyed(unsafe {
        Keyed {
            len: |data| shape_of(data.cast::<T>().as_ref()).len(),
            keys: |data, stack| {
                let keys: Vec<_> = shape_of(data.cast::<T>().as_ref()).all_keys().collect();
                stack.push_list(keys.iter(), |key, stack| stack.push_bytes(key.to_bytes()))
            },
            find: |data, key, mode| {
                let (shape, name) = (shape_of(data.cast::<T>().as_ref()), key.string());
                let place = shape.all_keys().position(|key| Some(key.to_bytes()) == name);
                Ok(place.map(|place| {
                    shape.tag_at(place).unwrap_or_else(|| {
                        step::<T, _>(data, mode, |it| (T::RECORD.part)(it, place), |it| (T::RECORD.part_mut)(it, place))
                    })
                }))
            },
            entries: None,
        }
    }));

    fn trace_stored(&self, tracer: &mut Tracer<'_>) {
        for Element { data, storage } in (0..shape_of(self).keys.len()).map(|place| (T::RECORD.part)(self, place)) {
            // SAFETY: `Record` promises that this is a field of `self`, which is borrowed.
            unsafe { tracer.part(data, storage.trace) };
        }
    }

    fn measure_stored(&self, meter: &mut Meter<'_>) {
        meter.sample(0..shape_of(self).keys.len(), true, |place, meter| {
            let Element { data, storage } = (T::RECORD.part)(self, place);
            // SAFETY: `Record` promises that this is a field of `self`, which is borrowed.
            storage.measure.inspect(|measure| unsafe { measure(data, meter) });
        });
    }
}
