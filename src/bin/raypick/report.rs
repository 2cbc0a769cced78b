//! An answer of hits, as JSON or in words.

use std::fmt::Display;

use raypick::{Hit, Hits, Primitive, SnapKind};
use serde::Serialize;

use crate::failure::Result;
use crate::output::{NamedObject, Output, counted, object_label, point, rounded};
use crate::setup::Setup;

/// By their names, in the order of their ranks.
pub const SNAP_KINDS: [(&str, SnapKind); 6] = [
    ("corner", SnapKind::Corner),
    ("vertex", SnapKind::Vertex),
    ("midpoint", SnapKind::Midpoint),
    ("edge", SnapKind::Edge),
    ("section", SnapKind::Section),
    ("face", SnapKind::Face),
];

/// What one pixel, ray or point found.
pub enum Answer {
    One(Option<Hit>),
    All(Hits),
}

impl Answer {
    pub fn hits(&self) -> &[Hit] {
        match self {
            Self::One(hit) => hit.as_slice(),
            Self::All(all) => &all.hits,
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum AnswerJson<'a> {
    One { backend: &'a str, hit: Option<HitJson<'a>> },
    All { backend: &'a str, hits: Vec<HitJson<'a>>, truncated: bool },
}

#[derive(Serialize)]
struct HitJson<'a> {
    #[serde(flatten)]
    object: NamedObject<'a>,
    kind: &'a str,
    index: u32,
    distance: f64,
    position: [f64; 3],
    normal: [f64; 3],
    barycentrics: [f64; 3],
    front_face: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    snap: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    edge: Option<[[f64; 3]; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uv: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    smooth_normal: Option<[f64; 3]>,
}

pub fn print(aim: impl Display, answer: &Answer, setup: &Setup, backend: &str, out: &mut Output) -> Result {
    let mut hits = answer.hits().iter().map(|hit| to_json(hit, setup));
    match answer {
        Answer::One(_) if out.json => out.json_line(&AnswerJson::One { backend, hit: hits.next() }),
        Answer::All(all) if out.json => {
            out.json_line(&AnswerJson::All { backend, hits: hits.collect(), truncated: all.truncated })
        }
        Answer::One(Some(hit)) => out.line(format_args!("{aim}: {}", in_words(hit, setup))),
        Answer::All(all) if all.truncated || !all.hits.is_empty() => {
            let more = if all.truncated { ", and more beyond --limit" } else { "" };
            out.line(format_args!("{aim}: {}{more}", counted(all.hits.len() as u64, "hit")))?;
            all.hits.iter().try_for_each(|hit| out.line(format_args!("  {}", in_words(hit, setup))))
        }
        _ => out.line(format_args!("{aim}: miss")),
    }
}

fn to_json<'a>(hit: &Hit, setup: &'a Setup) -> HitJson<'a> {
    let Hit { distance, position, normal, front_face, edge, uv, smooth_normal, .. } = *hit;
    let (object, index) = (NamedObject::new(&setup.model, hit.tag), hit.primitive.index());
    let (kind, barycentrics, snap) = (kind(hit), barycentrics(hit), hit.snap.map(snap_name));
    HitJson { object, kind, index, distance, position, normal, barycentrics, front_face, snap, edge, uv, smooth_normal }
}

fn in_words(hit: &Hit, setup: &Setup) -> String {
    let scale = if hit.distance == 0.0 { f64::INFINITY } else { hit.distance }.min(setup.extent.diagonal());
    format!(
        "{}, {} {}{}, distance {}, at {}{}{}{}{}",
        object_label(&setup.model, hit.tag),
        kind(hit),
        hit.primitive.index(),
        if hit.front_face { "" } else { " from behind" },
        rounded(hit.distance, scale),
        point(hit.position, scale),
        hit.snap.map(|snap| format!(", snapped to {}", snap_name(snap))).unwrap_or_default(),
        hit.edge
            .map(|[from, to]| format!(", edge from {} to {}", point(from, scale), point(to, scale)))
            .unwrap_or_default(),
        hit.uv.map(|[u, v]| format!(", uv ({}, {})", rounded(u, 1.0), rounded(v, 1.0))).unwrap_or_default(),
        hit.smooth_normal.map(|normal| format!(", smooth normal {}", point(normal, 1.0))).unwrap_or_default(),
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
    SNAP_KINDS.into_iter().find(|known| known.1 == snap).map_or("other", |known| known.0)
}
