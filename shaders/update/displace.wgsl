// Moves a posed vertex by the host's function `displace`, which `src/gpu/shader/displacer.rs` joins to this.

#include shared/bindings
#include shared/float
#load load_displacing Displacing upload

@group(0) @binding(3) var<storage, read_write> atomics: array<atomic<u32>>;

struct RaypickVertex {
    position: vec3f,
    normal: vec3f,
    uv: vec2f,
    index: u32,
    parameters: vec4f,
    world_from_local: mat4x4f,
}

// `at` is where the rig has the vertex's UV, normal and index.
fn displaced_bits(displacing_at: u32, at: u32, point: vec3f) -> vec3u {
    let own = load_displacing(displacing_at);
    let uv = bitcast<vec2f>(vec2(vertices[at], vertices[at + 1u]));
    let normal = bitcast<vec3f>(vec3(vertices[at + 2u], vertices[at + 3u], vertices[at + 4u]));
    let world = mat4x4(own.world_from_local[0], own.world_from_local[1], own.world_from_local[2], own.world_from_local[3]);
    let offset: vec3f = displace(RaypickVertex(point + own.origin, normal, uv, vertices[at + 5u], own.parameters, world));

    var bits = vec3(NONE);
    var is_within = false;
    // Every bound is under 1e18, and below that the length cannot overflow.
    if is_finite(bitcast<vec3u>(offset)) && largest(abs(offset)) < 1e18 {
        is_within = length(offset) <= own.bound;
        bits = bitcast<vec3u>(point + mat3x3(own.local_from_offset[0], own.local_from_offset[1], own.local_from_offset[2]) * offset);
    }
    if !is_within { atomicMax(&atomics[OVERSHOOT_WORD], ~own.slot); }
    return bits;
}
