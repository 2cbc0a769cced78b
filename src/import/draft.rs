//! A model as OBJ, PLY and ASCII STL give it: polygons over one pool of f64 vertices.

use std::sync::Arc;

use glam::{DMat4, DVec3};

use super::attributes::Attributes;
use super::error::{Result, quote};
use super::limits::{Grow, check_objects, try_collect};
use super::model::{Model, ModelMesh, ModelObject};
use super::origin;
use super::polygon::Splitter;
use super::subset::Subset;

#[derive(Default)]
pub struct Draft {
    pub vertices: Vec<DVec3>,
    pub attributes: Attributes,
    pub objects: Vec<DraftObject>,
}

/// Its polygons are split at the end of the file, since their vertices may come after them.
#[derive(Default)]
pub struct DraftObject {
    name: Arc<str>,
    corners: Vec<u32>,
    /// The sizes of the polygons, run-length encoded as (corners, polygons).
    runs: Vec<(u32, u32)>,
    lines: Vec<[u32; 2]>,
    points: Vec<u32>,
}

impl Draft {
    /// Returns the new object's index.
    pub fn add_object(&mut self, name: &str) -> Result<usize> {
        check_objects(self.objects.len() + 1)?;
        self.objects.try_push(DraftObject { name: name.into(), ..DraftObject::default() })?;
        Ok(self.objects.len() - 1)
    }

    /// Makes a point of each vertex.
    pub fn add_point_cloud(&mut self, name: &str) -> Result<()> {
        let object = self.add_object(name)?;
        self.objects[object].points.try_extend(0..self.vertices.len() as u32)
    }

    pub fn has_primitives(&self) -> bool {
        self.objects.iter().any(|object| !object.is_empty())
    }

    /// The reader must have checked that every corner is in range.
    pub fn finish(mut self) -> Result<Model> {
        self.attributes.split(&mut self.vertices)?;
        let mut model = Model::default();
        let mut splitter = Splitter::new();
        for mut object in self.objects.into_iter().filter(|object| !object.is_empty()) {
            let triangles = object.take_triangles(&self.vertices, &mut splitter)?;
            let DraftObject { name, lines, points, .. } = object;
            model.objects.try_push(ModelObject { name, mesh: model.meshes.len(), world_from_local: [0.0; 16] })?;
            model.meshes.try_push(ModelMesh { triangles, lines, points, ..ModelMesh::default() })?;
        }
        let origins = origin::choose(&model.meshes, &self.vertices);
        for ((mesh, object), origin) in model.meshes.iter_mut().zip(&mut model.objects).zip(origins) {
            let lists = &mut [mesh.triangles.as_flattened_mut(), mesh.lines.as_flattened_mut(), &mut mesh.points];
            let used = Subset::renumber(lists)?;
            let local = |vertex: usize| (self.vertices[vertex] - origin).as_vec3().to_array();
            mesh.positions = try_collect(used.vertices().map(local))?;
            self.attributes.give_to(mesh, &used)?;
            object.world_from_local = DMat4::from_translation(origin).to_cols_array();
        }
        Ok(model)
    }
}

impl DraftObject {
    /// Some writers save a loose edge or vertex as a face.
    pub fn add_face(&mut self, corners: &[u32]) -> Result<()> {
        if corners.len() < 3 {
            return self.add_polyline(corners);
        }
        self.corners.try_extend(corners.iter().copied())?;
        match self.runs.last_mut() {
            Some((size, count)) if *size as usize == corners.len() => *count += 1,
            _ => self.runs.try_push((corners.len() as u32, 1))?,
        }
        Ok(())
    }

    pub fn add_polyline(&mut self, corners: &[u32]) -> Result<()> {
        if corners.len() < 2 {
            return self.add_points(corners);
        }
        self.lines.try_extend(corners.windows(2).map(|ends| [ends[0], ends[1]]))
    }

    pub fn add_points(&mut self, corners: &[u32]) -> Result<()> {
        self.points.try_extend(corners.iter().copied())
    }

    fn is_empty(&self) -> bool {
        self.corners.is_empty() && self.lines.is_empty() && self.points.is_empty()
    }

    fn take_triangles(&mut self, vertices: &[DVec3], splitter: &mut Splitter) -> Result<Vec<[u32; 3]>> {
        let mut corners = std::mem::take(&mut self.corners);
        if let [(3, _)] = self.runs[..] {
            corners.shrink_to_fit();
            match bytemuck::try_cast_vec(corners) {
                Ok(triangles) => return Ok(triangles),
                Err((_, unchanged)) => corners = unchanged,
            }
        }
        let mut triangles = Vec::new();
        triangles.make_room(self.runs.iter().map(|&(size, count)| (size as usize - 2) * count as usize).sum())?;
        let sizes = self.runs.iter().flat_map(|&(size, count)| std::iter::repeat_n(size as usize, count as usize));
        let mut start = 0;
        for (face, size) in sizes.enumerate() {
            let split = splitter.split(&corners[start..start + size], vertices, &mut triangles);
            split.map_err(|fault| fault.at(format_args!("face {face} of object {}", quote(&self.name))))?;
            start += size;
        }
        Ok(triangles)
    }
}
