//! What is drawn at the cursor.

use super::{Around, Filter, Query, Solve, Solver};
use crate::camera::Camera;
use crate::error::{Result, ensure};
use crate::hit::Hit;
use crate::layers::Layers;
use crate::math::Scalar;

/// What wins within a [tolerance](Drawn::tolerance).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Prefer {
    /// Whatever is drawn nearest to the cursor, and so always what is under it.
    #[default]
    Nearest,
    /// The target, or the single point, line or sprite, that comes nearest to the camera there.
    Frontmost,
    /// The nearest to the cursor that is on one of these layers. If there is none, the nearest of any.
    Layers(Layers),
}

/// The frontmost of all surfaces, points, lines and sprites at the cursor, as a depth test would leave it.
///
/// Points and lines count at the size of their [`Marks`](crate::Marks), or else as one physical pixel. A hit on one has its
/// anchor, or its point on the line, as its position.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawn {
    pub(crate) around: Around,
    pub(crate) prefer: Prefer,
}

impl Drawn {
    /// Asks at a cursor.
    ///
    /// # Errors
    /// If the cursor is not finite.
    pub fn new<S: Scalar>(camera: &Camera, cursor: impl Into<[S; 2]>) -> Result<Self> {
        Ok(Self { around: Around::new(camera, cursor, 0.0)?, prefer: Prefer::default() })
    }

    /// Also looks at what is drawn within so many pixels, as for a finger. If that is negative or not finite, the pick fails.
    ///
    /// It looks at each physical pixel or, in a tolerance of more than 64, at a grid of 64 steps to the rim.
    #[must_use]
    pub fn tolerance(self, pixels: impl Into<f64>, prefer: Prefer) -> Self {
        let pixels = pixels.into();
        let radius = if pixels.is_finite() { Around::radius_of(&self.around.camera, pixels) } else { pixels };
        Self { around: Around { radius, ..self.around }, prefer }
    }

    /// Narrows what the query sees. What it does not see hides nothing either.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { around: Around { filter, ..self.around }, ..self }
    }

    /// The camera as it was when the query was made.
    pub fn camera(&self) -> &Camera {
        &self.around.camera
    }

    /// The cursor.
    pub fn cursor(&self) -> [f64; 2] {
        self.around.logical_cursor()
    }
}

impl Query for Drawn {
    type Output = Option<Hit>;
}

impl Solve<Option<Hit>> for Drawn {
    fn applied_filter(&self) -> &Filter {
        &self.around.filter
    }

    fn validate(&self) -> Result<()> {
        ensure!((0.0..f64::INFINITY).contains(&self.around.radius), "tolerance", "it is negative or not finite");
        self.around.filter.validate()
    }

    fn solve<S: Solver>(&self, solver: S) -> S::Of<Option<Hit>> {
        solver.drawn(self)
    }
}
