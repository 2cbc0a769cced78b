//! Points, lines and sprites at their drawn size. All points count from the camera's eye.

use std::f64::consts::PI;

use glam::{DMat2, DMat3, DVec2, DVec3, Vec2};

use super::clip::{self, Corner, HalfSpace, Polygon};
use super::subject::Element;
use super::ties::Found;
use super::{Subject, surface};
use crate::camera::Camera;
use crate::hit::Hit;
use crate::math::Ray;
use crate::scene::{Kind, Marks, Quad, Size};

/// One point or line, as a camera draws it.
pub(super) struct Mark<'a> {
    subject: &'a Subject<'a>,
    element: Element,
    camera: &'a Camera,
    marks: Marks,
    quad: Quad,
    /// The physical pixels in one of its pixels.
    scale: f64,
    /// What the sections and the near and far planes leave of its anchor or its line.
    left: Vec<Corner>,
    error: f64,
    depth_range: [HalfSpace; 2],
    /// Whether the near or the far plane took any.
    is_cut: bool,
}

impl<'a> Mark<'a> {
    /// Those of an object. Distances are measured along `depth`.
    pub fn all(subject: &'a Subject<'a>, camera: &'a Camera, depth: Ray) -> impl Iterator<Item = Self> {
        let (sections, depth_range, own) =
            (clip::sections(subject, camera, depth), clip::depth_range(camera), subject.marks());
        let scale = own.map_or(1.0, |_| camera.viewport.scale_factor);
        let marks = own.unwrap_or(Marks::square(Size::Pixels(1.0)));
        subject.elements().take_while(|_| !subject.kind.is_surface()).map(move |element| {
            let whole = Polygon::new(subject, &element, camera, &DVec3::AXES[..subject.kind.corners()]).cut(&sections);
            let planes = if marks.are_upright() { &[][..] } else { &depth_range };
            let (is_cut, Polygon { corners: left, error }) = (!whole.lies_in(planes), whole.cut(planes));
            Self {
                subject,
                element,
                camera,
                marks,
                quad: subject.quad(element.index),
                scale,
                left,
                error,
                depth_range,
                is_cut,
            }
        })
    }

    /// What it shows at a pixel. The hit's distance is where the pixel's ray reaches its depth.
    pub fn at(&self, pixel: DVec2) -> Option<Found> {
        let (subject, camera, ray) = (self.subject, self.camera, self.camera.ray_through(pixel));
        let (corner, uv, distance) = match subject.kind {
            Kind::Line => self.on_line(pixel).map(|corner| (corner, None, None))?,
            _ => self.on_quad(pixel, ray).map(|(uv, distance)| (self.left[0], Some(uv), distance))?,
        };
        let flat = || camera.near.dot(corner.position.extend(1.0)) / camera.near.truncate().dot(ray.direction);
        let (distance, depth) =
            (distance.unwrap_or_else(flat), (corner.position + (camera.eye - ray.origin)).dot(ray.direction));
        let [first, last] = self.quad.rect.map(|corner| Vec2::from(corner).as_dvec2());
        let uv = uv.map(|uv| first * (1.0 - uv) + last * uv);
        let mut hit = subject.hit(&self.element, corner.spot, ray.direction, depth);
        hit.uv = uv.filter(|_| subject.has_sprites()).map(Into::into).or(hit.uv);

        let is_solid = subject.mask(self.element.index).zip(uv).is_none_or(|(mask, uv)| surface::is_solid(mask, uv));
        let slack = 4.0 * self.error;
        (is_solid && ray.length > 0.0 && distance - slack <= ray.length && subject.passes(&hit)).then(|| Found {
            hit: Hit { distance, ..hit },
            slack,
            on_edge: false,
            level: subject.object.level(),
            draw_order: subject.object.draw_order(),
            play: subject.play(&self.element, &hit, ray.direction),
        })
    }

    /// Where a place on its quad lies from its anchor, in units of its size: to the right, and upwards.
    fn offset(&self, uv: DVec2) -> DVec2 {
        let upright = (uv - Vec2::from(self.quad.pivot).as_dvec2())
            * Vec2::from(self.quad.size).as_dvec2()
            * DVec2::new(1.0, -1.0);
        DVec2::from_angle(self.quad.rotation.into()).rotate(upright) * f64::from(self.marks.size)
    }

    /// The place in space of a place on a quad that is sized in world units.
    fn in_space(&self, uv: DVec2) -> DVec3 {
        let (anchor, [right, down, ahead], offset) = (self.left[0].position, self.camera.axes(), self.offset(uv));
        let Some(axis) = self.marks.axis else { return anchor + right * offset.x - down * offset.y };
        let up = (self.subject.linear * axis.as_dvec3()).normalize_or_zero();
        let back = self.camera.centre_of_projection().map_or(-ahead, |centre| centre - anchor);
        let sideways = up.cross(back).normalize_or_zero() * DMat3::from_cols(right, -down, -ahead).determinant();
        anchor + sideways * offset.x + up * offset.y
    }

    /// The pixel of a place on a quad that lies flat on the screen.
    fn on_screen(&self, uv: DVec2) -> DVec2 {
        let (camera, anchor) = (self.camera, self.left[0].position);
        if self.marks.is_in_world {
            return camera.pixel_of(self.in_space(uv));
        }
        let ahead = self.marks.axis.and_then(|axis| {
            // A step that keeps w within a half of itself stays before the eye.
            let axis = (self.subject.linear * axis.as_dvec3()).try_normalize()?;
            let length = 0.5 * camera.w.dot(anchor.extend(1.0)) / camera.w.truncate().length().max(1.0);
            (camera.pixel_of(anchor + axis * length) - camera.pixel_of(anchor)).try_normalize()
        });
        let (up, offset) = (ahead.unwrap_or(DVec2::NEG_Y), self.offset(uv) * self.scale);
        camera.pixel_of(anchor) + DVec2::new(-up.y, up.x) * offset.x + up * offset.y
    }

    /// The place on its quad, and the distance if that is a quad in space.
    fn on_quad(&self, pixel: DVec2, ray: Ray) -> Option<(DVec2, Option<f64>)> {
        self.left.first()?;
        let corners = [DVec2::ZERO, DVec2::X, DVec2::Y];
        let (uv, distance) = if self.marks.are_upright() {
            let [origin, across, down] = corners.map(|uv| self.in_space(uv));
            let solved = DMat3::from_cols(across - origin, down - origin, -ray.direction).try_inverse()?
                * (ray.origin - self.camera.eye - origin);
            (solved.z > 0.0).then_some((solved.truncate(), Some(solved.z)))?
        } else {
            let [origin, across, down] = corners.map(|uv| self.on_screen(uv));
            (DMat2::from_cols(across - origin, down - origin).try_inverse()? * (pixel - origin), None)
        };
        let from_middle = (2.0 * uv - 1.0).abs();
        (if self.marks.is_round { from_middle.length() } else { from_middle.max_element() } <= 1.0)
            .then_some((uv, distance))
    }

    /// The two ends of what is left of a line, and the matrix that takes lengths across it to pixels where w is 1.
    fn ends(&self) -> Option<([Corner; 2], DMat2)> {
        let by_place = |a: &&Corner, b: &&Corner| a.spot.y.total_cmp(&b.spot.y);
        let ends = [*self.left.iter().min_by(by_place)?, *self.left.iter().max_by(by_place)?];
        Some((
            ends,
            if self.marks.is_in_world { self.camera.pixels_from_world() } else { DMat2::IDENTITY * self.scale },
        ))
    }

    /// Half its width at a point, before that matrix.
    fn radius_at(&self, corner: Corner) -> f64 {
        let w = if self.marks.is_in_world { self.camera.w.dot(corner.position.extend(1.0)) } else { 1.0 };
        f64::from(self.marks.size) * f64::from(self.quad.size[0]) / 2.0 / w
    }

    fn has_cap(&self, end: Corner) -> bool {
        self.marks.is_round && (end.spot == DVec3::X || end.spot == DVec3::Y)
    }

    fn on_line(&self, pixel: DVec2) -> Option<Corner> {
        let ([from, to], matrix) = self.ends()?;
        let from_pixel = |corner: Corner| matrix.inverse() * (self.camera.pixel_of(corner.position) - pixel);
        let [start, end] = [from, to].map(from_pixel);
        let [from_w, to_w] = [from, to].map(|corner| self.camera.w.dot(corner.position.extend(1.0)));
        let corner = match -start.dot(end - start) / start.distance_squared(end) {
            _ if (matrix * (end - start)).length() <= 1e-6 => {
                let recedes = self.camera.near.truncate().dot(to.position - from.position) >= 0.0;
                Some(if recedes { from } else { to }).filter(|&end| self.has_cap(end))?
            }
            ..0.0 => self.has_cap(from).then_some(from)?,
            share @ ..=1.0 => from.lerp(to, share * from_w / (share * from_w + (1.0 - share) * to_w)),
            _ => self.has_cap(to).then_some(to)?,
        };
        (from_pixel(corner).length() < self.radius_at(corner)).then_some(corner)
    }

    /// Its polygons on the screen, where a disc has 32 corners. Also whether the near or the far plane took any of it.
    pub fn polygons(&self) -> (Vec<Vec<DVec2>>, bool) {
        let on_circle = |corner: u32| DVec2::from_angle(PI * f64::from(corner) / 16.0);
        let Some(([from, to], matrix)) = self.ends() else { return (Vec::new(), self.is_cut) };
        if self.subject.kind == Kind::Line {
            let [start, end] = [from, to].map(|corner| self.camera.pixel_of(corner.position));
            let ahead =
                if start.distance(end) > 1e-6 { (matrix.inverse() * (end - start)).normalize() } else { DVec2::X };
            let round = |end: Corner, corners: &[u32]| -> Vec<DVec2> {
                let step = |&corner: &u32| matrix * ahead.rotate(on_circle(corner)) * self.radius_at(end);
                corners.iter().map(|corner| self.camera.pixel_of(end.position) + step(corner)).collect()
            };
            let mut polygons = vec![[round(from, &[8, 24]), round(to, &[24, 8])].concat()];
            polygons.extend(self.has_cap(from).then(|| round(from, &Vec::from_iter(8..=24))));
            polygons.extend(self.has_cap(to).then(|| round(to, &Vec::from_iter(24..=40))));
            return (polygons, self.is_cut);
        }
        let uvs: Vec<DVec2> = match self.marks.is_round {
            true => (0..32).map(|corner| 0.5 + 0.5 * on_circle(corner)).collect(),
            false => vec![DVec2::ZERO, DVec2::Y, DVec2::ONE, DVec2::X],
        };
        if !self.marks.are_upright() {
            return (vec![uvs.into_iter().map(|uv| self.on_screen(uv)).collect()], false);
        }
        let corners = uvs.into_iter().map(|uv| Corner { position: self.in_space(uv), spot: DVec3::X }).collect();
        let whole = Polygon { corners, error: self.error };
        let (is_cut, left) = (!whole.lies_in(&self.depth_range), whole.cut(&self.depth_range));
        (vec![left.corners.iter().map(|corner| self.camera.pixel_of(corner.position)).collect()], is_cut)
    }

    pub fn element(&self) -> Element {
        self.element
    }
}
