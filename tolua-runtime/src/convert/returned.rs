//! What a script's function has returned to Rust.

use std::ffi::c_int;
use std::marker::PhantomData;

use mlua::{MultiValue, Value, Variadic, ffi};

use super::{Of, Read};
use crate::descriptor::Type;
use crate::raw::{Fault, Outcome, Slot};

/// The results of a callback.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be made from a Lua value")]
pub trait Returned<M>: Sized {
    /// What it accepts.
    const TYPE: Type;
    /// How many results it takes.
    const WIDTH: c_int = ffi::LUA_MULTRET;

    /// Converts the values from this one to the top of the stack, of which there may be none.
    ///
    /// # Errors
    /// If they do not fit.
    fn gather(first: Slot<'_>) -> Outcome<Self>;
}

/// The marker of a fixed number of results.
pub struct Fixed<M>(PhantomData<M>);

#[diagnostic::do_not_recommend]
impl<T: Read<M>, M> Returned<Fixed<M>> for T {
    const TYPE: Type = T::TYPE;
    const WIDTH: c_int = T::WIDTH;

    #[inline]
    fn gather(first: Slot<'_>) -> Outcome<T> {
        T::gather(first)
    }
}

fn each<T: Read<M>, M, All: FromIterator<T>>(first: Slot<'_>) -> Outcome<All> {
    let top = first.stack.top();
    let read = |index| T::read(Slot { index, ..first }).inspect(|_| first.stack.truncate(top));
    (first.index..=top).map(read).collect()
}

impl<T: Read<M>, M> Returned<Of<M>> for Variadic<T> {
    const TYPE: Type = Type::Variadic(&T::TYPE);

    fn gather(first: Slot<'_>) -> Outcome<Self> {
        each(first)
    }
}

impl Returned<()> for MultiValue {
    const TYPE: Type = <Variadic<Value> as Returned<Of<()>>>::TYPE;

    fn gather(first: Slot<'_>) -> Outcome<Self> {
        each::<Value, (), _>(first)
    }
}

/// A type that takes all the results that are left.
pub trait Rest {}

impl<T> Rest for Variadic<T> {}
impl Rest for MultiValue {}

macro_rules! ending_in_rest {
    ($(($($place:tt $T:ident $M:ident),*) $count:tt)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($T: Read<$M>, $M,)* Z: Rest + Returned<MZ>, MZ> Returned<($($M,)* MZ)> for ($($T,)* Z) {
            const TYPE: Type = Type::Tuple(&[$($T::TYPE,)* Z::TYPE]);

            fn gather(first: Slot<'_>) -> Outcome<Self> {
                let at = |place: c_int| Slot { index: first.index + place, ..first };
                (first.stack.top() + 1..first.index + $count).for_each(|_| first.stack.push_nil());
                // The rest comes first, since a conversion may leave things on the stack.
                let rest = Z::gather(at($count))?;
                Ok(($($T::read(at($place))?,)* rest))
            }
        }
    )*};
}

ending_in_rest! {
    (0 A MA) 1
    (0 A MA, 1 B MB) 2
    (0 A MA, 1 B MB, 2 C MC) 3
    (0 A MA, 1 B MB, 2 C MC, 3 D MD) 4
}

/// [`Returned::gather`], with a message that says whose value was at fault.
#[inline]
pub(crate) fn gather_results<R: Returned<N>, N>(first: Slot<'_>) -> Outcome<R> {
    R::gather(first).map_err(wrong_result)
}

#[cold]
fn wrong_result(fault: Fault) -> Fault {
    fault.reworded(|fault| Fault::failed(format_args!("the script's function returned a wrong result: {fault}")))
}
