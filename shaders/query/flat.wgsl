// Tests every primitive of every instance, and reads no tree. One thread for each probe and `FLAT_SHARE` primitives.
// A run is a piece, and the address of the first of some instances that share it.

#include query/candidate
#include shared/runs

fn test_share(thread: u32) {
    let run = run_of(thread % params.threads_a_probe);
    let shares = (load_piece(run.address + TREE_WORDS).count + FLAT_SHARE - 1u) / FLAT_SHARE;
    let address = run.first + run.offset / shares * INSTANCE_WORDS;
    let item = Item(thread / params.threads_a_probe, instance_here(address), run.address, ROOT, 0.0);

    let visit = visit_of(probe_at(item.probe), load_instance(address), run.address);
    if piece_count(visit.instance) == 0u || !sees_layers(visit.probe.layers, visit.instance) || !is_sought(visit) { return; }
    var position = run.offset % shares * FLAT_SHARE;
    let end = min(position + FLAT_SHARE, visit.piece.count);
    loop {
        // A ray has few candidates, and a software adapter would run the code that queues one in every turn of its loop.
        // For volumes, a loop within a loop would spill registers.
        var tested: Tested;
        loop {
            tested = test_primitive(visit, item, position);
            position++;
            if VOLUMES || tested.is_candidate || position >= end { break; }
        }
        if tested.is_candidate { queue_candidate(visit, item, tested); }
        if position >= end { break; }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    params = load_params(params_address);
    if params.first + id.x < params.end { test_share(params.first + id.x); }
    report_cut_loops();
}
