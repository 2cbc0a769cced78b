// Tests the primitives of the leaves that culling kept. One thread a primitive.

fn test_primitives_threads() -> u32 {
    return queue_length(pass_step.input) * WIDTH;
}

fn test_primitives(thread: u32) {
    var item = item_at(pass_step.input, thread / WIDTH);
    if page_of(item.instance) != pass_step.instance_page { return; }
    let visit = visit_of(probe_at(item.probe), load_instance(word_of(item.instance)), item.tree);
    if visit.piece.source != pass_step.source || !is_open(visit, item) { return; }
    item.index = item.index * WIDTH + thread % WIDTH;
    test_primitive(visit, item);
}
