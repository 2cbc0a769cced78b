// Finds the box of each leaf of a host mesh or a posed one. A job is a piece, and its first leaf.

fn run(thread: u32) {
    let job = job_of(thread);
    let tree = load_tree(job.a);
    let piece = load_piece(job.a + TREE_WORDS);
    let leaf = job.b + job.thread;

    var box = EMPTY;
    for (var lane = 0u; lane < WIDTH; lane++) {
        let primitive = load_primitive(tree, piece, leaf * WIDTH + lane);
        if primitive.sound { box = join(box, box_of(primitive)); }
    }
    store_box(box_address(job.a, 0u, leaf), box);
}
