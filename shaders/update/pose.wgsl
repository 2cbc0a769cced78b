// Morphs and skins an object's mesh into leaves of its own. One thread a corner, so that all copies of a vertex take
// the same path through the same code and agree to the bit. A run is a `Posing`, and `vertices` is the page of rigs.
//
// A pose that carries a vertex past f32's range leaves it as undefined as the host's own vertex shader does. Later
// passes test its bits, as they do the host's.

#include shared/primitive
#include shared/runs
#include update/main
#if DISPLACES
#include update/displace
#endif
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

// Only a host mesh can have weights that do not sum to 1, or that cannot be used. Then the bits are a NaN's.
fn skinned_bits(posing: Posing, sets: u32, point: vec3f) -> vec3u {
    var sum = vec4(0.0);
    var moved = false;
    var is_usable = true;
    for (var influence = 0u; influence < 4u * posing.joint_sets; influence++) {
        let at = sets + influence / 4u * JOINT_SET_WORDS;
        let weight = vertices[at + 2u + influence % 4u];
        let index = (vertices[at + influence % 4u / 2u] >> (16u * (influence % 2u))) & 0xffffu;
        if (weight << 1u) == 0u { continue; }
        moved = true;
        is_usable = is_usable && is_finite(vec3(weight)) && index < posing.joint_count;
        if is_usable {
            let joint = load_joint(posing.joints + index * JOINT_WORDS);
            sum += bitcast<f32>(weight) * vec4(mat3x3(joint.x_axis, joint.y_axis, joint.z_axis) * point + joint.translation, 1.0);
        }
    }
    var bits = bitcast<vec3u>(select(point, sum.xyz, moved));
    if moved && posing.rig == NONE {
        bits = select(vec3(NONE), bitcast<vec3u>(sum.xyz / max(sum.w, TINY)), is_usable && sum.w > TINY);
    }
    return bits;
}

fn update(thread: u32) {
    let run = run_of(thread);
    let posing = load_posing(run.address);
    var number = run.offset;
    if posing.rig != NONE { number = vertices[posing.rig + run.offset]; }
    let vertex = posing.vertices + number * posing.vertex_words;

    var bits = rig_bits(vertex);
    if is_finite(bits) {
        let sets = vertex + 3u;
        let point = morphed(posing, sets + posing.joint_sets * JOINT_SET_WORDS, bitcast<vec3f>(bits));
        bits = bitcast<vec3u>(point);
        if posing.joint_count > 0u { bits = skinned_bits(posing, sets, point); }
    }
#if DISPLACES
    if is_finite(bits) { bits = displaced_bits(posing.displacing, vertex + posing.vertex_words - DISPLACER_WORDS, bitcast<vec3f>(bits)); }
#endif

    let position = posing.first + run.offset / posing.corners;
    let at = leaf_corner_address(posing.leaves, posing.corners, position, run.offset % posing.corners);
    page[at] = bits.x;
    page[at + WIDTH] = bits.y;
    page[at + 2u * WIDTH] = bits.z;
}
