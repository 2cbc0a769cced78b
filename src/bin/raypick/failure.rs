//! Why a command stopped, and the exit code that says so.

use std::process::ExitCode;

use raypick::import::ImportError;

use crate::terminal::notice;

pub type Result<T = (), E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The command could not answer.
    Failed(String),
    /// The arguments make no sense.
    Usage(String),
    /// Standard output was closed, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// Writes the cause to standard error, on one line.
    pub fn report(self) -> ExitCode {
        let (cause, code) = match self {
            Self::Failed(cause) => (cause, 1),
            Self::Usage(cause) => (cause, 2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        notice(cause);
        ExitCode::from(code)
    }
}

impl From<raypick::Error> for Failure {
    fn from(error: raypick::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<ImportError> for Failure {
    fn from(error: ImportError) -> Self {
        Self::Failed(error.to_string())
    }
}
