//! Work that uses all cores with the `parallel` feature, and the calling thread without it.

#[cfg(feature = "parallel")]
use rayon::prelude::*;

pub(crate) fn join<A: Send, B: Send>(a: impl FnOnce() -> A + Send, b: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "parallel")]
    return rayon::join(a, b);
    #[cfg(not(feature = "parallel"))]
    (a(), b())
}

/// `(0..count).map(each).collect()`, where a thread's share is worth having from `grain` items on.
pub(crate) fn map<T: Send>(count: usize, grain: usize, each: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    #[cfg(feature = "parallel")]
    if count > grain {
        return (0..count).into_par_iter().with_min_len(grain / 2).map(each).collect();
    }
    let _ = grain;
    (0..count).map(each).collect()
}

/// Calls `each` with every chunk of `items` and its index, and collects what it returns.
pub(crate) fn map_chunks<T: Send, R: Send>(
    items: &mut [T],
    chunk: usize,
    each: impl Fn((usize, &mut [T])) -> R + Send + Sync,
) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if items.len() > chunk {
        return items.par_chunks_mut(chunk).enumerate().map(each).collect();
    }
    items.chunks_mut(chunk).enumerate().map(each).collect()
}
