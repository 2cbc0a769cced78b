//! Queries within some pixels of the cursor.

use std::f64::consts::PI;

use glam::DVec2;

use super::{Filter, Query, Solve, Solver};
use crate::camera::Camera;
use crate::error::{Result, ensure};
use crate::hit::{Hit, SnapKind};
use crate::math::Scalar;
use crate::scene::Size;

/// With less, rounding would let a surface hide its own points.
const LEAST_DEPTH_PIXELS: f64 = 1.0 / 1024.0;

/// What [`Radius`], [`Snap`] and [`Drawn`](super::Drawn) share. Pixels are physical.
#[derive(Clone, Debug, PartialEq)]
pub struct Around {
    pub(crate) camera: Camera,
    pub(crate) cursor: DVec2,
    pub(crate) radius: f64,
    /// `Some` for a snap.
    pub(crate) crease_angle: Option<f64>,
    /// A bit for each kind of snap, if they were chosen.
    pub(crate) kinds: Option<u8>,
    pub(crate) depth_tolerance: DepthTolerance,
    pub(crate) filter: Filter,
}

/// How far behind a surface a point is still seen: the greater of some pixels' size there, and a length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DepthTolerance {
    pub pixels: f64,
    pub world: f64,
}

impl DepthTolerance {
    pub fn at(self, pixel_size: f64) -> f64 {
        (self.pixels.max(LEAST_DEPTH_PIXELS) * pixel_size).max(self.world)
    }
}

impl Around {
    /// Whether a radius or a snap ranks this kind.
    pub(crate) fn takes(kinds: Option<u8>, kind: SnapKind) -> bool {
        let is_usual = matches!(kind, SnapKind::Vertex | SnapKind::Edge | SnapKind::Face);
        kinds.map_or(is_usual, |kinds| kinds >> kind as u8 & 1 == 1)
    }

    pub(super) fn new<S: Scalar>(camera: &Camera, cursor: impl Into<[S; 2]>, pixels: f64) -> Result<Self> {
        ensure!(pixels.is_finite() && pixels >= 0.0, "radius", "{pixels} is negative or not finite");
        Ok(Self {
            camera: *camera,
            cursor: camera.physical(cursor)?,
            radius: Self::radius_of(camera, pixels),
            crease_angle: None,
            kinds: None,
            depth_tolerance: DepthTolerance { pixels: 1.0, world: 0.0 },
            filter: Filter::new(),
        })
    }

    /// Nothing outside the viewport is picked, so a larger radius finds no more.
    pub(super) fn radius_of(camera: &Camera, pixels: f64) -> f64 {
        (pixels * camera.viewport.scale_factor).min(camera.viewport.size.length())
    }

    pub(super) fn logical_cursor(&self) -> [f64; 2] {
        (self.cursor / self.camera.viewport.scale_factor).to_array()
    }
}

/// The thing within some pixels of the cursor that the user most likely means.
///
/// Visible points win, then visible lines: among them the nearest to the cursor, then the nearest in depth. Failing
/// those, the surface under the cursor wins, and failing that, the surface nearest to the cursor. A point with a
/// [size](crate::Marks) hides what is behind it, and wins if it is drawn at the cursor.
#[derive(Clone, Debug, PartialEq)]
pub struct Radius(Around);

impl Radius {
    /// Asks within `pixels` of the cursor, the same at every depth.
    ///
    /// # Errors
    /// If the cursor or the radius is not finite, or the radius is negative.
    pub fn new<S: Scalar>(camera: &Camera, cursor: impl Into<[S; 2]>, pixels: impl Into<f64>) -> Result<Self> {
        Around::new(camera, cursor, pixels.into()).map(Self)
    }
}

/// The visible vertex within some pixels of the cursor; failing that an edge; failing that a face.
///
/// Edges are lines, borders and creases. The diagonal of a flat face is none, even in an unwelded mesh. For
/// measuring, [`to`](Self::to) adds corners, midpoints and the edges of sections.
#[derive(Clone, Debug, PartialEq)]
pub struct Snap(Around);

impl Snap {
    /// Asks within `pixels` of the cursor, with a crease angle of 30°.
    ///
    /// # Errors
    /// If the cursor or the radius is not finite, or the radius is negative.
    pub fn new<S: Scalar>(camera: &Camera, cursor: impl Into<[S; 2]>, pixels: impl Into<f64>) -> Result<Self> {
        Ok(Self(Around::new(camera, cursor, pixels.into())?).crease_angle(PI / 6.0))
    }

    /// Two triangles meet in an edge where the surface bends by more than this. Outside 0 to π the pick fails.
    #[must_use]
    pub fn crease_angle(self, radians: impl Into<f64>) -> Self {
        Self(Around { crease_angle: Some(radians.into()), ..self.0 })
    }

    /// Snaps to these kinds only. Whatever their order here, they rank as corner, vertex, midpoint, edge, section and face.
    /// With none, the pick fails.
    ///
    /// A hit on a midpoint, an edge or a section then has the [ends](Hit::edge) of the whole edge.
    #[must_use]
    pub fn to(self, kinds: impl IntoIterator<Item = SnapKind>) -> Self {
        Self(Around { kinds: Some(kinds.into_iter().fold(0, |all, kind| all | 1 << kind as u8)), ..self.0 })
    }
}

macro_rules! cursor_query {
    ($name:ident) => {
        impl $name {
            /// Narrows what the query sees. What it does not see hides nothing either.
            #[must_use]
            pub fn filter(self, filter: Filter) -> Self {
                Self(Around { filter, ..self.0 })
            }

            /// How far behind a surface a point still counts as visible: one physical pixel's size there unless set, and at
            /// least 1/1024 of that. If it is negative or not finite, the pick fails.
            #[must_use]
            pub fn depth_tolerance(self, depth: Size) -> Self {
                let (pixels, world) = match depth {
                    Size::Pixels(pixels) => (f64::from(pixels) * self.0.camera.viewport.scale_factor, 0.0),
                    Size::World(length) => (0.0, length.into()),
                };
                Self(Around { depth_tolerance: DepthTolerance { pixels, world }, ..self.0 })
            }

            /// The camera as it was when the query was made.
            pub fn camera(&self) -> &Camera {
                &self.0.camera
            }

            /// The cursor.
            pub fn cursor(&self) -> [f64; 2] {
                self.0.logical_cursor()
            }
        }

        impl Query for $name {
            type Output = Option<Hit>;
        }

        impl Solve<Option<Hit>> for $name {
            fn applied_filter(&self) -> &Filter {
                &self.0.filter
            }

            fn validate(&self) -> Result<()> {
                let angle = self.0.crease_angle.unwrap_or(0.0);
                ensure!((0.0..=f64::from(PI as f32)).contains(&angle), "crease angle", "{angle} is not 0 to π radians");
                let depth = self.0.depth_tolerance.pixels + self.0.depth_tolerance.world;
                ensure!((0.0..f64::INFINITY).contains(&depth), "depth tolerance", "it is negative or not finite");
                ensure!(self.0.kinds != Some(0), "snap", "no kind was chosen");
                self.0.filter.validate()
            }

            fn solve<S: Solver>(&self, solver: S) -> S::Of<Option<Hit>> {
                solver.around(&self.0)
            }
        }
    };
}

cursor_query!(Radius);
cursor_query!(Snap);
