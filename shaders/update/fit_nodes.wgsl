// Finishes the nodes on two levels of a tree. A run is a tree, and its first node on the upper level.

#include shared/runs
#include update/complete_tree
#include update/main

fn fit_nodes(tree_at: u32, tree: Tree, level: u32, top: u32) {
    var whole = NOTHING;
    for (var middle = top * WIDTH; middle < (top + 1u) * WIDTH && has_lane(tree, level + 1u, middle); middle++) {
        whole = finish_node(tree, level, middle);
        if level + 1u < tree.height { set_box(tree, level + 1u, middle, whole); }
    }
    if level + 1u < tree.height { whole = finish_node(tree, level + 1u, top); }

    if level + 2u < tree.height {
        set_box(tree, level + 2u, top, whole);
    } else {
        var fitted = tree;
        fitted.low = whole.box.low;
        fitted.high = whole.box.high;
        fitted.margin = whole.margin;
        store_tree(tree_at, fitted);
    }
}

fn update(thread: u32) {
    let run = run_of(thread);
    let tree = load_tree(run.address);
    // A tree over counted instances may be smaller than the CPU allows for.
    let level = params.level;
    if level >= tree.height || !has_lane(tree, level + 2u, run.first + run.offset) { return; }
    for (var top = run.first + run.offset;;) {
        fit_nodes(run.address, tree, level, top);
        top = next_in(run, top);
        if !has_lane(tree, level + 2u, top) { break; }
    }
}
