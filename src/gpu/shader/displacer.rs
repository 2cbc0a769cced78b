//! Joins the host's displacing function with our pose shader.

use std::collections::HashSet;

use super::kernel::{Build, Kernel};
use crate::id::DisplacerId;

/// What our names start with, so that none can clash with the host's.
const PREFIX: &str = "raypick_";

pub(crate) const ENTRY_POINT: &str = "raypick_main";

/// Our two bind groups become one, in which the bindings of the second count from this.
pub(crate) const FIRST_SCENE_BINDING: u32 = 4;

/// The host's text stands first, so that its directives are in place and a message names its own line numbers.
pub(crate) fn source(wgsl: &str, own_group: usize, build: Build) -> String {
    let own = Kernel::Displace(DisplacerId::unique())
        .source(build)
        .replace("@group(1) @binding(", &format!("@group(0) @binding({FIRST_SCENE_BINDING} + "))
        .replace("@group(0)", &format!("@group({own_group})"));
    let names: HashSet<&str> = own.lines().filter_map(declared_by).filter(|&name| name != "RaypickVertex").collect();
    let prefixed = own.split_inclusive(|letter| !is_in_word(letter)).flat_map(|token| {
        [if names.contains(token.trim_end_matches(|letter| !is_in_word(letter))) { PREFIX } else { "" }, token]
    });
    [wgsl, "\n"].into_iter().chain(prefixed).collect()
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The name that a line of ours declares at module scope.
fn declared_by(line: &str) -> Option<&str> {
    let rest = match ["fn ", "const ", "struct ", "alias "].into_iter().find_map(|word| line.strip_prefix(word)) {
        None if line.starts_with("@group") || line.starts_with("var<") => line.split_once("> ")?.1,
        rest => rest?,
    };
    rest.split(|letter| !is_in_word(letter)).next()
}
