//! The rules by which a script's access reaches a member.

pub(crate) mod distance;
pub(crate) mod read_only;
