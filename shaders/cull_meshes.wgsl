// Descends two levels of the meshes' trees, eight threads an item.

fn thread_count() -> u32 {
    return queue_length(pass_step.input) * WIDTH;
}

fn run(thread: u32) {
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
    let first = box_address(item.tree, below.level, child.index * WIDTH);
    for (var lane = 0u; lane < WIDTH; lane++) {
        below.index = child.index * WIDTH + lane;
        if !has_box(visit.tree, below.level, below.index) { break; }
        below.pixels = consider(visit, below, below.level + 1u, load_mesh_box(first + lane));
        if below.pixels < HUGE && is_open(visit, below) {
            push_item(select(pass_step.output, pass_step.finished, below.level == 0u), below);
        }
    }
}
