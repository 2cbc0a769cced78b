//! Radii and snaps over things that lie behind walls, whole or flawed. Whatever shows through a flaw must be found.

use fastrand::Rng;
use glam::{DMat4, DQuat, DVec2, DVec3, Vec3};
use raypick::{
    Filter, Mesh, Nearest, Object, Part, Plane, Radius, Ray, Scene, Size, Snap, Target, Topology, Viewport, reference,
};

use crate::support::compare::difference;
use crate::support::pickers;
use crate::support::random::{between, effort, lens, point};
use crate::support::shapes::{Triangles, add, placed};
use crate::support::views::{Lens, perspective};

/// A wall over about [-1, 1]², near z = 0, with or without a flaw.
fn add_wall(scene: &mut Scene, rng: &mut Rng, place: DMat4, filter: Filter) -> Filter {
    let (cells, bulge) = ([1, 2, 5, 24][rng.usize(..4)], [0.0, 0.4][rng.usize(..2)]);
    let mut wall = Triangles::grid(cells).map(|at| at.with_z(bulge * (1.0 - at.length_squared())));
    let (count, tilt) = (2 * cells * cells, DMat4::from_rotation_y(between(rng, -1.0..1.0)));
    let mesh = match rng.u32(..8) {
        0 => Mesh::sphere(1.0).unwrap(),
        1 => {
            let mut triangles: Vec<_> = wall.indices.chunks(3).map(<[u32]>::to_vec).collect();
            triangles.retain(|_| rng.u32(..12) > 0);
            Triangles { indices: triangles.concat(), ..wall }.mesh()
        }
        // Each triangle shrinks a little, and leaves a crack.
        2 => {
            let shrunk =
                wall.corners().flat_map(|corners| corners.map(|at| at.lerp(corners.iter().sum::<Vec3>() / 3.0, 0.02)));
            Mesh::builder(Topology::Triangles, shrunk.collect::<Vec<_>>()).build().unwrap()
        }
        3 => wall.builder().parts((0..count).map(|index| Part::new(index..index + 1, 0))).build().unwrap(),
        4 => {
            wall.indices.chunks_mut(3).filter(|_| rng.u32(..6) == 0).for_each(|triangle| triangle.swap(0, 1));
            wall.mesh()
        }
        5 => Triangles::ball(cells.max(3)).mesh(),
        _ => wall.unwelded().mesh(),
    };
    let (parts, mesh) = (mesh.part_count(), scene.add_mesh(mesh));
    (0..parts).filter(|_| rng.u32(..10) == 0).for_each(|part| scene.set_part_visible(mesh, part, false).unwrap());
    let object = Object::new(mesh).transform(place * tilt).cull_back_faces(rng.u32(..3) == 0);
    let object = Target::from(scene.add_object(object).unwrap());
    filter.ignore((0..parts).filter(|_| rng.u32(..20) == 0).map(|part| object.with_part(part)))
}

#[test]
fn only_what_is_hidden_is_skipped() {
    let (mut pickers, mut seen, scenes) = (pickers(), [0; 2], 2 * effort("RAYPICK_SEEDS", 12));
    for seed in 0..scenes as u64 {
        let (rng, mut scene) = (&mut Rng::with_seed(seed), Scene::new());
        let centre = DVec3::splat([0.0, 1e7][seed as usize % 2]);
        let mut filter = Filter::new().cull_back_faces(rng.u32(..4) == 0);
        for _ in 0..rng.usize(1..4) {
            let place = placed([1.5; 3], (centre + point(rng) * 0.7).into());
            filter = add_wall(&mut scene, rng, place, filter);
        }
        if rng.u32(..3) == 0 {
            filter = filter.section(Plane::through(centre + DVec3::Z * 0.3, point(rng) * 0.5 - DVec3::Z).unwrap());
        }
        // Some of them lie only a pixel or so behind a wall, or come through it.
        let things = (0..40).map(|_| point(rng).as_vec3()).map(|at| Triangles::ball(4).map(|corner| at + corner * 0.1));
        let things = match seed % 3 {
            0 => Mesh::builder(Topology::Points, things.collect::<Triangles>().positions).build().unwrap(),
            _ => things.collect::<Triangles>().mesh(),
        };
        let behind = add(&mut scene, things, |object| object.translation(centre - DVec3::Z * 1.6));

        let lens = Lens { left_handed: false, ..lens(rng, 4.0, 9.0) };
        let camera = lens.camera_at((centre + DVec3::Z * 9.0).into(), Viewport::new(130, 100));
        let mut draw = |_| (camera.project(centre + point(rng)).unwrap_or_default(), between(rng, 1.0..14.0));
        let drawn: Vec<_> = (0..12).map(&mut draw).collect();
        let snaps = Vec::from_iter(
            drawn.iter().map(|&(at, pixels)| Snap::new(&camera, at, pixels).unwrap().filter(filter.clone())),
        );
        let radii = Vec::from_iter(
            drawn.iter().map(|&(at, pixels)| Radius::new(&camera, at, pixels).unwrap().filter(filter.clone())),
        );
        let by_snaps = snaps.iter().map(|query| reference::pick(&scene, query.clone()).unwrap().value);
        let expected = Vec::from_iter(
            by_snaps.chain(radii.iter().map(|query| reference::pick(&scene, query.clone()).unwrap().value)),
        );
        for picker in &mut pickers {
            let found = [picker.pick_each(&scene, &snaps), picker.pick_each(&scene, &radii)].concat();
            for (index, (found, &expected)) in found.into_iter().zip(&expected).enumerate() {
                // On a sphere's silhouette only the place on the screen is well defined.
                let is_same_sphere = found
                    .zip(expected)
                    .is_some_and(|(a, b)| a.target == b.target && a.primitive.barycentrics().is_none());
                let fault =
                    difference(found, expected, 1e-6).filter(|&fault| !is_same_sphere || fault.contains("primitives"));
                assert_eq!(fault, None, "{picker}, seed {seed}, query {index}:\n{found:?}\n{expected:?}");
            }
        }
        expected.iter().flatten().for_each(|hit| seen[usize::from(hit.target.object() == behind)] += 1);
    }
    assert!(seen[0] > 5 * scenes && 4 * seen[1] > 5 * scenes, "{seen:?} hits on walls, and behind them");
}

#[test]
fn what_lies_just_within_the_tolerance_of_a_slanted_wall_is_seen() {
    let (mut pickers, mut seen, scenes) = (pickers(), 0, 3 * effort("RAYPICK_SEEDS", 12));
    for seed in 0..scenes as u64 {
        let (rng, mut scene) = (&mut Rng::with_seed(seed), Scene::new());
        let centre = DVec3::splat([0.0, 1e7][seed as usize % 2]);
        let [turned, frame] =
            [(); 2].map(|()| DMat4::from_rotation_translation(DQuat::from_scaled_axis(point(rng) * 2.0), centre));
        add(&mut scene, Triangles::cube().mesh(), |casing| casing.transform(turned));
        let lens = Lens { left_handed: false, ..lens(rng, 4.0, 9.0) };
        let camera = lens.camera_at((centre + DVec3::Z * 9.0).into(), Viewport::new(130, 100));
        let cursor = DVec2::from(camera.project(centre + point(rng) * 0.4).unwrap());
        let (pixels, world) = [(1.0, 0.0), (2.5, 0.0), (0.0, 0.15)][seed as usize % 3];

        // The first few are seen, and the others are hidden, all by a narrow margin.
        let behind_wall = |index| {
            let pixel = cursor + point(rng).truncate() * 7.0;
            let [ray, beside] = [pixel, pixel + DVec2::X].map(|pixel| camera.ray(pixel).unwrap());
            let wall = reference::pick(&scene, Nearest::new(ray)).unwrap().value?.distance;
            let at = |ray: Ray, distance| DVec3::from(ray.at(distance));
            let tolerance = pixels * at(ray, wall).distance(at(beside, wall)) + world;
            let share = between(rng, if index < 4 { 0.9..1.0 } else { 1.3..2.0 });
            Some(frame.inverse().transform_point3(at(ray, wall + share * tolerance)).as_vec3())
        };
        let cloud = Mesh::builder(Topology::Points, Vec::from_iter((0..600).filter_map(behind_wall))).build().unwrap();
        let cloud = add(&mut scene, cloud, |cloud| cloud.transform(frame));

        let tolerance = if world > 0.0 { Size::World(world as f32) } else { Size::Pixels(pixels as f32) };
        let query = Radius::new(&camera, cursor, 10).unwrap().depth_tolerance(tolerance);
        let expected = reference::pick(&scene, query.clone()).unwrap().value;
        for picker in &mut pickers {
            assert_eq!(difference(picker.pick(&scene, query.clone()), expected, 1e-6), None, "{picker}, seed {seed}");
        }
        seen += usize::from(expected.is_some_and(|hit| hit.target.object() == cloud && hit.primitive.index() < 4));
    }
    assert!(4 * seen > 3 * scenes, "{seen}");
}

#[test]
fn a_point_is_seen_through_a_crack_of_any_width() {
    for crack in [1e-2, 1e-6, 1e-10] {
        let mut scene = Scene::new();
        for side in [-1.0, 1.0] {
            add(&mut scene, Triangles::grid(3).mesh(), |half| half.translation([side * (1.0 + crack), 0.0, -5.0]));
        }
        // Enough are hidden nearer the cursor for each picker to look for what hides them.
        let hidden = (0..900).map(|i| [0.2 + (i % 30) as f32 * 0.01, (i / 30) as f32 * 0.01 - 0.15, -10.0]);
        add(&mut scene, Mesh::builder(Topology::Points, Vec::from_iter(hidden)).build().unwrap(), |cloud| cloud);
        let seen =
            add(&mut scene, Mesh::builder(Topology::Points, [[0.0, 0.1, -10.0]]).build().unwrap(), |point| point);
        for mut picker in pickers() {
            let hit = picker.pick(&scene, Radius::new(&perspective(), [104.0, 100.0], 6).unwrap());
            assert_eq!(hit.map(|hit| hit.target.object()), Some(seen), "{picker}, {crack}");
        }
    }
}
