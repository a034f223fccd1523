//! The decisions. No I/O: times are the machine's uptime, which no clock correction moves.

pub(crate) mod alarm;
pub(crate) mod backoff;
pub(crate) mod jobs;
pub(crate) mod probes;
pub(crate) mod readiness;
pub(crate) mod revival;
pub(crate) mod units;
