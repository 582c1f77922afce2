//! Tuples: several results, or a short list anywhere else.

use std::ffi::c_int;
use std::ptr::NonNull;

use super::proxy::Wanted;
use super::stored::step;
use super::{Of, Push, Read, Stored};
use crate::descriptor::{Container, Element, Form, Keyed, Type};
use crate::object::{Meter, Tracer};
use crate::raw::{Outcome, Slot, Stack, kinds};

impl Read<()> for () {
    const TYPE: Type = Type::Nothing;
    const WIDTH: c_int = 0;

    fn read(_: Slot<'_>) -> Outcome<()> {
        Ok(())
    }
}

impl Push<()> for () {
    const TYPE: Type = Type::Nothing;

    #[inline]
    fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
        stack.push_nil();
        Ok(())
    }

    #[inline]
    fn spread(self, _: &Stack<'_>) -> Outcome<c_int> {
        Ok(0)
    }
}

macro_rules! tuple {
    ($length:literal: $($place:tt $T:ident $M:ident),*) => {
        impl<$($T: Read<$M>, $M),*> Read<Of<($($M,)*)>> for ($($T,)*) {
            const TYPE: Type = Type::Tuple(&[$($T::TYPE),*]);

            const WIDTH: c_int = $length;

            fn gather(first: Slot<'_>) -> Outcome<Self> {
                Ok(($($T::read(Slot { index: first.index + $place, ..first })?,)*))
            }

            fn read(slot: Slot<'_>) -> Outcome<Self> {
                let table = slot.entries(Wanted::List, &"table")?;
                let length = table.list_length(const { $($T::TYPE.takes_nil())||* })?;
                if length > $length {
                    return Err(slot.invalid(format_args!("it must have {} elements, not {length}", $length)));
                }
                let top = slot.stack.top();
                slot.stack.nested(|| Ok(($(table.item($place, top, $T::read)?,)*)))
            }
        }

        impl<$($T: Push<$M>, $M),*> Push<Of<($($M,)*)>> for ($($T,)*) {
            const TYPE: Type = Type::Tuple(&[$($T::TYPE),*]);
            const MOVES: bool = $($T::MOVES)||*;

            fn push_ref(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_list(0_usize..$length, |place, stack| match place {
                    $($place => self.$place.push_ref(stack),)*
                    _ => ().push_ref(stack),
                })
            }

            fn push_lent(&self, stack: &Stack<'_>) -> Outcome<()> {
                stack.push_list(0_usize..$length, |place, stack| match place {
                    $($place => self.$place.push_lent(stack),)*
                    _ => ().push_ref(stack),
                })
            }

            fn push(self, stack: &Stack<'_>) -> Outcome<()> {
                if !Self::MOVES {
                    return self.push_ref(stack);
                }
                stack.nested(|| self.spread(stack).and_then(|count| stack.gather(count)))
            }

            #[inline]
            fn spread(self, stack: &Stack<'_>) -> Outcome<c_int> {
                stack.close_tail();
                if $length > 4 {
                    stack.reserve($length)?;
                }
                $(self.$place.push(stack)?;)*
                Ok($length)
            }
        }

        impl<$($T: Stored<$M>, $M),*> Stored<Of<($($M,)*)>> for ($($T,)*) {
            const FORM: Form = Form::Container(&Container::Keyed(Keyed {
                len: |_| $length,
                keys: |_, stack| stack.push_list(0_usize..$length, |place, stack| (place + 1).push(stack)),
                find: |data, key, mode| {
                    let place = key.number().filter(|_| key.is(kinds::NUMBER));
                    $(if place == Some(f64::from($place + 1)) {
                        // SAFETY: `Storage` is only used on a value of its type, borrowed in this mode.
                        let part = unsafe { step::<Self, _>(data, mode, |it| NonNull::from(&it.$place), |it| NonNull::from(&mut it.$place)) };
                        return Ok(Some(Element { data: part.cast(), storage: $T::STORAGE }));
                    })*
                    Ok(None)
                },
                entries: None,
            }));

            fn trace_stored(&self, tracer: &mut Tracer<'_>) {
                $(self.$place.trace_stored(tracer);)*
            }

            fn measure_stored(&self, meter: &mut Meter<'_>) {
                $(self.$place.measure_stored(meter);)*
            }
        }
    };
}

tuple!(1: 0 A MA);
tuple!(2: 0 A MA, 1 B MB);
tuple!(3: 0 A MA, 1 B MB, 2 C MC);
tuple!(4: 0 A MA, 1 B MB, 2 C MC, 3 D MD);
tuple!(5: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME);
tuple!(6: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF);
tuple!(7: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF, 6 G MG);
tuple!(8: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF, 6 G MG, 7 H MH);
tuple!(9: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF, 6 G MG, 7 H MH, 8 I MI);
tuple!(10: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF, 6 G MG, 7 H MH, 8 I MI, 9 J MJ);
tuple!(11: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF, 6 G MG, 7 H MH, 8 I MI, 9 J MJ, 10 K MK);
tuple!(12: 0 A MA, 1 B MB, 2 C MC, 3 D MD, 4 E ME, 5 F MF, 6 G MG, 7 H MH, 8 I MI, 9 J MJ, 10 K MK, 11 L ML);
