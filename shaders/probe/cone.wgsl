// A cone gathers the primitives within its reach: so many pixels from the cursor.
//
// The reach starts as the whole radius. Every box holds something, so each one that is seen pulls the reach in to its
// own far side. That is only a guess, since what it holds may be hidden: the CPU checks it, and asks again if need be.
// Points, lines and surfaces rank apart, so each class has a reach of its own.

#include probe/marks
#include shared/queue

// Points rank first, then lines, then surfaces. In a snap all vertices rank alike, and so do gathered marks.
fn class_of(visit: Visit) -> u32 {
    let own = select(min(visit.piece.kind - 1u, SURFACES), 0u, gathers_marks(visit.probe));
    return select(own, SURFACES, (visit.probe.flags & SNAP) != 0u);
}

// Surfaces are needed as far out as the things that they may hide. Once all instances are culled, it only shrinks.
fn reach_of(probe: u32, own_class: u32) -> f32 {
    let state = probe * STATE_WORDS;
    var reach = load_word(state + own_class);
    if own_class == SURFACES {
        let seen = load_word(state + STATE_SEEN);
        if (seen & 1u) != 0u { reach = max(reach, load_word(state)); }
        if (seen & 2u) != 0u { reach = max(reach, load_word(state + 1u)); }
    }
    return bitcast<f32>(reach);
}

#if !RESOLVES
fn cone_enters_piece(visit: Visit, item: Item) {
    atomicOr(&atomics.words[item.probe * STATE_WORDS + STATE_SEEN], 1u << class_of(visit));
}

fn cone_visits_box(visit: Visit, item: Item, position: u32, verdict: Verdict) -> f32 {
    if !touches(visit.probe, verdict) { return HUGE; }
    let reach = bitcast<u32>(max(verdict.pixels.y + REACH_MARGIN, visit.probe.least_reach));
    let at = item.probe * STATE_WORDS + class_of(visit);
    // A single point or vertex may be hidden, so only whole boxes of them shrink the reach. That often spares a retry.
    let cannot_be_hidden = visit.piece.kind >= TRIANGLE && (visit.probe.flags & SNAP) == 0u;
    let is_likely_seen = (position == NONE || cannot_be_hidden) && verdict.is_uncut && !verdict.is_shaded;
    if is_likely_seen && reach < load_word(at) { atomicMin(&atomics.words[at], reach); }
    return verdict.pixels.x;
}
#endif
