//! Buffers, buffer views and accessors, each loaded once, when first needed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use bytes::Bytes;
use serde::Deserialize;

use super::accessor::{Accessor, Layout, part_of};
use super::extensions::MESHOPT;
use super::json::{Json, Object};
use super::meshopt::Meshopt;
use super::table::Table;
use super::uri;
use crate::import::error::{Fault, Result, Within};
use crate::import::limits::{Budget, zeroed_bytes};
use crate::import::progress::Meter;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Buffer<'a> {
    byte_length: usize,
    #[serde(borrow, default)]
    uri: Cow<'a, str>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BufferView<'a> {
    byte_stride: usize,
    #[serde(borrow)]
    extensions: Object<'a>,
}

/// Where the bytes of a buffer view, or of its compressed form, lie.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BufferRange<'a> {
    #[serde(borrow)]
    buffer: Json<'a>,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contents<'a> {
    count: usize,
    #[serde(borrow)]
    buffer_view: Option<Json<'a>>,
    sparse: Option<Sparse<'a>>,
}

#[derive(Deserialize)]
struct Sparse<'a> {
    count: usize,
    #[serde(borrow)]
    indices: Json<'a>,
    values: Json<'a>,
}

/// Where the elements of an accessor, or its sparse indices or values, start.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ViewOffset<'a> {
    #[serde(borrow)]
    buffer_view: Json<'a>,
    #[serde(default)]
    byte_offset: usize,
}

/// A table, and the rows of it that have been loaded.
type Cache<'a, T> = (Table<'a>, HashMap<usize, T>);

pub struct Storage<'a, 'm> {
    pub budget: Budget,
    binary_chunk: Option<Bytes>,
    folder: Option<&'a Path>,
    meter: &'a mut Meter<'m>,
    buffers: Cache<'a, Bytes>,
    views: Cache<'a, (Bytes, usize)>,
    accessors: Cache<'a, Accessor>,
}

impl<'a, 'm> Storage<'a, 'm> {
    pub fn new(
        root: &Object<'a>,
        budget: Budget,
        binary_chunk: Option<Bytes>,
        folder: Option<&'a Path>,
        meter: &'a mut Meter<'m>,
    ) -> Result<Self> {
        let buffers = (Table::new(root, "buffers")?, HashMap::new());
        let views = (Table::new(root, "bufferViews")?, HashMap::new());
        let accessors = (Table::new(root, "accessors")?, HashMap::new());
        Ok(Self { budget, binary_chunk, folder, meter, buffers, views, accessors })
    }

    /// Parses a row that the file may refer to many times, and charges the budget for it.
    pub fn parse<T: Deserialize<'a>>(&mut self, row: Json<'a>) -> Result<T> {
        self.budget.spend(row.text().len(), 4)?;
        row.parse()
    }

    /// The accessor that `reference` names, which must have elements of `width` numbers.
    pub fn accessor(&mut self, reference: Json, width: usize) -> Result<Accessor> {
        let accessor = self.cached(|storage| &mut storage.accessors, reference, Self::load_accessor)?;
        let (index, found) = (reference.text(), accessor.layout.width);
        if found != width {
            return Err(Fault::malformed(format!("accessor {index} has {found} numbers an element, not {width}")));
        }
        Ok(accessor)
    }

    /// An accessor's layout alone, for data that is stored elsewhere.
    pub fn layout(&mut self, reference: Json) -> Result<Layout> {
        let index = self.accessors.0.index(reference)?;
        self.parse(self.accessors.0.rows[index]).and_then(Layout::of).within(self.accessors.0.path(index))
    }

    /// A buffer view's bytes and its stride, which is 0 if its elements are packed.
    pub fn view(&mut self, reference: Json) -> Result<(Bytes, usize)> {
        self.cached(|storage| &mut storage.views, reference, Self::load_view).within(".bufferView")
    }

    /// As for [`uri::read`].
    pub fn file(&mut self, uri: &str, length: Option<usize>) -> Result<Bytes> {
        let bytes = uri::read(uri, length, self.folder, self.meter)?;
        self.budget.allow_for_file(bytes.len());
        Ok(bytes.into())
    }

    fn cached<T: Clone>(
        &mut self,
        cache: fn(&mut Self) -> &mut Cache<'a, T>,
        reference: Json,
        load: impl FnOnce(&mut Self, Json<'a>) -> Result<T>,
    ) -> Result<T> {
        let (table, loaded) = cache(self);
        let index = table.index(reference)?;
        if !loaded.contains_key(&index) {
            let (row, path) = (table.rows[index], table.path(index));
            let value = load(self, row).within(path)?;
            cache(self).1.insert(index, value);
        }
        Ok(cache(self).1[&index].clone())
    }

    fn load_buffer(&mut self, buffer: Buffer, is_first: bool) -> Result<Bytes> {
        let Buffer { byte_length: length, uri } = buffer;
        let bytes = if uri.is_empty() {
            let chunk = self.binary_chunk.clone().filter(|_| is_first);
            chunk.ok_or_else(|| Fault::malformed("the buffer has no \"uri\", and no binary chunk stands for it"))?
        } else {
            self.file(&uri, Some(length))?
        };
        let short = || Fault::malformed(format!("the data is cut short: it has {} of {length} bytes", bytes.len()));
        part_of(&bytes, 0, length).ok_or_else(short)
    }

    fn load_view(&mut self, row: Json) -> Result<(Bytes, usize)> {
        let BufferView { byte_stride, extensions } = row.parse()?;
        let Some((name, &packed)) = MESHOPT.iter().find_map(|&name| extensions.get_key_value(name)) else {
            return Ok((self.bytes_of(row)?, byte_stride));
        };
        let unpack = |bytes: Bytes, budget| packed.parse::<Meshopt>()?.decode(&bytes, budget);
        let bytes = self.bytes_of(packed).and_then(|bytes| unpack(bytes, &mut self.budget));
        Ok((bytes.within(format_args!(".extensions.{name}"))?.into(), byte_stride))
    }

    fn bytes_of(&mut self, range: Json) -> Result<Bytes> {
        let BufferRange { buffer, byte_offset: offset, byte_length: length } = range.parse()?;
        let load = |storage: &mut Self, row: Json| storage.load_buffer(row.parse()?, buffer.parse::<usize>()? == 0);
        let buffer = self.cached(|storage| &mut storage.buffers, buffer, load).within(".buffer")?;
        part_of(&buffer, offset, length).ok_or_else(|| {
            Fault::malformed(format!("{length} bytes at offset {offset} do not fit in a buffer of {}", buffer.len()))
        })
    }

    fn load_accessor(&mut self, row: Json) -> Result<Accessor> {
        let (layout, Contents { count, buffer_view, sparse }) = (Layout::of(row)?, row.parse()?);
        let stored = buffer_view.map(|_| self.elements(row, layout, count)).transpose()?;
        if let (Some(stored), None) = (&stored, &sparse) {
            return Ok(stored.clone());
        }

        let size = layout.size();
        self.budget.spend(count, size)?;
        let mut bytes = zeroed_bytes(count.saturating_mul(size))?;
        if let Some(stored) = stored {
            (0..count).for_each(|index| bytes[index * size..][..size].copy_from_slice(stored.raw(index)));
        }
        if let Some(Sparse { count: changes, indices, values }) = sparse {
            self.budget.spend(changes, size)?;
            let read = |layout| self.elements(indices, layout, changes)?.indices(count);
            let indices = Layout::of_indices(indices).and_then(read).within(".sparse.indices")?;
            let values = self.elements(values, layout, changes).within(".sparse.values")?;
            for (change, index) in indices.into_iter().enumerate() {
                bytes[index as usize * size..][..size].copy_from_slice(values.raw(change));
            }
        }
        Accessor::new(&bytes.into(), 0, size, count, layout)
    }

    fn elements(&mut self, place: Json, layout: Layout, count: usize) -> Result<Accessor> {
        let ViewOffset { buffer_view, byte_offset } = place.parse()?;
        let (bytes, stride) = self.view(buffer_view)?;
        Accessor::new(&bytes, byte_offset, if stride == 0 { layout.size() } else { stride }, count, layout)
    }
}
