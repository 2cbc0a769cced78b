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
    if visit.tree.leaves == 0u || (is_ray(probe) && visit.piece.kind < TRIANGLE) { return; }

    var item = root;
    item.level = entry_level(visit.tree);
    item.pixels = visit_box(visit, item, visit.tree.height + 1u, bounds_of(visit.tree));
    if item.pixels >= HUGE { return; }
    if is_cone(probe) { cone_enters_piece(visit, item); }
    push_item(params.leaves, item);
}

fn enter(probe: Probe, probe_index: u32, address: u32) {
    let instance = load_instance(address);
    let pieces = piece_count(instance);
    if pieces == 0u || !sees_layers(probe.layers, instance) || how_ignored(probe, instance.slot) == WHOLLY { return; }

    count_boxes(pieces);
    for (var piece = 0u;;) {
        enter_piece(probe, instance, Item(probe_index, 0u, instance_here(address), piece_address(instance, piece), 0u, 0.0));
        piece++;
        if piece >= pieces { break; }
    }
}

fn cull_instances(thread: u32) {
    var item: Item;
    if is_first_pass() {
        item.probe = thread / WIDTH / params.group_count;
        item.tree = upload[params.groups + thread / WIDTH % params.group_count];
    } else {
        item = item_at(params.input, thread / WIDTH);
    }
    let tree = load_tree(item.tree);
    let probe = probe_at(item.probe);
    let level = select(item.level, entry_level(tree), is_first_pass()) - 2u;
    let child = item.index * WIDTH + thread % WIDTH;
    if tree.page != params.instance_page || probe.kind == BATCH || !has_box(tree, level + 1u, child) { return; }

    let lens = lens_on_world(probe);
    count_boxes(1u);
    if level + 1u < tree.height && !reaches(probe, lens, load_instance_box(box_address(item.tree, level + 1u, child))) {
        return;
    }
    var reached = 0u;
    let first = box_address(item.tree, level, child * WIDTH);
    for (var lane = 0u;;) {
        reached |= u32(reaches(probe, lens, load_instance_box(first + lane))) << lane;
        lane++;
        if lane == WIDTH || !has_box(tree, level, child * WIDTH + lane) { break; }
    }
    count_boxes(WIDTH);
    if reached == 0u { return; }

    loop {
        let index = child * WIDTH + firstTrailingBit(reached);
        if level == 0u {
            enter(probe, item.probe, tree.data + index * INSTANCE_WORDS);
        } else {
            push_item(params.output, Item(item.probe, level, 0u, item.tree, index, 0.0));
        }
        reached &= reached - 1u;
        if reached == 0u { break; }
    }
}
