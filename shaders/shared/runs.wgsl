// Maps a flat thread index to (run, offset), so that one dispatch serves many meshes.

#include shared/bindings
#load load_run Run upload

struct RunThread {
    // The run's own record.
    address: u32,
    first: u32,
    // The thread's place in the run.
    offset: u32,
    stride: u32,
}

// The runs are sorted by their first thread, which is their first word.
fn run_of(thread: u32) -> RunThread {
    var low = 0u;
    var high = params.run_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if upload[params.runs + middle * RUN_WORDS] <= thread { low = middle; } else { high = middle; }
    }
    let run = load_run(params.runs + low * RUN_WORDS);
    return RunThread(run.address, run.first, thread - run.first_thread, run.stride);
}

// The item that a thread takes after this one, or `NONE`.
fn next_in(run: RunThread, item: u32) -> u32 {
    return select(item + run.stride, NONE, run.stride == 0u);
}
