//! The steps of the way back, in order.

use super::bare_hooks::{has_bare_hooks, modernise_matchers};
use super::edited_entries::edited_entries;
use super::kept_edits;
use super::merge::{keep_only_named_servers, merge};
use super::restate::restate;
use super::round_trip::{restore_server_names, round_trip};
use super::trust::{grants_more, lost_to_plan, lost_to_scope, lost_to_typos, overruled};
use crate::collections::HashSet;
use crate::convert::defaults::{completed, with_implied_flags};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::key_of;
use crate::host::Host;
use crate::host::schema::FieldRow;
use crate::item::{Item, Mcp, Selector, mode};
use crate::read::Reading;
use crate::record::{Flag, Overrides, Record, Recorded};
use crate::role::Role;
use crate::translate::{Choices, served_model, translate, translate_plainly, translate_prompt};

pub(in crate::convert) struct Returned {
    pub text: String,
    /// What the edits lose on the way. They have roles, and no spans.
    pub losses: Vec<Diagnostic>,
}

/// The origin of a file of the host `current`, in the words of its own host `home`. `present` is the text that the
/// origin has now, if that is known.
pub(in crate::convert) fn way_back(
    recorded: &Recorded,
    current: Host,
    (home, present): (Host, Option<&str>),
    choices: &Choices,
) -> Result<Returned, Diagnostic> {
    let file = Reading::new(current, &recorded.bare)?;
    let replayed = recorded.record.restore(&file.document, &Overrides::default());
    let way = WayBack::new(recorded, &file, &replayed, (home, present), choices);
    let (text, edited_roles) = way.with_edited_entries(replayed);
    let text = way.with_deleted_rules(text)?;
    let original = Reading::new(home, &text)?;
    let merge = way.merge_edits(&original);
    let mut losses = way.losses_of_edits(&merge, &edited_roles);
    losses.extend(lost_to_typos(&file, &original.item, &merge.merged));
    losses.extend(lost_to_plan(&file, home, &merge.merged).filter(|_| way.is_edited));
    if way.is_edited && !choices.allow_widening {
        losses.extend(lost_to_scope(home, &way.shown, &merge.merged));
    }
    let text = way.write(&original, &merge, &mut losses)?;
    Ok(Returned { text, losses })
}

struct WayBack<'w> {
    recorded: &'w Recorded,
    file: &'w Reading<'w>,
    home: Host<'w>,
    is_edited: bool,
    /// The file alone in the origin's words, and what it loses by that.
    shown: Item,
    losses: Vec<Diagnostic>,
    /// A model that only the file's host serves is no reason to give up the origin's.
    keeps_model: bool,
    /// The origin's entry for its model, if that is known to be another than the file's. It may be empty.
    model_entry: Option<String>,
    /// What the file shows of the choices that it was converted with.
    converted_with: Choices,
}

struct Merge {
    merged: Item,
    /// The roles in which the file has nothing to tell the original.
    settled: Vec<Role>,
    /// What the way back would lose of an unedited file.
    expected_losses: Vec<Diagnostic>,
}

impl<'w> WayBack<'w> {
    fn new(
        recorded: &'w Recorded,
        file: &'w Reading<'w>,
        replayed: &str,
        (home, present): (Host<'w>, Option<&str>),
        choices: &Choices,
    ) -> Self {
        let model_entry = present.filter(|_| recorded.is_edited()).and_then(|it| other_model_entry(home, it, file));
        let record = &recorded.record;
        let original = Reading::new(home, replayed).map(|reading| reading.item).unwrap_or_default();
        let plain_hooks = has_bare_hooks(recorded, file, &original);
        let mut item = completed(file, home, &record.origin, None).into_owned();
        if plain_hooks {
            modernise_matchers(home, file.host, &original, &mut item);
        }
        let choices = &Choices { plain_hooks: plain_hooks || choices.plain_hooks, ..choices.towards(home, &original) };
        let (mut shown, losses) = translate(file.host, home, &item, choices);
        shown.tools = choices.renames.in_tools(&shown.tools, &original.tools);
        let is_unserved =
            |name| home.field(&Role::Model).is_some() && served_model(file.host, home, name, choices).is_none();
        let keeps_model = (is_as_written(record, file, &Role::Model).is_some() || model_entry.is_some())
            && file.item.text(&Role::Model).is_some_and(is_unserved);
        let handlers = file.item.hooks(file.host).into_iter().flat_map(|it| it.handlers);
        let withholds_scopes = handlers.into_iter().all(|handler| handler.rules_line().is_none());
        // A file without a model was converted for a host that lacked the provider.
        let providers = (!file.item.has(&Role::Model)).then(HashSet::default);
        let converted_with = Choices {
            plain_hooks,
            withholds_scopes,
            adds_to_prompt: record.appendix.is_some(),
            providers,
            ..Choices::default()
        };
        Self {
            recorded,
            file,
            home,
            is_edited: recorded.is_edited(),
            shown,
            losses,
            keeps_model,
            model_entry,
            converted_with,
        }
    }

    /// The `text` that the record gives, with the entries that were edited since, and the roles of those.
    fn with_edited_entries(&self, text: String) -> (String, HashSet<&'w Role>) {
        let (record, file) = (&self.recorded.record, self.file);
        if !self.is_edited {
            return (text, HashSet::default());
        }
        let mut entries = edited_entries(record, file, &text, self.home, &self.shown);
        entries.retain(|key, _| !(self.keeps_model && file.host.roles_of(key).any(|role| *role == Role::Model)));
        let edited_roles = entries.keys().flat_map(|key| file.host.roles_of(key)).collect();
        // An entry of which the record says nothing would be copied.
        if self.keeps_model && is_as_written(record, file, &Role::Model).is_none() {
            let key = file.sources.get(&Role::Model).map(|row| row.key.as_str());
            entries.extend(key.zip(self.model_entry.clone().map(Into::into)));
        }
        (record.restore(&file.document, &entries), edited_roles)
    }

    /// A map of rules says more than the tool list that stood for it, so deleting the list only edits the map.
    fn with_deleted_rules(&self, text: String) -> Result<String, Diagnostic> {
        let holds_rules = |key: &str| self.home.rows_under(key).any(FieldRow::holds_rules);
        let mut deleted = self.recorded.record.deleted_entries(&self.file.document);
        let Some(entry) = deleted.find(|entry| key_of(entry).is_some_and(holds_rules)) else { return Ok(text) };
        let document = self.home.parse(&text)?;
        let is_restated = document.fields.keys().any(|key| holds_rules(key));
        Ok(if is_restated { text } else { document.apply(vec![document.append(entry)]) })
    }

    /// The original with all that the file has otherwise than an unedited one would.
    fn merge_edits(&self, original: &Reading) -> Merge {
        let (record, home, current) = (&self.recorded.record, self.home, self.file.host);
        let source = with_implied_flags(home, completed(original, current, &record.origin, None));
        let (mut base, expected_losses) = round_trip(home, current, &source, &self.converted_with);
        let mut edited = self.shown.clone();
        for item in [&mut base, &mut edited] {
            restore_server_names(home, current, &original.item, item);
        }
        let mut settled = untouched_choices(record, self.file, &original.item);
        if !self.is_edited {
            // Other tables may have made this file, so it is overruled only where it would grant more.
            let roles = &base.roles() | &edited.roles();
            settled.extend(roles.into_iter().filter(|role| !grants_more(home, role, &base, &edited)).cloned());
        }
        // Without modes, `plan` shows only in the tools that are missing, so no edit of the file is about it.
        let keeps_plan = !mode::can_plan(current) && mode::is_plan(home, &original.item);
        let kept = [self.keeps_model.then_some(&Role::Model), keeps_plan.then_some(&Role::Mode)];
        for role in settled.iter().chain(kept.into_iter().flatten()) {
            base.copy_role(role, &edited);
        }
        let mut merged = merge(home, &original.item, &base, &edited);
        if self.has_given_up_all_servers(&original.item) {
            keep_only_named_servers(home, &mut merged, &edited);
        }
        Merge { merged, settled, expected_losses }
    }

    /// Whether the entry for all MCP tools was taken out. Few hosts have one, so the edit may not show in the origin's words.
    fn has_given_up_all_servers(&self, original: &Item) -> bool {
        let lists_all = |item: &Item| item.tools.allowed.as_ref().map(|list| list.contains(&Selector::Mcp(Mcp::All)));
        self.is_edited
            && lists_all(&self.file.item) == Some(false)
            && lists_all(&translate_plainly(self.home, self.file.host, original)) == Some(true)
    }

    /// The losses that the original does not make good.
    fn losses_of_edits(&self, merge: &Merge, edited_roles: &HashSet<&Role>) -> Vec<Diagnostic> {
        let expected: HashSet<_> = merge.expected_losses.iter().map(Diagnostic::topic).collect();
        let judge = |loss: &Diagnostic| {
            let role = loss.role.as_ref()?;
            // Whether a server's tools are held back depends on the tool list too.
            let is_edited = edited_roles.contains(role)
                || (*role == Role::Servers && loss.code == Code::Widened && edited_roles.contains(&Role::Tools));
            if is_edited || !expected.contains(&loss.topic()) {
                return (self.is_edited && !merge.settled.contains(role)).then(|| self.reworded(loss));
            }
            let message = format!("as in the original, {}", loss.message);
            (loss.code == Code::Widened).then(|| Diagnostic::new(Code::Restored, message).for_role(role))
        };
        self.losses.iter().filter_map(judge).collect()
    }

    fn reworded(&self, loss: &Diagnostic) -> Diagnostic {
        let mut loss = loss.clone();
        if self.keeps_model && loss.code == Code::ModelReplaced {
            let model = ticked(self.file.item.text(&Role::Model).unwrap_or_default());
            loss.message = format!("{} cannot serve {model}, so the original keeps its model", self.home);
        }
        loss
    }

    /// The roles that the original says in full, though a new conversion may spell them otherwise than the file.
    fn needing_no_keeping(&self, merge: &Merge, losses: &[Diagnostic]) -> Vec<Role> {
        let loses_hooks = !self.converted_with.plain_hooks
            && losses.iter().any(|loss| loss.role == Some(Role::Hooks) && loss.loss.is_some());
        let model = merge.settled.contains(&Role::Model).then_some(Role::Model);
        // In a package, tools go by other names in each host, and a kept list would have the wrong ones.
        let lists = [Role::Tools, Role::DeniedTools].into_iter().filter(|_| self.home.schema.is_packaged);
        [Role::Name, Role::Description]
            .into_iter()
            .chain(model)
            .chain(lists)
            .chain((!loses_hooks).then_some(Role::Hooks))
            .collect()
    }

    /// The original's text, changed to state the merged item.
    fn write(&self, original: &Reading, merge: &Merge, losses: &mut Vec<Diagnostic>) -> Result<String, Diagnostic> {
        let was_faulty = self.recorded.record.has(Flag::Faulty);
        let text = if self.is_edited {
            let text = restate(original, &merge.merged, was_faulty)?;
            kept_edits::keep(
                self.home,
                &text,
                self.file,
                &self.needing_no_keeping(merge, losses),
                &self.converted_with,
            )?
        } else if merge.merged != original.item {
            losses.push(overruled(original, &merge.merged).at(self.recorded.span.clone()));
            restate(original, &merge.merged, was_faulty)?
        } else {
            original.document.text.to_owned()
        };
        if was_faulty { Ok(text) } else { with_working_prompt(self.home, text, losses) }
    }
}

fn other_model_entry(home: Host, original: &str, file: &Reading) -> Option<String> {
    let original = Reading::new(home, original).ok().filter(|it| !it.item.agrees_on(&Role::Model, &file.item))?;
    let entry = original.document.entry(&home.field(&Role::Model)?.key);
    Some(entry.map_or("", |chunk| original.document.source(chunk)).to_owned())
}

/// Whether the file still has the value that the record says it was written with, if the record says.
fn is_as_written(record: &Record, file: &Reading, role: &Role) -> Option<bool> {
    let key = &file.sources.get(role)?.key;
    record.written().find(|(written, _)| written == key).map(|(_, value)| value == file.item.text(role))
}

/// Those of name and model that nobody edited. Flags and clashes chose them, so a translation cannot tell.
fn untouched_choices(record: &Record, file: &Reading, original: &Item) -> Vec<Role> {
    let is_copied = |role: &Role| original.has(role) && original.agrees_on(role, &file.item);
    let is_untouched = |role: &Role| is_as_written(record, file, role).unwrap_or_else(|| is_copied(role));
    [Role::Name, Role::Model].into_iter().filter(is_untouched).collect()
}

/// `text` with a prompt that its host can start, since an edit may have brought a `${word}`.
fn with_working_prompt(host: Host, text: String, losses: &mut Vec<Diagnostic>) -> Result<String, Diagnostic> {
    let document = host.parse(&text)?;
    let mut changes = Vec::new();
    let prompt = translate_prompt(host, host, &document, false, &mut changes);
    losses.extend(changes.into_iter().map(|change| Diagnostic { span: None, ..change }));
    Ok([&text[..document.fences.body.start], &prompt].concat())
}
