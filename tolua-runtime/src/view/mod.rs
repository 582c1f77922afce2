//! Views: userdata that stand for a value inside something else.
//!
//! A view holds no pointer to its value, only the step that leads there from its owner, and takes that step again on
//! every access. The owner remembers its views, so that each place has at most one. When a script overwrites or removes
//! a value, its view is *detached*: it takes the old value with it, and the views of its parts go along.
//!
//! A view owns nothing that must be dropped, since a value class's metatable has no `__gc`. Its extras keep its owner
//! and any [`Memo`](memo::Memo) alive.

mod assign;
mod compare;
mod container;
mod copy;
mod disjoint;
mod field;
mod identity;
mod inline;
mod keys;
mod library;
mod list;
mod memo;
mod path;
mod pins;
mod place;
mod property;
mod writes;

use std::cell::Cell;
use std::ptr::NonNull;

pub(crate) use container::{CONTAINER, CONTAINER_EVENTS, CONTAINER_KEYS};
pub(crate) use copy::{COPY_VIEW, PARTS_WITH_FIELDS};
pub(crate) use disjoint::LentParts;
pub(crate) use field::{assign_field, entry_key, push_known_view, view_field};
#[cfg(jit_glue)]
pub(crate) use field::{has_fixed_view, member_key};
pub(crate) use list::LIST_METHODS;
pub(crate) use memo::MEMO;
pub(crate) use path::{InUse, through_view};
pub(crate) use pins::pin;
use property::Property;
pub(crate) use property::{WriteBack, assign_property, may_have_view};
use writes::Stamp;
pub(crate) use writes::{Renewal, Writes};

use crate::descriptor::{Container, Field, Form, Sequence, Storage};
use crate::object::{BorrowFlag, TypeInfo};
use crate::raw::Slot;
use crate::raw::userdata::{Head, HeadRef, Instance, Residence};

/// Views nest this deep, since each access recurses to the root.
const MAX_DEPTH: u8 = 100;

#[repr(C)]
pub(crate) struct View {
    head: Head,
    /// The type, inside any `Option` or `Box`.
    pub(crate) storage: &'static Storage,
    step: Cell<Step>,
    /// None for a static property, and for a detached view that holds its value itself or has none.
    owner: Cell<Option<Held>>,
    pending: Cell<Pending>,
    /// For a keyed element: its address when it was last looked up.
    found_at: Cell<usize>,
    /// How many more of its elements may be pinned before the pins are looked over.
    pins_left: Cell<u32>,
    /// How many accesses that can run scripts are passing through it. It keeps its owner until they end.
    users: Cell<u16>,
    index_base: Option<u8>,
    /// Counts the assignments to it and its parts, while its root is observed.
    edits: Cell<u8>,
    /// How far below it there have been views.
    height: Cell<u8>,
    /// Whether it lies in what a getter computes, which could not keep a peer.
    pub(crate) is_computed: bool,
    /// Whether it shows the new value after an assignment, as in tolua++.
    is_place: Cell<bool>,
    /// Whether it, or a view of a part, has had a peer.
    is_pinned: Cell<bool>,
    /// Whether an element has been copied within a collection that is a part of it.
    has_had_copies: Cell<bool>,
    /// A value class's view has room for the value after this flag, so that detaching it allocates nothing.
    flag: BorrowFlag,
}

/// A userdata that a view's extras keep alive.
#[derive(Clone, Copy)]
pub(crate) struct Held(NonNull<Head>, &'static TypeInfo);

impl Held {
    fn new(instance: Instance<'_>) -> Self {
        Self(instance.head.0, instance.info)
    }

    /// # Safety
    /// The userdata stays reachable for the lifetime.
    unsafe fn get<'a>(self) -> Instance<'a> {
        // SAFETY: the caller's promise.
        Instance { head: unsafe { HeadRef::new(self.0) }, info: self.1 }
    }
}

/// The way from an owner to a view's value.
#[derive(Clone, Copy)]
enum Step {
    /// A field of the class whose part of the owner lies at `offset`.
    Field {
        offset: usize,
        field: &'static Field,
    },
    Property(Property),
    Position(usize),
    Key(Key),
    /// The owner, if any, is a memo with the value.
    Detached,
}

impl Step {
    fn is_element(self) -> bool {
        matches!(self, Self::Position(_) | Self::Key(_))
    }
}

/// A key that a view can look up again by itself.
#[derive(Clone, Copy)]
enum Key {
    Integer(i64),
    Boolean(bool),
    /// Points into a Lua string, which the view's extras keep.
    Text(NonNull<[u8]>),
    /// A memo with the Rust key, which the view's extras keep.
    Owned(Held),
}

/// What an assignment has left for a later one, which may show that the two were a move or a swap.
#[derive(Clone, Copy)]
enum Pending {
    None,
    /// Its value was copied to the place that has the placeholder with this id.
    Copied {
        id: u32,
        stamp: Stamp,
    },
    /// It marks where another view's value was copied to.
    Placeholder {
        id: u32,
        stamp: Stamp,
        /// How many hooks and setters had run before the copy was made.
        hooks: u32,
        reading: Reading,
    },
    /// It is a place, and its extras have the value that an assignment displaced.
    Displaced(place::Displacement),
}

/// What a script's read does to a placeholder, which from then on is a view that the script may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    EndsIt,
    /// The original has Lua fields or skipped ones, which can still move to it.
    LeavesIt,
    /// It has been read, and is still a placeholder.
    Done,
}

impl Pending {
    fn is_unseen_placeholder(self) -> bool {
        matches!(self, Self::Placeholder { reading, .. } if reading != Reading::Done)
    }
}

/// Our userdata, and where it is on the stack.
#[derive(Clone, Copy)]
struct Object<'a> {
    slot: Slot<'a>,
    instance: Instance<'a>,
}

/// The same for a view.
#[derive(Clone, Copy)]
struct ViewSlot<'a> {
    slot: Slot<'a>,
    instance: Instance<'a>,
    view: &'a View,
}

impl<'a> ViewSlot<'a> {
    fn new(slot: Slot<'a>) -> Option<Self> {
        let instance = slot.instance()?;
        Some(Self { slot, instance, view: instance.view()? })
    }

    fn object(self) -> Object<'a> {
        Object { slot: self.slot, instance: self.instance }
    }

    fn is(self, other: Self) -> bool {
        self.instance.is(other.instance)
    }
}

impl<'a> Instance<'a> {
    #[inline]
    pub(crate) fn view(self) -> Option<&'a View> {
        // SAFETY: this residence is given only to a `View`.
        (self.head.residence.get() == Residence::View).then(|| unsafe { self.head.0.cast().as_ref() })
    }

    fn is(self, other: Instance<'_>) -> bool {
        self.head.0 == other.head.0
    }

    /// Itself, its owner, and so on up to the root. No script may run while these are used.
    fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |instance| instance.view()?.owner())
    }

    /// The views among those.
    fn path(self) -> impl Iterator<Item = &'a View> {
        self.lineage().filter_map(Instance::view)
    }

    /// Whether a write to it goes through a setter.
    fn is_in_property(self) -> bool {
        self.path().any(|view| matches!(view.step.get(), Step::Property(_)))
    }

    /// How many views lead to it from its root. None if it lies in a getter's result.
    pub(crate) fn depth(self) -> Option<usize> {
        (!self.is_in_property()).then(|| self.path().count())
    }

    /// The outermost collection that it is an element of, as a cell is of a grid. Itself if there is none.
    fn collection(self) -> Self {
        self.lineage().find(|it| !it.view().is_some_and(|view| view.step.get().is_element())).unwrap_or(self)
    }
}

impl View {
    /// It lasts until a script runs, or while the view is [`InUse`].
    #[inline]
    fn owner(&self) -> Option<Instance<'_>> {
        // SAFETY: the view's extras keep its owner.
        self.owner.get().map(|owner| unsafe { owner.get() })
    }

    pub(crate) fn is_detached(&self) -> bool {
        matches!(self.step.get(), Step::Detached)
    }

    fn count_edit(&self) {
        self.edits.set(self.edits.get().wrapping_add(1));
    }

    fn has_room_for_value(&self) -> bool {
        self.head.reach != 0
    }

    #[inline]
    pub(crate) fn container(&self) -> Option<&'static Container> {
        match self.storage.form {
            Form::Container(container) => Some(container),
            _ => None,
        }
    }

    /// The index that scripts know a sequence's first element by.
    #[inline]
    pub(crate) fn first_index(&self, sequence: &Sequence) -> i64 {
        self.index_base.map_or(i64::from(sequence.growth.is_some()), i64::from)
    }
}
