//! The rules by which a script's access reaches a member.

pub(crate) mod distance;
pub(crate) mod metamethod;
pub(crate) mod plain_table;
pub(crate) mod read_only;
