//! Random scenes, written in each format with a random choice of its spellings.

use fastrand::Rng;
use serde_json::json;

use super::Triangle;
use super::gltf_file::{F32, GltfFile, U8, U16, U32};

/// Its coordinates are multiples of 1/8, which every spelling holds exactly.
pub struct Part {
    pub name: String,
    pub vertices: Vec<[f64; 3]>,
    pub faces: Vec<[usize; 3]>,
}

impl Part {
    pub fn triangles(&self) -> Vec<Triangle> {
        self.faces.iter().map(|face| face.map(|corner| self.vertices[corner])).collect()
    }
}

pub struct Writer {
    pub file_name: &'static str,
    pub keeps_objects: bool,
    pub write: fn(&[Part], &mut Rng) -> Vec<u8>,
}

pub const WRITERS: [Writer; 7] = [
    Writer { file_name: "text.obj", keeps_objects: true, write: obj },
    Writer { file_name: "text.STL", keeps_objects: true, write: ascii_stl },
    Writer { file_name: "binary.stl", keeps_objects: false, write: binary_stl },
    Writer { file_name: "text.Ply", keeps_objects: false, write: |parts, rng| ply(parts, rng, false) },
    Writer { file_name: "binary.ply", keeps_objects: false, write: |parts, rng| ply(parts, rng, true) },
    Writer { file_name: "text.gltf", keeps_objects: true, write: |parts, rng| save(&gltf(parts, rng).embedded(), rng) },
    Writer { file_name: "binary.GLB", keeps_objects: true, write: |parts, rng| gltf(parts, rng).glb() },
];

pub fn scene(rng: &mut Rng) -> Vec<Part> {
    let part = |index| {
        let count = rng.usize(3..12);
        Part {
            name: format!("{} {index}", pick(rng, &["Wheel", "Tür", "屋根", "part #", "𝛑 facet"])),
            vertices: (0..count).map(|_| [(); 3].map(|()| f64::from(rng.i32(-800..800)) / 8.0)).collect(),
            faces: (0..rng.usize(1..8)).map(|_| [(); 3].map(|()| rng.usize(..count))).collect(),
        }
    };
    (0..3).map(part).collect()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Saves text with any line ending and encoding.
fn save(text: &str, rng: &mut Rng) -> Vec<u8> {
    let text = pick(rng, &["", "\u{feff}"]).to_owned() + &text.replace('\n', pick(rng, &["\n", "\r\n", "\r"]));
    match rng.u8(..4) {
        0 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

fn point(point: [f64; 3], rng: &mut Rng) -> String {
    let spell = |number: f64| match rng.u8(..5) {
        0 => format!("{number:e}"),
        1 => format!("{number:+.6}"),
        2 => format!("{number:.8E}"),
        3 => number.to_string().replace('.', ","),
        _ => number.to_string(),
    };
    point.map(spell).join(pick(rng, &[" ", "\t", "   "]))
}

fn obj(parts: &[Part], rng: &mut Rng) -> Vec<u8> {
    let (mut text, mut before) = ("mtllib missing.mtl\n# saved in C:\\models\\\n\n".to_owned(), 0);
    for part in parts {
        text += &format!("{} {}\n", pick(rng, &["o", "g"]), part.name);
        for &vertex in &part.vertices {
            text += &format!("v {}{}\n", point(vertex, rng), pick(rng, &["", " 1.0", " 0.5 0.5 1", " # note", " "]));
        }
        text += "vt 0 0\nvn 0 0 1\nusemtl steel\ns off\n";
        for face in &part.faces {
            let first = if rng.bool() { before + 1 } else { -(part.vertices.len() as i64) };
            let suffix = pick(rng, &["", "/1", "//1", "/1/1"]);
            let corners = face.map(|corner| format!("{}{suffix}", first + corner as i64));
            text += &format!("f {}\n", corners.join(pick(rng, &[" ", "\t", " \\\n"])));
        }
        before += part.vertices.len() as i64;
    }
    save(if rng.bool() { text.trim_end() } else { &text }, rng)
}

fn ascii_stl(parts: &[Part], rng: &mut Rng) -> Vec<u8> {
    let mut text = String::new();
    for part in parts {
        let case = pick(rng, &[str::to_lowercase, str::to_uppercase]);
        let (gap, end) = (pick(rng, &["\n", "\n\n\t", " "]), pick(rng, &["end", "end "]));
        text += &format!("{} {}{gap}", case("solid"), part.name);
        for triangle in part.triangles() {
            let normal = pick(rng, &["0 0 1", "nan nan nan", "-1.#IND00 0 0", ""]);
            let vertices = triangle.map(|corner| format!("vertex {}", point(corner, rng))).join(gap);
            text += &case(&format!(
                "facet normal {normal}{gap}outer loop{gap}{vertices}{gap}{end}loop{gap}{end}facet{gap}"
            ));
        }
        text += &format!("{} {}\n", case(&format!("{end}solid")), pick(rng, &["", &part.name]));
    }
    save(&(text + pick(rng, &["", "\0\0", "\x1a", "written by a test"])), rng)
}

fn binary_stl(parts: &[Part], rng: &mut Rng) -> Vec<u8> {
    let triangles: Vec<_> = parts.iter().flat_map(Part::triangles).collect();
    let mut bytes =
        pick(rng, &["", "solid part", "SOLID\n", "{binary}", "glTF export", "\u{feff}title"]).as_bytes().to_vec();
    bytes.resize(80, pick(rng, &[0, b' ']));
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for triangle in triangles {
        bytes.extend([0; 12]);
        bytes.extend(triangle.as_flattened().iter().flat_map(|&number| (number as f32).to_le_bytes()));
        bytes.extend(rng.u16(..).to_le_bytes());
    }
    bytes.extend((0..pick(rng, &[0, 0, 1, 50, 333])).map(|_| rng.u8(..)));
    bytes
}

fn ply(parts: &[Part], rng: &mut Rng, is_binary: bool) -> Vec<u8> {
    let real = pick(rng, &["float", "float32", "double", "float64"]);
    let wholes = ["char", "uchar", "int8", "short", "uint16", "int", "uint", "int64", "uint64"];
    let (length, index, list) =
        (pick(rng, &wholes), pick(rng, &wholes), pick(rng, &["vertex_indices", "vertex_index"]));
    let (mut vertices, mut faces) = (Vec::new(), Vec::new());
    for part in parts {
        for face in &part.faces {
            let [a, b, c] = face.map(|corner| (index, (vertices.len() + corner) as f64));
            faces.push(vec![("uchar", 1.0), (real, 0.5), (length, 3.0), a, b, c]);
        }
        vertices.extend(part.vertices.iter().map(|&[x, y, z]| vec![(real, z), ("uchar", 10.0), (real, x), (real, y)]));
    }
    let mut elements = [
        ("vertex", format!("property {real} z\nproperty uchar red\nproperty {real} x\nproperty {real} y"), vertices),
        ("face", format!("property list uchar {real} texcoord\nproperty list {length} {index} {list}"), faces),
        ("material", "property uchar x".to_owned(), vec![vec![("uchar", 10.0)]]),
    ];
    rng.shuffle(&mut elements);

    let big_endian = rng.bool();
    let format =
        [["ascii"; 2], ["binary_little_endian", "binary_big_endian"]][usize::from(is_binary)][usize::from(big_endian)];
    let mut text = format!("ply\nformat {format} 1.0\ncomment end_header comes later\nobj_info 1\n");
    for (name, properties, records) in &elements {
        text += &format!("element {name} {}\n{properties}\n", records.len());
    }
    text += "end_header\n";
    let records = elements.iter().flat_map(|(_, _, records)| records);
    if !is_binary {
        for record in records {
            text.extend(record.iter().map(|(_, number)| format!("{number} ")));
            text += pick(rng, &["\n", "\n", "\n\n"]);
        }
        return save(&text, rng);
    }
    let mut bytes = text.replace('\n', pick(rng, &["\n", "\r\n", "\r"])).into_bytes();
    bytes.extend(records.flatten().flat_map(|&(kind, number)| ply_number(kind, number, big_endian)));
    bytes
}

fn ply_number(kind: &str, number: f64, big_endian: bool) -> Vec<u8> {
    let mut bytes = match kind {
        "float" | "float32" => (number as f32).to_le_bytes().to_vec(),
        "double" | "float64" => number.to_le_bytes().to_vec(),
        "char" | "uchar" | "int8" => vec![number as u8],
        "short" | "uint16" => (number as u16).to_le_bytes().to_vec(),
        "int" | "uint" => (number as u32).to_le_bytes().to_vec(),
        _ => (number as u64).to_le_bytes().to_vec(),
    };
    if big_endian {
        bytes.reverse();
    }
    bytes
}

fn gltf(parts: &[Part], rng: &mut Rng) -> GltfFile {
    let mut file = GltfFile::new();
    for part in parts {
        let (shift, padding) = (f64::from(rng.i8(..)), rng.usize(..3));
        let padded =
            |&[x, y, z]: &[f64; 3]| [vec![9.0; padding], vec![(x - shift) as f32, y as f32, z as f32]].concat();
        let positions =
            file.accessor(&part.vertices.iter().flat_map(padded).collect::<Vec<_>>(), F32, "VEC3", part.vertices.len());
        file.json["bufferViews"][positions]["byteStride"] = json!(12 + 4 * padding);
        file.json["accessors"][positions]["byteOffset"] = json!(4 * padding);

        let (component, size) = pick(rng, &[(U8, 1), (U16, 2), (U32, 4)]);
        let corners = part.faces.as_flattened();
        let bytes: Vec<u8> = corners.iter().flat_map(|corner| corner.to_le_bytes().into_iter().take(size)).collect();
        let indices = file.accessor(&bytes, component, "SCALAR", corners.len());
        let node = file.show(json!({"attributes": {"POSITION": positions}, "indices": indices}));
        file.json["nodes"][node]["name"] = json!(part.name);
        file.json["nodes"][node]["translation"] = json!([shift, 0, 0]);
    }
    file.with("scenes", json!([{"nodes": (0..parts.len()).collect::<Vec<_>>()}]))
}
