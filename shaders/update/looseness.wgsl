// Tells when the boxes over host data have grown so much that it should be sorted again.
//
// The measure is the mean logarithm of a box's size, summed over the levels. The low levels show data that mixes, and
// the high ones a few items that leap. No outlier sways a logarithm. It is also taken relative to the top level, for
// data that shrinks as it mixes.

#include update/complete_tree
#load load_looseness Looseness tables
#store store_looseness Looseness tables

// The bits of a float grow as its logarithm does. With this many dropped, a doubling is 256.
const LOG_SHIFT = 15u;
const DOUBLING = 256;
const SAMPLED_BOXES = 64u;

fn mean_log_size(tree: Tree, level: u32) -> i32 {
    let lanes = ((tree.leaves - 1u) >> (3u * level)) + 1u;
    let samples = min(lanes, SAMPLED_BOXES);
    var sum = 0u;
    var count = 0u;
    for (var index = 0u; index < samples; index++) {
        let box = load_page_box(box_address(tree, level, index * lanes / samples));
        if fits(box, ENDLESS) {
            sum += bitcast<u32>(max(largest(half_of(box)), TINY)) >> LOG_SHIFT;
            count++;
        }
    }
    return i32(sum / max(count, 1u));
}

fn looseness_of(tree: Tree) -> Looseness {
    let height = min(tree.height, MOST_COMPLETE_HEIGHT);
    var sum = 0;
    var top = 0;
    for (var level = 0u; level < height; level++) {
        top = mean_log_size(tree, level);
        sum += top;
    }
    return Looseness(sum, sum - i32(height) * top, 0u);
}

fn measure(sorting: Sorting, tree: Tree) {
    let now = looseness_of(tree);
    var then = load_looseness(sorting.looseness);
    then.is_due = u32(tree.order == 0u || max(now.absolute - then.absolute, now.relative - then.relative) > DOUBLING);
    store_looseness(sorting.looseness, then);
}
