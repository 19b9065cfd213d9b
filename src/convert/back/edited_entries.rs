//! Telling what was typed into a converted file from what was copied from its origin.

use serde_json::Map;

use crate::collections::{HashMap, HashSet};
use crate::convert::defaults::completed;
use crate::convert::writer::Frontmatter;
use crate::document::{Field, Fields};
use crate::host::Host;
use crate::host::schema::UnknownKeys;
use crate::item::Item;
use crate::read::Reading;
use crate::record::{Flag, Overrides, Record};
use crate::role::Role;
use crate::translate::translate_plainly;

/// The entries that replaying the record gets wrong, in the origin's words: those that were typed
/// since and mean something else there, and those whose notes no longer hold.
///
/// `replayed` is the text that the record gives, and `shown` the file's item in the words of `home`.
pub(super) fn edited_entries<'a>(
    record: &Record,
    file: &'a Reading<'a>,
    replayed: &str,
    home: Host<'a>,
    shown: &Item,
) -> Overrides<'a> {
    let replay = ReplayedOrigin::new(record, file, replayed, home, shown);
    let (document, pieces) = (&file.document, Frontmatter::new(file, home, shown, Map::new()).pieces);
    let entries =
        document.chunks.iter().zip(pieces).filter_map(|(chunk, piece)| Some((document.field_of(chunk)?, piece)));
    entries.filter(|((key, field), _)| !replay.gets_right(key, field)).map(|((key, _), piece)| (key, piece)).collect()
}

/// The origin as the record alone gives it, beside the file.
struct ReplayedOrigin<'r> {
    file: &'r Reading<'r>,
    home: Host<'r>,
    fields: Fields,
    item: Item,
    shown: &'r Item,
    /// What the replayed origin would give in the file's host.
    forward: Item,
    /// See [`Record::written`].
    written: HashMap<&'r str, Option<&'r str>>,
    /// The keys that are there twice, because one was typed beside one that the record holds.
    doubled: HashSet<String>,
    name_can_stay: bool,
    /// Whether a key that neither host knows is as idle in the origin as in the file.
    copies_unknown_keys: bool,
}

impl<'r> ReplayedOrigin<'r> {
    fn new(record: &'r Record, file: &'r Reading<'r>, replayed: &str, home: Host<'r>, shown: &'r Item) -> Self {
        let reading = Reading::new(home, replayed).ok();
        let doubled = reading.iter().filter(|_| !record.has(Flag::RepeatedKeys)).flat_map(doubled_keys).collect();
        let item =
            reading.as_ref().map(|it| completed(it, file.host, &record.origin, None).into_owned()).unwrap_or_default();
        let is_sent = [home, file.host].iter().any(|host| host.schema.syntax.unknown_keys == UnknownKeys::Sent);
        let would_skip = home.schema.syntax.unknown_keys == UnknownKeys::Skip && !record.has(Flag::Faulty);
        Self {
            file,
            home,
            copies_unknown_keys: !is_sent && !would_skip,
            fields: reading.map(|reading| reading.document.fields).unwrap_or_default(),
            forward: translate_plainly(home, file.host, &item),
            written: record.written().collect(),
            doubled,
            // A name that the origin cannot run was typed since, unless the original never ran.
            name_can_stay: item.name() == shown.name() || record.has(Flag::Faulty),
            item,
            shown,
        }
    }

    fn gets_right(&self, key: &str, field: &Field) -> bool {
        match self.written.get(key) {
            Some(Some(choice)) => self.file.host.roles_of(key).any(|role| self.file.item.text(role) == Some(choice)),
            Some(None) => self.note_holds(key, field),
            None => self.can_be_copied(key),
        }
    }

    fn note_holds(&self, key: &str, field: &Field) -> bool {
        let current = self.file.host;
        // A text that loses its quotes must not turn into further keys.
        if current.roles_of(key).any(|role| *role == Role::Description) {
            return self.comes_back(&Role::Description);
        }
        let is_same = |restored: &Field| restored.node.to_value() == field.node.to_value();
        current.obeys(key) || self.home.obeys(key) || self.fields.get(key).is_none_or(is_same)
    }

    fn can_be_copied(&self, key: &str) -> bool {
        let current = self.file.host;
        current.obeys(key) == self.home.obeys(key)
            && (current.obeys(key) || self.copies_unknown_keys)
            && current.roles_of(key).all(|role| self.comes_back(role) && (*role != Role::Name || self.name_can_stay))
            && self.file.document.is_portable(key)
            && !self.doubled.contains(key)
    }

    fn comes_back(&self, role: &Role) -> bool {
        // Hooks can be the same in the origin and yet be spelled otherwise than the tables would have it.
        let is_same_at_home = *role == Role::Hooks && self.item.agrees_on(role, self.shown);
        (is_same_at_home || self.forward.agrees_on(role, &self.file.item))
            && self.item.has(role) == self.file.item.has(role)
    }
}

fn doubled_keys(reading: &Reading) -> Vec<String> {
    let document = &reading.document;
    let overridden =
        document.chunks.iter().filter(|chunk| !document.repeated_keys.is_empty() && document.field_of(chunk).is_none());
    overridden.filter_map(|chunk| Some(chunk.key()?.to_owned())).collect()
}
