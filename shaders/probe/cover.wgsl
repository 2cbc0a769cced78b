// Reads the depth buffer that the CPU drew for a cone. `src/rules/cover.rs` explains it.

#include probe/lens

// The depth beyond which all is hidden in a rectangle of the screen, as far as that lies within the cone's radius.
fn covered_depth(probe: Probe, centre: vec2f, half: vec2f) -> f32 {
    // The cells' margin takes up the roundings of the radius. `ROUNDING` takes up those of a rectangle much larger.
    let padded = half + ROUNDING * (abs(centre) + half + probe.radius);
    let ends = (vec4(centre - padded, centre + padded) / probe.radius + 1.0) * f32(probe.cover_side / 2u);
    var cells = vec4u(clamp(ends, vec4(0.0), vec4(f32(probe.cover_side - 1u))));
    let span = max(cells.z - cells.x, cells.w - cells.y);
    // On this level it spans at most three cells a side.
    let shift = select(firstLeadingBit(span - 1u), 0u, span <= 2u);
    cells >>= vec4(shift);
    let side = probe.cover_side >> shift;
    let columns = probe.cover + (side * side - 1u) / 3u + vec3(cells.x, min(cells.x + 1u, cells.z), cells.z);
    let rows = vec3(cells.y, min(cells.y + 1u, cells.w), cells.w) * side;
    return largest(max(three_depths(columns + rows.x), max(three_depths(columns + rows.y), three_depths(columns + rows.z))));
}

fn three_depths(at: vec3u) -> vec3f {
    return bitcast<vec3f>(vec3(upload[at.x], upload[at.y], upload[at.z]));
}

// A bound on the least depth of what a box holds within the cone's radius, as `Culler::narrow_to` finds it, for the one
// axis that the cone runs along most. Any two multiples give a true bound, so their own rounding does not matter.
fn least_depth_within(probe: Probe, lens: Lens, box: Aabb) -> f32 {
    let sizes = vec2(largest(abs(lens.clip_x.plane.xyz)), largest(abs(lens.clip_y.plane.xyz)));
    let error = lens.clip_x.error + lens.clip_y.error + lens.clip_w.error + lens.depth.error;
    var least = -ENDLESS;
    // Within these limits no product below overflows.
    if all(sizes > vec2(1e-12)) && max(largest(error.xyz), error.w) < 1e1 && fits(box, 1e8) && probe.radius < 1e3 {
        let x = lens.clip_x.plane.xyz / sizes.x;
        let y = lens.clip_y.plane.xyz / sizes.y;
        let ahead = cross(x, y);
        let axis = select(select(2, 1, abs(ahead.y) > abs(ahead.z)), 0, abs(ahead.x) > max(abs(ahead.y), abs(ahead.z)));
        let along = select(1.0, ahead[axis], abs(ahead[axis]) > 0.01);
        let multiples = vec2(cross(y, lens.depth.plane.xyz)[axis], cross(lens.depth.plane.xyz, x)[axis]) / (along * sizes);
        let weights = vec4(1.0, clamp(multiples, vec2(-1e9), vec2(1e9)), 0.0);
        let all_weights = vec4(weights.xyz, -1.001 * probe.radius * (abs(weights.y) + abs(weights.z)));
        let planes = mat4x4(lens.depth.plane, lens.clip_x.plane, lens.clip_y.plane, lens.clip_w.plane);
        let errors = mat4x4(lens.depth.error, lens.clip_x.error, lens.clip_y.error, lens.clip_w.error);
        // Twice the errors takes up the four roundings of the sum.
        least = span_over(Row(planes * all_weights, errors * (2.0 * abs(all_weights))), box).x;
    }
    return least;
}
