//! Making an entry with nested lines valid YAML, by quoting only what is at fault.

use super::{emit, key_of, lines, parse_as_hosts_do, yaml};

/// A block with more faults than this is no list or map that went slightly wrong.
const MOST_FAULTS: usize = 50;

/// Whether the entry's value is a list or a map on the lines below its key.
pub(super) fn is_nested(entry: &str) -> bool {
    let mut content = entry.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let opens_block = |line: &str| line.split(" #").next().is_some_and(|line| line.trim_end().ends_with(':'));
    content.next().is_some_and(opens_block)
        && content.next().is_some_and(|line| line.starts_with("- ") || line.contains(':'))
}

/// The entry with quotes around each value that keeps it from being read, if that is enough.
pub(super) fn with_quotes(entry: &str) -> Option<String> {
    let mut text = entry.to_owned();
    for _ in 0..MOST_FAULTS {
        let Err(error) = parse_as_hosts_do(&text, 0, true) else { return Some(text) };
        let yaml::Error::Invalid { at, .. } = error else { return None };
        let (start, line) = lines(&text, 0..text.len()).take_while(|&(start, _)| start <= at).last()?;
        let (lead, value) = split_off_value(line.trim_end())?;
        let range = start + lead..start + lead + value.len();
        text.replace_range(range, &emit::quoted(value));
    }
    None
}

/// The length of a line's indentation, hyphen and key, and the unquoted value that follows them.
fn split_off_value(line: &str) -> Option<(usize, &str)> {
    let content = line.trim_start();
    let item = content.strip_prefix("- ").map(str::trim_start);
    let rest = item.unwrap_or(content);
    let value = if key_of(rest).is_some() { rest.split_once(": ")?.1.trim_start() } else { item? };
    (!value.starts_with(['"', '\''])).then_some((line.len() - value.len(), value))
}
