// Draws each object's index, and the depth, into the one pixel round a ray.

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) object: u32,
}

@vertex
fn place(
    @location(0) local: vec3f,
    @location(1) clip_x: vec4f,
    @location(2) clip_y: vec4f,
    @location(3) clip_z: vec4f,
    @location(4) object: u32,
) -> Vertex {
    return Vertex(vec4(vec4(local, 1.0) * mat3x4(clip_x, clip_y, clip_z), 1.0), object);
}

// 0 is the background.
@fragment
fn paint(vertex: Vertex) -> @location(0) vec2u {
    return vec2(vertex.object + 1u, bitcast<u32>(vertex.position.z));
}
