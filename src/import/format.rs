//! Tells a file's format from its first bytes and its name.

use std::io::Read;
use std::path::Path;

use super::error::{Fault, Result};
use super::stl;
use super::text::decode;
use super::words::{Words, is};

/// How many bytes [`Format::detect`] wants.
pub const START: u64 = 1 << 16;

#[derive(Clone, Copy)]
pub enum Format {
    Gltf,
    Obj,
    Ply,
    AsciiStl,
    BinaryStl,
}

/// The first bytes of files that are often mistaken for models, and what to tell the user.
const NOT_MODELS: [(&[u8], &str); 8] = [
    (b"version https://git-lfs", "it is a Git LFS pointer, not the data: run `git lfs pull`"),
    (b"<!doctype html", "it is a web page, not a model: download the raw file"),
    (b"<html", "it is a web page, not a model: download the raw file"),
    (b"<?xml", "it is XML, not glTF, OBJ, STL or PLY"),
    (b"\x1f\x8b\x08", "it is compressed with gzip: unpack it first"),
    (b"PK\x03\x04", "it is a ZIP archive: unpack it first"),
    (b"Kaydara FBX", "it is an FBX file, not glTF, OBJ, STL or PLY"),
    (b"DRACO", "it is a bare Draco stream: only Draco inside glTF is read"),
];

pub fn refuse_lfs_pointer(start: &[u8]) -> Result<()> {
    let (signature, cause) = NOT_MODELS[0];
    if start.starts_with(signature) { Err(Fault::malformed(cause)) } else { Ok(()) }
}

impl Format {
    /// The content decides where it can, since files get misnamed.
    pub fn detect(name: &Path, start: &[u8], length: u64) -> Result<Self> {
        let extension = name.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let mut decoded = Vec::new();
        decode(start)?.read_to_end(&mut decoded)?;
        let text = String::from_utf8_lossy(&decoded);
        let first_word = Words::new(&text).next().unwrap_or_default();
        let is_text = !text.trim_end_matches(['\0', '\x1a']).contains('\0');

        // The title of a binary STL file can be anything, even the start of an ASCII one.
        let after_title = &text[text.floor_char_boundary(stl::TITLE)..];
        let has_facets = Words::new(after_title).any(|word| is(word, "vertex") || is(word, "endfacet"));
        let stl_length = stl::binary_length(start);
        let may_be_padded_stl = extension == "stl" && !is_text && !has_facets && !is(first_word, "ply");
        let is_glb =
            start.starts_with(b"glTF") && start.get(16..20).is_none_or(|kind| kind == b"JSON" || extension != "stl");
        if !is_glb && stl_length.is_some_and(|own| own == length || (own < length && may_be_padded_stl)) {
            return Ok(Self::BinaryStl);
        }
        if length <= START && decoded.trim_ascii().is_empty() {
            return Err(Fault::malformed("the file is empty"));
        }
        refuse_lfs_pointer(decoded.trim_ascii_start())?;
        let starts_with = |signature: &[u8]| {
            decoded.trim_ascii_start().get(..signature.len()).is_some_and(|own| own.eq_ignore_ascii_case(signature))
        };
        if let Some((_, cause)) = NOT_MODELS.iter().find(|(signature, _)| starts_with(signature)) {
            return Err(Fault::unsupported(*cause));
        }

        let has_obj_vertex = || text.split(['\r', '\n']).any(|line| Words::new(line).next() == Some("v"));
        match extension.as_str() {
            _ if is_glb || (is_text && first_word.starts_with('{')) => Ok(Self::Gltf),
            _ if is(first_word, "ply") => Ok(Self::Ply),
            _ if is(first_word, "solid") && is_text => Ok(Self::AsciiStl),
            _ if Words::new(first_word).strip(&["solid"]) && has_facets => Ok(Self::AsciiStl),
            "stl" if is_text || has_facets => Ok(Self::AsciiStl),
            "stl" => Ok(Self::BinaryStl),
            "obj" if is_text || has_obj_vertex() => Ok(Self::Obj),
            "obj" => Err(Fault::malformed("it is binary data, not the text of a Wavefront OBJ file")),
            "ply" => Err(Fault::malformed("a PLY file starts with \"ply\"").at_line(1)),
            "gltf" | "glb" => Err(Fault::malformed("a glTF file starts with \"glTF\" or \"{\"").at("byte 0")),
            _ if is_text && has_obj_vertex() => Ok(Self::Obj),
            _ => Err(Fault::unsupported("it is not a glTF, GLB, OBJ, STL or PLY file")),
        }
    }
}
