// A triangle of a strip is wound by its distance from the last restart, which may lie any way back.
//
// So the restarts are kept as a pyramid of bits. Level 0 has a bit for the first index of each triangle, and each level
// above it has a bit for each word below that is not zero.

#include shared/bindings

// Enough for any u32.
const RESTART_LEVELS = 7u;

fn words_on(restarts: Restarts, level: u32) -> u32 {
    return (((restarts.triangles - 1u) >> (5u * level)) >> 5u) + 1u;
}

fn level_address(restarts: Restarts, level: u32) -> u32 {
    let last = vec3(restarts.triangles - 1u);
    let low = select(vec3(0u), (last >> vec3(5u, 10u, 15u)) + 1u, vec3(0u, 1u, 2u) < vec3(level));
    let high = select(vec3(0u), (last >> vec3(20u, 25u, 30u)) + 1u, vec3(3u, 4u, 5u) < vec3(level));
    return restarts.address + dot(low + high, vec3(1u));
}

// The first triangle of the strip that holds this one. Every thread takes each turn of the loops, since Mesa's GL gets
// them wrong if threads leave early.
fn strip_start(restarts: Restarts, triangle: u32) -> u32 {
    var top = NONE;
    var at = NONE;
    for (var level = 0u; level < RESTART_LEVELS; level++) {
        let own = triangle >> (5u * level);
        if top == NONE && own != 0u {
            let earlier = tables[level_address(restarts, level) + own / 32u] & ((1u << (own % 32u)) - 1u);
            if earlier != 0u {
                top = level;
                at = (own & ~31u) + firstLeadingBit(earlier);
            }
        }
    }
    for (var level = RESTART_LEVELS - 1u; level > 0u; level--) {
        if top != NONE && level <= top { at = 32u * at + firstLeadingBit(tables[level_address(restarts, level - 1u) + at]); }
    }
    // With no restart before it, this wraps to 0.
    return at + 1u;
}
