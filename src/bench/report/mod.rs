//! Figures as text, as JSON and as a chart.

mod advice;
mod chart;
mod machine;
mod rows;

pub use advice::advice;
pub use chart::chart;
pub use machine::Machine;
pub use rows::{json_lines, table};
