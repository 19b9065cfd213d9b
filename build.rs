//! Turns the built-in tables into MessagePack, which is read many times faster than TOML, and into less memory.
//!
//! They are read at every start, and a hook starts at every tool call.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=mappings");
    let output = env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?;
    for entry in fs::read_dir("mappings")? {
        let path = entry?.path();
        if let Some(name) = path.file_stem().filter(|_| path.extension().is_some_and(|extension| extension == "toml")) {
            let table: toml::Table = fs::read_to_string(&path)?.parse()?;
            fs::write(Path::new(&output).join(name).with_extension("msgpack"), rmp_serde::to_vec(&table)?)?;
        }
    }
    Ok(())
}
