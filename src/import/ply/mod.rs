//! PLY, the Stanford polygon format.

mod header;
mod values;

use std::io::Read;

use glam::DVec3;

use self::header::{Element, Encoding, Header, Kind, Role};
use self::values::{Ascii, Binary, Values};
use super::attributes::ABSENT;
use super::draft::{Draft, DraftObject};
use super::error::{Fault, Result, quote};
use super::limits::Grow;
use super::model::Model;
use super::text::Lines;

/// Ends a triangle strip. It is -1 in the file.
const RESTART: u32 = u32::MAX;

pub fn read(source: impl Read, length: u64, reads_attributes: bool) -> Result<Model> {
    let mut lines = Lines::new(source)?;
    let header = Header::read(&mut lines, length)?;
    match header.encoding {
        Encoding::Ascii => read_body(&header, reads_attributes, Ascii::new(lines)),
        Encoding::Binary { big_endian } => {
            read_body(&header, reads_attributes, Binary { source: lines.into_rest()?, big_endian })
        }
    }
}

fn read_body(header: &Header, reads_attributes: bool, values: impl Values) -> Result<Model> {
    let has = |roles: &[Role]| reads_attributes && roles.iter().all(|&role| header.has(role));
    let has_corner_uvs = has(&[Role::CornerUvs]);
    let (has_uvs, has_normals) = (has(&[0, 1].map(Role::Uv)) && !has_corner_uvs, has(&[0, 1, 2].map(Role::Normal)));
    let ((draft, corners, corner_uvs), vertex_count) = (Default::default(), header.vertex_count());
    let mut body = Body { values, draft, vertex_count, corners, corner_uvs, has_uvs, has_normals, has_corner_uvs };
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
    corner_uvs: Vec<f32>,
    /// Of what was asked for.
    has_uvs: bool,
    has_normals: bool,
    has_corner_uvs: bool,
}

impl<V: Values> Body<V> {
    fn record(&mut self, element: &Element) -> Result<()> {
        let (mut position, mut uv, mut normal) = (DVec3::ZERO, [0.0; 2], [0.0; 3]);
        self.corners.clear();
        self.corner_uvs.clear();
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
                    Role::Uv(axis) if self.has_uvs => uv[axis] = self.values.take(property.scalar)? as f32,
                    Role::Normal(axis) if self.has_normals => normal[axis] = self.values.take(property.scalar)? as f32,
                    Role::CornerUvs if self.has_corner_uvs => {
                        self.corner_uvs.try_push(self.values.take(property.scalar)? as f32)?
                    }
                    _ => self.values.skip(property.scalar)?,
                }
            }
        }
        self.values.end_record()?;
        if self.has_corner_uvs {
            self.give_corners_their_uvs()?;
        }
        let object = &mut self.draft.objects[0];
        match element.kind {
            Kind::Vertex => {
                self.draft.attributes.uvs.try_extend(self.has_uvs.then_some(uv).into_iter())?;
                self.draft.attributes.normals.try_extend(self.has_normals.then_some(normal).into_iter())?;
                self.draft.vertices.try_push(position)
            }
            Kind::Face => object.add_face(&self.corners),
            Kind::Strips => {
                self.corners.split(|&corner| corner == RESTART).try_for_each(|strip| add_strip(object, strip))
            }
            Kind::Edge => object.add_polyline(&self.corners),
            Kind::Other => Ok(()),
        }
    }

    fn give_corners_their_uvs(&mut self) -> Result<()> {
        let (attributes, uvs) = (&mut self.draft.attributes, self.corner_uvs.as_chunks().0);
        for (place, corner) in self.corners.iter_mut().enumerate().filter(|(_, corner)| **corner != RESTART) {
            let uv = uvs.get(place).map_or(ABSENT, |_| attributes.uvs.len() as u32);
            attributes.uvs.try_extend(uvs.get(place).copied().into_iter())?;
            *corner = attributes.vertex_for([*corner, uv, *corner])?;
        }
        Ok(())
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
