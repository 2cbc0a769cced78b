// A lasso against a rectangle of the screen. Its edges are sorted into horizontal bands, so a test reads only a few.

#include shared/bindings
#load load_outline Outline upload
#load load_edge Edge upload

// The address of the number of the band's first edge.
fn band_of(outline: Outline, y: f32) -> u32 {
    return outline.starts + u32(clamp((y - outline.top) * outline.bands_per_pixel, 0.0, f32(outline.last_band)));
}

// A rectangle that no edge of the lasso meets lies on the side that its centre does.
fn lasso_evidence(outline: Outline, centre: vec2f, size: vec2f) -> u32 {
    let half = size + outline.margin;
    let first = upload[band_of(outline, centre.y - half.y)];
    let end = upload[band_of(outline, centre.y + half.y) + 1u];
    let own_first = upload[band_of(outline, centre.y)];
    let own_end = upload[band_of(outline, centre.y) + 1u];
    var inside = false;
    var is_crossed = end - first > MOST_LASSO_EDGES;
    for (var index = first; (index < end) & !is_crossed; index++) {
        let edge = load_edge(outline.edges + index * EDGE_WORDS);
        let a = edge.start - centre;
        let b = edge.end - centre;
        let along = b - a;
        let side = a.x * along.y - a.y * along.x;
        is_crossed = !(any(min(a, b) > half) | any(max(a, b) < -half) | (abs(side) > dot(abs(along), half.yx)));
        let passes_right = ((a.y > 0.0) != (b.y > 0.0)) & ((side > 0.0) == (b.y > 0.0));
        inside = inside != (passes_right & (index >= own_first) & (index < own_end));
    }
    return select(select(SPILLS, TOUCHES, inside), TOUCHES | SPILLS, is_crossed);
}
