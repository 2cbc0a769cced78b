// Refits two levels of a tree from the one below them. A job is a tree, and its first box of the upper level.

fn run(thread: u32) {
    let job = job_of(thread);
    var tree = load_tree(job.a);
    let level = pass_step.level;
    let top = job.b + job.thread;

    var whole = EMPTY;
    for (var middle = top * WIDTH; middle < (top + 1u) * WIDTH && has_box(tree, level + 1u, middle); middle++) {
        var box = EMPTY;
        for (var low = middle * WIDTH; low < (middle + 1u) * WIDTH && has_box(tree, level, low); low++) {
            box = join(box, load_page_box(box_address(job.a, level, low)));
        }
        if level + 1u < tree.height { store_box(box_address(job.a, level + 1u, middle), box); }
        whole = join(whole, box);
    }

    if level + 2u < tree.height {
        store_box(box_address(job.a, level + 2u, top), whole);
    } else {
        tree.low = whole.low;
        tree.high = whole.high;
        store_tree(job.a, tree);
    }
}
