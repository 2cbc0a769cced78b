// The state that a cone or a region builds up as the passes go.

// Points rank first, then lines, then surfaces. In a snap all vertices rank alike.
fn class_of(probe: Probe, kind: u32) -> u32 {
    return select(min(kind - 1u, SURFACES), SURFACES, (probe.flags & SNAP) != 0u);
}

fn state_of(probe: u32) -> u32 {
    return HEADER_WORDS + probe * STATE_WORDS;
}

// The pixels within which a class must be gathered. Surfaces are needed as far out as the things they may hide.
// Once all instances are culled, it only shrinks.
fn reach_of(probe: u32, rank: u32) -> f32 {
    let state = state_of(probe);
    let hidden = select(0u, peek(state + STATE_SEEN), rank == SURFACES);
    let points = select(0u, peek(state), (hidden & 1u) != 0u);
    let lines = select(0u, peek(state + 1u), (hidden & 2u) != 0u);
    return bitcast<f32>(max(peek(state + rank), max(points, lines)));
}

// Two bits of evidence for each instance, as the bit's address.
fn mark_of(probe: Probe, instance: u32) -> vec2u {
    let index = page_of(instance) * pass_step.page_instances + word_of(instance) / INSTANCE_WORDS;
    return vec2(probe.marks + index / 16u, 2u * (index % 16u));
}

// Whether it matters which primitive a fact comes from.
fn is_detailed(probe: Probe, piece: Piece) -> bool {
    return (probe.flags & WITH_PRIMITIVES) != 0u || piece.parts != NONE;
}

// The facts that could still change an instance's fate. Nothing is ever marked of a detailed one.
fn wanted_of(probe: Probe, instance: u32) -> u32 {
    let mark = mark_of(probe, instance);
    let known = (peek(mark.x) >> mark.y) & (TOUCHES | SPILLS);
    return select(select(TOUCHES, TOUCHES | SPILLS, (probe.flags & INSIDE) != 0u) & ~known, 0u, (known & SPILLS) != 0u);
}
