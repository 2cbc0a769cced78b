//! Instance transforms that stay in the host's own GPU buffers.

use super::Elements;
use crate::error::Result;
use crate::id::BufferId;

/// How each transform lies in a host buffer. All numbers are `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstanceFormat {
    /// Four columns of four numbers, as WGSL's `mat4x4f` or `mat4x3f`. The fourth of each column is not read.
    Columns4x4,
    /// Three rows of four numbers, each ending in its translation.
    Rows3x4,
    /// A translation, then a uniform scale: a particle.
    TranslationScale,
}

/// Instance transforms that stay in one of the renderer's buffers. Only a GPU picker can see them.
///
/// Each is applied before the object's own transform. The buffer needs `BufferUsages::STORAGE`, and its contents count
/// as changed at each encode unless they are [static](Self::is_static). An instance whose transform is not finite, or
/// has a scale of zero on all axes, is skipped. They may lie in any order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HostInstances {
    pub(crate) transforms: Elements,
    pub(crate) format: InstanceFormat,
    pub(crate) is_static: bool,
    /// The word that says how many are drawn, and the words that say which.
    pub(crate) live_count: Option<Elements>,
    pub(crate) list: Option<Elements>,
}

impl HostInstances {
    /// `count` transforms, packed from the buffer's start.
    pub fn new(buffer: BufferId, format: InstanceFormat, count: u32) -> Self {
        let size = match format {
            InstanceFormat::Columns4x4 => 64,
            InstanceFormat::Rows3x4 => 48,
            InstanceFormat::TranslationScale => 16,
        };
        let transforms = Elements { buffer, offset: 0, stride: size, size, count };
        Self { transforms, format, is_static: false, live_count: None, list: None }
    }

    /// The byte at which the first transform starts: a multiple of 4.
    #[must_use]
    pub fn offset(self, offset: u64) -> Self {
        Self { transforms: Elements { offset, ..self.transforms }, ..self }
    }

    /// The bytes from one transform to the next: a multiple of 4.
    #[must_use]
    pub fn stride(self, stride: u64) -> Self {
        Self { transforms: Elements { stride, ..self.transforms }, ..self }
    }

    /// Takes the number of instances from the `u32` at this byte of a buffer, as an indirect draw does. In wgpu's arguments
    /// for one it is at byte 4. The count that was given to [`new`](Self::new) is the most.
    #[must_use]
    pub fn count_from(self, buffer: BufferId, offset: u64) -> Self {
        Self { live_count: Some(Elements { buffer, offset, stride: 4, size: 4, count: 1 }), ..self }
    }

    /// Takes the instances from a list of `u32` indices into the transforms, such as those that survived culling. It starts
    /// at this byte of a buffer, and has room for as many as there are transforms.
    ///
    /// A hit names the index of the transform, not its place in the list. An index that is out of range is skipped.
    #[must_use]
    pub fn list(self, buffer: BufferId, offset: u64) -> Self {
        Self { list: Some(Elements { buffer, offset, stride: 4, size: 4, count: self.transforms.count }), ..self }
    }

    /// Promises that the contents change only when [`Scene::touch_instances`](crate::Scene::touch_instances) says so,
    /// or when the buffer is bound anew.
    #[must_use]
    pub fn is_static(self, is_static: bool) -> Self {
        Self { is_static, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.all_elements().try_for_each(|(what, elements)| elements.validate(what, 4))
    }

    /// All that it reads, by name.
    pub(crate) fn all_elements(&self) -> impl Iterator<Item = (&'static str, Elements)> {
        let all = [
            ("host instances", Some(self.transforms)),
            ("instance count", self.live_count),
            ("instance list", self.list),
        ];
        all.into_iter().filter_map(|(what, elements)| Some((what, elements?)))
    }
}
