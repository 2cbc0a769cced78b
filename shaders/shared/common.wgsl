// What every pass needs: its inputs, and the shape of a tree.

// All that the CPU wrote for this encode.
@group(0) @binding(1) var<storage> frame: array<u32>;
// A page of ours, or a window into one of the host's buffers.
@group(1) @binding(2) var<storage> vertices: array<u32>;
@group(1) @binding(3) var<storage> indices: array<u32>;

// A finite stand-in for infinity: drivers disagree about the real one.
const HUGE = 3.4e38;
// More than all that flushing denormals to zero can lose.
const TINY = 1e-35;

struct Box {
    low: vec3f,
    high: vec3f,
}

const EMPTY = Box(vec3(HUGE), vec3(-HUGE));

fn is_empty(box: Box) -> bool {
    return box.low.x > box.high.x;
}

fn join(a: Box, b: Box) -> Box {
    return Box(min(a.low, b.low), max(a.high, b.high));
}

fn centre_of(box: Box) -> vec3f {
    return box.low * 0.5 + box.high * 0.5;
}

fn half_of(box: Box) -> vec3f {
    return box.high * 0.5 - box.low * 0.5;
}

fn magnitude_of(box: Box) -> vec3f {
    return max(abs(box.low), abs(box.high));
}

// By the bits, since a compiler may assume that no float is NaN.
fn is_finite(bits: vec3u) -> bool {
    return all((bits & vec3(0x7f800000u)) != vec3(0x7f800000u));
}

fn absolute(matrix: mat3x3f) -> mat3x3f {
    return mat3x3(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
}

// Whether a tree has this box. The rest of its last node was never written.
fn has_box(tree: Tree, level: u32, index: u32) -> bool {
    return tree.leaves > 0u && index <= (tree.leaves - 1u) >> (3u * level);
}

// Where a box's least x stands. Its other five sides follow, `WIDTH` words apart.
fn box_address(tree_at: u32, level: u32, index: u32) -> u32 {
    return tables[tree_at + TREE_LEVELS + level] + index / WIDTH * NODE_WORDS + index % WIDTH;
}

// After a missed upload an instance may be any bytes, and a loop over its pieces would trip the driver's watchdog.
fn piece_count(instance: Instance) -> u32 {
    return select(0u, instance.flags >> INSTANCE_FLAG_BITS, tables[TABLE_SERIAL] == pass_step.serial);
}

// A piece is a tree, and the description of its primitives.
fn piece_address(instance: Instance, piece: u32) -> u32 {
    return instance.pieces + piece * (TREE_WORDS + PIECE_WORDS);
}

// Takes points of a tree to the world, counted from some origin.
struct Space {
    linear: mat3x3f,
    offset: vec3f,
    // The size of the terms that `offset` was summed from, which is what its rounding scales by.
    size: vec3f,
}

// Whole cells are subtracted as integers, so a scene far from zero loses nothing.
fn space_of(instance: Instance, cell: vec3i, offset: vec3f) -> Space {
    let cells = vec3f(instance.cell - cell) * CELL_SIZE;
    return Space(
        mat3x3(instance.x_axis, instance.y_axis, instance.z_axis),
        cells + (instance.offset - offset) + instance.shift,
        abs(cells) + abs(instance.offset) + abs(offset) + abs(instance.shift),
    );
}

// A run of threads with two numbers of its own. The pass's jobs stand in the frame, sorted by their first thread.
struct Job {
    thread: u32,
    a: u32,
    b: u32,
}

fn job_of(thread: u32) -> Job {
    var low = 0u;
    var high = pass_step.job_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if frame[pass_step.jobs + 3u * middle] <= thread { low = middle; } else { high = middle; }
    }
    let at = pass_step.jobs + 3u * low;
    return Job(thread - frame[at], frame[at + 1u], frame[at + 2u]);
}
