//! Finds which of the objects that wait to be posed the probes of an encode may touch.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat3, DVec3};

use super::posed::PosedObjects;
use crate::bvh::{Boxes, Forest, WIDTH};
use crate::cull::{Ball, Culler, Frustum, lanes};
use crate::math::{Aabb, Ray, RayFrame, Transform};
use crate::query::Filter;
use crate::rules::{Evidence, Placed, Region};
use crate::scene::Snapshot;

/// Up to this many objects are tested one by one, and so many rays are always worth testing them for. More objects are
/// found through the scene's trees.
const FEW: usize = 256;

#[derive(Debug)]
pub(crate) struct Unposed<'a> {
    posed: &'a PosedObjects,
    slots: &'a BTreeSet<u32>,
    forest: &'a Forest,
    scene: &'a Snapshot,
    /// By their group in the forest, once they are needed as a list.
    listed: Option<BTreeMap<usize, Listed>>,
    touched: BTreeSet<u32>,
}

#[derive(Debug, Default)]
struct Listed {
    slots: Vec<u32>,
    /// Their boxes, counted from the group's anchor. That of one that is touched is emptied.
    nodes: Vec<Boxes>,
}

impl<'a> Unposed<'a> {
    pub(super) fn new(posed: &'a PosedObjects, forest: &'a Forest, scene: &'a Snapshot) -> Self {
        Self { posed, slots: &posed.unposed, forest, scene, listed: None, touched: BTreeSet::new() }
    }

    /// Those whose boxes a frustum may touch, unless it holds so many objects that a list of all is quicker.
    fn near(&self, frustum: &Frustum) -> Option<BTreeSet<u32>> {
        let (mut near, mut culler, mut seen) = (BTreeSet::new(), Culler::default(), 0);
        for group in self.forest.groups().iter().filter(|group| !group.bounds.is_empty()) {
            culler.aim_at_any_layer(frustum, &Transform::moved_to(group.anchor), group.bounds);
            let is_too_many = group.tree.any_leaf(&mut |boxes| culler.sides(boxes).touching(), &mut |leaf| {
                near.extend(self.slots.get(&group.items[leaf]));
                seen += 1;
                seen > self.slots.len() / 4
            });
            (!is_too_many).then_some(())?;
        }
        Some(near)
    }

    fn list(&self, slots: &BTreeSet<u32>) -> BTreeMap<usize, Listed> {
        let mut listed = BTreeMap::<usize, Listed>::new();
        for (slot, (group, _, bounds)) in slots.iter().filter_map(|&slot| Some((slot, self.forest.find(slot)?))) {
            let Listed { slots, nodes } = listed.entry(group).or_default();
            nodes.resize(slots.len() / WIDTH + 1, Boxes::EMPTY);
            nodes[slots.len() / WIDTH].set(slots.len() % WIDTH, bounds);
            slots.push(slot);
        }
        listed
    }

    pub fn touch_ray(&mut self, ray: &Ray, filter: &Filter) {
        let RayFrame { x, y, z } = RayFrame::new(ray.direction);
        self.touch(filter, |culler, transform, extent| {
            // A line that misses a box passes it in a plane that is parallel to one of its edges.
            let DMat3 { x_axis, y_axis, z_axis } = transform.linear.as_dmat3();
            let [a, b, c] = [x_axis, y_axis, z_axis].map(|edge| x * edge.dot(y) - y * edge.dot(x));
            let planes = [a, -a, b, -b, c, -c, z].map(|normal| normal.extend(0.0));
            culler.aim_planes((planes, []), ray.origin, transform, extent);
        });
    }

    pub fn touch_rays(&mut self, rays: &[Ray], filter: &Filter) {
        if rays.len() > self.slots.len().max(FEW) {
            self.touch_all(filter);
        } else {
            rays.iter().for_each(|ray| self.touch_ray(ray, filter));
        }
    }

    /// The number of objects that wait.
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    pub fn touch_all(&mut self, filter: &Filter) {
        self.touched.extend(
            self.slots.iter().filter(|&&slot| Placed::at(self.scene, slot).is_some_and(|one| one.passes(filter))),
        );
    }

    pub fn touch_ball(&mut self, ball: &Ball, reach: f64, filter: &Filter) {
        self.touch(filter, |culler, transform, extent| {
            culler.aim_planes((ball.walls(reach), []), ball.origin, transform, extent)
        });
    }

    pub fn touch_slot(&mut self, slot: u32) {
        self.touched.extend(self.slots.get(&slot));
    }

    /// How far the farthest corner of an object's box is from a point.
    pub fn far_side(&self, slot: u32, point: DVec3) -> Option<f64> {
        let (group, _, bounds) = self.forest.find(slot).filter(|found| !found.2.is_empty())?;
        let (centre, half) = bounds.centre_and_half();
        Some(((self.forest.groups()[group].anchor - point + centre).abs() + half).length())
    }

    pub fn touch_frustum(&mut self, frustum: &Frustum) {
        self.touch(&frustum.filter, |culler, transform, extent| culler.aim_at_any_layer(frustum, transform, extent));
    }

    /// If it `may_settle` them, it returns the objects that are selected as they are, and touches only the others.
    pub fn touch_region(&mut self, region: &Region, may_settle: bool) -> Vec<u32> {
        let (mut settled, scene) = (Vec::new(), self.scene);
        let needs_posing = |culler: &Culler, node: &Boxes, slots: &[u32]| {
            let mut mask = 0;
            for verdict in region.judge_boxes(culler, node, Evidence::TOUCHES) {
                let slot = Some(slots[verdict.lane]).filter(|_| verdict.possible.has(Evidence::TOUCHES));
                match slot
                    .and_then(|slot| Placed::at(scene, slot))
                    .filter(|placed| placed.passes(&region.frustum.filter))
                {
                    Some(placed) if may_settle && verdict.certain && region.takes_unposed(&placed) => {
                        settled.push(placed.id.slot)
                    }
                    Some(_) => mask |= 1 << verdict.lane,
                    None => {}
                }
            }
            mask
        };
        let near = (self.slots.len() > FEW && self.listed.is_none()).then(|| self.near(&region.frustum)).flatten();
        self.listed = near.as_ref().map(|near| self.list(near)).or(self.listed.take());
        self.touch_where(
            |culler, transform, extent| culler.aim_at_any_layer(&region.frustum, transform, extent),
            needs_posing,
        );
        self.listed.take_if(|_| near.is_some());
        settled
    }

    /// Posing an object costs far more than a second test, of the box that turns with it.
    fn touch(&mut self, filter: &Filter, aim: impl Fn(&mut Culler, &Transform, Aabb)) {
        let (posed, scene, mut own) = (self.posed, self.scene, Culler::default());
        let mut touches_own_box = |slot: u32| {
            let placed = || Placed::at(scene, slot).filter(|placed| placed.passes(filter));
            posed.waiting_bounds(slot).and_then(|bounds| Some((bounds, placed()?))).is_some_and(|(bounds, placed)| {
                aim(&mut own, &placed.transform, bounds);
                own.sides(&Boxes::of([bounds])).touching() != 0
            })
        };
        if self.slots.len() <= FEW {
            return self.touch_where(&aim, |culler, node, slots| {
                let near = lanes(culler.sides(node).touching());
                near.filter(|&lane| touches_own_box(slots[lane])).fold(0, |mask, lane| mask | 1 << lane)
            });
        }
        let mut culler = Culler::default();
        for group in self.forest.groups().iter().filter(|group| !group.bounds.is_empty()) {
            aim(&mut culler, &Transform::moved_to(group.anchor), group.bounds);
            group.tree.any_leaf(&mut |boxes| culler.sides(boxes).touching(), &mut |leaf| {
                let slot = group.items[leaf];
                if !self.touched.contains(&slot) && touches_own_box(slot) {
                    self.touched.insert(slot);
                }
                false
            });
        }
    }

    fn touch_where(
        &mut self,
        aim: impl Fn(&mut Culler, &Transform, Aabb),
        mut mask_of: impl FnMut(&Culler, &Boxes, &[u32]) -> u8,
    ) {
        let (mut listed, mut culler) = (self.listed.take().unwrap_or_else(|| self.list(self.slots)), Culler::default());
        for (&group, Listed { slots, nodes }) in &mut listed {
            let group = &self.forest.groups()[group];
            aim(&mut culler, &Transform::moved_to(group.anchor), group.bounds);
            for (node, slots) in nodes.iter_mut().zip(slots.chunks(WIDTH)) {
                for lane in lanes(mask_of(&culler, node, slots)) {
                    node.set(lane, Aabb::EMPTY);
                    self.touched.insert(slots[lane]);
                }
            }
        }
        self.listed = Some(listed);
    }

    pub fn touched(self) -> BTreeSet<u32> {
        self.touched
    }

    pub fn all(self) -> BTreeSet<u32> {
        self.slots.clone()
    }
}
