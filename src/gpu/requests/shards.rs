//! Cuts the scene into shards for a query whose candidates do not fit one binding, and gathers their replies.
//!
//! A shard is all that has some bits of a hash (`shaders/probe/shard.wgsl`). It is first cut by pieces of instances, which
//! shortens every queue. If that does not help, one piece holds most of it, and it is cut by primitives.
//!
//! The hash is of a primitive's place in its mesh's tree, so the shards add up to the scene only while that place holds.

use crate::gpu::readback::Reply;
use crate::gpu::shader::constants::SHARD_PIECE_BITS;
use crate::gpu::shader::records::Shard;
use crate::scene::Snapshot;

/// A cut makes at most so many shards: two to this power.
const MOST_BITS: u32 = 6;

/// A scene may reorder its primitives in every frame, and the query must end all the same.
const MOST_RESTARTS: u32 = 2;

#[derive(Clone, Copy, Debug)]
struct Waiting {
    shard: Shard,
    /// Whether it was cut out by primitives, and the words that the shard it came from needed.
    by_primitives: bool,
    parent_words: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Shards {
    /// The next is the last. Empty while the query goes whole.
    waiting: Vec<Waiting>,
    /// One for each probe.
    gathered: Vec<Reply>,
    /// The scene that those are of, and when it had last been reordered.
    order: Option<(u32, u64)>,
    restarts: u32,
}

impl Shards {
    pub fn next(&self) -> Shard {
        self.waiting.last().map_or_else(Shard::default, |next| next.shard)
    }

    /// Cuts up the next shard, which needs so many words where there is room for fewer. False if it cannot be cut.
    pub fn cut(&mut self, words: u64, room: u64) -> bool {
        let Waiting { shard, by_primitives, parent_words } = self.waiting.pop().unwrap_or(Waiting {
            shard: Shard::default(),
            by_primitives: false,
            parent_words: u64::MAX,
        });
        let by_primitives = by_primitives != (words > parent_words / 4 * 3);
        let (first, end) = if by_primitives { (SHARD_PIECE_BITS, u32::BITS) } else { (0, SHARD_PIECE_BITS) };
        let used = first + (shard.mask >> first).trailing_ones().min(end - first);
        let count = (2 * words).div_ceil(room).next_power_of_two().ilog2().clamp(1, MOST_BITS).min(end - used);
        let cut_out =
            |bits: u32| Shard { mask: shard.mask | ((1 << count) - 1) << used, bits: shard.bits | bits << used };
        let shards = (0..1 << count).filter(|_| count > 0).map(cut_out);
        self.waiting.extend(shards.map(|shard| Waiting { shard, by_primitives, parent_words: words }));
        count > 0
    }

    /// Whether a shard of this scene fits those that have been gathered.
    pub fn add_up_with(&mut self, scene: &Snapshot) -> bool {
        let order = Some((scene.scene, scene.reordered_at));
        std::mem::replace(&mut self.order, order) == order || self.gathered.is_empty()
    }

    /// Drops all shards, so that the query starts again. False if it has done so too often.
    pub fn restart(&mut self) -> bool {
        let may = self.restarts < MOST_RESTARTS;
        if may {
            *self = Self { restarts: self.restarts + 1, ..Self::default() };
        }
        may
    }

    /// Takes the next shard's replies. After the last, it returns those of all.
    pub fn gather(&mut self, replies: Vec<Reply>) -> Option<Vec<Reply>> {
        self.waiting.pop();
        if self.gathered.is_empty() {
            self.gathered = replies;
        } else {
            self.gathered.iter_mut().zip(replies).for_each(|(all, reply)| all.merge(reply));
        }
        self.waiting.is_empty().then(|| std::mem::take(&mut self.gathered))
    }
}
