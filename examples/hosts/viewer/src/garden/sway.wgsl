// Shared by the vertex shader and the GPU picker. `sway.rs` has the same for the CPU picker.
fn sway(position: vec3f, seconds: f32) -> vec3f {
    let phase = 1.7 * seconds + 2.0 * position.x + position.z;
    return 0.2 * dot(position, position) * vec3f(0.8 * sin(phase), 0.0, 0.6 * cos(phase));
}
