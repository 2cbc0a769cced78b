// Refits two levels of a tree from the one below them. A run is a tree, and its first box of the upper level.

#include shared/runs
#include shared/tree
#include update/main
#store store_tree Tree tables

fn update(thread: u32) {
    let run = run_of(thread);
    var tree = load_tree(run.address);
    let level = params.level;
    let top = run.first + run.offset;

    var whole = EMPTY;
    for (var middle = top * WIDTH; middle < (top + 1u) * WIDTH && has_box(tree, level + 1u, middle); middle++) {
        var box = EMPTY;
        for (var low = middle * WIDTH; low < (middle + 1u) * WIDTH && has_box(tree, level, low); low++) {
            box = join(box, load_page_box(box_address(run.address, level, low)));
        }
        if level + 1u < tree.height { store_box(box_address(run.address, level + 1u, middle), box); }
        whole = join(whole, box);
    }

    if level + 2u < tree.height {
        store_box(box_address(run.address, level + 2u, top), whole);
    } else {
        tree.low = whole.low;
        tree.high = whole.high;
        store_tree(run.address, tree);
    }
}
