//! A pick's answer, as JSON or in words.

use raypick::{Hit, Primitive, SnapKind};

use super::{Aim, Found};
use crate::failure::Result;
use crate::json;
use crate::output::{Output, counted, object_label, point, rounded};
use crate::setup::Setup;

pub(super) fn print(aim: &Aim, found: &Found, setup: &Setup, backend: &str, out: &mut Output) -> Result {
    if out.json {
        let answer = json::Object::new().field("backend", backend);
        let mut hits = found.hits().iter().map(|hit| to_json(hit, setup));
        return out.line(match found {
            Found::One(_) => answer.object("hit", hits.next()),
            Found::All(all) => answer.objects("hits", hits).field("truncated", all.truncated),
        });
    }
    match found {
        Found::One(Some(hit)) => out.line(format_args!("{aim}: {}", in_words(hit, setup))),
        Found::All(all) if all.truncated || !all.hits.is_empty() => {
            let more = if all.truncated { ", and more beyond --limit" } else { "" };
            out.line(format_args!("{aim}: {}{more}", counted(all.hits.len() as u64, "hit")))?;
            all.hits.iter().try_for_each(|hit| out.line(format_args!("  {}", in_words(hit, setup))))
        }
        _ => out.line(format_args!("{aim}: miss")),
    }
}

fn to_json(hit: &Hit, setup: &Setup) -> json::Object {
    let fields = json::Object::naming(&setup.model, hit.tag)
        .field("kind", kind(hit))
        .field("index", hit.primitive.index())
        .field("distance", hit.distance)
        .field("position", hit.position)
        .field("normal", hit.normal)
        .field("barycentrics", barycentrics(hit))
        .field("front_face", hit.front_face);
    match hit.snap {
        Some(snap) => fields.field("snap", snap_name(snap)),
        None => fields,
    }
}

fn in_words(hit: &Hit, setup: &Setup) -> String {
    let scale = hit.distance.min(setup.extent.diagonal());
    format!(
        "{}, {} {}{}, distance {}, at {}{}",
        object_label(&setup.model, hit.tag),
        kind(hit),
        hit.primitive.index(),
        if hit.front_face { "" } else { " from behind" },
        rounded(hit.distance, scale),
        point(hit.position, scale),
        hit.snap.map(|snap| format!(", snapped to {}", snap_name(snap))).unwrap_or_default(),
    )
}

fn kind(hit: &Hit) -> &'static str {
    match hit.primitive {
        Primitive::Triangle { .. } => "triangle",
        Primitive::Sphere { .. } => "sphere",
        Primitive::Line { .. } => "line",
        Primitive::Point { .. } => "point",
        _ => "other",
    }
}

/// A line and a point get three weights too, so that every hit has the same shape.
fn barycentrics(hit: &Hit) -> [f64; 3] {
    match hit.primitive {
        Primitive::Triangle { barycentrics, .. } => barycentrics,
        Primitive::Line { along, .. } => [1.0 - along, along, 0.0],
        _ => [1.0, 0.0, 0.0],
    }
}

fn snap_name(snap: SnapKind) -> &'static str {
    match snap {
        SnapKind::Vertex => "vertex",
        SnapKind::Edge => "edge",
        _ => "face",
    }
}
