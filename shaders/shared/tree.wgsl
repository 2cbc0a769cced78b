// The one form of tree, as `src/bvh/tree.rs` declares it: nodes of eight lanes, each with a box and a link.
//
// A link is the index of a node, or that of a leaf with the bit `LEAF`. A lane with no child has an empty box, so a walk
// never follows its link.

#include shared/bindings
#include shared/box
#load load_tree Tree tables
#load load_anchor Anchor tables

const ROOT = 0u;

fn bounds_of(tree: Tree) -> Aabb {
    return Aabb(tree.low, tree.high);
}

fn is_leaf(link: u32) -> bool {
    return link >= LEAF;
}

fn leaf_of(link: u32) -> u32 {
    return link - LEAF;
}

// Where a lane's box and link are loaded from. The lanes of a node follow one another.
fn lane_address(tree: Tree, node: u32, lane: u32) -> u32 {
    return tree.nodes + node * NODE_WORDS + lane;
}

// The host's own index of the primitive or instance at a position, which is one of `count`. For our own, the position.
fn index_at(tree: Tree, position: u32, count: u32) -> u32 {
    if tree.order == 0u || position >= count { return position; }
#if UPDATES
    return page[tree.order + position];
#else
    return boxes[tree.order + position];
#endif
}

#if !UPDATES
#load load_instance_box Aabb instances WIDTH
#load load_mesh_box Aabb boxes WIDTH

fn load_instance_link(lane_at: u32) -> u32 {
    return instances[lane_at + NODE_LINKS];
}

fn load_mesh_link(lane_at: u32) -> u32 {
    return boxes[lane_at + NODE_LINKS];
}
#endif
