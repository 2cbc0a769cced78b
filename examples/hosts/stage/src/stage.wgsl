// "Unit" space is the world, moved and scaled so that the scene fits in a ball of radius 1.
struct Frame {
    clip_from_unit: mat4x4f,
    sun_from_unit: mat4x4f,
    eye: vec4f,
    to_sun: vec4f,
    size: vec2f,
    scale_factor: f32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var shadow_sampler: sampler_comparison;

// A canvas has no sRGB format to do this for us.
override ENCODE_SRGB: bool;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) x_axis: vec4f,
    @location(2) y_axis: vec4f,
    @location(3) z_axis: vec4f,
    @location(4) origin: vec4f,
    @location(5) color: vec4f,
}

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) unit: vec3f,
    @location(1) color: vec3f,
}

fn placed(vertex: Vertex) -> vec4f {
    return mat4x4f(vertex.x_axis, vertex.y_axis, vertex.z_axis, vertex.origin) * vec4f(vertex.position, 1.0);
}

fn encoded(color: vec3f) -> vec4f {
    return vec4f(select(color, pow(color, vec3f(1.0 / 2.2)), ENCODE_SRGB), 1.0);
}

@vertex
fn from_sun(vertex: Vertex) -> @builtin(position) vec4f {
    return frame.sun_from_unit * placed(vertex);
}

@vertex
fn from_eye(vertex: Vertex) -> Fragment {
    let unit = placed(vertex);
    return Fragment(frame.clip_from_unit * unit, unit.xyz, pow(vertex.color.rgb, vec3f(2.2)));
}

@vertex
fn on_screen(@location(0) pixel: vec2f) -> Fragment {
    let clip = (pixel / frame.size - 0.5) * vec2f(2.0, -2.0);
    return Fragment(vec4f(clip, 1.0, 1.0), vec3f(0.0), vec3f(1.0));
}

@fragment
fn unlit(fragment: Fragment) -> @location(0) vec4f {
    return encoded(fragment.color);
}

@fragment
fn lit(fragment: Fragment) -> @location(0) vec4f {
    return encoded(fragment.color * light_at(fragment.unit));
}

fn light_at(unit: vec3f) -> f32 {
    let across = normalize(cross(dpdx(unit), dpdy(unit)));
    let normal = faceForward(across, unit - frame.eye.xyz, across);

    // Stepping off the surface by a few texels keeps it from shadowing itself.
    let seen = (frame.sun_from_unit * vec4f(unit + normal * 0.003, 1.0)).xyz;
    let sunlit = textureSampleCompareLevel(shadow_map, shadow_sampler, seen.xy * vec2f(0.5, -0.5) + 0.5, seen.z);
    let beyond_the_map = max(abs(seen.x), abs(seen.y)) > 1.0 || seen.z < 0.0;

    let sun = max(dot(normal, frame.to_sun.xyz), 0.0) * select(sunlit, 1.0, beyond_the_map);
    let sky = 0.3 + 0.1 * normal.y + 0.04 * normal.x;
    return sky + 0.72 * sun;
}
