// The records that Rust writes and reads. `src/gpu/layout.rs` has their twins, documents each field, and generates the
// constants and the `load_*` and `store_*` functions that the shaders use. A test holds the two sides together.

struct Step {
    input: vec4u,
    output: vec4u,
    finished: vec4u,
    candidates: vec4u,
    records: vec4u,
    anchor: vec3i,
    two: u32,
    first: u32,
    end: u32,
    threads: u32,
    level: u32,
    jobs: u32,
    job_count: u32,
    probes: u32,
    probe: u32,
    instance_page: u32,
    page: u32,
    source: u32,
    flags: u32,
    horizons: u32,
    serial: u32,
    width: u32,
    page_instances: u32,
}

struct Relay {
    first: u32,
    first_in_meshes: u32,
    last: u32,
}

struct Probe {
    x: vec4f,
    y: vec4f,
    z: vec4f,
    w: vec4f,
    far: vec4f,
    rectangle: vec4f,
    cell: vec3i,
    near: f32,
    offset: vec3f,
    slack: f32,
    layers: vec2u,
    kind: u32,
    flags: u32,
    sections: u32,
    section_count: u32,
    ignored: u32,
    ignored_count: u32,
    radius: f32,
    least_reach: f32,
    detail: u32,
    marks: u32,
}

struct BatchRay {
    cell: vec3i,
    near: f32,
    offset: vec3f,
    far: f32,
    direction: vec3f,
    slack: f32,
}

struct Section {
    plane: vec4f,
    layers: vec2u,
    unused: vec2u,
}

struct Outline {
    top: f32,
    bands_per_pixel: f32,
    margin: f32,
    last_band: u32,
    starts: u32,
    edges: u32,
}

struct Instance {
    x_axis: vec3f,
    pieces: u32,
    y_axis: vec3f,
    flags: u32,
    z_axis: vec3f,
    slot: u32,
    cell: vec3i,
    index: u32,
    offset: vec3f,
    low_layers: u32,
    shift: vec3f,
    high_layers: u32,
}

struct Tree {
    low: vec3f,
    page: u32,
    high: vec3f,
    height: u32,
    leaves: u32,
    data: u32,
    levels: array<u32, 6>,
}

struct Piece {
    kind: u32,
    format: u32,
    source: u32,
    first: u32,
    count: u32,
    parts: u32,
    hidden: u32,
    first_index: u32,
    index_step: u32,
    base_vertex: i32,
    vertex_stride: u32,
    vertex_count: u32,
}

struct Placement {
    first_instance: u32,
    first_index: u32,
    transforms: u32,
    stride: u32,
    format: u32,
    object: u32,
}

struct Posing {
    rig: u32,
    vertices: u32,
    vertex_words: u32,
    corners: u32,
    leaves: u32,
    joints: u32,
    morphs: u32,
    morph_count: u32,
}

struct Record {
    probe: u32,
    flags: u32,
    ray: u32,
    slot: u32,
    instance: u32,
    position: u32,
}
