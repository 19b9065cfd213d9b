//! The permission mode.

use serde_json::Value;

use super::field::FieldReader;
use crate::diagnostic::listed;
use crate::document::Node;
use crate::item::mode;
use crate::typo::likely_meant;

pub(super) fn read(reader: &mut FieldReader, node: &Node) -> Option<Value> {
    let (host, row) = (reader.host, reader.row);
    let own = host
        .table
        .modes
        .iter()
        .map(|mode| &mode.name)
        .filter(|name| row.values.is_empty() || row.values.contains(name));
    let spellings: Vec<(&str, &str)> = own
        .map(|name| (name, name))
        .chain(&row.aliases)
        .map(|(spelling, name)| (spelling.as_str(), name.as_str()))
        .collect();
    let stated = node.as_str();
    if stated == Some("") || row.neutral.contains(&node.to_value()) {
        return None;
    }
    if let Some(&(_, name)) = spellings.iter().find(|(spelling, _)| Some(*spelling) == stated) {
        return Some(name.into());
    }
    let options = || spellings.iter().map(|&(spelling, _)| spelling);
    let borrowed = |stated| {
        let name = host.familiar_others().find_map(|other| mode::counterpart(host, mode::meaning(other, stated)?))?.0;
        spellings.iter().find(|&&(_, own)| own == name).map(|&(spelling, _)| spelling)
    };
    let meant = stated.and_then(|stated| likely_meant(stated, options()).or_else(|| borrowed(stated)));
    let evident = reader.reject(node, &listed(options(), "or"), meant.map(Value::from))?;
    let mode = spellings.iter().find(|(spelling, _)| evident == *spelling)?.1.into();
    // A guess may restrict an agent, but not free it.
    mode::stricter(host, Some(&mode), None).cloned()
}
