// Morphs and skins an object's mesh into leaves of its own. One thread a corner, so that all copies of a vertex take
// the same path through the same code and agree to the bit. A run is a `Posing`, and `vertices` is the page of rigs.
//
// A pose that carries a vertex past f32's range leaves it as undefined as the host's own vertex shader does. Later
// passes test its bits, as they do the host's.

#include shared/primitive
#include shared/runs
#include update/main
#load load_posing Posing upload
#load load_joint Joint upload

fn rig_bits(at: u32) -> vec3u {
    return vec3(vertices[at], vertices[at + 1u], vertices[at + 2u]);
}

fn morphed(posing: Posing, targets: u32, rest: vec3f) -> vec3f {
    var point = rest;
    for (var morph = 0u; morph < posing.morph_count; morph++) {
        let at = posing.morphs + 2u * morph;
        point += bitcast<f32>(upload[at + 1u]) * bitcast<vec3f>(rig_bits(targets + 3u * upload[at]));
    }
    return point;
}

fn skinned(posing: Posing, sets: u32, point: vec3f) -> vec3f {
    var sum = vec3(0.0);
    var moved = false;
    for (var influence = 0u; influence < 4u * posing.joint_sets; influence++) {
        let at = sets + influence / 4u * JOINT_SET_WORDS;
        let weight = bitcast<f32>(vertices[at + 2u + influence % 4u]);
        if abs(weight) > 0.0 {
            let index = (vertices[at + influence % 4u / 2u] >> (16u * (influence % 2u))) & 0xffffu;
            let joint = load_joint(posing.joints + index * JOINT_WORDS);
            sum += weight * (mat3x3(joint.x_axis, joint.y_axis, joint.z_axis) * point + joint.translation);
            moved = true;
        }
    }
    return select(point, sum, moved);
}

fn update(thread: u32) {
    let run = run_of(thread);
    let posing = load_posing(run.address);
    let vertex = posing.vertices + vertices[posing.rig + run.offset] * posing.vertex_words;

    var bits = rig_bits(vertex);
    if is_finite(bits) {
        let sets = vertex + 3u;
        var point = morphed(posing, sets + posing.joint_sets * JOINT_SET_WORDS, bitcast<vec3f>(bits));
        if posing.joints != 0u { point = skinned(posing, sets, point); }
        bits = bitcast<vec3u>(point);
    }

    let at = leaf_corner_address(posing.leaves, posing.corners, run.offset / posing.corners, run.offset % posing.corners);
    page[at] = bits.x;
    page[at + WIDTH] = bits.y;
    page[at + 2u * WIDTH] = bits.z;
}
