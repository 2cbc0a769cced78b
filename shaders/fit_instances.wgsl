// Finds the world box of each instance, counted from the anchor. A job is a tree of instances, and its first leaf.

fn run(thread: u32) {
    let job = job_of(thread);
    let leaf = job.b + job.thread;
    let instance = load_instance(load_tree(job.a).data + leaf * INSTANCE_WORDS);

    var local = EMPTY;
    let pieces = piece_count(instance);
    for (var piece = 0u; piece < pieces; piece++) {
        let tree = load_tree(piece_address(instance, piece));
        local = join(local, Box(tree.low, tree.high));
    }

    var box = EMPTY;
    if !is_empty(local) {
        let space = space_of(instance, pass_step.anchor, vec3(0.0));
        let scale = absolute(space.linear);
        let centre = space.linear * centre_of(local) + space.offset;
        let half = scale * half_of(local) + ROUNDING * (scale * magnitude_of(local) + space.size) + TINY;
        box = Box(centre - half, centre + half);
        if !(is_finite(bitcast<vec3u>(box.low)) && is_finite(bitcast<vec3u>(box.high))) {
            box = Box(vec3(-HUGE), vec3(HUGE));
        }
    }
    store_box(box_address(job.a, 0u, leaf), box);
}
