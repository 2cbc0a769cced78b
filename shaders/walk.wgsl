// Walks the trees with one thread a ray, nearest box first, for batches. It runs once for each pair of pages, and
// carries each ray's horizon from one run to the next.

// Seven siblings can wait on each of six levels, in a tree of instances and in a mesh's.
var<private> waiting: array<vec2u, 88>;
var<private> waiting_count: u32;
// A ray that needs more steps is reported as unfinished, and the wide passes take it over.
var<private> steps: u32;
// Nothing beyond this distance matters.
var<private> horizon: f32;

// A primitive that the ray may meet.
struct Find {
    instance: u32,
    tree: u32,
    position: u32,
    meeting: Meeting,
}

// The sure hit that sets the horizon.
var<private> best: Find;

fn wait(level: u32, index: u32, entry: f32) {
    waiting[waiting_count] = vec2((index << 3u) | level, bitcast<u32>(entry));
    waiting_count++;
}

// The next leaf of a tree, or `NONE`. Its boxes wait above `floor`.
fn next_leaf(lens: Lens, tree: Tree, tree_at: u32, floor: u32, of_instances: bool) -> u32 {
    while waiting_count > floor && steps < MOST_STEPS {
        waiting_count--;
        let top = waiting[waiting_count];
        if bitcast<f32>(top.y) > horizon { continue; }
        let index = top.x >> 3u;
        if (top.x & 7u) == 0u { return index; }

        steps++;
        tally(HEADER_BOXES, WIDTH);
        let level = (top.x & 7u) - 1u;
        let first = box_address(tree_at, level, index * WIDTH);
        var nearest = vec2(0.0, HUGE);
        for (var lane = 0u; lane < WIDTH; lane++) {
            var box: Box;
            if of_instances { box = load_instance_box(first + lane); } else { box = load_mesh_box(first + lane); }
            var entered = vec2(f32(lane), ray_enters(lens, box));
            if entered.y > horizon || !has_box(tree, level, index * WIDTH + lane) { continue; }
            if entered.y < nearest.y {
                let other = nearest;
                nearest = entered;
                entered = other;
            }
            if entered.y < HUGE { wait(level, index * WIDTH + u32(entered.x), entered.y); }
        }
        if nearest.y < HUGE { wait(level, index * WIDTH + u32(nearest.x), nearest.y); }
    }
    waiting_count = floor;
    return NONE;
}

fn hand_in(ray: u32, find: Find) {
    let instance = load_instance(find.instance);
    let piece = load_piece(find.tree + TREE_WORDS);
    var record = record_of(pass_step.probe, instance, piece, find.position, select(0u, SURE, find.meeting.sure));
    record.ray = ray;
    var primitive = Primitive();
    if (record.flags & WITH_CORNERS) != 0u { primitive = load_primitive(load_tree(find.tree), piece, find.position); }
    let at = reserve(pass_step.records, record_words(record.flags));
    if at != NONE { write_record(at, record, instance, primitive); }
}

// Keeps the best sure hit, and hands in whatever else f32 cannot tell to be farther.
fn weigh(probe: Probe, ray: u32, find: Find) {
    if find.meeting.span.x > horizon { return; }
    var rival = find;
    if find.meeting.sure && find.meeting.span.y < horizon {
        rival = best;
        best = find;
        horizon = select(find.meeting.span.y, -HUGE, (probe.flags & ANY_HIT) != 0u);
    }
    if rival.meeting.possible && rival.meeting.span.x <= horizon { hand_in(ray, rival); }
}

fn walk_instance(probe: Probe, ray: u32, address: u32) {
    let instance = load_instance(address);
    let lens = lens_on(probe, instance);
    let pieces = select(0u, piece_count(instance), sees_layers(probe.layers, instance));
    let floor = waiting_count;
    for (var index = 0u; index < pieces && steps < MOST_STEPS; index++) {
        steps++;
        let tree_at = piece_address(instance, index);
        let tree = load_tree(tree_at);
        let piece = load_piece(tree_at + TREE_WORDS);
        if tree.leaves == 0u || piece.source != pass_step.source || piece.kind < TRIANGLE { continue; }

        wait(tree.height, 0u, ray_enters(lens, Box(tree.low, tree.high)));
        loop {
            let leaf = next_leaf(lens, tree, tree_at, floor, false);
            if leaf == NONE { break; }
            steps++;
            tally(HEADER_PRIMITIVES, WIDTH);
            for (var position = leaf * WIDTH; position < (leaf + 1u) * WIDTH; position++) {
                let primitive = load_primitive(tree, piece, position);
                if !primitive.sound { continue; }
                let meeting = meet(probe, lens, instance, piece, position, primitive);
                if meeting.possible { weigh(probe, ray, Find(address, tree_at, position, meeting)); }
            }
        }
    }
}

// The batch's probe, aimed along one of its rays. No component of the two normals is a difference, so none loses digits.
fn aimed(ray: u32) -> Probe {
    var probe = probe_at(pass_step.probe);
    let own = load_batch_ray(probe.detail + ray * BATCH_RAY_WORDS);
    let z = own.direction;
    let x = select(vec3(0.0, z.z, -z.y), vec3(-z.z, 0.0, z.x), abs(z.x) > abs(z.y));
    probe.x = vec4(x, 0.0);
    probe.y = vec4(cross(z, x), 0.0);
    probe.z = vec4(z, 0.0);
    probe.far = vec4(-z, own.far);
    probe.cell = own.cell;
    probe.offset = own.offset;
    probe.near = own.near;
    probe.slack = own.slack;
    return probe;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = pass_step.first + id.x;
    if ray >= pass_step.end { return; }
    let probe = aimed(ray);
    let lens = lens_on_world(probe);
    horizon = select(bitcast<f32>(peek(pass_step.horizons + ray)), 0.75 * HUGE, (pass_step.flags & FIRST_WALK) != 0u);

    for (var group = 0u; group < pass_step.job_count && steps < MOST_STEPS; group++) {
        steps++;
        let tree_at = frame[pass_step.jobs + group];
        let tree = load_tree(tree_at);
        if tree.page != pass_step.instance_page { continue; }
        wait(tree.height, 0u, ray_enters(lens, Box(tree.low, tree.high)));
        loop {
            let leaf = next_leaf(lens, tree, tree_at, 0u, true);
            if leaf == NONE { break; }
            walk_instance(probe, ray, tree.data + leaf * INSTANCE_WORDS);
        }
    }

    poke(pass_step.horizons + ray, bitcast<u32>(horizon));
    if best.meeting.possible { hand_in(ray, best); }
    if steps >= MOST_STEPS || loops_were_cut() { report(Record(pass_step.probe, UNFINISHED, ray, 0u, 0u, 0u)); }
}
