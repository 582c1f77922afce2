//! Everything that differs between the VMs.
//!
//! Reading the stack and the class tables is most of the cost of a call, and has two implementations with one
//! interface. `portable` goes through the C API and works everywhere. `direct` reads the VM's memory, and is used only
//! with a vendored VM whose layout it knows. Whatever allocates always goes through the C API.

#[cfg(feature = "luajit")]
mod cdata;
#[cfg_attr(feature = "luau", path = "luau/collector.rs")]
mod collector;
mod frames;
mod pacing;
mod version;

#[cfg_attr(direct_reads, path = "direct/mod.rs")]
#[cfg_attr(not(direct_reads), path = "portable.rs")]
mod reads;

pub(crate) use collector::*;
pub(crate) use frames::*;
pub(crate) use pacing::*;
pub(crate) use reads::*;
pub(crate) use version::*;

/// How far an ordinary read of a table has got by raw reads.
pub(crate) enum Followed {
    Found(Found),
    Missing,
    /// An ordinary read of this table gives the rest.
    Unknown(Reader),
}

/// Whether a string that starts with this byte is a name, not a number. `inf` and `nan` are names on every VM.
#[inline(always)]
pub(crate) fn begins_name(byte: u8) -> bool {
    byte > b'9'
}

/// The number's integer part, unless the number is so large that it may have been rounded.
#[inline(always)]
pub(crate) fn truncate_unrounded(number: f64) -> Option<i64> {
    // SAFETY: it is in range, and so no NaN.
    (number.abs() < EXACT_BELOW).then(|| unsafe { number.to_int_unchecked() })
}

/// A float holds every integer of smaller magnitude.
pub(crate) const EXACT_BELOW: f64 = 9_007_199_254_740_992.0;

/// What every VM aligns a userdata's memory to.
pub(crate) const USERDATA_ALIGN: usize = 8;

#[cfg(all(feature = "luau", feature = "module"))]
compile_error!("Luau cannot load a module: the bindings need a state that `tolua_runtime::new_lua` has made");
