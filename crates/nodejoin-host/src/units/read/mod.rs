//! From loose files, user data and Ignition to the units of a machine.

pub(super) mod files;
mod provisioning;
mod template;
pub(super) mod user_data;
