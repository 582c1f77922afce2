//! The heap cell of an object, and the rules for when its value and its memory go.
//!
//! The value lives while a handle or the link holds it, or until it is destroyed. The memory stays while any handle,
//! weak handle, link or borrow points to it.

use std::cell::{Cell, UnsafeCell};
use std::mem::{ManuallyDrop, offset_of};
use std::num::NonZeroU32;
use std::ptr::NonNull;

use super::borrow::{Borrow, BorrowFlag, Mode, Refusal};
use super::home::Home;
use super::info::TypeInfo;
use super::meter::RoughSize;
use super::{census, deferred, pool};

/// What a link is told about its objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// Rust has taken a handle, and had none that the link has not published.
    Held,
    /// Rust has dropped the last of those.
    Released,
    /// A watched object is about to be written to.
    Touched,
    /// An armed object is about to be written to.
    Growing,
    /// A weak handle is about to be upgraded, which the link may refuse.
    Upgrading,
    Died,
}

/// Facts about an object, one bit each.
#[derive(Clone, Copy)]
#[repr(u16)]
pub(crate) enum Mark {
    /// The link does not keep it alive.
    Unheld = 1,
    /// The value is on loan, and goes back to its owner in place of being dropped.
    Lent = 2,
    /// The link keeps its side of the object alive. This mark and the next ones go when the link does.
    Anchored = 4,
    /// Its edges have been published at some time.
    Holder = 8,
    /// The collector has found it unreachable, and its finalizer is still to come.
    Finalizing = 16,
    /// The same was found of an object that holds it, and it is kept whole for that one's destructor.
    Unreachable = 32,
    /// It was already unreachable when the collector's last cycle ended.
    Overdue = 64,
    /// Rust held it when its finalizer ran, so it lives on.
    Finalized = 128,
    /// It is a holder that a search of the garbage would find.
    Searchable = 256,
}

/// Which of its lists the link has an object in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Stage {
    /// It has no edges that could be published.
    Untraced,
    Unpublished,
    Published,
    Unreachable,
}

/// The one outside party, a script state, that may know an object.
#[repr(C)]
pub(crate) struct Link {
    /// Runs no code of the user's. Returns false to refuse an upgrade.
    pub(crate) notify: fn(&Header, Change) -> bool,
}

#[repr(C)]
pub(crate) struct Header {
    pub(crate) flag: BorrowFlag,
    pub(super) handles: Cell<u32>,
    pub(super) weak: Cell<u32>,
    /// How many of the handles are published edges.
    pub(crate) published: Cell<u32>,
    /// How many of the handles are the link's, taken for a script.
    pins: Cell<u32>,
    /// Where the link lists the object, and where it keeps its side of it.
    pub(crate) index: Cell<u32>,
    pub(crate) reference: Cell<Option<NonZeroU32>>,
    pub(crate) stage: Cell<Stage>,
    /// What the value owned when the link last measured it.
    pub(crate) heap_size: Cell<RoughSize>,
    marks: Cell<u16>,
    pub(crate) info: &'static TypeInfo,
    link: Cell<Option<NonNull<Link>>>,
    /// Guards all that changes. A link holds this lock whenever it acts; a handle must take it.
    pub(crate) home: Home,
}

#[repr(C)]
struct ObjectCell<T> {
    header: Header,
    value: UnsafeCell<ManuallyDrop<T>>,
}

pub(super) const fn value_offset<T>() -> usize {
    offset_of!(ObjectCell<T>, value)
}

pub(super) unsafe fn drop_value<T>(value: NonNull<u8>) {
    // SAFETY: reached only through `T`'s own info, once for each cell.
    unsafe { value.cast::<T>().drop_in_place() };
}

pub(super) unsafe fn free<T>(header: NonNull<Header>) {
    // SAFETY: reached only through `T`'s own info, once, for a cell that `allocate` made. The value is not dropped again.
    unsafe {
        header.drop_in_place();
        pool::free(header.cast::<ObjectCell<T>>());
    }
}

/// Makes a cell with one handle.
pub(super) fn allocate<T>(value: T, info: &'static TypeInfo) -> NonNull<Header> {
    census::count(info, true);
    let header = Header {
        flag: BorrowFlag::default(),
        handles: Cell::new(1),
        weak: Cell::new(0),
        index: Cell::new(0),
        reference: Cell::new(None),
        stage: Cell::new(Stage::Untraced),
        published: Cell::new(0),
        pins: Cell::new(0),
        heap_size: Cell::default(),
        marks: Cell::new(0),
        info,
        link: Cell::new(None),
        home: Home::default(),
    };
    let cell = pool::allocate();
    // SAFETY: the memory is for this type.
    unsafe { cell.write(ObjectCell { header, value: UnsafeCell::new(ManuallyDrop::new(value)) }) };
    cell.cast()
}

impl Header {
    #[inline]
    pub(crate) fn link(&self) -> Option<NonNull<Link>> {
        self.link.get()
    }

    /// # Safety
    /// The object has no link, and `link` stays valid until it calls [`Header::unlink`].
    pub(crate) unsafe fn set_link(&self, link: NonNull<Link>) {
        self.link.set(Some(link));
    }

    #[inline]
    pub(crate) fn handles(&self) -> u32 {
        self.handles.get()
    }

    /// Whether Rust holds a handle that the link has not published.
    #[inline]
    pub(crate) fn is_held(&self) -> bool {
        self.handles.get() > self.published.get()
    }

    /// Whether the link keeps it alive and keeps no reference to it, so that the end of a handle changes nothing.
    #[inline]
    pub(super) fn rests_on_link(&self) -> bool {
        self.reference.get().is_none() && self.link().is_some() && !self.is(Mark::Unheld) && !self.flag.is_dead()
    }

    #[inline]
    pub(crate) fn is(&self, mark: Mark) -> bool {
        self.marks.get() & mark as u16 != 0
    }

    /// Whether the collector has found it unreachable, and it has not been revived since.
    #[inline]
    pub(crate) fn is_garbage(&self) -> bool {
        self.is(Mark::Finalizing) || self.is(Mark::Unreachable)
    }

    #[inline]
    pub(crate) fn mark(&self, mark: Mark, on: bool) {
        self.marks.set(if on { self.marks.get() | mark as u16 } else { self.marks.get() & !(mark as u16) });
    }

    #[inline]
    pub(crate) fn pins(&self) -> &Cell<u32> {
        &self.pins
    }

    /// Ends the link's watch, so that the value can be written to. False if there was none.
    #[cold]
    pub(crate) fn touch(&self) -> bool {
        let watched = self.flag.is_watched();
        if watched {
            self.flag.set_watched(false);
            self.notify(Change::Touched);
        }
        let armed = self.flag.disarm();
        if armed {
            self.notify(Change::Growing);
        }
        self.flag.end_observation() || watched || armed
    }

    /// Whether any other handle, strong or weak, exists beside the caller's.
    pub(crate) fn is_shared(&self) -> bool {
        self.handles.get() > 1 || self.weak.get() > 0
    }

    /// Whether nothing but the link, with its pins, holds it or knows of it.
    #[inline]
    pub(crate) fn is_left_to_link(&self) -> bool {
        self.handles.get() == self.pins.get() && self.weak.get() == 0 && !self.flag.is_borrowed()
    }

    pub(super) fn notify(&self, change: Change) -> bool {
        // SAFETY: `set_link` was promised that the link is valid.
        self.link().is_none_or(|link| unsafe { (link.as_ref().notify)(self, change) })
    }

    /// # Safety
    /// `this` is a cell that has not been freed. The same goes for every function below.
    #[inline]
    pub(crate) unsafe fn value(this: NonNull<Self>) -> NonNull<u8> {
        // SAFETY: the offset is that of the cell's own type.
        unsafe { this.cast::<u8>().add(this.as_ref().info.value_offset) }
    }

    #[inline]
    pub(crate) unsafe fn borrow(this: NonNull<Self>, mode: Mode) -> Result<Borrow, Refusal> {
        // SAFETY: the flag is the first field, and a cell is not freed while it is borrowed.
        unsafe {
            let again = |refusal| {
                if mode == Mode::Write && this.as_ref().touch() { Borrow::new(this.cast(), mode) } else { Err(refusal) }
            };
            Borrow::new(this.cast(), mode).or_else(again)
        }
    }

    /// Marks the object dead now, and drops it when the last borrow ends. May free the cell.
    pub(crate) unsafe fn destroy(this: NonNull<Self>) {
        // SAFETY: the caller's promise.
        unsafe {
            Self::change(this, |header| {
                header.die();
                Self::due(this)
            });
        }
    }

    /// Ends the link's hold, and its pins. May drop the value and free the cell.
    pub(crate) unsafe fn unlink(this: NonNull<Self>) {
        // SAFETY: the reference ends before `settle`.
        unsafe {
            this.as_ref().clear_link();
            Self::settle(this);
        }
    }

    /// [`Header::unlink`] for a link that is being told of the object's death, after which the cell is settled anyway.
    #[inline]
    pub(crate) fn clear_link(&self) {
        self.link.set(None);
        self.reference.set(None);
        self.published.set(0);
        self.handles.set(self.handles.get() - self.pins.take());
        self.marks.set(self.marks.get() & Mark::Lent as u16);
    }

    fn die(&self) {
        if !self.flag.is_dead() {
            if self.flag.is_watched() {
                self.touch();
            }
            self.flag.kill_pending_drop();
            census::count(self.info, false);
            self.notify(Change::Died);
        }
    }

    /// Changes the header under its lock, and then does what has become due.
    #[inline]
    pub(super) unsafe fn change(this: NonNull<Self>, change: impl FnOnce(&Self) -> Due) {
        // SAFETY: the caller's promise. Once the lock is given up, only what is due keeps the cell.
        unsafe {
            let due = (*this.as_ptr()).home.locked(|| change(this.as_ref()));
            Self::carry_out(this, due);
        }
    }

    /// Does whatever has become due now that the link has ended a hold or a borrow.
    #[inline(never)]
    pub(super) unsafe fn settle(this: NonNull<Self>) {
        // SAFETY: the caller's promise.
        unsafe { Self::carry_out(this, Self::due(this)) };
    }

    /// Finds what the end of a hold or a borrow has made due, which the caller must carry out.
    #[inline]
    pub(super) unsafe fn due(this: NonNull<Self>) -> Due {
        // SAFETY: the caller's promise.
        let header = unsafe { this.as_ref() };
        let link_holds = header.link().is_some() && !header.is(Mark::Unheld);
        if header.handles.get() == 0 && !link_holds {
            header.die();
        }
        if header.flag.claim_drop() && !header.is(Mark::Lent) {
            // The destructor may drop the last weak handle to its own cell.
            header.weak.set(header.weak.get() + 1);
            Due::Drop
        } else {
            header.due_if_unused()
        }
    }

    #[inline]
    unsafe fn carry_out(this: NonNull<Self>, due: Due) {
        match due {
            Due::Nothing => {}
            Due::Drop => deferred::run(Doomed(this)),
            // SAFETY: nothing else points to the cell.
            Due::Free => unsafe { (this.as_ref().info.free_cell)(this) },
        }
    }

    pub(super) unsafe fn drop_weak(this: NonNull<Self>) {
        // SAFETY: the weak count being given up has kept the cell.
        unsafe {
            Self::change(this, |header| {
                header.weak.set(header.weak.get() - 1);
                header.due_if_unused()
            });
        }
    }

    #[inline]
    fn due_if_unused(&self) -> Due {
        let is_unused =
            self.handles.get() == 0 && self.weak.get() == 0 && self.link().is_none() && self.flag.is_spent();
        if is_unused { Due::Free } else { Due::Nothing }
    }
}

/// What is left to do once a header's lock has been given up.
#[derive(Clone, Copy)]
#[must_use]
pub(super) enum Due {
    Nothing,
    /// Run the destructor, for which one weak count has been taken.
    Drop,
    Free,
}

/// A dead object's claim on its destructor, which runs when this is dropped. Owns one weak count.
pub(super) struct Doomed(NonNull<Header>);

impl Drop for Doomed {
    fn drop(&mut self) {
        struct Memory(NonNull<Header>);
        impl Drop for Memory {
            fn drop(&mut self) {
                // SAFETY: this is the weak count that `Doomed` owned.
                unsafe { Header::drop_weak(self.0) };
            }
        }
        let _freed_even_on_panic = Memory(self.0);
        // SAFETY: `claim_drop` succeeds once, with no borrow running, and a dead value is never borrowed again.
        unsafe { (self.0.as_ref().info.drop_value)(Header::value(self.0)) };
    }
}
