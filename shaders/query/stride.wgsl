// A small fixed grid strides over a queue, which is cheaper than an indirect dispatch. PASS stands for a pass's name.

#include shared/queue

fn stride_PASS(id: u32, local_id: u32) {
    let queued = length_of(params.input, local_id) * params.threads_an_entry;
    let end = select(params.end, min(params.end, queued), params.threads_an_entry > 0u);
    // Mesa 22 runs a loop's body once more if its test stands first.
    for (var thread = params.first + id;;) {
        if thread < end { PASS(thread); }
        thread += params.threads;
        if thread >= end { break; }
    }
}
