override COLUMNS: u32;
override ROWS: u32;

@group(0) @binding(0) var<uniform> seconds: f32;
// Three floats a vertex: an array of vec3f would be padded to four.
@group(0) @binding(1) var<storage, read_write> positions: array<f32>;

@compute @workgroup_size(64)
fn wave(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= COLUMNS * ROWS {
        return;
    }
    let column = id.x % COLUMNS;
    let up = f32(id.x / COLUMNS) / f32(ROWS - 1);
    // The first two columns are the pole.
    var position = vec3f(0.025 * (f32(column) - 1.0), 1.04 * up, 0.0);
    if column >= 2 {
        let along = f32(column - 2) / f32(COLUMNS - 3);
        let phase = 8.0 * along + 1.5 * up - 3.0 * seconds;
        position = vec3f(along, 0.5 + 0.5 * up + 0.1 * along * cos(0.6 * phase), 0.16 * sqrt(along) * sin(phase));
    }
    for (var axis = 0u; axis < 3; axis++) {
        positions[3 * id.x + axis] = position[axis];
    }
}
