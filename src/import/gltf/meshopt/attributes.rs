//! The attribute codec, versions 0 and 1: blocks of differences between elements, stored a byte position at a time.

use super::{Stream, unzigzag};

const GROUP: usize = 16;
const MAX_BLOCK: usize = 256;

/// How one byte position of a block is stored.
#[derive(Clone, Copy)]
enum Plane {
    /// In groups, each of which chooses one of these numbers of bits.
    Packed([usize; 4]),
    Zero,
    Literal,
}

const VERSION_0: Plane = Plane::Packed([0, 2, 4, 8]);
const VERSION_1: [Plane; 4] = [Plane::Packed([0, 1, 2, 4]), Plane::Packed([1, 2, 4, 8]), Plane::Zero, Plane::Literal];

pub fn decode(mut stream: Stream, stride: usize, out: &mut [u8]) -> Option<()> {
    // A channel is four bytes of an element. Version 1 gives each a mode, and a control byte in each block.
    let (channel_bytes, least_tail) = match stream.byte()? {
        0xa0 => (0, 32),
        0xa1 => (stride / 4, 24),
        _ => return None,
    };
    let tail_length = stride + channel_bytes;
    let tail = stream.take_tail(tail_length.max(least_tail))?;
    let (baseline, modes) = tail[tail.len() - tail_length..].split_at(stride);
    let mut previous: Vec<u32> = baseline.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();

    let block_length = (8192 / stride / GROUP * GROUP).min(MAX_BLOCK);
    let mut planes = [[0; MAX_BLOCK]; 4];
    for block in out.chunks_mut(block_length * stride) {
        let controls = stream.take(channel_bytes)?;
        for (channel, value) in previous.iter_mut().enumerate() {
            for (position, plane) in planes.iter_mut().enumerate() {
                let storage = controls.get(channel).map_or(VERSION_0, |&bits| VERSION_1[two_bits(bits, position)]);
                read_plane(&mut stream, storage, block.len() / stride, plane)?;
            }
            let mode = modes.get(channel).copied().unwrap_or(0);
            for (index, element) in block.chunks_exact_mut(stride).enumerate() {
                *value = advance(*value, u32::from_le_bytes(planes.each_ref().map(|plane| plane[index])), mode)?;
                element[4 * channel..][..4].copy_from_slice(&value.to_le_bytes());
            }
        }
    }
    stream.finish()
}

fn two_bits(byte: u8, position: usize) -> usize {
    usize::from(byte >> (2 * position) & 3)
}

fn read_plane(stream: &mut Stream, storage: Plane, count: usize, plane: &mut [u8; MAX_BLOCK]) -> Option<()> {
    match storage {
        Plane::Zero => plane.fill(0),
        Plane::Literal => plane[..count].copy_from_slice(stream.take(count)?),
        Plane::Packed(widths) => {
            let groups = count.div_ceil(GROUP);
            let choices = stream.take(groups.div_ceil(4))?;
            for (index, group) in plane.as_chunks_mut().0[..groups].iter_mut().enumerate() {
                read_group(stream, widths[two_bits(choices[index / 4], index % 4)], group)?;
            }
        }
    }
    Some(())
}

fn read_group(stream: &mut Stream, bits: usize, group: &mut [u8; GROUP]) -> Option<()> {
    let packed = stream.take(GROUP * bits / 8)?;
    match bits {
        0 => group.fill(0),
        8 => group.copy_from_slice(packed),
        _ => {
            // A value of all ones stands for a whole byte that follows the group.
            let escape = (1 << bits) - 1;
            for (index, value) in group.iter_mut().enumerate() {
                let (byte, offset) = (packed[index * bits / 8], index * bits % 8);
                let small = byte >> if bits == 1 { offset } else { 8 - bits - offset } & escape;
                *value = if small == escape { stream.byte()? } else { small };
            }
        }
    }
    Some(())
}

fn advance(previous: u32, difference: u32, mode: u8) -> Option<u32> {
    let add_lanes = |bits: usize| {
        let mask = (1 << bits) - 1;
        let lane =
            |shift: usize| ((previous >> shift).wrapping_add(unzigzag(difference >> shift & mask)) & mask) << shift;
        (0..32).step_by(bits).map(lane).sum()
    };
    match mode {
        0 => Some(add_lanes(8)),
        1 => Some(add_lanes(16)),
        _ if mode & 15 == 2 => Some(previous ^ difference.rotate_right(u32::from(mode >> 4))),
        _ => None,
    }
}
