// The floats that shaders may use.
//
// WGSL lets a compiler assume that no value is NaN or infinite, and Metal's does. So neither is ever made or tested for:
// - Bits from outside are tested before they become floats, and a word that was not written never becomes one.
// - Arithmetic runs only on inputs that are known to be too small to overflow. Larger ones get the answer "perhaps".
//
// WGSL also lets it fuse, reorder and round in either direction, and flush denormals. So the bounds count a whole ulp,
// `EPSILON` of the sum of the absolute terms, for each operation on the longest path from an input to a result.

// Stands for "none" or "everything". It is compared, and never computed with.
const HUGE = 3.4e38;
// More than all that flushing denormals can lose in a sum: each loses at most 1.2e-38.
const TINY = 1e-35;

// The longest path is from a position to the span of a plane over a box, in `probe/lens.wgsl`:
//   4  to subtract the probe's origin from the instance's (`space_of`)
//   3  in the plane's normal, where a batch's thread makes it from a rounded direction
//   4  to move the plane into the instance's space
//   1  to scale it
//   3  to add it to the rest of a dot product, in any order
//   1  to add the spread
// A volume's normal costs 1/2 and is not scaled, but it spends 5/2 in `beside`. One more than these 16 covers products
// of errors, and the rounding of the bound itself.
const ROUNDING = 17.0 * EPSILON;

fn is_finite(bits: vec3u) -> bool {
    return all((bits & vec3(0x7f800000u)) != vec3(0x7f800000u));
}

// Bits that sort as the float does, also below zero.
fn ordered(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return bits ^ select(0x80000000u, 0xffffffffu, bits >= 0x80000000u);
}

fn largest(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn smallest(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

fn absolute(matrix: mat3x3f) -> mat3x3f {
    return mat3x3(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
}

fn largest_entry(matrix: mat3x3f) -> f32 {
    return largest(max(abs(matrix[0]), max(abs(matrix[1]), abs(matrix[2]))));
}
