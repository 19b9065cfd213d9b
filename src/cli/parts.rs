//! The table of what becomes of each part of a set-up, which opens `agentconv mappings`.

use crate::host::setup::Holds;
use crate::host::{FileKind, Host, Level, Part};

#[derive(Clone, Copy, strum::Display)]
pub(super) enum Fate {
    /// The target reads the source's own files.
    #[strum(to_string = "shared")]
    Shared,
    #[strum(to_string = "shared, guards adapted")]
    SharedWithGuards,
    #[strum(to_string = "converted")]
    Converted,
    #[strum(to_string = "become skills")]
    Skills,
    /// The target is told where the source's files are.
    #[strum(to_string = "imported")]
    Imported,
    #[strum(to_string = "joined")]
    Joined,
    /// The target has no rules, so the adapter alone holds them.
    #[strum(to_string = "enforced")]
    Enforced,
    #[strum(to_string = "left behind")]
    LeftBehind,
}

/// In a project. None if the source has no such part.
pub(super) fn fate(from: Host, to: Host, part: Part) -> Option<Fate> {
    match part {
        Part::Skills => of_files(from, to, FileKind::Skill),
        Part::Commands => of_files(from, to, FileKind::Command),
        Part::Servers => of_entries(from, to, Holds::Servers),
        Part::Hooks if from.table.settings.as_ref().is_some_and(|it| it.bridge.is_some()) => Some(Fate::LeftBehind),
        Part::Hooks => of_entries(from, to, Holds::Hooks),
        Part::Permissions => of_entries(from, to, Holds::Rules),
        Part::Context => of_context(from, to),
    }
}

fn of_files(from: Host, to: Host, kind: FileKind) -> Option<Fate> {
    let from = from.for_kind(kind)?;
    Some(match to.for_kind(kind) {
        None => Fate::LeftBehind,
        Some(to) if to.lenders(Level::Project).any(|lender| lender == from) => Fate::Shared,
        Some(to) if to.schema.layout.main_file.is_some() && from.schema.layout.main_file.is_none() => Fate::Skills,
        Some(_) => Fate::Converted,
    })
}

fn of_entries(from: Host, to: Host, holds: Holds) -> Option<Fate> {
    let file = &from.place(holds)?.project;
    let Some(target) = &*to.table.settings else { return Some(Fate::LeftBehind) };
    Some(match holds {
        Holds::Servers if target.shared_servers.as_ref() == Some(file) => Fate::Shared,
        Holds::Hooks if target.shared_hooks.as_ref().is_some_and(|it| it.file == *file) => Fate::SharedWithGuards,
        _ if target.place(holds).is_some() => Fate::Converted,
        Holds::Rules if to.table.protocol.is_some() => Fate::Enforced,
        _ => Fate::LeftBehind,
    })
}

fn of_context(from: Host, to: Host) -> Option<Fate> {
    let source = from.table.context.as_ref()?;
    let file = source.project.iter().find(|&file| source.joined_in.as_ref() != Some(file))?;
    let Some(target) = &to.table.context else { return Some(Fate::LeftBehind) };
    Some(match target.joined_in {
        _ if target.project.iter().chain(&target.fallback).any(|own| own == file) => Fate::Shared,
        Some(_) => Fate::Joined,
        None => Fate::Imported,
    })
}

/// One row for each of the `targets`. It is empty for a source that has only agents.
pub(super) fn table(from: Host, targets: &[Host]) -> String {
    let parts = Vec::from_iter(
        Part::ALL.iter().copied().filter(|&part| targets.iter().any(|&to| fate(from, to, part).is_some())),
    );
    if parts.is_empty() {
        return String::new();
    }
    let titles: String = parts.iter().map(|part| format!(" {part} |")).collect();
    let mut text = format!("\n| From {from} to | agents |{titles}\n|{}\n", "---|".repeat(parts.len() + 2));
    for &to in targets {
        let cells: String =
            parts.iter().filter_map(|&part| fate(from, to, part)).map(|it| format!(" {it} |")).collect();
        text += &format!("| {to} | {} |{cells}\n", Fate::Converted);
    }
    text
}
