// A query whose candidates do not fit one binding goes several times, each time for one shard of the scene.
//
// Shards are told apart by a hash of what stays the same from frame to frame, however the GPU builds or sorts its trees.

#include probe/visit

fn mixed(word: u32) -> u32 {
    let product = (word ^ (word >> 16u)) * 0x9e3779b9u;
    return (product ^ (product >> 15u)) * 0x85ebca6bu;
}

fn hash_of(visit: Visit) -> u32 {
    return mixed(mixed(mixed(visit.instance.slot) + visit.instance.index) + visit.piece.first);
}

fn has_piece(visit: Visit) -> bool {
    let shard = visit.probe.shard;
    return ((((hash_of(visit) >> (32u - SHARD_PIECE_BITS)) ^ shard.bits) & shard.mask) << (32u - SHARD_PIECE_BITS)) == 0u;
}

fn has_primitive(visit: Visit, position: u32) -> bool {
    let shard = visit.probe.shard;
    return (((mixed(hash_of(visit) + position) ^ shard.bits) & shard.mask) >> SHARD_PIECE_BITS) == 0u;
}
