//! Marks: points, lines and sprites at the size at which they are drawn.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::Kind;
use crate::error::{Result, ensure};

/// No number of a mark is larger, so the product of any three fits an f32.
pub(crate) const MOST_MARK_NUMBER: f32 = 1e9;

/// The [extent](Quad::extent) of a centred quad of size 1.
pub(crate) const PLAIN_EXTENT: f32 = 0.7072;

/// A length in pixels or in world units, such as a point's diameter or a line's width.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Size {
    /// The same on the screen at every depth. With a scale factor on the viewport, these are logical pixels.
    Pixels(f32),
    /// In world units, whatever the object's scale.
    World(f32),
}

/// How an object's points or lines are drawn. Sizes that its mesh has for each of them multiply this one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Marks {
    pub(crate) size: f32,
    pub(crate) is_in_world: bool,
    pub(crate) is_round: bool,
    pub(crate) axis: Option<Vec3>,
}

impl Marks {
    /// Points as squares that face the camera, and lines that end flat at their ends.
    pub fn square(size: Size) -> Self {
        let (Size::Pixels(number) | Size::World(number)) = size;
        Self { size: number, is_in_world: matches!(size, Size::World(_)), is_round: false, axis: None }
    }

    /// Points as discs that face the camera, and lines with round caps.
    pub fn round(size: Size) -> Self {
        Self { is_round: true, ..Self::square(size) }
    }

    /// Keeps each point's top along this axis of the object's space. In world units it then turns to the camera only about
    /// the axis, as a tree's billboard does. In pixels it stays flat on the screen, as a vehicle's arrow does.
    pub fn about_axis(self, axis: impl Into<[f32; 3]>) -> Self {
        Self { axis: Some(axis.into().into()), ..self }
    }

    pub(super) fn validate(&self, kind: Kind) -> Result<()> {
        ensure!(!kind.is_surface(), "marks", "the mesh is not made of points or lines");
        ensure!((0.0..=MOST_MARK_NUMBER).contains(&self.size), "marks", "{} is no size from 0 to 1e9", self.size);
        let Some(axis) = self.axis else { return Ok(()) };
        ensure!(kind == Kind::Point, "marks", "only points can turn about an axis");
        ensure!(axis.is_finite() && axis != Vec3::ZERO, "marks", "their axis is {axis}");
        Ok(())
    }

    /// Whether they are quads in space, whose depth is not their anchor's.
    #[inline]
    pub(crate) fn are_upright(&self) -> bool {
        self.is_in_world && self.axis.is_some()
    }

    /// How far in depth one with this extent may lie from its anchor.
    #[inline]
    pub(crate) fn depth_margin(&self, extent: f32) -> f32 {
        if self.are_upright() { self.size * extent } else { 0.0 }
    }

    /// How far from its anchor one with this extent reaches.
    #[inline]
    pub(crate) fn margin(&self, extent: f32) -> Margin {
        let reach = self.size * extent;
        if self.is_in_world { Margin { pixels: 0.0, world: reach } } else { Margin { pixels: reach, world: 0.0 } }
    }
}

/// How far from their anchors some marks reach, in logical pixels and in world units.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Margin {
    pub pixels: f32,
    pub world: f32,
}

/// The quad that one point is drawn as, for [`MeshBuilder::sprites`](crate::MeshBuilder::sprites). The point is its anchor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Sprite(pub(super) Quad);

impl Sprite {
    /// Centred on its anchor. Its size is in pixels, unless its object's [`Marks`] say otherwise.
    pub fn new(width: f32, height: f32) -> Self {
        Self(Quad { size: [width, height], ..Quad::PLAIN })
    }

    /// The place on it that lies on its anchor, from (0, 0) at its top left to (1, 1) at its bottom right, or outside.
    pub fn pivot(self, pivot: impl Into<[f32; 2]>) -> Self {
        Self(Quad { pivot: pivot.into(), ..self.0 })
    }

    /// Turns it counter-clockwise about its pivot.
    pub fn rotation(self, radians: f32) -> Self {
        Self(Quad { rotation: radians, ..self.0 })
    }

    /// Its texture coordinates at its top left and at its bottom right: its place in an atlas, where its mask is read.
    pub fn rect(self, top_left: impl Into<[f32; 2]>, bottom_right: impl Into<[f32; 2]>) -> Self {
        Self(Quad { rect: [top_left.into(), bottom_right.into()], ..self.0 })
    }
}

/// A sprite's numbers, as the GPU sends them too. A line's width is the first of its size.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Quad {
    pub size: [f32; 2],
    pub pivot: [f32; 2],
    pub rotation: f32,
    pub rect: [[f32; 2]; 2],
}

impl Quad {
    pub const PLAIN: Self = Self { size: [1.0; 2], pivot: [0.5; 2], rotation: 0.0, rect: [[0.0; 2], [1.0; 2]] };

    /// `extent_at` in `shaders/shared/marks.wgsl` makes the same test.
    #[inline]
    pub fn is_sound(&self) -> bool {
        let is_small = |number: &f32| number.abs() <= MOST_MARK_NUMBER;
        bytemuck::cast_ref::<_, [f32; 9]>(self).iter().all(is_small) && self.size.iter().all(|&side| side >= 0.0)
    }

    /// How far its farthest corner is from its anchor, with room for rounding.
    #[inline]
    pub fn extent(&self) -> f32 {
        let corner = (Vec2::from(self.pivot) - 0.5).abs() + 0.5;
        (corner * Vec2::from(self.size)).length() * 1.0001
    }
}

/// Those of each primitive of an owned mesh.
#[derive(Clone, Debug)]
pub(crate) enum Sizes {
    Plain(Vec<f32>),
    Sprites(Vec<Quad>),
}

impl Sizes {
    #[inline]
    pub fn of(&self, primitive: u32) -> Option<Quad> {
        match self {
            Self::Plain(sizes) => Some(Quad { size: [*sizes.get(primitive as usize)?; 2], ..Quad::PLAIN }),
            Self::Sprites(quads) => quads.get(primitive as usize).copied(),
        }
    }

    pub(super) fn validate(&self, kind: Kind, count: u32) -> Result<()> {
        let (what, given) = match self {
            Self::Plain(sizes) => ("sizes", sizes.len()),
            Self::Sprites(quads) => ("sprites", quads.len()),
        };
        check_kind(kind, matches!(self, Self::Sprites(_)))?;
        ensure!(given == count as usize, what, "there are {given} for {count} primitives");
        let unsound = (0..count).find(|&primitive| !self.of(primitive).is_some_and(|quad| quad.is_sound()));
        let Some(index) = unsound else { return Ok(()) };
        Err(crate::Error::invalid(what, format!("number {index} is negative in size, not finite, or beyond 1e9")))
    }

    pub fn memory(&self) -> usize {
        match self {
            Self::Plain(sizes) => size_of_val(sizes.as_slice()),
            Self::Sprites(quads) => size_of_val(quads.as_slice()),
        }
    }
}

/// Whether a mesh of this kind can have sizes, or sprites.
pub(super) fn check_kind(kind: Kind, are_sprites: bool) -> Result<()> {
    ensure!(!are_sprites || kind == Kind::Point, "sprites", "the mesh is not made of points");
    ensure!(!kind.is_surface(), "sizes", "the mesh is not made of points or lines");
    Ok(())
}
