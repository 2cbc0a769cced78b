// Moves a probe into a tree's space as planes, each with a bound on its own rounding.
// Planes need no inverse transform, so a flattened object is no special case.

struct Row {
    plane: vec4f,
    error: vec4f,
}

struct Lens {
    // For a ray: two planes that meet in it. For a volume: the pixel from its centre is (x / w, y / w).
    x: Row,
    y: Row,
    w: Row,
    // For a ray, the distance. For a volume, the near plane.
    z: Row,
    far: Row,
    // For a ray: the distances that may count, and those that surely do.
    range: vec2f,
    sure_range: vec2f,
}

fn row_in(space: Space, plane: vec4f) -> Row {
    let size = abs(plane.xyz);
    return Row(
        vec4(plane.xyz * space.linear, dot(plane.xyz, space.offset) + plane.w),
        ROUNDING * vec4(size * absolute(space.linear), dot(size, space.size) + abs(plane.w)) + vec4(0.0, 0.0, 0.0, TINY),
    );
}

fn scaled(row: Row, scale: f32) -> Row {
    return Row(row.plane * scale, row.error * scale);
}

fn lens_on(probe: Probe, instance: Instance) -> Lens {
    var space = space_of(instance, probe.cell, probe.offset);
    space.size += probe.slack / ROUNDING;
    // Only the ratios of these three matter. At unit size their products neither overflow nor vanish.
    let x = row_in(space, probe.x);
    let y = row_in(space, probe.y);
    let scale = 1.0 / max(dot(abs(x.plane.xyz) + abs(y.plane.xyz), vec3(1.0)), TINY);
    return Lens(
        scaled(x, scale),
        scaled(y, scale),
        scaled(row_in(space, probe.w), scale),
        row_in(space, probe.z),
        row_in(space, probe.far),
        vec2(probe.near, probe.far.w),
        vec2(probe.near, probe.far.w),
    );
}

// Trees of instances count from the anchor.
fn lens_on_world(probe: Probe) -> Lens {
    var world = Instance();
    world.x_axis.x = 1.0;
    world.y_axis.y = 1.0;
    world.z_axis.z = 1.0;
    world.cell = pass_step.anchor;
    return lens_on(probe, world);
}

fn value_at(row: Row, point: vec3f) -> f32 {
    return dot(row.plane.xyz, point) + row.plane.w;
}

fn error_in(row: Row, box: Box) -> f32 {
    return dot(row.error.xyz, magnitude_of(box)) + row.error.w;
}

// Bounds on the least and the greatest value in a box.
fn span_over(row: Row, box: Box) -> vec2f {
    let spread = dot(abs(row.plane.xyz), half_of(box)) + error_in(row, box);
    return value_at(row, centre_of(box)) + vec2(-spread, spread);
}
