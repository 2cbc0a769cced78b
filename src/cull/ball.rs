//! A ball that may move, or a box, and an f32 test of how far it has to go to boxes and primitives.

use glam::{DMat3, DVec3, DVec4, Vec3, Vec4};

use super::culler::Culler;
use crate::bvh::{Boxes, Group, WIDTH};
use crate::layers::Layers;
use crate::math::{Aabb, ROUNDING_32, ROUNDING_64, Ray, RayFrame, Transform};
use crate::query::Section;
use crate::scene::{Kind, Shape};

/// A ball grows from its origin to its radius, and then moves. The *reach* of a thing is how far it has grown and moved
/// in all when it touches that. A box is a ball of no radius that starts with a size.
#[derive(Clone, Debug)]
pub(crate) struct Ball {
    pub origin: DVec3,
    pub radius: f64,
    /// Unit vectors. A ball moves along the last, and a box has its walls across each. `None` if any frame will do.
    pub axes: Option<[DVec3; 3]>,
    /// How far it moves.
    pub length: f64,
    /// How far it starts from its origin along each axis.
    pub half: DVec3,
    /// Counted from the origin.
    pub sections: Vec<Section>,
}

impl Ball {
    /// No two things are this far apart, and its square is still an f64.
    pub const ENDLESS: f64 = 1e100;

    #[inline]
    pub fn at(origin: DVec3, radius: f64, sections: &[Section]) -> Self {
        let sections = sections.iter().map(|cut| cut.counted_from(origin)).collect();
        Self { origin, radius: radius.min(Self::ENDLESS), axes: None, length: 0.0, half: DVec3::ZERO, sections }
    }

    #[inline]
    pub fn along(ray: &Ray, radius: f64, sections: &[Section]) -> Self {
        let RayFrame { x, y, z } = RayFrame::new(ray.direction);
        Self { axes: Some([x, y, z]), length: ray.length.min(Self::ENDLESS), ..Self::at(ray.origin, radius, sections) }
    }

    #[inline]
    pub fn moves(&self) -> bool {
        self.length > 0.0
    }

    /// Whether it has axes and stays where it is.
    #[inline]
    pub fn is_box(&self) -> bool {
        self.axes.is_some() && !self.moves()
    }

    /// The planes round all that it may touch within a reach, counted from its origin.
    pub fn walls(&self, reach: f64) -> [DVec4; 6] {
        let [x, y, z] = self.axes.unwrap_or(DVec3::AXES);
        let half = self.half + reach.min(self.radius);
        let ahead = if self.moves() { reach } else { half.z };
        [
            x.extend(half.x),
            (-x).extend(half.x),
            y.extend(half.y),
            (-y).extend(half.y),
            z.extend(half.z),
            (-z).extend(ahead),
        ]
    }
}

/// What f32 can tell of eight boxes or primitives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reaches {
    /// Bounds on their reaches, in the culler's own units. Infinite for what is never touched.
    pub least: [f32; WIDTH],
    /// Those that surely lie wholly within the ball before it moves, uncut, and those of which something surely does.
    pub inside: u8,
    pub touched: u8,
}

impl Reaches {
    #[inline(always)]
    pub fn within(&self, limit: f32) -> u8 {
        let half = |half: usize| Vec4::from_slice(&self.least[4 * half..]).cmple(Vec4::splat(limit)).bitmask() as u8;
        half(0) | half(1) << 4
    }
}

/// A ball, moved into the space of one tree. Its three axes are planes, so that needs no inverse, and distances from
/// them are the world's. They are scaled so that none exceeds 1, and no square overflows.
#[derive(Clone, Debug)]
pub(crate) struct BallCuller {
    rows: [Vec4; 3],
    /// For each row, the rounding that does not depend on the point.
    errors: Vec3,
    half: Vec3,
    radius: f32,
    moves: bool,
    is_round: bool,
    scale: f64,
    cuts: Option<Culler>,
}

impl BallCuller {
    /// For the tree of an object on some layers or, with `None`, for a tree of objects.
    #[inline]
    pub fn new(ball: &Ball, transform: &Transform, extent: Aabb, layers: Option<Layers>) -> Self {
        let size = transform.magnitude(ball.origin, extent.magnitude());
        // The second term keeps the rows finite for a flat or tiny mesh.
        let scale = 1.0 / size.max(1e-30 * transform.size(DVec3::ONE));
        let [x, y, z] = ball.axes.unwrap_or_else(|| axes_of(transform));
        let row = |axis: DVec3| (transform.plane_to_local(ball.origin, axis.extend(0.0)) * scale).as_vec4();
        let rows = [row(x), row(y), row(z)];
        // The last term stands in for squares that underflow.
        let slack = (8.0 * ROUNDING_64 * (size + ball.origin.abs().element_sum()) * scale) as f32 + 1e-18;
        let cuts = (!ball.sections.is_empty()).then(|| {
            let cuts = ball.sections.iter().filter(|cut| cut.cuts_all_of(layers)).map(|cut| cut.plane);
            let mut culler = Culler::default();
            culler.aim_planes(([], cuts), ball.origin, transform, extent);
            culler
        });
        Self {
            rows,
            errors: Vec3::new(rows[0].w, rows[1].w, rows[2].w).abs() * ROUNDING_32 + slack,
            half: (ball.half * scale).min(DVec3::splat(2.0)).as_vec3(),
            radius: (ball.radius * scale).min(2.0) as f32,
            moves: ball.moves(),
            is_round: ball.axes.is_none(),
            scale,
            cuts,
        }
    }

    #[inline]
    pub fn for_objects(ball: &Ball, group: &Group) -> Self {
        Self::new(ball, &Transform { translation: group.anchor, ..Transform::IDENTITY }, group.bounds, None)
    }

    /// A world reach in its own units. The excess covers the roundings of lengths, and the margin of the radius.
    #[inline(always)]
    pub fn limit(&self, reach: f64) -> f32 {
        (reach * self.scale).min(1e9) as f32 * (1.0 + 4.0 * ROUNDING_32)
    }

    #[inline(always)]
    pub fn boxes(&self, node: &Boxes) -> Reaches {
        let four = |half: usize| {
            let side = |side: usize| Vec4::from_slice(&node.sides[side][4 * half..]) * 0.5;
            let span = |low: Vec4, high: Vec4| (low + high, high - low + (low.abs() + high.abs()) * ROUNDING_32);
            let ((cx, ex), (cy, ey), (cz, ez)) =
                (span(side(0), side(3)), span(side(1), side(4)), span(side(2), side(5)));
            let along = |axis: usize| {
                let (row, size) = (self.rows[axis], self.rows[axis].abs());
                let centre = cx * row.x + cy * row.y + cz * row.z + row.w;
                let spread = ex * size.x + ey * size.y + ez * size.z + self.errors[axis];
                (centre - spread, centre + spread)
            };
            let (spans, filled) = ([along(0), along(1), along(2)], side(0).cmple(side(3)));
            let inside = self.holds(spans) & filled.bitmask();
            (Vec4::select(filled, self.least_reach(spans), Vec4::INFINITY), inside, inside)
        };
        self.cut(joined(four(0), four(1)), || *node)
    }

    /// The primitives of a leaf, by their corners.
    #[inline(always)]
    pub fn leaf(&self, shape: &Shape, leaf: usize) -> Reaches {
        if shape.kind == Kind::Sphere {
            return self.boxes(&shape.primitive_boxes(leaf));
        }
        let (rows, last) = (shape.leaf(leaf), shape.kind.corners() - 1);
        let four = |half: usize| {
            let corner = |corner: usize| {
                let at = |axis: usize| Vec4::from_slice(&rows[3 * corner.min(last) + axis].0[4 * half..]);
                [at(0), at(1), at(2)]
            };
            let [a, b, c] = [corner(0), corner(1), corner(2)];
            let size = |axis: usize| a[axis].abs().max(b[axis].abs()).max(c[axis].abs()) * ROUNDING_32;
            let (sx, sy, sz) = (size(0), size(1), size(2));
            let along = |axis: usize| {
                let (row, size) = (self.rows[axis], self.rows[axis].abs());
                let value = |[x, y, z]: [Vec4; 3]| x * row.x + y * row.y + z * row.z + row.w;
                ([value(a), value(b), value(c)], sx * size.x + sy * size.y + sz * size.z + self.errors[axis])
            };
            let (x, y, z) = (along(0), along(1), along(2));
            let span = |([a, b, c], error): ([Vec4; 3], Vec4)| (a.min(b).min(c) - error, a.max(b).max(c) + error);
            let mut least = self.least_reach([span(x), span(y), span(z)]);
            if self.is_round {
                least = least.max(least_towards_centroid(x, y, z));
            }
            let holds = |at: usize| {
                let span = |(values, error): ([Vec4; 3], Vec4)| (values[at] - error, values[at] + error);
                self.holds([span(x), span(y), span(z)])
            };
            // A primitive that is skipped has NaN corners.
            let (filled, held) = (a[0].cmpeq(a[0]), (holds(0), holds(1), holds(2)));
            let (inside, touched) = (held.0 & held.1 & held.2, held.0 | held.1 | held.2);
            (Vec4::select(filled, least, Vec4::INFINITY), inside & filled.bitmask(), touched & filled.bitmask())
        };
        self.cut(joined(four(0), four(1)), || shape.primitive_boxes(leaf))
    }

    /// From the least and the greatest value along each axis.
    #[inline(always)]
    fn least_reach(&self, spans: [(Vec4, Vec4); 3]) -> Vec4 {
        let gap =
            |axis: usize| (spans[axis].0.max(-spans[axis].1) - self.half[axis] * (1.0 + ROUNDING_32)).max(Vec4::ZERO);
        let aside = gap(0) * gap(0) + gap(1) * gap(1);
        let at_start = (aside + gap(2) * gap(2)).sqrt();
        if !self.moves {
            return at_start;
        }
        let radius = Vec4::splat(self.radius * (1.0 + ROUNDING_32));
        let (chord, ahead) = (radius * radius - aside, spans[2].0);
        let travel = (ahead - chord.max(Vec4::ZERO).sqrt()).max(Vec4::ZERO);
        let on_path = Vec4::select(chord.cmpge(Vec4::ZERO) & ahead.cmpgt(Vec4::ZERO), radius + travel, Vec4::INFINITY);
        Vec4::select(at_start.cmple(radius), at_start, on_path)
    }

    #[inline(always)]
    fn holds(&self, spans: [(Vec4, Vec4); 3]) -> u32 {
        let excess =
            |axis: usize| (spans[axis].1.max(-spans[axis].0) - self.half[axis] * (1.0 - ROUNDING_32)).max(Vec4::ZERO);
        let (square, radius) =
            (excess(0) * excess(0) + excess(1) * excess(1) + excess(2) * excess(2), self.radius * (1.0 - ROUNDING_32));
        square.cmple(Vec4::splat(radius * radius)).bitmask()
    }

    #[inline(always)]
    fn cut(&self, mut reaches: Reaches, boxes: impl FnOnce() -> Boxes) -> Reaches {
        if let Some(cuts) = &self.cuts {
            let sides = cuts.sides(&boxes());
            super::lanes(!sides.remaining).for_each(|lane| reaches.least[lane] = f32::INFINITY);
            (reaches.inside, reaches.touched) = (reaches.inside & sides.uncut, reaches.touched & sides.uncut);
        }
        reaches
    }
}

#[inline(always)]
fn joined(first: (Vec4, u32, u32), second: (Vec4, u32, u32)) -> Reaches {
    Reaches {
        least: bytemuck::cast([first.0.to_array(), second.0.to_array()]),
        inside: (first.1 | second.1 << 4) as u8,
        touched: (first.2 | second.2 << 4) as u8,
    }
}

/// No point of a triangle is nearer than its corners are along any direction. Towards the centroid that is nearly exact
/// for a small triangle, where its box is off by its whole size.
#[inline(always)]
fn least_towards_centroid(x: ([Vec4; 3], Vec4), y: ([Vec4; 3], Vec4), z: ([Vec4; 3], Vec4)) -> Vec4 {
    let sum = |[a, b, c]: [Vec4; 3]| a + b + c;
    let (dx, dy, dz) = (sum(x.0), sum(y.0), sum(z.0));
    let along = |corner: usize| x.0[corner] * dx + y.0[corner] * dy + z.0[corner] * dz;
    let error = x.1 * dx.abs() + y.1 * dy.abs() + z.1 * dz.abs();
    (along(0).min(along(1)).min(along(2)) - error) / (dx * dx + dy * dy + dz * dz + 1e-36).sqrt()
}

/// An orthonormal frame that follows a transform's own axes as far as it can. Unless that shears, boxes stay boxes in it.
#[inline]
fn axes_of(transform: &Transform) -> [DVec3; 3] {
    if transform.is_translation() {
        return DVec3::AXES;
    }
    let DMat3 { x_axis, y_axis, .. } = transform.linear.as_dmat3();
    x_axis.try_normalize().zip(x_axis.cross(y_axis).try_normalize()).map_or(DVec3::AXES, |(x, z)| [x, z.cross(x), z])
}
