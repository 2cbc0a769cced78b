//! Turns queries into the probes of one encode, within its budgets.

use glam::{DVec2, DVec3, DVec4};

use super::frame::Frame;
use super::layout::{self, BatchRay, MOST_PROBES, Probe, cell_origin, layer_words, split};
use super::mirror::{Mirror, Unposed};
use crate::math::{Outline, ROUNDING_32, ROUNDING_64, Ray, RayFrame, plane_at};
use crate::query::{Filter, SelectMode};
use crate::rules::{Cone, Frustum, Region};
use crate::scene::Snapshot;

/// Stands for "no end" where a shader must not meet an infinity.
const ENDLESS: f32 = 1e37;

/// A selection can touch every object, so one encode takes only a few.
const MOST_REGIONS: u32 = 4;

/// What one encode may still take on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub probes: usize,
    pub rays: usize,
    pub flat: bool,
}

/// What the passes need to know of an encode's probes.
#[derive(Debug, Default)]
pub(crate) struct Asked {
    pub probes: Vec<Probe>,
    /// Each batch's probe, and its number of rays.
    pub batches: Vec<(u32, u32)>,
    pub regions: u32,
}

pub(crate) struct Probes<'a> {
    pub asked: Asked,
    pub unposed: Unposed,
    budget: Budget,
    frame: &'a mut Frame,
    scene: &'a Snapshot,
    anchor: [i32; 3],
    /// The centre and half extents of the objects, as far as the CPU knows them.
    extent: (DVec3, DVec3),
}

impl<'a> Probes<'a> {
    pub fn new(frame: &'a mut Frame, scene: &'a Snapshot, mirror: &Mirror, mut budget: Budget) -> Self {
        let words = frame.limits.page_words as usize;
        budget.probes = budget.probes.min(MOST_PROBES as usize).min(words / 256).max(1);
        budget.rays = budget.rays.min(words / 64).max(1);
        let (asked, unposed) = (Asked::default(), mirror.unposed());
        Self { asked, unposed, budget, frame, scene, anchor: mirror.anchor, extent: mirror.extent() }
    }

    pub fn is_flat(&self) -> bool {
        self.budget.flat
    }

    pub fn probes_left(&self) -> usize {
        self.budget.probes - self.asked.probes.len()
    }

    pub fn rays_left(&self) -> usize {
        self.budget.rays
    }

    pub fn has_room(&self) -> bool {
        let frame_is_full = self.frame.words.len() > self.frame.limits.page_words as usize / 2;
        self.probes_left() > 0 && (self.asked.probes.is_empty() || !frame_is_full)
    }

    /// A probe for each ray.
    pub fn rays(&mut self, rays: impl IntoIterator<Item = Ray>, filter: &Filter, all_hits: bool) {
        let common = self.filtered(filter, layout::RAY, if all_hits { layout::ALL_HITS } else { 0 });
        for ray in rays {
            let (BatchRay { cell, near, offset, far, slack, .. }, axes) =
                (self.pack(&ray, filter), RayFrame::new(ray.direction));
            let [x, y, z] = [axes.x, axes.y, axes.z].map(|axis| axis.extend(0.0).as_vec4().to_array());
            let far = (-axes.z).as_vec3().extend(far).to_array();
            self.asked.probes.push(Probe { x, y, z, far, cell, near, offset, slack, ..common });
            self.unposed.touch_ray(&ray);
        }
    }

    /// One probe whose rays each get a thread.
    pub fn batch(&mut self, rays: &[Ray], filter: &Filter, any_hit: bool) {
        let common = self.filtered(filter, layout::BATCH, if any_hit { layout::ANY_HIT } else { 0 });
        let packed: Vec<BatchRay> = rays.iter().map(|ray| self.pack(ray, filter)).collect();
        self.asked.batches.push((self.asked.probes.len() as u32, rays.len() as u32));
        self.asked.probes.push(Probe { detail: self.frame.push(&packed), ..common });
        self.budget.rays -= rays.len();
        self.unposed.touch_rays(rays);
    }

    pub fn cone(&mut self, cone: &Cone, least_reach: f64) {
        let volume =
            self.volume(&cone.frustum, cone.cursor, layout::CONE, if cone.is_snap() { layout::SNAP } else { 0 });
        let (radius, least_reach) = ((cone.full_reach() as f32).next_up(), least_reach as f32);
        self.asked.probes.push(Probe { radius, least_reach, ..volume });
    }

    /// False if this encode has its share of regions.
    pub fn region(&mut self, region: &Region) -> bool {
        if self.asked.regions == MOST_REGIONS {
            return false;
        }
        let inside = if region.mode == SelectMode::Inside { layout::INSIDE } else { 0 };
        let flags = inside | if region.with_primitives { layout::WITH_PRIMITIVES } else { 0 };
        let centre = region.frustum.min.midpoint(region.frustum.max);
        let volume = self.volume(&region.frustum, centre, layout::REGION, flags);
        let detail = region.outline.as_ref().map_or(0, |outline| self.outline(outline, centre));
        self.asked.probes.push(Probe { radius: ENDLESS, detail, marks: self.asked.regions, ..volume });
        self.asked.regions += 1;
        true
    }

    /// How far a ray can go before it comes near the objects. Starting there, a distant eye costs no precision.
    fn advance(&self, ray: &Ray) -> f64 {
        let (centre, half) = self.extent;
        let ahead = ray.direction.dot(centre - ray.origin) - ray.direction.abs().dot(half);
        if ahead > 0.0 { ahead } else { 0.0 }
    }

    #[inline]
    fn pack(&self, ray: &Ray, filter: &Filter) -> BatchRay {
        let start = self.advance(ray);
        let (cell, offset) = split(ray.origin + ray.direction * start);
        let along = |distance: f64| ((distance - start) as f32).clamp(-ENDLESS, ENDLESS);
        let (near, far) = (along(filter.min_distance.max(0.0)), along(ray.length.min(filter.max_distance)));
        BatchRay {
            cell,
            near,
            offset,
            far,
            direction: ray.direction.as_vec3().to_array(),
            slack: slack(ray.origin, start),
        }
    }

    fn volume(&mut self, frustum: &Frustum, centre: DVec2, kind: u32, flags: u32) -> Probe {
        let camera = &frustum.camera;
        let axis = Ray { origin: camera.eye, ..camera.ray_through(centre) };
        let start = self.advance(&axis);
        let origin = camera.eye + axis.direction * start;
        let moved = |plane: DVec4| plane.with_w(plane_at(plane, origin - camera.eye)).as_vec4().to_array();
        let (cell, offset) = split(origin);
        let (min, max) = ((frustum.min - centre).as_vec2(), (frustum.max - centre).as_vec2());
        self.unposed.touch_frustum(frustum);
        Probe {
            x: moved(camera.x - camera.w * centre.x),
            y: moved(camera.y - camera.w * centre.y),
            z: moved(camera.near),
            w: moved(camera.w),
            far: moved(if camera.far.truncate() == DVec3::ZERO { DVec4::W } else { camera.far }),
            rectangle: [min.x, min.y, max.x, max.y],
            cell,
            offset,
            slack: slack(camera.eye, start),
            ..self.filtered(&frustum.filter, kind, flags)
        }
    }

    fn outline(&mut self, outline: &Outline, centre: DVec2) -> u32 {
        let ends = outline.edges.iter().flatten().map(|&end| (end - centre).as_vec2().to_array());
        let ends: Vec<[f32; 2]> = ends.collect();
        let extent = ends.iter().flatten().fold(1.0, |most, end| end.abs().max(most));
        let packed = layout::Outline {
            top: (outline.top - centre.y) as f32,
            bands_per_pixel: outline.bands_per_pixel as f32,
            // Against a lasso too wide for f32, no box is ever sure.
            margin: if extent < 1e12 { 4.0 * ROUNDING_32 * extent } else { ENDLESS },
            last_band: outline.starts.len() as u32 - 2,
            starts: self.frame.push(&outline.starts),
            edges: self.frame.push(&ends),
        };
        self.frame.push(&[packed])
    }

    fn filtered(&mut self, filter: &Filter, kind: u32, flags: u32) -> Probe {
        let anchor = cell_origin(self.anchor);
        let sections = filter.sections().iter().map(|section| {
            let distance = plane_at(section.plane, anchor).clamp(f64::from(-ENDLESS), f64::from(ENDLESS));
            let plane = section.plane.with_w(distance).as_vec4().to_array();
            layout::Section { plane, layers: layer_words(section.layers), unused: [0; 2] }
        });
        let live = filter.ignored().iter().filter(|target| self.scene.object(target.object()).is_ok());
        let ignored = live.map(|&target| {
            target.object().slot << 2 | if target == target.object().into() { layout::WHOLLY } else { layout::IN_PART }
        });
        let (sections, mut ignored): (Vec<_>, Vec<_>) = (sections.collect(), ignored.collect());
        // A whole object sorts before its instances and parts.
        ignored.dedup_by_key(|entry| *entry >> 2);
        Probe {
            kind,
            flags: flags | if filter.cull_back_faces { layout::CULL_BACK_FACES } else { 0 },
            layers: layer_words(filter.layers),
            sections: self.frame.push(&sections),
            section_count: sections.len() as u32,
            ignored: self.frame.push(&ignored),
            ignored_count: ignored.len() as u32,
            ..Probe::default()
        }
    }
}

/// A bound on what f64 rounding does to an origin that was advanced by `start`, here and in the exact rules.
fn slack(origin: DVec3, start: f64) -> f32 {
    (4.0 * ROUNDING_64 * (origin.abs().element_sum() + start)) as f32
}
