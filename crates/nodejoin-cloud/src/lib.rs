//! The clients of AWS and Kubernetes, and what they gather.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.
