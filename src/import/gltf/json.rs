//! JSON values that are parsed only when they are needed, so that what geometry does not use cannot be at fault.
//!
//! serde_json checks the syntax and splits the text. [`Json`] then feeds serde's derives, and allows what glTF files
//! have and those alone would refuse: repeated keys, null for a missing value, and `3.0` for a whole number.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde::de::{self, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::import::error::{Fault, Result, Within, quote};

#[derive(Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] &'a RawValue);

pub type Object<'a> = BTreeMap<String, Json<'a>>;

/// Splits an object into its members. Of repeated keys the last counts, and null is the same as nothing.
pub fn members(text: &str) -> Result<Object<'_>> {
    let mut members: Object = serde_json::from_str(text)?;
    members.retain(|_, value| value.text() != "null");
    Ok(members)
}

/// A name that is not a string counts as none.
pub fn name(json: Option<Json>) -> Arc<str> {
    json.and_then(|json| json.string().ok()).unwrap_or_default().into()
}

impl<'a> Json<'a> {
    pub fn text(self) -> &'a str {
        self.0.get()
    }

    /// A fault's place is its path from this value, such as `.scale[1]`.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        serde_path_to_error::deserialize(self).or_else(|error| match error.path().to_string() {
            path if path == "." => Err(error.into_inner()),
            path if path.starts_with('[') => Err(error.into_inner()).within(path),
            path => Err(error.into_inner()).within(format_args!(".{path}")),
        })
    }

    fn string(self) -> Result<Cow<'a, str>> {
        let inner = self.expect("a string", self.text().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')))?;
        // Half a surrogate pair in a name is no reason to refuse a model.
        let unescaped = inner.contains('\\').then(|| serde_json::from_str::<String>(self.text()).ok()).flatten();
        Ok(unescaped.map_or(inner.into(), Cow::Owned))
    }

    fn items(self) -> Result<Vec<Self>> {
        self.expect("an array", serde_json::from_str(self.text()).ok())
    }

    fn expect<T>(self, what: impl Display, value: Option<T>) -> Result<T> {
        value
            .ok_or_else(|| Fault::malformed(format!("expected {what}, found {}", quote(self.text().trim_matches('"')))))
    }
}

impl<'a> Deserializer<'a> for Json<'a> {
    type Error = Fault;

    /// Every type that has no method below is a struct or a map.
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        // PHP and Lua write an empty object as an empty array.
        let members = members(if self.text() == "[]" { "{}" } else { self.text() });
        visitor.visit_map(self.expect("an object", members.ok())?.into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.items()?.into_deserializer())
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let items = Some(self.items()?).filter(|items| items.len() == length);
        visitor.visit_seq(self.expect(format_args!("{length} numbers"), items)?.into_deserializer())
    }

    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let is_whole = |number: &f64| number.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(number);
        visitor.visit_u64(self.expect("a whole number from 0", self.text().parse().ok().filter(is_whole))? as u64)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(self.expect("a finite number", self.text().parse().ok().filter(|n: &f64| n.is_finite()))?)
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.expect("true or false", self.text().parse().ok())?)
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.string()? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    /// This is how a field of type [`Json`] asks for its text.
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        Ok(self.0.deserialize_newtype_struct(name, visitor)?)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i8 i16 i32 i64 u8 u16 u32 f32 char bytes byte_buf unit unit_struct tuple_struct map struct enum identifier
    }
}

impl<'a> IntoDeserializer<'a, Fault> for Json<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl de::Error for Fault {
    fn custom<T: Display>(cause: T) -> Self {
        Self::malformed(cause.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::malformed(format!("\"{key}\" is missing"))
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        let cause = match error.to_string().split(" at line ").next() {
            Some(cause) if !error.is_eof() => format!("the JSON is invalid: {cause}"),
            _ => "the JSON is cut short".to_owned(),
        };
        Self::malformed(cause).at(format_args!("line {}, column {}", error.line(), error.column()))
    }
}
