//! A primitive compressed with Draco.

use std::panic::catch_unwind;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};
use serde::Deserialize;

use super::accessor::{Accessor, Layout};
use super::json::{Json, Object};
use super::storage::Storage;
use crate::import::error::{Fault, Result};
use crate::import::limits::{Grow, try_collect};
use crate::import::scalar::Scalar;

/// The bytes of one face, or of one position.
const COST: u64 = 12;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension<'a> {
    #[serde(borrow)]
    buffer_view: Json<'a>,
    attributes: Object<'a>,
}

pub struct Draco<'a> {
    mesh: Mesh,
    /// The id that each attribute has in the Draco data.
    pub ids: Object<'a>,
}

impl<'a> Draco<'a> {
    pub fn decode(extension: Json<'a>, storage: &mut Storage) -> Result<Self> {
        let Extension { buffer_view, attributes } = extension.parse()?;
        let (stream, _) = storage.view(buffer_view)?;
        let mesh = decode_stream(&stream, storage.budget.left())?;
        storage.budget.spend(mesh.num_faces(), COST as usize)?;
        storage.budget.spend(stream.len(), 4)?;
        Ok(Self { mesh, ids: attributes })
    }

    /// Three vertex indices for each face, or none for a point cloud.
    pub fn corners(&self, vertex_count: usize) -> Result<Option<Vec<u32>>> {
        let mut corners = Vec::new();
        corners.make_room(self.mesh.num_faces().saturating_mul(3))?;
        corners.extend(self.mesh.faces().iter().flatten().map(|point| point.0));
        if let Some(index) = corners.iter().find(|&&index| index as usize >= vertex_count) {
            return Err(Fault::malformed(format!("Draco index {index} is out of range: the count is {vertex_count}")));
        }
        Ok(Some(corners).filter(|corners| !corners.is_empty()))
    }

    /// An attribute with `width` numbers an element. Its accessor says whether it is normalized.
    pub fn attribute(&self, id: Json, width: usize, accessor: Json, storage: &mut Storage) -> Result<Accessor> {
        let id: usize = id.parse()?;
        let found = u32::try_from(id).ok().and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = found
            .filter(|attribute| usize::from(attribute.num_components()) == width)
            .ok_or_else(|| Fault::malformed(format!("the Draco data has no attribute {id} of {width} numbers")))?;
        let is_float = matches!(attribute.data_type(), DataType::Float32 | DataType::Float64);
        let layout = Layout { scalar: Scalar::F32, width, unit: storage.layout(accessor)?.unit.filter(|_| !is_float) };
        let count = self.mesh.num_points();
        storage.budget.spend(count, layout.size())?;
        let bytes = try_collect(attribute.read_f32s(count, width).into_iter().map(f32::to_le_bytes))?;
        Accessor::new(&bytes.into_flattened().into(), 0, layout.size(), count, layout)
    }
}

fn decode_stream(stream: &[u8], budget: u64) -> Result<Mesh> {
    let most = budget / (2 * COST);
    let limits = DecodeLimits::default().with_max_faces(most).with_max_points(most).with_max_decoded_bytes(budget);
    let decoded = catch_unwind(|| {
        let mut mesh = Mesh::new();
        MeshDecoder::new().decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh).map(|()| mesh)
    });
    match decoded {
        Ok(Ok(mesh)) => Ok(mesh),
        Ok(Err(error)) if error.kind() == ErrorKind::LimitExceeded => {
            Err(Fault::too_large(format!("the Draco data unpacks to more than the limit: {error}")))
        }
        Ok(Err(error)) => Err(Fault::malformed(format!("the Draco data is damaged: {error}"))),
        Err(_) => Err(Fault::malformed("the Draco data is damaged")),
    }
}
