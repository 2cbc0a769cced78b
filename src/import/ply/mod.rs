//! PLY, the Stanford polygon format.

mod header;
mod values;

use std::io::Read;

use glam::DVec3;

use self::header::{Element, Encoding, Header, Kind, Role};
use self::values::{Ascii, Binary, Values};
use super::draft::{Draft, DraftObject};
use super::error::{Fault, Result, quote};
use super::limits::Grow;
use super::model::Model;
use super::text::Lines;

/// Ends a triangle strip. It is -1 in the file.
const RESTART: u32 = u32::MAX;

pub fn read(source: impl Read, length: u64) -> Result<Model> {
    let mut lines = Lines::new(source)?;
    let header = Header::read(&mut lines, length)?;
    match header.encoding {
        Encoding::Ascii => read_body(&header, Ascii::new(lines)),
        Encoding::Binary { big_endian } => read_body(&header, Binary { source: lines.into_rest()?, big_endian }),
    }
}

fn read_body(header: &Header, values: impl Values) -> Result<Model> {
    let mut body = Body { values, draft: Draft::default(), vertex_count: header.vertex_count(), corners: Vec::new() };
    body.draft.vertices.make_room(usize::try_from(body.vertex_count).unwrap_or(usize::MAX))?;
    body.draft.add_object("")?;
    for element in header.elements.iter().filter(|element| !element.properties.is_empty()) {
        for record in 0..element.count {
            body.record(element).map_err(|fault| {
                let fault = fault.at(format_args!("{} {} of {}", quote(&element.name), record + 1, element.count));
                body.values.line().into_iter().fold(fault, Fault::at_line)
            })?;
        }
    }
    if !body.draft.has_primitives() {
        body.draft.add_point_cloud("")?;
    }
    body.draft.finish()
}

struct Body<V> {
    values: V,
    draft: Draft,
    vertex_count: u64,
    corners: Vec<u32>,
}

impl<V: Values> Body<V> {
    fn record(&mut self, element: &Element) -> Result<()> {
        let mut position = DVec3::ZERO;
        self.corners.clear();
        for property in &element.properties {
            let length = match property.length {
                Some(scalar) => list_length(self.values.take(scalar)?)?,
                None => 1,
            };
            for _ in 0..length {
                match property.role {
                    Role::Coordinate(axis) => position[axis] = self.values.take(property.scalar)?,
                    Role::Corners => {
                        let index = self.values.take(property.scalar)?;
                        self.corners.try_push(self.corner(index, element.kind)?)?;
                    }
                    Role::Unused => self.values.skip(property.scalar)?,
                }
            }
        }
        self.values.end_record()?;
        let object = &mut self.draft.objects[0];
        match element.kind {
            Kind::Vertex => self.draft.vertices.try_push(position),
            Kind::Face => object.add_face(&self.corners),
            Kind::Strips => {
                self.corners.split(|&corner| corner == RESTART).try_for_each(|strip| add_strip(object, strip))
            }
            Kind::Edge => object.add_polyline(&self.corners),
            Kind::Other => Ok(()),
        }
    }

    fn corner(&self, index: f64, kind: Kind) -> Result<u32> {
        let (whole, count) = (index as u32, self.vertex_count);
        if f64::from(whole) == index && u64::from(whole) < count {
            Ok(whole)
        } else if kind == Kind::Strips && index == -1.0 {
            Ok(RESTART)
        } else {
            Err(Fault::malformed(format!(
                "vertex index {} is out of range: the file has {count} vertices",
                short(index)
            )))
        }
    }
}

fn list_length(length: f64) -> Result<u32> {
    let whole = Some(length as u32).filter(|&whole| f64::from(whole) == length);
    whole.ok_or_else(|| Fault::malformed(format!("{} is not the length of a list", short(length))))
}

/// A number for a message, without hundreds of digits.
fn short(number: f64) -> String {
    format!("{number:?}").trim_end_matches(".0").to_owned()
}

fn add_strip(object: &mut DraftObject, strip: &[u32]) -> Result<()> {
    strip.windows(3).enumerate().try_for_each(|(step, corners)| {
        let flip = step % 2;
        object.add_face(&[corners[0], corners[1 + flip], corners[2 - flip]])
    })
}
