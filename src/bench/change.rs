//! What happens to a scene between picks. `animate.wgsl` does the same to the host's buffers.

use fastrand::Rng;
use glam::Vec3;

use super::task::Task;
use super::workload::{Vertices, Workload};

const VERTICES_A_DAB: usize = 300;

pub struct Change {
    /// Counts the changes from 1, and seeds this one.
    pub step: u32,
    pub edit: Edit,
}

pub enum Edit {
    /// Objects by their index, with their new translations.
    Move(Vec<(u32, Vec3)>),
    /// A brush on the first mesh, and the vertices under it with their new positions.
    Dab { centre: Vec3, radius: f32, moves: Vec<(u32, Vec3)> },
    /// New positions for the first mesh.
    Deform(Vertices),
}

/// Makes each change from the state that the last one left.
pub struct Animator {
    step: u32,
    translations: Vec<Vec3>,
    rng: Rng,
}

impl Animator {
    pub fn new(workload: &Workload) -> Self {
        let translations = workload.objects.iter().map(|object| object.world_from_local.translation.into()).collect();
        Self { step: 0, translations, rng: Rng::with_seed(2) }
    }

    pub fn next(&mut self, workload: &Workload, task: Task) -> Change {
        self.step += 1;
        let (step, count) = (self.step, self.translations.len() as u32);
        let movers: Vec<u32> = match task {
            Task::MoveAll => (0..count).collect(),
            Task::MoveFew => (0..count / 100).map(|hundred| hundred * 100 + self.rng.u32(..100)).collect(),
            Task::Dab => return Change { step, edit: dab(&workload.meshes[0].positions, &mut self.rng) },
            _ => {
                let positions = workload.meshes[0].positions.iter().map(|&rest| rippled(rest.into(), step).into());
                return Change { step, edit: Edit::Deform(positions.collect()) };
            }
        };
        let moves = movers.into_iter().map(|object| {
            let translation = &mut self.translations[object as usize];
            *translation += shift(object, step) * workload.reach;
            (object, *translation)
        });
        Change { step, edit: Edit::Move(moves.collect()) }
    }
}

/// Raises the vertices that are nearest to a random one, by up to a fifth of the brush's radius.
fn dab(rest: &[[f32; 3]], rng: &mut Rng) -> Edit {
    let centre = Vec3::from(rest[rng.usize(..rest.len())]);
    let mut near: Vec<(f32, u32)> = rest.iter().map(|&at| centre.distance(at.into())).zip(0..).collect();
    let (near, &mut (radius, _), _) = near.select_nth_unstable_by(VERTICES_A_DAB, |a, b| a.0.total_cmp(&b.0));
    let raised =
        |&(gap, vertex): &(f32, u32)| (vertex, Vec3::from(rest[vertex as usize]) * (1.0 + (radius - gap) / 5.0));
    Edit::Dab { centre, radius, moves: near.iter().map(raised).collect() }
}

/// A travelling wave, without the sine that GPUs only approximate.
fn rippled(rest: Vec3, step: u32) -> Vec3 {
    let phase = rest.dot(Vec3::new(1.5, 2.0, 1.0)) + (step % 16) as f32 / 16.0;
    let wave = phase - phase.floor();
    rest * (0.98 + 0.16 * wave * (1.0 - wave))
}

/// From -1 to 1 on each axis.
fn shift(object: u32, step: u32) -> Vec3 {
    let along = |axis| (scramble(scramble(step).wrapping_add(object * 3 + axis)) >> 16) as f32 / 32768.0 - 1.0;
    Vec3::new(along(0), along(1), along(2))
}

fn scramble(bits: u32) -> u32 {
    (0..3).fold(bits, |bits, _| (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b1))
}
