// A volume that counts marks at their size, and the cone that gathers only those.
//
// That cone's reach is a height above the near plane. A box whose marks all cover the cursor pulls it in to the box's far
// side. As with any reach, that is a guess which the CPU checks.

#include probe/volume
#include shared/marks
#include shared/queue

// A wider margin could overflow a row, so its boxes are left undecided.
const MOST_MARGIN = 1e5;

fn sees_marks(probe: Probe) -> bool {
    return (probe.flags & WITH_MARKS) != 0u;
}

fn gathers_marks(probe: Probe) -> bool {
    return VOLUMES && !BALLS && (probe.flags & ONLY_MARKS) != 0u;
}

fn is_wanted_piece(visit: Visit) -> bool {
    let is_sized_point = visit.piece.kind == POINT && (visit.instance.flags & SIZED) != 0u;
    let is_wanted = select(visit.piece.kind < TRIANGLE, is_sized_point, (visit.probe.flags & ONLY_SIZED_POINTS) != 0u);
    return !gathers_marks(visit.probe) || is_wanted;
}

// Takes a margin for a lens's own rounding, so that every test of a box errs by as much.
fn widened(probe: Probe, whole: Lens, box: Aabb, margin: vec2f) -> Lens {
    var lens = whole;
    // What has no size covers one physical pixel.
    let pixels = max(min(margin.x, MOST_MARGIN) * probe.scale_factor, 0.75);
    if max(margin.x, pixels) >= MOST_MARGIN { lens.limit = -1.0; }
    if fits(box, lens.limit) {
        let world = margin.y * (1.0 + ROUNDING);
        lens.clip_w.error.w += world * length_of_normal(probe.clip_w);
        lens.depth.error.w += world * length_of_normal(probe.depth);
        lens.far.error.w += world * length_of_normal(probe.far);
        let aside = pixels * (1.0 + ROUNDING) * max(span_over(lens.clip_w, box).y, 0.0);
        lens.clip_x.error.w += world * length_of_normal(probe.clip_x) + aside;
        lens.clip_y.error.w += world * length_of_normal(probe.clip_y) + aside;
    }
    return lens;
}

// A bound on it, also if the squares are flushed.
fn length_of_normal(plane: vec4f) -> f32 {
    return length(plane.xyz) + 1e-18;
}

// The visit for one box, whose marks have at most `visit.extent`.
fn widened_visit(visit: Visit, box: Aabb) -> Visit {
    var own = visit;
    let is_sized = (visit.instance.flags & SIZED) != 0u;
    if sees_marks(visit.probe) && (is_sized || gathers_marks(visit.probe)) {
        own.lens = widened(visit.probe, visit.lens, box, margin_of(visit.instance, visit.extent));
    }
    return own;
}

#if !RESOLVES
// Returns the least height of the box's marks. `whole` is the lens before it was widened.
fn marks_visit_box(visit: Visit, whole: Lens, item: Item, box: Aabb, verdict: Verdict) -> f32 {
    if !touches(visit.probe, verdict) { return HUGE; }
    let are_alike = (visit.instance.flags & SIZED) != 0u && visit.piece.extents == NONE && visit.piece.parts == NONE;
    let may_shrink = (visit.probe.flags & SHRINKS) != 0u && are_alike && !is_cut_out(visit.probe, visit.instance);
    if may_shrink && verdict.is_uncut && verdict.depth.x > 0.0 && verdict.pixels.y < MOST_PIXELS {
        // The verdict's rectangle has this margin on both axes, and a mark holds a disc of 0.7 margins.
        let margin = (visit.lens.clip_x.error.w - whole.clip_x.error.w) / span_over(visit.lens.clip_w, box).y;
        let at = item.probe * STATE_WORDS;
        let reach = bitcast<u32>(min(verdict.depth.y, ENDLESS));
        if length(max(verdict.corner - margin, vec2(0.0))) < 0.7 * margin && reach < load_word(at) {
            atomicMin(&atomics.words[at], reach);
        }
    }
    return select(clamp(verdict.depth.x, 0.0, ENDLESS), 0.0, is_ordered(visit.probe, visit.instance));
}
#endif
