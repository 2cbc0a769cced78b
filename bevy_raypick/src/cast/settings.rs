//! What a cast sees.

use bevy::prelude::*;

use crate::settings::CastVisibility;

/// What a [`Raypick`](super::Raypick) sees. Its methods and defaults are those of Bevy's `MeshRayCastSettings`.
#[derive(Clone, Copy)]
#[must_use]
pub struct CastSettings<'a> {
    pub(super) visibility: CastVisibility,
    pub(super) filter: &'a dyn Fn(Entity) -> bool,
    pub(super) early_exit_test: &'a dyn Fn(Entity) -> bool,
}

impl Default for CastSettings<'_> {
    fn default() -> Self {
        Self { visibility: default(), filter: &|_| true, early_exit_test: &|_| true }
    }
}

impl<'a> CastSettings<'a> {
    /// Sees only the entities that pass a test.
    pub fn with_filter(self, filter: &'a impl Fn(Entity) -> bool) -> Self {
        Self { filter, ..self }
    }

    /// Sees entities that are hidden, or out of view, or neither.
    pub fn with_visibility(self, visibility: CastVisibility) -> Self {
        Self { visibility, ..self }
    }

    /// Ends a ray at the first entity that passes a test. Other queries take no notice of it.
    pub fn with_early_exit_test(self, early_exit_test: &'a impl Fn(Entity) -> bool) -> Self {
        Self { early_exit_test, ..self }
    }

    /// Ends a ray at its first hit, as by default.
    pub fn always_early_exit(self) -> Self {
        self.with_early_exit_test(&|_| true)
    }

    /// Has a ray list every entity that it meets.
    pub fn never_early_exit(self) -> Self {
        self.with_early_exit_test(&|_| false)
    }
}
