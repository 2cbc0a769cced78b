//! Opens a file and hands it to the reader of its format.

use std::path::Path;

use super::error::Fault;
use super::{ImportError, Model};

/// How far a load has come, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes dealt with.
    pub done: u64,
    /// The bytes known of. This grows when a file refers to others.
    pub total: u64,
}

/// Loads models, with options.
#[derive(Default)]
pub struct Loader<'a> {
    on_progress: Option<Box<dyn FnMut(Progress) + 'a>>,
}

impl<'a> Loader<'a> {
    /// A loader that reports nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `report` now and then during a load.
    pub fn on_progress(mut self, report: impl FnMut(Progress) + 'a) -> Self {
        self.on_progress = Some(Box::new(report));
        self
    }

    /// As [`Model::load`].
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Model, ImportError> {
        Err(Fault::unsupported("no reader").in_file(path.as_ref()))
    }

    /// As [`Model::from_bytes`].
    pub fn load_bytes(&mut self, name: impl AsRef<Path>, _bytes: &[u8]) -> Result<Model, ImportError> {
        self.load(name)
    }
}

impl Model {
    /// Reads a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        Loader::new().load(path)
    }

    /// Reads bytes.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, ImportError> {
        Loader::new().load_bytes(name, bytes)
    }
}
