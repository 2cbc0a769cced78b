//! Buffers, buffer views and accessors, each loaded once, when first needed.

use std::collections::HashMap;
use std::path::Path;

use super::accessor::{Accessor, Layout};
use super::container::Bytes;
use super::extensions::MESHOPT;
use super::json::{Json, Object, Table};
use super::{meshopt, uri};
use crate::import::error::{Fault, Result};
use crate::import::limits::{Budget, zeroed_bytes};
use crate::import::progress::Meter;

#[derive(Clone)]
pub struct View {
    pub bytes: Bytes,
    stride: Option<usize>,
}

pub struct Storage<'a, 'm> {
    pub budget: Budget,
    binary_chunk: Option<Bytes>,
    folder: Option<&'a Path>,
    meter: &'a mut Meter<'m>,
    buffers: (Table<'a>, HashMap<usize, Bytes>),
    views: (Table<'a>, HashMap<usize, View>),
    accessors: (Table<'a>, HashMap<usize, Accessor>),
}

impl<'a, 'm> Storage<'a, 'm> {
    pub fn new(
        root: &Object<'a>,
        binary_chunk: Option<Bytes>,
        folder: Option<&'a Path>,
        meter: &'a mut Meter<'m>,
    ) -> Result<Self> {
        let mut budget = Budget::for_unpacking();
        budget.allow_for_file(root.json.text().len() + binary_chunk.as_ref().map_or(0, |chunk| chunk.len()));
        Ok(Self {
            budget,
            binary_chunk,
            folder,
            meter,
            buffers: (Table::new(root, "buffers")?, HashMap::new()),
            views: (Table::new(root, "bufferViews")?, HashMap::new()),
            accessors: (Table::new(root, "accessors")?, HashMap::new()),
        })
    }

    /// Opens an object that the file may refer to many times, and charges for the parsing.
    pub fn open(&mut self, json: Json<'a>) -> Result<Object<'a>> {
        self.budget.spend(json.text().len(), 4).map_err(|fault| json.blame(fault))?;
        json.object()
    }

    /// The accessor that `reference` names, which must have elements of `width` numbers.
    pub fn accessor(&mut self, reference: Json, width: usize) -> Result<Accessor> {
        let index = self.accessors.0.index(reference)?;
        if !self.accessors.1.contains_key(&index) {
            let json = self.accessors.0.rows[index];
            let accessor = self.load_accessor(&json.object()?).map_err(|fault| json.blame(fault))?;
            self.accessors.1.insert(index, accessor);
        }
        let accessor = &self.accessors.1[&index];
        let found = accessor.layout.width;
        if found != width {
            return Err(reference.malformed(format!("accessor {index} has {found} numbers an element, not {width}")));
        }
        Ok(accessor.clone())
    }

    /// An accessor's layout alone, for data that is stored elsewhere.
    pub fn layout(&mut self, reference: Json) -> Result<Layout> {
        let json = self.accessors.0.rows[self.accessors.0.index(reference)?];
        Layout::of(&self.open(json)?)
    }

    pub fn view(&mut self, reference: Json) -> Result<View> {
        let index = self.views.0.index(reference)?;
        if !self.views.1.contains_key(&index) {
            let json = self.views.0.rows[index];
            let view = self.load_view(&json.object()?).map_err(|fault| json.blame(fault))?;
            self.views.1.insert(index, view);
        }
        Ok(self.views.1[&index].clone())
    }

    fn buffer(&mut self, reference: Json) -> Result<Bytes> {
        let index = self.buffers.0.index(reference)?;
        if !self.buffers.1.contains_key(&index) {
            let json = self.buffers.0.rows[index];
            let bytes = self.load_buffer(index, &json.object()?).map_err(|fault| json.blame(fault))?;
            self.buffers.1.insert(index, bytes);
        }
        Ok(self.buffers.1[&index].clone())
    }

    fn load_buffer(&mut self, index: usize, buffer: &Object) -> Result<Bytes> {
        let length = buffer.need("byteLength")?.whole()?;
        let bytes = match (buffer.optional("uri", Json::string)?, &self.binary_chunk) {
            (Some(uri), _) => {
                let bytes = uri::read(&uri, length, self.folder, self.meter)?;
                self.budget.allow_for_file(bytes.len());
                Bytes::from(bytes)
            }
            (None, Some(chunk)) if index == 0 => chunk.clone(),
            (None, _) => return Err(Fault::malformed("the buffer has no \"uri\", and no binary chunk stands for it")),
        };
        let short = || Fault::malformed(format!("the data is cut short: it has {} of {length} bytes", bytes.len()));
        bytes.slice(0, length).ok_or_else(short)
    }

    fn load_view(&mut self, view: &Object) -> Result<View> {
        let bytes = match view.extension(MESHOPT[0])?.or(view.extension(MESHOPT[1])?) {
            Some(packed) => meshopt::decode(&packed, &self.part_of_buffer(&packed)?, &mut self.budget)?.into(),
            None => self.part_of_buffer(view)?,
        };
        Ok(View { bytes, stride: view.optional("byteStride", Json::whole)?.filter(|&stride| stride > 0) })
    }

    fn part_of_buffer(&mut self, part: &Object) -> Result<Bytes> {
        let buffer = self.buffer(part.need("buffer")?)?;
        let (offset, length) = (part.whole_or("byteOffset", 0)?, part.need("byteLength")?.whole()?);
        buffer.slice(offset, length).ok_or_else(|| {
            Fault::malformed(format!("{length} bytes at offset {offset} do not fit in a buffer of {}", buffer.len()))
        })
    }

    fn load_accessor(&mut self, accessor: &Object) -> Result<Accessor> {
        let (layout, count) = (Layout::of(accessor)?, accessor.need("count")?.whole()?);
        let stored = accessor.get("bufferView").map(|_| self.elements(accessor, layout, count)).transpose()?;
        let sparse = accessor.optional("sparse", Json::object)?;
        if let (Some(stored), None) = (&stored, &sparse) {
            return Ok(stored.clone());
        }

        let size = layout.size();
        self.budget.spend(count, size)?;
        let mut bytes = zeroed_bytes(count.saturating_mul(size))?;
        if let Some(stored) = stored {
            bytes
                .chunks_exact_mut(size)
                .enumerate()
                .for_each(|(index, element)| element.copy_from_slice(stored.raw(index)));
        }
        if let Some(sparse) = sparse {
            let changes = sparse.need("count")?.whole()?;
            self.budget.spend(changes, size)?;
            let indices = sparse.need("indices")?.object()?;
            let indices = self.elements(&indices, Layout::of_indices(&indices)?, changes)?.indices(count)?;
            let values = self.elements(&sparse.need("values")?.object()?, layout, changes)?;
            for (change, index) in indices.into_iter().enumerate() {
                bytes[index as usize * size..][..size].copy_from_slice(values.raw(change));
            }
        }
        Accessor::new(&bytes.into(), 0, size, count, layout)
    }

    /// The elements that an object places with `bufferView` and `byteOffset`.
    fn elements(&mut self, place: &Object, layout: Layout, count: usize) -> Result<Accessor> {
        let view = self.view(place.need("bufferView")?)?;
        let stride = view.stride.unwrap_or(layout.size());
        Accessor::new(&view.bytes, place.whole_or("byteOffset", 0)?, stride, count, layout)
    }
}
