//! `agentconv mappings`. Without flags, it prints the page `docs/reference/mappings.md`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::args::Mappings;
use super::context::Context;
use super::report::print_json;
use super::terminal::{Stream, safe};
use super::{Result, parts, usage};
use crate::diagnostic::listed;
use crate::host::{Host, Part};
use crate::item::{Selector, mode, model};
use crate::role::Role;
use crate::translate::tools::{counterparts, denials};

const INTRODUCTION: &str = "\
# Mappings

This page is the output of `agentconv mappings`, which derives it from the host tables.

The first table for each host tells what becomes of each part of a project. The target reads a part that is *shared*
where it lies. One that is *imported* is named in the target's own file, and one that is *joined* is copied into one
file with its like. Rules that are *enforced* hold only through `agentconv hook`. In the other tables, a dash is a
reported loss, and a tilde an approximation.
";

/// What a word of the source becomes in one target.
struct Cell {
    to: Vec<String>,
    exact: bool,
}

type Translate = for<'h> fn(Host<'h>, Host<'h>, &'h str) -> Cell;

fn exactly<T: ToString>(names: impl IntoIterator<Item = T>) -> Cell {
    Cell { to: names.into_iter().map(|name| name.to_string()).collect(), exact: true }
}

fn tools(from: Host, to: Host, name: &str, translate: fn(Host, Host, &Selector) -> Vec<Selector>) -> Cell {
    let translated = from.tool(name).map(|tool| translate(from, to, &tool.into())).unwrap_or_default();
    exactly(translated.iter().map(|selector| selector.spelled(to)))
}

/// Each kind of word: its title, the source's words, and their translation.
fn kinds(from: Host<'_>) -> [(&'static str, Vec<&str>, Translate); 5] {
    let table = from.table;
    let deniable =
        from.usable_tools().filter(|tool| tool.ability.is_some() && from.field(&Role::DeniedTools).is_some());
    [
        (
            "field",
            table.fields.iter().filter(|row| row.role.is_some()).map(|row| row.key.as_str()).collect(),
            |from, to, key| {
                let role = from.schema.fields.iter().find(|row| row.key == key).and_then(|row| row.role.as_ref());
                let stand_in = to
                    .field(&Role::Tools)
                    .filter(|_| role == Some(&Role::DeniedTools))
                    .map(|row| Cell { to: vec![row.key.clone()], exact: false });
                role.and_then(|role| to.field(role))
                    .map(|row| exactly([&row.key]))
                    .or(stand_in)
                    .unwrap_or_else(|| exactly([""; 0]))
            },
        ),
        ("allowed tool", from.usable_tools().map(|tool| tool.name.as_str()).collect(), |from, to, name| {
            tools(from, to, name, counterparts)
        }),
        ("denied tool", deniable.map(|tool| tool.name.as_str()).collect(), |from, to, name| {
            tools(from, to, name, denials)
        }),
        ("mode", table.modes.iter().map(|row| row.name.as_str()).collect(), |from, to, name| {
            let nearest = mode::meaning(from, name).and_then(|meaning| mode::counterpart(to, meaning));
            Cell { exact: nearest.is_none_or(|(_, is_exact)| is_exact), ..exactly(nearest.map(|(name, _)| name)) }
        }),
        ("model", table.models.iter().map(|row| row.name.as_str()).collect(), |from, to, name| {
            exactly(model::counterpart(from, to, name))
        }),
    ]
}

pub(super) fn run(context: &Context, args: &Mappings) -> Result {
    let (only_from, only_to) =
        (context.workspace.optional_host(args.from.as_deref())?, context.workspace.optional_host(args.to.as_deref())?);
    if only_from.is_some() && only_from == only_to {
        return Err(usage("--from and --to name the same host"));
    }
    let sources =
        Vec::from_iter(context.workspace.hosts.iter().filter(|host| only_from.is_none_or(|only| only == *host)));
    let directions = sources
        .into_iter()
        .map(|from| (from, Vec::from_iter(from.others().filter(|host| only_to.is_none_or(|only| only == *host)))))
        .filter(|(_, targets)| !targets.is_empty());
    if context.global.wants_json()? {
        let rows: Value = directions.clone().flat_map(|(from, targets)| json_rows(from, &targets)).collect();
        let parts: Value = directions.flat_map(|(from, targets)| json_parts(from, &targets)).collect();
        print_json(Stream::Out, &json!({"version": 1, "mappings": rows, "parts": parts}))?;
    } else {
        let sections: String = directions.map(|(from, targets)| section(from, &targets)).collect();
        Stream::Out.print(&format!("{INTRODUCTION}{sections}"))?;
    }
    Ok(true)
}

fn json_rows<'h>(from: Host<'h>, targets: &[Host<'h>]) -> Vec<Value> {
    let mut rows = Vec::new();
    for (kind, words, translate) in kinds(from) {
        for word in words {
            rows.extend(targets.iter().map(|&to| {
                let cell = translate(from, to, word);
                json!({
                    "from": from.id(),
                    "to": to.id(),
                    "kind": kind,
                    "name": word,
                    "becomes": cell.to,
                    "exact": cell.exact,
                })
            }));
        }
    }
    rows
}

fn json_parts(from: Host, targets: &[Host]) -> Vec<Value> {
    let row = |to: Host, part: Part| {
        Some(json!({"from": from.id(), "to": to.id(), "part": part, "fate": parts::fate(from, to, part)?.to_string()}))
    };
    targets.iter().flat_map(|&to| Part::ALL.iter().filter_map(move |&part| row(to, part))).collect()
}

/// A Markdown table for each kind of word. The words that no target has share its last row.
fn section<'h>(from: Host<'h>, targets: &[Host<'h>]) -> String {
    let mut text = format!("\n## From {from}\n\n{}\n{}", evidence(from), parts::table(from, targets));
    for (kind, words, translate) in kinds(from).into_iter().filter(|(_, words, _)| !words.is_empty()) {
        let titles: String = targets.iter().map(|to| format!(" {to} |")).collect();
        text += &format!("\n| {from} {kind} |{titles}\n|{}\n", "---|".repeat(targets.len() + 1));
        let mut lost = Vec::new();
        for word in words {
            let cells: Vec<_> = targets.iter().map(|&to| translate(from, to, word)).collect();
            if cells.iter().all(|cell| cell.to.is_empty()) {
                lost.push(word);
            } else {
                let cells: String = cells.iter().map(|cell| format!(" {} |", spell(cell))).collect();
                text += &format!("| {} |{cells}\n", ticked_all(&[word]));
            }
        }
        if !lost.is_empty() {
            text += &format!("| {} |{}\n", ticked_all(&lost), " - |".repeat(targets.len()));
        }
    }
    text
}

fn ticked_all(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| format!("`{}`", safe(name.as_ref()))).collect::<Vec<_>>().join(", ")
}

fn spell(cell: &Cell) -> String {
    if cell.to.is_empty() {
        "-".to_owned()
    } else {
        format!("{}{}", if cell.exact { "" } else { "~ " }, ticked_all(&cell.to))
    }
}

fn evidence(host: Host) -> String {
    let mut counts = BTreeMap::new();
    host.table.evidence().for_each(|seen| *counts.entry(seen).or_insert(0) += 1);
    let part = |(seen, count): (&str, usize)| match seen.starts_with(|first: char| first.is_ascii_digit()) {
        true => format!("{count} observed on {seen}"),
        false => format!("{count} read in its {seen}"),
    };
    format!(
        "Rows of its table: {}.",
        if counts.is_empty() {
            "none says what it rests on".to_owned()
        } else {
            safe(listed(counts.into_iter().map(part), "and"))
        }
    )
}
