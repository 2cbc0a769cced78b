//! The parts of a refusal.

pub fn at_line(line: u64, cause: impl std::fmt::Display) -> String {
    format!("line {line}: {cause}")
}

/// Quotes a cell for a message, cut to a readable length.
pub fn quote(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("\"{}...\"", &cell[..end]),
        None => format!("\"{cell}\""),
    }
}
