//! A lazy view of JSON text.
//!
//! Only what is asked for is parsed, so materials, animations and extras cost no memory and cannot be at fault.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::value::RawValue;

use crate::import::error::{Fault, Result, quote};
use crate::import::limits::Grow;

/// A value. It is a slice of the document, from which its path is worked out when an error needs it.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    document: &'a str,
    text: &'a str,
}

impl<'a> Json<'a> {
    /// Checks the syntax of the whole document.
    pub fn parse(text: &'a str) -> Result<Self> {
        match serde_json::from_str::<&RawValue>(text) {
            Ok(root) => Ok(Self { document: root.get(), text: root.get() }),
            Err(error) => {
                let message = error.to_string();
                let cause = match message.split(" at line ").next() {
                    Some(cause) if !error.is_eof() => format!("the JSON is invalid: {cause}"),
                    _ => "the JSON is cut short".to_owned(),
                };
                Err(Fault::malformed(cause).at(format_args!("line {}, column {}", error.line(), error.column())))
            }
        }
    }

    pub fn text(self) -> &'a str {
        self.text
    }

    pub fn malformed(self, cause: impl Into<String>) -> Fault {
        self.blame(Fault::malformed(cause))
    }

    /// Gives this value's path, such as `meshes[2].primitives[0]`, to a fault that has no place yet.
    pub fn blame(self, fault: Fault) -> Fault {
        let holds_self = |json: &Json| json.text.as_bytes().as_ptr_range().contains(&self.text.as_ptr());
        let (mut path, mut at) = (String::new(), Json { text: self.document, ..self });
        while let Some((index, child)) = at.children().enumerate().find(|(_, child)| holds_self(child)) {
            let key = at.children().nth(index.wrapping_sub(1)).filter(|_| at.text.starts_with('{'));
            let _ = match key.and_then(|key| key.string().ok()) {
                Some(key) => write!(path, ".{key}"),
                None => write!(path, "[{index}]"),
            };
            at = child;
        }
        if path.is_empty() || fault.has_place() { fault } else { fault.at(path.trim_start_matches('.')) }
    }

    pub fn object(self) -> Result<Object<'a>> {
        self.expect("an object", self.text.starts_with('{').then_some(()))?;
        let (mut members, mut children) = (Vec::new(), self.children());
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            members.try_push((key.string()?, value))?;
        }
        Ok(Object { json: self, members })
    }

    pub fn items(self) -> Result<impl Iterator<Item = Json<'a>>> {
        self.expect("an array", self.text.starts_with('[').then(|| self.children()))
    }

    pub fn string(self) -> Result<Cow<'a, str>> {
        let inner = self.expect("a string", self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')))?;
        // Half a surrogate pair in a name is no reason to refuse a model.
        let unescaped = inner.contains('\\').then(|| serde_json::from_str::<String>(self.text).ok()).flatten();
        Ok(unescaped.map_or(inner.into(), Cow::Owned))
    }

    pub fn boolean(self) -> Result<bool> {
        self.expect("true or false", self.text.parse().ok())
    }

    pub fn number(self) -> Result<f64> {
        self.expect("a finite number", self.text.parse().ok().filter(|number: &f64| number.is_finite()))
    }

    /// glTF lets a whole number be written as `3.0` or `3e0`.
    pub fn whole(self) -> Result<usize> {
        let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..=usize::MAX as f64).contains(number);
        self.expect("a whole number from 0", self.text.parse().ok().filter(is_whole)).map(|number| number as usize)
    }

    pub fn numbers<const N: usize>(self) -> Result<[f64; N]> {
        let numbers = self.items()?.take(N + 1).map(Json::number).collect::<Result<Vec<_>>>()?;
        numbers.try_into().map_err(|_| self.malformed(format!("expected {N} numbers")))
    }

    fn expect<T>(self, what: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.malformed(format!("expected {what}, found {}", quote(self.text.trim_matches('"')))))
    }

    /// The items of an array, or the keys and values of an object in turn.
    fn children(self) -> impl Iterator<Item = Json<'a>> {
        let mut rest = self.text.strip_prefix(['[', '{']).unwrap_or_default();
        std::iter::from_fn(move || {
            rest = rest.trim_start_matches([',', ':', ' ', '\t', '\r', '\n']);
            if rest.len() <= 1 {
                return None;
            }
            let text = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>().next()?.ok()?.get();
            rest = &rest[text.len()..];
            Some(Json { text, ..self })
        })
    }
}

pub struct Object<'a> {
    pub json: Json<'a>,
    members: Vec<(Cow<'a, str>, Json<'a>)>,
}

impl<'a> Object<'a> {
    /// Of repeated keys the last counts, and null is the same as nothing.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.members.iter().rfind(|(own, _)| own == key).map(|&(_, value)| value).filter(|value| value.text != "null")
    }

    pub fn need(&self, key: &str) -> Result<Json<'a>> {
        self.get(key).ok_or_else(|| self.json.malformed(format!("\"{key}\" is missing")))
    }

    pub fn optional<T>(&self, key: &str, read: impl FnOnce(Json<'a>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn whole_or(&self, key: &str, default: usize) -> Result<usize> {
        self.get(key).map_or(Ok(default), Json::whole)
    }

    /// The items of an array that may be absent.
    pub fn items(&self, key: &str) -> Result<impl Iterator<Item = Json<'a>> + use<'a>> {
        Ok(self.optional(key, Json::items)?.into_iter().flatten())
    }

    pub fn name(&self) -> Cow<'a, str> {
        self.get("name")
            .filter(|name| name.text.starts_with('"'))
            .and_then(|name| name.string().ok())
            .unwrap_or_default()
    }

    pub fn extension(&self, name: &str) -> Result<Option<Object<'a>>> {
        // PHP and Lua write an empty object as an empty array.
        let Some(all) = self.get("extensions").filter(|all| all.text != "[]") else { return Ok(None) };
        all.object()?.optional(name, Json::object)
    }
}

/// One of the arrays at the top of a glTF file, which others refer to by index.
pub struct Table<'a> {
    name: &'static str,
    pub rows: Vec<Json<'a>>,
}

impl<'a> Table<'a> {
    pub fn new(root: &Object<'a>, name: &'static str) -> Result<Self> {
        let mut rows = Vec::new();
        root.items(name)?.try_for_each(|row| rows.try_push(row))?;
        Ok(Self { name, rows })
    }

    pub fn index(&self, reference: Json) -> Result<usize> {
        let (index, name, count) = (reference.whole()?, self.name, self.rows.len());
        if index >= count {
            return Err(reference.malformed(format!("index {index} is out of range: the file has {count} {name}")));
        }
        Ok(index)
    }
}
