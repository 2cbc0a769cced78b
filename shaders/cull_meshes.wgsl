// Descends two levels of the meshes' trees, eight threads an item.

fn cull_meshes_threads() -> u32 {
    return queue_length(pass_step.input) * WIDTH;
}

fn cull_meshes(thread: u32) {
    let item = item_at(pass_step.input, thread / WIDTH);
    if page_of(item.instance) != pass_step.instance_page { return; }
    let visit = visit_of(probe_at(item.probe), load_instance(word_of(item.instance)), item.tree);

    var child = item;
    child.level = item.level - 1u;
    child.index = item.index * WIDTH + thread % WIDTH;
    if visit.tree.page != pass_step.page || !has_box(visit.tree, child.level, child.index) { return; }
    if child.level < visit.tree.height {
        tally(HEADER_BOXES, 1u);
        child.pixels = consider(visit, child, child.level + 1u, load_mesh_box(box_address(item.tree, child.level, child.index)));
    }
    if child.pixels == HUGE || !is_open(visit, child) { return; }

    tally(HEADER_BOXES, WIDTH);
    var below = child;
    below.level = child.level - 1u;
    below.index = child.index * WIDTH;
    let first = box_address(item.tree, below.level, below.index);
    loop {
        below.pixels = consider(visit, below, below.level + 1u, load_mesh_box(first + below.index % WIDTH));
        if below.pixels < HUGE && is_open(visit, below) {
            push_item(select(pass_step.output, pass_step.finished, below.level == 0u), below);
        }
        below.index++;
        if below.index % WIDTH == 0u || !has_box(visit.tree, below.level, below.index) { break; }
    }
}
