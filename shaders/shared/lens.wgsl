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
    // What counts has z of at least `near`, and a `far` that is not negative.
    z: Row,
    far: Row,
    near: f32,
}

fn row_in(space: Space, plane: vec4f) -> Row {
    let size = abs(plane.xyz);
    return Row(
        vec4(plane.xyz * space.linear, dot(plane.xyz, space.offset) + plane.w),
        ROUNDING * vec4(size * absolute(space.linear), dot(size, space.size) + abs(plane.w)) + vec4(0.0, 0.0, 0.0, TINY),
    );
}

fn lens_on(probe: Probe, instance: Instance) -> Lens {
    var space = space_of(instance, probe.cell, probe.offset);
    space.size += probe.slack / ROUNDING;
    return Lens(
        row_in(space, probe.x),
        row_in(space, probe.y),
        row_in(space, probe.w),
        row_in(space, probe.z),
        row_in(space, probe.far),
        probe.near,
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

fn sees_layers(layers: vec2u, instance: Instance) -> bool {
    return any((layers & vec2(instance.low_layers, instance.high_layers)) != vec2(0u));
}

// Below 0 in y: the sections surely cut a box away. Above 0 in x: they surely leave it whole.
fn span_of_sections(probe: Probe, instance: Instance, box: Box) -> vec2f {
    var least = vec2(1.0);
    for (var index = 0u; index < probe.section_count; index++) {
        let section = load_section(probe.sections + index * SECTION_WORDS);
        if sees_layers(section.layers, instance) {
            var space = space_of(instance, pass_step.anchor, vec3(0.0));
            space.size += probe.slack / ROUNDING;
            least = min(least, span_over(row_in(space, section.plane), box));
        }
    }
    return least;
}
