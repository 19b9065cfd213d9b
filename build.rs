//! Turns the built-in tables into MessagePack, which is read many times faster than TOML, and into less memory.
//!
//! They are read at every start, and a hook starts at every tool call.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde::{Serialize, Serializer};

/// The parts of a host's table that have the type `Deferred`.
const DEFERRED: [&str; 8] =
    ["models", "events", "handlers", "transports", "protocol", "package", "settings", "permissions"];

enum Part {
    Plain(toml::Value),
    /// In MessagePack already.
    Deferred(Vec<u8>),
}

impl Serialize for Part {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(value) => value.serialize(serializer),
            Self::Deferred(bytes) => serializer.serialize_bytes(bytes),
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=mappings");
    let output = env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?;
    for entry in fs::read_dir("mappings")? {
        let path = entry?.path();
        if let Some(name) = path.file_stem().filter(|_| path.extension().is_some_and(|extension| extension == "toml")) {
            let packed = pack(fs::read_to_string(&path)?.parse()?, name != "vocabulary")?;
            fs::write(Path::new(&output).join(name).with_extension("msgpack"), packed)?;
        }
    }
    Ok(())
}

fn pack(table: toml::Table, is_of_host: bool) -> Result<Vec<u8>, rmp_serde::encode::Error> {
    let mut parts = BTreeMap::new();
    for (key, value) in table {
        let is_deferred = is_of_host && DEFERRED.contains(&key.as_str());
        parts.insert(key, if is_deferred { Part::Deferred(rmp_serde::to_vec(&value)?) } else { Part::Plain(value) });
    }
    rmp_serde::to_vec(&parts)
}
