// Makes an instance of an object for each transform in a host buffer. `vertices` is the window into that buffer.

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

fn run(thread: u32) {
    let job = job_of(thread);
    let placement = load_placement(job.a);
    let bits = host_transform(placement.transforms + job.thread * placement.stride, placement.format);
    let collapsed = all(((bits[0] | bits[1] | bits[2]) & vec3(0x7fffffffu)) == vec3(0u));

    var instance = Instance();
    if !collapsed && is_finite(bits[0]) && is_finite(bits[1]) && is_finite(bits[2]) && is_finite(bits[3]) {
        instance = load_template(placement.object);
        let linear = mat3x3(instance.x_axis, instance.y_axis, instance.z_axis);
        instance.x_axis = linear * bitcast<vec3f>(bits[0]);
        instance.y_axis = linear * bitcast<vec3f>(bits[1]);
        instance.z_axis = linear * bitcast<vec3f>(bits[2]);
        instance.shift = linear * bitcast<vec3f>(bits[3]);
        instance.index = placement.first_index + job.thread;
    }
    store_instance(placement.first_instance + job.thread * INSTANCE_WORDS, instance);
}
