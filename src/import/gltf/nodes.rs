//! The node hierarchy: where each node is, and whether the default scene shows it.

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};

use super::extensions::VISIBILITY;
use super::json::{Json, Object, Table};
use crate::import::error::Result;
use crate::import::limits::{Grow, try_collect};

#[derive(Clone, Copy)]
pub struct Placement {
    pub world_from_node: DMat4,
    pub is_in_scene: bool,
    pub is_visible: bool,
    parent: Option<usize>,
}

/// Places every node, since a joint may lie outside the scene.
pub fn place(root: &Object, nodes: &Table) -> Result<Vec<Placement>> {
    let mut placements = read_nodes(nodes)?;
    mark_scene_roots(root, nodes, &mut placements)?;

    // No recursion: a chain of nodes can be as long as the file.
    let mut is_placed = try_collect(placements.iter().map(|node| node.parent.is_none()))?;
    let mut ancestors = Vec::new();
    for start in 0..placements.len() {
        let mut top = start;
        while let Some(parent) = placements[top].parent.filter(|_| !is_placed[top]) {
            if ancestors.len() > placements.len() {
                return Err(nodes.rows[top].malformed("the node is its own ancestor: the hierarchy has a cycle"));
            }
            ancestors.try_push(top)?;
            top = parent;
        }
        while let Some(child) = ancestors.pop() {
            let (parent, node) = (placements[top], &mut placements[child]);
            node.world_from_node = parent.world_from_node * node.world_from_node;
            node.is_in_scene = parent.is_in_scene;
            node.is_visible &= parent.is_visible;
            is_placed[child] = true;
            top = child;
        }
    }
    Ok(placements)
}

/// Each node with its parent and its own transform.
fn read_nodes(nodes: &Table) -> Result<Vec<Placement>> {
    let unread = Placement { world_from_node: DMat4::IDENTITY, is_in_scene: false, is_visible: true, parent: None };
    let mut placements = try_collect(nodes.rows.iter().map(|_| unread))?;
    for (index, json) in nodes.rows.iter().enumerate() {
        let node = json.object()?;
        placements[index].world_from_node = local_transform(&node)?;
        if let Some(visibility) = node.extension(VISIBILITY)? {
            placements[index].is_visible = visibility.optional("visible", Json::boolean)?.unwrap_or(true);
        }
        for reference in node.items("children")? {
            let child = nodes.index(reference)?;
            if let Some(other) = placements[child].parent {
                let parents = format!("nodes {other} and {index}");
                return Err(reference.malformed(not_a_tree(&placements, child, index, &parents)));
            }
            placements[child].parent = Some(index);
        }
    }
    Ok(placements)
}

/// A file without scenes shows all its nodes.
fn mark_scene_roots(root: &Object, nodes: &Table, placements: &mut [Placement]) -> Result<()> {
    let scenes = Table::new(root, "scenes")?;
    if scenes.rows.is_empty() {
        placements.iter_mut().for_each(|node| node.is_in_scene = true);
        return Ok(());
    }
    let scene = scenes.rows[root.optional("scene", |reference| scenes.index(reference))?.unwrap_or(0)];
    for reference in scene.object()?.items("nodes")? {
        let index = nodes.index(reference)?;
        if let Some(parent) = placements[index].parent {
            let parents = format!("the scene and node {parent}");
            return Err(reference.malformed(not_a_tree(placements, index, parent, &parents)));
        }
        placements[index].is_in_scene = true;
    }
    Ok(())
}

/// What is wrong with a node that is reached a second time.
fn not_a_tree(placements: &[Placement], node: usize, parent: usize, parents: &str) -> String {
    let ancestors = std::iter::successors(Some(parent), |&ancestor| placements[ancestor].parent);
    if ancestors.take(placements.len()).any(|ancestor| ancestor == node) {
        format!("node {node} is its own ancestor: the hierarchy has a cycle")
    } else {
        format!("node {node} has two parents, {parents}")
    }
}

fn local_transform(node: &Object) -> Result<DMat4> {
    let Some(json) = node.get("matrix") else {
        let (translation, scale) =
            (node.optional("translation", Json::numbers)?, node.optional("scale", Json::numbers)?);
        return Ok(compose(translation, node.optional("rotation", Json::numbers)?, scale));
    };
    let matrix = DMat4::from_cols_array(&json.numbers()?);
    if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-3) && matrix != DMat4::ZERO {
        return Err(json.malformed("the matrix is not affine: its last row must be 0, 0, 0, 1"));
    }
    Ok(affine(matrix))
}

/// Makes the last row exact.
pub fn affine(matrix: DMat4) -> DMat4 {
    let DMat4 { x_axis, y_axis, z_axis, w_axis } = matrix;
    DMat4::from_cols(x_axis.with_w(0.0), y_axis.with_w(0.0), z_axis.with_w(0.0), w_axis.with_w(1.0))
}

pub fn compose(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> DMat4 {
    DMat4::from_translation(translation.map_or(DVec3::ZERO, DVec3::from))
        * DMat4::from_mat3(rotation.map_or(DMat3::IDENTITY, rotation_matrix))
        * DMat4::from_scale(scale.map_or(DVec3::ONE, DVec3::from))
}

/// Renderers take a rounded quaternion such as (0, 0.707, 0, 0.707) as it is, so its slight skew is kept.
fn rotation_matrix(quaternion: [f64; 4]) -> DMat3 {
    let quaternion = DVec4::from(quaternion);
    let Some(unit) = quaternion.try_normalize() else { return DMat3::IDENTITY };
    let exact = DMat3::from_quat(DQuat::from_vec4(unit));
    match quaternion.length_squared() {
        square @ 0.98..1.02 => exact + (exact - DMat3::IDENTITY) * (square - 1.0),
        _ => exact,
    }
}
