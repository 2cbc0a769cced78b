// A lens is a probe as one tree sees it: the probe's planes, moved into that tree's space.
//
// Every probe is a few planes. A ray is the line where `clip_x` and `clip_y` are both 0, and `depth` is the distance
// along it. For a cone or a region they are rows of the camera's matrix: a point lies (clip_x, clip_y) / clip_w pixels
// from the probe's centre, and in view where `depth` and `far` are not negative. Planes move by the transform itself,
// not by its inverse, so a flattened object is no special case.

#include shared/instance
#include shared/tree
#load load_probe Probe upload

// A plane, and a plane whose value at the absolute coordinates of a point bounds the rounding of the first one's.
struct Row {
    plane: vec4f,
    error: vec4f,
}

struct Lens {
    clip_x: Row,
    clip_y: Row,
    clip_w: Row,
    depth: Row,
    far: Row,
    // For a ray: the distances that may count, and those that surely do.
    range: vec2f,
    sure_range: vec2f,
    // Over a box that fits this, the three clip rows stay under 20 `VAST`, and the others under 2 `ENDLESS`.
    limit: f32,
}

fn probe_at(index: u32) -> Probe {
    return load_probe(params.probes + index * PROBE_WORDS);
}

fn is_ray(probe: Probe) -> bool {
    return !VOLUMES || (!BALLS && probe.kind == RAY);
}

// `slack` moves the probe's origin, so it counts as the rounding of a position of that size would.
fn space_for(probe: Probe, instance: Instance, cell: vec3i, offset: vec3f) -> Space {
    var space = space_of(instance, cell, offset);
    space.size += probe.origin.slack / ROUNDING;
    return space;
}

// No component of the plane's normal exceeds 1. A coefficient or a coordinate may be flushed, which `TINY` covers.
fn row_in(space: Space, plane: vec4f) -> Row {
    let size = vec4(abs(plane.xyz) * absolute(space.linear), dot(abs(plane.xyz), space.size) + abs(plane.w));
    return Row(
        vec4(plane.xyz * space.linear, dot(plane.xyz, space.offset) + plane.w),
        ROUNDING * size + TINY * vec4(1.0, 1.0, 1.0, max(largest(size.xyz), 1.0)),
    );
}

fn scaled(row: Row, scale: f32) -> Row {
    return Row(row.plane * scale, row.error * scale + TINY);
}

fn lens_on(probe: Probe, instance: Instance) -> Lens {
    let space = space_for(probe, instance, probe.origin.cell, probe.origin.offset);
    let x = row_in(space, probe.clip_x);
    let y = row_in(space, probe.clip_y);
    // A ray's tests multiply these two rows. Only their ratio matters, and at unit size no product overflows.
    let size = abs(x.plane) + x.error + abs(y.plane) + y.error;
    let scale = select(1.0, 1.0 / dot(size, vec4(1.0, 1.0, 1.0, 1.0 / VAST)), is_ray(probe));
    return Lens(
        scaled(x, scale),
        scaled(y, scale),
        row_in(space, probe.clip_w),
        row_in(space, probe.depth),
        row_in(space, probe.far),
        probe.range,
        probe.range,
        space.limit,
    );
}

fn lens_on_group(probe: Probe, tree_at: u32) -> Lens {
    let anchor = load_anchor(tree_at + TREE_WORDS);
    var world = Instance();
    world.x_axis.x = 1.0;
    world.y_axis.y = 1.0;
    world.z_axis.z = 1.0;
    world.cell = anchor.cell;
    world.offset = anchor.offset;
    return lens_on(probe, world);
}

fn value_at(row: Row, point: vec3f) -> f32 {
    return dot(row.plane.xyz, point) + row.plane.w;
}

fn error_in(row: Row, box: Aabb) -> f32 {
    return dot(row.error.xyz, magnitude_of(box)) + row.error.w;
}

// Bounds on the least and the greatest value in a box.
fn span_over(row: Row, box: Aabb) -> vec2f {
    let spread = dot(abs(row.plane.xyz), half_of(box)) + error_in(row, box);
    return value_at(row, centre_of(box)) + vec2(-spread, spread);
}
