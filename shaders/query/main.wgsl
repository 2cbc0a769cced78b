// Runs a strided pass as a dispatch of its own. PASS stands for its name.

#include query/stride PASS

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local_id: u32) {
    params = load_params(params_address);
    stride_PASS(id.x, local_id);
    report_cut_loops();
#if RESOLVES
    if id.x == 0u { atomics.header.serial = tables[TABLE_SERIAL]; }
#endif
}
