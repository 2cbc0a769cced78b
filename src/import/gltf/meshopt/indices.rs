//! The two index codecs: one for triangle lists, and one for any sequence.

use super::{Stream, unzigzag};

pub fn decode_sequence(mut stream: Stream, size: usize, out: &mut [u8]) -> Option<()> {
    stream.byte().filter(|header| matches!(header, 0xd0 | 0xd1))?;
    stream.take_tail(4)?;
    let mut baselines = [0u32; 2];
    for slot in out.chunks_exact_mut(size) {
        let code = stream.varint()?;
        let index = &mut baselines[(code & 1) as usize];
        *index = index.wrapping_add(unzigzag(code >> 1));
        slot.copy_from_slice(&index.to_le_bytes()[..size]);
    }
    stream.finish()
}

pub fn decode_triangles(mut stream: Stream, size: usize, out: &mut [u8]) -> Option<()> {
    let has_steps = stream.byte().filter(|header| matches!(header, 0xe0 | 0xe1))? == 0xe1;
    let table = stream.take_tail(16)?;
    let codes = stream.take(out.len() / size / 3)?;
    let mut decoder =
        Triangles { data: stream, next: 0, last: 0, edges: Recent::default(), vertices: Recent::default() };
    for (&code, slots) in codes.iter().zip(out.chunks_exact_mut(3 * size)) {
        let triangle = match nibbles(code) {
            [edge @ ..15, third] => decoder.on_recent_edge(edge, third, has_steps)?,
            [_, entry @ ..14] => decoder.apart(0, table[entry])?,
            [_, kind] => {
                let others = decoder.data.byte()?;
                if others == 0 {
                    decoder.next = 0;
                }
                decoder.apart(if kind == 14 { 0 } else { EXPLICIT }, others)?
            }
        };
        for (index, slot) in triangle.into_iter().zip(slots.chunks_exact_mut(size)) {
            slot.copy_from_slice(&index.to_le_bytes()[..size]);
        }
    }
    decoder.data.finish()
}

/// The code of a vertex whose index follows in the data.
const EXPLICIT: usize = 15;

fn nibbles(byte: u8) -> [usize; 2] {
    [byte >> 4, byte & 15].map(usize::from)
}

/// The last sixteen items.
#[derive(Default)]
struct Recent<T> {
    items: [T; 16],
    pushed: usize,
}

impl<T: Copy> Recent<T> {
    fn push(&mut self, item: T) {
        self.items[self.pushed % 16] = item;
        self.pushed += 1;
    }

    /// Age 0 is the newest.
    fn get(&self, age: usize) -> Option<T> {
        Some(self.items[self.pushed.checked_sub(age + 1)? % 16])
    }
}

struct Triangles<'a> {
    data: Stream<'a>,
    /// The first vertex that has not been used.
    next: u32,
    /// The last vertex that was given explicitly, or by a step from one.
    last: u32,
    edges: Recent<[u32; 2]>,
    vertices: Recent<u32>,
}

impl Triangles<'_> {
    fn on_recent_edge(&mut self, age: usize, third: usize, has_steps: bool) -> Option<[u32; 3]> {
        let [a, b] = self.edges.get(age)?;
        let (c, is_new) = match third {
            13 | 14 if has_steps => (self.step(if third == 13 { u32::MAX } else { 1 }), true),
            _ => self.vertex(third, third)?,
        };
        if is_new {
            self.vertices.push(c);
        }
        self.edges.push([c, b]);
        self.edges.push([a, c]);
        Some([a, b, c])
    }

    /// A triangle that shares no recent edge. `others` holds the codes of its second and third vertex.
    fn apart(&mut self, first: usize, others: u8) -> Option<[u32; 3]> {
        let [second, third] = nibbles(others);
        let [a, b, c] = [first, second, third].map(|code| self.vertex(code, code.wrapping_sub(1)));
        let [a, b, c] = [a?, b?, c?].map(|(vertex, is_new)| {
            if is_new {
                self.vertices.push(vertex);
            }
            vertex
        });
        [[b, a], [c, b], [a, c]].into_iter().for_each(|edge| self.edges.push(edge));
        Some([a, b, c])
    }

    /// A vertex, and whether it is not one of the recent ones.
    fn vertex(&mut self, code: usize, age: usize) -> Option<(u32, bool)> {
        Some(match code {
            0 => {
                self.next = self.next.wrapping_add(1);
                (self.next.wrapping_sub(1), true)
            }
            EXPLICIT => {
                let difference = unzigzag(self.data.varint()?);
                (self.step(difference), true)
            }
            _ => (self.vertices.get(age)?, false),
        })
    }

    fn step(&mut self, difference: u32) -> u32 {
        self.last = self.last.wrapping_add(difference);
        self.last
    }
}
