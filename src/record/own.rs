//! The record of an adopted copy, which tells what the copy keeps for itself.

use super::format::Record;
use super::note::{Flag, Note};
use super::origin::{Origin, Sum};

/// Where a copy differs from what its original would give.
#[derive(Clone, Debug, Default)]
pub(crate) struct Own {
    pub keys: Vec<String>,
    pub has_prompt: bool,
}

impl Own {
    pub fn add(&mut self, mut more: Self) {
        more.keys.retain(|key| !self.keys.contains(key));
        self.keys.append(&mut more.keys);
        self.has_prompt |= more.has_prompt;
    }
}

impl Record {
    /// For the file `bare` of the host with the id `host`.
    pub fn of_copy(origin: Origin, host: &str, bare: &str, own: &Own) -> Self {
        let flags = [Flag::Adopted, Flag::Apart].map(Note::Flag);
        let prompt = own.has_prompt.then_some(Note::Flag(Flag::OwnPrompt));
        let notes = flags.into_iter().chain(own.keys.iter().cloned().map(Note::Own)).chain(prompt).collect();
        Self { origin, host: host.to_owned(), result: Sum::of(bare), appendix: None, notes }
    }

    /// None for a record that leads back to its original.
    pub fn own(&self) -> Option<Own> {
        let keys =
            self.notes.iter().filter_map(|note| if let Note::Own(key) = note { Some(key.clone()) } else { None });
        self.has(Flag::Apart).then(|| Own { keys: keys.collect(), has_prompt: self.has(Flag::OwnPrompt) })
    }
}
