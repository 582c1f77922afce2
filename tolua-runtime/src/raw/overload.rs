//! Chooses among the functions that share a name: the closest that accepts the arguments, and of equals the first.

use smallvec::SmallVec;

use super::call::{Body, Call};
use super::fault::{Fault, Results};
use super::userdata::Flags;
use crate::descriptor::{Code, Function, Type};
use crate::dispatch::distance::{Distance, EXACT, MISMATCH, Ruler};
use crate::object::Mode;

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

    fn distance(&self, call: &Call<'_>, ruler: &Ruler) -> Distance {
        let is_const = || call.receiver.get().is_some_and(|(this, _)| this.head.has(Flags::CONST));
        if self.function.receiver == Some(Mode::Write) && is_const() {
            return MISMATCH;
        }
        // What is only measured does not count against the call's limit on values.
        let converted = call.stack.converted.get();
        let distance = ruler.to_function(call.arguments(), self.function);
        call.stack.converted.set(converted);
        distance
    }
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
        _ => run_closest(call, count),
    }
}

#[inline(never)]
fn run_closest(call: &Call<'_>, count: usize) -> Results {
    let (top, mut refusal) = (call.stack.top(), None::<Fault>);
    // Gives none if the candidate refuses an argument. The refusal of the latest argument is the one to report.
    let mut attempt = |candidate: &Candidate| match candidate.run(call) {
        Err(fault) if fault.refuses_argument() => {
            call.stack.truncate(top);
            if refusal.as_ref().is_none_or(|earlier| earlier.details().position < fault.details().position) {
                refusal = Some(fault);
            }
            None
        }
        results => Some(results),
    };
    let (ruler, mut ranked) = (Ruler::new(false), SmallVec::<(Distance, &Candidate), 8>::new());
    for candidate in call.entry.candidates.iter().filter(|candidate| candidate.takes(count)) {
        let distance = candidate.distance(call, &ruler);
        if distance != EXACT || ruler.has_skipped_a_table.get() {
            ranked.push((distance, candidate));
        } else if let Some(results) = attempt(candidate) {
            return results;
        }
    }
    // Tables are read only if the choice depends on them.
    if ruler.has_skipped_a_table.get() && ranked.iter().filter(|(distance, _)| *distance < MISMATCH).count() > 1 {
        let ruler = Ruler::new(true);
        for (distance, candidate) in ranked.iter_mut().filter(|(distance, _)| *distance < MISMATCH) {
            *distance = candidate.distance(call, &ruler);
        }
    }
    ranked.sort_by_key(|(distance, _)| *distance);
    let results = ranked.iter().find_map(|(_, candidate)| attempt(candidate));
    results.unwrap_or_else(|| Err(refusal.expect("at least two candidates were tried")))
}
