// Descends two levels of the trees of instances, eight threads an item. At a leaf it enters the instance's pieces.

// The first pass has no queue: its items are each probe with each tree.
fn is_first_pass() -> bool {
    return pass_step.job_count > 0u;
}

fn cull_instances_threads() -> u32 {
    return select(queue_length(pass_step.input) * WIDTH, NONE, is_first_pass());
}

fn enter_piece(probe: Probe, instance: Instance, root: Item) {
    let visit = visit_of(probe, instance, root.tree);
    if visit.tree.leaves == 0u || (probe.kind == RAY && visit.piece.kind < TRIANGLE) { return; }

    var item = root;
    item.level = entry_level(visit.tree);
    item.pixels = consider(visit, item, visit.tree.height + 1u, Box(visit.tree.low, visit.tree.high));
    if item.pixels == HUGE { return; }
    if VOLUMES && probe.kind == CONE {
        atomicOr(&work.words[state_of(item.probe) + STATE_SEEN], 1u << class_of(probe, visit.piece.kind));
    }
    push_item(pass_step.finished, item);
}

fn enter(probe: Probe, probe_index: u32, address: u32) {
    let instance = load_instance(address);
    let pieces = piece_count(instance);
    if pieces == 0u || !sees_layers(probe.layers, instance) || ignorance_of(probe, instance.slot) == WHOLLY { return; }

    tally(HEADER_BOXES, pieces);
    let place = (pass_step.instance_page << PAGE_BITS) | address;
    for (var piece = 0u;;) {
        enter_piece(probe, instance, Item(probe_index, 0u, place, piece_address(instance, piece), 0u, 0.0));
        piece++;
        if piece >= pieces { break; }
    }
}

fn cull_instances(thread: u32) {
    var item: Item;
    if is_first_pass() {
        item.probe = thread / WIDTH / pass_step.job_count;
        item.tree = frame[pass_step.jobs + thread / WIDTH % pass_step.job_count];
    } else {
        item = item_at(pass_step.input, thread / WIDTH);
    }
    let tree = load_tree(item.tree);
    let probe = probe_at(item.probe);
    let level = select(item.level, entry_level(tree), is_first_pass()) - 2u;
    let child = item.index * WIDTH + thread % WIDTH;
    if tree.page != pass_step.instance_page || probe.kind == BATCH || !has_box(tree, level + 1u, child) { return; }

    let lens = lens_on_world(probe);
    tally(HEADER_BOXES, 1u);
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
    tally(HEADER_BOXES, WIDTH);
    if reached == 0u { return; }

    loop {
        let index = child * WIDTH + firstTrailingBit(reached);
        if level == 0u {
            enter(probe, item.probe, tree.data + index * INSTANCE_WORDS);
        } else {
            push_item(pass_step.output, Item(item.probe, level, 0u, item.tree, index, 0.0));
        }
        reached &= reached - 1u;
        if reached == 0u { break; }
    }
}
