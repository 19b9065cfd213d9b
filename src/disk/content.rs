//! What a file holds, or is to hold.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::files;

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Text(String),
    /// That of a file which is only copied. It stays on the disk, since it may be of any size.
    OfFile {
        path: PathBuf,
        hash: u64,
    },
}

impl Content {
    /// None if there is no such file.
    pub fn of_file(path: &Path) -> io::Result<Option<Self>> {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => {
                Ok(Some(Self::OfFile { path: path.to_owned(), hash: hash_of(File::open(path)?)? }))
            }
            Ok(_) => Err(io::Error::other("it is not a regular file")),
            Err(error) if files::means_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn hash(&self) -> u64 {
        match self {
            Self::Text(text) => xxh3_64(text.as_bytes()),
            Self::OfFile { hash, .. } => *hash,
        }
    }

    /// None for what is no text, or too large to be read as one.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::OfFile { path, .. } => files::read(path).ok().map(Cow::Owned),
        }
    }

    pub(super) fn write_to(&self, file: &mut File) -> io::Result<()> {
        match self {
            Self::Text(text) => file.write_all(text.as_bytes()),
            Self::OfFile { path, .. } => io::copy(&mut File::open(path)?, file).map(drop),
        }
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.hash() == other.hash()
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

pub(super) fn hash_of(mut file: impl Read) -> io::Result<u64> {
    let (mut hasher, mut buffer) = (Xxh3Default::new(), [0; 16 << 10]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.digest()),
            length => hasher.update(&buffer[..length]),
        }
    }
}
