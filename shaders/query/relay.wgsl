// Culls and tests in one workgroup, with a barrier between the passes. For a few rays, dispatches cost more than the work.

#include query/cull_instances
#include query/cull_meshes
#include query/test_primitives
#include query/stride cull_instances
#include query/stride cull_meshes
#include query/stride test_primitives
#load load_relay Relay upload

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(local_invocation_index) id: u32) {
    let relay = load_relay(params_address);
    var at = relay.first;
    loop {
        params = load_params(at);
        stride_cull_instances(id, id);
        storageBarrier();
        at += PARAMS_WORDS;
        if at >= relay.first_in_meshes { break; }
    }
    loop {
        params = load_params(at);
        stride_cull_meshes(id, id);
        storageBarrier();
        at += PARAMS_WORDS;
        if at >= relay.last { break; }
    }
    params = load_params(relay.last);
    stride_test_primitives(id, id);
    report_cut_loops();
}
