// A small fixed grid that strides over a queue, which is cheaper than an indirect dispatch. PASS stands for a pass's name.

fn stride_PASS(id: u32) {
    let end = min(pass_step.end, PASS_threads());
    for (var thread = pass_step.first + id;;) {
        if thread < end { PASS(thread); }
        thread += pass_step.threads;
        if thread >= end { break; }
    }
}
