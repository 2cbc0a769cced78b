// A small fixed grid that strides over a queue, which is cheaper than an indirect dispatch.

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let end = min(pass_step.end, thread_count());
    for (var thread = pass_step.first + id.x; thread < end; thread += pass_step.threads) { run(thread); }
    if loops_were_cut() { poke(HEADER_CUT, 1u); }
}
