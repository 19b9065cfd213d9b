//! A source's frontmatter, rewritten entry by entry to state an item in the target's words.

use std::borrow::Cow;

use serde_json::{Map, Value};

use crate::collections::IndexSet;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::{apply, insert_at};
use crate::document::list::{self, Revision};
use crate::document::{Chunk, ChunkKind, Field, emit, top_key, with_line_ends};
use crate::host::schema::{ListStyle, Type, UnknownKeys};
use crate::host::{FileKind, Host};
use crate::item::prompt::description_as_read;
use crate::item::{Item, Selector};
use crate::read::{Reading, entries_of};
use crate::record::{self, kept};
use crate::role::Role;
use crate::translate::tools::{counterparts, denials};

pub(super) struct Frontmatter<'a> {
    /// What each of the source's chunks becomes.
    pub pieces: Vec<Cow<'a, str>>,
    /// The entries that have no place in the source, above and below the others.
    prepended: String,
    appended: String,
    pub losses: Vec<Diagnostic>,
    line_end: &'static str,
}

impl<'a> Frontmatter<'a> {
    /// `unplaced` holds further fields to write, which are no part of the item.
    pub fn new(source: &Reading<'a>, to: Host<'a>, item: &Item, mut unplaced: Map<String, Value>) -> Self {
        let document = &source.document;
        for (key, value) in item.fields(to) {
            // Of several values that cancel a default, the one that the user chose stays.
            let is_neutral = |value: &Value| to.rows_under(key).any(|row| row.neutral.contains(value));
            if !(is_neutral(&value) && unplaced.get(key).is_some_and(is_neutral)) {
                insert_at(&mut unplaced, key, value);
            }
        }
        let mut writer = Writer { source, to, unplaced, losses: Vec::new(), record: record::start(document) };
        let pieces = document.chunks.iter().map(|chunk| writer.piece(chunk)).collect();
        let own: Vec<_> =
            document.unstated().filter(|(key, field)| !source.host.obeys(key) && writer.may_stay(key, field)).collect();
        let prepended = writer.opening_entries();
        let mut appended: String = writer.unplaced.iter().map(|(key, value)| entry(to, key, value)).collect();
        appended.extend(own.into_iter().map(|(key, field)| emit::entry(key, &field.node.to_value())));
        Self { pieces, prepended, appended, losses: writer.losses, line_end: document.line_end() }
    }

    pub fn is_empty(&self) -> bool {
        self.prepended.is_empty() && self.appended.is_empty() && self.pieces.iter().all(|piece| piece.is_empty())
    }

    /// The whole file.
    pub fn with_prompt(&self, prompt: &str) -> String {
        let fence = ["---", self.line_end].concat();
        let [prepended, appended] = [&self.prepended, &self.appended].map(|text| with_line_ends(text, self.line_end));
        let mut parts = vec![fence.as_str(), &prepended];
        parts.extend(self.pieces.iter().map(|piece| &**piece).chain([&appended, fence.as_str(), prompt]));
        parts.concat()
    }
}

/// The role of a key whose value is a list of names.
pub(super) fn list_role<'h>(host: Host<'h>, key: &str) -> Option<&'h Role> {
    let row = host.rows_under(key).find(|row| row.key == key)?;
    row.role.as_ref().filter(|role| row.r#type == Type::List || (role.is_tool_list() && !row.holds_rules()))
}

/// A new entry, with a list in the style that the host's users write.
pub(super) fn entry(host: Host, key: &str, value: &Value) -> String {
    let names: Vec<_> = list::names(value).collect();
    let is_joinable = !names.is_empty() && names.iter().all(|name| !name.contains([',', ' ']));
    if is_joinable && host.schema.syntax.lists == ListStyle::Comma && list_role(host, key).is_some() {
        return emit::entry(key, &names.join(", ").into());
    }
    emit::entry(key, value)
}

struct Writer<'a, 's> {
    source: &'s Reading<'a>,
    to: Host<'a>,
    /// The target's entries that have yet to find their place.
    unplaced: Map<String, Value>,
    losses: Vec<Diagnostic>,
    /// Where a record starts that was of no use.
    record: Option<usize>,
}

impl<'a> Writer<'a, '_> {
    fn piece(&mut self, chunk: &Chunk) -> Cow<'a, str> {
        let (document, source) = (&self.source.document, self.source.document.source(chunk));
        let piece = match document.field_of(chunk) {
            Some((key, field)) if self.source.host.obeys(key) && !self.is_kept_though_lost(key) => {
                self.obeyed(chunk, key, field)
            }
            Some((key, field)) if !self.may_stay(key, field) => "".into(),
            Some((key, _)) if document.is_portable(key) => source.into(),
            Some((key, field)) => document.rewrite(key, Some(&field.node.to_value())).text.into(),
            None => {
                let is_record = self.record.is_some_and(|start| start <= chunk.span.start) && record::owns(source);
                let stays = chunk.kind == ChunkKind::Trivia
                    && !source.contains("---")
                    && !is_record
                    && kept::parse(self.to, source).is_none();
                if stays { source } else { "" }.into()
            }
        };
        if piece.is_empty() || piece.ends_with('\n') {
            piece
        } else {
            (piece.into_owned() + document.line_end()).into()
        }
    }

    /// An agent opens with its name and description, where its source left those to its host.
    fn opening_entries(&mut self) -> String {
        let (from, to) = (self.source.host, self.to);
        let is_left_out =
            |role: &Role| from.schema.kind == FileKind::Agent && from.field(role).is_some_and(|row| row.optional);
        let rows = [Role::Name, Role::Description].into_iter().filter(is_left_out).filter_map(|role| to.field(&role));
        rows.filter_map(|row| self.unplaced.shift_remove_entry(&row.key))
            .map(|(key, value)| entry(to, &key, &value))
            .collect()
    }

    /// Whether a key that the source obeys has no counterpart, and stays in the file without effect.
    fn is_kept_though_lost(&self, key: &str) -> bool {
        let to = self.to;
        to.schema.syntax.keeps_lost_fields
            && !to.obeys(key)
            && self.source.host.roles_of(key).all(|role| to.field(role).is_none())
    }

    /// Whether a key that the source ignores is as harmless in the target.
    fn may_stay(&mut self, key: &str, field: &Field) -> bool {
        let (from, to) = (self.source.host, self.to);
        let loss = if to.obeys(key) && from.ignores_in_package(key) {
            // The reading has said so already.
            return false;
        } else if to.obeys(key) {
            Diagnostic::new(
                Code::FieldDisarmed,
                format!("took out {}, which {from} ignores and {to} would obey", ticked(key)),
            )
        } else if from.schema.syntax.unknown_keys == UnknownKeys::Sent || from.is_inert(key) {
            // The reading has said what becomes of it there.
            return false;
        } else if to.schema.syntax.unknown_keys != UnknownKeys::Ignore {
            Diagnostic::new(Code::FieldDropped, format!("{to} takes only its own fields, and {} is none", ticked(key)))
        } else {
            self.unplaced.shift_remove(key);
            return true;
        };
        self.losses.push(loss.at(field.key_span.clone()).in_field(key).about(key));
        false
    }

    /// The entries for the roles that get their values from `key`.
    fn obeyed(&mut self, chunk: &Chunk, key: &str, field: &Field) -> Cow<'a, str> {
        let (source, to) = (self.source, self.to);
        let roles = source
            .host
            .roles_of(key)
            .filter(|role| source.sources.get(role).is_some_and(|row| top_key(&row.key) == key));
        let mut entries: Vec<_> =
            roles.filter_map(|role| self.unplaced.shift_remove_entry(top_key(&to.field(role)?.key))).collect();
        // A deny list gives its place to the allow list that it turns into.
        if entries.is_empty()
            && list_role(source.host, key) == Some(&Role::DeniedTools)
            && source.item.tools.allowed.is_none()
        {
            entries.extend(to.field(&Role::Tools).and_then(|row| self.unplaced.shift_remove_entry(&row.key)));
        }
        let in_place = match &entries[..] {
            [] => Some("".into()),
            [(new_key, value)] => self.in_place(chunk, key, field, new_key, value),
            _ => None,
        };
        in_place.unwrap_or_else(|| {
            // A host's repair takes what looks like a comment into the description.
            let swallowed = |comment: &str| {
                entries.iter().any(|(_, value)| value.as_str().is_some_and(|text| text.ends_with(comment.trim_end())))
            };
            let comments =
                Some(source.document.comments_in(chunk)).filter(|comments| !swallowed(comments)).unwrap_or_default();
            let text = entries.iter().fold(comments, |text, (key, value)| text + &entry(to, key, value));
            source.document.splice(0..0, &text).text.into()
        })
    }

    /// The entry with its layout and comments, if it can keep them.
    fn in_place(&self, chunk: &Chunk, key: &str, field: &Field, new_key: &str, value: &Value) -> Option<Cow<'a, str>> {
        let (document, to) = (&self.source.document, self.to);
        let is_copyable = key == new_key && document.is_portable(key);
        let text = if let Some(role) = list_role(to, new_key) {
            let is_same = entries_of(to, &field.node).iter().map(|item| item.name).eq(list::names(value));
            if is_copyable
                && is_same
                && to.schema.syntax.lists == ListStyle::Comma
                && (field.node.as_str().is_some() || field.node.items().is_some())
            {
                return Some(document.source(chunk).into());
            }
            document.revise_block(key, &self.revision(role, field, value).filter(|_| key == new_key)?, Some("  "))?.text
        } else {
            let is_description = to.roles_of(new_key).any(|role| *role == Role::Description);
            let read = field
                .node
                .as_str()
                .filter(|_| is_description)
                .map_or_else(|| field.node.to_value(), |text| description_as_read(to, text).into());
            let is_misread = value.as_str().is_some_and(|text| to.schema.syntax.misreads_unquoted(text));
            if is_copyable && read == *value && !is_misread {
                return Some(document.source(chunk).into());
            }
            if !document.is_inline(key, field)
                || value.is_array()
                || value.is_object()
                || (is_description && document.invalid.is_some())
            {
                return None;
            }
            let renamed = document.rename(key, new_key).filter(|_| key != new_key);
            apply(document.text, chunk.span.clone(), renamed.into_iter().chain([document.set(key, value)]).collect())
        };
        (!text.contains("---")).then(|| text.into())
    }

    /// Which of the new names stands for which of the old, so that each keeps its comment.
    fn revision<'f>(&self, role: &Role, field: &'f Field, value: &Value) -> Option<Revision<'f>> {
        let (from, to) = (self.source.host, self.to);
        field.node.items()?;
        let mut unused: IndexSet<&str> = list::names(value).collect();
        let mut next = 0;
        let mut replaced = Vec::new();
        for item in entries_of(from, &field.node) {
            let in_target = match (role, Selector::parse(from, role, item.name)) {
                (Role::Tools, Some(selector)) => counterparts(from, to, &selector),
                (Role::DeniedTools, Some(selector)) => denials(from, to, &selector),
                _ => Vec::new(),
            };
            let mut names: Vec<_> = in_target.iter().map(|selector| selector.spelled(to)).collect();
            names.extend((!role.is_tool_list()).then(|| item.name.to_owned()));
            let run = unused[next..]
                .iter()
                .take_while(|&name| names.iter().any(|new| new == name))
                .map(|&name| name.to_owned())
                .collect::<Vec<_>>();
            next += run.len();
            replaced.push((item, run));
        }
        Some(Revision { replaced, added: unused.drain(next..).map(str::to_owned).collect() })
    }
}
