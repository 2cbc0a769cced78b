//! Finds which of the objects that wait to be posed the probes of an encode may touch.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::bvh::{Boxes, Forest, WIDTH};
use crate::cull::{Culler, Frustum, lanes};
use crate::math::{Aabb, Ray, RayFrame, Transform};
use crate::rules::{Evidence, Placed, Region};
use crate::scene::Snapshot;

/// For a batch of more rays than this, finding the objects that none comes near costs more than posing them.
const MOST_RAYS_TO_CULL: usize = 256;

#[derive(Debug)]
pub(crate) struct Unposed {
    /// By their group in the forest.
    waiting: BTreeMap<usize, Waiting>,
    touched: Vec<u32>,
}

#[derive(Debug)]
struct Waiting {
    slots: Vec<u32>,
    /// Their boxes, counted from `anchor`. That of one that is touched is emptied.
    nodes: Vec<Boxes>,
    anchor: DVec3,
    extent: Aabb,
}

impl Unposed {
    pub(super) fn new(slots: impl Iterator<Item = u32>, forest: &Forest) -> Self {
        let mut this = Self { waiting: BTreeMap::new(), touched: Vec::new() };
        for slot in slots {
            // Only the GPU knows where an object's instances stand.
            let Some((index, _, bounds)) = forest.find(slot) else {
                this.touched.push(slot);
                continue;
            };
            let group = &forest.groups()[index];
            let new = || Waiting { slots: Vec::new(), nodes: Vec::new(), anchor: group.anchor, extent: group.bounds };
            let Waiting { slots, nodes, .. } = this.waiting.entry(index).or_insert_with(new);
            nodes.resize(slots.len() / WIDTH + 1, Boxes::EMPTY);
            nodes[slots.len() / WIDTH].set(slots.len() % WIDTH, bounds);
            slots.push(slot);
        }
        this
    }

    pub fn touch_ray(&mut self, ray: &Ray) {
        self.touch(|culler, anchor, extent| {
            let RayFrame { x, y, z } = RayFrame::new(ray.direction);
            let planes = [x, -x, y, -y, z].map(|normal| normal.extend(0.0));
            culler.aim_planes(
                (planes, []),
                ray.origin,
                &Transform { translation: anchor, ..Transform::IDENTITY },
                extent,
            );
        });
    }

    pub fn touch_rays(&mut self, rays: &[Ray]) {
        if rays.len() > MOST_RAYS_TO_CULL { self.touch_all() } else { rays.iter().for_each(|ray| self.touch_ray(ray)) }
    }

    pub fn touch_frustum(&mut self, frustum: &Frustum) {
        self.touch(|culler, anchor, extent| culler.aim_at_objects(frustum, anchor, extent));
    }

    /// If it `may_settle` them, it returns the objects that are selected as they are, and touches only the others.
    pub fn touch_region(&mut self, region: &Region, scene: &Snapshot, may_settle: bool) -> Vec<u32> {
        let mut settled = Vec::new();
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
        self.touch_where(|culler, anchor, extent| culler.aim_at_objects(&region.frustum, anchor, extent), needs_posing);
        settled
    }

    fn touch_all(&mut self) {
        self.touched.extend(std::mem::take(&mut self.waiting).into_values().flat_map(|waiting| waiting.slots));
    }

    fn touch(&mut self, aim: impl Fn(&mut Culler, DVec3, Aabb)) {
        self.touch_where(aim, |culler, node, _| culler.sides(node).touching());
    }

    fn touch_where(
        &mut self,
        aim: impl Fn(&mut Culler, DVec3, Aabb),
        mut mask_of: impl FnMut(&Culler, &Boxes, &[u32]) -> u8,
    ) {
        let mut culler = Culler::default();
        for Waiting { slots, nodes, anchor, extent } in self.waiting.values_mut() {
            aim(&mut culler, *anchor, *extent);
            for (node, slots) in nodes.iter_mut().zip(slots.chunks(WIDTH)) {
                for lane in lanes(mask_of(&culler, node, slots)) {
                    node.set(lane, Aabb::EMPTY);
                    self.touched.push(slots[lane]);
                }
            }
        }
    }

    pub fn touched(self) -> Vec<u32> {
        self.touched
    }

    pub fn all(mut self) -> Vec<u32> {
        self.touch_all();
        self.touched
    }
}
