// What a query's filter lets through. The CPU applies it again, exactly; here it only culls, and says what is sure.

fn sees_layers(layers: vec2u, instance: Instance) -> bool {
    return any((layers & vec2(instance.low_layers, instance.high_layers)) != vec2(0u));
}

// `WHOLLY`, `IN_PART`, or 0. The list holds (slot, how much) in one word, sorted.
fn ignorance_of(probe: Probe, slot: u32) -> u32 {
    var low = 0u;
    var high = probe.ignored_count;
    while low < high {
        let middle = (low + high) / 2u;
        let entry = frame[probe.ignored + middle];
        if entry >> 2u == slot { return entry & 3u; }
        if entry >> 2u < slot { low = middle + 1u; } else { high = middle; }
    }
    return 0u;
}

// The one accept step before any collector.
fn accepts(piece: Piece, position: u32) -> bool {
    if piece.parts == NONE { return true; }
    let part = boxes[piece.parts + position];
    return part == NONE || ((tables[piece.hidden + part / 32u] >> (part % 32u)) & 1u) == 0u;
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

// The part of a range in which `value + slope * distance` is not negative.
fn cut_range(range: vec2f, value: f32, slope: f32) -> vec2f {
    let crossing = clamp(-value / select(slope, 1.0, abs(slope) < TINY), -HUGE, HUGE);
    if abs(slope) < TINY { return select(range, vec2(HUGE, -HUGE), value < 0.0); }
    return select(vec2(range.x, min(range.y, crossing)), vec2(max(range.x, crossing), range.y), slope > 0.0);
}

// Along a ray, the sections are only a shorter range. This finds it for a tree's box.
fn sectioned(whole: Lens, probe: Probe, instance: Instance, tree: Tree) -> Lens {
    var lens = whole;
    let cells = vec3f(probe.cell - pass_step.anchor) * CELL_SIZE;
    let depth = abs(span_over(lens.z, Box(tree.low, tree.high)));
    let size = abs(cells) + abs(probe.offset) + max(depth.x, depth.y);
    for (var index = 0u; index < probe.section_count; index++) {
        let section = load_section(probe.sections + index * SECTION_WORDS);
        if sees_layers(section.layers, instance) {
            let value = dot(section.plane, vec4(cells + probe.offset, 1.0));
            let error = ROUNDING * dot(abs(section.plane), vec4(size, 1.0)) + 2.0 * probe.slack + TINY;
            let slope = dot(section.plane.xyz, probe.z.xyz);
            lens.range = cut_range(lens.range, value + error, slope);
            lens.sure_range = cut_range(lens.sure_range, value - error, slope);
        }
    }
    return lens;
}
