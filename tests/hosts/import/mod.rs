//! Plugins and extensions, before and after `agentconv import`.

mod flags;
mod parts;
mod plugins;

use std::fs;
use std::path::Path;

use crate::host::Host;
use crate::sandbox::{Sandbox, text};
use crate::session::Session;

pub fn import_and_install(sandbox: &Sandbox, plugin: &Path) {
    let extension = sandbox.root.join("extension");
    sandbox.agentconv(&["import", text(plugin), "-o", text(&extension)]);
    install(sandbox, &extension);
    // The installed copy must not lean on the folder that it came from.
    fs::remove_dir_all(extension).unwrap();
}

fn install(sandbox: &Sandbox, extension: &Path) {
    Session::command(Host::Qwen, sandbox, &["extensions", "install", text(extension), "--consent"]);
}
