//! The tables of Gemini CLI, OpenCode and Copilot against the real programs, and conversions into
//! them. These hosts are slow to start, so all the cases of one host share a session.

mod conversions;
mod fields;
mod files;
mod scene;
mod tools;

use self::scene::Scene;
use crate::host::Host;
use crate::table::Table;

fn the_rows_hold(host: Host) {
    let table = Table::of(host);
    let mut scene = Scene::new(host, &table);
    tools::add(&mut scene);
    fields::add(&mut scene);
    files::add(&mut scene);
    conversions::add(&mut scene);
    scene.play().finish();
}

#[test]
#[ignore = "needs the real hosts"]
fn gemini() {
    the_rows_hold(Host::Gemini);
}

#[test]
#[ignore = "needs the real hosts"]
fn opencode() {
    the_rows_hold(Host::OpenCode);
}

#[test]
#[ignore = "needs the real hosts"]
fn copilot() {
    the_rows_hold(Host::Copilot);
}
