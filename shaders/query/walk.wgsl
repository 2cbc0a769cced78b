// Walks the trees with one thread a ray, nearest box first, for batches. It runs once for each pair of pages, and
// carries each ray's horizon from one run to the next.

#include probe/ray
#include probe/sections
#include shared/record
#include shared/tree
#load load_batch_ray BatchRay upload

// A ray that needs more steps, or more finds, is reported as unfinished, and goes through the culling passes instead.
var<private> steps: u32;
// Nothing beyond this distance matters.
var<private> horizon: f32;
// Whether the tree at hand may hold ordered objects, which can win from beyond the horizon.
var<private> looks_past: bool;

fn cutoff() -> f32 {
    return select(horizon, ENDLESS, looks_past);
}

// For each level above the current node, in a tree of instances and in a mesh's: the siblings still to be entered.
// x holds their node, the lane to go to first and a bit for each lane; y is their least distance.
var<private> waiting: array<vec2u, MOST_LEVELS>;
var<private> waiting_count: u32;

// The primitives of a leaf that the ray may meet.
struct Find {
    instance: u32,
    tree: u32,
    // The leaf, above a bit for each primitive.
    lanes: u32,
    near: f32,
}

var<private> finds: array<Find, MOST_FINDS>;
var<private> find_count: u32;
// The find and the position of the sure hit that set the horizon.
var<private> best: vec2u = vec2(NONE);

fn wait(node: u32, first: u32, lanes: u32, distance: f32) {
    waiting[waiting_count] = vec2((node << 11u) | (first << 8u) | lanes, bitcast<u32>(distance));
    waiting_count += u32(lanes != 0u);
}

// The root, or `NONE` if the ray passes the tree by.
fn start(lens: Lens, tree: Tree) -> u32 {
    return select(NONE, ROOT, ray_enters(lens, bounds_of(tree)) <= cutoff());
}

fn load_link(lane_at: u32, of_instances: bool) -> u32 {
    if of_instances { return load_instance_link(lane_at); }
    return load_mesh_link(lane_at);
}

// The link of the next box that waits above `floor`, or `NONE`.
fn resume(tree: Tree, floor: u32, of_instances: bool) -> u32 {
    while waiting_count > floor {
        waiting_count--;
        let top = waiting[waiting_count];
        if bitcast<f32>(top.y) <= cutoff() {
            let lane = (top.x >> 8u) & 7u;
            let others = top.x & 0xffu & ~(1u << lane);
            wait(top.x >> 11u, firstTrailingBit(others) & 7u, others, bitcast<f32>(top.y));
            return load_link(lane_address(tree, top.x >> 11u, lane), of_instances);
        }
    }
    return NONE;
}

// The next leaf of a tree from a link on, or `NONE`. That counts as a leaf's link too, and so ends the descent.
fn next_leaf(lens: Lens, tree: Tree, first_link: u32, floor: u32, of_instances: bool) -> u32 {
    var link = first_link;
    if steps >= MOST_STEPS || link == NONE { return NONE; }
    if is_leaf(link) { return leaf_of(link); }
    loop {
        steps++;
        count_boxes(WIDTH);
        let first = lane_address(tree, link, 0u);
        var entered = 0u;
        var lanes = vec2(0u);
        var distances = vec2(HUGE);
        for (var lane = 0u;;) {
            var box: Aabb;
            if of_instances { box = load_instance_box(first + lane); } else { box = load_mesh_box(first + lane); }
            let distance = ray_enters(lens, box);
            if distance <= cutoff() {
                entered |= 1u << lane;
                // Keeps the nearest two.
                let nearer = vec2(distance) < distances;
                lanes = select(lanes, vec2(lane, select(lane, lanes.x, nearer.x)), nearer);
                distances = select(distances, vec2(distance, max(distance, distances.x)), nearer);
            }
            lane++;
            if lane == WIDTH { break; }
        }
        wait(link, lanes.y, entered & ~(1u << lanes.x), distances.y);
        link = load_link(first + lanes.x, of_instances);
        if entered == 0u { link = resume(tree, floor, of_instances); }
        if is_leaf(link) || steps >= MOST_STEPS { break; }
    }
    return select(NONE, leaf_of(link), link != NONE && steps < MOST_STEPS);
}

// What the ray finds in a leaf, and the bound and position of its nearest sure hit.
struct Findings {
    lanes: u32,
    near: f32,
    sure_far: f32,
    sure_position: u32,
}

fn add_crossing(findings: ptr<function, Findings>, position: u32, crossing: Crossing) {
    if !crossing.possible || crossing.span.x > cutoff() { return; }
    (*findings).lanes |= 1u << (position % WIDTH);
    (*findings).near = min((*findings).near, crossing.span.x);
    if crossing.sure && crossing.span.y < (*findings).sure_far {
        (*findings).sure_far = crossing.span.y;
        (*findings).sure_position = position;
    }
}

fn search_leaf(lens: Lens, back_faces: BackFaces, tree: Tree, piece: Piece, leaf: u32) -> Findings {
    count_primitives(WIDTH);
    var findings = Findings(0u, HUGE, horizon, NONE);
    if piece.kind == SPHERE {
        add_crossing(&findings, 0u, cross_sphere(lens, bounds_of(tree)));
    } else {
        for (var position = leaf * WIDTH;;) {
            let triangle = load_primitive(tree, piece, index_at(tree, position, piece.count));
            if triangle.sound { add_crossing(&findings, position, cross_triangle(lens, triangle, back_faces)); }
            position++;
            if position % WIDTH == 0u { break; }
        }
    }
    return findings;
}

// Returns how many pieces the instance has for this probe.
fn walk_piece(probe: Probe, address: u32, index: u32) -> u32 {
    let instance = load_instance(address);
    let ignored = how_ignored(probe, instance.slot);
    let pieces = select(0u, piece_count(instance), sees_layers(probe.layers, instance) && ignored != WHOLLY);
    let tree_at = piece_address(instance, index);
    let tree = load_tree(tree_at);
    let piece = load_piece(tree_at + TREE_WORDS);
    steps += probe.section_count / WIDTH;
    if pieces == 0u || tree.leaves == 0u || piece.source != params.source || piece.kind < TRIANGLE { return pieces; }

    let back_faces = back_faces_of(probe, instance);
    let lens = sectioned(lens_on(probe, instance), probe, instance, bounds_of(tree));
    let floor = waiting_count;
    let counts = ignored == 0u && !is_cut_out(probe, instance);
    looks_past = is_ordered(probe, instance);
    for (var link = start(lens, tree);; link = resume(tree, floor, false)) {
        let leaf = next_leaf(lens, tree, link, floor, false);
        if leaf == NONE { break; }
        steps++;
        let found = search_leaf(lens, back_faces, tree, piece, leaf);
        if found.sure_position != NONE && counts && is_shown(piece, index_at(tree, found.sure_position, piece.count)) {
            let any_will_do = (probe.flags & ANY_HIT) != 0u;
            horizon = select(found.sure_far, -HUGE, any_will_do);
            best = vec2(find_count, found.sure_position);
        }
        finds[min(find_count, MOST_FINDS - 1u)] = Find(address, tree_at, (leaf << 8u) | found.lanes, select(found.near, -HUGE, looks_past));
        find_count += u32(found.lanes != 0u);
        if find_count == MOST_FINDS { steps = MOST_STEPS; }
    }
    return pieces;
}

// The address of the next instance of a group whose box the ray enters, or `NONE`.
fn next_instance(probe: Probe, group: u32) -> u32 {
    let tree_at = upload[params.groups + group];
    let tree = load_tree(tree_at);
    let lens = lens_on_group(probe, tree_at);
    looks_past = (probe.flags & AMONG_ORDERED) != 0u;
    var link = select(NONE, start(lens, tree), tree.page == params.instance_page);
    if waiting_count > 0u { link = resume(tree, 0u, true); }
    let leaf = next_leaf(lens, tree, link, 0u, true);
    return select(NONE, tree.data + leaf * INSTANCE_WORDS, leaf != NONE);
}

// Reports the best sure hit, and whatever f32 cannot tell to be farther.
fn report_finds(ray: u32) {
    for (var index = 0u; index < find_count; index++) {
        let find = finds[index];
        if find.near > horizon && index != best.x { continue; }
        let instance = load_instance(find.instance);
        let tree = load_tree(find.tree);
        let piece = load_piece(find.tree + TREE_WORDS);
        for (var lanes = find.lanes & 0xffu; lanes != 0u; lanes &= lanes - 1u) {
            let position = (find.lanes >> 8u) * WIDTH + firstTrailingBit(lanes);
            var record = record_of(params.probe, instance, piece, index_at(tree, position, piece.count), select(0u, SURE, all(best == vec2(index, position))));
            record.ray = ray;
            let at = reserve(params.records, record_words(record.flags));
            if at != NONE { write_record(at, record, instance, piece, load_primitive(tree, piece, record.position - piece.first)); }
        }
    }
}

// The batch's probe, aimed along one of its rays. No component of the two normals is a difference, so none loses digits.
fn aimed(ray: u32) -> Probe {
    var probe = probe_at(params.probe);
    let own = load_batch_ray(probe.rays + ray * BATCH_RAY_WORDS);
    let z = own.direction;
    let x = select(vec3(0.0, z.z, -z.y), vec3(-z.z, 0.0, z.x), abs(z.x) > abs(z.y));
    probe.clip_x = vec4(x, 0.0);
    probe.clip_y = vec4(cross(z, x), 0.0);
    probe.depth = vec4(z, 0.0);
    probe.origin = own.origin;
    probe.range = own.range;
    return probe;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    params = load_params(params_address);
    let ray = params.first + id.x;
    if ray >= params.end { return; }
    let probe = aimed(ray);
    horizon = ENDLESS;
    if (params.flags & FIRST_WALK) == 0u { horizon = bitcast<f32>(work[params.horizons + ray]); }

    // One loop for groups, instances and pieces, so that one lens is live at a time. With two, a GPU runs out of registers.
    var group = 0u;
    var instance = NONE;
    var piece = 0u;
    loop {
        steps++;
        if piece == 0u { instance = next_instance(probe, group); }
        var pieces = 0u;
        if instance != NONE { pieces = walk_piece(probe, instance, piece); }
        piece = select(0u, piece + 1u, piece + 1u < pieces);
        group += u32(piece == 0u && waiting_count == 0u);
        if group >= params.group_count || steps >= MOST_STEPS { break; }
    }

    work[params.horizons + ray] = bitcast<u32>(horizon);
    report_finds(ray);
    if steps >= MOST_STEPS || loops_were_cut() { report(Record(params.probe, UNFINISHED, ray, 0u, 0u, 0u)); }
}
