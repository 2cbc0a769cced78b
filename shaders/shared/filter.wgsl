// What a query's filter lets through, apart from its sections. The CPU applies it again; here it only culls.

#include shared/bindings

fn sees_layers(layers: vec2u, instance: Instance) -> bool {
    return any((layers & instance.layers) != vec2(0u));
}

// Whether a mask or the filter's own test may cut a hit away. Only the CPU can tell, so no such hit is sure.
fn is_cut_out(probe: Probe, instance: Instance) -> bool {
    return (probe.flags & CPU_JUDGES_EACH) != 0u || ((probe.flags & HEEDS_MASKS) != 0u && (instance.flags & MASKED) != 0u);
}

// Whether no surface before it can be relied on to hide it.
fn is_ordered(probe: Probe, instance: Instance) -> bool {
    return (probe.flags & AMONG_ORDERED) != 0u && (instance.flags & ORDERED) != 0u;
}

// `WHOLLY`, `IN_PART`, or 0 for not at all. Each entry of the sorted list is an object's slot, above those two bits.
fn how_ignored(probe: Probe, slot: u32) -> u32 {
    var low = 0u;
    var high = probe.ignored_count;
    var how = 0u;
    while low < high {
        let middle = (low + high) / 2u;
        let entry = upload[probe.ignored + middle];
        if entry >> 2u == slot { how = entry & 3u; }
        if entry >> 2u < slot { low = middle + 1u; } else { high = middle; }
    }
    return how;
}

// False for a primitive of a hidden part.
fn is_shown(piece: Piece, position: u32) -> bool {
    if piece.parts == NONE { return true; }
    let part = boxes[piece.parts + position];
    return part == NONE || ((tables[piece.hidden + part / 32u] >> (part % 32u)) & 1u) == 0u;
}
