//! The header of a PLY file: its encoding, its elements, and what their properties mean to a picker.

use std::io::Read;

use crate::import::error::{Fault, Result, quote};
use crate::import::limits::Grow;
use crate::import::scalar::Scalar;
use crate::import::text::Lines;
use crate::import::words::{Words, is, number};

const MAX_LINES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Ascii,
    Binary { big_endian: bool },
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
}

pub struct Element {
    pub name: String,
    pub kind: Kind,
    pub count: u64,
    pub properties: Vec<Property>,
    line: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Vertex,
    Face,
    Strips,
    Edge,
    Other,
}

pub struct Property {
    /// The type of the length, if this is a list.
    pub length: Option<Scalar>,
    pub scalar: Scalar,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Coordinate(usize),
    Uv(usize),
    Normal(usize),
    /// A face's list of a UV for each corner, as MeshLab writes it.
    CornerUvs,
    Corners,
    Unused,
}

impl Header {
    pub fn read(lines: &mut Lines<impl Read>, file_length: u64) -> Result<Self> {
        let header = Self::parse(lines).map_err(|fault| fault.at_line(lines.number()))?;
        for element in &header.elements {
            element.check(header.encoding, file_length).map_err(|fault| fault.at_line(element.line))?;
        }
        Ok(header)
    }

    pub fn has(&self, role: Role) -> bool {
        self.elements.iter().flat_map(|element| &element.properties).any(|property| property.role == role)
    }

    pub fn vertex_count(&self) -> u64 {
        let vertices = self.elements.iter().filter(|element| element.kind == Kind::Vertex);
        vertices.fold(0, |sum, element| sum.saturating_add(element.count))
    }

    fn parse(lines: &mut Lines<impl Read>) -> Result<Self> {
        let (mut encoding, mut elements) = (None, Vec::<Element>::new());
        while lines.advance()? {
            if lines.number() > MAX_LINES {
                return Err(Fault::too_large(format!("the header is longer than the limit of {MAX_LINES} lines")));
            }
            let mut words = Words::new(lines.line());
            match words.next().unwrap_or_default().to_ascii_lowercase().as_str() {
                "end_header" => {
                    let encoding = encoding.ok_or_else(|| Fault::malformed("the header has no \"format\" line"))?;
                    return Ok(Self { encoding, elements });
                }
                _ if !lines.has_ending() => break,
                "format" => encoding = Some(parse_encoding(expect(&mut words, "encoding")?)?),
                "element" => elements.try_push(Element::parse(&mut words, lines.number())?)?,
                "property" => {
                    let element = elements.last_mut().ok_or_else(|| Fault::malformed("a property has no element"))?;
                    element.add_property(&mut words)?;
                }
                word if !elements.is_empty() && number(word).is_ok() => {
                    return Err(Fault::malformed("the data starts with no \"end_header\" before it"));
                }
                word if ["element", "property"].iter().any(|keyword| word.contains(keyword)) => {
                    return Err(Fault::malformed(format!("{} is not a keyword", quote(word))));
                }
                // Comments, with or without their keyword.
                _ => {}
            }
        }
        Err(Fault::malformed("the file is cut short: there is no \"end_header\""))
    }
}

impl Element {
    fn parse(words: &mut Words, line: u64) -> Result<Self> {
        let (name, count) = (expect(words, "name")?, expect(words, "count")?);
        let count = count.parse().map_err(|_| Fault::malformed(format!("{} is not a count", quote(count))))?;
        let kind = match name.to_ascii_lowercase().as_str() {
            "vertex" | "vertices" => Kind::Vertex,
            "face" | "faces" | "polygon" => Kind::Face,
            "tristrips" => Kind::Strips,
            "edge" => Kind::Edge,
            _ => Kind::Other,
        };
        Ok(Self { name: name.to_owned(), kind, count, properties: Vec::new(), line })
    }

    fn add_property(&mut self, words: &mut Words) -> Result<()> {
        let mut scalar = expect(words, "type")?;
        let mut length = None;
        if is(scalar, "list") {
            length = Some(parse_scalar(expect(words, "type of length")?)?);
            scalar = expect(words, "type")?;
        }
        let role = match (self.kind, length, expect(words, "name")?.to_ascii_lowercase().as_str()) {
            (Kind::Vertex, None, "x") => Role::Coordinate(0),
            (Kind::Vertex, None, "y") => Role::Coordinate(1),
            (Kind::Vertex, None, "z") => Role::Coordinate(2),
            (Kind::Vertex, None, "s" | "u" | "texture_u" | "texture_s") => Role::Uv(0),
            (Kind::Vertex, None, "t" | "v" | "texture_v" | "texture_t") => Role::Uv(1),
            (Kind::Vertex, None, "nx" | "normal_x") => Role::Normal(0),
            (Kind::Vertex, None, "ny" | "normal_y") => Role::Normal(1),
            (Kind::Vertex, None, "nz" | "normal_z") => Role::Normal(2),
            (Kind::Face, Some(_), "texcoord") => Role::CornerUvs,
            (Kind::Edge, None, "vertex1" | "vertex2" | "v0" | "v1" | "v2") => Role::Corners,
            (Kind::Face | Kind::Strips | Kind::Edge, Some(_), name) if CORNER_LISTS.contains(&name) => Role::Corners,
            _ => Role::Unused,
        };
        self.properties.try_push(Property { length, scalar: parse_scalar(scalar)?, role })
    }

    fn check(&self, encoding: Encoding, file_length: u64) -> Result<()> {
        let least_bytes = |property: &Property| match encoding {
            Encoding::Ascii => 2,
            Encoding::Binary { .. } => property.length.unwrap_or(property.scalar).size() as u64,
        };
        let Self { name, count, .. } = self;
        if count.saturating_mul(self.properties.iter().map(least_bytes).sum()) > file_length {
            let cause =
                format!("a file of {file_length} bytes cannot hold {count} of {}: is it cut short?", quote(name));
            return Err(Fault::malformed(cause));
        }
        let lacks = |role| self.count > 0 && self.properties.iter().all(|property| property.role != role);
        let missing = match self.kind {
            Kind::Vertex => (0..3).find(|&axis| lacks(Role::Coordinate(axis))).map(|axis| ["x", "y", "z"][axis]),
            Kind::Face | Kind::Strips => lacks(Role::Corners).then_some(CORNER_LISTS[0]),
            Kind::Edge | Kind::Other => None,
        };
        missing
            .map_or(Ok(()), |property| Err(Fault::malformed(format!("{} has no property \"{property}\"", quote(name)))))
    }
}

const CORNER_LISTS: [&str; 5] = ["vertex_indices", "vertex_index", "vertex_indexes", "vertices", "indices"];

fn expect<'a>(words: &mut Words<'a>, what: &str) -> Result<&'a str> {
    words.next().ok_or_else(|| Fault::malformed(format!("the line ends before its {what}")))
}

fn parse_encoding(word: &str) -> Result<Encoding> {
    match word.to_ascii_lowercase().as_str() {
        "ascii" => Ok(Encoding::Ascii),
        "binary_little_endian" => Ok(Encoding::Binary { big_endian: false }),
        "binary_big_endian" => Ok(Encoding::Binary { big_endian: true }),
        _ => Err(Fault::unsupported(format!("{} is not a PLY encoding", quote(word)))),
    }
}

fn parse_scalar(word: &str) -> Result<Scalar> {
    Ok(match word.to_ascii_lowercase().as_str() {
        "char" | "int8" => Scalar::I8,
        "uchar" | "uint8" => Scalar::U8,
        "short" | "int16" => Scalar::I16,
        "ushort" | "uint16" => Scalar::U16,
        "int" | "int32" => Scalar::I32,
        "uint" | "uint32" => Scalar::U32,
        "int64" => Scalar::I64,
        "uint64" => Scalar::U64,
        "float" | "float32" => Scalar::F32,
        "double" | "float64" => Scalar::F64,
        _ => return Err(Fault::unsupported(format!("{} is not a PLY number type", quote(word)))),
    })
}
