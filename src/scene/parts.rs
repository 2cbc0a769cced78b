//! Ranges of a mesh's primitives that are targets of their own.

use std::ops::Range;

use crate::error::{Result, ensure};

/// A range of a mesh's primitives with its own tag and visibility, such as one element of a merged building.
///
/// Parts are numbered in the order given. A primitive that lies in no part belongs to the object itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    primitives: Range<u32>,
    tag: u64,
}

impl Part {
    /// The part that holds these primitives. They are counted in triangles, lines or points, not in indices.
    pub fn new(primitives: Range<u32>, tag: u64) -> Self {
        Self { primitives, tag }
    }
}

/// Stands for a primitive that lies in no part.
pub(crate) const NO_PART: u32 = u32::MAX;

/// The table of parts takes four bytes a primitive, also for a host mesh, which is otherwise only a description.
const MOST_PRIMITIVES: u32 = 1 << 28;

#[derive(Debug)]
pub(crate) struct Parts {
    pub tags: Vec<u64>,
    /// Each primitive's part, or [`NO_PART`].
    pub of_primitive: Vec<u32>,
}

impl Parts {
    pub fn new(parts: &[Part], primitives: u32) -> Result<Option<Self>> {
        if parts.is_empty() {
            return Ok(None);
        }
        ensure!(
            primitives <= MOST_PRIMITIVES,
            "mesh",
            "it has {primitives} primitives, and {MOST_PRIMITIVES} is the most for a mesh with parts"
        );
        let mut of_primitive = vec![NO_PART; primitives as usize];
        for (Part { primitives: range, .. }, index) in parts.iter().zip(0..) {
            let fits = range.start <= range.end && range.end <= primitives;
            ensure!(fits, "part", "number {index} covers {range:?}, in a mesh of {primitives} primitives");
            for owner in &mut of_primitive[range.start as usize..range.end as usize] {
                ensure!(*owner == NO_PART, "part", "number {index} overlaps number {owner}");
                *owner = index;
            }
        }
        Ok(Some(Self { tags: parts.iter().map(|part| part.tag).collect(), of_primitive }))
    }

    #[inline]
    pub fn of(&self, primitive: u32) -> Option<u32> {
        self.of_primitive.get(primitive as usize).copied().filter(|&part| part != NO_PART)
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.tags.as_slice()) + size_of_val(self.of_primitive.as_slice())
    }
}
