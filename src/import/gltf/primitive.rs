//! Adds a glTF primitive to a mesh, in its pose.

use glam::{DMat3, DMat4, DVec3};
use serde::Deserialize;

use super::accessor::Accessor;
use super::draco::Draco;
use super::extensions::DRACO;
use super::json::{Json, Object};
use super::materials::Materials;
use super::storage::Storage;
use crate::Material;
use crate::import::error::{Fault, Result, Within};
use crate::import::limits::{Grow, try_collect};
use crate::import::model::ModelMesh;
use crate::import::subset::Subset;

const MAX_JOINT_SETS: usize = 256;

#[derive(Deserialize)]
struct Primitive<'a> {
    #[serde(borrow)]
    attributes: Object<'a>,
    indices: Option<Json<'a>>,
    mode: Option<usize>,
    material: Option<Json<'a>>,
    #[serde(default)]
    targets: Vec<Json<'a>>,
    #[serde(default)]
    extensions: Object<'a>,
}

/// Morph targets apply first, then the skin.
pub struct Pose<'a> {
    pub weights: &'a [f64],
    pub skin: Option<&'a Skin>,
}

pub struct Skin {
    /// From the mesh's space to the object's, for each joint.
    pub joints: Vec<DMat4>,
    /// The same, for a primitive that has no joints and so follows its node.
    pub unbound: DMat4,
}

/// What is read beside the geometry.
pub struct Extras<'a> {
    pub attributes: bool,
    pub materials: Option<Materials<'a>>,
}

pub fn append<'a>(
    mesh: &mut ModelMesh,
    primitive: Json,
    pose: &Pose,
    extras: &mut Extras<'a>,
    storage: &mut Storage<'a, '_>,
) -> Result<()> {
    let primitive: Primitive = primitive.parse()?;
    if !primitive.attributes.contains_key("POSITION") {
        return Ok(());
    }
    let draco = primitive.extensions.get(DRACO).map(|&extension| Draco::decode(extension, storage)).transpose();
    let mut source = Source { primitive, draco: draco.within(format_args!(".extensions.{DRACO}"))?, storage };
    let positions = source.attribute("POSITION", 3, 0)?;
    let (mut corners, mode) = source.corners(positions.count)?;
    let used = Subset::renumber(&mut [&mut corners])?;
    let morphs = source.morphs("POSITION", pose.weights, positions.count)?;
    let influences = if pose.skin.is_some() { source.influences(positions.count)? } else { Vec::new() };

    let count = used.vertices().len();
    source.storage.budget.spend(count, 12 + 4 * morphs.len() + 16 * influences.len())?;
    mesh.positions.make_room(count)?;
    let first = mesh.positions.len() as u32;
    for vertex in used.vertices() {
        let mut position = positions.vector(vertex);
        for (weight, offsets) in &morphs {
            position += *weight * offsets.vector(vertex);
        }
        if let Some(skin) = pose.skin {
            position = skin.apply(position, &influences, vertex)?;
        }
        mesh.positions.push(position.as_vec3().into());
    }
    if extras.attributes {
        source.append_attributes(mesh, &used, pose, &influences, positions.count)?;
    }
    corners.iter_mut().for_each(|corner| *corner += first);
    source.storage.budget.spend(corners.len(), if matches!(mode, Mode::Triangles | Mode::Lines) { 0 } else { 8 })?;
    let first_triangle = mesh.triangles.len() as u32;
    mode.assemble(corners, mesh)?;

    let triangles = first_triangle..mesh.triangles.len() as u32;
    if let Some((materials, reference)) =
        extras.materials.as_mut().zip(source.primitive.material).filter(|_| !triangles.is_empty())
    {
        let (material, set) = materials.get(reference, source.storage).within(".material")?;
        if material.mask.is_some() {
            // A shader reads zeros for an attribute that is not there.
            let uvs = source.optional(&format!("TEXCOORD_{set}"), 2, positions.count)?;
            let uv = |vertex| Ok(uvs.as_ref().map_or([0.0; 2], |uvs| uvs.get(vertex)));
            source.append_values(&mut mesh.mask_uvs, first as usize, &used, uv)?;
        }
        mesh.materials.try_extend((material != Material::new()).then_some((triangles, material)).into_iter())?;
    }
    let count = mesh.positions.len();
    source.pad(&mut mesh.uvs, count)?;
    source.pad(&mut mesh.normals, count)?;
    source.pad(&mut mesh.mask_uvs, count)
}

impl Skin {
    /// A normal goes by the inverse transpose of its vertex's blend of joints.
    fn turn(&self, normal: DVec3, influences: &[[Accessor; 2]], vertex: usize) -> Result<DVec3> {
        let origin = self.apply(DVec3::ZERO, influences, vertex)?;
        let [x, y, z] = DVec3::AXES.map(|axis| self.apply(axis, influences, vertex).map(|end| end - origin));
        let blend = DMat3::from_cols(x?, y?, z?);
        Ok(blend.try_inverse().map_or(normal, |inverse| (inverse.transpose() * normal).normalize_or_zero()))
    }

    /// Linear blend skinning. As in a shader, a negative weight counts as it is, and the sum is divided by its w.
    fn apply(&self, position: DVec3, influences: &[[Accessor; 2]], vertex: usize) -> Result<DVec3> {
        let Some([first_joints, _]) = influences.first() else { return Ok(self.unbound.transform_point3(position)) };
        let moved_by = |joint: f64| match self.joints.get(joint as usize) {
            Some(matrix) => Ok(matrix.transform_point3(position)),
            None => {
                let count = self.joints.len();
                Err(Fault::malformed(format!("joint {joint} of vertex {vertex} is out of range: the skin has {count}")))
            }
        };
        let (mut sum, mut total) = (DVec3::ZERO, 0.0);
        for [joints, weights] in influences {
            for (joint, weight) in joints.get::<4>(vertex).into_iter().zip(weights.get::<4>(vertex)) {
                if weight != 0.0 {
                    sum += weight * moved_by(joint)?;
                    total += weight;
                }
            }
        }
        if total == 0.0 { moved_by(first_joints.get::<4>(vertex)[0]) } else { Ok(sum / total) }
    }
}

/// Where a primitive's data comes from.
struct Source<'p, 's, 'a, 'm> {
    primitive: Primitive<'p>,
    draco: Option<Draco<'p>>,
    storage: &'s mut Storage<'a, 'm>,
}

impl Source<'_, '_, '_, '_> {
    fn attribute(&mut self, name: &str, width: usize, least_count: usize) -> Result<Accessor> {
        let missing = || Fault::malformed(format!("\"{name}\" is missing"));
        let &reference = self.primitive.attributes.get(name).ok_or_else(missing).within(".attributes")?;
        let accessor = match self.draco.as_ref().and_then(|draco| Some((draco, draco.ids.get(name)?))) {
            Some((draco, &id)) => draco.attribute(id, width, reference, self.storage),
            None => self.storage.accessor(reference, width),
        };
        accessor.and_then(|accessor| covering(accessor, least_count)).within(format_args!(".attributes.{name}"))
    }

    fn optional(&mut self, name: &str, width: usize, least_count: usize) -> Result<Option<Accessor>> {
        self.primitive.attributes.contains_key(name).then(|| self.attribute(name, width, least_count)).transpose()
    }

    /// For the vertices whose positions were just appended.
    fn append_attributes(
        &mut self,
        mesh: &mut ModelMesh,
        used: &Subset,
        pose: &Pose,
        influences: &[[Accessor; 2]],
        vertex_count: usize,
    ) -> Result<()> {
        let first = mesh.positions.len() - used.vertices().len();
        if let Some(uvs) = self.optional("TEXCOORD_0", 2, vertex_count)? {
            self.append_values(&mut mesh.uvs, first, used, |vertex| Ok(uvs.get(vertex)))?;
        }
        let Some(normals) = self.optional("NORMAL", 3, vertex_count)? else { return Ok(()) };
        let morphs = self.morphs("NORMAL", pose.weights, vertex_count)?;
        self.storage.budget.spend(used.vertices().len(), 4 * morphs.len() + 64 * influences.len())?;
        self.append_values(&mut mesh.normals, first, used, |vertex| {
            let normal =
                morphs.iter().fold(normals.vector(vertex), |sum, (weight, turns)| sum + *weight * turns.vector(vertex));
            Ok(pose.skin.map_or(Ok(normal), |skin| skin.turn(normal, influences, vertex))?.into())
        })
    }

    /// Gives the vertices from `first` on their values, and the earlier ones that have none a NaN.
    fn append_values<const N: usize>(
        &mut self,
        list: &mut Vec<[f32; N]>,
        first: usize,
        used: &Subset,
        value: impl Fn(usize) -> Result<[f64; N]>,
    ) -> Result<()> {
        self.storage.budget.spend(first - list.len() + used.vertices().len(), 4 * N)?;
        list.try_extend(std::iter::repeat_n([f32::NAN; N], first - list.len()))?;
        used.vertices().try_for_each(|vertex| list.try_push(value(vertex)?.map(|number| number as f32)))
    }

    /// Brings a list to a length, unless it is empty.
    fn pad<const N: usize>(&mut self, list: &mut Vec<[f32; N]>, length: usize) -> Result<()> {
        let length = if list.is_empty() { 0 } else { length };
        self.append_values(list, length, &Subset::Run(0..0), |_| Ok([0.0; N]))
    }

    fn corners(&mut self, vertex_count: usize) -> Result<(Vec<u32>, Mode)> {
        let mode = self.primitive.mode.map_or(Ok(Mode::Triangles), Mode::from_code).within(".mode")?;
        if let Some(draco) = &self.draco
            && let Some(corners) = draco.corners(vertex_count)?
        {
            return Ok((corners, Mode::Triangles));
        }
        let Some(reference) = self.primitive.indices else {
            self.storage.budget.spend(vertex_count, 4)?;
            return Ok((try_collect(0..vertex_count as u32)?, mode));
        };
        let indices = self.storage.accessor(reference, 1).within(".indices")?;
        self.storage.budget.spend(indices.count, 4)?;
        Ok((indices.indices(vertex_count).within(".indices")?, mode))
    }

    /// The targets that change an attribute, with their weights.
    fn morphs(&mut self, name: &str, weights: &[f64], vertex_count: usize) -> Result<Vec<(f64, Accessor)>> {
        let mut morphs = Vec::new();
        let targets = self.primitive.targets.iter().zip(weights).enumerate();
        for (index, (target, &weight)) in targets.filter(|(_, (_, weight))| **weight != 0.0) {
            let target: Object = target.parse().within(format_args!(".targets[{index}]"))?;
            if let Some(&reference) = target.get(name) {
                let offsets = self.storage.accessor(reference, 3).and_then(|found| covering(found, vertex_count));
                morphs.try_push((weight, offsets.within(format_args!(".targets[{index}].{name}"))?))?;
            }
        }
        Ok(morphs)
    }

    /// Each set of four joints and their weights.
    fn influences(&mut self, vertex_count: usize) -> Result<Vec<[Accessor; 2]>> {
        let mut sets = Vec::new();
        for set in 0..MAX_JOINT_SETS {
            let (joints, weights) = (format!("JOINTS_{set}"), format!("WEIGHTS_{set}"));
            if !self.primitive.attributes.contains_key(&joints) {
                return Ok(sets);
            }
            sets.push([self.attribute(&joints, 4, vertex_count)?, self.attribute(&weights, 4, vertex_count)?]);
        }
        Err(Fault::too_large(format!("a vertex must have fewer than {MAX_JOINT_SETS} sets of joints")))
    }
}

/// Checks that an accessor has an element for each vertex.
fn covering(accessor: Accessor, vertex_count: usize) -> Result<Accessor> {
    if accessor.count < vertex_count {
        return Err(Fault::malformed(format!("it has {} elements for {vertex_count} vertices", accessor.count)));
    }
    Ok(accessor)
}

#[derive(Clone, Copy)]
enum Mode {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
}

impl Mode {
    fn from_code(code: usize) -> Result<Self> {
        use Mode::*;
        let mode = [Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan].get(code).copied();
        mode.ok_or_else(|| Fault::malformed(format!("{code} is not a primitive mode")))
    }

    /// Corners left over at the end are dropped, as a GPU drops them.
    fn assemble(self, corners: Vec<u32>, mesh: &mut ModelMesh) -> Result<()> {
        let count = corners.len();
        let (segments, triangles) = (0..count.saturating_sub(1), 0..count.saturating_sub(2));
        match self {
            Self::Points => append_list(&mut mesh.points, corners),
            Self::Lines => append_list(&mut mesh.lines, corners),
            Self::Triangles => append_list(&mut mesh.triangles, corners),
            Self::LineLoop if count > 1 => {
                mesh.lines.try_extend((0..count).map(|i| [corners[i], corners[(i + 1) % count]]))
            }
            Self::LineLoop | Self::LineStrip => mesh.lines.try_extend(segments.map(|i| [corners[i], corners[i + 1]])),
            Self::TriangleStrip => mesh
                .triangles
                .try_extend(triangles.map(|i| [corners[i], corners[i + 1 + i % 2], corners[i + 2 - i % 2]])),
            Self::TriangleFan => {
                mesh.triangles.try_extend(triangles.map(|i| [corners[i + 1], corners[i + 2], corners[0]]))
            }
        }
    }
}

/// The first list is moved, not copied.
fn append_list<T: bytemuck::Pod>(list: &mut Vec<T>, mut corners: Vec<u32>) -> Result<()> {
    corners.truncate(corners.len() - corners.len() % (size_of::<T>() / size_of::<u32>()));
    match bytemuck::try_cast_vec(corners) {
        Ok(primitives) if list.is_empty() => *list = primitives,
        Ok(primitives) => list.try_extend(primitives.into_iter())?,
        Err((_, corners)) => list.try_extend(bytemuck::cast_slice(&corners).iter().copied())?,
    }
    Ok(())
}
