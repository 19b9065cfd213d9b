//! `agentconv list`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Result;
use super::args::List;
use super::context::Context;
use super::report::print_json;
use super::terminal::{BOLD, Stream, counted, paint, safe, table};
use crate::collections::{HashMap, IndexSet};
use crate::diagnostic::{listed, ticked};
use crate::discover::{Detail, Entry, Registry, State};
use crate::host::{Host, Level};
use crate::item::name;

pub(super) fn run(context: &Context, args: &List) -> Result {
    let (stated, environment) =
        (context.workspace.optional_host(args.host.as_deref())?, context.session(&args.session)?);
    let hosts = context.workspace.hosts_to_ask(stated);
    let registries: Vec<_> = hosts
        .map(|host| (host, Registry::load_levels(host, &environment, &host.table.files.levels, Detail::WithoutPrompts)))
        .collect();
    if context.global.wants_json()? {
        let agents = registries
            .iter()
            .flat_map(|(host, registry)| registry.entries().iter().map(|entry| as_json(context, *host, entry)));
        return print_json(Stream::Out, &json!({"version": 1, "agents": agents.collect::<Value>()})).map(|()| true);
    }
    let text = match &registries[..] {
        [(host, registry)] => in_detail(context, *host, registry.entries()),
        _ => side_by_side(&registries),
    };
    Stream::Out.print(&text).map(|()| true)
}

pub(super) fn file(context: &Context, entry: &Entry) -> Option<String> {
    entry.path.as_ref().map(|path| context.workspace.shown(path).to_string_lossy().into_owned())
}

pub(super) fn as_json(context: &Context, host: Host, entry: &Entry) -> Value {
    let definition = entry.definition.as_ref();
    json!({
        "host": host.id(),
        "name": entry.name,
        "level": entry.level,
        "path": file(context, entry),
        "state": entry.state,
        "reason": entry.reason,
        "model": definition.map(|definition| &definition.model),
        "tools": definition.map(|definition| &definition.tools),
    })
}

fn brief_tools(entry: &Entry) -> String {
    const SHOWN: usize = 3;
    let brief = |names: &[String]| match names.split_at_checked(SHOWN).filter(|(_, rest)| !rest.is_empty()) {
        Some((first, rest)) => format!("{} +{}", first.join(", "), rest.len()),
        None => names.join(", "),
    };
    let Some(tools) = entry.definition.as_ref().map(|definition| &definition.tools) else { return String::new() };
    match (&tools.allow, [&tools.granted[..], &tools.conditional].concat()) {
        (None, _) if tools.deny.is_empty() => "all".to_owned(),
        (None, _) => format!("all but {}", brief(&tools.deny)),
        (_, names) if names.is_empty() => "none".to_owned(),
        (_, names) => brief(&names),
    }
}

fn in_detail(context: &Context, host: Host, entries: &[Entry]) -> String {
    let mut rows = vec![["NAME", "LEVEL", "MODEL", "TOOLS", "FILE"].map(str::to_owned).to_vec()];
    rows.extend(entries.iter().filter(|entry| entry.state == State::Loaded).map(|entry| {
        let model = entry
            .definition
            .as_ref()
            .map(|definition| definition.model.clone().unwrap_or_else(|| "inherit".to_owned()));
        vec![
            entry.name.clone(),
            entry.level.to_string(),
            model.unwrap_or_default(),
            brief_tools(entry),
            file(context, entry).unwrap_or_default(),
        ]
    }));
    let mut text = table(&rows);
    for (state, title) in
        [(State::Loaded, "Loaded, but never runs"), (State::Shadowed, "Shadowed"), (State::Skipped, "Skipped")]
    {
        let line = |entry: &Entry| {
            Some(format!(
                "  {}: {}\n",
                safe(file(context, entry).as_ref().unwrap_or(&entry.name)),
                safe(entry.reason.as_ref()?)
            ))
        };
        let lines: String = entries.iter().filter(|entry| entry.state == state).filter_map(line).collect();
        if !lines.is_empty() {
            text += &format!("\n{}\n{lines}", paint(BOLD, title));
        }
    }
    text += &borrowed(context, host, entries);
    let may_load_none = host.schema.syntax.one_breaks_all && entries.iter().any(|entry| entry.state == State::Skipped);
    let proviso = if may_load_none { ", unless a skipped file keeps it from starting" } else { "" };
    text + &format!("\n{host} loads {} here{proviso}.\n", counted(rows.len() - 1, "agent"))
}

/// The section on agents that `host` runs from another host's folder without some of their fields.
fn borrowed(context: &Context, host: Host, entries: &[Entry]) -> String {
    let affected = entries.iter().filter(|entry| entry.state == State::Loaded && !entry.ignored_keys.is_empty());
    let line = |entry: &Entry| {
        let keys = listed(entry.ignored_keys.iter().map(ticked), "and");
        format!("  {}: {host} ignores {keys}\n", safe(file(context, entry).unwrap_or_default()))
    };
    let lines: String = affected.map(line).collect();
    if lines.is_empty() {
        return lines;
    }
    let title = paint(BOLD, "Read from another host's folder");
    format!("\n{title}\n{lines}  `agentconv migrate --to {}` writes files that take their place.\n", host.id())
}

fn side_by_side(registries: &[(Host, Registry)]) -> String {
    // A name that a conversion respelled shares its row. Two of one host that look alike do not.
    let mut rows: BTreeMap<(String, usize), Vec<String>> = BTreeMap::new();
    for (column, (_, registry)) in registries.iter().enumerate() {
        let mut entries: Vec<_> = registry.entries().iter().filter(|entry| entry.level != Level::BuiltIn).collect();
        // Of several files with one name, the one that counts is written last.
        entries.sort_by_key(|entry| entry.state == State::Loaded);
        let mut alike: HashMap<String, IndexSet<&str>> = HashMap::default();
        for entry in entries {
            let loose = name::loosely(&entry.name);
            let (number, _) = alike.entry(loose.clone()).or_default().insert_full(&entry.name);
            let blank = || [vec![entry.name.clone()], vec!["-".to_owned(); registries.len()]].concat();
            rows.entry((loose, number)).or_insert_with(blank)[column + 1] = match (entry.state, &entry.reason) {
                (State::Loaded, None) => entry.level.to_string(),
                (State::Loaded, Some(_)) => format!("{} (never runs)", entry.level),
                (state, _) => format!("{} ({state})", entry.level),
            };
        }
    }
    let titles =
        ["NAME".to_owned()].into_iter().chain(registries.iter().map(|(host, _)| host.id().to_uppercase())).collect();
    let footer = format!(
        "\n{}, without the built-in ones. --host shows files, models, tools and reasons.\n",
        counted(rows.len(), "agent")
    );
    table(&[titles].into_iter().chain(rows.into_values()).collect::<Vec<_>>()) + &footer
}
