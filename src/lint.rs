//! What `check` reports and `upgrade` mends. The findings come from the reading that `convert` uses.

use crate::collections::{HashMap, HashSet};
use crate::diagnostic::{self, Code, Diagnostic, Edit, Safety, Severity};
use crate::document::edit::Splice;
use crate::document::list::Revision;
use crate::document::lookup;
use crate::host::Host;
use crate::read::{Reading, entries_of};
use crate::record::{Recorded, markers};
use crate::translate::translate_prompt;

/// A fix can uncover another, as a renamed key does its misspelled tools. None goes this deep.
const MAX_PASSES: usize = 12;
/// How many fixes are tried alone, when all together do harm.
const MAX_SINGLES: usize = 8;

/// What `host` will really do with an agent file.
///
/// There is an error if the host skips the file, cannot start the agent, or does not honour a restriction.
pub fn check(host: Host, text: &str) -> Vec<Diagnostic> {
    markers::check(text)
        .and_then(|()| Reading::new(host, text))
        .map_or_else(|error| vec![error.positioned_in(text)], findings)
}

/// The findings of a reading and of the file's record, in the order of their positions.
pub(crate) fn findings(reading: Reading) -> Vec<Diagnostic> {
    let (text, mut findings) = (reading.document.text, reading.findings.diagnostics);
    findings.extend(Recorded::find(text).err());
    diagnostic::position(&mut findings, text);
    findings
}

/// An agent file with its deprecated forms in their current spellings. `host` runs it as before.
pub fn upgrade(host: Host, text: &str) -> String {
    fix(host, text, false, &[])
}

/// Like [`upgrade`], but also changes what `host` ignores or fails on to what was probably meant.
pub fn upgrade_with_unsafe_fixes(host: Host, text: &str) -> String {
    fix(host, text, true, &[])
}

/// Applies fixes until none is left, except for findings with an `ignored` code.
pub(crate) fn fix(host: Host, text: &str, unsafe_fixes: bool, ignored: &[Code]) -> String {
    let mut text = text.to_owned();
    if markers::check(&text).is_err() {
        return text;
    }
    for _ in 0..MAX_PASSES {
        let Some(fixed) = Reading::new(host, &text).ok().and_then(|reading| pass(&reading, unsafe_fixes, ignored))
        else {
            break;
        };
        text = fixed;
    }
    text
}

/// Turns each of the `findings` that a fix has removed into a note that opens with `verb`.
pub(crate) fn mark_fixed(findings: &mut [Diagnostic], left: &[Diagnostic], verb: &str) {
    let left: HashSet<_> = left.iter().map(Diagnostic::topic).collect();
    for finding in findings.iter_mut().filter(|finding| finding.fix.is_some() && !left.contains(&finding.topic())) {
        finding.message = format!("{verb}: {}", finding.message);
        (finding.severity, finding.fix, finding.is_fixed) = (Severity::Note, None, true);
    }
}

/// The text after one round of fixes, if any applies.
fn pass(reading: &Reading, unsafe_fixes: bool, ignored: &[Code]) -> Option<String> {
    let fixes = reading
        .findings
        .diagnostics
        .iter()
        .filter(|finding| !ignored.contains(&finding.code))
        .filter_map(|finding| finding.fix.as_deref());
    let edits: Vec<_> = fixes.filter(|fix| unsafe_fixes || fix.safety == Safety::Safe).map(|fix| &fix.edit).collect();
    let attempt = |edits: &[&Edit]| {
        let text = reading.document.apply(splices(reading, edits));
        let is_sound = text != reading.document.text
            && Reading::new(reading.host, &text).is_ok_and(|after| {
                is_harmless(reading, &after)
                    && is_done(edits, &after)
                    && (unsafe_fixes || is_unchanged(reading, &after))
            });
        is_sound.then_some(text)
    };
    // Spans are exact only in valid YAML, so that comes first.
    let (tidy, others): (Vec<_>, Vec<_>) = edits.into_iter().partition(|edit| matches!(edit, Edit::Tidy));
    let one_by_one = || others.iter().take(MAX_SINGLES).find_map(|edit| attempt(&[edit]));
    attempt(&tidy[..tidy.len().min(1)]).or_else(|| attempt(&others)).or_else(one_by_one)
}

/// Whether the file is no more broken than it was. An edit can take away an anchor, or double a key.
fn is_harmless(before: &Reading, after: &Reading) -> bool {
    let (old, new) = (&before.document, &after.document);
    (before.findings.skip.is_some() || after.findings.skip.is_none())
        && (old.invalid.is_some() || new.invalid.is_none())
        && new.repeated_keys.len() <= old.repeated_keys.len()
}

/// Whether tidying, if that is among the `edits`, has done its job. Otherwise it would never settle.
fn is_done(edits: &[&Edit], after: &Reading) -> bool {
    let mut left = after.findings.diagnostics.iter().filter_map(|finding| finding.fix.as_ref());
    !(matches!(edits, [Edit::Tidy]) && left.any(|fix| matches!(fix.edit, Edit::Tidy)))
}

/// A file that was skipped may come to load, but only with the meaning that it had.
fn is_unchanged(before: &Reading, after: &Reading) -> bool {
    before.item == after.item && before.actual().is_none_or(|actual| Some(actual) == after.actual())
}

/// All edits to one tool list, which is written as a whole.
#[derive(Default)]
struct ListEdits<'e> {
    replaced: HashMap<usize, Option<&'e String>>,
    added: Vec<&'e String>,
}

fn splices(reading: &Reading, edits: &[&Edit]) -> Vec<Splice> {
    let (host, document) = (reading.host, &reading.document);
    let mut lists: HashMap<&str, ListEdits> = HashMap::default();
    let mut splices = Vec::new();
    for edit in edits {
        match edit {
            Edit::Tidy => splices.extend(reading.tidy()),
            Edit::Set { path, value } => splices.push(document.set(path, value)),
            Edit::Remove { path } => splices.push(document.remove(path)),
            Edit::Lift { path, key } if document.fields.contains_key(key) => {
                // The current key is there, but with a value that the host ignores.
                splices.extend(lookup(&document.fields, path).map(|field| document.set(key, &field.node.to_value())));
            }
            Edit::Lift { path, key } if !path.contains('.') => splices.extend(document.rename(path, key)),
            Edit::Supersede { old, key, value } => splices.extend(document.supersede(old, key, value)),
            Edit::Lift { path, key } => splices.extend(document.lift(path, key)),
            Edit::Rename { key, new_key } => splices.extend(document.rename(key, new_key)),
            Edit::Item { key, index, name } => lists.entry(key).or_default().replaced.extend([(*index, name.as_ref())]),
            Edit::Add { key, name } => lists.entry(key).or_default().added.push(name),
            Edit::Replace { span, text } => splices.push(document.splice(span.clone(), text)),
            Edit::Prompt => {
                let text = translate_prompt(host, host, document, false, &mut Vec::new()).into_owned();
                splices.push(Splice { range: document.fences.body.clone(), text });
            }
        }
    }
    splices.extend(lists.into_iter().filter_map(|(key, edits)| revise_list(reading, key, edits)));
    splices
}

/// No edit puts in a name that the list has already.
fn revise_list(reading: &Reading, key: &str, edits: ListEdits) -> Option<Splice> {
    let items = entries_of(reading.host, &reading.document.fields.get(key)?.node);
    let mut listed: HashSet<String> = items.iter().map(|item| item.name.to_owned()).collect();
    let mut if_new = |name: &String| listed.insert(name.clone()).then(|| name.clone());
    let mut replaced = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        let name = match edits.replaced.get(&index) {
            Some(name) => name.and_then(&mut if_new),
            None => Some(item.name.to_owned()),
        };
        replaced.push((item, Vec::from_iter(name)));
    }
    let added = edits.added.into_iter().filter_map(if_new).collect();
    Some(reading.document.revise_list(key, &Revision { replaced, added }))
}
