// Descends two levels of the meshes' trees, eight threads an item.

#include probe/kinds
#if !RELAYS
#include query/main cull_meshes
#endif

fn cull_meshes(thread: u32) {
    let item = item_at(params.input, thread / WIDTH);
    if page_of(item.instance) != params.instance_page { return; }
    let visit = visit_of(probe_at(item.probe), load_instance(address_of(item.instance)), item.tree);

    var child = item;
    child.level = item.level - 1u;
    child.index = item.index * WIDTH + thread % WIDTH;
    if visit.tree.page != params.page || !has_box(visit.tree, child.level, child.index) { return; }
    if child.level < visit.tree.height {
        count_boxes(1u);
        child.pixels = visit_box(visit, child, child.level + 1u, load_mesh_box(box_address(item.tree, child.level, child.index)));
    }
    if !is_open(visit, child) { return; }

    count_boxes(WIDTH);
    var below = child;
    below.level = child.level - 1u;
    below.index = child.index * WIDTH;
    var queue = params.output;
    if below.level == 0u { queue = params.leaves; }
    let first = box_address(item.tree, below.level, below.index);
    loop {
        below.pixels = visit_box(visit, below, below.level + 1u, load_mesh_box(first + below.index % WIDTH));
        if is_open(visit, below) { push_item(queue, below); }
        below.index++;
        if below.index % WIDTH == 0u || !has_box(visit.tree, below.level, below.index) { break; }
    }
}
