//! What a renderer's materials change about which points of a mesh are drawn.

use std::ops::Range;

use super::Mask;
use crate::error::{Result, ensure};

/// As much of a material as decides what is drawn. Give it to a range of triangles or sprites with
/// [`Mesh::with_materials`](crate::Mesh::with_materials).
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Material {
    pub(crate) mask: Option<Mask>,
    pub(crate) is_double_sided: bool,
}

impl Material {
    /// Solid, and culled wherever the object or the query culls back faces.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cuts out what a mask leaves clear.
    pub fn mask(self, mask: impl Into<Option<Mask>>) -> Self {
        Self { mask: mask.into(), ..self }
    }

    /// Keeps its back faces even where the object or the query culls them, as glTF's `doubleSided` does.
    pub fn double_sided(self, is_double_sided: bool) -> Self {
        Self { is_double_sided, ..self }
    }
}

#[derive(Debug)]
pub(crate) struct Materials {
    /// Ascending, and none is empty.
    ranges: Vec<(Range<u32>, Material)>,
    pub has_masks: bool,
    #[cfg_attr(not(gpu), allow(dead_code))]
    pub has_double_sides: bool,
}

impl Materials {
    pub fn new(mut ranges: Vec<(Range<u32>, Material)>, triangles: u32) -> Result<Option<Self>> {
        for (index, (range, material)) in ranges.iter().enumerate() {
            let fits = range.start <= range.end && range.end <= triangles;
            ensure!(fits, "material", "number {index} covers {range:?}, in a mesh of {triangles} primitives");
            material.mask.iter().try_for_each(Mask::validate)?;
        }
        ranges.retain(|(range, _)| !range.is_empty());
        ranges.sort_by_key(|(range, _)| range.start);
        for [(first, _), (second, _)] in ranges.array_windows() {
            ensure!(first.end <= second.start, "material", "the one for {first:?} overlaps the one for {second:?}");
        }
        let has_masks = ranges.iter().any(|(_, material)| material.mask.is_some());
        let has_double_sides = ranges.iter().any(|(_, material)| material.is_double_sided);
        Ok((has_masks || has_double_sides).then_some(Self { ranges, has_masks, has_double_sides }))
    }

    #[inline]
    pub fn of(&self, triangle: u32) -> Option<&Material> {
        let (range, material) = self.ranges.get(self.ranges.partition_point(|(range, _)| range.end <= triangle))?;
        range.contains(&triangle).then_some(material)
    }
}
