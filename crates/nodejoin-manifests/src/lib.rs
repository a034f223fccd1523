//! Reads the configuration of kops, Cluster API, kube-aws, eksctl, Karpenter and CloudFormation. No I/O.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.
