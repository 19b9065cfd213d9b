//! The reports that programs read: JSON, GitHub's workflow commands, and SARIF 2.1.0.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Report;
use crate::cli::terminal::{Stream, safe, steers};
use crate::cli::{Error, Result};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::plan::{Outcome, Status};
use crate::workflow::Left;

pub(in crate::cli) fn print_json(stream: Stream, value: &impl Serialize) -> Result<()> {
    let mut text = serde_json::to_string_pretty(value).map_err(|error| Error::Failure(error.to_string()))?;
    // JSON lets some of these stand in a string as they are.
    let needs_escape = |character: char| character != '\n' && steers(character);
    if text.contains(needs_escape) {
        text = text
            .chars()
            .map(|character| {
                if needs_escape(character) { format!("\\u{:04x}", u32::from(character)) } else { character.to_string() }
            })
            .collect();
    }
    text.push('\n');
    stream.print(&text)
}

#[derive(Serialize)]
pub(super) struct Json<'r> {
    version: u32,
    files: Vec<File<'r>>,
    summary: Map<String, Value>,
    #[serde(skip_serializing_if = "Left::is_empty")]
    left: &'r Left,
}

#[derive(Serialize)]
struct File<'r> {
    source: Cow<'r, str>,
    destination: Option<Cow<'r, str>>,
    status: Status,
    diagnostics: &'r [Diagnostic],
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'r str>,
}

pub(super) fn json(report: &Report) -> Json<'_> {
    let files = report.outcomes.iter().map(|outcome| File {
        source: outcome.source.to_string_lossy(),
        destination: outcome.destination.as_deref().map(Path::to_string_lossy),
        status: outcome.status,
        diagnostics: &outcome.diagnostics,
        diff: outcome.diff.as_deref(),
    });
    let mut summary = Map::from_iter([("files".to_owned(), report.outcomes.len().into())]);
    summary.extend(Status::ALL.into_iter().map(|status| (status.to_string(), report.with_status(status).into())));
    summary.extend(
        [Severity::Error, Severity::Warning, Severity::Note]
            .map(|severity| (format!("{severity}s"), report.with_severity(severity).into())),
    );
    Json { version: 1, files: files.collect(), summary, left: &report.left }
}

pub(super) fn github(report: &Report) -> String {
    let data = |text: &str| safe(text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"));
    let line = |(outcome, diagnostic): (&Outcome, &Diagnostic)| {
        let Diagnostic { code, line, column, message, .. } = diagnostic;
        let level =
            if diagnostic.severity == Severity::Note { "notice".to_owned() } else { diagnostic.severity.to_string() };
        let file = data(&outcome.source.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
        format!("::{level} file={file},line={line},col={column},title={code}::{}\n", data(message))
    };
    report.diagnostics().map(line).collect()
}

pub(super) fn sarif(report: &Report) -> Value {
    let codes: BTreeSet<_> = report.diagnostics().map(|(_, diagnostic)| diagnostic.code).collect();
    let rule = |code: Code| {
        json!({
            "id": code,
            "shortDescription": {"text": code.summary()},
            "fullDescription": {"text": code.explanation()},
            "help": {"text": code.advice()},
            "defaultConfiguration": {"level": code.severity()},
        })
    };
    let result = |(outcome, diagnostic): (&Outcome, &Diagnostic)| {
        let region = json!({"startLine": diagnostic.line, "startColumn": diagnostic.column});
        json!({
            "ruleId": diagnostic.code,
            "level": diagnostic.severity,
            // In a SARIF message, `[a](b)` is a link.
            "message": {"text": diagnostic.message.replace("](", "\\](")},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&outcome.source)}, "region": region}}],
        })
    };
    let rules: Value = codes.into_iter().map(rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "agentconv", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": report.diagnostics().map(result).collect::<Value>(),
        }],
    })
}

fn uri(path: &Path) -> String {
    let spell = |&byte: &u8| match char::from(byte) {
        character if std::path::is_separator(character) => "/".to_owned(),
        character if character.is_ascii_alphanumeric() || "-._~".contains(character) => character.to_string(),
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.as_os_str().as_encoded_bytes().iter().map(spell).collect();
    if path.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}
