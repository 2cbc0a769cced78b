//! A primitive's UVs and normals at a spot, and whether a mask or the filter's own test cuts that spot away.

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::candidate::{Candidate, Spot};
use crate::hit::Hit;
use crate::query::Filter;
use crate::scene::{Kind, Mask, Material, MeshData};

impl Candidate<'_> {
    #[inline]
    pub(super) fn material(&self) -> Option<&Material> {
        self.placed.mesh.mesh.materials.as_ref()?.of(self.primitive)
    }

    #[inline]
    pub(super) fn mask(&self) -> Option<&Mask> {
        self.placed.object.mask().or_else(|| self.material()?.mask.as_ref())
    }

    /// Whether a spot is there to be picked. A point's mask cuts out only its quad. `hit` is called only for the filter's
    /// own test.
    #[inline]
    pub(super) fn shows(&self, spot: Spot, filter: &Filter, hit: impl FnOnce() -> Hit) -> bool {
        !self.placed.is_cut_out(filter)
            || self.is_solid_at(spot, filter) && filter.predicate.as_ref().is_none_or(|predicate| predicate.0(&hit()))
    }

    /// The same, as far as masks say.
    #[inline(always)]
    pub(super) fn is_solid_at(&self, spot: Spot, filter: &Filter) -> bool {
        self.mask_with_uvs(filter).is_none_or(|(mask, uvs)| mask.is_solid_at(uv_at(uvs, spot)))
    }

    /// The mask that cuts out a triangle, and where its corners lie in that.
    #[inline(always)]
    pub(super) fn mask_with_uvs(&self, filter: &Filter) -> Option<(&Mask, [DVec2; 3])> {
        let mask = self.mask().filter(|_| filter.heeds_masks && self.placed.kind() == Kind::Triangle)?;
        Some((mask, self.uvs(true)?))
    }

    /// Its UV and its smooth normal. Each is `None` where the mesh's own are not finite.
    #[inline(never)]
    pub(super) fn attributes_at(&self, spot: Spot) -> (Option<[f64; 2]>, Option<[f64; 3]>) {
        let uv = self.uvs(false).map(|uvs| uv_at(uvs, spot)).filter(|uv| uv.is_finite());
        let blend =
            |normals: [DVec3; 3]| (normals[0] * spot.x + normals[1] * spot.y + normals[2] * spot.z).try_normalize();
        let normal =
            self.posed_normals().and_then(|normals| blend(normals.map(|normal| self.placed.transform.normal(normal))));
        (uv.map(Into::into), normal.map(Into::into))
    }

    #[inline(always)]
    fn uvs(&self, is_for_mask: bool) -> Option<[DVec2; 3]> {
        let [a, b, c] = match &self.placed.mesh.mesh.data {
            MeshData::Host(mesh) => self.carried.filter(|_| mesh.uvs.is_some())?.uvs.map(Vec2::from),
            MeshData::Owned(mesh) => {
                let has_own = is_for_mask && !mesh.attributes.mask_uvs.is_empty();
                let uvs = if has_own { &mesh.attributes.mask_uvs } else { &mesh.attributes.uvs };
                let [a, b, c] = mesh.connectivity.vertices(self.primitive).map(|vertex| vertex as usize);
                [*uvs.get(a)?, *uvs.get(b)?, *uvs.get(c)?]
            }
        };
        Some([a.as_dvec2(), b.as_dvec2(), c.as_dvec2()])
    }

    /// Its corners' normals in the object's space, of any length.
    fn posed_normals(&self) -> Option<[DVec3; 3]> {
        let pose = self.placed.object.pose.as_deref();
        match &self.placed.mesh.mesh.data {
            MeshData::Host(mesh) => {
                let carried = self.carried.filter(|_| mesh.normals.is_some())?;
                Some([0, 1, 2].map(|corner| {
                    let rest = Vec3::from(carried.normals[corner]).as_dvec3();
                    pose.map_or(rest, |pose| pose.pose_normal(&carried.influences[corner..=corner], rest))
                }))
            }
            MeshData::Owned(mesh) => (!mesh.attributes.normals.is_empty()).then(|| {
                mesh.connectivity.vertices(self.primitive).map(|vertex| vertex as usize).map(|vertex| {
                    let rest = mesh.attributes.normals[vertex].as_dvec3();
                    let Some((rig, palette)) = mesh.rig.as_ref().zip(pose) else { return rest };
                    let morphs = mesh.attributes.morph_normals.iter().zip(&palette.pose.morph_weights);
                    let turns =
                        morphs.filter_map(|(turns, &weight)| Some(turns.get(vertex)?.as_dvec3() * f64::from(weight)));
                    palette.pose_normal(rig.influences_on(vertex), rest + turns.sum::<DVec3>())
                })
            }),
        }
    }
}

#[inline(always)]
fn uv_at([a, b, c]: [DVec2; 3], spot: Spot) -> DVec2 {
    a + (b - a) * spot.y + (c - a) * spot.z
}
