//! What a host adds to an agent's prompt for its skills and its memory, as a text for a host that adds nothing.

use super::draft::{Preloaded, Surroundings, Unavailable};
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::document::edit::{Splice, apply};
use crate::document::list;
use crate::host::schema::{FieldRow, Meaning};
use crate::host::{FileKind, Host};
use crate::item::Item;
use crate::item::prompt::forms;
use crate::read::Reading;
use crate::record::Appendix;
use crate::role::Role;
use crate::translate::{Renames, as_literal_prompt, prompted_fields, with_folder};

pub(super) struct Additions<'a> {
    pub from: Host<'a>,
    pub to: Host<'a>,
    pub surroundings: &'a Surroundings<'a>,
    pub renames: &'a Renames,
    pub losses: &'a mut Vec<Diagnostic>,
}

impl Additions<'_> {
    pub fn of(&mut self, item: &Item) -> Option<Appendix> {
        let mut sections = Vec::new();
        for (role, row) in prompted_fields(self.from, self.to, item) {
            let names = item.get(role).into_iter().flat_map(list::names).filter(|_| row.preloads);
            sections.extend(names.filter_map(|name| self.skill(role, name)));
            sections.extend(self.memory(role, row, item));
        }
        (!sections.is_empty()).then(|| Appendix::new(&as_literal_prompt(self.to, sections.join("\n"))))
    }

    fn report(&mut self, code: Code, role: &Role, subject: &str, message: String) {
        self.losses.push(Diagnostic::new(code, message).for_role(role).about(subject));
    }

    fn skill(&mut self, role: &Role, name: &str) -> Option<String> {
        let (from, to, skill) = (self.from, self.to, ticked(name));
        let found = (self.surroundings.find_skill)(from, name).map_err(|reason| {
            let reason = match reason {
                Unavailable::NotFound => ", which was not found",
                Unavailable::NotInPackage => ", which is not in the same plugin or extension",
                Unavailable::UsersOwn => {
                    ": only your own folder has it, and personal text stays out of a project's files"
                }
                Unavailable::Ignored => ": git ignores the skill, and its text would be committed with the agent",
                Unavailable::Private => ": only you can read the skill, and others could read its text in the agent",
            };
            let message = format!("the agent runs without the skill {skill}{reason}");
            self.report(Code::SkillMissing, role, name, message);
        });
        let Preloaded { kind, text, folder } = found.ok()?;
        let reading = Reading::new(from.outside_package().for_kind(kind)?, &text).ok()?;
        if let Some(key) = reason_to_pass_over(&reading) {
            let message = format!("{from} does not preload the skill {skill}, because of its {}", ticked(key));
            self.report(Code::IgnoredValue, role, name, message);
            return None;
        }
        let (body, runs_shell) = without_arguments(reading.host, reading.document.body());
        if runs_shell {
            let message =
                format!("{to} does not run the shell commands in the skill {skill}, so the agent sees only their text");
            self.report(Code::PlaceholderLiteral, role, name, message);
        }
        let body = self.renames.in_text(&with_own_folders(from, &body, &folder));
        let place = if kind == FileKind::Skill { format!("Its files are in {folder}.\n\n") } else { String::new() };
        Some(format!("# Skill: {name}\n\n{place}{}\n", body.trim()))
    }

    fn memory(&mut self, role: &Role, row: &FieldRow, item: &Item) -> Option<String> {
        let prefix = self.surroundings.package.map(|package| format!("{package}-")).unwrap_or_default();
        let file = row.memory_files.get(item.text(role)?)?.replace("NAME", &format!("{prefix}{}", item.name()?));
        let message = format!(
            "the prompt now tells the agent to read and keep {file}; unlike {}, {} neither loads that file for it nor approves writes to it",
            self.from, self.to
        );
        self.report(Code::MemoryPrompted, role, &row.key, message);
        let place = if file.starts_with('~') { "" } else { ", below the project's root" };
        Some(format!(
            "# Your memory\n\nYou keep notes from one task to the next in {file}{place}. Read that file before you start, if it \
             is there. Before you finish, bring it up to date with what will help next time. Keep it under 200 lines, \
             and put longer notes in files beside it.\n"
        ))
    }
}

/// The key by which a skill waits to be called or to be needed.
fn reason_to_pass_over<'r>(skill: &'r Reading) -> Option<&'r str> {
    let roles = [Role::hidden_from_model(), Role::Plain("paths".to_owned())];
    let holds = |role: &&Role| skill.item.get(role).is_some_and(|value| *value != false);
    Some(&skill.sources.get(roles.iter().find(holds)?)?.key)
}

/// The text as it is when nobody passes arguments, and whether it has inline shell.
fn without_arguments(host: Host, body: &str) -> (String, bool) {
    let forms = forms(host, body);
    let arguments = forms.iter().filter(|form| form.row.means == Meaning::Arguments);
    let splices = arguments.map(|form| Splice { range: form.span.clone(), text: String::new() }).collect();
    (apply(body, 0..body.len(), splices), forms.iter().any(|form| form.row.means == Meaning::Shell))
}

/// The text of a skill or a command of `host` with paths for the variables of its own `folder` and of the project.
pub(super) fn with_own_folders(host: Host, text: &str, folder: &str) -> String {
    let Some(variables) = host.table.package.as_ref().map(|package| &package.variables) else { return text.to_owned() };
    let Some(own) = &variables.skill else { return text.to_owned() };
    with_folder(text, own, folder).replace(&variables.project, ".")
}
