// Writes one level of the pyramid that `update/restarts.wgsl` explains. One thread a word. A run is a `Copying`.

#include shared/primitive
#include shared/runs
#include update/main
#include update/restarts
#load load_copying Copying upload

fn update(thread: u32) {
    let run = run_of(thread);
    let copying = load_copying(run.address);
    let level = params.level;
    let below = level_address(copying.restarts, max(level, 1u) - 1u);
    let end = select(words_on(copying.restarts, max(level, 1u) - 1u), copying.piece.count, level == 0u);

    var word = 0u;
    for (var at = 32u * run.offset; at < min(32u * run.offset + 32u, end); at++) {
        var is_set: bool;
        if level == 0u { is_set = is_restart(copying.piece, host_index(copying.piece, at)); } else { is_set = tables[below + at] != 0u; }
        word |= u32(is_set) << (at % 32u);
    }
    // Level 0 goes piece by piece, and the others for the whole mesh.
    tables[level_address(copying.restarts, level) + copying.piece.first / 32u + run.offset] = word;
}
