//! The node hierarchy: where each node is, and whether the default scene shows it.

use glam::{DMat3, DMat4, DQuat, DVec3, DVec4};
use serde::Deserialize;

use super::extensions::VISIBILITY;
use super::json::{Json, Object};
use super::table::Table;
use crate::import::error::{Fault, Result, Within};
use crate::import::limits::{Grow, try_collect};

/// What is read of every node, whether or not the scene has it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node<'a> {
    matrix: Option<[f64; 16]>,
    #[serde(borrow)]
    children: Vec<Json<'a>>,
    extensions: Object<'a>,
}

/// It counts only where a node has no matrix.
#[derive(Deserialize)]
pub struct Trs {
    pub translation: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
}

#[derive(Deserialize)]
struct Visibility {
    visible: Option<bool>,
}

#[derive(Deserialize)]
struct Scene<'a> {
    #[serde(borrow, default)]
    nodes: Vec<Json<'a>>,
}

#[derive(Clone, Copy)]
pub struct Placement {
    pub world_from_node: DMat4,
    pub is_in_scene: bool,
    pub is_visible: bool,
    parent: Option<usize>,
}

/// Places every node, since a joint may lie outside the scene.
pub fn place(root: &Object, nodes: &Table) -> Result<Vec<Placement>> {
    let unread = Placement { world_from_node: DMat4::IDENTITY, is_in_scene: false, is_visible: true, parent: None };
    let mut placements = try_collect(nodes.rows.iter().map(|_| unread))?;
    (0..placements.len()).try_for_each(|index| read_node(index, nodes, &mut placements).within(nodes.path(index)))?;
    mark_scene_roots(root, nodes, &mut placements)?;

    // No recursion: a chain of nodes can be as long as the file.
    let mut is_placed = try_collect(placements.iter().map(|node| node.parent.is_none()))?;
    let mut ancestors = Vec::new();
    for start in 0..placements.len() {
        let mut top = start;
        while let Some(parent) = placements[top].parent.filter(|_| !is_placed[top]) {
            if ancestors.len() > placements.len() {
                let cause = "the node is its own ancestor: the hierarchy has a cycle";
                return Err(Fault::malformed(cause)).within(nodes.path(top));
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

/// Notes a node's own transform and visibility, and makes it the parent of its children.
fn read_node(index: usize, nodes: &Table, placements: &mut [Placement]) -> Result<()> {
    let node: Node = nodes.rows[index].parse()?;
    placements[index].world_from_node = match node.matrix {
        Some(matrix) => checked_affine(DMat4::from_cols_array(&matrix)).within(".matrix")?,
        None => nodes.rows[index].parse::<Trs>()?.to_matrix(),
    };
    if let Some(visibility) = node.extensions.get(VISIBILITY) {
        let Visibility { visible } = visibility.parse().within(format_args!(".extensions.{VISIBILITY}"))?;
        placements[index].is_visible = visible.unwrap_or(true);
    }
    for (place, child) in node.children.into_iter().enumerate() {
        let child = orphan(child, Some(index), nodes, placements).within(format_args!(".children[{place}]"))?;
        placements[child].parent = Some(index);
    }
    Ok(())
}

/// A file without scenes shows all its nodes.
fn mark_scene_roots(root: &Object, nodes: &Table, placements: &mut [Placement]) -> Result<()> {
    let scenes = Table::new(root, "scenes")?;
    if scenes.rows.is_empty() {
        placements.iter_mut().for_each(|node| node.is_in_scene = true);
        return Ok(());
    }
    let index = root.get("scene").map_or(Ok(0), |&scene| scenes.index(scene)).within("scene")?;
    let (path, scene) = (scenes.path(index), scenes.rows[index].parse::<Scene>());
    for (place, node) in scene.within(&path)?.nodes.into_iter().enumerate() {
        let node = orphan(node, None, nodes, placements).within(format_args!("{path}.nodes[{place}]"))?;
        placements[node].is_in_scene = true;
    }
    Ok(())
}

/// The index of a node that `parent`, or else the scene, lists. No other node may have listed it.
fn orphan(reference: Json, parent: Option<usize>, nodes: &Table, placements: &[Placement]) -> Result<usize> {
    let node = nodes.index(reference)?;
    let Some(first) = placements[node].parent else { return Ok(node) };
    let ancestors = std::iter::successors(parent.or(Some(first)), |&ancestor| placements[ancestor].parent);
    let is_cycle = ancestors.take(placements.len()).any(|ancestor| ancestor == node);
    Err(Fault::malformed(match parent {
        _ if is_cycle => format!("node {node} is its own ancestor: the hierarchy has a cycle"),
        Some(second) => format!("node {node} has two parents, nodes {first} and {second}"),
        None => format!("node {node} has two parents, the scene and node {first}"),
    }))
}

fn checked_affine(matrix: DMat4) -> Result<DMat4> {
    if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-3) && matrix != DMat4::ZERO {
        return Err(Fault::malformed("the matrix is not affine: its last row must be 0, 0, 0, 1"));
    }
    Ok(affine(matrix))
}

/// Makes the last row exact.
pub fn affine(matrix: DMat4) -> DMat4 {
    let DMat4 { x_axis, y_axis, z_axis, w_axis } = matrix;
    DMat4::from_cols(x_axis.with_w(0.0), y_axis.with_w(0.0), z_axis.with_w(0.0), w_axis.with_w(1.0))
}

impl Trs {
    pub fn to_matrix(&self) -> DMat4 {
        DMat4::from_translation(self.translation.map_or(DVec3::ZERO, DVec3::from))
            * DMat4::from_mat3(self.rotation.map_or(DMat3::IDENTITY, rotation_matrix))
            * DMat4::from_scale(self.scale.map_or(DVec3::ONE, DVec3::from))
    }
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
