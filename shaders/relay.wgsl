// Culls and tests in one workgroup, with a barrier between the passes.

@group(0) @binding(0) var<storage> relay: Relay;
var<private> pass_step: Step;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(local_invocation_index) id: u32) {
    let first_in_meshes = relay.first_in_meshes;
    let last = relay.last;
    var at = relay.first;
    loop {
        pass_step = load_step(at);
        stride_cull_instances(id);
        storageBarrier();
        at += STEP_WORDS;
        if at >= first_in_meshes { break; }
    }
    loop {
        pass_step = load_step(at);
        stride_cull_meshes(id);
        storageBarrier();
        at += STEP_WORDS;
        if at >= last { break; }
    }
    pass_step = load_step(last);
    stride_test_primitives(id);
    if loops_were_cut() { poke(HEADER_CUT, 1u); }
}
