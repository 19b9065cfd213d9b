//! A prompt that its host skips or fails on.

use super::findings::Findings;
use crate::diagnostic::{Code, Diagnostic, Edit, Safety};
use crate::document::Document;
use crate::host::Host;
use crate::item::prompt::{describe_spans, is_too_short, is_variable, live_placeholders, too_long};

pub(super) fn check(host: Host, document: &Document, findings: &mut Findings) {
    let (body, start, rules) = (document.body(), document.fences.body.start, &host.schema.prompt);
    if let Some(finding) = too_long(host, body, start) {
        findings.note(finding);
    }
    if rules.min_length == 1 && is_too_short(host, body) {
        let finding = Diagnostic::new(Code::DispatchFails, format!("{host} cannot start an agent without a prompt"));
        findings.note_start_failure(finding.at(start..start).with_fix(Safety::Unsafe, Edit::Prompt));
    } else if is_too_short(host, body) {
        let message =
            format!("{host} skips this file, because its prompt is shorter than {} characters", rules.min_length);
        findings.note_skip(
            Diagnostic::new(Code::HostSkips, message).at(start..start).with_fix(Safety::Unsafe, Edit::Prompt),
        );
    } else if rules.variables.is_some() {
        let unknown = live_placeholders(host, body).filter(|(_, word)| !is_variable(host, word));
        let spans: Vec<_> = unknown.map(|(span, _)| span).collect();
        let message = |what: &str| format!("{host} cannot start this agent, because it has no value for {what}");
        if let Some(finding) = describe_spans(Code::DispatchFails, document, &spans, message) {
            findings.note_start_failure(finding.with_fix(Safety::Unsafe, Edit::Prompt));
        }
    }
}
