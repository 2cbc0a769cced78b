// A filter's section planes. They count from `params.anchor`, and have unit normals.

#include probe/lens
#include shared/filter
#load load_section Section upload

const NO_RANGE = vec2(HUGE, -HUGE);

// For a box that fits the lens. Below 0 in y: the sections surely cut it away. Above 0 in x: they surely leave it whole.
fn span_of_sections(probe: Probe, instance: Instance, box: Aabb) -> vec2f {
    var least = vec2(1.0);
    for (var index = 0u; index < probe.section_count; index++) {
        let section = load_section(probe.sections + index * SECTION_WORDS);
        if sees_layers(section.layers, instance) {
            let space = space_for(probe, instance, params.anchor, vec3(0.0));
            least = min(least, span_over(row_in(space, section.plane), box));
        }
    }
    return least;
}

// The part of a range in which `value + slope * distance` is not negative.
fn cut_range(range: vec2f, value: f32, slope: f32) -> vec2f {
    // A crossing past `ENDLESS` lies beyond every box that fits a lens, so the ray may as well be parallel.
    if abs(slope) < TINY || abs(value) >= abs(slope) * ENDLESS { return select(range, NO_RANGE, value < 0.0); }
    let crossing = -value / slope;
    return select(vec2(range.x, min(range.y, crossing)), vec2(max(range.x, crossing), range.y), slope > 0.0);
}

// Along a ray, the sections are only a shorter range. This finds it for the primitives within `bounds`.
fn sectioned(whole: Lens, probe: Probe, instance: Instance, bounds: Aabb) -> Lens {
    var lens = whole;
    if probe.section_count > 0u {
        if fits(bounds, lens.limit) { cut_ranges(&lens, probe, instance, bounds); } else { lens.sure_range = NO_RANGE; }
    }
    return lens;
}

fn cut_ranges(lens: ptr<function, Lens>, probe: Probe, instance: Instance, bounds: Aabb) {
    let cells = vec3f(probe.origin.cell - params.anchor) * CELL_SIZE;
    let depth = abs(span_over((*lens).depth, bounds));
    let size = abs(cells) + abs(probe.origin.offset) + max(depth.x, depth.y);
    for (var index = 0u; index < probe.section_count; index++) {
        let section = load_section(probe.sections + index * SECTION_WORDS);
        if sees_layers(section.layers, instance) {
            // Value and slope take 7 roundings at most, and the division 2.5 more. A unit normal sums to under 2.
            let value = dot(section.plane, vec4(cells + probe.origin.offset, 1.0));
            let error = ROUNDING * dot(abs(section.plane), vec4(size, 1.0)) + 2.0 * probe.origin.slack + TINY;
            let slope = dot(section.plane.xyz, probe.depth.xyz);
            (*lens).range = cut_range((*lens).range, value + error, slope);
            (*lens).sure_range = cut_range((*lens).sure_range, value - error, slope);
        }
    }
}
