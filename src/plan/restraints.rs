//! What makes a field hold that its host ignores: the hook for an agent's comments, and what keeps a skill from the model.

use std::path::{Path, PathBuf};

use super::derived::DerivedFile;
use super::entries::Need;
use super::outcome::Outcome;
use super::run_context::RunContext;
use crate::collections::{IndexMap, IndexSet};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::HostFolder;
use crate::document::emit;
use crate::files::{Found, files_matching, parent, with_slashes};
use crate::host::setup::{Holds, UserOnlySkills};
use crate::host::{FileKind, Host, Level, Part};
use crate::item::{DispatchLine, Handler, Hook, WhoseHooks, name};
use crate::pairing::Shelf;
use crate::parallel;
use crate::read::Reading;
use crate::record::{Recorded, derived};
use crate::role::Role;
use crate::settings::{Setting, Slot, skill_denial};

pub(crate) struct Restraints<'r> {
    pub folder: &'r HostFolder<'r>,
    pub context: &'r RunContext,
}

/// A skill that only the user is to call.
struct UserOnlySkill {
    name: String,
    description: String,
    main: PathBuf,
}

impl<'r> Restraints<'r> {
    /// The hooks that give effect to what the agents have in comments. None for a host whose agents need none.
    pub fn for_agents(&self) -> Option<Need> {
        let (host, level) = (self.folder.host, self.folder.level);
        let protocol = host.table.protocol.as_ref().filter(|_| !host.schema.layout.commented_keys.is_empty())?;
        let before_call = protocol.answers.iter().find(|row| row.rules_fallback.is_some())?;
        let (disk, layout) = (&self.context.disk, &host.schema.layout);
        let read = |Found { path, .. }: Found| {
            let has_fields = |text: &String| layout.commented_keys.iter().any(|key| text.contains(key));
            let text = disk.read_item(host, &path).ok().filter(has_fields)?;
            Some(Reading::new(host, &text).ok()?.item)
        };
        let agents = disk.walk(host, &layout.folder_in(&self.folder.path)).files;
        let mut events = IndexSet::default();
        for item in parallel::map(agents, read).into_iter().flatten() {
            if host.leaves_to_adapter(&Role::Tools) && item.tools.restricts() {
                events.shift_insert(0, before_call.event.clone());
            }
            events.extend(item.hooks(host).into_iter().map(|it| it.event));
        }
        let line = DispatchLine { whose: WhoseHooks::Agents, to: host.id().to_owned(), level };
        let hook = |event: String| {
            let row = protocol.answer(&event);
            let command = line.line(row.and_then(|row| row.agents_fallback.as_deref()));
            let handler = Handler::running(command, row.map(|row| row.closing_keys.clone()).unwrap_or_default());
            Hook { event, in_camel_case: false, matcher: None, handlers: vec![handler] }
        };
        let settings = Setting::of_hooks(host, &Vec::from_iter(events.into_iter().map(hook)));
        Some(Need { settings, ..Need::of(self.folder, Part::Hooks) })
    }

    /// Writes the files that keep the model from the user's own skills, and returns the entries that do.
    ///
    /// That is done for the host's own folders and for the `borrowed` ones. It is undone for the `abandoned` ones.
    pub fn for_skills(&self, borrowed: &[Shelf], abandoned: &[Shelf]) -> (Option<Need>, Vec<Outcome>) {
        let settings = self.folder.host.table.settings.as_ref();
        let Some(means) = settings.and_then(|it| it.user_only_skills.as_ref()) else { return (None, Vec::new()) };
        let own = [FileKind::Skill, FileKind::Command].into_iter().filter_map(|kind| Shelf::of(self.folder, kind));
        let shelves = own.filter(|shelf| shelf.host.schema.layout.main_file.is_some()).chain(borrowed.iter().cloned());
        let shelves: Vec<_> = shelves.collect();
        let skills: Vec<_> = shelves.iter().flat_map(|shelf| self.user_only_skills_on(shelf)).collect();

        let mut outcomes = self.write_markers(means, &[&shelves, abandoned].concat(), &skills);
        outcomes.extend(self.write_commands(means, &skills));
        let need = means.hidden_in.map(|holds| Need {
            settings: skills.iter().flat_map(|skill| self.entries_hiding(holds, &skill.name)).collect(),
            sources: skills.iter().map(|skill| skill.main.clone()).collect(),
            ..Need::of(self.folder, Part::Skills)
        });
        (need, outcomes)
    }

    /// What a person wrote for this very host has always run as it does.
    fn user_only_skills_on(&self, shelf: &Shelf) -> Vec<UserOnlySkill> {
        let (host, disk, role) = (shelf.host, &self.context.disk, Role::hidden_from_model());
        let read = |Found { path, relative }: Found| {
            let key = &host.field(&role)?.key;
            let text = disk.read_item(host, &path).ok().filter(|text| text.contains(key) && !disk.excludes(&path))?;
            let is_own = host == self.folder.host && !matches!(Recorded::find(&text), Ok(Some(_)));
            let item = Reading::new(host, &text).ok()?.item;
            (!is_own && *item.get(&role)? == true).then(|| UserOnlySkill {
                name: item.name().map(str::to_owned).or_else(|| host.name_at(&relative)).unwrap_or_default(),
                description: item.text(&Role::Description).unwrap_or_default().to_owned(),
                main: path,
            })
        };
        parallel::map(disk.walk(host, &shelf.root).files, read).into_iter().flatten().collect()
    }

    fn entries_hiding(&self, holds: Holds, name: &str) -> Vec<Setting> {
        match holds {
            Holds::Rules => skill_denial(self.folder.host, self.folder.level, name),
            _ => vec![Setting::new(Slot::ItemOff(holds, None), name)],
        }
    }

    /// The file that the host looks for in each such skill's folder.
    fn write_markers(&self, means: &UserOnlySkills, shelves: &[Shelf], skills: &[UserOnlySkill]) -> Vec<Outcome> {
        let Some((file, body)) = &means.beside else { return Vec::new() };
        let (mut wanted, mut outcomes) = (IndexMap::default(), Vec::new());
        for UserOnlySkill { main, name, .. } in skills {
            let path = main.with_file_name(file);
            match self.context.disk.read_if_present(&path) {
                Ok(Some(own)) if !derived::is_marked(&own) && means.is_marker(&own) => {}
                Ok(Some(own)) if !derived::is_marked(&own) => {
                    let (host, body) = (self.folder.host, Vec::from_iter(body.split_whitespace()).join(" "));
                    let message =
                        format!("{host} offers {} to the model, unless this file says {}", ticked(name), ticked(body));
                    outcomes.push(Outcome::of_problem((path, Diagnostic::new(Code::Widened, message))));
                }
                _ => drop(wanted.insert(path, (body.clone(), main.clone()))),
            }
        }
        let present = shelves.iter().flat_map(|shelf| files_matching(&shelf.root, &format!("*/{file}")));
        outcomes.extend(self.write_just(wanted, present));
        outcomes
    }

    /// A skill that is switched off is lost to the user too, so a command stands in for it.
    fn write_commands(&self, means: &UserOnlySkills, skills: &[UserOnlySkill]) -> Vec<Outcome> {
        let Some((template, shelf)) = means.command.as_ref().zip(Shelf::of(self.folder, FileKind::Command)) else {
            return Vec::new();
        };
        let disk = &self.context.disk;
        let command = |skill: &UserOnlySkill| {
            let path = shelf.root.join(shelf.host.schema.layout.path_of(name::file_stem(&skill.name)));
            let is_taken = disk.read(&path).is_ok_and(|text| !derived::is_marked(&text));
            let prompt = template.replace("PATH", &self.spelled(parent(&skill.main))?);
            let body = command_text(shelf.host, &path, &skill.description, &prompt).filter(|_| !is_taken)?;
            Some((path, (body, skill.main.clone())))
        };
        let present = disk.walk(shelf.host, &shelf.root).files.into_iter().map(|found| found.path);
        self.write_just(skills.iter().filter_map(command).collect(), present)
    }

    /// As a prompt names a folder. None if its name would act there.
    fn spelled(&self, folder: &Path) -> Option<String> {
        let below = with_slashes(folder.strip_prefix(&self.folder.base).ok()?);
        let start = if self.folder.level == Level::User { "~/" } else { "" };
        (!below.contains(['{', '}'])).then(|| format!("{start}{below}"))
    }

    /// Writes the `wanted` files, each with its text and its source, and takes ours away among the others that are `present`.
    fn write_just(
        &self,
        wanted: IndexMap<PathBuf, (String, PathBuf)>,
        present: impl Iterator<Item = PathBuf>,
    ) -> Vec<Outcome> {
        let base = &self.folder.base;
        let needless = present.filter(|path| !wanted.contains_key(path));
        let mut files =
            Vec::from_iter(needless.map(|path| DerivedFile { path, body: None, sources: Vec::new(), base }));
        for (path, (body, source)) in wanted {
            files.push(DerivedFile { path, body: Some(body), sources: vec![source], base });
        }
        files.iter().filter_map(|file| file.write(self.context)).collect()
    }
}

fn command_text(host: Host, path: &Path, description: &str, prompt: &str) -> Option<String> {
    let field = emit::entry(&host.field(&Role::Description)?.key, &description.into());
    host.schema.layout.close(path, format!("---\n{field}---\n{prompt}")).ok()
}
