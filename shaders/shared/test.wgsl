// Tests one primitive, and stores it as a candidate if it may matter. The atomic only elects; the record is whole.

// `item.index` is the primitive's position in its piece.
fn test_primitive(visit: Visit, item: Item) {
    let primitive = load_primitive(visit.tree, visit.piece, item.index);
    if !primitive.sound || !accepts(visit.piece, item.index) { return; }
    tally(HEADER_PRIMITIVES, 1u);

    // What the resolve pass judges the candidate by.
    var keys: vec2u;
    if !VOLUMES || visit.probe.kind == RAY {
        var meeting = meet_triangle(visit.lens, primitive, culling_of(visit.probe, visit.instance));
        if visit.piece.kind == SPHERE { meeting = meet_sphere(visit.lens, primitive); }
        meeting = in_range(visit.lens, meeting);
        if !meeting.possible || visit.piece.kind < TRIANGLE { return; }
        let elects = meeting.sure && (visit.probe.flags & ALL_HITS) == 0u && ignorance_of(visit.probe, visit.instance.slot) == 0u;
        keys = vec2(ordered(meeting.span.x), select(NONE, ordered(meeting.span.y), elects));
        if elects { nominate(item.probe, keys.y, visit.instance.slot); }
    } else {
        var own = item;
        own.pixels = consider(visit, item, 0u, box_of(primitive));
        if own.pixels == HUGE || !is_open(visit, own) { return; }
        let rank = class_of(visit.probe, visit.piece.kind);
        keys = vec2(bitcast<u32>(own.pixels), select(item.instance, rank, visit.probe.kind == CONE));
    }

    let at = reserve(pass_step.candidates, 1u);
    if at == NONE { return; }
    poke(at, keys.x);
    poke(at + 1u, keys.y);
    write_record(at + 2u, record_of(item.probe, visit.instance, visit.piece, item.index, 0u), visit.instance, primitive);
}
