//! Reads glTF, GLB, OBJ, STL and PLY files into a plain [`Model`].
#![allow(dead_code)]

mod demo;
mod error;
mod loader;
mod model;
mod summary;
mod text;

pub use error::{ImportError, ImportErrorKind, printable};
pub use loader::{Loader, Progress};
pub use model::{Lens, Model, ModelCamera, ModelMesh, ModelObject};
pub use summary::Summary;
