// One probe in one piece of one instance: all that a thread loads before it tests a box or a primitive.

#include probe/sections
#include shared/tree

struct Visit {
    probe: Probe,
    lens: Lens,
    instance: Instance,
    tree: Tree,
    piece: Piece,
    // The greatest of the marks in the box at hand.
    extent: f32,
}

fn visit_of(probe: Probe, instance: Instance, tree_at: u32) -> Visit {
    let tree = load_tree(tree_at);
    var lens = lens_on(probe, instance);
    if !BALLS { lens = sectioned(lens, probe, instance, bounds_of(tree)); }
    var visit = Visit(probe, lens, instance, tree, load_piece(tree_at + TREE_WORDS), tree.margin);
    if VOLUMES && is_ordered(probe, instance) { visit.probe.cover = 0u; }
    return visit;
}
