// Runs a strided pass as a dispatch of its own.

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    stride_PASS(id.x);
    if loops_were_cut() { poke(HEADER_CUT, 1u); }
}
