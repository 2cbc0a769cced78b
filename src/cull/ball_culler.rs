//! An f32 test of how far a ball has to go to boxes and primitives.

use glam::{DMat3, DVec3, Vec3, Vec4};

use super::ball::Ball;
use super::culler::Culler;
use crate::bvh::{Boxes, Group, WIDTH};
use crate::layers::Layers;
use crate::math::{Aabb, ROUNDING_32, ROUNDING_64, Transform};
use crate::scene::{Kind, Row, Shape};
use crate::simd::{Kernel, Lanes, Vectors, run};

/// Keeps a divisor from zero, and stands in for squares that underflow.
const TINY: f32 = 1e-36;

/// What f32 can tell of eight boxes or primitives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reaches {
    /// Bounds on their reaches, in the culler's own units. Infinite for what is never touched.
    pub least: [f32; WIDTH],
    /// Those that surely lie wholly within the ball before it moves, uncut, and those of which something surely does.
    pub inside: u8,
    pub touched: u8,
    /// For each corner of a primitive, those that surely lie within it, and those that surely lie beyond the limit.
    pub corners: [(u8, u8); 3],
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
    rows: [Vec3; 3],
    row_sizes: [Vec3; 3],
    offset: Vec3,
    /// For each row, the rounding that does not depend on the point.
    errors: Vec3,
    half: Vec3,
    radius: f32,
    moves: bool,
    is_round: bool,
    scale: f64,
    unit: f64,
    cuts: Option<Box<Culler>>,
}

impl BallCuller {
    /// For the tree of an object on some layers or, with `None`, for a tree of objects.
    #[inline]
    pub fn new(ball: &Ball, transform: &Transform, extent: Aabb, layers: Option<Layers>) -> Self {
        let size = transform.magnitude(ball.origin, extent.magnitude());
        // The second term keeps the rows finite for a flat or tiny mesh.
        let unit = size.max(1e-30 * transform.size(DVec3::ONE));
        let scale = 1.0 / unit;
        let [x, y, z] = ball.axes.unwrap_or_else(|| axes_of(transform));
        let row = |axis: DVec3| (transform.plane_to_local(ball.origin, axis.extend(0.0)) * scale).as_vec4();
        let (x, y, z) = (row(x), row(y), row(z));
        let (rows, offset) = ([x.truncate(), y.truncate(), z.truncate()], Vec3::new(x.w, y.w, z.w));
        // The last term stands in for squares that underflow.
        let slack = (8.0 * ROUNDING_64 * (size + ball.origin.abs().element_sum()) * scale) as f32 + 1e-18;
        let cuts = (!ball.sections.is_empty()).then(|| {
            let cuts = ball.sections.iter().filter(|cut| cut.cuts_all_of(layers)).map(|cut| cut.plane);
            let mut culler = Culler::default();
            culler.aim_planes(([], cuts), ball.origin, transform, extent);
            Box::new(culler)
        });
        Self {
            rows,
            row_sizes: [rows[0].abs(), rows[1].abs(), rows[2].abs()],
            offset,
            errors: offset.abs() * ROUNDING_32 + slack,
            half: (ball.half * scale).min(DVec3::splat(2.0)).as_vec3(),
            radius: (ball.radius * scale).min(2.0) as f32,
            moves: ball.moves(),
            is_round: ball.axes.is_none(),
            scale,
            unit: f64::from(1.0 - 5.0 * ROUNDING_32) * unit,
            cuts,
        }
    }

    #[inline]
    pub fn for_objects(ball: &Ball, group: &Group) -> Self {
        Self::new(ball, &Transform::moved_to(group.anchor), group.bounds, None)
    }

    /// A world reach in its own units. The excess covers the roundings of lengths, and the margin of the radius.
    #[inline(always)]
    pub fn limit(&self, reach: f64) -> f32 {
        (reach * self.scale).min(1e9) as f32 * (1.0 + 4.0 * ROUNDING_32)
    }

    /// The other way: its unit in the world, less that excess.
    #[inline(always)]
    pub fn unit(&self) -> f64 {
        self.unit
    }

    #[inline(always)]
    pub fn boxes(&self, boxes: &Boxes) -> Reaches {
        self.cut(run(OfBoxes(self, boxes), false), || *boxes)
    }

    /// The primitives of a leaf, by their corners. It takes little care over those that lie beyond a limit.
    #[inline(always)]
    pub fn leaf(&self, shape: &Shape, leaf: usize, limit: f32) -> Reaches {
        if shape.kind == Kind::Sphere {
            return self.boxes(&shape.primitive_boxes(leaf));
        }
        self.cut(run(OfLeaf(self, shape.kind, shape.leaf(leaf), limit), false), || shape.primitive_boxes(leaf))
    }

    /// Local points, on the ball's axes.
    #[inline(always)]
    fn moved<L: Lanes>(&self, points: Vectors<L>) -> Vectors<L> {
        times(&self.rows, points).add(Vectors::splat(self.offset))
    }

    /// How far points reach along the ball's axes that reach so far along the local ones, with the rounding of any point.
    #[inline(always)]
    fn spread<L: Lanes>(&self, half: Vectors<L>) -> Vectors<L> {
        times(&self.row_sizes, half).add(Vectors::splat(self.errors))
    }

    /// For all that lies between two corners.
    #[inline(always)]
    fn least_reach<L: Lanes>(&self, low: Vectors<L>, high: Vectors<L>) -> L {
        let (zero, never) = (Vectors::<L>::splat(Vec3::ZERO), L::splat(f32::INFINITY));
        let gap = low.max(zero.sub(high)).sub(Vectors::splat(self.half * (1.0 + ROUNDING_32))).max(zero);
        let aside = gap.0.mul(gap.0).add(gap.1.mul(gap.1));
        let at_start = aside.add(gap.2.mul(gap.2)).sqrt();
        if !self.moves {
            return at_start;
        }
        let (radius, zero) = (L::splat(self.radius * (1.0 + ROUNDING_32)), zero.0);
        let (chord, ahead) = (radius.mul(radius).sub(aside), low.2);
        let reach = radius.add(ahead.sub(chord.max(zero).sqrt()).max(zero));
        let on_path = zero.if_at_most(chord, ahead.if_at_most(zero, never, reach), never);
        at_start.if_at_most(radius, at_start, on_path)
    }

    /// Whether all within some spread of a point lies in the ball before it moves.
    #[inline(always)]
    fn holds<L: Lanes>(&self, point: Vectors<L>, spread: Vectors<L>) -> u32 {
        let excess = point.abs().add(spread).sub(Vectors::splat(self.half * (1.0 - ROUNDING_32)));
        let (excess, radius) = (excess.max(Vectors::splat(Vec3::ZERO)), self.radius * (1.0 - ROUNDING_32));
        excess.dot(excess).at_most(L::splat(radius * radius))
    }

    #[inline(always)]
    fn cut(&self, mut reaches: Reaches, boxes: impl FnOnce() -> Boxes) -> Reaches {
        if let Some(cuts) = &self.cuts {
            let sides = cuts.sides(&boxes());
            super::lanes(!sides.remaining).for_each(|lane| reaches.least[lane] = f32::INFINITY);
            (reaches.inside, reaches.touched) = (reaches.inside & sides.uncut, reaches.touched & sides.uncut);
            reaches.corners.iter_mut().for_each(|(within, _)| *within &= sides.uncut);
        }
        reaches
    }
}

#[inline(always)]
fn times<L: Lanes>([x, y, z]: &[Vec3; 3], vectors: Vectors<L>) -> Vectors<L> {
    Vectors(vectors.dot(Vectors::splat(*x)), vectors.dot(Vectors::splat(*y)), vectors.dot(Vectors::splat(*z)))
}

struct OfBoxes<'a>(&'a BallCuller, &'a Boxes);

impl Kernel for OfBoxes<'_> {
    type Output = Reaches;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Reaches {
        let Self(culler, Boxes { sides: [x0, y0, z0, x1, y1, z1] }) = self;
        let (low, high) = (Vectors::<L>::load(x0, y0, z0), Vectors::<L>::load(x1, y1, z1));
        let (min, max) = (low.scaled(L::splat(0.5)), high.scaled(L::splat(0.5)));
        let half = max.sub(min).add(min.abs().add(max.abs()).scaled(L::splat(ROUNDING_32)));
        let (centre, spread) = (culler.moved(min.add(max)), culler.spread(half));
        let least = culler.least_reach(centre.sub(spread), centre.add(spread));
        let inside = (culler.holds(centre, spread) & low.0.at_most(high.0)) as u8;
        let least = low.0.if_at_most(high.0, least, L::splat(f32::INFINITY)).to_array();
        Reaches { least, inside, touched: inside, corners: Default::default() }
    }
}

struct OfLeaf<'a>(&'a BallCuller, Kind, &'a [Row], f32);

impl OfLeaf<'_> {
    #[inline(always)]
    fn corner<L: Lanes>(&self, corner: usize) -> Vectors<L> {
        let rows = &self.2[3 * corner.min(self.1.corners() - 1)..][..3];
        Vectors::load(&rows[0].0, &rows[1].0, &rows[2].0)
    }

    /// The points that surely lie within the ball, and those that surely lie beyond the limit.
    #[inline(always)]
    fn place_of<L: Lanes>(&self, point: Vectors<L>, error: Vectors<L>) -> (u8, u8) {
        let Self(culler, .., limit) = *self;
        let gap = point.abs().sub(error).sub(Vectors::splat(culler.half * (1.0 + ROUNDING_32)));
        let gap = gap.max(Vectors::splat(Vec3::ZERO));
        (culler.holds(point, error) as u8, !gap.dot(gap).at_most(L::splat(limit * limit + TINY)) as u8)
    }
}

impl Kernel for OfLeaf<'_> {
    type Output = Reaches;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Reaches {
        let (Self(culler, .., limit), a, b, c) = (&self, self.corner::<L>(0), self.corner::<L>(1), self.corner::<L>(2));
        // A primitive that is skipped has NaN corners.
        let (first, error) = (a.0, culler.spread(a.abs().max(b.abs()).max(c.abs()).scaled(L::splat(ROUNDING_32))));
        let (a, b, c) = (culler.moved(a), culler.moved(b), culler.moved(c));
        let mut least = culler.least_reach(a.min(b).min(c).sub(error), a.max(b).max(c).add(error));
        let corners = [self.place_of(a, error), self.place_of(b, error), self.place_of(c, error)];
        let held = [corners[0].0, corners[1].0, corners[2].0];
        let (filled, mut touched) = (first.at_most(first) as u8, held[0] | held[1] | held[2]);
        if culler.is_round && least.at_most(L::splat(*limit)) as u8 & filled != 0 {
            // No point of a triangle is nearer than its corners are along any direction, so a poor one costs only time.
            let (point, towards) = nearly_closest(a, b, c);
            let along = towards.dot(a).min(towards.dot(b)).min(towards.dot(c)).sub(towards.abs().dot(error));
            least = least.max(along.div(towards.dot(towards).add(L::splat(TINY)).sqrt()).sub(L::splat(TINY.sqrt())));
            touched |= culler.holds(point, error.scaled(L::splat(3.0))) as u8;
        }
        Reaches {
            least: first.if_at_most(first, least, L::splat(f32::INFINITY)).to_array(),
            inside: held[0] & held[1] & held[2] & filled,
            touched: touched & filled,
            corners,
        }
    }
}

/// A point of each triangle that is about the closest to the origin, and the direction of the closest.
#[inline(always)]
fn nearly_closest<L: Lanes>(a: Vectors<L>, b: Vectors<L>, c: Vectors<L>) -> (Vectors<L>, Vectors<L>) {
    let on_sides = nearer(nearer(closest_on_side(a, b), closest_on_side(b, c)), closest_on_side(c, a));
    let (to_b, to_c, zero) = (b.sub(a), c.sub(a), L::splat(0.0));
    let normal = to_b.cross(to_c);
    let share = L::splat(1.0).div(normal.dot(normal).add(L::splat(TINY)));
    let (of_b, of_c) = (to_c.cross(a).dot(normal).mul(share), a.cross(to_b).dot(normal).mul(share));
    let least_weight = of_b.min(of_c).min(L::splat(1.0).sub(of_b).sub(of_c));
    // On a large triangle the normal points to the foot more truly than the foot's own rounded place does.
    let (foot, towards) = (a.add(to_b.scaled(of_b)).add(to_c.scaled(of_c)), normal.scaled(normal.dot(a).mul(share)));
    (
        Vectors::if_at_most(least_weight, zero, on_sides, foot),
        Vectors::if_at_most(least_weight, zero, on_sides, towards),
    )
}

#[inline(always)]
fn closest_on_side<L: Lanes>(from: Vectors<L>, to: Vectors<L>) -> Vectors<L> {
    let back = from.sub(to);
    let along = from.dot(back).div(back.dot(back).add(L::splat(TINY)));
    from.sub(back.scaled(along.max(L::splat(0.0)).min(L::splat(1.0))))
}

#[inline(always)]
fn nearer<L: Lanes>(one: Vectors<L>, other: Vectors<L>) -> Vectors<L> {
    Vectors::if_at_most(one.dot(one), other.dot(other), one, other)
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::touch;

    /// Triangles of every size and thinness, with the ball just off them or far away.
    #[test]
    fn a_leaf_is_bounded_truly_and_closely_on_both_kinds_of_lanes() {
        let (rng, mut loose) = (&mut fastrand::Rng::with_seed(1), 0);
        let mut vector =
            |least: i32| (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * 10_f32.powi(rng.i32(least..=0));
        for round in 0..20_000 {
            let (a, least) = (vector(0), if round % 2 == 0 { -1 } else { -7 });
            let b = a + vector(least);
            let corners = [a, b, a.lerp(b, 0.3) + vector(least)];
            let origin = ((corners[0] + corners[1] + corners[2]) / 3.0 + vector(least)).as_dvec3();
            let [a, b, c] = corners.map(|corner| corner.as_dvec3() - origin);
            let distance = (DMat3::from_cols(a, b, c) * touch::closest([a, b, c])).length();
            let rows: Vec<Row> = corners.iter().flat_map(Vec3::to_array).map(|value| Row([value; WIDTH])).collect();
            let extent = Aabb { min: Vec3::splat(-2.0), max: Vec3::splat(2.0) };
            let [short, long] = [0.999_999, 1.01].map(|share| {
                let culler =
                    BallCuller::new(&Ball::at(origin, distance * share, &[]), &Transform::IDENTITY, extent, None);
                let [wide, portable] =
                    [false, true].map(|portable| run(OfLeaf(&culler, Kind::Triangle, &rows, 9.0), portable));
                assert_eq!((wide.least, wide.touched), (portable.least, portable.touched));
                assert!(wide.least[0] <= culler.limit(distance), "{corners:?} from {origin}");
                (wide.touched != 0, wide.least[0] > culler.limit(0.99 * distance))
            });
            assert!(!short.0, "{corners:?} from {origin}");
            loose += usize::from(round % 2 == 0 && long != (true, true));
        }
        assert!(loose < 300, "{loose} of 10,000");
    }
}
