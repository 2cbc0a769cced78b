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
    let missed = is_empty(box) || aside || depth.y < lens.range.x || depth.x > lens.range.y;
    return select(select(-HUGE, min(depth.x, 0.5 * HUGE), depth.x > -HUGE), HUGE, missed);
}

struct Meeting {
    possible: bool,
    // The exact test will find a hit too, so this one may hide others.
    sure: bool,
    // Bounds on the distance.
    span: vec2f,
}

struct Culling {
    culls: bool,
    // 1 if the instance keeps the winding, -1 if it mirrors, 0 if it is too flat to tell.
    handedness: f32,
}

fn culling_of(probe: Probe, instance: Instance) -> Culling {
    let x = instance.x_axis / max(dot(abs(instance.x_axis), vec3(1.0)), TINY);
    let y = instance.y_axis / max(dot(abs(instance.y_axis), vec3(1.0)), TINY);
    let z = instance.z_axis / max(dot(abs(instance.z_axis), vec3(1.0)), TINY);
    let determinant = dot(x, cross(y, z));
    let culls = (probe.flags & CULL_BACK_FACES) != 0u || (instance.flags & ONE_SIDED) != 0u;
    return Culling(culls, select(0.0, sign(determinant), abs(determinant) > 1e-4));
}

fn largest(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn smallest(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

// The edge functions of Woop, Benthin and Wald (2013), with their rounding bound.
fn meet_triangle(lens: Lens, triangle: Primitive, culling: Culling) -> Meeting {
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
    if culling.culls {
        let facing = -area * culling.handedness;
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

// Holds a meeting against the ray's range.
fn in_range(lens: Lens, meeting: Meeting) -> Meeting {
    let span = meeting.span;
    if !is_finite(bitcast<vec3u>(span.xyy)) { return Meeting(meeting.possible, false, vec2(-HUGE, HUGE)); }
    let possible = meeting.possible && span.y >= lens.range.x && span.x <= lens.range.y;
    return Meeting(possible, meeting.sure && span.x > lens.sure_range.x && span.y < lens.sure_range.y, span);
}
