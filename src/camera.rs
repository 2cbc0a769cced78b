//! From a pixel to a ray and back, through the host's own matrices.

use glam::{DMat2, DMat3, DMat4, DVec2, DVec3, DVec4};

use crate::error::{Result, ensure};
use crate::math::{FARTHEST, Matrix, Ray, Scalar, is_in_reach, matrix, plane_at, vec2, vec3};

/// Which depths a projection matrix gives its near and far planes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Depth {
    /// Near 0, far 1: wgpu's own convention.
    ZeroToOne,
    /// Near 1, far 0, as in Bevy.
    Reversed,
    /// Near -1, far 1, as in OpenGL.
    NegativeOneToOne,
}

/// The rectangle of the window that a camera draws to, in physical pixels from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub(crate) offset: DVec2,
    pub(crate) size: DVec2,
    pub(crate) scale_factor: f64,
}

impl Viewport {
    /// A viewport of this many physical pixels, at the window's top left.
    pub fn new(width: impl Into<f64>, height: impl Into<f64>) -> Self {
        Self { offset: DVec2::ZERO, size: DVec2::new(width.into(), height.into()), scale_factor: 1.0 }
    }

    /// Moves its top left corner, in physical pixels.
    #[must_use]
    pub fn offset(self, x: impl Into<f64>, y: impl Into<f64>) -> Self {
        Self { offset: DVec2::new(x.into(), y.into()), ..self }
    }

    /// Makes cursors, radii, regions and projected points logical pixels, each this many physical ones wide.
    ///
    /// The viewport's own size and offset stay physical.
    #[must_use]
    pub fn scale_factor(self, scale_factor: impl Into<f64>) -> Self {
        Self { scale_factor: scale_factor.into(), ..self }
    }

    pub(crate) fn contains(&self, pixel: DVec2) -> bool {
        pixel.cmpge(self.offset).all() && pixel.cmplt(self.offset + self.size).all()
    }
}

/// A view of the scene: perspective, orthographic or off-centre, of either handedness, with or without a far plane.
/// Its near plane may be oblique, as a mirror's or a portal's is.
///
/// Cursors are continuous pixels from the window's top left: the centre of pixel (i, j) is (i + 0.5, j + 0.5).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The five planes count their coordinates from here, which keeps their precision far from the origin.
    pub(crate) eye: DVec3,
    /// A point's physical pixel is (x / w, y / w).
    pub(crate) x: DVec4,
    pub(crate) y: DVec4,
    pub(crate) w: DVec4,
    /// Both are positive between the near and the far plane. Without a far plane, `far` has no normal.
    pub(crate) near: DVec4,
    pub(crate) far: DVec4,
    pub(crate) viewport: Viewport,
    /// 1 or -1: what turns the cross product of a pixel's two planes towards greater depth.
    pub(crate) handedness: f64,
}

impl Camera {
    /// A camera from the matrices that the host draws with.
    ///
    /// Far from the origin, give `view_from_world` in f64.
    ///
    /// # Errors
    /// If a matrix is not finite or not invertible, if the projection plainly has another [`Depth`], or if the
    /// viewport is empty.
    pub fn new<V, P>(
        view_from_world: impl Matrix<V>,
        clip_from_view: impl Matrix<P>,
        depth: Depth,
        viewport: Viewport,
    ) -> Result<Self> {
        let (view, projection) = (matrix(view_from_world), matrix(clip_from_view));
        let Viewport { offset, size, scale_factor } = viewport;
        ensure!(size.is_finite() && size.cmpgt(DVec2::ZERO).all(), "viewport", "its size is {size}");
        ensure!(offset.is_finite(), "viewport", "its offset is {offset}");
        ensure!(scale_factor.is_finite() && scale_factor > 0.0, "viewport", "its scale factor is {scale_factor}");
        ensure!(projection.is_finite(), "camera", "its projection matrix is not finite");
        ensure!(view.is_finite(), "camera", "its view matrix is not finite");
        ensure!(view.row(3).abs_diff_eq(DVec4::W, 1e-5), "camera", "its view matrix is not affine and column-major");
        let rotation = DMat3::from_mat4(view);
        ensure!(rotation.determinant().is_normal(), "camera", "its view matrix has no inverse");

        let [x, y, z, w] = [0, 1, 2, 3].map(|i| {
            let row = projection.row(i);
            (rotation.transpose() * row.truncate()).extend(row.w)
        });
        let (near, far) = match depth {
            Depth::ZeroToOne => (z, w - z),
            Depth::Reversed => (w - z, z),
            Depth::NegativeOneToOne => (w + z, w - z),
        };
        // Along the cross product of the normals of x and y, near / w changes at a rate with this sign.
        let volume = DMat4::from_cols(x, y, near, w).determinant();
        ensure!(volume.is_normal(), "camera", "its projection matrix has no inverse");
        let middle = offset + size / 2.0;
        let camera = Self {
            eye: -(rotation.inverse() * view.w_axis.truncate()),
            x: x * (size.x / 2.0) + w * middle.x,
            y: y * (-size.y / 2.0) + w * middle.y,
            w,
            near: near / near.truncate().length(),
            far,
            viewport,
            // Pixels count downwards, which turns y over.
            handedness: -volume.signum(),
        };
        // In perspective, w must grow with depth. In a parallel projection it stays the same, and must be positive.
        let Ray { origin, direction, .. } = camera.crosshair();
        let growth = w.truncate().dot(direction);
        let looks_ahead = growth > 0.0 || (growth == 0.0 && plane_at(w, origin - camera.eye) > 0.0);
        ensure!(
            looks_ahead && camera.near.is_finite(),
            "camera",
            "its depth is not {depth:?}, or its eye lies on the visible side of its near plane"
        );
        let corners = [offset, offset + size].map(|pixel| camera.ray_through(pixel).origin);
        let in_reach = corners.into_iter().chain([camera.eye]).all(is_in_reach) && camera.near.w.abs() <= FARTHEST;
        ensure!(in_reach, "camera", "its eye or its near plane lies beyond {FARTHEST:e}");
        Ok(camera)
    }

    /// The ray under a cursor, from the near plane to the far plane.
    ///
    /// Outside the viewport the ray has length 0: it picks nothing, but [`Ray::intersect_plane`] still serves a drag.
    /// So has the ray of a pixel that never crosses an oblique near plane.
    ///
    /// # Errors
    /// If the cursor is not finite.
    pub fn ray<S: Scalar>(&self, cursor: impl Into<[S; 2]>) -> Result<Ray> {
        let pixel = self.physical(cursor)?;
        let ray = self.ray_through(pixel);
        ensure!(is_in_reach(ray.origin) && ray.direction.is_normalized(), "cursor", "no ray passes through {pixel}");
        Ok(Ray { length: if self.viewport.contains(pixel) { ray.length } else { 0.0 }, ..ray })
    }

    /// The ray through the middle of the viewport, for hitscan.
    pub fn crosshair(&self) -> Ray {
        self.ray_through(self.viewport.offset + self.viewport.size / 2.0)
    }

    /// Whether a cursor lies in the viewport.
    pub fn contains<S: Scalar>(&self, cursor: impl Into<[S; 2]>) -> bool {
        self.physical(cursor).is_ok_and(|pixel| self.viewport.contains(pixel))
    }

    /// The cursor position of a world point, which may lie outside the viewport. `None` behind the near plane.
    pub fn project<S: Scalar>(&self, point: impl Into<[S; 3]>) -> Option<[f64; 2]> {
        let point = vec3(point) - self.eye;
        let cursor = self.pixel_of(point) / self.viewport.scale_factor;
        let is_ahead = plane_at(self.near, point) >= 0.0 && plane_at(self.w, point) > 0.0;
        (is_ahead && cursor.is_finite()).then_some(cursor.to_array())
    }

    pub(crate) fn physical<S: Scalar>(&self, cursor: impl Into<[S; 2]>) -> Result<DVec2> {
        let pixel = vec2(cursor) * self.viewport.scale_factor;
        ensure!(pixel.is_finite(), "cursor", "{pixel} is not finite");
        Ok(pixel)
    }

    /// The physical pixel of a point that is counted from the eye.
    #[inline]
    pub(crate) fn pixel_of(&self, point: DVec3) -> DVec2 {
        DVec2::new(plane_at(self.x, point), plane_at(self.y, point)) / plane_at(self.w, point)
    }

    /// The world height of a physical pixel at a point that is counted from the eye.
    pub(crate) fn pixel_size_at(&self, point: DVec3) -> f64 {
        let forward = self.w.truncate().normalize_or_zero();
        let down = self.y.truncate();
        plane_at(self.w, point) / (down - forward * down.dot(forward)).length()
    }

    /// The unit vectors along which a quad that faces the camera runs to the right and down, and ahead.
    pub(crate) fn axes(&self) -> [DVec3; 3] {
        let ahead = self.w.truncate().try_normalize().unwrap_or_else(|| self.direction_through(DVec2::ZERO));
        let down = self.y.truncate().reject_from_normalized(ahead).normalize();
        [self.x.truncate().reject_from_normalized(ahead).reject_from_normalized(down).normalize(), down, ahead]
    }

    /// Takes world lengths along the first two of those to physical pixels, where w is 1.
    pub(crate) fn pixels_from_world(&self) -> DMat2 {
        let [right, down, _] =
            self.axes().map(|axis| DVec2::new(self.x.truncate().dot(axis), self.y.truncate().dot(axis)));
        DMat2::from_cols(right, down)
    }

    /// The point where all rays meet, counted from the eye. `None` if they are parallel.
    pub(crate) fn centre_of_projection(&self) -> Option<DVec3> {
        let normals = DMat3::from_cols(self.x.truncate(), self.y.truncate(), self.w.truncate()).transpose();
        Some(normals.try_inverse()? * -DVec3::new(self.x.w, self.y.w, self.w.w))
    }

    /// The direction of the ray through a physical pixel.
    #[inline]
    pub(crate) fn direction_through(&self, pixel: DVec2) -> DVec3 {
        let along = (self.x - self.w * pixel.x).truncate().cross((self.y - self.w * pixel.y).truncate());
        along / along.length().copysign(self.handedness)
    }

    /// The ray through a physical pixel, in the viewport or not.
    ///
    /// It is the line where two planes meet, and it starts on a third. No far depth is ever divided by its w.
    pub(crate) fn ray_through(&self, pixel: DVec2) -> Ray {
        let [a, b] = [self.x - self.w * pixel.x, self.y - self.w * pixel.y];
        let along = a.truncate().cross(b.truncate());
        let direction = along / along.length().copysign(self.handedness);
        let point_on = |c: DVec4| {
            let [u, v, normal] = [a, b, c].map(DVec4::truncate);
            -(v.cross(normal) * a.w + normal.cross(u) * b.w + along * c.w) / along.dot(normal)
        };
        let start = point_on(self.near);
        if self.near.truncate().dot(direction) <= 0.0 || !is_in_reach(start) {
            return Ray { origin: self.eye + point_on(direction.extend(0.0)), direction, length: 0.0 };
        }
        let approach = -self.far.truncate().dot(direction);
        let length = if approach > 0.0 { (plane_at(self.far, start) / approach).max(0.0) } else { f64::INFINITY };
        Ray { origin: self.eye + start, direction, length }
    }
}
