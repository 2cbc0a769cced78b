//! Reads the values of flags. Each error is the end of clap's "invalid value" message.

use std::path::PathBuf;

use glam::{DVec2, DVec3};
use raypick::{Closest, Overlap, Plane, Ray};

type Parsed<T> = Result<T, String>;

pub fn number(text: &str) -> Parsed<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a finite number"))
}

pub fn positive(text: &str) -> Parsed<f64> {
    Some(number(text)?).filter(|&number| number > 0.0).ok_or_else(|| "it must be more than 0".into())
}

pub fn not_negative(text: &str) -> Parsed<f64> {
    Some(number(text)?).filter(|&number| number >= 0.0).ok_or_else(|| "it must be 0 or more".into())
}

pub fn mark_size(text: &str) -> Parsed<f64> {
    Some(not_negative(text)?).filter(|&pixels| pixels <= 1e9).ok_or_else(|| "it must be 1e9 or less".into())
}

pub fn field_of_view(text: &str) -> Parsed<f64> {
    Some(positive(text)?).filter(|&degrees| degrees < 180.0).ok_or_else(|| "it must be less than 180".into())
}

pub fn numbers<const N: usize>(text: &str) -> Parsed<[f64; N]> {
    let count = text.split(',').count();
    if count != N {
        return Err(format!("it needs {N} numbers with commas between them, and has {count}"));
    }
    list(text).map(|numbers| std::array::from_fn(|index| numbers[index]))
}

fn list(text: &str) -> Parsed<Vec<f64>> {
    text.split(',').map(number).collect()
}

pub fn vector(text: &str) -> Parsed<DVec3> {
    numbers(text).map(DVec3::from_array)
}

pub fn point(text: &str) -> Parsed<DVec3> {
    Closest::new(vector(text)?).map(|query| query.point().into()).map_err(|error| error.to_string())
}

pub fn sphere(text: &str) -> Parsed<Overlap> {
    let [x, y, z, radius] = numbers(text)?;
    Overlap::sphere([x, y, z], radius).map_err(|error| error.to_string())
}

pub fn aabb(text: &str) -> Parsed<Overlap> {
    let [x0, y0, z0, x1, y1, z1] = numbers(text)?;
    Overlap::aabb([x0, y0, z0], [x1, y1, z1]).map_err(|error| error.to_string())
}

pub fn direction(text: &str) -> Parsed<DVec3> {
    vector(text)?.try_normalize().ok_or_else(|| "it has no direction".into())
}

pub fn ray(text: &str) -> Parsed<Ray> {
    let [ox, oy, oz, dx, dy, dz] = numbers(text)?;
    Ray::new([ox, oy, oz], [dx, dy, dz]).map_err(|error| error.to_string())
}

pub fn plane(text: &str) -> Parsed<Plane> {
    Plane::new(numbers::<4>(text)?).map_err(|_| "its normal A,B,C is zero".into())
}

pub fn polygon(text: &str) -> Parsed<Box<[DVec2]>> {
    match list(text)?.as_chunks() {
        (corners @ [_, _, _, ..], []) => Ok(corners.iter().copied().map(DVec2::from_array).collect()),
        _ => Err("it needs an X and a Y for each of three or more corners".into()),
    }
}

pub fn size(text: &str) -> Parsed<[u32; 2]> {
    let side = |text: &str| text.trim().parse().ok().filter(|&pixels| pixels > 0);
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| "it needs a width and a height of 1 or more, such as 1280x720".into())
}

/// Refuses other extensions, so that `--image model.glb` does not write over the model.
pub fn png_path(text: &str) -> Parsed<PathBuf> {
    let path = PathBuf::from(text);
    let is_png = path.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("png"));
    if is_png { Ok(path) } else { Err("the picture is a PNG file, so end its name in .png".into()) }
}
