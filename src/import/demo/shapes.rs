//! The meshes of the built-in scene. Each is closed, faces outwards and is centred on the origin.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec3};

use crate::import::model::ModelMesh;

/// The cube [-1, 1]³.
pub fn cube() -> ModelMesh {
    let positions = (0..8).map(|corner| [1, 2, 4].map(|bit| if corner & bit == 0 { -1.0 } else { 1.0 })).collect();
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    ModelMesh { positions, triangles, ..ModelMesh::default() }
}

/// A ball whose radius depends on the direction.
pub fn ball(segments: u32, radius: impl Fn(Vec3) -> f32) -> ModelMesh {
    let rings = segments / 2;
    let profile: Vec<_> =
        (0..=rings).map(|ring| PI * ring as f32 / rings as f32).map(|a| (a.sin(), -a.cos())).collect();
    let mut mesh = lathe(segments, &profile);
    for position in &mut mesh.positions {
        let direction = Vec3::from(*position);
        *position = (direction * radius(direction)).into();
    }
    mesh
}

/// Turns a profile of (radius, height) around the Y axis. Its first and last points are the poles, bottom first.
pub fn lathe(segments: u32, profile: &[(f32, f32)]) -> ModelMesh {
    let rings = profile.len() as u32 - 2;
    let mut mesh = sheet(rings, segments, rings - 1, |ring, segment| {
        let (radius, height) = profile[ring as usize + 1];
        let (sin, cos) = (TAU * segment as f32 / segments as f32).sin_cos();
        vec3(radius * cos, height, radius * sin)
    });
    let (bottom, top, last_ring) = (rings * segments, rings * segments + 1, (rings - 1) * segments);
    mesh.positions.extend([profile[0], profile[profile.len() - 1]].map(|(_, height)| [0.0, height, 0.0]));
    for segment in 0..segments {
        let next = (segment + 1) % segments;
        mesh.triangles.extend([[bottom, segment, next], [top, last_ring + next, last_ring + segment]]);
    }
    mesh
}

/// A tube around a closed path that winds about the Y axis. The path takes an angle.
pub fn tube(steps: u32, segments: u32, radius: f32, path: impl Fn(f32) -> Vec3) -> ModelMesh {
    sheet(steps, segments, steps, |step, segment| {
        let angle = TAU * step as f32 / steps as f32;
        let forward = (path(angle + 0.01) - path(angle - 0.01)).normalize();
        let side = Vec3::Y.cross(forward).normalize();
        let (sin, cos) = (TAU * segment as f32 / segments as f32).sin_cos();
        path(angle) + radius * (cos * side + sin * side.cross(forward))
    })
}

/// Rings of vertices, of which `bands` are joined to the next. The last ring's next is the first.
fn sheet(rings: u32, segments: u32, bands: u32, position: impl Fn(u32, u32) -> Vec3) -> ModelMesh {
    let cells = |rings| (0..rings).flat_map(move |ring| (0..segments).map(move |segment| (ring, segment)));
    let vertex = |ring: u32, segment: u32| ring % rings * segments + segment % segments;
    let quad = |(ring, segment)| {
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(up, along)| vertex(ring + up, segment + along));
        [[a, b, c], [a, c, d]]
    };
    ModelMesh {
        positions: cells(rings).map(|(ring, segment)| position(ring, segment).into()).collect(),
        triangles: cells(bands).flat_map(quad).collect(),
        ..ModelMesh::default()
    }
}
