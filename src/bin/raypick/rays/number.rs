//! Numbers with a decimal point or a decimal comma, and with or without groups of thousands.

use std::borrow::Cow;

use super::message::quote;

const MINUS_SIGNS: [char; 2] = ['\u{2212}', '\u{2013}'];
/// Thousands separators that are never a decimal mark.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Point,
    Comma,
}

impl Mark {
    const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    fn character(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Number {
    value: f64,
    /// The mark of a number such as `1.234`, which is 1234 if that mark groups thousands in this file.
    doubt: Option<Mark>,
}

/// One number, and the marks that it shows to be a decimal mark or a thousands separator.
#[derive(Default)]
struct Reading {
    number: Number,
    decimal: Option<Mark>,
    grouping: Option<Mark>,
}

/// How a file uses each [`Mark`].
#[derive(Default)]
pub struct Spelling {
    uses: [Uses; 2],
    has_semicolons: bool,
}

#[derive(Default)]
struct Uses {
    decimal: bool,
    grouping: bool,
    first_doubt: Option<(u64, String)>,
}

impl Spelling {
    pub fn read(&mut self, cell: &str, has_semicolons: bool, line: u64) -> Result<Number, String> {
        let reading = parse(cell).filter(|reading| reading.number.value.is_finite()).ok_or_else(|| match cell {
            "" => "one of the ray's 6 numbers is missing".to_owned(),
            _ => format!("{} is not a finite number", quote(cell)),
        })?;
        self.has_semicolons |= has_semicolons;
        for (uses, mark) in self.uses.iter_mut().zip(Mark::BOTH.map(Some)) {
            uses.decimal |= reading.decimal == mark;
            uses.grouping |= reading.grouping == mark;
            if reading.number.doubt == mark {
                uses.first_doubt.get_or_insert_with(|| (line, cell.to_owned()));
            }
        }
        Ok(reading.number)
    }

    /// Resolves the ambiguous numbers by how the rest of the file uses their mark. An error has its line.
    pub fn settle(&self) -> Result<impl Fn(Number) -> f64, (u64, String)> {
        for mark in Mark::BOTH {
            if let Some((line, cell)) = self.uses[mark as usize].first_doubt.as_ref().filter(|_| !self.is_clear(mark)) {
                let [decimal, whole] = [".", ""].map(|instead| cell.replace(mark.character(), instead));
                let advice = "write the file with decimal points, and without thousands separators";
                return Err((*line, format!("{} is ambiguous, {decimal} or {whole}: {advice}", quote(cell))));
            }
        }
        Ok(|number: Number| match number.doubt {
            Some(mark) if self.uses[mark as usize].grouping => (number.value * 1000.0).round(),
            _ => number.value,
        })
    }

    fn is_clear(&self, mark: Mark) -> bool {
        let (own, other) = (&self.uses[mark as usize], &self.uses[mark.other() as usize]);
        // Spreadsheets put semicolons between cells where the comma is the decimal mark.
        let is_usual = mark == Mark::Point || (self.has_semicolons && other.first_doubt.is_none());
        if own.decimal || own.grouping { own.decimal != own.grouping } else { is_usual && !other.decimal }
    }
}

pub fn is_numeric(word: &str) -> bool {
    parse(word).is_some()
}

pub fn starts_like_a_number(word: &str) -> bool {
    let digits = word.trim_start_matches(|c| "+-.([".contains(c) || MINUS_SIGNS.contains(&c));
    digits.starts_with(|c: char| c.is_ascii_digit()) || is_numeric(word)
}

fn parse(cell: &str) -> Option<Reading> {
    let cell = if cell.contains(MINUS_SIGNS) { cell.replace(MINUS_SIGNS, "-").into() } else { Cow::from(cell) };
    let is_used_once = |mark: Mark| cell.matches(mark.character()).count() == 1;
    let last_mark = Mark::BOTH.into_iter().max_by_key(|mark| cell.rfind(mark.character()));
    let decimal = last_mark.filter(|&mark| is_used_once(mark));
    let (whole, fraction) = decimal.and_then(|mark| cell.split_once(mark.character())).unwrap_or((&cell, ""));
    let is_digit = |c: char| c.is_ascii_digit();
    if decimal == Some(Mark::Comma) && !(whole.ends_with(is_digit) && fraction.starts_with(is_digit)) {
        return None;
    }

    let grouper = whole.chars().find(|c| ".,".contains(*c) || GROUPERS.contains(c));
    let digits = match grouper {
        Some(grouper) if !is_grouped(whole.split(grouper)) => return None,
        Some(grouper) => whole.replace(grouper, "").into(),
        None => Cow::from(whole),
    };
    let value = match (decimal, grouper) {
        (None, _) => digits.parse(),
        (Some(Mark::Point), None) => cell.parse(),
        _ => format!("{digits}.{fraction}").parse(),
    };
    let doubt = decimal.filter(|_| is_grouped([whole, fraction].into_iter()));
    Some(Reading {
        number: Number { value: value.ok()?, doubt },
        decimal: decimal.filter(|_| doubt.is_none()),
        grouping: Mark::BOTH.into_iter().find(|mark| Some(mark.character()) == grouper),
    })
}

/// Whether these are the groups of a whole number: `-12`, `345`, `678`.
fn is_grouped<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let has_digits =
        |group: &str, least| (least..=3).contains(&group.len()) && group.bytes().all(|b| b.is_ascii_digit());
    let first = groups.next().unwrap_or_default().trim_start_matches(['+', '-']);
    has_digits(first, 1) && !first.starts_with('0') && groups.all(|group| has_digits(group, 3))
}
