//! The integration tests, as one binary.

#[cfg(feature = "import")]
mod import;
