// A cone or a region against a box, and what each kind of probe then does with it.

struct Verdict {
    // `TOUCHES` if some of the box may lie in the volume, and `SPILLS` if some may lie outside.
    possible: u32,
    // Bounds on the pixels from the probe's centre.
    pixels: vec2f,
}

// The row of x - pixel * w.
fn beside(row: Row, w: Row, pixel: f32) -> Row {
    return Row(row.plane - pixel * w.plane, row.error + abs(pixel) * w.error);
}

fn frame_point(at: u32) -> vec2f {
    return bitcast<vec2f>(vec2(frame[at], frame[at + 1u]));
}

fn band_of(outline: Outline, y: f32) -> u32 {
    return outline.starts + u32(clamp((y - outline.top) * outline.bands_per_pixel, 0.0, f32(outline.last_band)));
}

// A rectangle that no edge of the lasso meets lies on the side that its centre does.
fn lasso_verdict(outline: Outline, centre: vec2f, size: vec2f) -> u32 {
    let half = size + outline.margin;
    let first = frame[band_of(outline, centre.y - half.y)];
    let end = frame[band_of(outline, centre.y + half.y) + 1u];
    if end - first > MOST_LASSO_EDGES { return TOUCHES | SPILLS; }

    let own_first = frame[band_of(outline, centre.y)];
    let own_end = frame[band_of(outline, centre.y) + 1u];
    var inside = false;
    for (var edge = first; edge < end; edge++) {
        let a = frame_point(outline.edges + 4u * edge) - centre;
        let b = frame_point(outline.edges + 4u * edge + 2u) - centre;
        let along = b - a;
        let side = a.x * along.y - a.y * along.x;
        let apart = any(min(a, b) > half) || any(max(a, b) < -half) || abs(side) > dot(abs(along), half.yx);
        if !apart { return TOUCHES | SPILLS; }
        let passes_right = (a.y > 0.0) != (b.y > 0.0) && (side > 0.0) == (b.y > 0.0);
        inside = inside != (passes_right && edge >= own_first && edge < own_end);
    }
    return select(SPILLS, TOUCHES, inside);
}

fn volume_verdict(probe: Probe, lens: Lens, box: Box) -> Verdict {
    if is_empty(box) { return Verdict(); }
    let left = span_over(beside(lens.x, lens.w, probe.rectangle.x), box);
    let top = span_over(beside(lens.y, lens.w, probe.rectangle.y), box);
    let right = -span_over(beside(lens.x, lens.w, probe.rectangle.z), box).yx;
    let bottom = -span_over(beside(lens.y, lens.w, probe.rectangle.w), box).yx;
    let depths = min(span_over(lens.z, box), span_over(lens.far, box));
    let within = min(depths, min(min(left, right), min(top, bottom)));
    if within.y < 0.0 { return Verdict(SPILLS, vec2(HUGE)); }

    let least_w = span_over(lens.w, box).x;
    if !(least_w > TINY) { return Verdict(TOUCHES | SPILLS, vec2(0.0, HUGE)); }
    let middle = centre_of(box);
    let centre = vec2(value_at(lens.x, middle), value_at(lens.y, middle)) / value_at(lens.w, middle);
    let x = abs(span_over(beside(lens.x, lens.w, centre.x), box));
    let y = abs(span_over(beside(lens.y, lens.w, centre.y), box));
    let half = vec2(max(x.x, x.y), max(y.x, y.y)) / least_w * (1.0 + ROUNDING);
    let pixels = vec2(length(max(abs(centre) - half, vec2(0.0))) * (1.0 - ROUNDING), length(abs(centre) + half));
    if !is_finite(bitcast<vec3u>(pixels.xyy)) { return Verdict(TOUCHES | SPILLS, vec2(0.0, HUGE)); }

    var possible = TOUCHES;
    if GENERAL && probe.kind == REGION && probe.detail != 0u { possible = lasso_verdict(load_outline(probe.detail), centre, half); }
    return Verdict(possible | select(SPILLS, 0u, within.x > 0.0), pixels);
}

// Whether a probe may touch anything in a box of instances.
fn reaches(probe: Probe, lens: Lens, box: Box) -> bool {
    if !VOLUMES || probe.kind == RAY { return ray_enters(lens, box) < HUGE; }
    let verdict = volume_verdict(probe, lens, box);
    return (verdict.possible & TOUCHES) != 0u && verdict.pixels.x <= probe.radius;
}

// One probe in one piece of one instance.
struct Visit {
    probe: Probe,
    lens: Lens,
    instance: Instance,
    tree: Tree,
    piece: Piece,
}

fn visit_of(probe: Probe, instance: Instance, tree_at: u32) -> Visit {
    let tree = load_tree(tree_at);
    let lens = sectioned(lens_on(probe, instance), probe, instance, tree);
    return Visit(probe, lens, instance, tree, load_piece(tree_at + TREE_WORDS));
}

// Whether an item that was queued earlier still matters.
fn is_open(visit: Visit, item: Item) -> bool {
    if !VOLUMES || visit.probe.kind != CONE { return true; }
    return item.pixels <= reach_of(item.probe, class_of(visit.probe, visit.piece.kind));
}

// Judges the box of `item`, which holds 8 to the power of `span` primitives. Returns the least pixels from the cursor
// if it must be looked into, and `HUGE` if nothing more is to be learnt from it.
fn consider(visit: Visit, item: Item, span: u32, box: Box) -> f32 {
    let probe = visit.probe;
    if !VOLUMES || probe.kind == RAY { return select(HUGE, 0.0, ray_enters(visit.lens, box) < HUGE); }

    var cut = vec2(1.0);
    if GENERAL { cut = span_of_sections(probe, visit.instance, box); }
    if cut.y < 0.0 { return HUGE; }
    let verdict = volume_verdict(probe, visit.lens, box);
    if !GENERAL || probe.kind == CONE {
        if (verdict.possible & TOUCHES) == 0u || verdict.pixels.x > probe.radius { return HUGE; }
        // A box holds something, so there is likely no need to look past it. The CPU checks that there was none.
        let reach = bitcast<u32>(max(verdict.pixels.y + REACH_MARGIN, probe.least_reach));
        let at = state_of(item.probe) + class_of(probe, visit.piece.kind);
        // What may be hidden keeps a leaf's worth of rivals, which often spares a second try.
        let cannot_hide = visit.piece.kind >= TRIANGLE && (probe.flags & SNAP) == 0u;
        if (span > 0u || cannot_hide) && cut.x > 0.0 && reach < peek(at) { atomicMin(&work.words[at], reach); }
        return verdict.pixels.x;
    }

    if (verdict.possible & wanted_of(probe, item.instance)) == 0u { return HUGE; }
    let detailed = is_detailed(probe, visit.piece);
    // Which primitives of a range are sound, the CPU knows only of its own meshes.
    let plain = verdict.possible != (TOUCHES | SPILLS) && cut.x > 0.0 && !(detailed && visit.piece.format != LEAVES);
    if !plain { return 0.0; }

    var news = verdict.possible;
    if !detailed {
        let mark = mark_of(probe, item.instance);
        news &= ~(atomicOr(&work.words[mark.x], news << mark.y) >> mark.y);
    }
    if news != 0u {
        let position = visit.piece.first + (item.index << (3u * span));
        report(Record(item.probe, news | (span << SPAN_SHIFT), 0u, visit.instance.slot, visit.instance.index, position));
    }
    return HUGE;
}
