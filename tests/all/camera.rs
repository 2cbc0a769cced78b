//! From pixels to rays and back, in every convention.

use fastrand::Rng;
use glam::{DMat4, DVec2, DVec3, DVec4};
use raypick::{Camera, Depth, Mesh, Nearest, Plane, Radius, Ray, Scene, Select, SelectMode, Viewport};

use crate::support::assert_invalid;
use crate::support::compare::{assert_near, object_of, objects_of};
use crate::support::random::{between, point, rotation};
use crate::support::shapes::{Triangles, add, placed};
use crate::support::views::{self, DEPTHS, Lens};
use crate::support::{pickers, pickers_and_reference};

/// A camera, with what it was made from.
struct Setup {
    lens: Lens,
    world_from_view: DMat4,
    camera: Camera,
}

const OFFSET: DVec2 = DVec2::new(30.0, 70.0);
const SIZE: DVec2 = DVec2::new(640.0, 360.0);
const SCALE_FACTOR: f64 = 1.25;

/// Perspective with and without a far plane, and orthographic; centred or not; both hands; each depth; near and far
/// from the origin.
fn every_convention() -> Vec<Setup> {
    let (rng, mut setups) = (&mut Rng::with_seed(7), Vec::new());
    for (perspective, far) in [(true, 80.0), (true, f64::INFINITY), (false, 80.0)] {
        for window in [[-1.6, 1.6, -0.9, 0.9], [0.2, 1.1, -0.8, 0.1]] {
            for (depth, left_handed) in DEPTHS.into_iter().flat_map(|depth| [(depth, false), (depth, true)]) {
                let lens = Lens { perspective, window, near: 0.5, far, depth, left_handed };
                let eye = point(rng) * if rng.bool() { 10.0 } else { 1e7 };
                let world_from_view = DMat4::from_rotation_translation(rotation(rng), eye);
                let viewport = Viewport::new(SIZE.x, SIZE.y).offset(OFFSET.x, OFFSET.y).scale_factor(SCALE_FACTOR);
                let camera = Camera::new(world_from_view.inverse(), lens.matrix(), depth, viewport).unwrap();
                setups.push(Setup { lens, world_from_view, camera });
            }
        }
    }
    setups
}

impl Setup {
    /// The world point at a depth, and at a share of the viewport from its top left.
    fn point(&self, share: DVec2, depth: f64) -> DVec3 {
        let [left, right, bottom, top] = self.lens.window;
        let across = DVec2::new(left + (right - left) * share.x, top + (bottom - top) * share.y);
        let across = across * if self.lens.perspective { depth } else { 1.0 };
        self.world_from_view.transform_point3(across.extend(if self.lens.left_handed { depth } else { -depth }))
    }
}

fn cursor(share: DVec2) -> DVec2 {
    (OFFSET + SIZE * share) / SCALE_FACTOR
}

#[test]
fn a_ray_runs_from_the_near_plane_to_the_far_plane() {
    let rng = &mut Rng::with_seed(1);
    for setup in every_convention() {
        let (share, Lens { near, far, .. }) = (DVec2::new(rng.f64(), rng.f64()), setup.lens);
        let (ray, context) = (setup.camera.ray(cursor(share)).unwrap(), format!("{:?}", setup.lens));
        assert_near(&context, ray.origin(), setup.point(share, near));
        assert_near(&context, ray.direction(), (setup.point(share, 50.0) - setup.point(share, near)).normalize());
        if far.is_finite() {
            assert_near(&context, ray.at(ray.length()), setup.point(share, far));
        } else {
            assert_eq!(ray.length(), f64::INFINITY, "{context}");
        }
        assert_near(&context, setup.camera.crosshair().origin(), setup.point(DVec2::splat(0.5), near));
    }
}

#[test]
fn a_point_projects_to_its_pixel_unless_it_is_behind_the_near_plane() {
    let rng = &mut Rng::with_seed(2);
    for setup in every_convention() {
        let share = point(rng).truncate() + 0.5;
        let pixel = setup.camera.project(setup.point(share, between(rng, 1.0..70.0))).unwrap();
        assert!(cursor(share).distance(pixel.into()) < 1e-4, "{:?}: {pixel:?}", setup.lens);
        assert_eq!([0.4, -3.0].map(|depth| setup.camera.project(setup.point(share, depth))), [None; 2]);
    }
}

#[test]
fn picking_the_pixel_of_a_point_returns_that_point() {
    let (rng, mut pickers) = (&mut Rng::with_seed(3), pickers());
    for setup in every_convention() {
        let (share, depth) = (DVec2::new(rng.f64(), rng.f64()), between(rng, 1.0..70.0));
        let (target, mut scene) = (setup.point(share, depth), Scene::new());
        let facing = Mesh::new([[-1.0, -1.0, 0.1], [1.0, -1.0, 0.1], [0.0, 2.0, -0.2]], [0u16, 1, 2]).unwrap();
        add(&mut scene, facing, |object| object.transform(setup.world_from_view).translation(target));
        let ray = setup.camera.ray(setup.camera.project(target).unwrap()).unwrap();
        for picker in &mut pickers {
            let hit = picker.pick(&scene, Nearest::new(ray)).unwrap();
            assert_near(format!("{picker}, {:?}", setup.lens), hit.position, target);
        }
    }
}

/// A floor mirror's camera, seen level: its near plane is y = 1, which the lower half of the view never crosses.
#[test]
fn c7_an_oblique_near_plane_need_not_cross_the_whole_view() {
    let [x, y, z, w] = [DVec4::X, DVec4::Y, DVec4::Y - DVec4::W, DVec4::NEG_Z];
    let mut pickers = pickers_and_reference();
    for (offset, depth) in crate::range_ends::OFFSETS.into_iter().zip(DEPTHS.into_iter().cycle()) {
        let z = match depth {
            Depth::Reversed => w - z,
            Depth::NegativeOneToOne => 2.0 * z - w,
            _ => z,
        };
        let (eye, projection) = (DVec3::splat(offset), DMat4::from_cols(x, y, z, w).transpose());
        let camera = Camera::new(DMat4::from_translation(-eye), projection, depth, Viewport::new(200, 200)).unwrap();
        let mut scene = Scene::new();
        let [wall, _behind_the_eye] = [-4.0, 4.0].map(|z| {
            add(&mut scene, Triangles::square().mesh(), |wall| {
                wall.transform(placed([9.0; 3], (eye + DVec3::Z * z).into()))
            })
        });
        let ball =
            add(&mut scene, Mesh::sphere(0.2).unwrap(), |ball| ball.translation(eye + DVec3::new(2.0, 2.0, -3.0)));
        add(&mut scene, Mesh::sphere(0.2).unwrap(), |sunken| sunken.translation(eye + DVec3::new(0.0, 0.5, -2.0)));

        let target = eye + DVec3::new(0.0, 2.0, -4.0);
        assert_eq!(camera.project(target), Some([100.0, 50.0]));
        assert_eq!(camera.project(eye + DVec3::new(0.0, 2.0, 4.0)), None);
        assert_eq!(camera.crosshair().length(), 0.0);
        for picker in &mut pickers {
            let mut under = |cursor| picker.pick(&scene, Nearest::new(camera.ray(cursor).unwrap()));
            assert_near(offset, under([100.0, 50.0]).unwrap().position, target);
            assert_eq!([[100.0, 80.0], [100.0, 100.0], [100.0, 150.0], [30.0, 199.0]].map(under), [None; 4]);
            // The wall rises out of the floor at pixel 75.
            let near = [(20, None), (40, Some(wall))];
            for (pixels, found) in near {
                let hit = picker.pick(&scene, Radius::new(&camera, [100.0, 110.0], pixels).unwrap());
                assert_eq!(object_of(hit), found, "{picker} at {offset}");
            }
            for mode in [SelectMode::Touching, SelectMode::Visible] {
                let [above, below] = [[25.0, 40.0], [90.0, 110.0]].map(|[top, bottom]| {
                    objects_of(
                        &picker.pick(&scene, Select::rect(&camera, [160.0, top], [170.0, bottom]).unwrap().mode(mode)),
                    )
                });
                assert_eq!((above, below), (vec![wall, ball], vec![]), "{picker} at {offset}");
            }
        }
    }
}

#[test]
fn a_drag_goes_on_outside_the_viewport() {
    let (camera, wall) = (views::perspective(), Plane::through([0.0, 0.0, -10.0], [0.0, 0.0, 1.0]).unwrap());
    assert_eq!(
        [[0.0, 0.0], [199.9, 199.9], [200.0, 5.0], [5.0, -0.1]].map(|at| camera.contains(at)),
        [true, true, false, false]
    );
    let ray = camera.ray([250.0, 100.0]).unwrap();
    assert_eq!(ray.length(), 0.0);
    assert_near("drag", ray.intersect_plane(wall).unwrap(), [15.0, 0.0, -10.0]);
}

#[test]
fn a_ray_misses_a_plane_that_it_leaves_or_runs_along() {
    let ground = Plane::new([0.0, 2.0, 0.0, 4.0]).unwrap();
    let meet = |direction: [f64; 3]| Ray::new([0.0; 3], direction).unwrap().intersect_plane(ground);
    assert_near("down", meet([1.0, -1.0, 0.0]).unwrap(), [2.0, -2.0, 0.0]);
    assert_eq!([meet([0.0, 1.0, 0.0]), meet([1.0, 0.0, 0.0])], [None; 2]);
}

#[test]
fn bad_cameras_and_cursors_are_errors() {
    let (projection, viewport) = (Lens::perspective(1.0, 0.1, 100.0, Depth::ZeroToOne).matrix(), Viewport::new(8, 8));
    let camera = |view: DMat4, projection: DMat4, viewport| Camera::new(view, projection, Depth::ZeroToOne, viewport);
    for view in [DMat4::NAN, DMat4::from_scale(DVec3::new(1.0, 0.0, 1.0)), projection] {
        assert_invalid(camera(view, projection, viewport), "camera");
    }
    let reversed = Lens::perspective(1.0, 0.1, f64::INFINITY, Depth::Reversed).matrix();
    for projection in [DMat4::NAN, DMat4::ZERO, reversed] {
        assert_invalid(camera(DMat4::IDENTITY, projection, viewport), "camera");
    }
    for viewport in [Viewport::new(0, 8), Viewport::new(8, -1), viewport.offset(f64::NAN, 0), viewport.scale_factor(0)]
    {
        assert_invalid(camera(DMat4::IDENTITY, projection, viewport), "viewport");
    }
    assert_invalid(views::perspective().ray([f64::NAN, 0.0]), "cursor");
    assert_eq!(views::perspective().project([f64::NAN; 3]), None);
}
