// The words that threads race for: each ray's best hit, the counters, the reach of cones and the notes of regions.
//
// Nothing else is atomic, because on Direct3D and GL even an atomic load or store is a read-modify-write. For the same
// reason the resolve pass, which runs once the races are over, sees plain words wherever it can.

#include shared/bindings

struct Atomics {
    best: array<Best, MOST_PROBES>,
    header: Header,
    // The state of each probe, then the notes.
    words: array<Word>,
}

@group(0) @binding(3) var<storage, read_write> atomics: Atomics;

// Counted from the end, so that the entries in use lie next to the header and are read back with it.
fn best_index(probe: u32) -> u32 {
    return MOST_PROBES - 1u - probe;
}

#if ATOMIC_64
// The reduction in one step: the least (distance, object slot), packed into 64 bits.
alias Best = atomic<u64>;

fn nominate(probe: u32, distance: u32, slot: u32) {
    atomicMin(&atomics.best[best_index(probe)], (u64(distance) << 32u) | u64(slot));
}
#else
// The same reduction in two exact steps: here the least distance, and in the resolve pass the least slot among the hits
// at that distance. The two halves lie as in the 64-bit word.
struct Best {
    slot: atomic<u32>,
    distance: Word,
}
#endif

#if RESOLVES
alias Word = u32;

fn load_word(at: u32) -> u32 {
    return atomics.words[at];
}
#else
alias Word = atomic<u32>;

fn load_word(at: u32) -> u32 {
    return atomicLoad(&atomics.words[at]);
}

#if !ATOMIC_64
fn nominate(probe: u32, distance: u32, slot: u32) {
    atomicMin(&atomics.best[best_index(probe)].distance, distance);
}
#endif
#endif

fn count_boxes(count: u32) {
    if COUNT_WORK { atomicAdd(&atomics.header.boxes, count); }
}

fn count_primitives(count: u32) {
    if COUNT_WORK { atomicAdd(&atomics.header.primitives, count); }
}

// Mesa 22 ends all loops of a shader after 65,535 iterations, in silence; later loops then run once.
fn loops_were_cut() -> bool {
    var sum = 0u;
    for (var turn = 0u; turn < params.two; turn++) { sum = sum * 3u + 1u; }
    return sum != 4u;
}

fn report_cut_loops() {
    if loops_were_cut() { atomicStore(&atomics.header.loops_cut, 1u); }
}
