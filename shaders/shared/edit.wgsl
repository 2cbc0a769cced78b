// The bindings of the passes that bring the GPU's copy of the scene up to date.

@group(1) @binding(0) var<storage, read_write> tables: array<u32>;
// The page that is being written.
@group(1) @binding(1) var<storage, read_write> page: array<u32>;

fn store_vector(at: u32, gap: u32, vector: vec3f) {
    let bits = bitcast<vec3u>(vector);
    page[at] = bits.x;
    page[at + gap] = bits.y;
    page[at + 2u * gap] = bits.z;
}

fn store_box(at: u32, box: Box) {
    store_vector(at, WIDTH, box.low);
    store_vector(at + 3u * WIDTH, WIDTH, box.high);
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let thread = pass_step.first + id.x;
    if thread < pass_step.end { run(thread); }
}
