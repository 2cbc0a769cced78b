// The shape of a tree: complete and eight wide, with the boxes of its leaves at level 0.

#include shared/bindings
#include shared/box
#load load_tree Tree tables

fn bounds_of(tree: Tree) -> Aabb {
    return Aabb(tree.low, tree.high);
}

// Whether a tree has this box. The rest of its last node was never written.
fn has_box(tree: Tree, level: u32, index: u32) -> bool {
    return tree.leaves > 0u && index <= (tree.leaves - 1u) >> (3u * level);
}

// Where a box's least x stands. Its other five sides follow, `WIDTH` words apart.
fn box_address(tree_at: u32, level: u32, index: u32) -> u32 {
    return tables[tree_at + TREE_LEVELS + level] + index / WIDTH * NODE_WORDS + index % WIDTH;
}

// Each pass descends two levels, so a tree of odd height starts one level above its root.
fn entry_level(tree: Tree) -> u32 {
    return (tree.height + 1u) & ~1u;
}

#if UPDATES
#load load_page_box Aabb page WIDTH
#store store_box Aabb page WIDTH
#else
#load load_instance_box Aabb instances WIDTH
#load load_mesh_box Aabb boxes WIDTH
#endif
