//! The layout of the vocabulary's hash table, which the build script writes.

pub const COUNT: usize = 1 << 19;

/// The slots in which `token` may lie, in the order in which they are tried.
pub fn of(token: &[u8]) -> impl Iterator<Item = usize> {
    let hash = token
        .iter()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193));
    let first = (hash ^ (hash >> 19)) as usize % COUNT;
    (0..COUNT).map(move |step| (first + step) % COUNT)
}
