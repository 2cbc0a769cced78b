//! Splits a line into cells.

use super::message::quote;
use super::number::{is_numeric, starts_like_a_number};

const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
const DOS_END_OF_FILE: char = '\u{1a}';

/// A comment starts at a `#` that starts the line or stands between spaces. A Markdown fence is one too.
pub fn split_off_comment(line: &str) -> (&str, &str) {
    let start = line.trim_start();
    match start.strip_prefix('#').or_else(|| start.strip_prefix("```")) {
        Some(_) if SPREADSHEET_ERRORS.iter().any(|error| start.starts_with(error)) => (line, ""),
        Some(comment) => ("", comment),
        None if line.contains('"') => (line, ""),
        None => line.split_once(" # ").unwrap_or((line, "")),
    }
}

/// Whether a line has the six numbers of a ray somewhere, whatever quotes and comment signs it has.
pub fn has_six_numbers(line: &str) -> bool {
    line.split(|c| is_separator(c) || c == '"' || c == '#').filter(|word| is_numeric(word)).count() >= 6
}

pub struct Row<'a> {
    line: &'a str,
    /// `None` for runs of spaces.
    pub separator: Option<char>,
    /// Trimmed and unquoted. Some may be empty.
    pub cells: Vec<&'a str>,
}

impl<'a> Row<'a> {
    /// Finds out what separates the cells.
    pub fn new(line: &'a str) -> Self {
        let has = |separator: char| line.contains(separator) && split(line.trim(), |c| c == separator).nth(1).is_some();
        let separator = [';', '\t', '|'].into_iter().find(|&separator| has(separator));
        let separator = separator.or_else(|| (has(',') && !has_decimal_commas_between_spaces(line)).then_some(','));
        Self::separated_by(separator, line)
    }

    pub fn separated_by(separator: Option<char>, line: &'a str) -> Self {
        let line = line.trim_end_matches(DOS_END_OF_FILE);
        let cells = match separator {
            Some(separator) => split(line, |c| c == separator).collect(),
            None => split(line, is_space).filter(|cell| !cell.is_empty()).collect(),
        };
        Self { line, separator, cells }
    }

    pub fn filled(&self) -> impl Iterator<Item = &'a str> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    pub fn is_blank(&self) -> bool {
        self.filled().next().is_none()
    }

    pub fn has_semicolons(&self) -> bool {
        self.separator == Some(';')
    }

    /// Tells a ray from a title. A faulty ray must count as a ray, or the answers would slip by a line.
    pub fn looks_like_a_ray(&self) -> bool {
        let numbers = self.words().filter(|word| starts_like_a_number(word)).count();
        let others = self.words().count() - numbers;
        numbers >= 6 || numbers >= others.max(3) || self.words().all(is_numeric)
    }

    /// The cells of a row that holds a ray and nothing else.
    pub fn six(&self) -> Result<[&'a str; 6], String> {
        if let Some(cells) = exactly_six(self.filled()).filter(|cells| !cells.iter().any(|cell| cell.ends_with(','))) {
            return Ok(cells);
        }
        // As in `0,0,5 0,0,-1` or `0 0 5; 0 0 -1`. But `0,5; 1,5; 2,5` is three numbers.
        let has_decimal_comma = split(self.line, is_separator_but_comma).any(is_digits_around_one_comma);
        if let Some(cells) = exactly_six(self.words()).filter(|_| !has_decimal_comma && !self.line.contains('"')) {
            return Ok(cells);
        }
        let count = self.filled().count();
        let advice = match self.separator {
            _ if count <= 6 => "",
            Some(',') => ". With decimal commas, put semicolons between numbers; with more columns, add a header",
            _ => ". With more columns, add a header that names ox, oy, oz, dx, dy and dz",
        };
        Err(format!("a ray is 6 numbers, and {} has {count}{advice}", quote(self.line.trim())))
    }

    fn words(&self) -> impl Iterator<Item = &'a str> {
        split(self.line, is_separator).filter(|word| !word.is_empty())
    }
}

fn exactly_six<'a>(cells: impl Iterator<Item = &'a str>) -> Option<[&'a str; 6]> {
    cells.take(7).collect::<Vec<_>>().try_into().ok()
}

/// Splits outside double quotes.
fn split(line: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let separates = move |c: char| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    };
    line.split(separates).map(|cell| cell.trim().trim_matches('"').trim())
}

/// A no-break space groups digits, so it does not count.
fn is_space(c: char) -> bool {
    c.is_ascii_whitespace()
}

pub fn is_separator(c: char) -> bool {
    c == ',' || is_separator_but_comma(c)
}

fn is_separator_but_comma(c: char) -> bool {
    is_space(c) || c == ';' || c == '|'
}

fn is_digits_around_one_comma(word: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    word.split_once(',')
        .is_some_and(|(left, right)| left.ends_with(is_digit) && right.starts_with(is_digit) && !right.contains(','))
}

/// As in `0,5 1 2,25 0 0 -1`.
fn has_decimal_commas_between_spaces(line: &str) -> bool {
    let words = || split(line, is_space).filter(|word| !word.is_empty());
    words().nth(1).is_some() && words().all(|word| !word.contains(',') || is_numeric(word))
}
