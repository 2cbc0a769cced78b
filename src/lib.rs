//! raypick

#[cfg(feature = "import")]
pub mod import;
