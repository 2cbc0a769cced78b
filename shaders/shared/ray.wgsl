// A ray against boxes, triangles and spheres. Every test has three answers: surely not, surely, and perhaps.
// The bounds hold whether or not the compiler fuses or reorders the arithmetic.

// The least distance at which the ray may meet a box, or `HUGE`.
fn ray_enters(lens: Lens, box: Box) -> f32 {
    // Seen along the ray, a box is a hexagon. These are the three axes that could separate it from the origin.
    let x = lens.x.plane.xyz;
    let y = lens.y.plane.xyz;
    let half = half_of(box);
    let across = abs(cross(x, y));
    let apart = abs(y * value_at(lens.x, centre_of(box)) - x * value_at(lens.y, centre_of(box)));
    let error = 2.0 * (abs(y) * error_in(lens.x, box) + abs(x) * error_in(lens.y, box)) + TINY;
    let aside = any(apart > across.zxy * half.yzx + across.yzx * half.zxy + error);
    let depth = span_over(lens.z, box);
    let missed = is_empty(box) || aside || depth.y < lens.near || span_over(lens.far, box).y < 0.0;
    return select(select(-HUGE, min(depth.x, 0.5 * HUGE), depth.x > -HUGE), HUGE, missed);
}

struct Meeting {
    possible: bool,
    // The exact test will find a hit too, so this one may hide others.
    sure: bool,
    // Bounds on the distance.
    span: vec2f,
}

// 1 if the instance keeps the winding, -1 if it mirrors, 0 if it is too flat to tell.
fn handedness(instance: Instance) -> f32 {
    let x = instance.x_axis / max(dot(abs(instance.x_axis), vec3(1.0)), TINY);
    let y = instance.y_axis / max(dot(abs(instance.y_axis), vec3(1.0)), TINY);
    let z = instance.z_axis / max(dot(abs(instance.z_axis), vec3(1.0)), TINY);
    let determinant = dot(x, cross(y, z));
    return select(0.0, sign(determinant), abs(determinant) > 1e-4);
}

fn largest(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn smallest(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

// The edge functions of Woop, Benthin and Wald (2013), with their rounding bound.
fn meet_triangle(lens: Lens, triangle: Primitive, culls: bool, instance: Instance) -> Meeting {
    let box = box_of(triangle);
    let corners = mat3x3(triangle.a, triangle.b, triangle.c);
    var x = lens.x.plane.xyz * corners + lens.x.plane.w;
    var y = lens.y.plane.xyz * corners + lens.y.plane.w;
    var error = max(error_in(lens.x, box), error_in(lens.y, box));
    if max(smallest(x), smallest(y)) > error || min(largest(x), largest(y)) < -error { return Meeting(); }

    // At unit size no product below overflows or vanishes, whatever the scene's scale.
    let scale = 1.0 / (largest(abs(x) + abs(y)) + error);
    x *= scale;
    y *= scale;
    let bound = 2.5 * error * scale + ROUNDING;
    let edges = cross(x, y);
    if smallest(edges) < -bound && largest(edges) > bound { return Meeting(); }

    let z = lens.z.plane.xyz * corners + lens.z.plane.w;
    var span = vec2(smallest(z), largest(z));
    var sure = smallest(edges) > bound || largest(edges) < -bound;
    let area = edges.x + edges.y + edges.z;
    if abs(area) > 8.0 * bound {
        let distance = span.x + dot(edges, z - span.x) / area;
        let doubt = (span.y - span.x) * 4.0 * bound / abs(area);
        span = clamp(distance + vec2(-doubt, doubt), span.xx, span.yy);
    }
    if culls {
        let facing = -area * handedness(instance);
        if facing < -3.0 * bound { return Meeting(); }
        sure = sure && facing > 3.0 * bound;
    }
    return Meeting(true, sure, span + vec2(-2.0, 2.0) * error_in(lens.z, box));
}

// Seen along the ray, a sphere is an ellipse. A tangent may rule the origin out, and an inner circle may rule it in.
fn meet_sphere(lens: Lens, sphere: Primitive) -> Meeting {
    let box = box_of(sphere);
    var error = 2.0 * (error_in(lens.x, box) + error_in(lens.y, box));
    var x = vec4(lens.x.plane.xyz * sphere.b.x, lens.x.plane.w);
    var y = vec4(lens.y.plane.xyz * sphere.b.x, lens.y.plane.w);
    let scale = 1.0 / (dot(abs(x) + abs(y), vec4(1.0)) + error);
    x *= scale;
    y *= scale;
    error = error * scale + ROUNDING;

    let centre = length(vec2(x.w, y.w));
    if centre > 2.0 * error && centre > length(x.w * x.xyz + y.w * y.xyz) / centre + 2.0 * error { return Meeting(); }
    let inner = length(cross(x.xyz, y.xyz)) / (sqrt(dot(x.xyz, x.xyz) + dot(y.xyz, y.xyz)) + error);
    return Meeting(true, centre + 2.0 * error < inner, span_over(lens.z, box));
}

// Whether the sorted list of (slot, instance + 1, part + 1) holds this one. 0 stands for all.
fn is_ignored(probe: Probe, wanted: vec3u) -> bool {
    var low = 0u;
    var high = probe.ignored_count;
    while low < high {
        let middle = (low + high) / 2u;
        let at = probe.ignored + 3u * middle;
        let entry = vec3(frame[at], frame[at + 1u], frame[at + 2u]);
        let same = entry == wanted;
        if all(same) { return true; }
        let less = entry < wanted;
        if less.x || (same.x && (less.y || (same.y && less.z))) { low = middle + 1u; } else { high = middle; }
    }
    return false;
}

// The one accept step before any collector.
fn accepts(probe: Probe, instance: Instance, piece: Piece, position: u32) -> bool {
    var part = NONE;
    if piece.parts != NONE { part = boxes[piece.parts + position]; }
    if part != NONE && ((tables[piece.hidden + part / 32u] >> (part % 32u)) & 1u) != 0u { return false; }
    let forms = select(0u, 4u, probe.ignored_count > 0u);
    for (var form = 0u; form < forms; form++) {
        let named = vec3(instance.slot, (instance.index + 1u) * (form & 1u), (part + 1u) * (form >> 1u));
        if is_ignored(probe, named) { return false; }
    }
    return true;
}

// The whole test of one primitive: the geometry, and then all that the filter asks.
fn meet(probe: Probe, lens: Lens, instance: Instance, piece: Piece, position: u32, primitive: Primitive) -> Meeting {
    var meeting = Meeting();
    if piece.kind == TRIANGLE {
        let culls = (probe.flags & CULL_BACK_FACES) != 0u || (instance.flags & ONE_SIDED) != 0u;
        meeting = meet_triangle(lens, primitive, culls, instance);
    } else if piece.kind == SPHERE {
        meeting = meet_sphere(lens, primitive);
    }
    if !meeting.possible { return meeting; }

    // A ray's far plane is its direction, reversed, at the distance `w`.
    let cut = span_of_sections(probe, instance, box_of(primitive));
    let out_of_range = meeting.span.y < probe.near || meeting.span.x > probe.far.w;
    if out_of_range || cut.y < 0.0 || !accepts(probe, instance, piece, position) { return Meeting(); }
    if !is_finite(bitcast<vec3u>(meeting.span.xyy)) { return Meeting(true, false, vec2(-HUGE, HUGE)); }
    meeting.sure = meeting.sure && cut.x > 0.0 && meeting.span.x > probe.near && meeting.span.y < probe.far.w;
    return meeting;
}
