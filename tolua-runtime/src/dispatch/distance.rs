//! How far a call's arguments are from a function's parameters, which ranks its overloads.
//!
//! This only ranks. The conversions decide what is accepted, so the closest overload may still refuse the call.

use std::cell::Cell;

use crate::convert::proxy::Wanted;
use crate::descriptor::{Function, Kind, Passing, Shape, Type};
use crate::object::TypeInfo;
use crate::raw::{Arguments, Flags, Instance, Outcome, Slot, kinds};

/// A sum of the steps below. One step outweighs 255 of the step before it.
pub(crate) type Distance = u64;

pub(crate) const EXACT: Distance = 0;
/// A value for an `Option` or a `Variadic`, or a parameter or a key that is left out.
const LOOSE: Distance = 1;
/// An integer for a float. A whole float for an integer counts twice.
const SUBTYPE: Distance = 1 << 8;
/// One class up the chain, or a table for a map, which is more general than a list or a struct.
const BASE: Distance = 1 << 16;
/// A key that a struct does not declare.
const IGNORED: Distance = 1 << 24;
/// Anything for a parameter that takes any value. For one that takes any table or any userdata, half of this.
const ANY: Distance = 1 << 32;
/// A fraction for an integer.
const TRUNCATED: Distance = 1 << 40;
/// A value of another Lua type that converts.
const COERCED: Distance = 1 << 48;
/// A value that the conversion is expected to refuse.
pub(crate) const MISMATCH: Distance = 1 << 56;

/// Measures distances, with or without looking inside tables.
pub(crate) struct Ruler {
    reads_tables: bool,
    /// Set when a table was taken to be exact, unread.
    pub(crate) has_skipped_a_table: Cell<bool>,
}

impl Ruler {
    pub(crate) fn new(reads_tables: bool) -> Self {
        Self { reads_tables, has_skipped_a_table: Cell::new(false) }
    }

    pub(crate) fn to_function(&self, mut arguments: Arguments<'_>, function: &Function) -> Distance {
        let mut total = EXACT;
        for parameter in function.parameters {
            total = total.saturating_add(match &parameter.ty {
                Type::Context => EXACT,
                Type::Variadic(ty) => {
                    arguments.by_ref().fold(LOOSE, |sum, value| sum.saturating_add(self.to_type(value, ty)))
                }
                ty => match arguments.next() {
                    None => LOOSE,
                    Some(value) if parameter.default.is_some() && value.is_nil() => EXACT,
                    Some(value) => self.to_type(value, ty),
                },
            });
        }
        total
    }

    fn to_type(&self, value: Slot<'_>, ty: &Type) -> Distance {
        let if_kind = |kinds, distance| if value.is(kinds) { distance } else { MISMATCH };
        match ty {
            Type::Boolean if value.is_nil() => COERCED,
            Type::Boolean => if_kind(kinds::BOOLEAN, EXACT),
            Type::Integer | Type::Enum(_) => to_number(value, true),
            Type::Number => to_number(value, false),
            Type::String | Type::Mlua("string") if value.is(kinds::STRING) => EXACT,
            Type::String | Type::Mlua("string") => value.number().map_or(MISMATCH, |_| COERCED),
            Type::Optional(_) if value.is_nil() => EXACT,
            Type::Optional(inner) => self.to_type(value, inner).saturating_add(LOOSE),
            Type::Callback(..) | Type::Mlua("function") => if_kind(kinds::FUNCTION, EXACT),
            Type::Mlua("thread") => if_kind(kinds::THREAD, EXACT),
            Type::Mlua("table") if value.is_snapshot() => ANY / 2,
            Type::Mlua("table") => if_kind(kinds::TABLE, ANY / 2),
            Type::Mlua("userdata") => if_kind(kinds::USERDATA, ANY / 2),
            Type::Mlua("lightuserdata") => if_kind(1 << mlua::ffi::LUA_TLIGHTUSERDATA, EXACT),
            Type::Class { definition, passing, .. } => match (value.instance(), definition().info()) {
                (Some(object), Some(class)) if !object.is_container() => to_class(object, class, *passing),
                _ => self.to_table_type(value, ty),
            },
            // A variant with no data may be given as its name.
            Type::Record(_) if value.is(kinds::STRING) => COERCED,
            Type::Record(_) | Type::Sequence(_) | Type::Map(..) | Type::Tuple(_) => self.to_table_type(value, ty),
            _ => ANY,
        }
    }

    fn to_table_type(&self, value: Slot<'_>, ty: &Type) -> Distance {
        if !value.is(kinds::TABLE) && !value.shows_table() {
            return MISMATCH;
        } else if !self.reads_tables {
            self.has_skipped_a_table.set(true);
            return EXACT;
        }
        let (stack, top) = (value.stack, value.stack.top());
        // The conversion will meet the same fault, and report it.
        let distance = stack.nested(|| self.read_table(value, ty)).unwrap_or(MISMATCH);
        stack.truncate(top);
        distance
    }

    fn read_table(&self, value: Slot<'_>, ty: &Type) -> Outcome<Distance> {
        let value = match ty {
            Type::Sequence(_) | Type::Tuple(_) => value.entries(Wanted::List, ty)?.0,
            Type::Map(_, values) => value.entries(Wanted::map_of(values), ty)?.0,
            Type::Record(_) => value.entries(Wanted::Struct, ty)?.0,
            _ => value,
        };
        match (ty, ty.definition().map(|definition| definition.declared.kind)) {
            (Type::Class { passing, .. }, Some(Kind::Class { info, table_keys, .. })) => {
                match (value.object()?.filter(|(object, _)| !object.is_container()), table_keys) {
                    (Some((object, _)), _) => Ok(to_class(object, info, *passing)),
                    (None, Some(keys)) => {
                        let is_declared = |name: &[u8]| keys.iter().any(|(key, _)| key.as_bytes() == name);
                        let distance = to_struct(value, keys.len(), |name, _| is_declared(name).then_some(EXACT))?;
                        Ok(distance + 2 * BASE)
                    }
                    (None, None) => Ok(MISMATCH),
                }
            }
            (_, Some(Kind::Record(shapes))) => self.to_shapes(value, shapes),
            (Type::Sequence(element), _) => {
                furthest_entry(value, |key, item| self.to_item(key, item, |_| Some(element)))
            }
            (Type::Tuple(parts), _) => furthest_entry(value, |key, item| self.to_item(key, item, |at| parts.get(at))),
            (Type::Map(key_type, item_type), _) => furthest_entry(value, |key, item| {
                // A set takes a list of its members too.
                if matches!(item_type, Type::Boolean) && key.is(kinds::NUMBER) && !item.is(kinds::BOOLEAN) {
                    return self.to_type(item, key_type).saturating_add(2 * BASE);
                }
                self.to_type(key, key_type).saturating_add(self.to_type(item, item_type)).saturating_add(BASE)
            }),
            _ => Ok(MISMATCH),
        }
    }

    /// For one entry of a list. `type_at` counts from 0.
    fn to_item<'t>(&self, key: Slot<'_>, item: Slot<'_>, type_at: impl Fn(usize) -> Option<&'t Type>) -> Distance {
        if key.string() == Some(b"n") {
            return LOOSE;
        }
        let index = key.is(kinds::NUMBER).then(|| key.quick_integer()).flatten();
        let ty = index.and_then(|index| type_at(usize::try_from(index).ok()?.checked_sub(1)?));
        ty.map_or(MISMATCH, |ty| self.to_type(item, ty))
    }

    fn to_shapes(&self, value: Slot<'_>, shapes: &[Shape]) -> Outcome<Distance> {
        let tag_key = shapes.first().and_then(|shape| shape.tag).map(|(key, _)| key);
        let tag = tag_key.map(|key| value.table(&"table")?.0.fields(&[key])).transpose()?;
        let is_named = |shape: &&Shape| shape.tag.map(|(_, name)| name.as_bytes()) == tag.and_then(Slot::string);
        let Some(shape) = shapes.iter().find(is_named) else { return Ok(MISMATCH) };
        to_struct(value, shape.all_keys().count(), |name, item| {
            let place = shape.all_keys().position(|key| key.to_bytes() == name)?;
            Some(shape.values.get(place).map_or(EXACT, |field| self.to_type(item, &field.ty)))
        })
    }
}

fn to_number(value: Slot<'_>, wants_integer: bool) -> Distance {
    let Some(number) = value.number() else { return MISMATCH };
    let is_whole = number.fract() == 0.0;
    if value.is(kinds::STRING) {
        return if wants_integer && !is_whole { COERCED + TRUNCATED } else { COERCED };
    }
    match (wants_integer, is_whole && !value.has_float_subtype()) {
        (true, true) | (false, false) => EXACT,
        (false, true) => SUBTYPE,
        (true, false) if is_whole => 2 * SUBTYPE,
        (true, false) => TRUNCATED,
    }
}

fn to_class(object: Instance<'_>, class: &TypeInfo, passing: Passing) -> Distance {
    if passing == Passing::Mutable && object.head.has(Flags::CONST) {
        return MISMATCH;
    }
    let ancestor = (0..).zip(object.info.lineage()).find(|(_, ancestor)| std::ptr::eq(*ancestor, class));
    ancestor.map_or(MISMATCH, |(steps, _)| steps * BASE)
}

/// A collection is as far as its furthest entry, so that a long one does not outweigh the other arguments.
fn furthest_entry(value: Slot<'_>, to_entry: impl Fn(Slot<'_>, Slot<'_>) -> Distance) -> Outcome<Distance> {
    let mut furthest = EXACT;
    value.table(&"table")?.each_pair(|key, item| {
        if furthest < MISMATCH {
            furthest = furthest.max(to_entry(key, item));
        }
        Ok(())
    })?;
    Ok(furthest)
}

/// `to_field` gives none for a name that is not among the struct's `declared` keys.
fn to_struct(
    value: Slot<'_>,
    declared: usize,
    to_field: impl Fn(&[u8], Slot<'_>) -> Option<Distance>,
) -> Outcome<Distance> {
    let (mut total, mut missing, mut ignored) = (EXACT, declared as Distance, 0_u8);
    value.table(&"table")?.each_pair(|key, item| {
        match key.string().filter(|_| total < MISMATCH).and_then(|name| to_field(name, item)) {
            Some(distance) => (total, missing) = (total.saturating_add(distance), missing.saturating_sub(1)),
            None => ignored = ignored.saturating_add(1),
        }
        Ok(())
    })?;
    Ok(total.saturating_add(missing * LOOSE + Distance::from(ignored) * IGNORED))
}
