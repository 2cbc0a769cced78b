// Morphs and skins an object's mesh into leaves of its own. One thread a corner, so that all copies of a vertex take
// the same path through the same code and agree to the bit. `vertices` is the page of rigs.

fn rig_vector(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3(vertices[at], vertices[at + 1u], vertices[at + 2u]));
}

fn frame_vector(at: u32) -> vec3f {
    return bitcast<vec3f>(vec3(frame[at], frame[at + 1u], frame[at + 2u]));
}

fn skinned(posing: Posing, vertex: u32, point: vec3f) -> vec3f {
    var sum = vec3(0.0);
    var moved = false;
    for (var influence = 0u; influence < 4u; influence++) {
        let weight = bitcast<f32>(vertices[vertex + RIG_WEIGHTS + influence]);
        if weight > 0.0 {
            let joint = (vertices[vertex + RIG_JOINTS + influence / 2u] >> (16u * (influence % 2u))) & 0xffffu;
            let at = posing.joints + 12u * joint;
            let linear = mat3x3(frame_vector(at), frame_vector(at + 3u), frame_vector(at + 6u));
            sum += weight * (linear * point + frame_vector(at + 9u));
            moved = true;
        }
    }
    return select(point, sum, moved);
}

fn run(thread: u32) {
    let job = job_of(thread);
    let posing = load_posing(job.a);
    let vertex = posing.vertices + vertices[posing.rig + job.thread] * posing.vertex_words;

    var point = rig_vector(vertex);
    for (var morph = 0u; morph < posing.morph_count; morph++) {
        let at = posing.morphs + 2u * morph;
        point += bitcast<f32>(frame[at + 1u]) * rig_vector(vertex + RIG_MORPHS + 3u * frame[at]);
    }
    if posing.joints != 0u { point = skinned(posing, vertex, point); }

    let at = leaf_corner_address(posing.leaves, posing.corners, job.thread / posing.corners, job.thread % posing.corners);
    store_vector(at, WIDTH, point);
}
