// Copies one attribute of a host mesh to a page of ours, as plain floats with no indices. A run is a `Copying`.
//
// One thread a corner, so that all copies of a vertex take the same path through the same code and agree to the bit.

#include shared/primitive
#include shared/runs
#include update/main
#include update/restarts
#load load_copying Copying upload

fn is_swapped(copying: Copying, position: u32) -> u32 {
    let triangle = copying.piece.first + position;
    var start = 0u;
    if copying.restarts.address != 0u { start = strip_start(copying.restarts, triangle); }
    return u32(copying.piece.kind == TRIANGLE && copying.piece.index_step == 1u) & (triangle - start);
}

// No number straddles two words, since each stands at a multiple of its size.
fn stored_number(copying: Copying, vertex: u32, number: u32) -> u32 {
    let bytes = copying.format & NUMBER_BYTES;
    let at = copying.source + vertex * copying.stride + number * bytes;
    return (vertices[at / 4u] >> (8u * (at % 4u))) & (NONE >> (32u - 8u * bytes));
}

// The bits of the same value as an f32. `unpack2x16float` is undefined for infinities, and may flush the least values.
fn widened(half: u32) -> u32 {
    let exponent = (half >> 10u) & 31u;
    let normal = (select(exponent + 112u, 255u, exponent == 31u) << 23u) | ((half & 0x3ffu) << 13u);
    return ((half & 0x8000u) << 16u) | select(normal, bitcast<u32>(f32(half & 0x3ffu) * 0x1p-24f), exponent == 0u);
}

fn float_bits(format: u32, stored: u32) -> u32 {
    let spare = 32u - 8u * (format & NUMBER_BYTES);
    if (format & IS_FLOAT) != 0u { return select(widened(stored), stored, spare == 0u); }
    let is_signed = (format & IS_SIGNED) != 0u;
    var value = select(f32(stored), f32(bitcast<i32>(stored << spare) >> spare), is_signed);
    if (format & IS_NORMALISED) != 0u { value = max(value / f32(NONE >> (spare + u32(is_signed))), -1.0); }
    return bitcast<u32>(value);
}

// A number that cannot be read has the bits of a NaN.
fn copied_number(copying: Copying, vertex: u32, number: u32) -> u32 {
    var bits = NONE;
    if vertex != NONE { bits = float_bits(copying.format, stored_number(copying, vertex, number)); }
    let is_plain = bitcast<u32>(copying.scale[number]) == bitcast<u32>(1.0f) && bitcast<u32>(copying.bias[number]) == 0u;
    if is_finite(vec3(bits)) && !is_plain {
        bits = bitcast<u32>(bitcast<f32>(bits) * copying.scale[number] + copying.bias[number]);
    }
    return bits;
}

fn update(thread: u32) {
    let run = run_of(thread);
    let copying = load_copying(run.address);
    let to = copying.destination;
    let position = run.offset / to.corners;
    let corner = run.offset % to.corners;
    let at = to.address + position * to.primitive_words + corner * to.corner_words;

    let swap = is_swapped(copying, position);
    let given = min(select(corner ^ swap, corner, corner == 2u), copying.piece.kind - 1u);
    let vertex = host_vertex(copying.piece, position * copying.piece.index_step + given);
    if copying.what == COPY_FLOATS {
        for (var number = 0u; number < copying.numbers; number++) { page[at + number] = copied_number(copying, vertex, number); }
    } else if copying.what == COPY_JOINTS {
        let known = select(vertex, 0u, vertex == NONE);
        page[at] = stored_number(copying, known, 0u) | (stored_number(copying, known, 1u) << 16u);
        page[at + 1u] = stored_number(copying, known, 2u) | (stored_number(copying, known, 3u) << 16u);
    } else if copying.what == COPY_INDEX {
        // Without indices, a piece counts its vertices from its own first.
        page[at] = vertex + select(0u, copying.piece.first * copying.piece.index_step, copying.piece.format == HOST_UNINDEXED);
    } else if copying.what == COPY_BIAS {
        for (var number = 0u; number < copying.numbers; number++) { page[at + number] = bitcast<u32>(copying.bias[number]); }
    } else {
        page[at] = swap;
    }
}
