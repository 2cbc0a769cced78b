//! The built-in scene: a monument on a round plaza, ringed by a town and a wood.

mod shapes;

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DMat4, DQuat, DVec3, Vec3, dvec3, vec3};

use super::model::{Model, ModelMesh, ModelObject};

const GROUND_RADIUS: f64 = 50.0;
const GLOBE_HEIGHT: f64 = 11.0;

impl Model {
    /// A generated scene of thousands of named objects that share a few meshes. It is the same on every call.
    ///
    /// Y is up. A globe fills the middle of its [`bounds`](Self::bounds), so a view that frames it has a hit at the
    /// centre from any side.
    pub fn demo() -> Self {
        let mut demo = Demo { model: Self::default(), kinds: Vec::new(), random: 2024 };
        let cube = demo.mesh(shapes::cube());
        let drum = demo.mesh(shapes::lathe(96, &[(0.0, -1.0), (1.0, -1.0), (1.0, 1.0), (0.0, 1.0)]));
        let torus = demo.mesh(shapes::tube(48, 16, 0.3, |angle| vec3(angle.cos(), 0.0, angle.sin())));
        let ball = demo.mesh(shapes::ball(32, |_| 1.0));
        demo.place("Ground", drum, dvec3(0.0, -0.5, 0.0), DQuat::IDENTITY, dvec3(GROUND_RADIUS, 0.5, GROUND_RADIUS));
        demo.monument(drum);
        demo.colonnade(torus, ball);
        demo.town(cube, torus, ball);
        demo.wood();
        demo.model
    }
}

struct Demo {
    model: Model,
    /// Each name in use, and how many objects have it.
    kinds: Vec<(&'static str, u32)>,
    random: u64,
}

impl Demo {
    fn monument(&mut self, drum: usize) {
        for (step, radius) in [11.0, 9.5, 8.0].into_iter().enumerate() {
            let centre = dvec3(0.0, 0.25 + 0.5 * step as f64, 0.0);
            self.place("Step", drum, centre, DQuat::IDENTITY, dvec3(radius, 0.25, radius));
        }
        let mut stem = vec![(0.0, 0.0)];
        stem.extend((0..=32).map(|ring| ring as f32 / 32.0).map(|t| (1.0 + 4.0 * (1.0 - t).powi(4), 4.5 * t)));
        stem.push((0.0, 4.5));
        let stem = self.mesh(shapes::lathe(64, &stem));
        self.place("Stem", stem, dvec3(0.0, 1.5, 0.0), DQuat::IDENTITY, DVec3::ONE);

        let ripples = |d: Vec3| 1.0 + 0.05 * (9.0 * d.x).sin() * (9.0 * d.y).sin() * (9.0 * d.z).sin();
        let globe = self.mesh(shapes::ball(256, ripples));
        self.place("Globe", globe, DVec3::Y * GLOBE_HEIGHT, DQuat::IDENTITY, DVec3::splat(5.5));
        let knot = self.mesh(shapes::tube(768, 32, 0.9, |angle| {
            let radius = 11.0 + 2.5 * (5.0 * angle).cos();
            vec3(radius * (2.0 * angle).cos(), 3.0 * (5.0 * angle).sin(), radius * (2.0 * angle).sin())
        }));
        self.place("Knot", knot, DVec3::Y * (GLOBE_HEIGHT - 1.0), DQuat::IDENTITY, DVec3::ONE);
    }

    fn colonnade(&mut self, torus: usize, ball: usize) {
        let profile = [(0.0, 0.0), (0.8, 0.0), (0.8, 0.4), (0.5, 0.6), (0.4, 4.4), (0.7, 4.7), (0.7, 5.0), (0.0, 5.0)];
        let column = self.mesh(shapes::lathe(24, &profile));
        for (index, (foot, facing)) in circle(17.0, 24).enumerate() {
            self.place("Column", column, foot, facing, DVec3::ONE);
            let (name, mesh, size) = if index % 2 == 0 { ("Torus", torus, 0.9) } else { ("Ball", ball, 1.15) };
            let upright = facing * DQuat::from_rotation_z(FRAC_PI_2);
            self.place(name, mesh, foot + DVec3::Y * 6.15, upright, DVec3::splat(size));
        }
    }

    /// Rings of towers that rise outwards, each a stack of boxes with an ornament.
    fn town(&mut self, cube: usize, torus: usize, ball: usize) {
        for ring in 0..7 {
            let radius = 22.0 + 3.0 * f64::from(ring);
            let lots = 8 * (radius / 3.6) as u32;
            let is_avenue = |lot: usize| (lot as u32).is_multiple_of(lots / 8);
            for (_, (foot, facing)) in circle(radius, lots).enumerate().filter(|&(lot, _)| !is_avenue(lot)) {
                let storeys = 1.0 + self.between(0.0, 1.0).powi(2) * f64::from(3 + ring);
                let (mut height, mut half_width) = (0.0, self.between(0.85, 1.1));
                for _ in 0..storeys as u32 {
                    let half = dvec3(half_width, self.between(0.35, 0.55), half_width);
                    let twist = DQuat::from_rotation_y(self.between(-0.15, 0.15));
                    self.place("Box", cube, foot + DVec3::Y * (height + half.y), facing * twist, half);
                    height += 2.0 * half.y;
                    half_width *= 0.92;
                }
                let (name, mesh, rise) =
                    if self.between(0.0, 1.0) < 0.5 { ("Torus", torus, 0.3) } else { ("Ball", ball, 1.0) };
                let size = 0.6 * half_width;
                self.place(name, mesh, foot + DVec3::Y * (height + rise * size), facing, DVec3::splat(size));
            }
        }
    }

    fn wood(&mut self) {
        let profile = [(0.0, 0.0), (0.1, 0.0), (0.1, 0.4), (0.6, 0.4), (0.25, 1.1), (0.45, 1.1), (0.0, 2.2)];
        let tree = self.mesh(shapes::lathe(12, &profile));
        for ring in 0..6 {
            for (foot, facing) in circle(43.0 + 1.15 * f64::from(ring), 200 + 7 * ring) {
                let astray = dvec3(self.between(-0.3, 0.3), 0.0, self.between(-0.3, 0.3));
                let size = DVec3::splat(self.between(0.6, 1.2));
                self.place("Tree", tree, foot + astray, facing, size);
            }
        }
    }

    fn mesh(&mut self, mesh: ModelMesh) -> usize {
        self.model.meshes.push(mesh);
        self.model.meshes.len() - 1
    }

    /// Adds an object. The first of a kind is "Box", the second "Box 2".
    fn place(&mut self, kind: &'static str, mesh: usize, position: DVec3, rotation: DQuat, scale: DVec3) {
        let name = match self.kinds.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, count)) => {
                *count += 1;
                format!("{kind} {count}")
            }
            None => {
                self.kinds.push((kind, 1));
                kind.to_owned()
            }
        };
        let world_from_local = DMat4::from_scale_rotation_translation(scale, rotation, position).to_cols_array();
        self.model.objects.push(ModelObject { name: name.into(), mesh, world_from_local });
    }

    /// The next number of a linear congruential generator, with Knuth's MMIX constants.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (high - low) * (self.random >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// Evenly spaced places on the ground, each with the turn that points +X outwards.
fn circle(radius: f64, count: u32) -> impl Iterator<Item = (DVec3, DQuat)> {
    (0..count).map(move |place| {
        let facing = DQuat::from_rotation_y(TAU * f64::from(place) / f64::from(count));
        (facing * DVec3::X * radius, facing)
    })
}
