// A point's place along a Hilbert curve, as three words that sort as one number.
//
// Space is cut into nested cubic shells, one for each exponent of a float, and each has a grid of its own. So the curve
// needs no bounds, and no outlier can coarsen it.

const GRID_BITS = 24u;

// From Skilling (2004): turns the finer bits of a cell, so that the curve in each octant joins that in the next.
fn turned(first: u32, other: u32, bit: u32) -> vec2u {
    let finer = bit - 1u;
    let exchanged = (first ^ other) & finer;
    return vec2(first, other) ^ select(vec2(exchanged), vec2(finer, 0u), (other & bit) != 0u);
}

fn hilbert_code(point: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(point);
    let exponents = (bits << vec3(1u)) >> vec3(24u);
    let shell = max(exponents.x, max(exponents.y, exponents.z));
    let steps = ((bits & vec3(0x7fffffu)) | vec3(0x800000u)) >> min(shell - exponents + 1u, vec3(GRID_BITS));
    var cell = select(0x800000u + steps, 0x7fffffu - steps, bits >= vec3(0x80000000u));

    var code = vec3(0u, 0u, shell);
    var parity = 0u;
    for (var bit = 1u << (GRID_BITS - 1u); bit > 0u; bit >>= 1u) {
        cell.x = turned(cell.x, cell.x, bit).x;
        cell = vec3(turned(cell.x, cell.y, bit), cell.z);
        cell = vec3(turned(cell.x, cell.z, bit), cell.y).xzy;
        // The octant is a Gray code.
        let octant = vec3u((cell & vec3(bit)) != vec3(0u));
        let digit = vec3(parity ^ octant.x) ^ vec3(0u, octant.y, octant.y ^ octant.z);
        parity = digit.z;
        code = (code << vec3(3u)) | vec3(code.yz >> vec2(29u), dot(digit, vec3(4u, 2u, 1u)));
    }
    return code;
}

fn precedes(a: vec3u, b: vec3u) -> bool {
    return select(select((a.z < b.z), (a.y < b.y), a.y != b.y), (a.x < b.x), a.x != b.x);
}
