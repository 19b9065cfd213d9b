//! The rows about the other fields: their values and defaults, models, events and the prompt.

use serde_json::{Value, json};

use super::scene::{PROMPT, Scene};
use crate::conduct::is_servable;
use crate::host::Host;
use crate::sandbox::agent_text;
use crate::session::{Listing, Run, server};
use crate::table::Field;

pub fn add(scene: &mut Scene) {
    let fields = scene.table.fields.iter();
    // A host fetches a remote agent when it loads the file.
    for field in fields.filter(|field| field.role != "remote" && !field.key.contains('.') && !field.in_comment) {
        values(scene, field);
        match field.role.as_str() {
            "only-for-user" => only_for_user(scene, field),
            "turn-limit" => turn_limit(scene, field),
            // The highest value is the one that is in doubt.
            "time-limit" => {
                let reads = scene.reads(2);
                let case = scene.agent("the neutral time limit", json!({ &field.key: field.neutral[0] }));
                case.calls(reads).shows(3, working_turns);
            }
            _ => {}
        }
    }
    models(scene);
    // The other hosts have events only in their settings, where `setup` and `guards` try them.
    if scene.table.fields.iter().any(|field| field.role == "hooks" && !field.in_comment) {
        events(scene);
    }
    placeholders(scene);
}

fn values(scene: &mut Scene, field: &Field) {
    let (row, key) = (format!("field {}", field.key), &field.key);
    if ["name", "description"].contains(&field.role.as_str()) {
        let other = if field.role == "name" { "description: Has no name." } else { "name: NAME" };
        scene.text(&format!("{row}, optional"), &format!("---\n{other}\n---\n{PROMPT}\n")).loads(field.optional);
        return;
    }
    if field.retired {
        scene.agent(&row, json!({ key: { "clock": server(&[]) } })).loads(false);
        return;
    }
    let mut good = match field.kind.as_str() {
        "text" => vec![json!("high")],
        "count" => vec![json!(7)],
        "any-number" => vec![json!(0.5), json!(3)],
        "flag" => vec![json!(true), json!(false)],
        "list" => vec![json!(["x"])],
        "map" => vec![json!({ "x": 1 })],
        _ => Vec::from_iter(field.values.iter().map(|value| json!(value))),
    };
    good.extend(field.spellings.iter().map(|(_, own)| own.clone()).filter(|_| field.kind == "color"));
    for value in good {
        let is_off = field.role == "switched-off" && !field.neutral.contains(&value);
        let case = scene.agent(&row, json!({ key: value })).is_found(!is_off);
        if is_off {
            case.runs(false);
        }
    }
    let bad = match field.kind.as_str() {
        "choice" | "color" => json!("red"),
        "count" | "any-number" | "flag" => json!("5"),
        _ => json!(5),
    };
    let is_strict = scene.table.syntax.strict && field.invalid != "ignore";
    scene.agent(&row, json!({ key: bad })).loads(!is_strict);
}

fn only_for_user(scene: &mut Scene, field: &Field) {
    let values = if field.kind == "flag" { json!([true, false]) } else { json!(field.values) };
    for value in values.as_array().unwrap() {
        scene.agent(&format!("field {}", field.key), json!({ &field.key: value })).runs(field.neutral.contains(value));
    }
}

/// The requests before the one in which the host tells the agent to stop.
pub fn working_turns(run: &Run, _: &Listing) -> usize {
    let is_last =
        |news: &String| news.contains("exceeded the maximum number of turns") || news.contains("MAXIMUM STEPS");
    run.news.iter().position(is_last).unwrap_or(run.requests)
}

/// OpenCode counts the turn in which it asks for a summary.
fn working_turns_within(limit: usize, host: Host) -> usize {
    if host == Host::OpenCode { limit - 1 } else { limit }
}

fn turn_limit(scene: &mut Scene, field: &Field) {
    let row = format!("field {}", field.key);
    let (reads, turns) = (scene.reads(4), working_turns_within(3, scene.host));
    scene.agent(&row, json!({ &field.key: 3 })).calls(reads).shows(turns, working_turns);
    if let Some(default) = field.default.as_u64().map(|it| it as usize) {
        let reads = scene.reads(default + 1);
        scene.agent(&format!("{row}, default"), json!({})).calls(reads.clone()).shows(default, working_turns);
        scene.agent(&row, json!({ &field.key: field.neutral[0] })).calls(reads).shows(default + 2, working_turns);
    }
}

fn models(scene: &mut Scene) {
    let host = scene.host;
    for model in &scene.table.models {
        let inherits = model.means.as_deref() == Some("inherit");
        let case = scene.agent("models", json!({ "model": model.name }));
        case.shows((inherits, true), move |run, listing| (run.model == "mock-parent", is_servable(host, run, listing)));
    }
    // The control, which also shows that no host knows Claude Code's words for models.
    let case = scene.agent("models", json!({ "model": "sonnet" }));
    if host == Host::OpenCode {
        case.runs(false);
        scene.agent("models", json!({ "model": "anthropic/sonnet" })).shows(true, |_, it| it.has_unknown_model);
    } else {
        case.shows("sonnet".to_owned(), |run, _| run.model.clone());
    }
}

fn events(scene: &mut Scene) {
    let hooks = |event: &str, command: &str| -> Value {
        json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": command }] }] } })
    };
    // What a run with one good call and one bad call gives no occasion for.
    let rare = ["notification", "precompact", "erroroccurred", "permissionrequest"];
    for event in &scene.table.events {
        let (mark, mut calls) = (scene.sandbox.root.join(scene.next_name()), scene.reads(1));
        calls.push((calls[0].0.clone(), json!({ "path": scene.sandbox.project.join("missing") })));
        let fields = hooks(&event.name, &format!("touch {}", mark.display()));
        let case = scene.agent(&format!("event {}", event.name), fields);
        if !rare.contains(&event.name.to_lowercase().as_str()) {
            case.calls(calls).shows(event.in_agent.as_deref() != Some("never"), move |_, _| mark.exists());
        }
    }
    scene.agent("an event without a row", hooks("PostCompact", "true")).loads(false);
}

fn placeholders(scene: &mut Scene) {
    let rules = &scene.table.prompt;
    let mut with = |row: &str, written: String, outcome: Option<bool>| {
        let content = agent_text("NAME", &json!({}), &format!("{PROMPT} <{written}>"));
        let case = scene.text(&format!("prompt.{row}, given {written}"), &content);
        match outcome {
            Some(stays) => case.shows(stays, move |run, _| run.system.contains(&format!("<{written}>"))),
            None => case.runs(false),
        };
    };
    for variable in rules.variables.iter().flatten() {
        with("variables", format!("${{{variable}}}"), Some(false));
    }
    with("variables", "${other}".to_owned(), rules.variables.is_none().then_some(true));
    with("numbered_variables", "${1}".to_owned(), (!rules.numbered_variables).then_some(true));
    for form in &rules.forms {
        // Each pattern is a choice of words between braces.
        let (_, choice) = form.pattern.split_once("(?:").unwrap();
        for word in choice.split(')').next().unwrap().split('|') {
            with("forms", format!("{{{{{word}}}}}"), Some(false));
        }
    }
    if let Some(variable) = &rules.task_variable {
        let content = agent_text("NAME", &json!({}), &format!("{PROMPT} <${{{variable}}}>"));
        scene.text("prompt.task_variable", &content).shows(true, |run, _| run.system.contains("<mock_task_"));
    }
}
