//! AWS resources, whoever describes them, and the model that they make. No I/O.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.
