//! What changes how a mesh is drawn: masks, and a displacer in both its forms.

use std::sync::LazyLock;

use fastrand::Rng;
use glam::{Vec2, Vec3};
use raypick::{DisplacerId, DisplacerVertex, Mask, Material, Mesh, MeshBuilder, Sampling, Wrap};

/// Every GPU picker of the tests knows it as [`SWAY_WGSL`], once it meets a scene that needs it.
pub static SWAY: LazyLock<DisplacerId> = LazyLock::new(DisplacerId::unique);

/// No offset is longer than the first parameter. The second is the inverse of the mesh's size.
pub const SWAY_WGSL: &str = "
    fn displace(vertex: RaypickVertex) -> vec3f {
        let phase = vertex.position.yzx * vertex.parameters.y + vertex.parameters.z + vertex.normal.x + vertex.uv.y;
        return vertex.parameters.x * phase / (1.0 + phase * phase);
    }";

pub fn sway(vertex: &DisplacerVertex) -> [f32; 3] {
    let ([x, y, z], [height, scale, shift, _]) = (vertex.position, vertex.parameters);
    let phase = Vec3::new(y, z, x) * scale + shift + vertex.normal[0] + vertex.uv[1];
    (height * phase / (1.0 + phase * phase)).into()
}

/// A few texels, about half of them clear, read in any way.
pub fn mask(rng: &mut Rng) -> Mask {
    let (width, height, wraps) = (rng.u32(1..7), rng.u32(2..7), [Wrap::Repeat, Wrap::MirrorRepeat, Wrap::ClampToEdge]);
    let mask = Mask::new(width, height, (0..width * height).map(|_| rng.u8(..)).collect::<Vec<u8>>()).unwrap();
    let mask = mask.wrap(wraps[rng.usize(0..3)], wraps[rng.usize(0..3)]).cutoff(0.3 + 0.3 * rng.f32());
    let mask = mask.sampling(if rng.bool() { Sampling::Nearest } else { Sampling::Linear });
    if rng.bool() { mask } else { mask.uv_transform([(); 3].map(|()| [rng.f32() * 3.0 - 1.0, rng.f32() * 3.0 - 1.0])) }
}

/// UVs and normals that are the same for vertices in the same place, in a mesh of about this size.
pub fn attributes(positions: &[Vec3], unit: f32) -> (Vec<Vec2>, Vec<Vec3>) {
    let known = positions.iter().map(|position| if position.is_finite() { position / unit } else { Vec3::ZERO });
    known.map(|at| (Vec2::new(at.x + 0.31 * at.z + 0.123, at.y - 0.73 * at.z + 0.271), at * 0.3 + Vec3::Z)).unzip()
}

pub fn with_attributes(builder: MeshBuilder, positions: &[Vec3], unit: f32) -> MeshBuilder {
    let (uvs, normals) = attributes(positions, unit);
    builder.uvs(uvs).normals(normals)
}

/// Gives each of a few ranges of a triangle mesh any material.
pub fn with_materials(mesh: &Mesh, rng: &mut Rng) -> Mesh {
    let third = mesh.primitive_count() / 3;
    let mut material = || Material::new().mask((rng.u32(0..3) > 0).then(|| mask(rng))).double_sided(rng.bool());
    mesh.with_materials([(2 * third..mesh.primitive_count(), material()), (0..third, material())]).unwrap()
}
