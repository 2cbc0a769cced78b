// Finds the box of each leaf of a host mesh or a posed one. A run is a piece, and its first leaf.

#include shared/marks
#include shared/primitive
#include shared/runs
#include update/complete_tree
#include update/main

fn update(thread: u32) {
    let run = run_of(thread);
    let tree = load_tree(run.address);
    let piece = load_piece(run.address + TREE_WORDS);
    let leaf = run.first + run.offset;

    var whole = NOTHING;
    for (var lane = 0u; lane < WIDTH; lane++) {
        let position = index_at(tree, leaf * WIDTH + lane, piece.count);
        let primitive = load_primitive(tree, piece, position);
        let extent = extent_at(piece, position);
        if primitive.sound && extent >= 0.0 { whole = joined(whole, box_of(primitive), extent); }
    }
    set_box(tree, 0u, leaf, whole);
}
