//! The name and the description of a file that states none.

use std::borrow::Cow;

use crate::host::Host;
use crate::host::schema::FieldRow;
use crate::item::Item;
use crate::read::Reading;
use crate::record::Origin;
use crate::role::Role;

/// The item of `file`, with what `to` needs and the file leaves to its host.
///
/// `description` is what that host supplies from elsewhere.
pub(super) fn completed<'r>(file: &'r Reading, to: Host, origin: &Origin, description: Option<&str>) -> Cow<'r, Item> {
    let (host, mut item) = (file.host, Cow::Borrowed(&file.item));
    let by_path =
        || origin.place.path().and_then(|path| host.name_at(path)).unwrap_or_else(|| host.schema.kind.to_string());
    if !item.has(&Role::Name) && to.field(&Role::Name).is_some() {
        item.to_mut().set(Role::Name, Some(by_path().into()));
    }
    let is_required = |host: Host| host.field(&Role::Description).is_some_and(FieldRow::is_required);
    if !item.has(&Role::Description) && !is_required(host) && (is_required(to) || description.is_some()) {
        let from_prompt = || first_line(file.document.body()).filter(|_| host.schema.prompt.describes);
        let text = description.or_else(from_prompt).or(item.name()).map_or_else(by_path, str::to_owned);
        item.to_mut().set(Role::Description, Some(text.into()));
    }
    item
}

fn first_line(prompt: &str) -> Option<&str> {
    prompt.lines().map(|line| line.trim_start_matches(['#', ' ', '\u{feff}']).trim()).find(|line| !line.is_empty())
}
