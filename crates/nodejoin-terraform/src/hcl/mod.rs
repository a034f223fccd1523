//! The modules' HCL.

mod module;

pub(crate) use module::{Declaration, Module};

pub(crate) type Memo = ();
