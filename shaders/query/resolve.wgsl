// Copies out the candidates that still matter now that all are in. For a ray, those are the elected hit, and any that
// f32 cannot tell to be farther. `query/candidate.wgsl` says what the keys are.

#include probe/cone
#include probe/region
#include query/main resolve
#load load_record Record work

fn still_matters(keys: vec2u, record: Record) -> bool {
    let probe = probe_at(record.probe);
    if probe.kind == CONE { return bitcast<f32>(keys.x) <= reach_of(record.probe, keys.y); }
    if probe.kind == BALL { return bitcast<f32>(keys.x) <= reach_of(record.probe, 0u); }
    if probe.kind == REGION { return wanted_of(probe, keys.y) != 0u; }

    let distance = atomics.best[best_index(record.probe)].distance;
    if (params.flags & TWO_STEP_REDUCTION) != 0u && keys.y == distance && distance != NONE {
        atomicMin(&atomics.best[best_index(record.probe)].slot, record.slot);
    }
    return keys.x <= distance;
}

fn resolve(thread: u32) {
    let candidate = entry_address(params.input, thread);
    let record = load_record(candidate + KEY_WORDS);
    if !still_matters(vec2(work[candidate], work[candidate + 1u]), record) { return; }
    let words = record_words(record.flags);
    let at = reserve(params.records, words);
    if at == NONE { return; }
    for (var word = 0u; word < words; word++) { work[at + word] = work[candidate + KEY_WORDS + word]; }
}
