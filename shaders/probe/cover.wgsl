// Reads the depth buffer that the CPU drew for a cone. `src/rules/cover.rs` explains it.

#include probe/lens

// The row that is 1 everywhere.
const ONE = Row(vec4(0.0, 0.0, 0.0, 1.0), vec4(0.0, 0.0, 0.0, ROUNDING));

struct Shade {
    // Whether some of a box may lie behind the cover, and whether all of it surely does.
    is_shaded: bool,
    is_hidden: bool,
}

// `rectangle` is the centre and the half sides of the box on the screen, and `depth` has bounds on its depth.
fn shade_of(probe: Probe, lens: Lens, box: Aabb, rectangle: vec4f, depth: vec2f) -> Shade {
    let half = rectangle.zw + ROUNDING * (abs(rectangle.xy) + rectangle.zw);
    let whole = clamp(vec4(rectangle.xy - half, rectangle.xy + half), vec4(-probe.radius), vec4(probe.radius));
    let slope = slope_of(probe, lens, box);
    // A slanted wall is deeper at one end than what it hides at the other, so each half is held against its own cells.
    let rise = abs(slope.xy) * (whole.zw - whole.xy);
    let is_cut = vec2(rise.x > rise.y, rise.x <= rise.y);
    let middle = 0.5 * (whole.xy + whole.zw);
    let first = vec4(whole.xy, select(whole.zw, middle, is_cut));
    let second = vec4(select(whole.xy, middle, is_cut), whole.zw);

    let covered = vec2(covered_depth(probe, first), covered_depth(probe, second));
    var least = vec2(depth.x);
    if slope.z > 0.0 {
        let bounds = vec2(least_depth_in(probe, lens, box, slope.xy, first), least_depth_in(probe, lens, box, slope.xy, second));
        least = max(least, bounds);
    }
    var is_hidden = all(least > covered);
    if !is_hidden && (probe.flags & WITH_WALLS) != 0u && slope.z > 0.0 { is_hidden = is_behind_walls(probe, lens, box, whole); }
    return Shade(depth.y > max(covered.x, covered.y), is_hidden);
}

// Three by three cells of one level. A cell's place is the sum of its column and its row.
struct Cells {
    columns: vec3u,
    rows: vec3u,
}

// The cells over all between two corners. Their margin takes up the roundings.
fn cells_over(probe: Probe, corners: vec4f) -> Cells {
    let ends = (corners / probe.radius + 1.0) * f32(probe.cover_side / 2u);
    var cells = vec4u(clamp(ends, vec4(0.0), vec4(f32(probe.cover_side - 1u))));
    let span = max(cells.z - cells.x, cells.w - cells.y);
    // On this level it spans at most three cells a side.
    let shift = select(firstLeadingBit(span - 1u), 0u, span <= 2u);
    cells >>= vec4(shift);
    let side = probe.cover_side >> shift;
    return Cells(
        (side * side - 1u) / 3u + vec3(cells.x, min(cells.x + 1u, cells.z), cells.z),
        vec3(cells.y, min(cells.y + 1u, cells.w), cells.w) * side,
    );
}

fn three_words(at: vec3u) -> vec3u {
    return vec3(upload[at.x], upload[at.y], upload[at.z]);
}

fn three_floats(at: vec3u) -> vec3f {
    return bitcast<vec3f>(three_words(at));
}

// The depth beyond which all is hidden between two corners.
fn covered_depth(probe: Probe, corners: vec4f) -> f32 {
    let cells = cells_over(probe, corners);
    let at = probe.cover + cells.columns;
    return largest(max(three_floats(at + cells.rows.x), max(three_floats(at + cells.rows.y), three_floats(at + cells.rows.z))));
}

// Whether walls cover all between two corners, and a box lies behind each. `src/rules/walls.rs` explains them.
fn is_behind_walls(probe: Probe, lens: Lens, box: Aabb, corners: vec4f) -> bool {
    let cells = cells_over(probe, corners);
    let count = (4u * probe.cover_side * probe.cover_side - 1u) / 3u;
    let at = probe.cover + count + cells.columns;
    let sets = three_words(at + cells.rows.x) | three_words(at + cells.rows.y) | three_words(at + cells.rows.z);
    // The walls that it is not yet known to lie behind.
    var left = sets.x | sets.y | sets.z;
    if left != 0u && left < NO_WALL {
        loop {
            let wall = probe.cover + 2u * count + 4u * firstTrailingBit(left);
            let weights = vec4(three_floats(wall + vec3(0u, 1u, 2u)), bitcast<f32>(upload[wall + 3u]));
            let is_behind = least_sum(lens, ONE, weights, box) > 0.0;
            if is_behind { left &= left - 1u; }
            if left == 0u || !is_behind { break; }
        }
    }
    return left == 0u;
}

// The multiples of the screen's rows which, added to the depth, leave it the same along the axis that the cone runs along
// most, as in `Culler::narrow_to`. Then 1, or 0 if products with them could overflow.
fn slope_of(probe: Probe, lens: Lens, box: Aabb) -> vec3f {
    let sizes = vec2(largest(abs(lens.clip_x.plane.xyz)), largest(abs(lens.clip_y.plane.xyz)));
    let error = lens.clip_x.error + lens.clip_y.error + lens.clip_w.error + lens.depth.error;
    var slope = vec3(0.0);
    if all(sizes > vec2(1e-12)) && max(largest(error.xyz), error.w) < 1e1 && fits(box, 1e8) && probe.radius < 1e3 {
        let x = lens.clip_x.plane.xyz / sizes.x;
        let y = lens.clip_y.plane.xyz / sizes.y;
        let ahead = cross(x, y);
        let axis = select(select(2, 1, abs(ahead.y) > abs(ahead.z)), 0, abs(ahead.x) > max(abs(ahead.y), abs(ahead.z)));
        let along = select(1.0, ahead[axis], abs(ahead[axis]) > 0.01);
        let multiples = vec2(cross(y, lens.depth.plane.xyz)[axis], cross(lens.depth.plane.xyz, x)[axis]) / (along * sizes);
        slope = vec3(clamp(multiples, vec2(-1e9), vec2(1e9)), 1.0);
    }
    return slope;
}

// A bound on the least depth of what a box holds between two corners. Any slope gives a true one.
fn least_depth_in(probe: Probe, lens: Lens, box: Aabb, slope: vec2f, corners: vec4f) -> f32 {
    // A thousandth of the radius takes up the roundings of these.
    let shifts = max(slope * corners.xy, slope * corners.zw) + 0.001 * probe.radius * abs(slope);
    return least_sum(lens, lens.clip_w, vec4(1.0, slope, -shifts.x - shifts.y), box);
}

// A bound on the least in a box of a weighted sum of the depth, the clip x and y, and one more row.
fn least_sum(lens: Lens, last: Row, weights: vec4f, box: Aabb) -> f32 {
    let planes = mat4x4(lens.depth.plane, lens.clip_x.plane, lens.clip_y.plane, last.plane);
    let errors = mat4x4(lens.depth.error, lens.clip_x.error, lens.clip_y.error, last.error);
    // Twice the errors takes up the four roundings of the sum, and those of the weights.
    return span_over(Row(planes * weights, errors * (2.0 * abs(weights))), box).x;
}
