// The host's own compute passes. `change.rs` does the same on the CPU.

struct Frame {
    step: u32,
    reach: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage, read_write> moved: array<f32>;
@group(0) @binding(2) var<storage> rest: array<f32>;

@compute @workgroup_size(64)
fn ripple(@builtin(global_invocation_id) id: vec3u) {
    let at = id.x * 3;
    if at >= arrayLength(&rest) {
        return;
    }
    let position = vec3(rest[at], rest[at + 1], rest[at + 2]);
    let wave = fract(dot(position, vec3(1.5, 2.0, 1.0)) + f32(frame.step % 16) / 16.0);
    let rippled = position * (0.98 + 0.16 * wave * (1.0 - wave));
    moved[at] = rippled.x;
    moved[at + 1] = rippled.y;
    moved[at + 2] = rippled.z;
}

// `moved` holds three rows of four numbers for each object.
@compute @workgroup_size(64)
fn shift(@builtin(global_invocation_id) id: vec3u) {
    if id.x * 12 >= arrayLength(&moved) {
        return;
    }
    for (var axis = 0u; axis < 3; axis++) {
        let along = f32(scramble(scramble(frame.step) + id.x * 3 + axis) >> 16) / 32768.0 - 1.0;
        moved[id.x * 12 + axis * 4 + 3] += along * frame.reach;
    }
}

fn scramble(seed: u32) -> u32 {
    return stir(stir(stir(seed)));
}

fn stir(bits: u32) -> u32 {
    return (bits ^ (bits >> 15)) * 0x9e3779b1u;
}
