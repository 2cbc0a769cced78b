//! The benchmark only reports its errors, so any kind will do.

/// A result with an error from a picker, a peer, wgpu or a file.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;
