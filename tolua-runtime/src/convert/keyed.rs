//! Maps and sets. A set is a table whose values are `true`; a list of the members is accepted too.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::ptr::NonNull;

use super::proxy::Wanted;
use super::sequence::push_each;
use super::stored::{AsStored, modify, step};
use super::{Of, Push, Read, Stored};
use crate::descriptor::{Container, Element, Entries, Form, Keyed, MapKeys, Type};
use crate::object::{Measure, Meter, Tracer};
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
    ($([$($generics:tt)*] [$($key:tt)*] $map:ty, $set:ty, $numbers:ty;)*) => {$(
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
                entries: Some(Entries {
                    value: V::STORAGE,
                    exchange: |key, value, destination| {
                        let key = read_key::<K, A>(key)?;
                        let guard = destination()?;
                        let map = guard.data.cast::<Self>().as_mut();
                        let old = match value.take().and_then(Temporary::into_inner) {
                            Some(new) => map.insert(key, new),
                            None => map.remove(&key),
                        };
                        *value = old.map(Temporary::stored);
                        Ok(())
                    },
                    keys: Some(MapKeys {
                        storage: K::STORAGE,
                        check: |key| read_key::<K, A>(key).map(drop),
                        find: |data, key, mode| {
                            let key = key.cast::<K>().as_ref();
                            let found = step::<Self, _>(data, mode, |map| map.get(key).map(NonNull::from), |map| map.get_mut(key).map(NonNull::from));
                            found.map(|value| Element { data: value.cast(), storage: V::STORAGE })
                        },
                        number: |kept, key, unused, is_in_use| {
                            let (mut numbers, mut limit): ($numbers, usize) = kept.take().and_then(Temporary::into_inner).unwrap_or_default();
                            if numbers.len() >= limit {
                                numbers.retain(|_, &mut number| is_in_use(number));
                                limit = 2 * numbers.len() + 16;
                            }
                            let number = key.into_inner().map_or(unused, |key| *numbers.entry(key).or_insert(unused));
                            *kept = Some(Temporary::stored((numbers, limit)));
                            number
                        },
                    }),
                }),
            }}));

            fn trace_stored(&self, tracer: &mut Tracer<'_>) {
                self.values().for_each(|value| value.trace_stored(tracer));
            }

            fn measure_stored(&self, meter: &mut Meter<'_>) {
                Measure::<(AsStored<A>, AsStored<B>)>::measure(self, meter);
            }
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
            // SAFETY: as for a map. The `true` is only read, because assigning goes through `exchange`.
            const FORM: Form = Form::Container(&Container::Keyed(unsafe { Keyed {
                len: |data| data.cast::<Self>().as_ref().len(),
                keys: |data, stack| push_each(data.cast::<Self>().as_ref().iter(), stack),
                find: |data, key, _| {
                    let is_member = lookup_key::<K, A>(key)?.is_some_and(|key| data.cast::<Self>().as_ref().contains(&key));
                    Ok(is_member.then(|| Element { data: NonNull::from(&true).cast(), storage: <bool as Stored<()>>::STORAGE }))
                },
                entries: Some(Entries {
                    value: <bool as Stored<()>>::STORAGE,
                    exchange: |key, value, destination| {
                        let (key, is_member) = (read_key::<K, A>(key)?, value.take().and_then(Temporary::into_inner) == Some(true));
                        modify::<Self, _>(destination, |set| if is_member { set.replace(key) } else { set.take(&key) })
                    },
                    keys: None,
                }),
            }}));

            fn trace_stored(&self, tracer: &mut Tracer<'_>) {
                self.iter().for_each(|member| member.trace_stored(tracer));
            }

            fn measure_stored(&self, meter: &mut Meter<'_>) {
                Measure::<(AsStored<A>,)>::measure(self, meter);
            }
        }
    )*};
}

maps! {
    [S: BuildHasher + Default + 'static] [Eq + Hash] HashMap<K, V, S>, HashSet<K, S>, HashMap<K, u32>;
    [] [Ord] BTreeMap<K, V>, BTreeSet<K>, BTreeMap<K, u32>;
}
