//! What the rules say of a call, and of the files and addresses that it touches.

use std::path::{Path, PathBuf};

use super::search::Search;
use crate::adapter::event::Event;
use crate::adapter::side::Side;
use crate::adapter::touches::{Touch, spellings, touches};
use crate::files::real_path;
use crate::item::policy::{Call, Effect, Policy, Rule, Scope, Subject, is_listed};
use crate::shell::Line;

#[derive(Clone, Copy)]
pub(super) struct Judge<'j> {
    pub policy: &'j Policy,
    /// In the words of the rules' host, and in those of the running one.
    pub call: Call<'j>,
    pub native: Call<'j>,
    pub running: Side<'j>,
    pub event: &'j Event,
}

impl Judge<'_> {
    /// The strictest of the rules that hold the call back.
    pub fn limit(&self) -> Option<Effect> {
        let on_call = match self.call.subject {
            Subject::Path(path) => self.limit_on(self.policy, self.call, path),
            _ => self.policy.decide(&self.call),
        };
        let on_touched = match self.call.subject {
            Subject::Line(line) => self.limit_on_touched(line),
            _ => None,
        };
        on_call.max(on_touched).filter(|effect| *effect != Effect::Allow)
    }

    fn limit_on(&self, policy: &Policy, call: Call, path: &Path) -> Option<Effect> {
        let paths = spellings(&self.working_folder().join(path), call.folders);
        paths.iter().filter_map(|path| policy.decide(&Call { subject: Subject::Path(path), ..call })).max()
    }

    /// A rule for a whole tool says nothing of the shell.
    fn limit_on_touched(&self, line: &Line) -> Option<Effect> {
        let scoped = self
            .policy
            .rules
            .iter()
            .filter(|rule| rule.effect != Effect::Allow && matches!(rule.scope, Scope::Path(_) | Scope::Domain(_)));
        let policy = Policy { rules: scoped.cloned().collect() };
        if policy.rules.is_empty() {
            return None;
        }
        let limit = |touch: &Touch| match touch {
            Touch::File { ability, path } => {
                self.limit_on(&policy, Call { ability: Some(ability), tool: "", mcp: &[], ..self.call }, path)
            }
            Touch::Domain(name) => {
                policy.decide(&Call { ability: Some("fetch"), tool: "", subject: Subject::Name(name), ..self.call })
            }
        };
        touches(line, self.call.host, &self.call.folders.home).iter().filter_map(limit).max()
    }

    /// Whether the call is a search that would show a file which may not be read.
    pub fn finds_denied_file(&self) -> bool {
        let (Subject::Path(folder), true) = (self.call.subject, self.call.host.table.permissions.hides_from_searches)
        else {
            return false;
        };
        let row = self.running.protocol.call(self.native.tool).and_then(|row| row.search.as_ref());
        let denials =
            self.policy.rules.iter().filter(|rule| rule.effect == Effect::Deny && matches!(rule.scope, Scope::Path(_)));
        let policy = Policy { rules: denials.cloned().collect() };
        let is_denied = |path: &Path| policy.decide(&Call { subject: Subject::Path(path), ..self.call }).is_some();
        row.filter(|_| !policy.rules.is_empty()).is_some_and(|row| {
            Search::of(row, self.native.input, self.working_folder().join(folder)).finds_any(is_denied)
        })
    }

    pub fn approves(&self) -> bool {
        if self.limit().is_some() {
            return false;
        }
        let is_allowed = |call: &Call| self.policy.decide(call) == Some(Effect::Allow);
        match self.call.subject {
            Subject::Path(path) => {
                let path = self.working_folder().join(path);
                let mut protected = [self.call.host, self.running.host]
                    .into_iter()
                    .flat_map(|it| &it.table.permissions.protected_abilities);
                let changes = protected.any(|it| Some(it.as_str()) == self.call.ability);
                let is_open = |path: &PathBuf| {
                    is_allowed(&Call { subject: Subject::Path(path), ..self.call })
                        && !(changes && self.is_protected(path))
                };
                spellings(&path, self.call.folders).iter().all(is_open)
            }
            Subject::Line(line) => is_allowed(&self.call) && self.stays_in_project(line),
            _ => is_allowed(&self.call),
        }
    }

    /// An approval of a command holds only for the project's own files.
    fn stays_in_project(&self, line: &Line) -> bool {
        let is_own = |touch: &Touch| match touch {
            Touch::File { ability, path } => path == Path::new("/dev/null") || self.is_own_file(ability, path),
            Touch::Domain(_) => true,
        };
        self.is_inside(Path::new(""))
            && !self.moves_unsafely(line)
            && touches(line, self.call.host, &self.call.folders.home).iter().all(is_own)
    }

    fn is_own_file(&self, ability: &str, path: &Path) -> bool {
        let (name, reads) = (path.to_string_lossy(), ability == "read");
        let stands_for_many = name.contains(['*', '?', '[']) || (reads && self.working_folder().join(path).is_dir());
        let limits_some_file = |rule: &Rule| rule.effect != Effect::Allow && matches!(rule.scope, Scope::Path(_));
        // A pattern or a folder may hold a denied file, and a change may lift a rule.
        let is_unsure = name.contains(['{', '~'])
            || (stands_for_many && (!reads || self.policy.rules.iter().any(limits_some_file)));
        self.is_inside(path) && !is_unsure && (reads || !self.is_protected(path))
    }

    fn is_inside(&self, path: &Path) -> bool {
        let folders = self.call.folders;
        spellings(&self.working_folder().join(path), folders).iter().all(|it| it.starts_with(&folders.project))
    }

    /// Whether the line goes to a folder that it does not name, or changes something after it has moved.
    fn moves_unsafely(&self, line: &Line) -> bool {
        let reading = &self.call.host.table.permissions.shell;
        let programs = || line.commands.iter().map(|it| Vec::from_iter(it.words.iter().map(|word| word.text.as_str())));
        let moves = programs().any(|words| words.first() == Some(&"cd"));
        let acts =
            programs().any(|words| is_listed(&reading.not_after_cd, &words) || is_listed(&reading.changers, &words));
        (moves && acts) || programs().any(|words| words == ["cd"] || words == ["cd", "-"])
    }

    /// What one host keeps from every approval in its own folder, the running host's folder has too.
    fn is_protected(&self, path: &Path) -> bool {
        let own = &self.call.host.table.permissions.protected_folders;
        let names = || {
            own.iter().chain(&self.running.host.table.permissions.protected_folders).chain([&self
                .running
                .host
                .table
                .files
                .folder])
        };
        let below = path.strip_prefix(&self.call.folders.project).unwrap_or(path);
        below.iter().any(|part| names().any(|name| part.eq_ignore_ascii_case(name)))
    }

    fn working_folder(&self) -> PathBuf {
        let key = self.running.protocol.call(self.native.tool).and_then(|row| row.folder.as_ref());
        let session = self.event.working_folder();
        let folder = session.join(key.and_then(|key| self.native.input[key].as_str()).unwrap_or_default());
        // The two may reach the project through different links.
        match real_path(&folder).strip_prefix(real_path(&self.event.project)) {
            Ok(below) => self.event.project.join(below),
            Err(_) => folder,
        }
    }
}
