//! The agents that a host's settings define, as the files that would say the same.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::host_folder::HostFolder;
use crate::collections::{HashMap, IndexMap};
use crate::disk::InlineFile;
use crate::document::DataFile;
use crate::document::container::{Container, Edits, Member};
use crate::document::emit;
use crate::files::{self, lexically_absolute, real_path, stays_inside};

use crate::host::setup::Overrides;
use crate::role::Role;
use crate::settings::{MAX_SETTINGS_BYTES, SettingsFile};

/// What the settings say under one agent's name.
pub(crate) struct InlineAgent {
    pub name: String,
    /// The last file that says anything of it.
    pub settings_file: PathBuf,
    fields: Map<String, Value>,
    /// Whether the file that they name is another agent's too.
    shares_file: bool,
}

/// Settings that cannot be read have none. That is reported with each agent that they may restrict.
pub(crate) fn inline_agents(folder: &HostFolder) -> Vec<InlineAgent> {
    let table = folder.host.table.overrides.as_ref().filter(|it| it.define_agents());
    let Some(table) = table else { return Vec::new() };
    let mut agents = IndexMap::<String, InlineAgent>::default();
    for path in table.files_at(folder.level).iter().map(|it| folder.file(it)) {
        let Ok(Some(text)) = files::read_up_to(&path, MAX_SETTINGS_BYTES) else { continue };
        let file = SettingsFile::parse(folder.host, table.container.unwrap_or(Container::Loose), &text);
        let Some(Value::Object(by_name)) = file.ok().and_then(|file| file.value(&table.key)) else { continue };
        for (name, settings) in by_name {
            let Value::Object(more) = settings else { continue };
            let mut fields = agents.shift_remove(&name).map(|agent| agent.fields).unwrap_or_default();
            fields.extend(more);
            agents.insert(name.clone(), InlineAgent { name, settings_file: path.clone(), fields, shares_file: false });
        }
    }
    let file_of = |agent: &InlineAgent| Some(agent.fields.get(table.file_key.as_ref()?)?.to_string());
    let mut uses = HashMap::<_, usize>::default();
    agents.values().filter_map(file_of).for_each(|file| *uses.entry(file).or_default() += 1);
    for agent in agents.values_mut() {
        agent.shares_file = file_of(agent).is_some_and(|file| uses[&file] > 1);
    }
    agents.into_values().filter(|agent| stays_inside(agent.name.as_ref())).collect()
}

impl InlineAgent {
    /// None if the settings only change an agent that is defined elsewhere.
    pub fn as_file(&self, folder: &HostFolder) -> Option<InlineFile> {
        let (table, layout) = (folder.host.table.overrides.as_ref()?, &folder.host.schema.layout);
        let usual = layout.folder_in(&folder.path).join(layout.path_of(&self.name));
        match &table.file_key {
            Some(key) => self.completed_file(folder, key, usual),
            None => self.whole_file(folder, table, usual),
        }
    }

    fn whole_file(&self, folder: &HostFolder, table: &Overrides, path: PathBuf) -> Option<InlineFile> {
        let (host, mut fields, mut sources) = (folder.host, self.fields.clone(), vec![self.settings_file.clone()]);
        let prompt = fields.shift_remove(table.prompt_key.as_ref()?);
        let is_off = table.off.as_ref().is_some_and(|(key, value)| fields.get(key) == Some(value));
        let is_defined = prompt.is_some() || fields.contains_key(&host.field(&Role::Description)?.key);
        if !is_defined || is_off || path.exists() || host.table.files.built_in.contains(&self.name) {
            return None;
        }
        let mut prompt = prompt.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
        if let Some(file) = prompt.trim().strip_prefix("{file:").and_then(|rest| rest.strip_suffix('}')) {
            let (file, text) = self.named_file(folder, file)?;
            (prompt, sources) = (text, vec![self.settings_file.clone(), file]);
        }
        let entries: String = fields.iter().map(|(key, value)| emit::entry(key, value)).collect();
        Some(InlineFile { path, text: format!("---\n{entries}---\n{}\n", prompt.trim_end()), sources, stored: None })
    }

    /// The file that the settings name under `key`, with what only they say of the agent.
    fn completed_file(&self, folder: &HostFolder, key: &str, usual: PathBuf) -> Option<InlineFile> {
        let (path, old) = self.named_file(folder, self.fields.get(key)?.as_str()?)?;
        let layout = &folder.host.schema.layout;
        let file = DataFile::parse(layout.container, &old).ok()?;
        let name = (folder.host.field(&Role::Name)?.key.clone(), self.name.as_str().into());
        let fields = [name].into_iter().chain(self.fields.clone());
        let lacking = fields.filter(|(own, _)| own != key && file.node(std::slice::from_ref(own)).is_none());
        let added = lacking.map(|(key, value)| Member { parent: Vec::new(), key: Some(key), value }).collect();
        let text = file.edited(&Edits { added, ..Edits::default() }).ok()?;
        let sources = vec![self.settings_file.clone(), path.clone()];
        match path.starts_with(layout.folder_in(&folder.path)) && (!self.shares_file || path == usual) {
            true => Some(InlineFile { path, text, sources, stored: Some(old) }),
            false => (!usual.exists()).then_some(InlineFile { path: usual, text, sources, stored: None }),
        }
    }

    /// Anybody can commit settings that name a key, so a file outside the project or the home folder is not read.
    fn named_file(&self, folder: &HostFolder, stated: &str) -> Option<(PathBuf, String)> {
        let path = lexically_absolute(self.settings_file.parent()?, Path::new(stated));
        // The base is empty for the working directory.
        if !real_path(&path).starts_with(real_path(&folder.base.join("."))) {
            return None;
        }
        let text = files::read_if_present(&path).ok()??;
        Some((path, text))
    }
}
