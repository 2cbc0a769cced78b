// Finds the box of each instance that only the GPU can bound. A run is a group's tree, and its first leaf.

#include shared/marks
#include shared/runs
#include update/complete_tree
#include update/main

fn fit_instance(tree: Tree, anchor: Anchor, leaf: u32) {
    let instance = load_instance(tree.data + leaf * INSTANCE_WORDS);

    var whole = NOTHING;
    let pieces = piece_count(instance);
    for (var piece = 0u; piece < pieces; piece++) {
        let own = load_tree(piece_address(instance, piece));
        whole = joined(whole, bounds_of(own), own.margin);
    }
    let local = whole.box;
    let margin = margin_of(instance, whole.margin);

    let space = space_of(instance, anchor.cell, anchor.offset);
    var box = EVERYTHING;
    if is_empty(local) {
        box = EMPTY;
    } else if fits(local, space.limit) {
        // The offset takes the longest path: 4 roundings to make it, 3 to add it, and 1 to add the half.
        let stretch = absolute(space.linear);
        let centre = space.linear * centre_of(local) + space.offset;
        let flushed = TINY * max(largest_entry(space.linear), max(largest(magnitude_of(local)), 1.0));
        let half = stretch * half_of(local) + ROUNDING * (stretch * magnitude_of(local) + space.size) + flushed;
        let grown = half + margin.y * (1.0 + ROUNDING);
        box = Aabb(centre - grown, centre + grown);
    }
    set_box(tree, 0u, leaf, Fitted(box, select(0.0, max(margin.x, LEAST_MARGIN), (instance.flags & THIN) != 0u)));
}

fn update(thread: u32) {
    let run = run_of(thread);
    let tree = load_tree(run.address);
    let anchor = load_anchor(run.address + TREE_WORDS);
    for (var leaf = run.first + run.offset;;) {
        if leaf < tree.leaves { fit_instance(tree, anchor, leaf); }
        leaf = next_in(run, leaf);
        if leaf >= tree.leaves { break; }
    }
}
