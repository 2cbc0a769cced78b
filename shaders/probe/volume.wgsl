// A volume against a box. Cones and regions are volumes: the space behind a rectangle of the screen.

#include probe/cover
#include probe/lasso
#include probe/visit

// A box farther than this from the probe's centre, or wider, gets no bounds in pixels. Times 20 `VAST` it fits an f32.
const MOST_PIXELS = 1e6;

struct Verdict {
    // `TOUCHES` if some of the box may lie in the volume, and `SPILLS` if some may lie outside.
    possible: u32,
    // Bounds on the pixels from the probe's centre.
    pixels: vec2f,
    // Whether the sections surely leave all of it.
    is_uncut: bool,
    // Whether some of it may lie behind a cone's cover.
    is_shaded: bool,
    // The most pixels from the centre on each axis, and bounds on the height above the near plane.
    corner: vec2f,
    depth: vec2f,
}

const EITHER = Verdict(TOUCHES | SPILLS, vec2(0.0, ENDLESS), false, false, vec2(ENDLESS), vec2(0.0, ENDLESS));

// The row that is 0 where `row / w` is `pixel`.
fn beside(row: Row, w: Row, pixel: f32) -> Row {
    return Row(row.plane - pixel * w.plane, row.error + abs(pixel) * w.error);
}

fn greatest_magnitudes(x: vec2f, y: vec2f) -> vec2f {
    return max(abs(vec2(x.x, y.x)), abs(vec2(x.y, y.y)));
}

// The centre and the half sides of a rectangle of the screen around a box. The half sides are negative if it has none
// within `MOST_PIXELS`. Each quotient is known to be small before it is taken.
fn on_screen(lens: Lens, box: Aabb) -> vec4f {
    var rectangle = vec4(-1.0);
    let least_w = span_over(lens.clip_w, box).x;
    let middle = vec2(value_at(lens.clip_x, centre_of(box)), value_at(lens.clip_y, centre_of(box)));
    if least_w > TINY && all(abs(middle) <= vec2(MOST_PIXELS * least_w)) {
        let centre = middle / value_at(lens.clip_w, centre_of(box));
        let spread = greatest_magnitudes(
            span_over(beside(lens.clip_x, lens.clip_w, centre.x), box),
            span_over(beside(lens.clip_y, lens.clip_w, centre.y), box),
        );
        // A division takes 2.5 roundings, and a difference and its length 8.
        if all(spread <= vec2(MOST_PIXELS * least_w)) { rectangle = vec4(centre, spread / least_w * (1.0 + ROUNDING)); }
    }
    return rectangle;
}

// Takes no notice of sections.
fn volume_verdict(probe: Probe, lens: Lens, box: Aabb) -> Verdict {
    var verdict = Verdict();
    if !is_empty(box) { verdict = EITHER; }
    var within = vec2(-1.0);
    var rectangle = vec4(-1.0);
    var depth = vec2(0.0);
    if fits(box, lens.limit) {
        let left = span_over(beside(lens.clip_x, lens.clip_w, probe.rectangle.x), box);
        let top = span_over(beside(lens.clip_y, lens.clip_w, probe.rectangle.y), box);
        let right = -span_over(beside(lens.clip_x, lens.clip_w, probe.rectangle.z), box).yx;
        let bottom = -span_over(beside(lens.clip_y, lens.clip_w, probe.rectangle.w), box).yx;
        depth = span_over(lens.depth, box);
        let depths = min(depth, span_over(lens.far, box));
        within = min(depths, min(min(left, right), min(top, bottom)));
        verdict.is_uncut = true;
        verdict.depth = depth;
        if within.y < 0.0 {
            verdict.possible = SPILLS;
            verdict.pixels = vec2(ENDLESS);
        } else {
            rectangle = on_screen(lens, box);
        }
    }
    if rectangle.z >= 0.0 {
        let centre = rectangle.xy;
        let half = rectangle.zw;
        var possible = TOUCHES;
        if GENERAL && probe.outline != 0u { possible = lasso_evidence(load_outline(probe.outline), centre, half); }
        verdict.possible = possible | select(SPILLS, 0u, within.x > 0.0);
        verdict.corner = abs(centre) + half;
        verdict.pixels = vec2(length(max(abs(centre) - half, vec2(0.0))) * (1.0 - ROUNDING), length(verdict.corner));
        if probe.cover != 0u {
            let shade = shade_of(probe, lens, box, rectangle, depth);
            verdict.is_shaded = shade.is_shaded;
            if shade.is_hidden { verdict.possible = 0u; }
        }
    }
    return verdict;
}

fn sectioned_verdict(visit: Visit, box: Aabb) -> Verdict {
    var cut = vec2(1.0);
    if GENERAL && fits(box, visit.lens.limit) { cut = span_of_sections(visit.probe, visit.instance, box); }
    if cut.y < 0.0 { return Verdict(); }
    var verdict = volume_verdict(visit.probe, visit.lens, box);
    verdict.is_uncut = verdict.is_uncut && cut.x > 0.0;
    return verdict;
}

fn touches(probe: Probe, verdict: Verdict) -> bool {
    return (verdict.possible & TOUCHES) != 0u && verdict.pixels.x <= probe.radius;
}
