// Descends two levels of the meshes' trees, eight threads an item.

#include probe/kinds
#if !RELAYS
#include query/main cull_meshes
#endif

// The visit for the boxes of a node.
fn in_node(visit: Visit, node: u32) -> Visit {
    var own = visit;
    if VOLUMES && !BALLS && visit.piece.extents != NONE { own.extent = bitcast<f32>(boxes[lane_address(visit.tree, node, 0u) + NODE_MARGIN]); }
    return own;
}

fn cull_meshes(thread: u32) {
    let item = item_at(params.input, thread / WIDTH);
    if page_of(item.instance) != params.instance_page { return; }
    var visit = visit_of(probe_at(item.probe), load_instance(address_of(item.instance)), item.tree);
    if visit.tree.page != params.page || !is_still_wanted(visit, item) { return; }
    visit = in_node(visit, item.link);

    // The thread's own lane and then, unless that is a leaf, those of the node below. One loop does both, since a second
    // call of `visit_box` would nearly double what a driver has to compile.
    var at = lane_address(visit.tree, item.link, thread % WIDTH);
    var end = at + 1u;
    for (var is_own_lane = true;; is_own_lane = false) {
        var child = item;
        child.link = load_mesh_link(at);
        let opens = is_own_lane && !is_leaf(child.link);
        if opens { visit = in_node(visit, child.link); }
        child.key = visit_box(visit, child, NONE, load_mesh_box(at));
        count_boxes(1u);
        at++;
        if is_still_wanted(visit, child) {
            if opens {
                at = lane_address(visit.tree, child.link, 0u);
                end = at + WIDTH;
            } else {
                var queue = params.output;
                if is_leaf(child.link) { queue = params.next_stage; }
                push_item(queue, child);
            }
        }
        if at == end { break; }
    }
}
