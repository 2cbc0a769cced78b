// The queues between the passes.

#include shared/atomics

// A counter stops here, so that it cannot wrap round to a count that fits.
const MOST_ENTRIES = 1u << 31u;

// The address for some new entries, or `NONE`. A full queue goes on counting, so that the CPU learns the size it needs.
fn reserve(queue: Queue, entries: u32) -> u32 {
    let first = atomicAdd(&atomics.header.counters[queue.counter], entries);
    if first > MOST_ENTRIES { atomicMin(&atomics.header.counters[queue.counter], MOST_ENTRIES); }
    return select(NONE, entry_address(queue, first), first + entries <= queue.capacity);
}

fn entry_address(queue: Queue, index: u32) -> u32 {
    return queue.address + index * queue.entry_words;
}

var<workgroup> workgroup_length: u32;

// One thread reads the counter for its workgroup. All must call this together.
fn length_of(queue: Queue, local_id: u32) -> u32 {
    if local_id == 0u { workgroup_length = min(atomicLoad(&atomics.header.counters[queue.counter]), queue.capacity); }
    return workgroupUniformLoad(&workgroup_length);
}

// A box that a probe has still to look into.
struct Item {
    probe: u32,
    // The instance's page, above its address in that page.
    instance: u32,
    tree: u32,
    // What the box holds.
    link: u32,
    // For a cone, the least pixels from the cursor, or the least height of its marks; for a ball, its least reach; for a
    // region, its sure evidence. `HUGE` for a box that needs no further look.
    key: f32,
}

// Only volumes store `key`. All passes of an encode are of one variant, so only they load it.
fn push_item(queue: Queue, item: Item) {
    let at = reserve(queue, 1u);
    if at == NONE { return; }
    work[at] = item.probe;
    work[at + 1u] = item.instance;
    work[at + 2u] = item.tree;
    work[at + 3u] = item.link;
    if VOLUMES { work[at + 4u] = bitcast<u32>(item.key); }
}

fn item_at(queue: Queue, index: u32) -> Item {
    let at = entry_address(queue, index);
    var item = Item(work[at], work[at + 1u], work[at + 2u], work[at + 3u], 0.0);
    if VOLUMES { item.key = bitcast<f32>(work[at + 4u]); }
    return item;
}

// Names the instance at an address of the bound page.
fn instance_here(address: u32) -> u32 {
    return (params.instance_page << PAGE_BITS) | address;
}

fn page_of(instance: u32) -> u32 {
    return instance >> PAGE_BITS;
}

fn address_of(instance: u32) -> u32 {
    return instance & ((1u << PAGE_BITS) - 1u);
}
