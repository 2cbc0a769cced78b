// Axis-aligned boxes: the record `Aabb`.

#include shared/float

const EMPTY = Aabb(vec3(HUGE), vec3(-HUGE));
const EVERYTHING = Aabb(vec3(-HUGE), vec3(HUGE));

fn is_empty(box: Aabb) -> bool {
    return box.low.x > box.high.x;
}

fn join(a: Aabb, b: Aabb) -> Aabb {
    return Aabb(min(a.low, b.low), max(a.high, b.high));
}

fn magnitude_of(box: Aabb) -> vec3f {
    return max(abs(box.low), abs(box.high));
}

// The functions below, and all others that compute with a box, need one that fits the limit of its `Space`.
fn fits(box: Aabb, limit: f32) -> bool {
    return largest(magnitude_of(box)) <= limit;
}

fn centre_of(box: Aabb) -> vec3f {
    return (box.low + box.high) * 0.5;
}

fn half_of(box: Aabb) -> vec3f {
    return (box.high - box.low) * 0.5;
}
