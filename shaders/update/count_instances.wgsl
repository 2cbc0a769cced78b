// Cuts a group's tree down to the instances that the host's buffer counts. One thread a group. A run is a `Counting`.

#include shared/runs
#include update/complete_tree
#include update/main
#load load_counting Counting upload

fn update(thread: u32) {
    let counting = load_counting(run_of(thread).address);
    let count = min(max(vertices[counting.count], counting.first_index) - counting.first_index, counting.capacity);
    var tree = load_tree(counting.tree);
    // The places that fall out of use become vacancies, since the flat kernel reads them all.
    page[counting.extent] = max(tree.leaves, count);
    tree.leaves = count;
    tree.height = firstLeadingBit(max(count, 2u) - 1u) / 3u + 1u;
    tree.low = EMPTY.low;
    tree.high = EMPTY.high;
    store_tree(counting.tree, tree);
}
