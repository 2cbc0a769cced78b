//! The picks follow the world: transforms, assets and despawns.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy_raypick::TriangleHit;

use crate::shapes::*;
use crate::stage::Stage;

const RIGHT: Vec3 = vec3(3.0, 0.0, 0.0);

#[test]
fn a_hit_names_the_point_and_the_triangle() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let corners =
            vec![[5.0, 5.0, 0.0], [6.0, 5.0, 0.0], [5.0, 6.0, 0.0], [0.0; 3], [2.0, 0.0, 0.0], [0.0, 2.0, 0.0]];
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, usage);
        let entity = stage.spawn(mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners), Vec3::Z);
        let point = vec3(1.0, 0.4, 1.0);
        assert_eq!(stage.hover(point), [entity], "{usage:?}");

        let (_, hit) = &stage.hits()[0];
        assert_eq!(hit.camera, stage.camera);
        assert!(hit.position.unwrap().abs_diff_eq(point, 1e-4), "{hit:?}");
        assert!(hit.normal.unwrap().abs_diff_eq(Vec3::Z, 1e-6), "{hit:?}");
        let from_near_plane = point.distance(Vec3::Z * 10.0) * (9.0 - 0.1) / 9.0;
        assert!((hit.depth - from_near_plane).abs() < 1e-4, "{hit:?}");
        let triangle = hit.extra_as::<TriangleHit>().unwrap();
        assert_eq!(triangle.index, 1);
        assert!(triangle.barycentrics.abs_diff_eq(vec3(0.3, 0.5, 0.2), 1e-4), "{triangle:?}");
        stage.world().despawn(entity);
    }
}

#[test]
fn a_mesh_is_picked_where_it_has_moved_to() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let parent = stage.world().spawn((Transform::default(), Visibility::default())).id();
        let entity = stage.spawn(square(usage), Vec3::ZERO);
        stage.set(entity, ChildOf(parent));
        assert_eq!(stage.hover(Vec3::ZERO), [entity], "{usage:?}");
        assert_eq!(stage.hover(RIGHT), [], "{usage:?}");

        stage.set(parent, Transform::from_translation(RIGHT));
        stage.settle();
        assert_eq!(stage.hovered(), [entity], "{usage:?}: it moved under a resting mouse");
        assert_eq!(stage.hover(Vec3::ZERO), [], "{usage:?}");
        stage.world().despawn(parent);
    }
}

#[test]
fn a_despawned_mesh_uncovers_the_next_at_once() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let [front, middle, back] = [2.0, 1.0, 0.0].map(|z| stage.spawn(square(usage), Vec3::Z * z));
        assert_eq!(stage.hover(Vec3::ZERO), [front]);
        stage.world().despawn(front);
        stage.frame();
        assert_eq!(stage.hovered(), [middle], "{usage:?}");
        stage.unset::<Mesh3d>(middle);
        stage.frame();
        assert_eq!(stage.hovered(), [back], "{usage:?}");
        stage.world().despawn(back);
    }
}

#[test]
fn edited_swapped_and_late_meshes_are_followed() {
    let mut stage = Stage::new();
    for (before, after) in USAGES.into_iter().flat_map(|before| USAGES.map(|after| (before, after))) {
        let case = format!("{before:?} to {after:?}");
        let handle = stage.world().resource::<Assets<Mesh>>().reserve_handle();
        let entity = stage.world().spawn(Mesh3d(handle.clone())).id();
        assert_eq!(stage.hover(Vec3::ZERO), [], "{case}");
        stage.replace(&handle, square(before));
        assert_eq!(stage.hover(Vec3::ZERO), [entity], "{case}");

        stage.replace(&handle, grid(3, after).translated_by(RIGHT));
        assert_eq!(stage.hover(Vec3::ZERO), [], "{case}");
        assert_eq!(stage.hover(RIGHT), [entity], "{case}");

        let other = stage.add(square(before));
        stage.set(entity, Mesh3d(other));
        assert_eq!(stage.hover(RIGHT), [], "{case}");
        assert_eq!(stage.hover(Vec3::ZERO), [entity], "{case}");
        stage.world().despawn(entity);
    }
}

#[test]
fn a_shared_mesh_outlives_its_first_user() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let mesh = Mesh3d(stage.add(square(usage)));
        let first = stage.world().spawn(mesh.clone()).id();
        let second = stage.world().spawn((mesh.clone(), Transform::from_translation(RIGHT))).id();
        assert_eq!(stage.hover(Vec3::ZERO), [first]);
        stage.world().despawn(first);
        assert_eq!(stage.hover(RIGHT), [second]);
        stage.world().despawn(second);
        assert_eq!(stage.hover(RIGHT), []);
        let third = stage.world().spawn(mesh).id();
        assert_eq!(stage.hover(Vec3::ZERO), [third]);
        stage.world().despawn(third);
    }
}

#[test]
fn a_large_mesh_stays_hovered_from_gpu_to_cpu_and_back() {
    let mut stage = Stage::new();
    let handle = stage.add(grid(128, SHARED));
    let entity = stage.world().spawn(Mesh3d(handle.clone())).id();
    assert_eq!(stage.hover(Vec3::ZERO), [entity]);

    assert!(
        (1..20_000).any(|step| stage.is_answered_at_once(Vec3::X * (step % 40) as f32 * 0.01)),
        "its tree was never built"
    );
    for _ in 0..6 {
        stage.replace(&handle, grid(128, SHARED));
        stage.frame();
    }
    assert!(
        (1..20_000).any(|step| stage.is_answered_at_once(Vec3::X * (step % 40) as f32 * 0.01)),
        "its tree was never built again"
    );
    assert_eq!(stage.take_events(), [("over", entity)]);
}

#[test]
fn a_mesh_that_is_never_drawn_can_be_picked() {
    let mut stage = Stage::new();
    let proxy = stage.spawn(grid(128, RenderAssetUsages::MAIN_WORLD), Vec3::ZERO);
    assert_eq!(stage.hover(Vec3::ZERO), [proxy]);
}

#[test]
fn every_index_format_and_strips_are_read() {
    let mut stage = Stage::new();
    let corners: Vec<_> = [0.0, 3.0]
        .into_iter()
        .flat_map(|x| [vec3(x, 0.0, 0.0), vec3(x + 1.0, 0.0, 0.0), vec3(x, 1.0, 0.0), vec3(x + 1.0, 1.0, 0.0)])
        .collect();
    let list = [0, 1, 2, 2, 1, 3, 4, 5, 6, 6, 5, 7];
    let cases = [
        (PrimitiveTopology::TriangleList, SHARED, Indices::U16(list.to_vec())),
        (PrimitiveTopology::TriangleList, RENDER_ONLY, Indices::U16(list.to_vec())),
        (PrimitiveTopology::TriangleList, RENDER_ONLY, Indices::U32(list.map(u32::from).to_vec())),
        (PrimitiveTopology::TriangleStrip, SHARED, Indices::U16(vec![0, 1, 2, 3, u16::MAX, 4, 5, 6, 7])),
        (PrimitiveTopology::TriangleStrip, SHARED, Indices::U32(vec![0, 1, 2, 3, u32::MAX, 4, 5, 6, 7])),
    ];
    for (topology, usage, indices) in cases {
        let case = format!("{topology:?} {usage:?} {indices:?}");
        let mesh = Mesh::new(topology, usage).with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners.clone());
        let entity = stage.spawn(mesh.with_inserted_indices(indices), Vec3::ZERO);
        let triangles = if topology.is_strip() { [0, 1, 5, 6] } else { [0, 1, 2, 3] };
        for (index, (x, y)) in triangles.into_iter().zip([(0.2, 0.2), (0.8, 0.8), (3.2, 0.2), (3.8, 0.8)]) {
            assert_eq!(stage.hover(vec3(x, y, 0.0)), [entity], "{case}");
            assert_eq!(stage.hits()[0].1.extra_as::<TriangleHit>().unwrap().index, index, "{case}");
        }
        assert_eq!(stage.hover(vec3(2.0, 0.5, 0.0)), [], "{case}");
        stage.world().despawn(entity);
    }
}

#[test]
fn odd_meshes_and_transforms_hide_nothing() {
    let mut stage = Stage::new();
    for usage in USAGES {
        let good = stage.spawn(square(usage), Vec3::ZERO);
        let no_positions: Vec<Vec3> = Vec::new();
        let odd_meshes = [
            square(usage).with_inserted_indices(Indices::U32(vec![0, 1, 4_000_000])),
            square(usage).with_inserted_indices(Indices::U16(vec![0, 1])),
            square(usage).with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![Vec3::NAN; 4]),
            square(usage).with_removed_attribute(Mesh::ATTRIBUTE_POSITION),
            Mesh::new(PrimitiveTopology::TriangleList, usage)
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, no_positions),
            Mesh::new(PrimitiveTopology::LineStrip, usage)
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![-Vec3::ONE, vec3(1.0, -1.0, 0.0), Vec3::Y]),
        ];
        for mesh in odd_meshes {
            stage.spawn(mesh, Vec3::Z);
        }
        let lost = stage.spawn(square(usage), Vec3::Z);
        assert_eq!(stage.hover(Vec3::ZERO), [lost], "{usage:?}");
        stage.set(lost, (Transform::from_translation(Vec3::NAN), bevy::camera::visibility::NoFrustumCulling));
        assert_eq!(stage.hover(Vec3::ZERO), [good], "{usage:?}");
        stage.set(lost, Transform::from_translation(Vec3::Z));
        assert_eq!(stage.hover(Vec3::ZERO), [lost], "{usage:?}");
        stage.world().despawn(lost);
        stage.world().despawn(good);
    }
}
