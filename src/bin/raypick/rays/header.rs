//! A header that names all six columns. It may put them in any order, and among others.

use super::cells::Row;

const ORIGIN: [&str; 11] = ["", "o", "p", "org", "orig", "origin", "pos", "position", "start", "from", "eye"];
const DIRECTION: [&str; 5] = ["d", "v", "n", "dir", "direction"];

pub struct Header {
    /// Where ox, oy, oz, dx, dy and dz stand.
    columns: [usize; 6],
    /// Whether each column has a name.
    named: Vec<bool>,
    separator: Option<char>,
}

impl Header {
    pub fn of(row: &Row<'_>) -> Option<Self> {
        let mut columns = [0; 6];
        for (wanted, column) in columns.iter_mut().enumerate() {
            *column = row.cells.iter().position(|name| role(name) == Some(wanted))?;
        }
        Some(Self { columns, named: row.cells.iter().map(|name| !name.is_empty()).collect(), separator: row.separator })
    }

    /// Splits a line as the header was, if that fits. A column of notes may hold the other separators.
    pub fn split<'a>(&self, line: &'a str) -> Option<Row<'a>> {
        Some(Row::separated_by(self.separator, line)).filter(|row| row.cells.len() == self.named.len())
    }

    /// A row's six numbers, origin first.
    pub fn choose<'a>(&self, row: &Row<'a>) -> Result<[&'a str; 6], String> {
        let names_before = |column: usize| self.named[..column].iter().filter(|&&named| named).count();
        let names = names_before(self.named.len());
        if row.cells.len() == self.named.len() {
            return Ok(self.columns.map(|column| row.cells[column]));
        }
        // Tabs that line columns up, and separators at a line's end, differ from row to row.
        let filled = if names == 6 { row.six()?.to_vec() } else { row.filled().collect() };
        if filled.len() != names {
            return Err(format!("the header has {} columns, and this line has {}", self.named.len(), row.cells.len()));
        }
        Ok(self.columns.map(|column| filled[names_before(column)]))
    }
}

/// Which of the six a name such as `ox`, `Origin X (m)` or `ray.dir_z` stands for.
fn role(name: &str) -> Option<usize> {
    let without_unit = name.split(['(', '[']).next()?;
    let name: String = without_unit.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    let name = name.strip_prefix("ray").unwrap_or(&name);
    ['x', 'y', 'z'].into_iter().enumerate().find_map(|(axis, letter)| {
        let vector = name.strip_suffix(letter).or_else(|| name.strip_prefix(letter))?;
        [&ORIGIN[..], &DIRECTION].iter().position(|names| names.contains(&vector)).map(|vector| 3 * vector + axis)
    })
}
