//! Why a file was refused.

use std::borrow::Cow;
use std::collections::TryReserveError;
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// A refused file. It displays as one line, `file: place: cause`, with control characters escaped.
#[derive(Clone, Debug)]
pub struct ImportError {
    file: PathBuf,
    fault: Fault,
}

/// The broad cause of an [`ImportError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ImportErrorKind {
    /// The file, or one that it refers to, could not be read.
    Io,
    /// The file breaks the rules of its format, or is cut short.
    Malformed,
    /// The file needs a format, a version, an extension or a network that the readers do not have.
    Unsupported,
    /// The file is beyond a limit, or does not fit in memory.
    TooLarge,
    /// The file has no triangle, line or point.
    NothingToPick,
}

impl ImportError {
    /// The file that was asked for.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Where in the file, such as `line 12` or `accessors[3]`, unless the cause concerns all of it.
    pub fn place(&self) -> Option<&str> {
        self.fault.0.place.as_deref()
    }

    /// What is wrong, in words. It may quote the file.
    pub fn cause(&self) -> &str {
        &self.fault.0.cause
    }

    /// The broad cause.
    pub fn kind(&self) -> ImportErrorKind {
        self.fault.0.kind
    }
}

impl fmt::Display for ImportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&format!("{}: {}", self.file.display(), self.fault)))
    }
}

impl std::error::Error for ImportError {}

/// Escapes the characters with which a name from a file could steer a terminal or reorder a line.
///
/// ```
/// assert_eq!(raypick::import::printable("Tür\u{1b}[2J"), "Tür\\u{1b}[2J");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Text copied from a web page has these, and they look like any other space.
pub(super) const NO_BREAK_SPACE: char = '\u{a0}';

/// Quotes text from a file for a message, cut to a readable length.
pub(super) fn quote(text: &str) -> String {
    let (shown, cut) = text.char_indices().nth(80).map_or((text, ""), |(end, _)| (&text[..end], "..."));
    format!("\"{}{cut}\"", shown.replace(NO_BREAK_SPACE, "<no-break space>"))
}

pub(super) type Result<T> = std::result::Result<T, Fault>;

/// An error on its way out of a reader, which does not know the file's name. Boxed, to keep hot results small.
#[derive(Clone, Debug)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ImportErrorKind,
    place: Option<String>,
    cause: String,
}

impl Fault {
    #[cold]
    pub fn new(kind: ImportErrorKind, cause: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, place: None, cause: cause.into() }))
    }

    pub fn malformed(cause: impl Into<String>) -> Self {
        Self::new(ImportErrorKind::Malformed, cause)
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ImportErrorKind::Unsupported, cause)
    }

    pub fn too_large(cause: impl Into<String>) -> Self {
        Self::new(ImportErrorKind::TooLarge, cause)
    }

    pub fn is_too_large(&self) -> bool {
        self.0.kind == ImportErrorKind::TooLarge
    }

    /// Puts a place in front of any that the fault has: `line 9, "face" 2 of 4`.
    #[cold]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.place = Some(match &self.0.place {
            Some(inner) => format!("{place}, {inner}"),
            None => place.to_string(),
        });
        self
    }

    pub fn at_line(self, line: u64) -> Self {
        self.at(format_args!("line {line}"))
    }

    pub fn in_file(self, file: &Path) -> ImportError {
        ImportError { file: file.to_owned(), fault: self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for Fault {}

/// Builds a fault's JSON path from the inside out, as the fault passes up through a reader.
pub(super) trait Within {
    /// Puts a step such as `.mesh` or `nodes[2]` in front. A path that starts with a name is complete, and stays.
    fn within(self, step: impl fmt::Display) -> Self;
}

impl<T> Within for Result<T> {
    fn within(self, step: impl fmt::Display) -> Self {
        self.map_err(|mut fault| {
            let path = fault.0.place.get_or_insert_default();
            if !path.starts_with(char::is_alphabetic) {
                path.insert_str(0, &step.to_string());
            }
            fault
        })
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::malformed("the file is cut short"),
            io::ErrorKind::InvalidData => Self::malformed(error.to_string()),
            io::ErrorKind::OutOfMemory => Self::too_large("there is not enough memory for it"),
            _ => Self::new(ImportErrorKind::Io, error.to_string()),
        }
    }
}

impl From<TryReserveError> for Fault {
    fn from(error: TryReserveError) -> Self {
        io::Error::from(error).into()
    }
}
