// The same reduction in two exact steps, for devices without 64-bit atomics: the least distance, and then, in the
// resolve pass, the least slot among the hits at that distance. The two halves lie as in the 64-bit word.

struct Best {
    slot: atomic<u32>,
    distance: atomic<u32>,
}

struct Work {
    best: array<Best, MOST_PROBES>,
    words: array<atomic<u32>>,
}

fn nominate(probe: u32, distance: u32, slot: u32) {
    atomicMin(&work.best[best_index(probe)].distance, distance);
}
