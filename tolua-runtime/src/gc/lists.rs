//! Every object that has a userdata, in one list for each [`Stage`]. An object knows its place, so any move is quick.

use std::cell::RefCell;
use std::ptr::NonNull;

use super::edges::Edges;
use crate::object::{AnyWeak, Header, Stage};

type Cells = Vec<NonNull<Header>>;

/// An object's link keeps its cell for as long as it is listed.
#[derive(Default)]
pub(super) struct ObjectLists {
    by_stage: [RefCell<Cells>; 4],
    /// Those of the published objects, in their order.
    edges: RefCell<Vec<Edges>>,
}

#[expect(clippy::cast_possible_truncation, reason = "four billion userdata do not fit in memory")]
fn set_place(cell: NonNull<Header>, place: usize) {
    // SAFETY: the cell is listed, or about to be.
    unsafe { cell.as_ref() }.index.set(place as u32);
}

impl ObjectLists {
    #[inline(always)]
    fn list(&self, stage: Stage) -> &RefCell<Cells> {
        &self.by_stage[stage as usize]
    }

    /// # Safety
    /// The object is in no list, and is linked until it is removed. [`ObjectLists::publish`] is the way to that stage.
    #[inline]
    pub(super) unsafe fn add(&self, cell: NonNull<Header>, stage: Stage) {
        let mut list = self.list(stage).borrow_mut();
        // SAFETY: the link keeps the cell.
        unsafe { cell.as_ref() }.stage.set(stage);
        set_place(cell, list.len());
        list.push(cell);
    }

    /// Takes a listed object out, and gives its cell, and its edges if it was published.
    #[inline]
    pub(super) fn remove(&self, header: &Header) -> (NonNull<Header>, Option<Edges>) {
        let (stage, place) = (header.stage.get(), header.index.get() as usize);
        let mut list = self.list(stage).borrow_mut();
        let cell = list.swap_remove(place);
        debug_assert_eq!(cell, header.into());
        if let Some(&moved) = list.get(place) {
            set_place(moved, place);
        }
        (cell, (stage == Stage::Published).then(|| self.edges.borrow_mut().swap_remove(place)))
    }

    /// Moves a listed object, and gives its edges if it was published.
    #[inline]
    pub(super) fn move_to(&self, header: &Header, stage: Stage) -> Option<Edges> {
        let (cell, edges) = self.remove(header);
        // SAFETY: it has just been removed, and is still linked.
        unsafe { self.add(cell, stage) };
        edges
    }

    pub(super) fn publish(&self, header: &Header, edges: Edges) {
        self.move_to(header, Stage::Published);
        self.edges.borrow_mut().push(edges);
    }

    /// Runs `work`, which moves no object, on the edges of a listed object if it is published.
    pub(super) fn with_edges(&self, header: &Header, work: impl FnOnce(&Edges)) {
        if header.stage.get() == Stage::Published {
            work(&self.edges.borrow()[header.index.get() as usize]);
        }
    }

    /// Has a listed object change places with another of its stage.
    pub(super) fn swap(&self, header: &Header, other: usize) {
        debug_assert_ne!(header.stage.get(), Stage::Published);
        let (mut list, own) = (self.list(header.stage.get()).borrow_mut(), header.index.get() as usize);
        list.swap(own, other);
        [own, other].into_iter().for_each(|place| set_place(list[place], place));
    }

    #[inline]
    pub(super) fn get(&self, stage: Stage, place: usize) -> Option<NonNull<Header>> {
        self.list(stage).borrow().get(place).copied()
    }

    /// The cell of a listed object. Unlike a pointer to its header, it reaches the value too.
    #[inline]
    pub(super) fn cell_of(&self, header: &Header) -> NonNull<Header> {
        self.list(header.stage.get()).borrow()[header.index.get() as usize]
    }

    pub(super) fn all(&self, stage: Stage) -> Vec<AnyWeak> {
        // SAFETY: the cells are listed.
        self.list(stage).borrow().iter().map(|&cell| unsafe { AnyWeak::new(cell) }).collect()
    }

    pub(super) fn any(&self) -> Option<NonNull<Header>> {
        self.by_stage.iter().find_map(|list| list.borrow().last().copied())
    }

    #[inline]
    pub(super) fn count(&self, stage: Stage) -> usize {
        self.list(stage).borrow().len()
    }

    pub(super) fn total(&self) -> usize {
        self.by_stage.iter().map(|list| list.borrow().len()).sum()
    }

    pub(super) fn shrink(&self) {
        self.by_stage.iter().for_each(|list| list.borrow_mut().shrink_to_fit());
        self.edges.borrow_mut().shrink_to_fit();
    }
}
