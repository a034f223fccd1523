//! Getting the agent onto a node: into an image, or by user data.

mod install;
mod userdata;

pub use self::install::{Place, install, uninstall};
pub use self::userdata::Download;

const BIN_DIR: &str = "/usr/local/bin";
