//! The garden's geometry.

use std::f32::consts::{FRAC_PI_2, TAU};
use std::fmt::Write;

use glam::{Quat, Vec2, Vec3};
use raypick::import::Model;

use crate::Result;

/// Where the block, the clay and the scan stand.
pub const PLACES: [Vec3; 3] = [Vec3::new(0.0, 0.0, -0.5), Vec3::new(3.4, 0.0, 1.6), Vec3::new(-3.6, 0.0, 1.6)];

/// No vertex of a fern lies farther from its root.
pub const FERN_RADIUS: f32 = 1.2;

/// The solid things: a floor, a block of 2 by 1.5 by 2, and a dome of clay.
pub fn solids() -> Result<Model> {
    let mut obj = String::new();
    write_box(&mut obj, "Floor", Vec3::new(-6.5, -0.3, -4.5), Vec3::new(6.5, 0.0, 4.5))?;
    write_box(&mut obj, "Block", PLACES[0] - Vec3::new(1.0, 0.0, 1.0), PLACES[0] + Vec3::new(1.0, 1.5, 1.0))?;
    writeln!(obj, "o Clay")?;
    let (columns, rows) = (97, 25);
    for place in grid_places(columns, rows) {
        let [x, y, z] = (PLACES[1] + 1.4 * turned(place.x, Vec2::from_angle(FRAC_PI_2 * place.y))).to_array();
        writeln!(obj, "v {x} {y} {z}")?;
    }
    for triangle in grid_triangles(columns, rows) {
        let [a, b, c] = triangle.map(|corner| i64::from(corner) - i64::from(columns * rows));
        writeln!(obj, "f {a} {b} {c}")?;
    }
    Ok(Model::from_bytes("garden.obj", obj.as_bytes())?)
}

/// Seven arching fronds: each vertex with its place on the frond, and the triangles.
pub fn fern() -> (Vec<(Vec3, Vec2)>, Vec<u32>) {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for frond in 0..7u8 {
        let (turn, rise) = (f32::from(frond) / 7.0, if frond % 2 == 0 { 1.0 } else { 1.5 });
        indices.extend(grid_triangles(2, 7).flatten().map(|corner| vertices.len() as u32 + corner));
        vertices.extend(grid_places(2, 7).map(|place| {
            let stem = Vec2::new((1.6 - 0.6 * rise) * place.y, rise * place.y * (1.0 - 0.55 * place.y));
            (turned(turn, stem) + turned(turn + 0.25, Vec2::X) * 0.5 * (place.x - 0.5), place)
        }));
    }
    (vertices, indices)
}

/// A vase, as a scanner leaves it.
pub fn scan() -> Vec<Vec3> {
    let golden_turn = (3.0 - 5f32.sqrt()) / 2.0;
    let point = |index: u16| {
        let up = f32::from(index) / 2500.0;
        turned(f32::from(index) * golden_turn, Vec2::new(0.75 + 0.35 * (6.0 * up).sin(), 0.05 + 2.3 * up))
    };
    (0..2500).map(point).collect()
}

/// A point of a profile, after some turns about the Y axis.
fn turned(turns: f32, profile: Vec2) -> Vec3 {
    Quat::from_rotation_y(TAU * turns.fract()) * profile.extend(0.0)
}

/// From 0 to 1 each way, row by row.
fn grid_places(columns: u32, rows: u32) -> impl Iterator<Item = Vec2> {
    let last = Vec2::new(columns as f32, rows as f32) - 1.0;
    (0..columns * rows).map(move |index| Vec2::new((index % columns) as f32, (index / columns) as f32) / last)
}

fn grid_triangles(columns: u32, rows: u32) -> impl Iterator<Item = [u32; 3]> {
    let cells = (0..columns * (rows - 1)).filter(move |corner| corner % columns != columns - 1);
    cells.flat_map(move |at| [[at, at + 1, at + columns + 1], [at, at + columns + 1, at + columns]])
}

fn write_box(obj: &mut String, name: &str, low: Vec3, high: Vec3) -> std::fmt::Result {
    writeln!(obj, "o {name}")?;
    for corner in 0..8 {
        let [x, y, z] = [0, 1, 2].map(|axis| [low, high][corner >> axis & 1][axis]);
        writeln!(obj, "v {x} {y} {z}")?;
    }
    for face in [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]] {
        let [a, b, c, d] = face.map(|corner| corner - 8);
        writeln!(obj, "f {a} {b} {c} {d}")?;
    }
    Ok(())
}
