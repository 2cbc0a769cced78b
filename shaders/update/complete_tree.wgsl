// How the passes that fit boxes build a tree: as a complete one, with the leaves in the order in which they come.
//
// Lane `i` of level 0 holds leaf `i`, and lane `i` of a higher level holds the node with the lanes `8i` to `8i + 7` of
// the level below. Nodes are numbered as in a heap, so the children of node `n` are the nodes from `8n + 1` on.
//
// Each lane keeps its margin in a spare word of its node. The node's own takes the place of the first, which can only
// overstate that.

#include shared/tree
#load load_page_box Aabb page WIDTH
#store store_box Aabb page WIDTH
#store store_tree Tree tables

fn has_lane(tree: Tree, level: u32, index: u32) -> bool {
    return tree.leaves > 0u && index <= (tree.leaves - 1u) >> (3u * level);
}

fn node_on(tree: Tree, level: u32, index: u32) -> u32 {
    let nodes_above = ((1u << (3u * (tree.height - 1u - level))) - 1u) / 7u;
    return nodes_above + index;
}

// A box with its margin.
struct Fitted {
    box: Aabb,
    margin: f32,
}

const NOTHING = Fitted(EMPTY, 0.0);

fn joined(whole: Fitted, box: Aabb, margin: f32) -> Fitted {
    return Fitted(join(whole.box, box), max(whole.margin, margin));
}

fn box_address(tree: Tree, level: u32, index: u32) -> u32 {
    return lane_address(tree, node_on(tree, level, index / WIDTH), index % WIDTH);
}

fn set_box(tree: Tree, level: u32, index: u32, fitted: Fitted) {
    store_box(box_address(tree, level, index), fitted.box);
    page[box_address(tree, level, index) + NODE_MARGIN] = bitcast<u32>(fitted.margin);
}

// Writes the rest of a node whose children have their boxes, and returns the box around those.
fn finish_node(tree: Tree, level: u32, index: u32) -> Fitted {
    let node = node_on(tree, level, index);
    let at = lane_address(tree, node, 0u);
    let first_link = select(node * WIDTH + 1u, LEAF + index * WIDTH, level == 0u);
    var whole = NOTHING;
    for (var lane = 0u; lane < WIDTH; lane++) {
        let is_used = has_lane(tree, level, index * WIDTH + lane);
        if is_used {
            whole = joined(whole, load_page_box(at + lane), bitcast<f32>(page[at + NODE_MARGIN + lane]));
        } else {
            store_box(at + lane, EMPTY);
        }
        page[at + NODE_LINKS + lane] = select(NONE, first_link + lane, is_used);
    }
    page[at + NODE_MARGIN] = bitcast<u32>(whole.margin);
    return whole;
}
