//! Finds the host's data in its buffers, and checks that it is there.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::store::LEAST_LEAVES;
use crate::bvh::WIDTH;
use crate::error::{Error, Result, ensure};
use crate::gpu::encode::{Limits, Window};
use crate::id::{BufferId, DisplacerId, ObjectId};
use crate::scene::{Elements, HostInstances, HostMesh, ObjectState, Snapshot};

/// What the planner knows of the buffers and the displacers that are bound.
#[derive(Debug, Default)]
pub(crate) struct HostBuffers {
    sizes: HashMap<BufferId, u64>,
    displacers: BTreeSet<DisplacerId>,
    pub rebound: Rebound,
}

/// The bindings that have changed since the last encode.
#[derive(Debug, Default)]
pub(crate) struct Rebound {
    buffers: BTreeSet<BufferId>,
    pub(super) has_lost_displacer: bool,
}

impl Rebound {
    pub fn is_empty(&self) -> bool {
        self.buffers.is_empty() && !self.has_lost_displacer
    }

    pub(super) fn holds_instances(&self, instances: &HostInstances) -> bool {
        instances.all_elements().any(|(_, elements)| self.buffers.contains(&elements.buffer))
    }

    pub(super) fn holds_mesh(&self, mesh: &HostMesh) -> bool {
        let attributes = mesh.attributes().map(|(_, attribute, numbers)| attribute.elements(0, numbers));
        attributes.chain(mesh.indices).any(|elements| self.buffers.contains(&elements.buffer))
    }
}

impl HostBuffers {
    pub fn bind(&mut self, id: BufferId, size: Option<u64>) {
        match size {
            // Shaders read whole words.
            Some(size) => self.sizes.insert(id, size / 4 * 4),
            None => self.sizes.remove(&id),
        };
        self.rebound.buffers.insert(id);
    }

    pub fn bind_displacer(&mut self, id: DisplacerId, is_bound: bool) {
        if is_bound {
            self.displacers.insert(id);
        } else {
            self.rebound.has_lost_displacer |= self.displacers.remove(&id);
        }
    }

    /// Checks all that the object in a slot needs of the host.
    pub(super) fn check(&self, scene: &Snapshot, slot: u32, object: &ObjectState, limits: &Limits) -> Result<()> {
        if object.displacement().is_some_and(|own| !self.displacers.contains(&own.displacer)) {
            return Err(Error::NoDisplacer(ObjectId { slot, generation: object.generation }));
        }
        if let Some(instances) = &object.instances {
            instances.all_elements().try_for_each(|(what, elements)| self.check_range(what, &elements))?;
            match instances.list {
                Some(_) => check_span(&instances.transforms, usize::MAX, limits, || "listed host instances".into())?,
                None => check_span(&instances.transforms, LEAST_LEAVES, limits, || "a few host instances".into())?,
            }
        }
        let Some(mesh) = scene.mesh_at(object.mesh.slot).and_then(|state| state.mesh.hosted()) else { return Ok(()) };
        mesh.indices.iter().try_for_each(|indices| self.check_range("host indices", indices))?;
        // An index can name any vertex. Without indices, a piece needs only its own.
        let together = if mesh.indices.is_some() { usize::MAX } else { LEAST_LEAVES * WIDTH * 3 };
        mesh.attributes().try_for_each(|(what, attribute, numbers)| {
            let elements = attribute.elements(mesh.vertex_count, numbers);
            self.check_range(what, &elements)?;
            check_span(&elements, together, limits, || format!("the vertices of {}", object.mesh))
        })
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
