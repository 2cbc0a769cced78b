// Writes what the CPU needs to judge a primitive exactly. Data that only the GPU has travels with it.

#include shared/primitive
#include shared/queue
#store store_record Record work

fn record_of(probe: u32, instance: Instance, piece: Piece, position: u32, flags: u32) -> Record {
    let payload = select(0u, WITH_CORNERS, piece.format != LEAVES) | select(0u, WITH_TRANSFORM, instance.index != NONE);
    return Record(probe, flags | payload | (piece.carried_words << RECORD_FLAG_BITS), 0u, instance.slot, instance.index, piece.first + position);
}

fn record_words(flags: u32) -> u32 {
    let corners = select(0u, CORNER_WORDS, (flags & WITH_CORNERS) != 0u);
    return RECORD_WORDS + corners + select(0u, TRANSFORM_WORDS, (flags & WITH_TRANSFORM) != 0u) + (flags >> RECORD_FLAG_BITS);
}

fn store_vectors(at: u32, vectors: mat4x3f, count: u32) {
    for (var index = 0u; index < count; index++) {
        let bits = bitcast<vec3u>(vectors[index]);
        work[at + 3u * index] = bits.x;
        work[at + 3u * index + 1u] = bits.y;
        work[at + 3u * index + 2u] = bits.z;
    }
}

fn write_record(at: u32, record: Record, instance: Instance, piece: Piece, primitive: Primitive) {
    store_record(at, record);
    let corners = select(0u, 3u, (record.flags & WITH_CORNERS) != 0u);
    store_vectors(at + RECORD_WORDS, mat4x3(primitive.a, primitive.b, primitive.c, primitive.c), corners);
    let transform = mat4x3(instance.x_axis, instance.y_axis, instance.z_axis, instance.shift);
    store_vectors(at + RECORD_WORDS + 3u * corners, transform, select(0u, 4u, (record.flags & WITH_TRANSFORM) != 0u));
    let carried = piece.carried + (record.position - piece.first) * piece.carried_words;
    let last_words = at + record_words(record.flags) - piece.carried_words;
    for (var word = 0u; word < piece.carried_words; word++) { work[last_words + word] = boxes[carried + word]; }
}

// Sends a record that needs no geometry straight to the readback.
fn report(record: Record) {
    let at = reserve(params.records, RECORD_WORDS);
    if at != NONE { store_record(at, record); }
}

// Leaves one of the CPU's own meshes to it, with the transform if only the GPU has that.
fn hand_over(probe: u32, instance: Instance, piece: Piece) {
    let record = record_of(probe, instance, piece, 0u, UNFINISHED);
    let at = reserve(params.records, record_words(record.flags));
    if at != NONE { write_record(at, record, instance, piece, Primitive()); }
}
