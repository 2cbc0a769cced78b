struct Uniforms {
    clip_from_world: mat4x4f,
    hovered: u32,
    selected: u32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) color: vec3f,
}

@vertex
fn place(
    @builtin(instance_index) cube: u32,
    @location(0) corner: vec3f,
    @location(1) x_axis: vec4f,
    @location(2) y_axis: vec4f,
    @location(3) z_axis: vec4f,
    @location(4) origin: vec4f,
    @location(5) own_color: vec4f,
) -> Fragment {
    let world = mat4x4f(x_axis, y_axis, z_axis, origin) * vec4f(corner, 1.0);
    let color = select(own_color.rgb, vec3f(1.0, 0.59, 0.17), cube == uniforms.selected);
    let lightening = select(0.0, 0.33, cube == uniforms.hovered);
    return Fragment(uniforms.clip_from_world * world, world.xyz, mix(color, vec3f(1.0), lightening));
}

@fragment
fn shade(fragment: Fragment) -> @location(0) vec4f {
    let normal = normalize(cross(dpdx(fragment.world), dpdy(fragment.world)));
    return vec4f(fragment.color * (0.55 + 0.45 * abs(dot(normal, vec3f(0.36, 0.93, 0.0)))), 1.0);
}
