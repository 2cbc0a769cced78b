//! What the tests share: every picker behind one type, simple shapes, seeded scenes, and comparisons.

// Which of these are used depends on the features.
#![allow(dead_code)]

pub mod compare;
pub mod dress;
#[cfg(all(feature = "wgpu-31", feature = "headless"))]
pub mod gpu;
mod pickers;
pub mod random;
pub mod shapes;
pub mod views;

pub use pickers::{Picker, counting_pickers, pickers, pickers_and_reference};

/// Asserts that a call refused an argument of this kind.
#[track_caller]
pub fn assert_invalid<T: std::fmt::Debug>(result: raypick::Result<T>, kind: &str) {
    assert!(
        matches!(&result, Err(raypick::Error::Invalid { what, .. }) if *what == kind),
        "not a bad {kind}: {result:?}"
    );
}
