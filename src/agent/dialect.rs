//! Which host a file is for, when nothing outside the file says so.

use super::{Carrier, Grants, ModelMap, Reading};
use crate::diagnostic::{Code, Diagnostic, listed};
use crate::host::{Host, Hosts, Role};

/// The host that the file's words point to, and a note if that is a guess.
pub(crate) fn guess<'h>(hosts: &'h Hosts, text: &str) -> Result<(Host<'h>, Option<Diagnostic>), Diagnostic> {
    let document = hosts.parse(text)?;
    let mut candidates: Vec<_> = hosts.iter().collect();
    let has_own_key =
        |host: &Host| document.fields.keys().any(|key| host.obeys(key) && host.others().all(|other| !other.obeys(key)));
    let owners: Vec<_> = hosts.iter().filter(has_own_key).collect();
    match owners[..] {
        [host] => return Ok((host, None)),
        [] => {}
        _ => candidates = owners,
    }
    let readings = candidates.iter().map(|&host| Reading::new(host, text)).collect::<Result<Vec<_>, _>>()?;
    let fewest = readings.iter().map(strange_words).min();
    // A host that only borrows another's folder has to be named, or be the only one that fits.
    let mut fitting: Vec<_> = readings.iter().filter(|reading| Some(strange_words(reading)) == fewest).collect();
    if fitting.iter().any(|reading| !reading.host.table.files.guest) {
        fitting.retain(|reading| !reading.host.table.files.guest);
    }
    let host = |reading: &Reading| candidates.iter().copied().find(|&host| host == reading.host);
    match (&fitting[..], fitting.first().and_then(|first| host(first))) {
        ([_], Some(host)) => Ok((
            host,
            Some(Diagnostic::new(
                Code::GuessedHost,
                format!("read as a file for {host}, going by its tool and model names"),
            )),
        )),
        ([first, others @ ..], Some(host)) if others.iter().all(|other| agree(first, other)) => Ok((host, None)),
        _ => {
            let titles = listed(fitting.iter().map(|reading| reading.host), "and");
            Err(Diagnostic::new(
                Code::UnknownHost,
                format!("{titles} would read this file differently; say whose it is with --from or --host"),
            ))
        }
    }
}

fn strange_words(reading: &Reading) -> usize {
    let is_strange = |finding: &&Diagnostic| {
        let names_tool = finding.code == Code::VoidRestriction && finding.subject != finding.field;
        names_tool || matches!(finding.code, Code::IgnoredTool | Code::UnservedModel)
    };
    reading.findings.iter().filter(is_strange).count()
}

/// Whether both hosts would run the same agent.
fn agree(one: &Reading, other: &Reading) -> bool {
    let carried = Carrier::new(one.host, other.host, &ModelMap::new()).carry(&one.agent);
    let (grants, others) = (Grants::of(other.host, &carried), Grants::of(other.host, &other.agent));
    let mut roles = carried
        .values
        .keys()
        .chain(other.agent.values.keys())
        .filter(|role| !matches!(role, Role::Name | Role::Tools | Role::DeniedTools));
    let fails = |reading: &Reading| reading.findings.iter().any(|finding| finding.code == Code::DispatchFails);
    grants.is_within(&others)
        && others.is_within(&grants)
        && roles.all(|role| carried.get(role) == other.agent.get(role))
        && (fails(other) || !fails(one))
}
