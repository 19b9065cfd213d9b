//! Maps and sets with a fast hasher. Keys here are short, and the standard one took a seventh of a run.

use foldhash::fast::RandomState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, RandomState>;
pub(crate) type HashSet<T> = std::collections::HashSet<T, RandomState>;
pub(crate) type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;
pub(crate) type IndexSet<T> = indexmap::IndexSet<T, RandomState>;

/// `original` without what an edit of `base` removed, and with what it added.
pub(crate) fn merge_sets<T: Clone + Eq + std::hash::Hash>(
    original: &IndexSet<T>,
    base: &IndexSet<T>,
    edited: &IndexSet<T>,
) -> IndexSet<T> {
    let staying = original.iter().filter(|&entry| edited.contains(entry) || !base.contains(entry));
    staying.chain(edited.difference(base)).cloned().collect()
}
