//! Opens a file and hands it to the reader of its format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::{Fault, ImportError, ImportErrorKind, Result};
use super::format::{Format, START};
use super::limits::MAX_PIPED;
use super::model::{Model, Wanted};
use super::progress::{Meter, Progress};
use super::{gltf, obj, ply, stl};

impl Model {
    /// Reads a glTF, GLB, OBJ, STL or PLY file. A glTF file's buffers are looked for relative to it.
    ///
    /// # Errors
    ///
    /// If the file is unreadable, broken, beyond a limit, or has nothing to pick.
    pub fn load(path: impl AsRef<Path>) -> std::result::Result<Self, ImportError> {
        Loader::new().load(path)
    }

    /// Reads a file that is in memory, and no other. `name` stands in errors, and its extension hints at the format.
    ///
    /// # Errors
    ///
    /// As [`load`](Self::load), and if a glTF file keeps its geometry in another file.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> std::result::Result<Self, ImportError> {
        Loader::new().load_bytes(name, bytes)
    }
}

/// Loads models, with options.
pub struct Loader<'a> {
    report: Box<dyn FnMut(Progress) + 'a>,
    wanted: Wanted,
}

impl Default for Loader<'_> {
    fn default() -> Self {
        Self { report: Box::new(|_| {}), wanted: Wanted::default() }
    }
}

impl std::fmt::Debug for Loader<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}

impl<'a> Loader<'a> {
    /// A loader that reports nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `report` after each MiB that is read, and when a load succeeds.
    #[must_use]
    pub fn on_progress(mut self, report: impl FnMut(Progress) + 'a) -> Self {
        self.report = Box::new(report);
        self
    }

    /// Also reads each vertex's [UV](super::ModelMesh::uvs) and [normal](super::ModelMesh::normals), where the file has them.
    #[must_use]
    pub fn attributes(mut self, reads_attributes: bool) -> Self {
        self.wanted.attributes = reads_attributes;
        self
    }

    /// Also reads glTF's `doubleSided` and its `MASK` [materials](super::ModelMesh::materials), with their images. One that
    /// is missing or cannot be decoded leaves a [notice](Model::notices), and a solid surface.
    #[must_use]
    pub fn materials(mut self, reads_materials: bool) -> Self {
        self.wanted.materials = reads_materials;
        self
    }

    /// As [`Model::load`].
    pub fn load(&mut self, path: impl AsRef<Path>) -> std::result::Result<Model, ImportError> {
        self.open(path.as_ref()).map_err(|fault| fault.in_file(path.as_ref()))
    }

    /// As [`Model::from_bytes`].
    pub fn load_bytes(&mut self, name: impl AsRef<Path>, bytes: &[u8]) -> std::result::Result<Model, ImportError> {
        self.read(name.as_ref(), None, &mut &*bytes, bytes.len() as u64).map_err(|fault| fault.in_file(name.as_ref()))
    }

    fn open(&mut self, path: &Path) -> Result<Model> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            return self.read(path, path.parent(), &mut file, metadata.len());
        }
        let mut bytes = Vec::new();
        if (&file).take(MAX_PIPED).read_to_end(&mut bytes)? as u64 == MAX_PIPED {
            let cause = format!("a pipe may carry less than {} GiB: save it as a file", MAX_PIPED >> 30);
            return Err(Fault::too_large(cause));
        }
        self.read(path, path.parent(), &mut &bytes[..], bytes.len() as u64)
    }

    fn read(&mut self, name: &Path, folder: Option<&Path>, source: &mut dyn Read, length: u64) -> Result<Model> {
        let mut start = Vec::new();
        source.take(START).read_to_end(&mut start)?;
        let source = start.chain(source);
        let mut meter = Meter::new(&mut self.report);
        let model = match Format::detect(name, &start, length)? {
            Format::Gltf => gltf::read(meter.read_all(source, length)?, folder, self.wanted, &mut meter),
            Format::Obj => obj::read(meter.watch(source, length), self.wanted.attributes),
            Format::Ply => ply::read(meter.watch(source, length), length, self.wanted.attributes),
            Format::AsciiStl => stl::read_ascii(meter.watch(source, length)),
            Format::BinaryStl => stl::read_binary(meter.watch(source, length), length),
        }?;
        if model.meshes.iter().all(|mesh| mesh.is_empty()) {
            let cause = "there is nothing to pick: no triangles, lines or points";
            return Err(Fault::new(ImportErrorKind::NothingToPick, cause));
        }
        meter.finish();
        Ok(model)
    }
}
