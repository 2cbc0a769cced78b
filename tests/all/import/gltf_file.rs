//! Writes glTF files for the tests.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use raypick::import::Model;
use serde_json::{Value, json};

pub const I8: u32 = 5120;
pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

#[derive(Clone)]
pub struct GltfFile {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl GltfFile {
    pub fn new() -> Self {
        Self { json: json!({"asset": {"version": "2.0"}}), binary: Vec::new() }
    }

    /// One node with one indexed triangle, whose corners are the origin and the tips of X and Y.
    pub fn triangle() -> Self {
        let mut file = Self::new();
        file.accessor(&[0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0], F32, "VEC3", 3);
        file.accessor(&[0u16, 1, 2], U16, "SCALAR", 3);
        file.show(json!({"attributes": {"POSITION": 0}, "indices": 1}));
        file
    }

    pub fn push(&mut self, table: &str, row: Value) -> usize {
        if self.json[table].is_null() {
            self.json[table] = json!([]);
        }
        let rows = self.json[table].as_array_mut().unwrap();
        rows.push(row);
        rows.len() - 1
    }

    pub fn view<T: Pod>(&mut self, data: &[T]) -> usize {
        let (offset, bytes) = (self.binary.len(), bytemuck::cast_slice(data));
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()}))
    }

    pub fn accessor<T: Pod>(&mut self, data: &[T], component: u32, kind: &str, count: usize) -> usize {
        let view = self.view(data);
        self.push("accessors", json!({"bufferView": view, "componentType": component, "type": kind, "count": count}))
    }

    /// Adds a mesh of one primitive, and a node for it.
    pub fn show(&mut self, primitive: Value) -> usize {
        let mesh = self.push("meshes", json!({"primitives": [primitive]}));
        self.push("nodes", json!({"mesh": mesh}))
    }

    /// A copy with one value set. The path is as in `nodes/0/scale`.
    pub fn with(&self, path: &str, value: Value) -> Self {
        let mut file = self.clone();
        let slot = path.split('/').fold(&mut file.json, |at, step| match step.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[step],
        });
        *slot = value;
        file
    }

    pub fn referring_to(&self, uri: &str) -> String {
        self.with("buffers", json!([{"uri": uri, "byteLength": self.binary.len()}])).json.to_string()
    }

    pub fn embedded(&self) -> String {
        self.referring_to(&format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.binary)))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.with("buffers", json!([{"byteLength": self.binary.len()}])).json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [version, total, text_length, binary_length] =
            [2, 28 + text.len() + self.binary.len(), text.len(), self.binary.len()]
                .map(|word| (word as u32).to_le_bytes());
        [b"glTF", &version, &total, &text_length, b"JSON", &text[..], &binary_length, b"BIN\0", &self.binary].concat()
    }

    #[track_caller]
    pub fn read(&self) -> Model {
        super::read("test.glb", self.glb())
    }
}
