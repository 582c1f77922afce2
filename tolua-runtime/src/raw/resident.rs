//! Keeps the library that holds this code in memory until the process ends.
//!
//! `lua_close` unloads libraries among its finalizers, and one that runs later may still call a function of ours.

use std::ffi::c_void;
use std::sync::OnceLock;

/// Whether the library will stay.
pub(super) fn keep_library_loaded() -> bool {
    static KEPT: OnceLock<bool> = OnceLock::new();
    *KEPT.get_or_init(|| hold((&raw const KEPT).cast()))
}

/// Opens the library at `address` once more, and never closes it.
#[cfg(unix)]
fn hold(address: *const c_void) -> bool {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` fills `info` when it succeeds. `RTLD_NOLOAD` only counts a library that is there already.
    unsafe {
        libc::dladdr(address, info.as_mut_ptr()) != 0
            && !libc::dlopen(info.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD).is_null()
    }
}

#[cfg(windows)]
fn hold(address: *const c_void) -> bool {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
    }
    let mut module = std::ptr::null_mut();
    // SAFETY: with `FROM_ADDRESS` the name is any address in the library, and is not read.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address.cast(), &raw mut module) != 0 }
}
