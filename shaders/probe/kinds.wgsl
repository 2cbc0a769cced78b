// The steps of culling, each passed on to the file of the probe's kind.

#include probe/cone
#include probe/ray
#include probe/region
#include probe/shard

fn is_cone(probe: Probe) -> bool {
    return VOLUMES && probe.kind == CONE;
}

fn is_region(probe: Probe) -> bool {
    return GENERAL && probe.kind == REGION;
}

// Whether a probe may touch anything in the box of a lane, in a node of instances.
fn may_touch(probe: Probe, whole: Lens, node_at: u32, lane: u32) -> bool {
    let box = load_instance_box(node_at + lane);
    if is_ray(probe) { return ray_enters(whole, box) < HUGE; }
    var lens = whole;
    var margin = 0.0;
    if sees_marks(probe) { margin = bitcast<f32>(instances[node_at + NODE_MARGIN]); }
    if margin > 0.0 { lens = widened(probe, whole, box, vec2(margin, 0.0)); }
    var own = probe;
    if (probe.flags & AMONG_ORDERED) != 0u { own.cover = 0u; }
    return touches(probe, volume_verdict(own, lens, box)) && (margin > 0.0 || !gathers_marks(probe));
}

// Judges the box of the primitive at a position or, with `NONE`, that of the item's link. Returns its `Item.pixels`.
fn visit_box(visit: Visit, item: Item, position: u32, box: Aabb) -> f32 {
    if is_ray(visit.probe) { return select(HUGE, 0.0, ray_enters(visit.lens, box) < HUGE); }
    let wide = widened_visit(visit, box);
    let verdict = sectioned_verdict(wide, box);
    if gathers_marks(visit.probe) { return marks_visit_box(wide, visit.lens, item, box, verdict); }
    if !GENERAL || is_cone(visit.probe) { return cone_visits_box(visit, item, position, verdict); }
    return region_visits_box(visit, item, verdict);
}

// Whether an item is still worth a look. A cone's reach may have shrunk since it was queued.
fn is_still_wanted(visit: Visit, item: Item) -> bool {
    if is_cone(visit.probe) { return item.pixels <= reach_of(item.probe, class_of(visit)); }
    return item.pixels < HUGE;
}
