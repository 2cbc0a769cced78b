// Copies out the candidates that still matter now that all are in. For a ray, those are the elected hit, and any that
// f32 cannot tell to be farther.

fn resolve_threads() -> u32 {
    return max(queue_length(pass_step.candidates), 1u);
}

fn still_matters(keys: vec2u, record: Record) -> bool {
    let probe = probe_at(record.probe);
    if probe.kind == CONE { return bitcast<f32>(keys.x) <= reach_of(record.probe, keys.y); }
    if probe.kind == REGION { return wanted_of(probe, keys.y) != 0u; }

    let best = &work.best[best_index(record.probe)];
    let distance = atomicLoad(&(*best).distance);
    if (pass_step.flags & TWO_STEP_REDUCTION) != 0u && keys.y == distance && distance != NONE {
        atomicMin(&(*best).slot, record.slot);
    }
    return keys.x <= distance;
}

fn resolve(thread: u32) {
    if thread == 0u { poke(HEADER_SERIAL, tables[TABLE_SERIAL]); }
    if thread >= queue_length(pass_step.candidates) { return; }

    let candidate = pass_step.candidates.x + thread * pass_step.candidates.w;
    let record = load_record(candidate + 2u);
    if !still_matters(vec2(peek(candidate), peek(candidate + 1u)), record) { return; }
    let words = record_words(record.flags);
    let at = reserve(pass_step.records, words);
    if at == NONE { return; }
    for (var word = 0u; word < words; word++) { poke(at + word, peek(candidate + 2u + word)); }
}
