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

// Whether a probe may touch anything in a box of instances.
fn may_touch(probe: Probe, lens: Lens, box: Aabb) -> bool {
    if is_ray(probe) { return ray_enters(lens, box) < HUGE; }
    var own = probe;
    if (probe.flags & AMONG_ORDERED) != 0u { own.cover = 0u; }
    return touches(probe, volume_verdict(own, lens, box));
}

// Judges the box of the primitive at a position or, with `NONE`, that of the item's link. Returns its `Item.pixels`.
fn visit_box(visit: Visit, item: Item, position: u32, box: Aabb) -> f32 {
    if is_ray(visit.probe) { return select(HUGE, 0.0, ray_enters(visit.lens, box) < HUGE); }
    let verdict = sectioned_verdict(visit, box);
    if !GENERAL || is_cone(visit.probe) { return cone_visits_box(visit, item, position, verdict); }
    return region_visits_box(visit, item, verdict);
}

// Whether an item is still worth a look. A cone's reach may have shrunk since it was queued.
fn is_still_wanted(visit: Visit, item: Item) -> bool {
    if is_cone(visit.probe) { return item.pixels <= reach_of(item.probe, class_of(visit)); }
    return item.pixels < HUGE;
}
