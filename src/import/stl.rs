//! STL, binary and ASCII.

use std::io::Read;

use glam::DMat4;

use super::draft::Draft;
use super::error::{Fault, Result, quote};
use super::limits::{Grow, try_collect};
use super::model::{Model, ModelMesh, ModelObject};
use super::text::Lines;
use super::words::{Words, is, number, trim};

pub const TITLE: usize = 80;
const HEADER: u64 = 84;
const RECORD: usize = 50;

/// The length of the binary STL file that starts like this, by its own count.
pub fn binary_length(start: &[u8]) -> Option<u64> {
    Some(HEADER + RECORD as u64 * u64::from(u32::from_le_bytes(*start.get(TITLE..)?.first_chunk()?)))
}

pub fn read_binary(mut source: impl Read, length: u64) -> Result<Model> {
    let at_end = |cause: String| Fault::malformed(cause).at(format_args!("byte {length}"));
    let Some(room) = length.checked_sub(HEADER) else {
        return Err(at_end(format!("the file is cut short in its header of {HEADER} bytes")));
    };
    let mut header = [0; HEADER as usize];
    source.read_exact(&mut header)?;
    let held = room / RECORD as u64;
    let count = match (binary_length(&header).unwrap_or(HEADER) - HEADER) / RECORD as u64 {
        // A writer that streams cannot go back to fill in the count.
        0 if room.is_multiple_of(RECORD as u64) => held,
        count => count,
    };
    if count > held {
        return Err(at_end(format!("the header counts {count} triangles, but the file is cut short after {held}")));
    }

    let count = usize::try_from(count).unwrap_or(usize::MAX);
    let mut positions = Vec::new();
    positions.make_room(count.saturating_mul(3))?;
    let mut block = vec![[0; RECORD]; count.min(4096)];
    for first in (0..count).step_by(4096) {
        let records = &mut block[..(count - first).min(4096)];
        source.read_exact(records.as_flattened_mut())?;
        for record in records {
            let numbers = record.as_chunks().0;
            positions.extend([3, 6, 9].map(|corner| [0, 1, 2].map(|axis| f32::from_le_bytes(numbers[corner + axis]))));
        }
    }
    let triangles = try_collect((0..count as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)))?;
    let name = name_in_title(&header[..TITLE]).into();
    Ok(Model {
        meshes: vec![ModelMesh { positions, triangles, ..ModelMesh::default() }],
        objects: vec![ModelObject { name, mesh: 0, world_from_local: DMat4::IDENTITY.to_cols_array() }],
        ..Model::default()
    })
}

/// The name in a title of the form `solid NAME`. Other titles only name the program that wrote the file.
fn name_in_title(title: &[u8]) -> String {
    let text = String::from_utf8_lossy(title.split(|byte| b"\0\r\n".contains(byte)).next().unwrap_or_default());
    let mut words = Words::new(&text);
    if words.next().is_some_and(|word| is(word, "solid")) { trim(words.remainder()).to_owned() } else { String::new() }
}

pub fn read_ascii(source: impl Read) -> Result<Model> {
    let mut lines = Lines::new(source)?;
    let mut reader = AsciiReader::default();
    while lines.advance().map_err(|error| Fault::from(error).at_line(lines.number()))? {
        reader.line(lines.line()).map_err(|fault| {
            let is_cut = !lines.has_ending() && reader.state != State::BeforeFirstSolid;
            let cut = Fault::malformed(format!("the file is cut short in {}", quote(trim(lines.line()))));
            if is_cut { cut } else { fault }.at_line(lines.number())
        })?;
    }
    if !matches!(reader.state, State::BeforeFirstSolid | State::AfterSolid) {
        return Err(Fault::malformed("the file is cut short: there is no \"endsolid\"").at_line(lines.number()));
    }
    reader.draft.finish()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    BeforeFirstSolid,
    InSolid,
    /// After `facet`, where up to this many words belong to the normal. Normals are often junk, so none is read.
    InNormal(u8),
    InFacet,
    /// After `vertex`, with this many coordinates read.
    InVertex(usize),
    AfterSolid,
}

/// Goes word by word, since writers break lines as they please. Some leave out the space after a keyword.
#[derive(Default)]
struct AsciiReader {
    draft: Draft,
    state: State,
    /// The name for the solid that the next facet opens.
    name: String,
    solid: usize,
    vertex: [f64; 3],
    corners: Vec<u32>,
}

impl AsciiReader {
    fn line(&mut self, line: &str) -> Result<()> {
        let mut words = Words::new(line);
        while let (from_word, Some(word)) = (words.clone(), words.next()) {
            let ends_normal = || ["outer", "vertex", "endfacet"].iter().any(|&next| Words::new(word).strip(&[next]));
            self.state = match self.state {
                State::InVertex(axis) => self.coordinate(axis, word)?,
                State::InNormal(left @ 1..) if !ends_normal() => State::InNormal(left - 1),
                _ if word.starts_with('#') => break,
                state => {
                    words = from_word;
                    match state {
                        State::InNormal(_) | State::InFacet => self.in_facet(word, &mut words)?,
                        _ => self.between_facets(word, &mut words)?,
                    }
                }
            };
        }
        Ok(())
    }

    fn coordinate(&mut self, axis: usize, word: &str) -> Result<State> {
        self.vertex[axis] = number(word)?;
        if axis < 2 {
            return Ok(State::InVertex(axis + 1));
        }
        self.corners.try_push(self.draft.vertices.len() as u32)?;
        self.draft.vertices.try_push(self.vertex.into())?;
        Ok(State::InFacet)
    }

    fn in_facet(&mut self, word: &str, words: &mut Words) -> Result<State> {
        if words.strip(&["vertex"]) {
            Ok(State::InVertex(0))
        } else if words.strip(&["outer"]) || words.strip(&["loop"]) || words.strip(&["end", "loop"]) {
            Ok(State::InFacet)
        } else if !words.strip(&["end", "facet"]) {
            Err(unexpected(word, "\"vertex\" or \"endfacet\""))
        } else if self.corners.len() < 3 {
            Err(Fault::malformed(format!("a facet has {} of its 3 vertices", self.corners.len())))
        } else {
            self.draft.objects[self.solid].add_face(&self.corners)?;
            self.corners.clear();
            Ok(State::InSolid)
        }
    }

    fn between_facets(&mut self, word: &str, words: &mut Words) -> Result<State> {
        if words.clone().strip(&["facet", "normal"]) || is(word, "facet") {
            words.strip(&["facet"]);
            if self.state != State::InSolid {
                self.solid = self.draft.add_object(&std::mem::take(&mut self.name))?;
            }
            Ok(State::InNormal(4))
        } else if words.strip(&["end", "solid"]) {
            take_name(words);
            Ok(State::AfterSolid)
        } else if words.strip(&["solid"]) {
            // After the last solid, a word such as "SolidWorks" may be a writer's note. Only a facet makes it a name.
            if self.state == State::AfterSolid && !is(word, "solid") {
                take_name(words).clone_into(&mut self.name);
                return Ok(State::AfterSolid);
            }
            self.name.clear();
            self.solid = self.draft.add_object(take_name(words))?;
            Ok(State::InSolid)
        } else if self.state == State::AfterSolid || is(word, "color") {
            *words = Words::new("");
            Ok(self.state)
        } else {
            Err(unexpected(word, if self.state == State::InSolid { "\"facet\" or \"endsolid\"" } else { "\"solid\"" }))
        }
    }
}

/// A name is the rest of its line, unless the facets follow on the same one.
fn take_name<'a>(words: &mut Words<'a>) -> &'a str {
    let line = words.remainder();
    loop {
        let mut ahead = words.clone();
        let starts_facet = |word| is(word, "facet") && words.clone().nth(1).is_some_and(|next| is(next, "normal"));
        if ahead.next().is_none_or(starts_facet) {
            return trim(&line[..line.len() - words.remainder().len()]);
        }
        *words = ahead;
    }
}

fn unexpected(word: &str, expected: &str) -> Fault {
    Fault::malformed(format!("expected {expected}, found {}", quote(word)))
}
