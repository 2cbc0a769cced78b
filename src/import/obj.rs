//! Wavefront OBJ.

use std::collections::HashMap;
use std::io::Read;

use super::attributes::ABSENT;
use super::draft::{Draft, DraftObject};
use super::error::{Fault, NO_BREAK_SPACE, Result, quote};
use super::limits::{Grow, MAX_ITEMS};
use super::model::Model;
use super::text::{Lines, MAX_LINE};
use super::words::{Words, number, trim};

/// What the three numbers of a corner index.
const LISTS: [(&str, &str); 3] = [("vertex", "vertices"), ("UV", "UVs"), ("normal", "normals")];

pub fn read(source: impl Read, reads_attributes: bool) -> Result<Model> {
    let mut lines = Lines::new(source)?;
    let mut reader = Reader { reads_attributes, ..Reader::default() };
    let mut joined = String::new();
    while lines.advance().map_err(|error| Fault::from(error).at_line(lines.number()))? {
        reader.line = lines.number();
        let read = whole_statement(&mut lines, &mut joined).and_then(|(statement, has_ending)| {
            if !has_ending {
                check_not_cut(statement)?;
            }
            reader.statement(statement)
        });
        read.map_err(|fault| fault.at_line(reader.line))?;
    }
    reader.finish()
}

/// The current line with those that continue it, and whether a line ending follows.
fn whole_statement<'a>(lines: &'a mut Lines<impl Read>, joined: &'a mut String) -> Result<(&'a str, bool)> {
    // A comment may well end in a Windows path.
    fn continued(line: &str) -> Option<&str> {
        line.trim_ascii_end().strip_suffix('\\').filter(|start| !trim(start).starts_with('#'))
    }
    if continued(lines.line()).is_none() {
        return Ok((lines.line(), lines.has_ending()));
    }
    joined.clear();
    loop {
        let start = continued(lines.line());
        let part = start.unwrap_or(lines.line());
        if joined.len() + part.len() > MAX_LINE {
            return Err(Fault::too_large(format!("the line is longer than the limit of {} MiB", MAX_LINE >> 20)));
        }
        joined.try_reserve(part.len() + 1)?;
        joined.extend([part, " "]);
        if start.is_none() {
            return Ok((joined, lines.has_ending()));
        }
        if !lines.advance()? {
            return Err(Fault::malformed("the file is cut short after a line continuation"));
        }
    }
}

/// OBJ has no counts and no end mark, so only a last statement that stops halfway shows a cut.
fn check_not_cut(statement: &str) -> Result<()> {
    let mut words = Words::new(statement);
    let least_arguments = match words.next() {
        Some("v" | "vn" | "f") => 3,
        Some("l") => 2,
        Some("vt" | "p") => 1,
        _ => return Ok(()),
    };
    let arguments = || Words::new(before_comment(words.remainder()));
    let form = |word: &str| (word.matches('/').count(), word.ends_with('/'));
    if arguments().count() < least_arguments || arguments().next().map(form) != arguments().last().map(form) {
        return Err(Fault::malformed(format!("the file is cut short in {}", quote(trim(statement)))));
    }
    Ok(())
}

/// Unknown statements are skipped, but not the rest of a wrapped line, nor a vertex or face with a wrong separator.
fn is_garbled(keyword: &str) -> bool {
    match keyword.as_bytes() {
        [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => true,
        [b'v' | b'f', second, ..] => !second.is_ascii_alphabetic() && *second != b'_',
        _ => false,
    }
}

/// In `1.#QNAN`, the sign starts no comment.
fn before_comment(arguments: &str) -> &str {
    let is_comment = |&at: &usize| !arguments[..at].ends_with("1.");
    &arguments[..arguments.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(arguments.len())]
}

#[derive(Default)]
struct Reader {
    draft: Draft,
    line: u64,
    object_name: String,
    group_name: String,
    /// The draft's object for each group of the current `o`, since a group can be opened again.
    groups: HashMap<String, usize>,
    current: Option<usize>,
    corners: Vec<u32>,
    /// For each of [`LISTS`], the highest number in use and its line. It is checked last, as vertices may follow their faces.
    highest: [(u32, u64); 3],
    reads_attributes: bool,
    first_curve: Option<u64>,
    has_texture_coordinates: bool,
}

impl Reader {
    fn statement(&mut self, statement: &str) -> Result<()> {
        let mut words = Words::new(statement);
        let Some(keyword) = words.next() else { return Ok(()) };
        let rest = words.remainder();
        match keyword {
            "v" | "V" => self.draft.vertices.try_push(Words::new(before_comment(rest)).point()?.into())?,
            "f" | "F" | "fo" => self.element(rest, DraftObject::add_face)?,
            "l" | "L" => self.element(rest, DraftObject::add_polyline)?,
            "p" | "P" => self.element(rest, DraftObject::add_points)?,
            "o" | "O" => {
                trim(rest).clone_into(&mut self.object_name);
                self.groups = HashMap::new();
                self.open_group("");
            }
            "g" | "G" => self.open_group(trim(rest)),
            "vt" => {
                self.has_texture_coordinates = true;
                if self.reads_attributes {
                    let mut words = Words::new(before_comment(rest));
                    let (u, v) = (number(words.next().unwrap_or_default())?, words.next().map_or(Ok(0.0), number)?);
                    self.draft.attributes.uvs.try_push([u as f32, v as f32])?;
                }
            }
            "vn" if self.reads_attributes => {
                self.draft
                    .attributes
                    .normals
                    .try_push(Words::new(before_comment(rest)).point()?.map(|number| number as f32))?;
            }
            "curv" => self.first_curve = self.first_curve.or(Some(self.line)),
            "surf" => return Err(Fault::unsupported("free-form surfaces are not supported: export them as polygons")),
            _ if keyword.starts_with('#') => {}
            _ if keyword.contains(NO_BREAK_SPACE) || (is_garbled(keyword) && !self.draft.vertices.is_empty()) => {
                return Err(Fault::malformed(format!("{} is not a statement", quote(keyword))));
            }
            _ => {}
        }
        Ok(())
    }

    fn open_group(&mut self, name: &str) {
        let is_no_group = name == "default" && !self.object_name.is_empty();
        self.group_name = if is_no_group { String::new() } else { name.to_owned() };
        self.current = self.groups.get(&self.group_name).copied();
    }

    fn name(&self) -> &str {
        if self.group_name.is_empty() { &self.object_name } else { &self.group_name }
    }

    fn element(&mut self, arguments: &str, add: fn(&mut DraftObject, &[u32]) -> Result<()>) -> Result<()> {
        self.corners.clear();
        for word in Words::new(before_comment(arguments)) {
            let vertex = self.vertex(word)?;
            self.corners.try_push(vertex)?;
        }
        let object = match self.current {
            Some(object) => object,
            None => {
                let name = self.name().to_owned();
                let object = self.draft.add_object(&name)?;
                self.groups.try_reserve(1)?;
                self.groups.insert(self.group_name.clone(), object);
                *self.current.insert(object)
            }
        };
        add(&mut self.draft.objects[object], &self.corners)
    }

    /// The vertex for `v`, `v/vt`, `v//vn` or `v/vt/vn`, counted from 0.
    fn vertex(&mut self, word: &str) -> Result<u32> {
        let end = word.bytes().position(|byte| byte == b'/').unwrap_or(word.len());
        let mut corner = [self.index(0, &word[..end], word)?, ABSENT, ABSENT];
        if !self.reads_attributes {
            return Ok(corner[0]);
        }
        // Some writers put a 0 for what a corner lacks.
        for (list, text) in word.split('/').enumerate().take(3).skip(1).filter(|(_, text)| !matches!(*text, "" | "0")) {
            corner[list] = self.index(list, text, word)?;
        }
        self.draft.attributes.vertex_for(corner)
    }

    fn lengths(&self) -> [usize; 3] {
        [self.draft.vertices.len(), self.draft.attributes.uvs.len(), self.draft.attributes.normals.len()]
    }

    #[inline]
    fn index(&mut self, list: usize, text: &str, word: &str) -> Result<u32> {
        let ((one, many), so_far) = (LISTS[list], self.lengths()[list] as i64);
        let given: i64 = text.parse().map_err(|_| Fault::malformed(format!("{} is not a {one} index", quote(word))))?;
        let number = if given < 0 { so_far + 1 + given } else { given };
        if !(1..=MAX_ITEMS as i64).contains(&number) {
            let cause = format!("{one} index {given} is out of range: {so_far} {many} come before it, counted from 1");
            return Err(Fault::malformed(cause));
        }
        if number as u32 > self.highest[list].0 {
            self.highest[list] = (number as u32, self.line);
        }
        Ok(number as u32 - 1)
    }

    fn finish(mut self) -> Result<Model> {
        for (((highest, line), count), (one, many)) in self.highest.into_iter().zip(self.lengths()).zip(LISTS) {
            // A file that was stripped of all its UVs or normals often keeps their indices.
            if highest as usize > count && (count > 0 || one == LISTS[0].0) {
                let cause = format!("{one} index {highest} is out of range: the file has {count} {many}");
                return Err(Fault::malformed(cause).at_line(line));
            }
        }
        if !self.draft.has_primitives() {
            if let Some(line) = self.first_curve {
                return Err(
                    Fault::unsupported("free-form curves are not supported: export them as lines").at_line(line)
                );
            }
            if self.has_texture_coordinates {
                let cause = "the file is cut short: it has texture coordinates but no faces";
                return Err(Fault::malformed(cause).at_line(self.line));
            }
            let name = self.name().to_owned();
            self.draft.add_point_cloud(&name)?;
        }
        self.draft.finish()
    }
}
