// A triangle of a strip is wound by its distance from the last restart, which may lie any way back.
//
// So the restarts are kept as a pyramid of bits. Level 0 has a bit for the first index of each triangle, and each level
// above it has a bit for each word below that is not zero.

#include shared/bindings

fn words_on(restarts: Restarts, level: u32) -> u32 {
    return (((restarts.triangles - 1u) >> (5u * level)) >> 5u) + 1u;
}

fn level_address(restarts: Restarts, level: u32) -> u32 {
    var address = restarts.address;
    for (var below = 0u; below < level; below++) { address += words_on(restarts, below); }
    return address;
}

// The first triangle of the strip that holds this one.
fn strip_start(restarts: Restarts, triangle: u32) -> u32 {
    var level = 0u;
    var at = triangle;
    var earlier = 0u;
    loop {
        earlier = tables[level_address(restarts, level) + at / 32u] & ((1u << (at % 32u)) - 1u);
        at /= 32u;
        if earlier != 0u || at == 0u { break; }
        level++;
    }
    if earlier == 0u { return 0u; }

    at = 32u * at + firstLeadingBit(earlier);
    for (; level > 0u; level--) { at = 32u * at + firstLeadingBit(tables[level_address(restarts, level - 1u) + at]); }
    return at + 1u;
}
