// Tests the primitives of the leaves that culling kept. One thread a primitive.

#include query/candidate
#if !RELAYS
#include query/main test_primitives
#endif

fn test_primitives(thread: u32) {
    let item = item_at(params.input, thread / WIDTH);
    if page_of(item.instance) != params.instance_page { return; }
    let visit = visit_of(probe_at(item.probe), load_instance(address_of(item.instance)), item.tree);
    if visit.piece.source != params.source || !is_still_wanted(visit, item) { return; }
    let tested = test_primitive(visit, item, leaf_of(item.link) * WIDTH + thread % WIDTH);
    if tested.is_candidate { queue_candidate(visit, item, tested); }
}
