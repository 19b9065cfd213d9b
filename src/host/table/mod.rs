//! The shape of a file in `mappings/`. `docs/extending.md` explains it to those who write one.

mod rows;
mod sections;

use std::sync::OnceLock;

use serde::Deserialize;

pub(crate) use self::rows::{EventRow, HandlerRow, ModeRow, ModelRow, Offered, Tier, ToolId, ToolRow, TransportRow};
pub(crate) use self::sections::{
    Caveat, EmptyList, Files, HookRules, Matchers, McpNames, McpPattern, ModelIds, NamedVariables, RuleMap,
    ServerRules, Shape, ToolLists,
};
use super::deferred::Deferred;
use super::layout::Layout;
use super::package::{PackageLayout, Plugins};
use super::permissions::Permissions;
use super::protocol::Protocol;
use super::schema::{FieldRow, FileKind, Invalid, Names, Prompt, Schema, Syntax};
use super::setup::{ContextLayout, Overrides, SettingsLayout};
use crate::collections::HashMap;

/// One host's facts. Every part may be absent, so that a user's file can add to a built-in one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Table {
    pub id: String,
    pub title: String,
    pub fields: Vec<FieldRow>,
    pub tools: Vec<ToolRow>,
    pub modes: Vec<ModeRow>,
    pub models: Deferred<Vec<ModelRow>>,
    pub events: Deferred<Vec<EventRow>>,
    pub handlers: Deferred<Vec<HandlerRow>>,
    pub transports: Deferred<Vec<TransportRow>>,
    pub files: Files,
    pub syntax: Syntax,
    pub names: Names,
    pub tool_lists: ToolLists,
    pub rule_map: Option<RuleMap>,
    pub approval: Caveat,
    pub model_ids: ModelIds,
    pub prompt: Prompt,
    pub hooks: HookRules,
    pub servers: ServerRules,
    pub plugins: Plugins,
    pub mcp_names: McpNames,
    pub matchers: Matchers,
    pub protocol: Deferred<Option<Protocol>>,
    pub command: Option<Schema>,
    pub skill: Option<Schema>,
    pub rule: Option<Schema>,
    pub package: Deferred<Option<PackageLayout>>,
    pub settings: Deferred<Option<SettingsLayout>>,
    pub overrides: Option<Overrides>,
    pub permissions: Deferred<Permissions>,
    pub context: Option<ContextLayout>,
    /// The agents' sections, in the shape that the other kinds of file have.
    #[serde(skip)]
    pub(super) agent: Schema,
    /// One for each kind of file. Only an import or a plugin needs them, so they are worked out on first use.
    #[serde(skip)]
    packaged: OnceLock<Vec<Schema>>,
    /// The row of each spelling in `tools`.
    #[serde(skip)]
    pub tool_index: HashMap<String, ToolId>,
}

impl Table {
    /// What each row and section rests on: a release, or a word such as "docs".
    pub fn evidence(&self) -> impl Iterator<Item = &str> {
        let rows = (self.fields.iter().map(|row| &row.seen))
            .chain(self.tools.iter().map(|row| &row.seen))
            .chain(self.modes.iter().map(|row| &row.seen))
            .chain(self.models.iter().map(|row| &row.seen))
            .chain(self.events.iter().map(|row| &row.seen))
            .chain(self.handlers.iter().map(|row| &row.seen))
            .chain(self.transports.iter().map(|row| &row.seen));
        let sections = [
            &self.files.seen,
            &self.syntax.seen,
            &self.names.seen,
            &self.tool_lists.seen,
            &self.approval.seen,
            &self.model_ids.seen,
            &self.prompt.seen,
            &self.hooks.seen,
            &self.servers.seen,
            &self.plugins.seen,
            &self.mcp_names.seen,
            &self.matchers.seen,
            &self.permissions.seen,
        ];
        let optional = (self.package.iter().map(|it| &it.seen))
            .chain(self.protocol.iter().map(|it| &it.seen))
            .chain(self.settings.iter().map(|it| &it.seen))
            .chain(self.overrides.iter().map(|it| &it.seen))
            .chain(self.context.iter().map(|it| &it.seen))
            .chain(self.rule_map.iter().map(|it| &it.seen));
        let kinds = self.command.iter().chain(&self.skill).chain(&self.rule).flat_map(Schema::evidence);
        rows.chain(sections).chain(optional).chain(kinds).flatten().map(String::as_str)
    }

    /// How the host reads each kind of file that it has, the agents first.
    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        [&self.agent].into_iter().chain(&self.command).chain(&self.skill).chain(&self.rule)
    }

    /// The same for the files of a plugin or an extension.
    pub(super) fn packaged_schemas(&self) -> &[Schema] {
        let Some(package) = &*self.package else { return &[] };
        self.packaged.get_or_init(|| self.schemas().map(|schema| package.schema(schema, &self.plugins)).collect())
    }

    /// Brings [`Self::schemas`] up to the sections.
    pub(super) fn derive_schemas(&mut self) {
        let Files { agents_folder, other_agents_folders, suffix, full_suffix, hidden_starts, subfolders, .. } =
            self.files.clone();
        let mut fields = self.fields.clone();
        if self.syntax.strict {
            fields.iter_mut().for_each(|row| row.invalid = Invalid::Skip);
        }
        let commented_keys = fields.iter().filter(|row| row.in_comment).map(|row| row.key.clone()).collect();
        self.agent = Schema {
            fields,
            layout: Layout {
                folder: agents_folder,
                other_folders: other_agents_folders,
                suffix,
                full_suffix,
                hidden_starts,
                subfolders,
                container: self.files.container,
                prompt_key: self.files.prompt_key.clone(),
                commented_keys,
                ..Layout::default()
            },
            syntax: self.syntax.clone(),
            names: self.names.clone(),
            prompt: self.prompt.clone(),
            ..Schema::default()
        };
        let others = [
            (FileKind::Command, &mut self.command),
            (FileKind::Skill, &mut self.skill),
            (FileKind::Rule, &mut self.rule),
        ];
        for (kind, schema) in others {
            schema.iter_mut().for_each(|schema| schema.kind = kind);
        }
        self.packaged = OnceLock::new();
    }
}
