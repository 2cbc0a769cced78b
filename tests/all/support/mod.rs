//! What the tests share: every picker behind one type, simple shapes, seeded scenes, and comparisons.

// Which of these are used depends on the features.
#![allow(dead_code)]

pub mod compare;
mod pickers;
pub mod random;
pub mod shapes;
pub mod views;

pub use pickers::{Picker, pickers, pickers_and_reference};
