//! Ends objects that hold only each other.

use std::collections::HashMap;

use super::counted::AnyWeak;
use super::info::TypeInfo;
use super::trace::{Edge, edges_of};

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
    let (mut nodes, mut places) = (Vec::new(), HashMap::new());
    let node =
        |object: &AnyWeak| Node { object: object.clone(), outside: object.header().handles(), holds: Vec::new() };
    for suspect in suspects.iter().filter(|suspect| !suspect.header().flag.is_dead()) {
        places.entry(suspect.cell()).or_insert_with(|| {
            nodes.push(node(suspect));
            nodes.len() - 1
        });
    }

    let (mut next, mut reachable) = (0, Vec::new());
    while next < nodes.len() {
        let edges = edges_of(&nodes[next].object, &TypeInfo::may_hold);
        reachable.extend(edges.is_none().then_some(next));
        for edge in edges.unwrap_or_default() {
            let Edge::Object(target) = edge else { continue };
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
