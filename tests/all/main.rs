//! The integration tests, as one binary.

mod cases;
#[cfg(feature = "import")]
mod import;
mod support;
