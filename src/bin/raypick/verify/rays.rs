//! The rays that a picker is tried with. They are the same on every run.

use fastrand::Rng;
use glam::{DMat4, DVec3, Vec3};
use raypick::bench::shapes::bumpy_ball;
use raypick::import::Model;
use raypick::{Mesh, Object, Ray, Result, Scene};

/// Rays from in and around a model's box. Most aim at a triangle, some at one of its corners, some along an axis.
pub fn at_model(model: &Model, [min, max]: [DVec3; 2], count: usize) -> Vec<Ray> {
    let rng = &mut Rng::with_seed(1);
    let (center, size) = (min.midpoint(max), min.distance(max));
    let objects: Vec<_> =
        model.objects.iter().filter(|object| !model.meshes[object.mesh].triangles.is_empty()).collect();
    let ray = |index: usize| {
        let object = rng.choice(&objects)?;
        let (mesh, world_from_local) = (&model.meshes[object.mesh], DMat4::from_cols_array(&object.world_from_local));
        let corner =
            |vertex: u32| world_from_local.transform_point3(Vec3::from(mesh.positions[vertex as usize]).into());
        let [a, b, c] = rng.choice(&mesh.triangles)?.map(corner);
        let target = match index % 8 {
            0 => a,
            1 | 2 => center + centered(rng) * (max - min),
            _ => a.lerp(b, rng.f64()).lerp(c, rng.f64()),
        };
        let origin = match index % 5 {
            0 => target + DVec3::AXES[rng.usize(..3)] * size * if rng.bool() { 1.0 } else { -1.0 },
            _ => center + centered(rng) * 2.0 * size,
        };
        Ray::new(origin, target - origin).ok()
    };
    (0..count * 16).filter_map(ray).take(count).collect()
}

/// A closed mesh, its number of triangles, and rays from inside it that aim at its edges and vertices.
pub fn from_inside(scale: f64, count: usize) -> Result<(Scene, u64, Vec<Ray>)> {
    let rng = &mut Rng::with_seed(2);
    let ball = bumpy_ball(32, 64, rng);
    let positions: Vec<Vec3> = ball.positions.iter().map(|&position| Vec3::from(position) * scale as f32).collect();
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::new(&positions, &ball.indices[..])?);
    scene.add_object(Object::new(mesh))?;

    let ray = |index: usize| {
        let (corners, first) = (ball.triangles()[rng.usize(..ball.triangles().len())], rng.usize(..3));
        let [from, to] = [first, (first + 1) % 3].map(|corner| positions[corners[corner] as usize].as_dvec3());
        let target = if index.is_multiple_of(2) { from } else { from.lerp(to, rng.f64()) };
        let origin = centered(rng) * 0.5 * scale;
        Ray::new(origin, target - origin)
    };
    Ok((scene, ball.triangles().len() as u64, (0..count).map(ray).collect::<Result<_>>()?))
}

/// A convex solid this far from the origin, and rays from outside that all hit it.
pub fn at_solid(offset: f64, count: usize) -> Result<(Scene, Vec<Ray>)> {
    let (rng, centre, mut scene) = (&mut Rng::with_seed(3), DVec3::splat(offset), Scene::new());
    let corners = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]];
    let mesh = scene.add_mesh(Mesh::new(corners, [0_u16, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2])?);
    scene.add_object(Object::new(mesh).translation(centre))?;
    let ray = |_| {
        let eye = centre + centered(rng).normalize() * 5.0;
        Ray::new(eye, centre + centered(rng) * 0.5 - eye)
    };
    Ok((scene, (0..count).map(ray).collect::<Result<_>>()?))
}

fn centered(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) - 0.5
}
