//! What the figures were measured on.

use std::fmt;

use crate::bench::contestants::Adapter;

pub struct Machine {
    pub processor: String,
    pub threads: usize,
    pub adapter: Option<String>,
    pub is_software: bool,
}

impl Machine {
    pub fn new(adapter: Option<&Adapter>) -> Self {
        let listing = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = listing.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        Self {
            processor: model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).to_owned(),
            threads: rayon::current_num_threads(),
            adapter: adapter.map(|adapter| adapter.description.clone()),
            is_software: adapter.is_some_and(|adapter| adapter.is_software),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CPU: {}; threads for builds and batches: {}", self.processor, self.threads)?;
        if let Some(adapter) = &self.adapter {
            write!(f, "\nAdapter: {adapter} ({})", if self.is_software { "software, not a GPU" } else { "hardware" })?;
        }
        if cfg!(debug_assertions) {
            write!(f, "\nThis is a debug build: its times say little.")?;
        }
        Ok(())
    }
}
