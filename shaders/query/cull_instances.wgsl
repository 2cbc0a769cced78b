// Descends two levels of the trees of instances, eight threads an item. At a leaf it enters the instance's pieces.

#include probe/kinds
#if !RELAYS
#include query/main cull_instances
#endif

// The first pass has no queue: its items are each probe with each group.
fn is_first_pass() -> bool {
    return params.group_count > 0u;
}

fn enter_piece(probe: Probe, instance: Instance, root: Item) {
    let visit = visit_of(probe, instance, root.tree);
    if visit.tree.leaves == 0u || (is_ray(probe) && visit.piece.kind < TRIANGLE) || !is_sought(visit) { return; }

    var item = root;
    item.key = visit_box(visit, item, NONE, bounds_of(visit.tree));
    if item.key >= HUGE { return; }
    if is_cone(probe) { cone_enters_piece(visit, item); }
    if is_region(probe) && visit.piece.format == LEAVES {
        hand_over(item.probe, instance, visit.piece);
    } else {
        push_item(params.next_stage, item);
    }
}

fn enter(probe: Probe, probe_index: u32, address: u32) {
    let instance = load_instance(address);
    let pieces = piece_count(instance);
    if pieces == 0u || !sees_layers(probe.layers, instance) || how_ignored(probe, instance.slot) == WHOLLY { return; }

    count_boxes(pieces);
    for (var piece = 0u;;) {
        enter_piece(probe, instance, Item(probe_index, instance_here(address), piece_address(instance, piece), ROOT, 0.0));
        piece++;
        if piece >= pieces { break; }
    }
}

// A bit for each lane of `node` that the probe may touch: a leaf's own lane, or those of the node below it, which then
// becomes `node`. As in `cull_meshes`, one loop does both.
fn reach_lanes(probe: Probe, index: u32, lens: Lens, tree: Tree, node: ptr<function, u32>, own_lane: u32) -> u32 {
    let child = load_instance_link(*node + own_lane);
    var reached = 0u;
    var lane = own_lane;
    var end = own_lane + 1u;
    for (var opens = !is_leaf(child);; opens = false) {
        reached |= u32(may_touch(probe, index, lens, *node, lane)) << lane;
        count_boxes(1u);
        lane++;
        if opens && reached != 0u {
            *node = lane_address(tree, child, 0u);
            reached = 0u;
            lane = 0u;
            end = WIDTH;
        }
        if lane == end { break; }
    }
    return reached;
}

fn cull_instances(thread: u32) {
    var item: Item;
    if is_first_pass() {
        item.link = ROOT;
        item.probe = thread / WIDTH / params.group_count;
        item.tree = upload[params.groups + thread / WIDTH % params.group_count];
    } else {
        item = item_at(params.input, thread / WIDTH);
    }
    let tree = load_tree(item.tree);
    let probe = probe_at(item.probe);
    var node = lane_address(tree, item.link, 0u);
    var reached = 0u;
    if tree.page == params.instance_page && tree.leaves > 0u && probe.kind != BATCH {
        reached = reach_lanes(probe, item.probe, lens_on_group(probe, item.tree), tree, &node, thread % WIDTH);
    }
    if reached == 0u { return; }

    loop {
        let link = load_instance_link(node + firstTrailingBit(reached));
        if is_leaf(link) {
            enter(probe, item.probe, tree.data + leaf_of(link) * INSTANCE_WORDS);
        } else {
            push_item(params.output, Item(item.probe, 0u, item.tree, link, 0.0));
        }
        reached &= reached - 1u;
        if reached == 0u { break; }
    }
}
