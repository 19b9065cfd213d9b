//! What a file leaves to its host, such as its name and its description.

use std::borrow::Cow;

use crate::diagnostic::{Code, Diagnostic, ticked};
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
    let goes_by_path = host.schema.names.from_path && origin.host == host.id() && origin.place.level.is_some();
    if (goes_by_path || !item.has(&Role::Name)) && to.field(&Role::Name).is_some() {
        item.to_mut().set(Role::Name, Some(by_path().into()));
    }
    let is_required = |host: Host| host.field(&Role::Description).is_some_and(FieldRow::is_required);
    let runs_without = item.text(&Role::Description).map_or(!is_required(host), |text| text.trim().is_empty());
    if runs_without && (is_required(to) || description.is_some()) {
        let from_prompt = || first_line(file.document.body()).filter(|_| host.schema.prompt.describes);
        let text = description.or_else(from_prompt).or(item.name()).map_or_else(by_path, str::to_owned);
        item.to_mut().set(Role::Description, Some(text.into()));
    }
    item
}

/// The `item` of an original, with the flags that its `host` acts on whatever the file says.
pub(super) fn with_implied_flags<'i>(host: Host, mut item: Cow<'i, Item>) -> Cow<'i, Item> {
    for role in host.schema.fields.iter().filter(|row| row.always_holds).filter_map(|row| row.role.clone()) {
        item.to_mut().set(role, Some(true.into()));
    }
    item
}

fn first_line(prompt: &str) -> Option<&str> {
    prompt.lines().map(|line| line.trim_start_matches(['#', ' ', '\u{feff}']).trim()).find(|line| !line.is_empty())
}

/// A warning if one host goes by the file's path, and the other by a name that differs from it.
pub(super) fn second_name(file: &Reading, to: Host, origin: &Origin) -> Option<Diagnostic> {
    let by_path = [file.host, to].into_iter().find(|host| host.schema.names.from_path)?;
    let folder = by_path.name_at(origin.place.path()?).filter(|_| !file.host.schema.is_packaged)?;
    let stated = file.item.name().filter(|&stated| stated != folder)?;
    let message = format!(
        "the {} {} is {} in {to}, since {by_path} goes by its folder",
        to.schema.kind,
        ticked(stated),
        ticked(folder)
    );
    Some(Diagnostic::new(Code::NameChanged, message).for_role(&Role::Name).about(stated))
}
