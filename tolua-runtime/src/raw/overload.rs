//! Chooses among the functions that share a name: exact Lua types first, then coercions, each in declaration order.

use super::call::{Body, Call};
use super::fault::{Fault, Results};
use super::slot::{Slot, kinds};
use crate::descriptor::{Code, Function, Type};

/// One overload, with what choosing it needs to know.
pub(crate) struct Candidate {
    pub(crate) function: &'static Function,
    /// How many arguments it takes.
    least: u16,
    most: u32,
}

impl Candidate {
    pub(crate) fn new(function: &'static Function) -> Self {
        let (mut least, mut most) = (0, 0_u32);
        for parameter in function.parameters {
            match parameter.ty {
                Type::Context => {}
                Type::Variadic(_) => most = u32::MAX,
                ty => {
                    most = most.saturating_add(1);
                    if parameter.default.is_none() && !matches!(ty, Type::Optional(_) | Type::Mlua("any")) {
                        least = u16::try_from(most).unwrap_or(u16::MAX);
                    }
                }
            }
        }
        Self { function, least, most }
    }

    #[inline]
    fn takes(&self, count: usize) -> bool {
        (usize::from(self.least)..=self.most as usize).contains(&count)
    }

    #[inline]
    fn run(&self, call: &Call<'_>) -> Results {
        match &self.function.code {
            Code::Numeric(numeric) => numeric.call(call),
            Code::Body(body) => body(call),
        }
    }

    fn matches_exactly(&self, call: &Call<'_>) -> bool {
        let mut arguments = call.arguments();
        self.function.parameters.iter().all(|parameter| match parameter.ty {
            Type::Context => true,
            Type::Variadic(ty) => arguments.all(|slot| is_exactly(slot, ty)),
            ty => arguments
                .next()
                .is_none_or(|slot| is_exactly(slot, &ty) || (parameter.default.is_some() && slot.is_nil())),
        })
    }
}

fn is_exactly(slot: Slot<'_>, ty: &Type) -> bool {
    slot.is(match ty {
        Type::Boolean => kinds::BOOLEAN,
        Type::Integer | Type::Enum(_) => {
            return slot.is(kinds::NUMBER) && slot.number().is_some_and(|n| n.fract() == 0.0);
        }
        Type::Number => kinds::NUMBER,
        Type::String | Type::Mlua("string") => kinds::STRING,
        Type::Class { .. } | Type::Mlua("userdata") => kinds::USERDATA,
        Type::Record(_) | Type::Sequence(_) | Type::Map(..) | Type::Tuple(_) | Type::Mlua("table") => kinds::TABLE,
        Type::Callback(..) | Type::Mlua("function") => kinds::FUNCTION,
        Type::Mlua("thread") => kinds::THREAD,
        Type::Optional(inner) => return slot.is_nil() || is_exactly(slot, inner),
        _ => return true,
    })
}

/// The body for an entry with these candidates: the function's own, where there is nothing to decide.
pub(crate) fn body_for(candidates: &[Candidate]) -> Body {
    match candidates {
        [Candidate { function: Function { code: Code::Body(body), .. }, .. }] => *body,
        _ => dispatch,
    }
}

/// The one overload that takes so many arguments, if there is just one.
pub(super) fn only_one_taking(candidates: &[Candidate], count: usize) -> Option<&'static Function> {
    let mut fitting = candidates.iter().filter(|candidate| candidate.takes(count));
    fitting.next().filter(|_| fitting.next().is_none()).map(|only| only.function)
}

#[inline]
pub(super) fn dispatch(call: &Call<'_>) -> Results {
    if let [only] = &call.entry.candidates[..] {
        return only.run(call);
    }
    let (candidates, count) = (&call.entry.candidates, call.arguments().len());
    let mut fitting = candidates.iter().filter(|candidate| candidate.takes(count));
    match (fitting.next(), fitting.next()) {
        (Some(only), None) => only.run(call),
        // None can succeed, and the first says why.
        (None, _) => candidates[0].run(call),
        _ => try_each(call, count),
    }
}

#[inline(never)]
fn try_each(call: &Call<'_>, count: usize) -> Results {
    let top = call.stack.top();
    let mut nearest: Option<Fault> = None;
    for exactly in [true, false] {
        for candidate in &call.entry.candidates {
            if !candidate.takes(count) || candidate.matches_exactly(call) != exactly {
                continue;
            }
            match candidate.run(call) {
                Err(fault) if fault.refuses_argument() => {
                    call.stack.truncate(top);
                    if nearest.as_ref().is_none_or(|nearest| nearest.details().position < fault.details().position) {
                        nearest = Some(fault);
                    }
                }
                outcome => return outcome,
            }
        }
    }
    Err(nearest.expect("at least two candidates were tried"))
}
