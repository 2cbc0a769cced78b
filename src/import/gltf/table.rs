//! The arrays at the top of a glTF file, whose rows others refer to by index.

use std::fmt::{self, Display};

use super::json::{Json, Object};
use crate::import::error::{Fault, Result, Within};

pub struct Table<'a> {
    name: &'static str,
    pub rows: Vec<Json<'a>>,
}

impl<'a> Table<'a> {
    pub fn new(root: &Object<'a>, name: &'static str) -> Result<Self> {
        Ok(Self { name, rows: root.get(name).map_or(Ok(Vec::new()), |rows| rows.parse()).within(name)? })
    }

    pub fn index(&self, reference: Json) -> Result<usize> {
        let (index, name, count) = (reference.parse()?, self.name, self.rows.len());
        if index >= count {
            return Err(Fault::malformed(format!("index {index} is out of range: the file has {count} {name}")));
        }
        Ok(index)
    }

    /// A row's place in the file, such as `meshes[2]`.
    pub fn path(&self, index: usize) -> impl Display + use<> {
        let name = self.name;
        fmt::from_fn(move |f| write!(f, "{name}[{index}]"))
    }
}
