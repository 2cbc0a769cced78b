// Tests every primitive of every instance, and reads no tree. One thread for each probe and run of primitives.
// A job is the first of some instances, and a piece that they share.

fn flat_threads() -> u32 {
    return NONE;
}

fn flat(thread: u32) {
    let job = job_of(thread % pass_step.width);
    let runs = (load_piece(job.b + TREE_WORDS).count + FLAT_RUN - 1u) / FLAT_RUN;
    let address = job.a + job.thread / runs * INSTANCE_WORDS;
    var item = Item(thread / pass_step.width, 0u, (pass_step.instance_page << PAGE_BITS) | address, job.b, 0u, 0.0);

    let visit = visit_of(probe_at(item.probe), load_instance(address), job.b);
    if piece_count(visit.instance) == 0u || !sees_layers(visit.probe.layers, visit.instance) { return; }
    let first = job.thread % runs * FLAT_RUN;
    for (item.index = first; item.index < first + FLAT_RUN; item.index++) { test_primitive(visit, item); }
}
