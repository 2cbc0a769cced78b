//! Finds the primitives at a vertex anywhere in an object, for following an edge far from the cursor.
//!
//! The CPU's own tree serves where there is one. Of any other object, the GPU picker fetches what lies in thin tubes round
//! the edges' lines or, if those have moved meanwhile, all of it.

use glam::{DVec3, Vec3};

use super::candidate::{Candidate, Placed};
use crate::bvh::{Boxes, WIDTH};
use crate::id::Target;
use crate::scene::Shape;

/// A position's bits, which are equal where the positions are.
pub(super) type Key = [u32; 3];

#[inline]
pub(super) fn key_of(corner: Vec3) -> Key {
    // Adding zero turns -0 into 0.
    (corner + 0.0).to_array().map(f32::to_bits)
}

/// All that is near the endless line through two points of the world.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tube(pub [DVec3; 2]);

impl Tube {
    pub fn direction(&self) -> DVec3 {
        (self.0[1] - self.0[0]).normalize_or(DVec3::Z)
    }

    /// Enough for the rounding of a line's pieces to stay within it, and hardly more primitives than the line itself meets.
    pub fn radius(&self) -> f64 {
        self.0[0].distance(self.0[1]) / 4.0
    }

    pub fn holds(&self, points: &[DVec3]) -> bool {
        points.iter().all(|point| (point - self.0[0]).cross(self.direction()).length() <= self.radius())
    }
}

/// What is missing of an object: a tube or, with `None`, all of it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(gpu), allow(dead_code))]
pub(crate) struct Need {
    pub object: Target,
    pub tube: Option<Tube>,
}

/// The primitives of an object in some tubes or, with none, all of them.
pub(crate) struct Fetched<'a> {
    object: Target,
    tubes: &'a [Tube],
    candidates: Vec<Candidate<'a>>,
    /// Places in `candidates`, sorted by each corner and by the primitive's index.
    by_corner: Vec<(Key, u32)>,
    by_primitive: Vec<(u32, u32)>,
}

impl<'a> Fetched<'a> {
    #[cfg(gpu)]
    pub async fn new(
        object: Target,
        tubes: &'a [Tube],
        candidates: Vec<Candidate<'a>>,
        pace: &crate::pace::Pace,
    ) -> Self {
        let (mut by_corner, mut by_primitive) =
            (Vec::with_capacity(3 * candidates.len()), Vec::with_capacity(candidates.len()));
        for (place, candidate) in candidates.iter().enumerate() {
            by_corner.extend(candidate.corners.map(|corner| (key_of(corner), place as u32)));
            by_primitive.push((candidate.primitive, place as u32));
            pace.spend(30).await;
        }
        pace.sort(&mut by_corner, Ord::cmp).await;
        pace.sort(&mut by_primitive, Ord::cmp).await;
        Self { object, tubes, candidates, by_corner, by_primitive }
    }

    /// The object and its primitives, if it was fetched whole.
    #[cfg(gpu)]
    pub fn whole(&self) -> Option<(Target, &[Candidate<'a>])> {
        self.tubes.is_empty().then_some((self.object, &self.candidates))
    }

    fn holds(&self, points: &[DVec3]) -> bool {
        self.tubes.is_empty() || self.tubes.iter().any(|tube| tube.holds(points))
    }

    fn find<K: Ord + Copy>(&self, index: &[(K, u32)], key: K) -> impl Iterator<Item = Candidate<'a>> {
        let entries = index[index.partition_point(|entry| entry.0 < key)..].iter();
        entries.take_while(move |entry| entry.0 == key).map(|entry| self.candidates[entry.1 as usize])
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Neighbours<'c, 'a> {
    /// The shape that an object's candidates came from, if the CPU has it.
    pub shape_of: &'c (dyn Fn(&Placed<'a>) -> Option<&'a Shape> + Sync),
    pub fetched: &'c [Fetched<'a>],
}

impl<'c, 'a> Neighbours<'c, 'a> {
    /// A candidate as it stands among its neighbours, which may be of a later frame. `tube` runs along its edge.
    pub(super) fn own(&self, candidate: &Candidate<'a>, tube: Tube) -> Result<Candidate<'a>, Need> {
        let placed = &candidate.placed;
        if (self.shape_of)(placed).is_some() {
            return Ok(*candidate);
        }
        let fetched = self.fetched_at(placed, &tube.0, tube)?;
        let own = fetched.find(&fetched.by_primitive, candidate.primitive).next();
        let has_stayed =
            own.is_some_and(|own| (own.corners, own.placed.transform) == (candidate.corners, placed.transform));
        if has_stayed || fetched.tubes.is_empty() {
            Ok(own.unwrap_or(*candidate))
        } else {
            Err(Need { object: fetched.object, tube: None })
        }
    }

    /// Primitives with a corner: at least all that reach the end of `tube`.
    pub(super) fn at(&self, placed: &Placed<'a>, corner: Vec3, tube: Tube) -> Result<Vec<Candidate<'a>>, Need> {
        let Some(shape) = (self.shape_of)(placed) else {
            let fetched = self.fetched_at(placed, &tube.0[1..], tube)?;
            return Ok(fetched.find(&fetched.by_corner, key_of(corner)).collect());
        };
        let mut found = Vec::new();
        let mut holds = |boxes: &Boxes| (0..WIDTH).map(|lane| u8::from(boxes.get(lane).contains(corner)) << lane).sum();
        shape.tree.any_leaf(&mut holds, &mut |leaf| {
            let positions = leaf * WIDTH..(leaf + 1) * WIDTH;
            let positions = positions.filter(|&at| shape.corners(at).is_some_and(|corners| corners.contains(&corner)));
            found.extend(positions.filter_map(|position| Candidate::at(placed, shape, position)));
            false
        });
        Ok(found)
    }

    fn fetched_at(&self, placed: &Placed<'_>, points: &[DVec3], tube: Tube) -> Result<&'c Fetched<'a>, Need> {
        let object = placed.target(None);
        let fetched = self.fetched.iter().find(|fetched| fetched.object == object);
        fetched.filter(|fetched| fetched.holds(points)).ok_or(Need { object, tube: Some(tube) })
    }
}
