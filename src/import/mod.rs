//! Reads glTF, GLB, OBJ, STL and PLY files into a plain [`Model`].
//!
//! ```
//! use raypick::import::Model;
//!
//! let model = Model::from_bytes("roof.obj", b"o Roof\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nf 1 2 3 4\n")?;
//! assert_eq!(&*model.objects[0].name, "Roof");
//! assert_eq!(model.summary().triangles, 2);
//! # Ok::<(), raypick::import::ImportError>(())
//! ```
//!
//! `docs/formats.md` says what is read from each format, what is refused, and the limits.

mod attributes;
mod bounds;
mod demo;
mod draft;
mod error;
mod format;
mod gltf;
mod limits;
mod loader;
mod model;
mod obj;
mod origin;
mod ply;
mod polygon;
mod progress;
mod scalar;
mod scene;
mod stl;
mod subset;
mod summary;
mod text;
mod words;

pub use error::{ImportError, ImportErrorKind, printable};
pub use loader::Loader;
pub use model::{Lens, Model, ModelCamera, ModelMesh, ModelObject};
pub use progress::Progress;
pub use summary::Summary;
/// For the command's own text files. It is not part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use text::Lines;
