// The bindings of the passes that answer queries, and the queues between them.

@group(0) @binding(2) var<storage, read_write> work: Work;
@group(1) @binding(0) var<storage> tables: array<u32>;
@group(1) @binding(1) var<storage> boxes: array<u32>;
@group(1) @binding(4) var<storage> instances: array<u32>;

// Counted from the end, so that the entries in use lie next to the words and travel with them.
fn best_index(probe: u32) -> u32 {
    return MOST_PROBES - 1u - probe;
}

// Bits that sort as the float does, also below zero.
fn ordered(distance: f32) -> u32 {
    let bits = bitcast<u32>(distance);
    return bits ^ select(0x80000000u, 0xffffffffu, bits >= 0x80000000u);
}

fn peek(at: u32) -> u32 {
    return atomicLoad(&work.words[at]);
}

fn poke(at: u32, value: u32) {
    atomicStore(&work.words[at], value);
}

fn tally(counter: u32, count: u32) {
    if COUNT_WORK { atomicAdd(&work.words[counter], count); }
}

fn probe_at(index: u32) -> Probe {
    return load_probe(pass_step.probes + index * PROBE_WORDS);
}

// A queue is (address, capacity, address of its counter, words an entry).
// A full one goes on counting, so that the CPU learns the size that was needed.
fn reserve(queue: vec4u, entries: u32) -> u32 {
    let first = atomicAdd(&work.words[queue.z], entries);
    return select(NONE, queue.x + first * queue.w, first + entries <= queue.y);
}

fn queue_length(queue: vec4u) -> u32 {
    return min(peek(queue.z), queue.y);
}

// A box that a probe has still to look into.
struct Item {
    probe: u32,
    level: u32,
    // The page, and the address in it.
    instance: u32,
    tree: u32,
    index: u32,
    // For a cone, the least pixels from the cursor.
    pixels: f32,
}

fn push_item(queue: vec4u, item: Item) {
    let at = reserve(queue, 1u);
    if at == NONE { return; }
    poke(at, item.probe | (item.level << 16u));
    poke(at + 1u, item.instance);
    poke(at + 2u, item.tree);
    poke(at + 3u, item.index);
    if VOLUMES { poke(at + 4u, bitcast<u32>(item.pixels)); }
}

fn item_at(queue: vec4u, index: u32) -> Item {
    let at = queue.x + index * queue.w;
    let head = peek(at);
    return Item(head & 0xffffu, head >> 16u, peek(at + 1u), peek(at + 2u), peek(at + 3u), bitcast<f32>(peek(at + 4u)));
}

fn page_of(instance: u32) -> u32 {
    return instance >> PAGE_BITS;
}

fn word_of(instance: u32) -> u32 {
    return instance & ((1u << PAGE_BITS) - 1u);
}

// Each pass descends two levels, so a tree of odd height starts one level above its root.
fn entry_level(tree: Tree) -> u32 {
    return (tree.height + 1u) & ~1u;
}

// Mesa 22 ends all loops of a shader after 65,535 iterations, in silence; later loops then run once.
fn loops_were_cut() -> bool {
    var sum = 0u;
    for (var turn = 0u; turn < pass_step.two; turn++) { sum = sum * 3u + 1u; }
    return sum != 4u;
}
