//! JSON whose fields keep their order, and which is safe to show on a terminal.

use std::fmt::{self, Display, Write};

use raypick::import::{Model, printable};
use serde_json::Value;

/// An object, written field by field.
#[derive(Default)]
pub struct Object(String);

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts with the index and the name of one of a model's objects.
    pub fn naming(model: &Model, object: u64) -> Self {
        Self::new().field("object", object).field("name", &*model.objects[object as usize].name)
    }

    /// Adds a number, a string, a bool, an option or an array of those. A number that is not finite becomes `null`.
    pub fn field(self, key: &str, value: impl Into<Value>) -> Self {
        self.raw(key, &escape_controls(value.into().to_string()))
    }

    /// Adds another object, or `null`.
    pub fn object(self, key: &str, object: Option<Self>) -> Self {
        self.raw(key, &object.map_or_else(|| "null".to_owned(), |object| object.to_string()))
    }

    pub fn objects(self, key: &str, objects: impl IntoIterator<Item = Self>) -> Self {
        let objects: Vec<String> = objects.into_iter().map(|object| object.to_string()).collect();
        self.raw(key, &format!("[{}]", objects.join(",")))
    }

    fn raw(mut self, key: &str, json: &str) -> Self {
        let comma = if self.0.is_empty() { "" } else { "," };
        self.0.extend([comma, "\"", key, "\":", json]);
        self
    }
}

impl Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.0)
    }
}

/// JSON allows DEL, the C1 controls and the characters that reorder a line to stand raw. Terminals obey them.
fn escape_controls(json: String) -> String {
    if printable(&json) == json {
        return json;
    }
    json.chars().fold(String::new(), |mut escaped, character| {
        if printable(character.encode_utf8(&mut [0; 4])).len() == character.len_utf8() {
            escaped.push(character);
        } else {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        }
        escaped
    })
}
