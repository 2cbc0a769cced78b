//! Finds the host's data in its buffers, and checks that it is there.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::store::LEAST_LEAVES;
use crate::bvh::WIDTH;
use crate::error::{Error, Result, ensure};
use crate::gpu::encode::{Limits, Window};
use crate::id::BufferId;
use crate::scene::{Elements, HostMesh, MeshData, ObjectState, Snapshot};

/// What the planner knows of the buffers that are bound.
#[derive(Debug, Default)]
pub(crate) struct HostBuffers {
    sizes: HashMap<BufferId, u64>,
    pub rebound: Rebound,
}

/// The buffers whose bindings have changed since the last encode.
#[derive(Debug, Default)]
pub(crate) struct Rebound(BTreeSet<BufferId>);

impl Rebound {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn holds(&self, elements: &Elements) -> bool {
        self.0.contains(&elements.buffer)
    }

    pub(super) fn holds_mesh(&self, mesh: &HostMesh) -> bool {
        mesh.indices.iter().chain([&mesh.vertices]).any(|elements| self.holds(elements))
    }
}

impl HostBuffers {
    pub fn bind(&mut self, id: BufferId, size: Option<u64>) {
        match size {
            // Shaders read whole words.
            Some(size) => self.sizes.insert(id, size / 4 * 4),
            None => self.sizes.remove(&id),
        };
        self.rebound.0.insert(id);
    }

    /// Checks all that an object reads from host buffers.
    pub(super) fn check(&self, scene: &Snapshot, object: &ObjectState, limits: &Limits) -> Result<()> {
        if let Some(instances) = &object.instances {
            self.check_range("host instances", &instances.transforms)?;
            check_span(&instances.transforms, LEAST_LEAVES, limits, || "a few host instances".into())?;
        }
        if let Some(MeshData::Host(mesh)) = scene.mesh_at(object.mesh.slot).map(|state| &state.mesh.data) {
            mesh.indices.iter().try_for_each(|indices| self.check_range("host indices", indices))?;
            self.check_range("host vertices", &mesh.vertices)?;
            // An index can name any vertex. Without indices, a piece needs only its own.
            let together = if mesh.indices.is_some() { usize::MAX } else { LEAST_LEAVES * WIDTH * 3 };
            check_span(&mesh.vertices, together, limits, || format!("the vertices of {}", object.mesh))?;
        }
        Ok(())
    }

    fn check_range(&self, what: &'static str, elements: &Elements) -> Result<()> {
        let (id, end) = (elements.buffer, elements.bytes(0..elements.count).end);
        let size = *self.sizes.get(&id).ok_or(Error::UnboundBuffer(id))?;
        ensure!(end <= size, what, "they end at byte {end}, and {id} has {size} bytes of whole words");
        Ok(())
    }
}

/// Checks that one binding can show this many neighbours among the elements.
fn check_span(elements: &Elements, together: usize, limits: &Limits, what: impl Fn() -> String) -> Result<()> {
    let bytes = elements.bytes(0..together.min(elements.count as usize) as u32);
    let alignment = u64::from(limits.alignment);
    let lead = if together < elements.count as usize { alignment } else { bytes.start % alignment };
    if lead + bytes.end - bytes.start > limits.window_bytes {
        return Err(Error::TooLarge(format!("{} span more than one storage binding", what())));
    }
    Ok(())
}

/// The window that shows some elements, and the byte of the window at which the first stands.
pub(super) fn locate(elements: &Elements, range: Range<u32>, limits: &Limits) -> (Window, u32) {
    let bytes = elements.bytes(range);
    let start = window_start(&bytes, limits);
    (Window::Host(elements.buffer, start), (bytes.start - start) as u32)
}

/// Windows start every half binding where they can, so that the thousands of meshes in one buffer share a few.
fn window_start(bytes: &Range<u64>, limits: &Limits) -> u64 {
    let alignment = u64::from(limits.alignment);
    let half = limits.window_bytes / 2 / alignment * alignment;
    let shared = bytes.start / half * half;
    if bytes.end - shared <= limits.window_bytes { shared } else { bytes.start / alignment * alignment }
}
