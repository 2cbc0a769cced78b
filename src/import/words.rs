//! The words and numbers of a line of text.

use super::error::{Fault, Result, quote};

/// Splits at spaces and control characters: old writers pad with NUL, or end a file with Ctrl-Z.
#[derive(Clone)]
pub struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Self {
        Self(line)
    }

    /// What has not been taken, with the blanks around it.
    pub fn remainder(&self) -> &'a str {
        self.0
    }

    /// Takes these keywords if they come next, in any letter case, with or without blanks between and after them.
    #[inline]
    pub fn strip(&mut self, keywords: &[&str]) -> bool {
        let strip = |text: &'a str, keyword: &&str| {
            let (start, rest) = text.trim_start_matches(|c| c <= ' ').split_at_checked(keyword.len())?;
            is(start, keyword).then_some(rest)
        };
        keywords.iter().try_fold(self.0, strip).map(|rest| self.0 = rest).is_some()
    }

    /// Takes three numbers.
    pub fn point(&mut self) -> Result<[f64; 3]> {
        let mut point = [0.0; 3];
        for (found, coordinate) in point.iter_mut().enumerate() {
            let short = || Fault::malformed(format!("a vertex has {found} of its 3 coordinates"));
            *coordinate = number(self.next().ok_or_else(short)?)?;
        }
        Ok(point)
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let rest = &self.0[self.0.bytes().position(|byte| byte > b' ')?..];
        let word;
        (word, self.0) = rest.split_at(rest.bytes().position(|byte| byte <= b' ').unwrap_or(rest.len()));
        Some(word)
    }
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Whether a word is a keyword, in any letter case.
#[inline]
pub fn is(word: &str, keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword)
}

#[inline]
pub fn number(word: &str) -> Result<f64> {
    word.parse().or_else(|_| dialect_number(word))
}

/// A number with a decimal comma or a Fortran exponent, or a NaN as a C library prints it.
#[cold]
fn dialect_number(word: &str) -> Result<f64> {
    let lower = word.to_ascii_lowercase();
    let unsigned = lower.trim_start_matches(['-', '+']);
    if ["nan(", "1.#ind", "1.#inf", "1.#qnan", "1.#snan"].iter().any(|start| unsigned.starts_with(start)) {
        return Ok(f64::NAN);
    }
    let plain = lower.replace(',', ".").replace('d', "e");
    plain.parse().map_err(|_| Fault::malformed(format!("{} is not a number", quote(word))))
}
