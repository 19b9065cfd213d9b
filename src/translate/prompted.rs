//! Fields that the target lacks, and for which an addition to the prompt stands in: preloaded skills and memory.

use std::borrow::Cow;

use crate::host::Host;
use crate::host::schema::FieldRow;
use crate::item::{Grants, Item, mode};
use crate::role::Role;

/// The fields of `item` that only the prompt can stand in for in `to`.
pub(crate) fn prompted_fields<'h>(from: Host<'h>, to: Host, item: &Item) -> Vec<(&'h Role, &'h FieldRow)> {
    let rows = from.schema.fields.iter().filter(|row| row.preloads || !row.memory_files.is_empty());
    let is_lacking = |role: &Role| item.has(role) && to.field(role).is_none() && !from.shares_folder_with(to);
    rows.filter_map(|row| Some((row.role.as_ref().filter(|role| is_lacking(role))?, row))).collect()
}

/// `item` without those fields, and with the tools that they brought. It is still in the words of `from`.
pub(super) fn without_prompted_fields<'i>(from: Host, to: Host, item: &'i Item) -> Cow<'i, Item> {
    let mut result = Cow::Borrowed(item);
    for (role, _) in prompted_fields(from, to, item) {
        result.to_mut().set(role.clone(), None);
    }
    let Cow::Owned(result) = &mut result else { return result };
    let brought: Vec<_> = Grants::of(from, item).beyond(&Grants::of(from, result)).cloned().collect();
    // The source approved these tools for one folder only, so elsewhere they have to ask.
    if !brought.is_empty() && !result.has(&Role::Mode) && to.field(&Role::Mode).is_some() {
        result.set(Role::Mode, mode::counterpart(from, mode::USUAL).map(|(name, _)| name.into()));
    }
    result.tools.allowed.iter_mut().for_each(|allowed| allowed.extend(brought.iter().cloned()));
    Cow::Owned(std::mem::take(result))
}
