//! Rectangle and lasso selection.

use std::sync::Arc;

use glam::DVec2;

use super::{Filter, Query, Solve, Solver};
use crate::camera::Camera;
use crate::error::{Result, ensure};
use crate::hit::Selection;
use crate::math::Scalar;

/// Which targets a region selects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SelectMode {
    /// Some of the target lies in the region, however hidden or small.
    #[default]
    Touching,
    /// All that the section planes leave of the target lies in the region.
    Inside,
    /// The target is the nearest hit at some pixel centre of the region.
    Visible,
}

/// The targets in a rectangle or a lasso, decided on their primitives.
///
/// The region ends at the viewport's border and at the near and far planes.
#[derive(Clone, Debug, PartialEq)]
pub struct Select {
    pub(crate) camera: Camera,
    /// The rectangle, or the box around the lasso, in physical pixels. It may reach outside the viewport.
    pub(crate) min: DVec2,
    pub(crate) max: DVec2,
    pub(crate) lasso: Option<Arc<[DVec2]>>,
    pub(crate) mode: SelectMode,
    pub(crate) with_primitives: bool,
    pub(crate) with_marks: bool,
    pub(crate) filter: Filter,
}

impl Select {
    /// The rectangle between two opposite corners, dragged in any direction.
    ///
    /// # Errors
    /// If a corner is not finite.
    pub fn rect<S: Scalar>(camera: &Camera, from: impl Into<[S; 2]>, to: impl Into<[S; 2]>) -> Result<Self> {
        Ok(Self::around(camera, &[camera.physical(from)?, camera.physical(to)?]))
    }

    /// The polygon through these points, closed for you. It may be concave, and where it crosses itself the even-odd
    /// rule fills it.
    ///
    /// # Errors
    /// If there are fewer than three points, or one is not finite.
    pub fn lasso<S: Scalar, P: Into<[S; 2]>>(camera: &Camera, points: impl IntoIterator<Item = P>) -> Result<Self> {
        let points = points.into_iter().map(|point| camera.physical(point)).collect::<Result<Arc<[DVec2]>>>()?;
        ensure!(points.len() >= 3, "lasso", "it has {} points, and needs 3", points.len());
        let region = Self::around(camera, &points);
        Ok(Self { lasso: Some(points), ..region })
    }

    fn around(camera: &Camera, points: &[DVec2]) -> Self {
        let (min, max) = points.iter().fold((DVec2::MAX, DVec2::MIN), |(min, max), &p| (min.min(p), max.max(p)));
        let mode = SelectMode::default();
        Self {
            camera: *camera,
            min,
            max,
            lasso: None,
            mode,
            with_primitives: false,
            with_marks: false,
            filter: Filter::new(),
        }
    }

    /// Chooses the rule. The default is [`SelectMode::Touching`].
    #[must_use]
    pub fn mode(self, mode: SelectMode) -> Self {
        Self { mode, ..self }
    }

    /// Lists the primitives of each target too. With [`SelectMode::Visible`], those that are seen.
    #[must_use]
    pub fn with_primitives(self, with_primitives: bool) -> Self {
        Self { with_primitives, ..self }
    }

    /// Counts points, lines and sprites at the size of their [`Marks`](crate::Marks). With [`SelectMode::Visible`] they are
    /// then selected and hide what is behind them, as for [`Drawn`](crate::Drawn).
    #[must_use]
    pub fn with_marks(self, with_marks: bool) -> Self {
        Self { with_marks, ..self }
    }

    /// Narrows what the query sees.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// The camera as it was when the query was made.
    pub fn camera(&self) -> &Camera {
        &self.camera
    }
}

impl Query for Select {
    type Output = Selection;
}

impl Solve<Selection> for Select {
    fn applied_filter(&self) -> &Filter {
        &self.filter
    }

    fn validate(&self) -> Result<()> {
        if self.mode == SelectMode::Visible {
            let size = (self.max - self.min).min(self.camera.viewport.size);
            ensure!(
                size.max_element() <= 32768.0,
                "selection",
                "`Visible` casts a ray a pixel, and {size} is too many"
            );
        }
        self.filter.validate()
    }

    fn solve<S: Solver>(&self, solver: S) -> S::Of<Selection> {
        solver.select(self)
    }
}
