//! The model: who refers to whom, and so what must be alive and what must not. It knows nothing of when Lua collects.

use std::collections::{BTreeMap, BTreeSet};

use super::classes::{Id, is_dropped};

pub const REGISTERS: usize = 6;
/// How many views, handles, weak handles and callbacks are kept, of each.
pub const PLACES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Class {
    #[default]
    Node,
    Sprite,
    Actor,
}

#[derive(Clone, Copy, Debug)]
pub struct Closure {
    pub serial: i64,
    pub captured: Option<Id>,
}

#[derive(Clone, Default, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Object {
    pub class: Class,
    pub is_dead: bool,
    pub children: Vec<Id>,
    pub on_click: Option<Closure>,
    /// The two keys of its peer.
    pub mark: Option<i64>,
    pub friend: Option<Id>,
    pub x: [i64; 2],
    /// `new`'s pin, or the count of `retain`s.
    pub pins: u32,
    /// In the sense of `tolua.takeownership`.
    pub is_owned: bool,
    pub is_pooled: bool,
    /// Its finalizer may have run while Rust held it. A cycle through it then lasts until the state closes.
    pub is_rearmed: bool,
}

/// How a running method uses its object.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Use {
    Reading,
    Writing,
    Holding,
}

/// How far to trust a reference to keep an object alive.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    Must,
    May,
}

#[derive(Default, Debug)]
pub struct Graph {
    /// Those that have not been dropped.
    pub objects: BTreeMap<Id, Object>,
    pub registers: [Option<Id>; REGISTERS],
    /// The owner, and which of its points.
    pub views: [Option<(Id, usize)>; PLACES],
    pub handles: [Option<Id>; PLACES],
    pub callbacks: [Option<Closure>; PLACES],
    pub frames: Vec<(Id, Use)>,
    /// What scripts have put in each class table, by `Class`.
    pub tags: [Option<i64>; 3],
}

impl Graph {
    pub fn alive(&self, id: Id) -> Option<&Object> {
        self.objects.get(&id).filter(|object| !object.is_dead)
    }

    pub fn allows(&self, id: Id, access: Use) -> bool {
        let conflicts = |running| match access {
            Use::Reading => running == Use::Writing,
            Use::Writing => running != Use::Holding,
            Use::Holding => false,
        };
        self.alive(id).is_some() && !self.frames.iter().any(|&(user, running)| user == id && conflicts(running))
    }

    fn is_borrowed(&self, id: Id) -> bool {
        self.frames.iter().any(|&(user, running)| user == id && running != Use::Holding)
    }

    fn held_from_outside(&self) -> impl Iterator<Item = Id> {
        let by_scripts = self.objects.iter().filter(|(_, it)| it.pins > 0 || it.is_pooled).map(|(&id, _)| id);
        let by_frames = self.frames.iter().filter(|&&(_, running)| running == Use::Holding).map(|&(id, _)| id);
        self.handles.into_iter().flatten().chain(by_scripts).chain(by_frames)
    }

    /// Whether one of the `holders`, or something that is no object, has a handle to it.
    pub fn is_held(&self, id: Id, holders: impl Fn(Id) -> bool) -> bool {
        self.held_from_outside().any(|held| held == id)
            || self.objects.iter().any(|(&holder, it)| holders(holder) && it.children.contains(&id))
    }

    /// The objects that must, or may, survive any number of collections.
    pub fn survivors(&self, bound: Bound) -> BTreeSet<Id> {
        let seen = (self.registers.into_iter().flatten())
            .chain(self.views.into_iter().flatten().map(|(owner, _)| owner))
            .chain(self.callbacks.iter().flatten().filter_map(|closure| closure.captured))
            .chain(self.frames.iter().map(|&(id, _)| id));
        let mut waiting: Vec<_> = seen.map(|id| (id, false)).collect();
        waiting.extend(self.held_from_outside().map(|id| (id, true)));
        if bound == Bound::May {
            waiting.extend(self.objects.iter().filter(|(_, it)| it.is_rearmed).map(|(&id, _)| (id, true)));
        }
        let mut survivors = BTreeSet::new();
        while let Some((id, is_handle)) = waiting.pop() {
            let Some(object) = self.alive(id) else { continue };
            if (is_handle || object.class != Class::Actor || bound == Bound::May) && survivors.insert(id) {
                waiting.extend(object.children.iter().map(|&child| (child, true)));
                let captured = object.on_click.and_then(|closure| closure.captured);
                waiting.extend(captured.into_iter().chain(object.friend).map(|id| (id, false)));
            }
        }
        survivors
    }

    /// The object and all that it holds by handles, at any depth.
    pub fn descendants(&self, root: Id) -> BTreeSet<Id> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![root]);
        while let Some(id) = waiting.pop() {
            waiting.extend(self.alive(id).filter(|_| found.insert(id)).iter().flat_map(|object| &object.children));
        }
        found
    }

    /// Checks the ledger against the model, forgets what has been dropped, and gives what must be alive.
    pub fn reconcile(&mut self) -> BTreeSet<Id> {
        let survivors = self.survivors(Bound::Must);
        if let Some(id) = survivors.iter().find(|&&id| is_dropped(id)) {
            panic!("object {id} was dropped while it was reachable in {self:#?}");
        }
        self.objects.retain(|&id, _| !is_dropped(id));
        for (&id, object) in &self.objects {
            let is_due = object.is_dead || (object.class == Class::Actor && !self.is_held(id, |_| true));
            assert!(!is_due || self.is_borrowed(id), "object {id} should have been dropped at once in {self:#?}");
        }
        survivors
    }
}
