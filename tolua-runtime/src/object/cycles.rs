//! Ends objects that hold only each other.

use rustc_hash::FxHashMap;

use super::counted::AnyWeak;
use super::info::TypeInfo;
use super::trace::{Held, trace};

struct Node {
    object: AnyWeak,
    /// The handles to it that no node has been seen to hold.
    outside: u32,
    /// The nodes that it holds.
    holds: Vec<usize>,
}

/// Destroys each suspect, and each unlinked object below one, that no handle from elsewhere leads to. `contain` runs
/// the step that may panic.
pub(crate) fn destroy_unreachable(suspects: &[AnyWeak], contain: &dyn Fn(&mut dyn FnMut())) {
    let (mut nodes, mut places) = (Vec::new(), FxHashMap::default());
    let node =
        |object: &AnyWeak| Node { object: object.clone(), outside: object.header().handles(), holds: Vec::new() };
    for suspect in suspects.iter().filter(|suspect| !suspect.header().flag.is_dead()) {
        places.entry(suspect.cell()).or_insert_with(|| {
            nodes.push(node(suspect));
            nodes.len() - 1
        });
    }

    let (mut next, mut reachable, mut targets) = (0, Vec::new(), Vec::new());
    while next < nodes.len() {
        let mut gather = |held: Held<'_>| {
            if let Held::Object(target) = held {
                targets.push(target.downgrade());
            }
        };
        // SAFETY: the node's weak handle keeps the cell.
        if !unsafe { trace(nodes[next].object.cell(), &TypeInfo::may_hold, &mut gather) } {
            reachable.push(next);
        }
        for target in targets.drain(..) {
            if target.header().link().is_none() {
                places.entry(target.cell()).or_insert_with(|| {
                    nodes.push(node(&target));
                    nodes.len() - 1
                });
            }
            if let Some(&place) = places.get(&target.cell()) {
                nodes[place].outside = nodes[place].outside.saturating_sub(1);
                nodes[next].holds.push(place);
            }
        }
        next += 1;
    }

    reachable.extend((0..nodes.len()).filter(|&place| nodes[place].outside > 0));
    let mut is_garbage = vec![true; nodes.len()];
    while let Some(place) = reachable.pop() {
        if std::mem::take(&mut is_garbage[place]) {
            reachable.extend(&nodes[place].holds);
        }
    }
    for (node, _) in nodes.iter().zip(is_garbage).filter(|&(_, is_garbage)| is_garbage) {
        contain(&mut || node.object.destroy());
    }
}
