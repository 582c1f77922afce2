//! A list's methods, which act as the `table` library's functions do. Before Lua 5.3 those refuse a userdata.

use std::ffi::c_int;

use mlua::ffi;

use super::container::{CONTAINER, Subject, blame};
use super::{Step, View, ViewSlot};
use crate::convert::Read;
use crate::descriptor::{Container, Entry, Form, Growth, Role, Sequence};
use crate::object::Mode;
use crate::raw::message::{self, INDENT, OUT_OF_RANGE};
use crate::raw::peer::extra;
use crate::raw::{Arguments, Call, Fault, Outcome, Results, Scalar, Slot, Temporary, chain, kinds, vm, widen};

pub(crate) static LIST_METHODS: [Entry; 5] = [
    Entry::builtin("insert", Role::Call, Some(&CONTAINER), insert),
    Entry::builtin("remove", Role::Call, Some(&CONTAINER), remove),
    Entry::builtin("sort", Role::Call, Some(&CONTAINER), sort),
    Entry::builtin("concat", Role::Call, Some(&CONTAINER), concat),
    Entry::builtin("unpack", Role::Call, Some(&CONTAINER), unpack),
];

/// The error for a key that is neither an index nor a method.
pub(super) fn no_such_method(key: Slot<'_>) -> Fault {
    let names = LIST_METHODS.each_ref().map(|method| method.key).join(", ");
    let help = key
        .string()
        .map_or_default(|_| format!("{INDENT}a list has no {}; its methods are {names}.\n", key.describe_key()));
    Fault::verbatim(message::bad_index(&key.type_name()) + &help)
}

/// Pushes the method that the key names, which the list's metatable holds.
pub(super) fn push_method(list: ViewSlot<'_>, key: Slot<'_>) -> Option<()> {
    let (l, name) = (key.stack.l, key.string()?);
    LIST_METHODS.iter().find(|method| method.key.as_bytes() == name)?;
    // SAFETY: our userdata has a metatable, there is room, and a raw read does not raise.
    unsafe {
        ffi::lua_getmetatable(l, list.slot.index);
        key.push_copy();
        ffi::lua_rawget(l, -2);
    }
    Some(())
}

/// A position as the key of a Lua list.
fn name(position: usize) -> ffi::lua_Integer {
    (position + 1).cast_signed() as ffi::lua_Integer
}

#[derive(Clone, Copy)]
pub(super) struct List<'a, 'c> {
    pub(super) subject: Subject<'a, 'c>,
    pub(super) sequence: &'static Sequence,
}

impl<'a, 'c> List<'a, 'c> {
    /// `self` and its length.
    fn of(call: &'a Call<'c>) -> Outcome<(Self, usize)> {
        let subject = Subject::of(call)?;
        let Container::Sequence(sequence) = subject.container else { return Err(Fault::failed("it is not a list")) };
        subject.this.instance.refresh();
        Ok((Self { subject, sequence }, subject.len()?))
    }

    fn growth(self) -> Outcome<&'static Growth> {
        self.sequence.growth.as_ref().ok_or_else(|| Fault::failed("the length of a fixed array cannot be changed"))
    }

    /// Runs `change` on the list, unless a script has changed its length meanwhile.
    fn change(self, length: usize, change: impl FnOnce(std::ptr::NonNull<u8>)) -> Outcome<()> {
        let guard = self.subject.call.lock_this(Mode::Write)?;
        // SAFETY: the guard is on the list.
        if unsafe { (self.sequence.len)(guard.data) } != length {
            return Err(Fault::failed("the list's length has changed during the call"));
        }
        change(guard.data);
        Ok(())
    }

    /// The position is at most the length.
    pub(super) fn insert(self, position: usize, length: usize, value: Slot<'a>) -> Outcome<()> {
        let growth = self.growth()?;
        let insert = |value: &mut Option<Temporary>| {
            // SAFETY: the list is borrowed and has this position, and the value was made for its elements.
            self.change(length, |list| unsafe { (growth.insert)(list, position, value) })
        };
        // To the views, it is appended and then moves down.
        let site = || self.subject.position_site(self.sequence, length);
        let renumber = || self.swap_views(&mut (position..length).rev().map(|at| (at, at + 1)));
        self.subject.store(self.sequence.element, Some(value), site, &insert, &renumber)
    }

    /// The position is less than the length.
    pub(super) fn remove(self, position: usize, length: usize) -> Outcome<()> {
        let growth = self.growth()?;
        // SAFETY: the list is borrowed and has this position.
        let remove = |old: &mut _| self.change(length, |list| *old = unsafe { (growth.remove)(list, position) });
        let site = || self.subject.position_site(self.sequence, position);
        let renumber = || self.swap_views(&mut (position + 1..length).map(|at| (at - 1, at)));
        self.subject.store(self.sequence.element, None, site, &remove, &renumber)
    }

    /// Swaps the views of each pair of positions.
    fn swap_views(self, pairs: &mut dyn ExactSizeIterator<Item = (usize, usize)>) -> Outcome<()> {
        let (stack, l) = (&self.subject.call.stack, self.subject.call.stack.l);
        if pairs.len() == 0 || !stack.push_views(Some(self.subject.this.object()), true) {
            return Ok(());
        }
        // SAFETY: the closure owns nothing, and is given the table of views, which has nothing else under a number. A
        // position points to nothing, so it can change while its view is in use.
        unsafe {
            stack.protect(1, 0, || {
                for (first, second) in &mut *pairs {
                    let kinds = [first, second].map(|position| ffi::lua_rawgeti(l, 1, name(position)));
                    for position in [first, second].into_iter().filter(|_| kinds != [ffi::LUA_TNIL; 2]) {
                        let top = vm::top(l);
                        if let Some(view) = vm::memory(l, top) {
                            view.cast::<View>().as_ref().step.set(Step::Position(position));
                            vm::push_user_value(l, top);
                            ffi::lua_pushinteger(l, name(position));
                            ffi::lua_rawseti(l, -2, extra::NAME.into());
                            vm::truncate(l, top);
                        }
                        stack.state.without_memory_limit(|| ffi::lua_rawseti(l, 1, name(position)));
                    }
                    vm::truncate(l, 1);
                }
            })
        }
    }

    /// Gives a function that pushes an element, and nothing else. It borrows the list once, since that may run a getter.
    fn reader(self) -> Outcome<impl Fn(usize) -> Outcome<Slot<'a>>> {
        let (stack, guard) = (&self.subject.call.stack, self.subject.call.lock_this(Mode::Read)?);
        Ok(move |position| {
            let index = stack.top() + 1;
            // SAFETY: the guard is on the list.
            unsafe { self.subject.push_position(&guard, self.sequence, position, false) }?;
            if stack.top() > index {
                // SAFETY: both are in the frame.
                unsafe { ffi::lua_replace(stack.l, index) };
                stack.truncate(index);
            }
            Ok(Slot { stack, index })
        })
    }

    /// The indices from and to which the arguments say to go.
    fn range(self, length: usize, mut arguments: Arguments<'_>) -> Outcome<std::ops::RangeInclusive<i64>> {
        let first = self.subject.this.view.first_index(self.sequence);
        let last = i64::try_from(length).unwrap_or(i64::MAX) - 1 + first;
        let range = optional(&mut arguments)?.unwrap_or(first)..=optional(&mut arguments)?.unwrap_or(last);
        arguments.end().map(|()| range)
    }

    /// The positions in the order that sorts their elements.
    fn order(self, length: usize, comes_before: Option<Slot<'_>>) -> Outcome<Vec<usize>> {
        let (stack, l) = (&self.subject.call.stack, self.subject.call.stack.l);
        let mut order: Vec<_> = (0..length).collect();
        if let Some(scalar) = self.sequence.element.scalar.filter(|&it| comes_before.is_none() && it != Scalar::Bool) {
            let guard = self.subject.call.lock_this(Mode::Read)?;
            // SAFETY: the guard is on the list, whose elements are of this type.
            let load = |&at: &usize| unsafe {
                (self.sequence.at)(guard.data, at, Mode::Read).map_or(0.0, |it| scalar.load(it))
            };
            let numbers: Vec<_> = order.iter().map(load).collect();
            order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
            return Ok(order);
        }
        comes_before.map_or_else(|| stack.push_nil(), Slot::push_copy);
        self.reader().and_then(|push| stack.push_moved_list(0..length, |position, _| push(position).map(drop)))?;
        let mut spare = order.clone();
        // SAFETY: this runs in the protected call below, which has the function at 1 and the elements at 2.
        let is_less = |a: usize, b: usize| unsafe {
            vm::push_copy(l, 1);
            [a, b].into_iter().for_each(|position| _ = ffi::lua_rawgeti(l, 2, name(position)));
            let is_less = if comes_before.is_some() {
                ffi::lua_call(l, 2, 1);
                vm::truth(l, 3)
            } else {
                vm::is_less(l, 4, 5)
            };
            vm::truncate(l, 2);
            is_less
        };
        // SAFETY: the closure owns nothing, and the sort does not panic.
        unsafe {
            stack.protect_scripts(2, 0, || {
                chain::bounded(l, stack.state, || merge_sort(&mut order, &mut spare, &is_less))
            })
        }?;
        Ok(order)
    }
}

/// The standard library's sort owns memory, which a Lua error would jump over, and panics on an inconsistent order.
/// `spare` starts as a copy of `items`.
fn merge_sort(items: &mut [usize], spare: &mut [usize], is_less: &impl Fn(usize, usize) -> bool) {
    if items.len() < 2 {
        return;
    }
    let (mut left, mut right) = spare.split_at_mut(items.len() / 2);
    let (left_spare, right_spare) = items.split_at_mut(left.len());
    merge_sort(left, left_spare, is_less);
    merge_sort(right, right_spare, is_less);
    for item in items {
        let from_right = right.first().is_some_and(|&right| left.first().is_none_or(|&left| is_less(right, left)));
        if let Some(next) = (if from_right { &mut right } else { &mut left }).split_off_first_mut() {
            *item = *next;
        }
    }
}

/// The swaps that bring the element at `order[position]` to each position.
fn swaps(mut order: Vec<usize>) -> Vec<(usize, usize)> {
    let mut swaps = Vec::new();
    for start in 0..order.len() {
        let mut position = start;
        while let from = std::mem::replace(&mut order[position], position)
            && from != start
            && from != position
        {
            swaps.push((position, from));
            position = from;
        }
    }
    swaps
}

fn optional(arguments: &mut Arguments<'_>) -> Outcome<Option<i64>> {
    let slot = arguments.next().filter(|slot| !slot.is_nil());
    slot.map(|slot| i64::read(slot).map_err(|fault| fault.at(slot.index))).transpose()
}

fn insert(call: &Call<'_>) -> Results {
    let ((list, length), mut arguments) = (List::of(call)?, call.arguments());
    list.subject.prepare_write()?;
    let index = (arguments.len() > 1).then(|| arguments.required(&"number", i64::read)).transpose()?;
    let value = arguments.required(&list.sequence.element.ty, Ok)?;
    arguments.end()?;
    let position = index.map_or(length, |index| list.subject.position_of(list.sequence, index));
    if position > length {
        return Err(Fault::verbatim(OUT_OF_RANGE));
    }
    list.insert(position, length, value).map(|()| 0).map_err(|fault| blame(fault, value))
}

fn remove(call: &Call<'_>) -> Results {
    let ((list, length), mut arguments) = (List::of(call)?, call.arguments());
    list.subject.prepare_write().and(list.growth())?;
    let index = optional(&mut arguments)?;
    arguments.end()?;
    // `list:remove(#list)` is allowed on an empty list too.
    let index = index.filter(|&index| length > 0 || index != 0);
    let position = index.map_or(length.saturating_sub(1), |index| list.subject.position_of(list.sequence, index));
    if position > length {
        return Err(Fault::verbatim(OUT_OF_RANGE));
    }
    let removed = list.reader().and_then(|push| push(position))?;
    if position < length {
        list.remove(position, length)?;
    }
    call.stack.truncate(removed.index);
    Ok(1)
}

fn sort(call: &Call<'_>) -> Results {
    let ((list, length), mut arguments) = (List::of(call)?, call.arguments());
    list.subject.prepare_write()?;
    let comes_before = arguments.next().filter(|slot| !slot.is_nil());
    if let Some(slot) = comes_before.filter(|slot| !slot.is(kinds::FUNCTION)) {
        return Err(slot.mismatch("function").at(slot.index));
    }
    arguments.end()?;
    let swaps = swaps(list.order(length, comes_before)?);
    call.stack.before_call(list.subject.this.instance);
    // SAFETY: the list is borrowed, and has these positions.
    list.change(length, |data| swaps.iter().for_each(|&(a, b)| unsafe { (list.sequence.swap)(data, a, b) }))?;
    let outcome = call.stack.conclude(Ok(()));
    let is_refused = outcome.is_err() && list.subject.this.instance.is_in_property();
    if !is_refused && !matches!(list.sequence.element.form, Form::Copied) {
        list.swap_views(&mut swaps.into_iter())?;
    }
    outcome.map(|()| 0)
}

fn concat(call: &Call<'_>) -> Results {
    let ((list, length), mut arguments) = (List::of(call)?, call.arguments());
    let separator = arguments.next().filter(|slot| !slot.is_nil());
    let separator = separator.map(|slot| slot.text().map_err(|fault| fault.at(slot.index))).transpose()?;
    let (range, top, mut text) = (list.range(length, arguments)?, call.stack.top(), Vec::new());
    let push = list.reader()?;
    for index in range.clone() {
        let element = push(list.subject.position_of(list.sequence, index))?;
        if !element.is(kinds::STRING | kinds::NUMBER) {
            let got = element.type_name();
            return Err(Fault::failed(format_args!("the element at index {index} is '{got}'; 'string' expected")));
        }
        let pieces = [separator.filter(|_| index != *range.start()).unwrap_or_default(), element.text()?];
        for piece in pieces {
            call.stack.spend(piece.len() / 64)?;
            text.extend_from_slice(piece);
        }
        call.stack.truncate(top);
    }
    call.stack.push_bytes(&text).map(|()| 1)
}

fn unpack(call: &Call<'_>) -> Results {
    let (list, length) = List::of(call)?;
    let range = list.range(length, call.arguments())?;
    let count = range.size_hint().0;
    call.stack.reserve(count)?;
    let push = list.reader()?;
    range.into_iter().try_for_each(|index| push(list.subject.position_of(list.sequence, index)).map(drop))?;
    Ok(widen(c_int::try_from(count).expect("the stack had room for them")))
}
