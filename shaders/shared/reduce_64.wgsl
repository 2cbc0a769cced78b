// The reduction in one step: the least (distance, object slot), packed into 64 bits.

struct Work {
    best: array<atomic<u64>, MOST_PROBES>,
    words: array<atomic<u32>>,
}

fn nominate(probe: u32, distance: u32, slot: u32) {
    atomicMin(&work.best[best_index(probe)], (u64(distance) << 32u) | u64(slot));
}
