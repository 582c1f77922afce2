//! How `#[lua_methods]` blocks, which nothing names, get into a program and are found there.
//!
//! Each registers itself with `inventory`, from a static constructor. A C linker takes from a static library only the
//! object files that something refers to, and rustc writes one for each module, so it would leave most blocks out.

use std::hint::black_box;

use super::{DefinitionRef, Member};

/// One `#[lua_methods]` block.
pub struct Methods {
    pub(super) class: DefinitionRef,
    /// The file and line, which order overloads across blocks.
    pub(super) position: (&'static str, u32),
    pub(super) members: &'static [Member],
}

inventory::collect!(Methods);

impl Methods {
    /// # Safety
    /// The members are what the macros write for this class.
    #[must_use]
    pub const unsafe fn new(class: DefinitionRef, position: (&'static str, u32), members: &'static [Member]) -> Self {
        Self { class, position, members }
    }
}

/// Ties a crate's object files together.
///
/// rustc places a method by the module of its `Self`, so all of a crate's instances of [`Linker::keep`] share an object
/// file. Each of the crate's definitions refers to that file, and it refers to each of the crate's blocks.
pub struct Linker;

/// Stands for an object file.
pub trait ObjectFile {
    /// A static that lies in it.
    const SYMBOL: &'static fn();
}

impl Linker {
    /// Refers to a block's object file. Never called.
    #[inline(never)]
    pub fn keep<F: ObjectFile>() {
        black_box(F::SYMBOL);
    }

    /// Lies beside the instances of [`Linker::keep`] in the crate that first names it with this `T`. Never called.
    #[inline(never)]
    pub fn entry<T>() {}
}

/// Registered as a block is, so it is missing for as long as they are.
struct Started;

inventory::collect!(Started);
inventory::submit!(Started);

/// Refuses to go on before the blocks have registered, which would leave their classes without them for good.
pub(crate) fn check_started() -> mlua::Result<()> {
    inventory::iter::<Started>.into_iter().next().map(drop).ok_or_else(|| {
        mlua::Error::runtime("bindings cannot be used from a static constructor; wait until `main` has begun")
    })
}
