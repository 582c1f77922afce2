//! Functions that share a name must be overloads, or a getter and a setter.

use super::{overloads, taken};
use crate::model::{Function, Role};
use crate::names::Case;
use crate::types;

/// Two functions that cannot both be bound, at least under some `rename_all` style.
pub struct Clash<'a> {
    pub earlier: &'a Function,
    pub later: &'a Function,
    /// What is wrong under each style; empty where the names differ.
    pub faults: [String; Case::ALL.len()],
}

impl Clash<'_> {
    pub fn depends_on_style(&self) -> bool {
        self.faults.iter().any(String::is_empty)
    }

    /// What is wrong, if that depends on neither the class's style nor a `cfg`.
    pub fn certain_fault(&self) -> Option<&str> {
        let together = types::text(&self.earlier.conditions) == types::text(&self.later.conditions);
        (together && !self.depends_on_style()).then_some(&self.faults[0])
    }
}

/// A function with a certain clash has no other.
pub fn clashes(functions: &[Function]) -> Vec<Clash<'_>> {
    let spelt: Vec<_> = functions.iter().map(|function| (function, function.name.spellings())).collect();
    let mut all = Vec::new();
    for (place, (later, names)) in spelt.iter().enumerate() {
        let with = |(earlier, others): &(&'_ Function, [String; Case::ALL.len()])| {
            let fault = |style: usize| (names[style] == others[style]).then(|| fault(earlier, later, &names[style]))?;
            std::array::from_fn(|style| fault(style).unwrap_or_default())
        };
        let pairs = spelt[..place].iter().map(|earlier| Clash { earlier: earlier.0, later, faults: with(earlier) });
        let mut found: Vec<_> = pairs.filter(|clash| clash.faults.iter().any(|it| !it.is_empty())).collect();
        match found.iter().position(|clash| clash.certain_fault().is_some()) {
            Some(certain) => all.push(found.swap_remove(certain)),
            None => all.append(&mut found),
        }
    }
    all
}

fn fault(earlier: &Function, later: &Function, name: &str) -> Option<String> {
    let same_sort = earlier.receiver.is_some() == later.receiver.is_some();
    match (earlier.role, later.role) {
        (Role::Get, Role::Set) | (Role::Set, Role::Get) if same_sort => None,
        (one, other) if one != other || matches!(one, Role::Get | Role::Constant) => Some(taken("member", name)),
        _ if !same_sort => {
            Some(format!("`{name}` cannot be both a method and a static function; give one of them another name"))
        }
        _ if earlier.is_async != later.is_async => {
            Some(format!("`{name}` cannot be both async and plain; give one of them another name"))
        }
        _ if overloads::shadows(earlier, later) => {
            let remedy = if overloads::shadows(later, earlier) { "remove this one" } else { "put this one first" };
            let other = if later.role == Role::Slot { "" } else { ", or give it another name" };
            Some(format!(
                "this overload of `{}` can never be reached, because an earlier one takes every call that it would; \
                 {remedy}{other}",
                name.trim_start_matches('.')
            ))
        }
        _ => None,
    }
}
