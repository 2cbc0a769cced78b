// A ball against boxes and primitives. `src/cull/ball.rs` says what a ball and its reach are.
//
// The lens's `clip_x`, `clip_y` and `depth` are the ball's three axes, so their values are the world's lengths under any
// transform. A probe that seeks the first touch pulls its reach in as a cone does, by guesses that the CPU checks.

#include probe/region

// Bounds on where something lies along the ball's axes.
fn spans_of(lens: Lens, box: Aabb) -> Aabb {
    let spans = transpose(mat3x2(span_over(lens.clip_x, box), span_over(lens.clip_y, box), span_over(lens.depth, box)));
    return Aabb(spans[0], spans[1]);
}

// To within 10 roundings. No square overflows, or is flushed unless it is too small to matter.
fn safe_length(vector: vec3f) -> f32 {
    let size = max(largest(abs(vector)), TINY);
    return size * length(vector / size);
}

fn moves(probe: Probe) -> bool {
    return (probe.flags & MOVES) != 0u;
}

fn outer_radius(probe: Probe) -> f32 {
    return probe.ball_radius * (1.0 + 2.0 * ROUNDING) + TINY;
}

// At least half of the ball's chord, so far from its path.
fn half_chord(probe: Probe, aside: f32) -> f32 {
    let share = min(aside, outer_radius(probe)) / outer_radius(probe);
    return outer_radius(probe) * sqrt(max(1.0 - share * share, 0.0) + ROUNDING);
}

// A bound on the reach of all within some spans, or `HUGE` if the ball never touches any.
fn least_reach(probe: Probe, spans: Aabb) -> f32 {
    let gap = max(max(spans.low, -spans.high) - probe.half * (1.0 + ROUNDING), vec3(0.0));
    var reach = safe_length(gap);
    if reach > outer_radius(probe) {
        let aside = safe_length(vec3(gap.xy, 0.0));
        let is_on_path = moves(probe) && aside <= outer_radius(probe) && spans.low.z > 0.0;
        if !is_on_path { return HUGE; }
        reach = probe.ball_radius + max(spans.low.z - half_chord(probe, aside), 0.0);
    }
    return reach * (1.0 - ROUNDING);
}

// The reach at which it has likely touched all of them, or `HUGE`. For a ball that stays, it surely has.
fn most_reach(probe: Probe, spans: Aabb) -> f32 {
    let far = max(magnitude_of(spans) - probe.half * (1.0 - ROUNDING), vec3(0.0));
    let at_start = safe_length(far) * (1.0 + ROUNDING);
    if at_start <= probe.ball_radius * (1.0 - ROUNDING) { return at_start; }
    let aside = safe_length(vec3(far.xy, 0.0));
    let travel = max(spans.high.z - 0.99 * half_chord(probe, aside), 0.0);
    let is_on_path = moves(probe) && aside < 0.99 * probe.ball_radius && spans.low.z > 0.0;
    return select(HUGE, (probe.ball_radius + travel) * (1.0 + ROUNDING), is_on_path);
}

// No point of a triangle is nearer than its corners are along any direction. Towards its middle from where the ball
// touches that, this is nearly exact for a small triangle, whose box is off by its whole size.
fn least_reach_of_corners(probe: Probe, corners: mat3x3f, error: vec3f) -> f32 {
    var towards = corners * vec3(1.0 / 3.0);
    if moves(probe) { towards.z = half_chord(probe, safe_length(vec3(towards.xy, 0.0))); }
    let direction = towards / max(safe_length(towards), TINY) * (1.0 - ROUNDING);
    // Twice the error takes up the roundings here.
    let gap = smallest(direction * corners) - 2.0 * dot(abs(direction), error);
    var reach = select(gap, 0.0, moves(probe) || largest(probe.half) > 0.0);
    if moves(probe) && gap > outer_radius(probe) {
        reach = (probe.ball_radius + (gap - outer_radius(probe)) / max(direction.z, 0.01)) * (1.0 - ROUNDING);
    }
    return reach;
}

// What is known of a box or a primitive: a bound on its least reach, and the reach at which some of it, and all of it, is
// touched.
struct Reaches {
    least: f32,
    some: f32,
    all: f32,
}

fn reaches_of_box(probe: Probe, lens: Lens, box: Aabb) -> Reaches {
    if !fits(box, lens.limit) { return Reaches(select(0.0, HUGE, is_empty(box)), HUGE, HUGE); }
    let spans = spans_of(lens, box);
    let most = most_reach(probe, spans);
    return Reaches(least_reach(probe, spans), most, most);
}

fn reaches_of_primitive(visit: Visit, primitive: Primitive) -> Reaches {
    let lens = visit.lens;
    let box = box_of(primitive);
    var reaches = reaches_of_box(visit.probe, lens, box);
    if fits(box, lens.limit) && visit.piece.kind != SPHERE {
        let rows = transpose(mat3x4(lens.clip_x.plane, lens.clip_y.plane, lens.depth.plane));
        let corners = rows * mat3x4(vec4(primitive.a, 1.0), vec4(primitive.b, 1.0), vec4(primitive.c, 1.0));
        let error = vec3(error_in(lens.clip_x, box), error_in(lens.clip_y, box), error_in(lens.depth, box));
        let middle = corners * vec3(1.0 / 3.0);
        reaches.least = max(reaches.least, least_reach_of_corners(visit.probe, corners, error));
        reaches.some = most_reach(visit.probe, Aabb(middle - 2.0 * error, middle + 2.0 * error));
    }
    return reaches;
}

fn reach_of_ball(probe: u32) -> f32 {
    return bitcast<f32>(load_word(probe * STATE_WORDS));
}

// Every box holds something, though the filter may not let it count.
fn pull_in(probe: Probe, index: u32, guess: f32) {
    let reach = max(guess, probe.least_reach);
    if probe.kind == BALL && reach < reach_of_ball(index) { atomicMin(&atomics.words[index * STATE_WORDS], bitcast<u32>(reach)); }
}

// Returns the `Item.key` of a box, or of the primitive in it.
fn ball_visits(visit: Visit, item: Item, box: Aabb, reaches: Reaches) -> f32 {
    var cut = vec2(1.0);
    if fits(box, visit.lens.limit) { cut = span_of_sections(visit.probe, visit.instance, box); }
    if cut.y < 0.0 || reaches.least > reach_of_ball(item.probe) { return HUGE; }
    if visit.probe.kind == REGION {
        var verdict = Verdict();
        verdict.possible = TOUCHES | select(SPILLS, 0u, reaches.all < HUGE);
        verdict.is_uncut = cut.x > 0.0;
        return region_visits_box(visit, item, verdict);
    }
    if cut.x > 0.0 { pull_in(visit.probe, item.probe, reaches.some); }
    return reaches.least;
}
