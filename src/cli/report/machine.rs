//! The reports that programs read: JSON, GitHub's workflow commands, and SARIF 2.1.0.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Report;
use super::finding::Finding;
use crate::cli::terminal::{Stream, counted, safe, steers};
use crate::cli::{Error, Result};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::plan::Status;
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
    let line = |Finding { outcome, diagnostic }| {
        let Diagnostic { code, line, column, message, .. } = diagnostic;
        let level =
            if diagnostic.severity == Severity::Note { "notice".to_owned() } else { diagnostic.severity.to_string() };
        let file = data(&outcome.source.to_string_lossy()).replace(':', "%3A").replace(',', "%2C");
        format!("::{level} file={file},line={line},col={column},title={code}::{}\n", data(message))
    };
    total_for_github(report).into_iter().chain(report.findings().map(line)).collect()
}

/// GitHub shows ten annotations of each level, and says nothing of the rest. So this comes first.
fn total_for_github(report: &Report) -> Option<String> {
    const MOST_SHOWN: usize = 10;
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|severity| report.with_severity(severity));
    let counts = format!("{} and {}", counted(errors, "error"), counted(warnings, "warning"));
    (errors.max(warnings) > MOST_SHOWN).then(|| {
        format!("::notice title=agentconv::Found {counts}. GitHub shows {MOST_SHOWN} of each, and the log has all.\n")
    })
}

pub(super) fn sarif(report: &Report) -> Value {
    let codes: BTreeSet<_> = report.findings().map(|finding| finding.diagnostic.code).collect();
    let rule = |code: Code| {
        json!({
            "id": code,
            "shortDescription": sarif_text(code.summary()),
            "fullDescription": sarif_text(code.explanation()),
            "help": sarif_text(code.advice()),
            "defaultConfiguration": {"level": code.severity()},
        })
    };
    let result = |Finding { outcome, diagnostic }| {
        let region = json!({"startLine": diagnostic.line, "startColumn": diagnostic.column});
        json!({
            "ruleId": diagnostic.code,
            "level": diagnostic.severity,
            "message": sarif_text(&diagnostic.message),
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
            "results": report.findings().map(result).collect::<Value>(),
        }],
    })
}

/// In SARIF, `[a](b)` is a link and `{0}` a placeholder.
fn sarif_text(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](").replace('{', "{{").replace('}', "}}")})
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
