//! Maps and sets. A set is a table whose values are `true`; a list of the members is accepted too.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::ptr::NonNull;

use super::proxy::Wanted;
use super::sequence::push_each;
use super::stored::{modify, step};
use super::{Of, Push, Read, Stored};
use crate::descriptor::{Container, Element, Form, Keyed, OwnedKeys, Type};
use crate::raw::{Fault, Outcome, Slot, Stack, Temporary, kinds};

/// A key to look up. One of the wrong type is simply not there, as in a table.
fn lookup_key<K: Read<M>, M>(slot: Slot<'_>) -> Outcome<Option<K>> {
    match read_key(slot) {
        Err(fault) if fault.is_mismatch() => Ok(None),
        key => key.map(Some),
    }
}

fn read_key<K: Read<M>, M>(slot: Slot<'_>) -> Outcome<K> {
    read_member(slot).map_err(|fault| fault.within(" (the key)"))
}

/// Reads a value without the truncation that would make `1.5` the same key as `1`.
fn read_member<K: Read<M>, M>(slot: Slot<'_>) -> Outcome<K> {
    if matches!(K::TYPE, Type::Integer) && slot.number().is_some_and(|number| number.fract() != 0.0) {
        return Err(slot.invalid("it must be a whole number"));
    }
    K::read(slot)
}

fn two_keys(key: Slot<'_>) -> Fault {
    key.invalid("this key and another convert to the same one").within(" (the key)")
}

/// Reads a map's entries. `insert` says whether the key was new.
#[inline]
pub(super) fn read_map<K: Read<A>, V: Read<B>, A, B>(
    slot: Slot<'_>,
    mut insert: impl FnMut(K, V) -> bool,
) -> Outcome<()> {
    let table = slot.entries(const { Wanted::map_of(&V::TYPE) }, &"table")?;
    slot.stack.nested(|| {
        table.each_pair(|key, value| if insert(read_key(key)?, V::read(value)?) { Ok(()) } else { Err(two_keys(key)) })
    })
}

/// Reads a set's members, from its keys or from a list, which may name one twice.
pub(super) fn read_set<K: Read<A>, A>(slot: Slot<'_>, mut insert: impl FnMut(K) -> bool) -> Outcome<()> {
    let table = slot.entries(Wanted::Map { of_functions: false }, &"table")?;
    let (stack, top) = (slot.stack, slot.stack.top());
    stack.nested(|| {
        if table.item(0, top, |first| Ok(first.is(kinds::BOOLEAN | kinds::NIL)))? {
            return table.each_pair(|key, value| {
                if !bool::read(value)? || insert(read_key(key)?) { Ok(()) } else { Err(two_keys(key)) }
            });
        }
        (0..table.list_length(const { K::TYPE.takes_nil() })?)
            .try_for_each(|position| table.item(position, top, read_member).map(|member| _ = insert(member)))
    })
}

macro_rules! maps {
    ($([$($generics:tt)*] [$($key:tt)*] $map:ty, $set:ty;)*) => {$(
        impl<K: Read<A> + $($key)*, V: Read<B>, A, B, $($generics)*> Read<Of<(A, B)>> for $map {
            const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);

            fn read(slot: Slot<'_>) -> Outcome<Self> {
                let mut map = Self::default();
                read_map(slot, |key, value| map.insert(key, value).is_none()).map(|()| map)
            }
        }

        impl<K: Push<A>, V: Push<B>, A, B, $($generics)*> Push<Of<(A, B)>> for $map {
            const TYPE: Type = Type::Map(&K::TYPE, &V::TYPE);
            const MOVES: bool = V::MOVES;

            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_map(self.iter(), |(key, value), stack| key.push_ref(stack).and_then(|()| value.push_ref(stack)))
            }

            fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_map(self.iter(), |(key, value), stack| key.push_ref(stack).and_then(|()| value.push_lent(stack)))
            }

            fn push(self, stack: &Stack<'_>) -> Outcome<()> {
                if !V::MOVES {
                    return self.push_ref(stack);
                }
                stack.push_moved_map(self.into_iter(), |(key, value), stack| key.push(stack).and_then(|()| value.push(stack)))
            }
        }

        impl<K: Stored<A> + mlua::MaybeSend + $($key)*, V: Stored<B>, A, B, $($generics)*> Stored<Of<(A, B)>> for $map {
            // SAFETY: `Storage` is only used on a value of its type, borrowed in the mode that each function needs.
            const FORM: Form = Form::Container(&Container::Keyed(unsafe { Keyed {
                len: |data| data.cast::<Self>().as_ref().len(),
                keys: |data, stack| push_each(data.cast::<Self>().as_ref().keys(), stack),
                find: |data, key, mode| {
                    let found = lookup_key::<K, A>(key)?.and_then(|key| {
                        step::<Self, _>(data, mode, |map| map.get(&key).map(NonNull::from), |map| map.get_mut(&key).map(NonNull::from))
                    });
                    Ok(found.map(|value| Element { data: value.cast(), storage: V::STORAGE }))
                },
                put: Some(|key, value, destination| {
                    let (key, value) = (read_key::<K, A>(key)?, <Option<V> as Read<Of<B>>>::read(value)?);
                    modify::<Self, _>(destination, |map| match value {
                        Some(value) => map.insert(key, value),
                        None => map.remove(&key),
                    })
                }),
                owned_keys: Some(OwnedKeys {
                    read: |key| read_key::<K, A>(key).map(Temporary::new),
                    find: |data, key, mode| {
                        let key = key.downcast_ref::<K>()?;
                        let found = step::<Self, _>(data, mode, |map| map.get(key).map(NonNull::from), |map| map.get_mut(key).map(NonNull::from));
                        found.map(|value| Element { data: value.cast(), storage: V::STORAGE })
                    },
                }),
            }}));
        }

        impl<K: Read<A> + $($key)*, A, $($generics)*> Read<Of<A>> for $set {
            const TYPE: Type = Type::Map(&K::TYPE, &Type::Boolean);

            fn read(slot: Slot<'_>) -> Outcome<Self> {
                let mut set = Self::default();
                read_set(slot, |member| set.insert(member)).map(|()| set)
            }
        }

        impl<K: Push<A>, A, $($generics)*> Push<Of<A>> for $set {
            const TYPE: Type = Type::Map(&K::TYPE, &Type::Boolean);

            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_map(self.iter(), |member, stack| member.push_ref(stack).map(|()| stack.push_bool(true)))
            }
        }

        impl<K: Stored<A> + $($key)*, A, $($generics)*> Stored<Of<A>> for $set {
            // SAFETY: as for a map. The `true` is only read, because assigning goes through `put`.
            const FORM: Form = Form::Container(&Container::Keyed(unsafe { Keyed {
                len: |data| data.cast::<Self>().as_ref().len(),
                keys: |data, stack| push_each(data.cast::<Self>().as_ref().iter(), stack),
                find: |data, key, _| {
                    let is_member = lookup_key::<K, A>(key)?.is_some_and(|key| data.cast::<Self>().as_ref().contains(&key));
                    Ok(is_member.then(|| Element { data: NonNull::from(&true).cast(), storage: <bool as Stored<()>>::STORAGE }))
                },
                put: Some(|key, value, destination| {
                    let (key, is_member) = (read_key::<K, A>(key)?, bool::read(value)?);
                    modify::<Self, _>(destination, |set| if is_member { set.replace(key) } else { set.take(&key) })
                }),
                owned_keys: None,
            }}));
        }
    )*};
}

maps! {
    [S: BuildHasher + Default + 'static] [Eq + Hash] HashMap<K, V, S>, HashSet<K, S>;
    [] [Ord] BTreeMap<K, V>, BTreeSet<K>;
}
