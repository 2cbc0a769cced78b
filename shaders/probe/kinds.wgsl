// The steps of culling, each passed on to the file of the probe's kind.

#include probe/back_face
#include probe/cone
#include probe/ray
#include probe/region
#include probe/shard
#if BALLS
#include probe/ball
#endif

fn is_cone(probe: Probe) -> bool {
    return VOLUMES && !BALLS && probe.kind == CONE;
}

// A selection or, among balls, an overlap.
fn is_region(probe: Probe) -> bool {
    return (GENERAL || BALLS) && probe.kind == REGION;
}

fn is_sought(visit: Visit) -> bool {
    let is_other = BALLS && (visit.probe.flags & ONE_INSTANCE) != 0u && any(visit.probe.only != vec2(visit.instance.slot, visit.instance.index));
    return !is_other && is_wanted_piece(visit) && has_piece(visit);
}

// Whether a probe may touch anything in the box of a lane, in a node of instances.
fn may_touch(probe: Probe, index: u32, whole: Lens, node_at: u32, lane: u32) -> bool {
    let box = load_instance_box(node_at + lane);
#if BALLS
    let reaches = reaches_of_box(probe, whole, box);
    pull_in(probe, index, reaches.some);
    return reaches.least <= reach_of_ball(index);
#else
    if is_ray(probe) { return ray_enters(whole, box) < HUGE; }
    var lens = whole;
    var margin = 0.0;
    if sees_marks(probe) { margin = bitcast<f32>(instances[node_at + NODE_MARGIN]); }
    if margin > 0.0 { lens = widened(probe, whole, box, vec2(margin, 0.0)); }
    var own = probe;
    if (probe.flags & AMONG_ORDERED) != 0u { own.cover = 0u; }
    return touches(probe, volume_verdict(own, lens, box)) && (margin > 0.0 || !gathers_marks(probe));
#endif
}

// Judges the box of the primitive at a position or, with `NONE`, that of the item's link. Returns its `Item.key`.
fn visit_box(visit: Visit, item: Item, position: u32, box: Aabb) -> f32 {
#if BALLS
    return ball_visits(visit, item, box, reaches_of_box(visit.probe, visit.lens, box));
#else
    if is_ray(visit.probe) { return select(HUGE, 0.0, ray_enters(visit.lens, box) < HUGE); }
    let wide = widened_visit(visit, box);
    let verdict = sectioned_verdict(wide, box);
    if gathers_marks(visit.probe) { return marks_visit_box(wide, visit.lens, item, box, verdict); }
    if !GENERAL || is_cone(visit.probe) { return cone_visits_box(visit, item, position, verdict); }
    return region_visits_box(visit, item, verdict);
#endif
}

// The same for a primitive, with any probe but a ray.
fn visit_primitive(visit: Visit, item: Item, position: u32, primitive: Primitive) -> f32 {
#if BALLS
    return ball_visits(visit, item, box_of(primitive), reaches_of_primitive(visit, primitive));
#else
    if GENERAL && abs(visit.probe.handedness) > 0.0 && is_back_face(visit, primitive) { return HUGE; }
    var mark = visit;
    mark.extent = extent_at(visit.piece, position);
    if mark.extent < 0.0 { return HUGE; }
    return visit_box(mark, item, position, box_of(primitive));
#endif
}

// Whether an item is still worth a look. The reach of a cone or a ball may have shrunk since it was queued.
fn is_still_wanted(visit: Visit, item: Item) -> bool {
#if BALLS
    if visit.probe.kind == BALL { return item.key <= reach_of_ball(item.probe); }
#endif
    if is_cone(visit.probe) { return item.key <= reach_of(item.probe, class_of(visit)); }
    return item.key < HUGE;
}
