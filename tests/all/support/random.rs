//! Seeded scenes, rays, cameras and filters.

use std::ops::Range;

use fastrand::Rng;
use glam::{DMat3, DMat4, DQuat, DVec2, DVec3, Vec3};
use raypick::{
    Camera, Displacement, Filter, Hit, Layers, Marks, Mesh, MeshBuilder, MeshId, Object, ObjectId, Part, Plane, Pose,
    Ray, Scene, Size, Sprite, Target, Topology, Viewport,
};

use super::dress::{self, SWAY};
use super::shapes::Triangles;
use super::views::{DEPTHS, Lens};

/// A count that an environment variable can raise for a long run.
pub fn effort(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap_or_else(|_| panic!("{variable} is no count")))
}

pub fn between(rng: &mut Rng, range: Range<f64>) -> f64 {
    range.start + (range.end - range.start) * rng.f64()
}

/// A point of the cube [-1, 1]³.
pub fn point(rng: &mut Rng) -> DVec3 {
    DVec3::from_array([(); 3].map(|()| between(rng, -1.0..1.0)))
}

pub fn rotation(rng: &mut Rng) -> DQuat {
    DQuat::from_axis_angle(point(rng).normalize(), between(rng, 0.0..std::f64::consts::TAU))
}

/// A linear map of about unit size. It may stretch, shear, mirror or flatten.
pub fn linear(rng: &mut Rng) -> DMat3 {
    let stretch = DVec3::ONE + point(rng) * 0.6;
    let shape = match rng.u32(0..8) {
        0 => return DMat3::IDENTITY,
        1 => DMat3::from_diagonal(stretch.with_x(-stretch.x)),
        2 => DMat3::from_diagonal(stretch.with_y(0.0)),
        3 => DMat3::from_cols(DVec3::X, DVec3::Y + point(rng) * 0.5, DVec3::Z + point(rng) * 0.5),
        4 | 5 => DMat3::from_diagonal(stretch),
        _ => DMat3::IDENTITY,
    };
    DMat3::from_quat(rotation(rng)) * shape
}

/// A lens of any convention, which shows about `half` to each side at the distance `focus`.
pub fn lens(rng: &mut Rng, half: f64, focus: f64) -> Lens {
    let perspective = rng.u32(0..3) > 0;
    let half = if perspective { half / focus } else { half };
    let shift = if rng.bool() { point(rng) * 0.4 * half } else { DVec3::ZERO };
    let near = focus * if perspective || rng.bool() { between(rng, 0.01..0.7) } else { -1.0 };
    let far = if perspective && rng.bool() { f64::INFINITY } else { focus * between(rng, 1.2..4.0) };
    let window = [shift.x - 1.3 * half, shift.x + 1.3 * half, shift.y - half, shift.y + half];
    Lens { perspective, window, near, far, depth: DEPTHS[rng.usize(0..3)], left_handed: rng.bool() }
}

/// A camera, with the logical pixels at which its viewport starts and ends.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub camera: Camera,
    pub min: DVec2,
    pub max: DVec2,
}

impl View {
    /// A cursor that is now and then a little outside the viewport.
    pub fn cursor(&self, rng: &mut Rng) -> DVec2 {
        self.min.midpoint(self.max) + (self.max - self.min) * 0.52 * point(rng).truncate()
    }
}

/// A scene with every kind of mesh that the scene itself can hold. Its objects lie within `size` of `centre`.
pub struct World {
    pub scene: Scene,
    pub objects: Vec<ObjectId>,
    pub centre: DVec3,
    pub size: f64,
    /// Whether it has masks, displacement and draw order, and its filters have predicates.
    pub is_dressed: bool,
    pub is_marked: bool,
    posed: Vec<ObjectId>,
}

impl World {
    /// Seeds take turns at being of unit size, tiny, huge, and far from the origin.
    pub fn new(seed: u64, objects: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let (unit, offset) = [(1.0, 0.0), (1e-4, 0.0), (1e5, 0.0), (1.0, 1e7)][seed as usize % 4];
        let size = unit * (objects as f64).cbrt() * 1.5;
        let centre = point(rng).signum() * offset;
        let mut world = Self {
            scene: Scene::new(),
            objects: Vec::new(),
            centre,
            size,
            is_dressed: false,
            is_marked: false,
            posed: Vec::new(),
        };

        // The unit lies in the vertices or in the transforms.
        let mesh_unit = if rng.bool() { unit } else { 1.0 };
        let (meshes, rigged) = world.add_meshes(rng, mesh_unit as f32);
        for tag in 0..objects {
            let mesh = meshes[if tag < meshes.len() { tag } else { rng.usize(..meshes.len()) }];
            let mut object = Object::new(mesh)
                .transform(DMat4::from_mat3(linear(rng) * (unit / mesh_unit)))
                .translation(world.point(rng))
                .tag(tag as u64)
                .layers(Layers::only([0, 0, 1, 63][rng.usize(0..4)]).unwrap())
                .visible(rng.u32(0..12) > 0)
                .cull_back_faces(rng.u32(0..6) == 0);
            if mesh == rigged && rng.u32(0..5) > 0 {
                object = object.pose(pose(rng, mesh_unit));
            }
            let id = world.scene.add_object(object).unwrap();
            world.objects.push(id);
            world.posed.extend((mesh == rigged).then_some(id));
        }
        world
    }

    /// The same, and as many objects again that are not simply drawn as their meshes stand.
    pub fn dressed(seed: u64, objects: usize) -> Self {
        let (mut world, rng) = (Self { is_dressed: true, ..Self::new(seed, objects) }, &mut Rng::with_seed(seed + 77));
        let unit = world.size / (objects as f64).cbrt() / 1.5;
        world.scene.set_displacer(*SWAY, dress::sway);
        let meshes =
            [Triangles::ball(5), Triangles::grid(4), Triangles::cube(), Triangles::ball(4)].into_iter().enumerate();
        let meshes = meshes.map(|(index, triangles)| {
            let builder =
                if index == 3 { rig(&triangles, 1.0).morph_normals(&triangles.positions) } else { triangles.builder() };
            let mesh = dress::with_attributes(builder, &triangles.positions, 1.0).build().unwrap();
            world.scene.add_mesh(dress::with_materials(&mesh, rng))
        });
        let meshes: Vec<MeshId> = meshes.collect();
        for tag in objects..2 * objects {
            let (kind, linear) = (rng.usize(0..4), linear(rng));
            let (transform, at) = (DMat4::from_mat3(linear * unit), world.point(rng));
            let mut object = Object::new(meshes[kind]).transform(transform).translation(at).tag(tag as u64);
            object = object.cull_back_faces(rng.u32(0..3) == 0).on_top(rng.u32(0..12) == 0);
            object = if rng.u32(0..4) == 0 { object.mask(dress::mask(rng)) } else { object };
            object = if kind == 3 { object.pose(pose(rng, 1.0)) } else { object };
            let is_displaced = rng.u32(0..3) == 0 && linear.determinant().abs() > 0.01;
            if is_displaced {
                let (bound, in_world) = (0.4 * unit as f32, rng.bool());
                let displacement =
                    if in_world { Displacement::world(*SWAY, bound) } else { Displacement::local(*SWAY, 0.4) };
                object = object.displacement(displacement.parameters([
                    if in_world { bound } else { 0.4 },
                    1.0,
                    rng.f32(),
                    0.0,
                ]));
            } else if kind == 1 {
                // A decal, which shows through its cut-outs.
                let decal = object.clone().mask(dress::mask(rng)).draw_order(rng.u32(1..4));
                world.objects.push(world.scene.add_object(decal).unwrap());
            }
            let id = world.scene.add_object(object).unwrap();
            world.objects.push(id);
            world.posed.extend((is_displaced || kind == 3).then_some(id));
        }
        for &id in world.objects[..objects].iter().step_by(7) {
            world.scene.set_on_top(id, rng.u32(0..3) == 0).unwrap();
            world.scene.set_draw_order(id, rng.u32(0..3)).unwrap();
        }
        world
    }

    /// A plain world, and as many objects again of points, lines and sprites with sizes.
    pub fn marked(seed: u64, objects: usize) -> Self {
        let (mut world, rng) =
            (Self { is_dressed: true, is_marked: true, ..Self::new(seed, objects) }, &mut Rng::with_seed(seed + 99));
        let unit = world.size / (objects as f64).cbrt() / 1.5;
        for tag in objects..2 * objects {
            let (is_line, count) = (tag % 3 == 0, [1, 5, 70][rng.usize(0..3)]);
            let (topology, count) =
                if is_line { (Topology::LineStrip, count.min(9)) } else { (Topology::Points, count) };
            let positions: Vec<Vec3> = (0..count + u32::from(is_line)).map(|_| point(rng).as_vec3() * 1.5).collect();
            let mut builder =
                Mesh::builder(topology, &positions).parts((count > 4 && rng.bool()).then(|| Part::new(1..3, 7)));
            let is_posed = rng.u32(0..5) == 0;
            if is_posed {
                builder = builder.morph_target(Vec::from_iter(positions.iter().map(|at| Vec3::X * at.y)));
            }
            let sprite = |rng: &mut Rng| {
                let [width, height, x, y, turn, u] = [(); 6].map(|()| rng.f32() * 2.0);
                Sprite::new(width, height).pivot([x - 0.5, y - 0.5]).rotation(3.0 * turn).rect([u, 0.1], [u + 1.0, 0.9])
            };
            let builder = match rng.u32(0..3) {
                0 => builder,
                1 if !is_line => builder.sprites((0..count).map(|_| sprite(rng))),
                _ => builder.sizes((0..count).map(|index| rng.f32() * if index == 3 { 4.0 } else { 1.0 })),
            };
            let size = if rng.bool() {
                Size::Pixels(2.0 + 7.0 * rng.f32())
            } else {
                Size::World(unit as f32 * (0.1 + 0.5 * rng.f32()))
            };
            let mut marks = if rng.bool() { Marks::round(size) } else { Marks::square(size) };
            marks = if !is_line && rng.u32(0..3) == 0 { marks.about_axis(point(rng).as_vec3()) } else { marks };

            let mut object = Object::new(world.scene.add_mesh(builder.build().unwrap())).marks(marks).tag(tag as u64);
            object = object.transform(DMat4::from_mat3(linear(rng) * unit)).translation(world.point(rng));
            object = object.layers(Layers::only(rng.u32(0..2)).unwrap()).on_top(seed % 2 == 1 && rng.u32(0..6) == 0);
            object = if !is_line && rng.u32(0..4) == 0 { object.mask(dress::mask(rng)) } else { object };
            object = if is_posed { object.pose(Pose::new().morph_weights([rng.f32()])) } else { object };
            let id = world.scene.add_object(object).unwrap();
            world.objects.push(id);
            world.posed.extend(is_posed.then_some(id));
        }
        world
    }

    /// Returns all the meshes, and the one that can be posed.
    fn add_meshes(&mut self, rng: &mut Rng, unit: f32) -> (Vec<MeshId>, MeshId) {
        let scaled = |triangles: Triangles| triangles.map(|position| position * unit);
        let mut cloud = |count: usize| (0..count).map(|_| point(rng).as_vec3() * unit).collect::<Vec<Vec3>>();
        let mut soup = cloud(36);
        (soup[3], soup[7]) = (soup[4], Vec3::NAN);
        let parts = [Part::new(0..2, 100), Part::new(6..11, 101), Part::new(2..5, 102)];
        let strip = [0, 1, 2, 3, 4, u16::MAX, 5, 6, 7, 8, u16::MAX, u16::MAX, 9, 10, 11, 0];
        let builders = [
            scaled(Triangles::ball(7)).builder(),
            scaled(Triangles::cube()).builder().parts(parts.clone()),
            scaled(Triangles::cube().unwelded()).builder(),
            scaled(Triangles::grid(6)).builder().parts((0..12).map(|i| Part::new(6 * i..6 * i + 6, i.into()))),
            Mesh::builder(Topology::Triangles, soup),
            Mesh::builder(Topology::TriangleStrip, cloud(12)).indices(strip),
            Mesh::builder(Topology::TriangleStrip, cloud(7)),
            Mesh::builder(Topology::Lines, cloud(6)),
            Mesh::builder(Topology::LineStrip, cloud(12)).indices(strip).parts(parts.clone()),
            Mesh::builder(Topology::Points, cloud(20)).parts(parts),
        ];
        let meshes = builders.map(|builder| builder.build().unwrap()).into_iter().chain(Mesh::sphere(0.8 * unit));
        let mut ids: Vec<MeshId> = meshes.map(|mesh| self.scene.add_mesh(mesh)).collect();
        for parted in [ids[3], ids[9]] {
            self.scene.set_part_visible(parted, rng.u32(0..3), false).unwrap();
        }
        let rigged = self.scene.add_mesh(rig(&scaled(Triangles::ball(4)), unit).build().unwrap());
        ids.push(rigged);
        (ids, rigged)
    }

    /// How far a picker's hit may lie from this one of the reference's. Pickers pose in f32, and do all else in f64.
    pub fn tolerance(&self, hit: Option<Hit>) -> f64 {
        let Some(hit) = hit else { return 0.0 };
        let posing = if self.posed.contains(&hit.target.object()) { 1e-4 * self.size } else { 0.0 };
        posing + 1e-9 * (self.size + hit.distance.abs()) + 1e-13 * self.centre.length()
    }

    pub fn point(&self, rng: &mut Rng) -> DVec3 {
        self.centre + point(rng) * self.size
    }

    /// A ray from among the objects or from afar, towards one of them. Some run along an axis, and some end.
    pub fn ray(&self, rng: &mut Rng) -> Ray {
        let object = self.scene.object(self.objects[rng.usize(..self.objects.len())]).unwrap();
        let aim = DMat4::from_cols_array(&object.transform()).w_axis.truncate() + point(rng) * self.size * 0.15;
        let away = match rng.u32(0..8) {
            0 => DVec3::AXES[rng.usize(0..3)] * if rng.bool() { 2.0 } else { -2.0 },
            1 => point(rng) * 1e4,
            _ => point(rng) * 2.0,
        };
        let origin = aim + away * self.size;
        if rng.u32(0..5) == 0 { Ray::between(origin, aim) } else { Ray::new(origin, -away) }.unwrap()
    }

    /// A camera of any convention that looks at the objects, from outside or from among them.
    pub fn view(&self, rng: &mut Rng) -> View {
        let focus = self.size * between(rng, 0.8..4.0);
        let lens = lens(rng, self.size, focus);
        let back = DVec3::Z * if lens.left_handed { -focus } else { focus };
        let view = DMat4::from_translation(-back) * DMat4::from_quat(rotation(rng));
        let view = view * DMat4::from_translation(-self.centre);

        let (offset, size) = (DVec2::new(rng.u8(..).into(), rng.u8(..).into()), DVec2::new(130.0, 100.0));
        let scale = [1.0, 1.0, 1.5, 2.0][rng.usize(0..4)];
        let viewport = Viewport::new(size.x, size.y).offset(offset.x, offset.y).scale_factor(scale);
        let camera = Camera::new(view, lens.matrix(), lens.depth, viewport).unwrap();
        View { camera, min: offset / scale, max: (offset + size) / scale }
    }

    /// Often the default filter, and otherwise any mix of what a filter can do.
    pub fn filter(&self, rng: &mut Rng) -> Filter {
        let mut filter = Filter::new();
        if rng.u32(0..3) == 0 {
            return filter;
        }
        filter = filter.cull_back_faces(rng.u32(0..3) == 0);
        if self.is_dressed {
            filter = filter.masks(rng.u32(0..4) > 0);
            let (centre, hole) = (self.point(rng), self.size * 0.7);
            let test = move |hit: &Hit| centre.distance(hit.position.into()) > hole && hit.primitive.index() % 5 != 4;
            filter = if rng.u32(0..3) == 0 { filter.accept(test) } else { filter };
        }
        if rng.u32(0..4) == 0 {
            filter = filter.layers(Layers::from_bits(rng.u64(..) | 1 << 63));
        }
        if rng.u32(0..4) == 0 {
            filter = filter.distance(self.size * between(rng, 0.0..1.0)..self.size * between(rng, 1.5..4.0));
        }
        if rng.u32(0..3) == 0 {
            let targets = self.objects.iter().map(|&object| Target::from(object));
            let chosen =
                |target: Target| [target, target.with_part(0), target.with_part(1)].get(rng.usize(0..6)).copied();
            filter = filter.ignore(targets.filter_map(chosen));
        }
        for _ in 0..[0, 0, 1, 2, 7][rng.usize(0..5)] {
            let inside = self.point(rng);
            let plane = Plane::through(inside, self.centre - inside + point(rng) * self.size * 0.3).unwrap();
            filter = filter.section_on(plane, if rng.u32(0..4) == 0 { Layers::DEFAULT } else { Layers::ALL });
        }
        filter
    }
}

/// Gives a mesh of this unit three joints along Z, and two morph targets.
pub fn rig(triangles: &Triangles, unit: f32) -> MeshBuilder {
    let positions = &triangles.positions;
    let weigh = |position: &Vec3| [-1.0, 0.0, 1.0, 9.0].map(|z: f32| (1.2 - (position.z / unit - z).abs()).max(0.0));
    let weights: Vec<[f32; 4]> = positions.iter().map(weigh).collect();
    triangles
        .builder()
        .skin(&vec![[0, 1, 2, 0]; positions.len()], &weights)
        .morph_target(positions.iter().map(|position| Vec3::X * position.y).collect::<Vec<Vec3>>())
        .morph_target(positions.iter().map(|position| *position * 0.5).collect::<Vec<Vec3>>())
}

/// A pose for a mesh from [`rig`].
pub fn pose(rng: &mut Rng, unit: f64) -> Pose {
    let mut joint =
        || DMat4::from_rotation_translation(DQuat::from_scaled_axis(point(rng) * 0.5), point(rng) * unit * 0.5);
    let joints = [joint(), joint(), joint()];
    Pose::new()
        .joints(joints.into_iter().take(if rng.u32(0..5) == 0 { 0 } else { 3 }))
        .morph_weights([rng.f32(), -rng.f32()])
}
