// Textured quads: a fern's cards, which sway, and marks, whose corners lie some logical pixels from their anchor.

@group(1) @binding(0) var<uniform> seconds: f32;
// Red is alpha, and green is brightness.
@group(1) @binding(1) var atlas: texture_2d<f32>;
@group(1) @binding(2) var atlas_sampler: sampler;

struct Corner {
    @location(6) uv: vec2f,
    @location(7) pixels: vec2f,
}

struct Card {
    @builtin(position) clip: vec4f,
    @location(0) unit: vec3f,
    @location(1) color: vec3f,
    @location(2) uv: vec2f,
    @location(3) @interpolate(flat) is_mark: u32,
}

fn card(vertex: Vertex, corner: Corner, clip_from_unit: mat4x4f) -> Card {
    let is_mark = any(corner.pixels != vec2f(0.0));
    var swayed = vertex;
    swayed.position += select(sway(vertex.position, seconds), vec3f(0.0), is_mark);
    let unit = placed(swayed);
    return Card(clip_from_unit * unit, unit.xyz, pow(vertex.color.rgb, vec3f(2.2)), corner.uv, u32(is_mark));
}

@vertex
fn shape_from_sun(vertex: Vertex, corner: Corner) -> Card {
    return card(vertex, corner, frame.sun_from_unit);
}

@vertex
fn shape(vertex: Vertex, corner: Corner) -> Card {
    var card = card(vertex, corner, frame.clip_from_unit);
    card.clip += vec4f(corner.pixels * frame.scale_factor / frame.size * vec2f(2.0, -2.0) * card.clip.w, 0.0, 0.0);
    return card;
}

@fragment
fn cut_out(card: Card) {
    if textureSample(atlas, atlas_sampler, card.uv).r < 0.5 {
        discard;
    }
}

@fragment
fn shade(card: Card) -> @location(0) vec4f {
    let texel = textureSample(atlas, atlas_sampler, card.uv);
    let light = select(light_at(card.unit), 1.0, card.is_mark == 1);
    if texel.r < 0.5 {
        discard;
    }
    return encoded(card.color * texel.g * light);
}
