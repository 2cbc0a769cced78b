// Tests one primitive, and queues it as a candidate if it may matter.
//
// A candidate is two keys and a record. The resolve pass holds the keys against what is known once all are in:
//
//   probe    first key                     second key
//   ray      its least distance, or 0      its greatest, if it was nominated
//   cone     its pixels from the cursor    its class
//   marks    its least height, or 0        0
//   ball     its least reach               -
//   region   -                             its instance

#include probe/kinds
#include shared/record

// For a primitive that fits a lens. Whether a sliver has an area is for the CPU to say.
fn is_surely_sound(primitive: Primitive, kind: u32) -> bool {
    let along = primitive.b - primitive.a;
    let spread = largest(abs(cross(unit_size(along), unit_size(primitive.c - primitive.a))));
    // Flushing may turn the shortest side that has unit size by a thousandth.
    return kind == POINT || select(largest(abs(along)) > TINY, spread > 0.01, kind == TRIANGLE);
}

struct Tested {
    is_candidate: bool,
    keys: vec2u,
    // For a region: what the primitive surely shows, so that the CPU need not judge it.
    evidence: u32,
    position: u32,
    primitive: Primitive,
}

// Both count from the start of the item's piece: `place` in the order of its tree, and `position` in that of its data. They
// differ only for a host mesh that the GPU has sorted.
fn test_primitive(visit: Visit, item: Item, place: u32) -> Tested {
    let position = index_at(visit.tree, place, visit.piece.count);
    let primitive = load_primitive(visit.tree, visit.piece, position);
    var tested = Tested(false, vec2(0u, NONE), 0u, position, primitive);
    if primitive.sound && is_shown(visit.piece, position) && has_primitive(visit, position) {
        count_primitives(1u);
        if is_ray(visit.probe) {
            var crossing = cross_triangle(visit.lens, primitive, back_faces_of(visit.probe, visit.instance));
            if visit.piece.kind == SPHERE { crossing = cross_sphere(visit.lens, box_of(primitive)); }
            tested.is_candidate = crossing.possible && visit.piece.kind >= TRIANGLE;
            if tested.is_candidate { tested.keys = vec2(ordered(crossing.span.x), select(NONE, ordered(crossing.span.y), crossing.sure)); }
        } else {
            var own = item;
            own.key = visit_primitive(visit, item, position, primitive);
            tested.is_candidate = is_still_wanted(visit, own);
            tested.keys = vec2(bitcast<u32>(own.key), select(item.instance, class_of(visit), is_cone(visit.probe)));
            let is_evidence = tested.is_candidate && is_region(visit.probe) && own.key > 0.0;
            if is_evidence && is_surely_sound(primitive, visit.piece.kind) { tested.evidence = u32(own.key); }
        }
    }
    return tested;
}

fn queue_candidate(visit: Visit, item: Item, tested: Tested) {
    var keys = tested.keys;
    if is_ray(visit.probe) {
        let counts = !is_cut_out(visit.probe, visit.instance) && how_ignored(visit.probe, visit.instance.slot) == 0u;
        if is_ordered(visit.probe, visit.instance) { keys.x = 0u; }
        if !counts || (visit.probe.flags & ALL_HITS) != 0u { keys.y = NONE; }
        if keys.y != NONE { nominate(item.probe, keys.y, visit.instance.slot); }
    } else if is_region(visit.probe) && tested.evidence != 0u {
        report(Record(item.probe, tested.evidence, 0u, visit.instance.slot, visit.instance.index, visit.piece.first + tested.position));
        return;
    }

    let at = reserve(params.candidates, 1u);
    if at == NONE { return; }
    work[at] = keys.x;
    work[at + 1u] = keys.y;
    let record = record_of(item.probe, visit.instance, visit.piece, tested.position, 0u);
    write_record(at + KEY_WORDS, record, visit.instance, visit.piece, tested.primitive);
}
