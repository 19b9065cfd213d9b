//! Handing out paths or names, so that none is used twice.

use std::ffi::OsStr;

use crate::collections::HashMap;

/// What is given out, each with what is known of its owner.
pub(crate) struct Allocator<Owner = ()> {
    ignores_case: bool,
    owners: HashMap<String, Owner>,
    /// The last number that was tried for each name, so that many clashes stay cheap.
    numbers: HashMap<String, usize>,
}

impl<Owner> Allocator<Owner> {
    pub fn new(ignores_case: bool) -> Self {
        Self { ignores_case, owners: HashMap::default(), numbers: HashMap::default() }
    }

    /// What two names must share to count as one.
    pub fn key(&self, name: impl AsRef<OsStr>) -> String {
        match name.as_ref().to_str() {
            Some(name) if self.ignores_case => name.to_lowercase(),
            Some(name) => name.to_owned(),
            None => format!("{:?}", name.as_ref()),
        }
    }

    pub fn owner(&self, name: impl AsRef<OsStr>) -> Option<&Owner> {
        self.owners.get(&self.key(name))
    }

    pub fn give(&mut self, name: impl AsRef<OsStr>, owner: Owner) {
        self.owners.insert(self.key(name), owner);
    }

    /// The first of `preferred`, else of the `numbered` ones from 2 on, that is not given out and `is_available`.
    pub fn first_free<Name: AsRef<OsStr>>(
        &mut self,
        preferred: impl IntoIterator<Item = Name>,
        numbered: impl Fn(usize) -> Name,
        is_available: impl Fn(&Name) -> bool,
    ) -> Name {
        let is_free = |name: &Name| self.owner(name).is_none() && is_available(name);
        if let Some(name) = preferred.into_iter().find(is_free) {
            return name;
        }
        let key = self.key(numbered(2));
        let mut number = self.numbers.get(&key).map_or(2, |last| last + 1);
        while !is_free(&numbered(number)) {
            number += 1;
        }
        self.numbers.insert(key, number);
        numbered(number)
    }
}

impl Allocator {
    /// Gives out the first that is free.
    pub fn take(&mut self, preferred: &[&str], numbered: impl Fn(usize) -> String) -> String {
        let name = self.first_free(preferred.iter().map(ToString::to_string), numbered, |_| true);
        self.give(&name, ());
        name
    }
}
