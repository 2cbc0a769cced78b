// Reads the depth buffer that the CPU drew for a cone. `src/rules/cover.rs` explains it.

#include probe/lens

// The depth beyond which all is hidden in a rectangle of the screen, as far as that lies within the cone's radius.
fn covered_depth(probe: Probe, centre: vec2f, half: vec2f) -> f32 {
    // The cells' margin takes up the roundings of the radius. `ROUNDING` takes up those of a rectangle much larger.
    let padded = half + ROUNDING * (abs(centre) + half + probe.radius);
    let ends = (vec4(centre - padded, centre + padded) / probe.radius + 1.0) * f32(COVER_SIDE / 2u);
    var cells = vec4u(clamp(ends, vec4(0.0), vec4(f32(COVER_SIDE - 1u))));
    let span = max(cells.z - cells.x, cells.w - cells.y);
    let shift = select(firstLeadingBit(span - 1u) + 1u, 0u, span <= 1u);
    cells >>= vec4(shift);
    let side = COVER_SIDE >> shift;
    let at = probe.cover + (side * side - 1u) / 3u + cells.yyww * side + cells.xzxz;
    let depths = bitcast<vec4f>(vec4(upload[at.x], upload[at.y], upload[at.z], upload[at.w]));
    return max(largest(depths.xyz), depths.w);
}
