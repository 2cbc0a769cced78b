// Makes an instance of an object for each transform in a host buffer. A run is a `Placement`, and `vertices` is the
// window into that buffer.

#include shared/instance
#include shared/runs
#include shared/tree
#include update/main
#load load_placement Placement upload
#load load_object Instance upload
#store store_instance Instance page

fn host_bits(at: u32, gap: u32) -> vec3u {
    return vec3(vertices[at], vertices[at + gap], vertices[at + 2u * gap]);
}

// The bits of the three axes and the translation.
fn host_transform(at: u32, format: u32) -> array<vec3u, 4> {
    if format == TRANSLATION_SCALE {
        let scale = vertices[at + 3u];
        return array(vec3(scale, 0u, 0u), vec3(0u, scale, 0u), vec3(0u, 0u, scale), host_bits(at, 1u));
    }
    let column = select(1u, 4u, format == COLUMNS);
    let gap = select(4u, 1u, format == COLUMNS);
    return array(
        host_bits(at, gap),
        host_bits(at + column, gap),
        host_bits(at + 2u * column, gap),
        host_bits(at + 3u * column, gap),
    );
}

// A vacancy if the transform is not finite, is scaled to a point, or could overflow once the object's is applied.
fn placed(object: Instance, bits: array<vec3u, 4>, index: u32) -> Instance {
    let collapsed = all(((bits[0] | bits[1] | bits[2]) & vec3(0x7fffffffu)) == vec3(0u));
    if collapsed || !(is_finite(bits[0]) && is_finite(bits[1]) && is_finite(bits[2]) && is_finite(bits[3])) {
        return Instance();
    }
    let own = mat3x3(bitcast<vec3f>(bits[0]), bitcast<vec3f>(bits[1]), bitcast<vec3f>(bits[2]));
    let translation = bitcast<vec3f>(bits[3]);
    let linear = linear_of(object);
    let room = ENDLESS / clamp(largest_entry(linear), 1.0, ENDLESS);
    if max(largest_entry(own), largest(abs(translation))) > room || largest_entry(linear) > ENDLESS { return Instance(); }

    var instance = object;
    instance.x_axis = linear * own[0];
    instance.y_axis = linear * own[1];
    instance.z_axis = linear * own[2];
    instance.shift = linear * translation;
    instance.index = index;
    return instance;
}

fn instance_at(placement: Placement, tree: Tree, leaf: u32) -> Instance {
    var stored = index_at(tree, leaf, tree.leaves);
    var index = placement.first_index + stored;
    if placement.list != NONE {
        stored = indices[placement.list + stored];
        index = stored;
    }
    var instance = Instance();
    if leaf < tree.leaves && index < placement.transform_count {
        let bits = host_transform(placement.transforms + stored * placement.stride, placement.format);
        instance = placed(load_object(placement.object), bits, index);
    }
    return instance;
}

fn update(thread: u32) {
    let run = run_of(thread);
    let placement = load_placement(run.address);
    let tree = load_tree(placement.tree);
    var end = tree.leaves;
    if placement.extent != NONE { end = page[placement.extent]; }
    for (var leaf = run.offset;;) {
        if leaf < end { store_instance(tree.data + leaf * INSTANCE_WORDS, instance_at(placement, tree, leaf)); }
        leaf = next_in(run, leaf);
        if leaf >= end { break; }
    }
}
