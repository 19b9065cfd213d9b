//! Which host a file is for, when nothing outside the file says so.

use crate::diagnostic::{Code, Diagnostic, listed};
use crate::host::{Host, Hosts};
use crate::item::{Grants, Selectors};
use crate::read::Reading;
use crate::role::Role;
use crate::translate::{Choices, translate};

/// A file's host, and a note if that is a guess.
type Guess<'h> = (Host<'h>, Option<Diagnostic>);

/// The host that the file's words point to.
///
/// The familiar hosts are asked first. Another is taken only for a file that they can make nothing
/// of, so adding a table does not change how their files are read.
pub(crate) fn guess<'h>(hosts: &'h Hosts, text: &str) -> Result<Guess<'h>, Diagnostic> {
    let (familiar, added): (Vec<_>, Vec<_>) =
        hosts.iter().filter(|host| !host.table.files.only_where_used).partition(|host| host.is_familiar());
    let first = guess_among(&familiar, text);
    let first_reading = first.as_ref().ok().and_then(|(host, _)| Reading::new(*host, text).ok());
    let fits_better = |host: &Host| {
        let Ok(reading) = Reading::new(*host, text) else { return false };
        let has_own_key = reading.document.fields.keys().any(|key| is_own_key(*host, key, &familiar));
        reading.findings.skip.is_none()
            && match &first_reading {
                Some(other) => {
                    let obeys_as_much =
                        reading.document.fields.keys().all(|key| host.obeys(key) || !other.host.obeys(key));
                    let has_the_tools = knows_no_tool(other) && reading.findings.foreign_words == 0;
                    other.is_other_kind() || (has_the_tools && obeys_as_much)
                }
                None => has_own_key,
            }
    };
    let fitting: Vec<_> = added.into_iter().filter(fits_better).collect();
    if fitting.is_empty() {
        return first_reading.iter().find_map(|reading| foreign_restriction(hosts, reading)).map_or(first, Err);
    }
    guess_among(&fitting, text).map(|(host, _)| (host, Some(guessed(host, "its keys and its tool and model names"))))
}

/// The error for a file with another host's rules, which a guess would take away from it.
fn foreign_restriction(hosts: &Hosts, reading: &Reading) -> Option<Diagnostic> {
    let has_rules_of = |host: &Host| {
        host.rules_field()
            .is_some_and(|row| reading.document.fields.contains_key(&row.key) && !reading.host.obeys(&row.key))
    };
    let other = hosts.iter().find(has_rules_of)?;
    let message = format!("this file has rules as {other} writes them; say whose it is with --from or --host");
    Some(Diagnostic::new(Code::UnknownHost, message))
}

fn knows_no_tool(reading: &Reading) -> bool {
    reading.findings.foreign_words > 0 && reading.item.tools.allowed.as_ref().is_some_and(Selectors::is_empty)
}

fn is_own_key(host: Host, key: &str, hosts: &[Host]) -> bool {
    host.obeys(key) && hosts.iter().all(|other| *other == host || !other.obeys(key))
}

fn guessed(host: Host, evidence: &str) -> Diagnostic {
    Diagnostic::new(Code::GuessedHost, format!("read as a file for {host}, going by {evidence}"))
}

fn guess_among<'h>(hosts: &[Host<'h>], text: &str) -> Result<Guess<'h>, Diagnostic> {
    let read = |&host: &Host<'h>| Ok((host, Reading::new(host, text)?));
    let mut fitting = hosts.iter().map(read).collect::<Result<Vec<_>, Diagnostic>>()?;
    // A key that only one host obeys decides, unless all the file's tools speak against that host.
    let has_own_key = |(host, reading): &(Host, Reading)| {
        reading.document.fields.keys().any(|key| is_own_key(*host, key, hosts)) && !knows_no_tool(reading)
    };
    if narrow(&mut fitting, has_own_key)
        && let [(host, _)] = fitting[..]
    {
        return Ok((host, None));
    }
    let fewest = fitting.iter().map(|(_, reading)| reading.findings.foreign_words).min();
    narrow(&mut fitting, |(_, reading)| Some(reading.findings.foreign_words) == fewest);
    // A host that only borrows another's folder has to be named, or be the only one that fits.
    narrow(&mut fitting, |(host, _)| !host.table.files.guest);
    match &fitting[..] {
        [(host, _)] => Ok((*host, Some(guessed(*host, "its tool and model names")))),
        [(host, first), others @ ..] if others.iter().all(|(_, other)| agree(first, other)) => Ok((*host, None)),
        _ => {
            let titles = listed(fitting.iter().map(|(host, _)| host), "and");
            let message = format!("{titles} would read this file differently; say whose it is with --from or --host");
            Err(Diagnostic::new(Code::UnknownHost, message))
        }
    }
}

/// Keeps the candidates that fit, if any does. Says whether one did.
fn narrow<T>(candidates: &mut Vec<T>, fits: impl Fn(&T) -> bool) -> bool {
    let any_fits = candidates.iter().any(&fits);
    candidates.retain(|candidate| !any_fits || fits(candidate));
    any_fits
}

/// Whether both hosts would run the same agent.
fn agree(one: &Reading, other: &Reading) -> bool {
    let choices = Choices { plain_hooks: true, allow_widening: true, ..Choices::default() };
    let (translated, _) = translate(one.host, other.host, &one.item, &choices);
    let (grants, others) = (Grants::of(other.host, &translated), Grants::of(other.host, &other.item));
    grants.is_within(&others)
        && others.is_within(&grants)
        && translated.differing_roles(&other.item).iter().all(|role| *role == Role::Name || role.is_tool_list())
        && (other.findings.start_failure.is_some() || one.findings.start_failure.is_none())
}
