// Finishes the nodes on two levels of a tree. A run is a tree, and its first node on the upper level.

#include shared/runs
#include update/complete_tree
#include update/main

fn update(thread: u32) {
    let run = run_of(thread);
    var tree = load_tree(run.address);
    let level = params.level;
    let top = run.first + run.offset;

    var whole = EMPTY;
    for (var middle = top * WIDTH; middle < (top + 1u) * WIDTH && has_lane(tree, level + 1u, middle); middle++) {
        whole = finish_node(tree, level, middle);
        if level + 1u < tree.height { set_box(tree, level + 1u, middle, whole); }
    }
    if level + 1u < tree.height { whole = finish_node(tree, level + 1u, top); }

    if level + 2u < tree.height {
        set_box(tree, level + 2u, top, whole);
    } else {
        tree.low = whole.low;
        tree.high = whole.high;
        store_tree(run.address, tree);
    }
}
