//! The limits on a file, and lists that return an error instead of aborting when memory runs out.

use super::error::{Fault, Result};

/// The most vertices, corners or primitives in one list.
pub const MAX_ITEMS: usize = i32::MAX as usize;
/// The most objects in a model.
pub const MAX_OBJECTS: usize = 1 << 24;
/// The most bytes taken from a pipe, whose length is not known beforehand.
pub const MAX_PIPED: u64 = 1 << 30;
/// The most texels in an image, and the most bytes in its file.
pub const MAX_TEXELS: u64 = 1 << 26;
pub const MAX_IMAGE_BYTES: u64 = 1 << 28;

pub fn check_objects(count: usize) -> Result<()> {
    if count > MAX_OBJECTS {
        return Err(Fault::too_large(format!("there are more objects than the limit of {MAX_OBJECTS}")));
    }
    Ok(())
}

pub trait Grow<T> {
    /// Makes room for `more` items, within [`MAX_ITEMS`].
    fn make_room(&mut self, more: usize) -> Result<()>;
    fn try_push(&mut self, item: T) -> Result<()>;
    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()>;
}

impl<T> Grow<T> for Vec<T> {
    #[inline]
    fn make_room(&mut self, more: usize) -> Result<()> {
        if self.len().saturating_add(more) > MAX_ITEMS {
            return Err(Fault::too_large(format!("there are more vertices or corners than the limit of {MAX_ITEMS}")));
        }
        Ok(self.try_reserve(more)?)
    }

    #[inline]
    fn try_push(&mut self, item: T) -> Result<()> {
        self.make_room(1)?;
        self.push(item);
        Ok(())
    }

    fn try_extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        self.make_room(items.len())?;
        self.extend(items);
        Ok(())
    }
}

pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_extend(items)?;
    Ok(list)
}

pub fn zeroed_bytes(length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length)?;
    bytes.resize(length, 0);
    Ok(bytes)
}

/// Work that a file may cause beyond its own size. It keeps a small file from taking minutes or gigabytes.
pub struct Budget {
    left: u64,
    refusal: &'static str,
}

impl Budget {
    /// Bytes that a glTF file may unpack to, through compression, zero-filled accessors and repeated references.
    pub fn for_unpacking() -> Self {
        Self { left: 512 << 20, refusal: "the file unpacks to more than the limit of 512 MiB plus 64 times its size" }
    }

    pub fn allow_for_file(&mut self, bytes: usize) {
        self.left += 64 * bytes as u64;
    }

    /// Steps in splitting a file's concave polygons.
    pub fn for_splitting() -> Self {
        Self { left: 300_000_000, refusal: "a polygon is too tangled to split into triangles" }
    }

    pub fn allow_for_polygon(&mut self, corners: usize) {
        self.left += 300 * corners as u64;
    }

    pub fn left(&self) -> u64 {
        self.left
    }

    pub fn spend(&mut self, count: usize, cost: usize) -> Result<()> {
        let total = (count as u64).saturating_mul(cost as u64);
        self.left = self.left.checked_sub(total).ok_or_else(|| Fault::too_large(self.refusal))?;
        Ok(())
    }
}
