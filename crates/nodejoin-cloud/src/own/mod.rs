//! What a node asks and tells about itself, with its own credentials.
//!
//! Each function blocks for one bounded try, and connects anew: on a booting node, credentials and region may turn up
//! only later. Trying again is the caller's.

mod cluster;
mod instance;

pub use cluster::{ApiServer, Credentials, Standing};
pub use instance::{Error, Listener, decrypt, instance_id, report};
