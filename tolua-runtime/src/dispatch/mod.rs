//! The rules by which a script's access reaches a member.

#[cfg(feature = "async")]
mod awaited_self;
#[cfg(feature = "async")]
pub(crate) mod call_async;
pub(crate) mod distance;
pub(crate) mod errors;
pub(crate) mod metamethod;
pub(crate) mod plain_table;
pub(crate) mod read_only;
