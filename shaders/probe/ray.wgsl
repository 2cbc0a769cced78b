// A ray against boxes, triangles and spheres. Every test has three answers: surely not, surely, and perhaps.

#include probe/lens
#include shared/primitive

// The least distance at which the ray may meet a box, or `HUGE`.
fn ray_enters(lens: Lens, box: Aabb) -> f32 {
    if !fits(box, lens.limit) { return select(-ENDLESS, HUGE, is_empty(box)); }
    // Seen along the ray, a box is a hexagon. These are the three axes that could separate it from the origin.
    let x = lens.clip_x.plane.xyz;
    let y = lens.clip_y.plane.xyz;
    let half = half_of(box);
    let across = abs(cross(x, y));
    let apart = abs(y * value_at(lens.clip_x, centre_of(box)) - x * value_at(lens.clip_y, centre_of(box)));
    // Once for the errors of the two rows, and once for the 8 roundings here. `across` may have been flushed.
    let error = 2.0 * (abs(y) * error_in(lens.clip_x, box) + abs(x) * error_in(lens.clip_y, box));
    let aside = any(apart > across.zxy * half.yzx + across.yzx * half.zxy + error + TINY * max(largest(half), 1.0));
    let depth = span_over(lens.depth, box);
    return select(depth.x, HUGE, aside || depth.y < lens.range.x || depth.x > lens.range.y);
}

// What f32 can tell of where a ray meets a primitive.
struct Crossing {
    possible: bool,
    // The exact test will find a hit too, so this one may hide others.
    sure: bool,
    // Bounds on the distance.
    span: vec2f,
}

const PERHAPS = Crossing(true, false, vec2(-ENDLESS, ENDLESS));

// Holds a crossing against the ray's range. Its span is first widened by the error of the depth: once for the depths of
// the corners, and once for what was made of them, for the rounding of the range, and for the exact test's tolerance.
fn in_range(lens: Lens, box: Aabb, sure: bool, depths: vec2f) -> Crossing {
    let span = depths + vec2(-2.0, 2.0) * error_in(lens.depth, box);
    let possible = span.y >= lens.range.x && span.x <= lens.range.y;
    return Crossing(possible, sure && span.x > lens.sure_range.x && span.y < lens.sure_range.y, span);
}

struct BackFaces {
    are_culled: bool,
    // 1 if the instance keeps the winding, -1 if it mirrors, 0 if it is too flat to tell or the CPU must decide.
    handedness: f32,
}

fn unit_size(axis: vec3f) -> vec3f {
    return axis / clamp(largest(abs(axis)), TINY, ENDLESS);
}

fn back_faces_of(probe: Probe, instance: Instance) -> BackFaces {
    let volume = dot(unit_size(instance.x_axis), cross(unit_size(instance.y_axis), unit_size(instance.z_axis)));
    let are_culled = (probe.flags & CULL_BACK_FACES) != 0u || (instance.flags & ONE_SIDED) != 0u;
    // The exact rule calls a volume under 6e-6 flat, and six terms of 13 roundings each add 1e-5.
    return BackFaces(are_culled, select(0.0, sign(volume), abs(volume) > 1e-4 && (instance.flags & DOUBLE_SIDED) == 0u));
}

// The edge functions of Woop, Benthin and Wald (2013), with their rounding bound.
fn cross_triangle(lens: Lens, triangle: Primitive, back_faces: BackFaces) -> Crossing {
    let box = box_of(triangle);
    if !fits(box, lens.limit) { return PERHAPS; }
    let corners = mat3x3(triangle.a, triangle.b, triangle.c);
    var x = lens.clip_x.plane.xyz * corners + lens.clip_x.plane.w;
    var y = lens.clip_y.plane.xyz * corners + lens.clip_y.plane.w;
    let error = max(error_in(lens.clip_x, box), error_in(lens.clip_y, box));
    if max(smallest(x), smallest(y)) > error || min(largest(x), largest(y)) < -error { return Crossing(); }

    // Scaled so that |x| + |y| + e <= 1 for each corner, where e is the error. Then no product overflows or vanishes.
    let scale = 1.0 / (largest(abs(x) + abs(y)) + error);
    x *= scale;
    y *= scale;
    // An edge function x y' - y x' is off by at most e (|x| + |y| + |x'| + |y'|) + 2 e e <= 2 e. Half an e more covers
    // the widening of the exact test, and `ROUNDING` the 4 roundings here.
    let bound = 2.5 * error * scale + ROUNDING;
    let edges = cross(x, y);
    if smallest(edges) < -bound && largest(edges) > bound { return Crossing(); }

    let depths = lens.depth.plane.xyz * corners + lens.depth.plane.w;
    var span = vec2(smallest(depths), largest(depths));
    var sure = smallest(edges) > bound || largest(edges) < -bound;
    let area = edges.x + edges.y + edges.z;
    // The errors of the edges move the distance by at most bound / area times the corners' summed distances from it,
    // which is at most 2 thicknesses. The roundings here add under 2 more. With an area under 8 bounds, those 4 would
    // span the whole thickness.
    if abs(area) > 8.0 * bound {
        let distance = span.x + dot(edges, depths - span.x) / area;
        let doubt = (span.y - span.x) * 4.0 * bound / abs(area);
        span = clamp(distance + vec2(-doubt, doubt), span.xx, span.yy);
    }
    if back_faces.are_culled {
        // The area is the sum of 3 edge functions.
        let facing = -area * back_faces.handedness;
        if facing < -3.0 * bound { return Crossing(); }
        sure = sure && facing > 3.0 * bound;
    }
    return in_range(lens, box, sure, span);
}

// Seen along the ray, a sphere is an ellipse. A tangent may rule the origin out, and an inner circle may rule it in.
fn cross_sphere(lens: Lens, box: Aabb) -> Crossing {
    if !fits(box, lens.limit) { return PERHAPS; }
    // The rows' errors move each point of the ellipse by at most their sum. The lengths below round by less than that.
    var error = 2.0 * (error_in(lens.clip_x, box) + error_in(lens.clip_y, box));
    var x = vec4(lens.clip_x.plane.xyz * box.high.x, lens.clip_x.plane.w);
    var y = vec4(lens.clip_y.plane.xyz * box.high.x, lens.clip_y.plane.w);
    let scale = 1.0 / (dot(abs(x) + abs(y), vec4(1.0)) + error);
    x *= scale;
    y *= scale;
    error = error * scale + ROUNDING;

    // Each comparison has two sides, with an error each.
    let centre = length(vec2(x.w, y.w));
    if centre > length(x.w * x.xyz + y.w * y.xyz) / max(centre, error) + 2.0 * error { return Crossing(); }
    let inner = length(cross(x.xyz, y.xyz)) / (sqrt(dot(x.xyz, x.xyz) + dot(y.xyz, y.xyz)) + error);
    return in_range(lens, box, centre + 2.0 * error < inner, span_over(lens.depth, box));
}
