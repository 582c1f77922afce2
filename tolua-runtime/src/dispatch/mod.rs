//! The rules by which a script's access reaches a member.

pub(crate) mod read_only;
