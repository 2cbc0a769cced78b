// Reads a primitive's corners, from our own leaves or straight from the host's buffers.

#include shared/bindings
#include shared/box

// Counter-clockwise from the front. A line repeats its second end, and a point itself.
struct Primitive {
    a: vec3f,
    b: vec3f,
    c: vec3f,
    // False for one that is surely skipped. Whether a sliver counts is for the CPU to say.
    sound: bool,
}

fn box_of(primitive: Primitive) -> Aabb {
    return Aabb(min(primitive.a, min(primitive.b, primitive.c)), max(primitive.a, max(primitive.b, primitive.c)));
}

fn corner_count(kind: u32) -> u32 {
    return select(kind, 2u, kind == SPHERE);
}

// A leaf holds a row for each coordinate of each corner, and one more that only the CPU reads.
fn leaf_corner_address(leaves: u32, corners: u32, position: u32, corner: u32) -> u32 {
    return leaves + (position / WIDTH * (3u * corners + 1u) + 3u * corner) * WIDTH + position % WIDTH;
}

fn host_index(piece: Piece, place: u32) -> u32 {
    let narrow = piece.format == HOST_U16;
    let at = piece.first_index + place;
    let word = indices[select(at, at / 2u, narrow)];
    return select(word, (word >> (16u * (at % 2u))) & 0xffffu, narrow);
}

fn is_restart(piece: Piece, index: u32) -> bool {
    return piece.index_step == 1u && piece.kind != POINT && index == select(NONE, 0xffffu, piece.format == HOST_U16);
}

// `NONE` if the index names no vertex of the mesh.
fn host_vertex(piece: Piece, place: u32) -> u32 {
    var index = place;
    if piece.format != HOST_UNINDEXED {
        index = host_index(piece, place);
        if is_restart(piece, index) { return NONE; }
    }
    let vertex = index + bitcast<u32>(piece.base_vertex);
    let wrapped = (vertex < index) != (piece.base_vertex < 0);
    return select(vertex, NONE, wrapped || vertex >= piece.vertex_count);
}

// A corner that cannot be read comes back with the bits of a NaN.
fn corner_bits(tree: Tree, piece: Piece, position: u32, corner: u32) -> vec3u {
    var at = leaf_corner_address(tree.data, corner_count(piece.kind), position, corner);
    var gap = WIDTH;
    var vertex = 0u;
    if piece.format >= HOST_UNINDEXED {
        vertex = host_vertex(piece, position * piece.index_step + corner);
        at = tree.data + select(vertex, 0u, vertex == NONE) * piece.vertex_stride;
        gap = 1u;
    }
    return select(vec3(vertices[at], vertices[at + gap], vertices[at + 2u * gap]), vec3(NONE), vertex == NONE);
}

fn load_primitive(tree: Tree, piece: Piece, position: u32) -> Primitive {
    let last = corner_count(piece.kind) - 1u;
    // Every second triangle of a host's strip is wound the other way.
    let swap = u32(piece.kind == TRIANGLE && piece.index_step == 1u) & (piece.first + position);
    var primitive = Primitive();
    if position < piece.count {
        let a = corner_bits(tree, piece, position, swap);
        let b = corner_bits(tree, piece, position, min(1u - swap, last));
        let c = corner_bits(tree, piece, position, last);
        let repeats = ((last > 0u) & all(a == b)) | ((last > 1u) & (all(b == c) | all(c == a)));
        if !repeats & is_finite(a) & is_finite(b) & is_finite(c) {
            primitive = Primitive(bitcast<vec3f>(a), bitcast<vec3f>(b), bitcast<vec3f>(c), true);
        }
    }
    return primitive;
}
