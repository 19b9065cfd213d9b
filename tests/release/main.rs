//! What versions 0.1.0 and 0.2.0 promised to those who use them.
//!
//! Every later version has to pass these tests as they stand: add to them, but change neither a test nor a file
//! in `frozen/`. So they leave open whatever may improve, such as wording, further warnings, further keys and the
//! text of new results.

mod api;
mod codes;
mod commands;
mod config;
#[cfg(unix)]
mod hook_lines;
mod import;
mod ledgers;
mod pre_commit;
mod records;
mod reports;
mod results;
#[allow(dead_code, reason = "the tests of the command use the rest")]
#[path = "../command/scene.rs"]
mod scene;
mod tables;

use serde_json::Value;

use crate::scene::Scene;

/// A project that holds one folder of `frozen/0.2.0`: some originals, and what that version wrote for them.
fn left_by_0_2_0(folder: &str) -> Scene {
    let scene = Scene::new();
    scene.copy(&format!("tests/release/frozen/0.2.0/{folder}"), ".");
    scene
}

/// What a host makes of an agent, by `show` with these arguments.
#[track_caller]
fn shown(scene: &Scene, arguments: &str) -> Value {
    scene.json(0, &format!("show {arguments}"))["agent"].clone()
}

/// The text under `key` in each object of a list.
#[track_caller]
fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

/// Whether any file of a report has a diagnostic with this code.
#[track_caller]
fn has_code(report: &Value, code: &str) -> bool {
    report["files"].as_array().unwrap().iter().any(|file| each(&file["diagnostics"], "code").contains(&code))
}

/// Asserts that `actual` has each key of `expected` with its value, at every depth. It may have more keys.
#[track_caller]
fn assert_includes(actual: &Value, expected: Value) {
    assert!(includes(actual, &expected), "{actual:#}\ndoes not include\n{expected:#}");
}

fn includes(actual: &Value, expected: &Value) -> bool {
    match expected.as_object() {
        Some(keys) => keys.iter().all(|(key, value)| actual.get(key).is_some_and(|actual| includes(actual, value))),
        None => actual == expected,
    }
}

/// The first object of a list that includes `expected`.
#[track_caller]
fn find(list: &Value, expected: Value) -> &Value {
    let found = list.as_array().unwrap().iter().find(|item| includes(item, &expected));
    found.unwrap_or_else(|| panic!("nothing in {list:#}\nincludes {expected:#}"))
}
