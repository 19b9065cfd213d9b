//! A part of a built-in table that is read on first use. Most runs need little of most hosts.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// `build.rs` stores such a part as a string of bytes. In a user's table it is read at once, so that its faults show.
#[derive(Clone, Debug)]
pub(crate) struct Deferred<T> {
    stored: Box<[u8]>,
    value: OnceLock<T>,
}

impl<T: DeserializeOwned + Default> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // A test has read each part of every built-in table.
        self.value.get_or_init(|| self.read().unwrap_or_default())
    }
}

impl<T: DeserializeOwned> Deferred<T> {
    fn read(&self) -> Result<T, rmp_serde::decode::Error> {
        rmp_serde::from_slice(&self.stored)
    }

    /// Why it cannot be read.
    #[cfg(test)]
    pub fn fault(&self) -> Option<String> {
        self.read().err().filter(|_| !self.stored.is_empty()).map(|error| error.to_string())
    }
}

impl<T> From<T> for Deferred<T> {
    fn from(value: T) -> Self {
        Self { stored: Box::default(), value: value.into() }
    }
}

impl<T: Default> Default for Deferred<T> {
    fn default() -> Self {
        T::default().into()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        if source.is_human_readable() {
            return T::deserialize(source).map(Self::from);
        }
        Ok(Self { stored: <&[u8]>::deserialize(source)?.into(), value: OnceLock::new() })
    }
}
