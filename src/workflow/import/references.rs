//! All that a package's texts refer to, in the forms that work in the target, and what cannot be made to.

use std::ops::Range;
use std::path::Path;

use super::folders::{Folders, has_form};
use super::options::UserOptions;
use super::placement::PackagePlan;
use super::tool_names::ToolNames;
use crate::convert::Converter;
use crate::diagnostic::{Code, Diagnostic, ticked};
use crate::discover::package::Package;
use crate::host::package::{PackageLayout, PackageVariables};
use crate::host::schema::Meaning;
use crate::host::{FileKind, Host};
use crate::item::prompt::forms;
use crate::translate::Renames;

pub(super) struct References<'h> {
    source: &'h PackageLayout,
    target: &'h PackageLayout,
    to: Host<'h>,
    pub folders: Folders<'h>,
    pub tools: ToolNames<'h>,
    pub options: UserOptions,
    full_names: &'h Renames,
    short_names: Renames,
    /// What stands before the name of each of the package's agents in the source.
    agents_prefix: String,
    /// Their names in the target.
    agents: Vec<String>,
}

impl<'h> References<'h> {
    /// `root` is where the user says that the result will be installed.
    pub fn new(
        package: &Package<'h>,
        placement: &PackagePlan,
        converter: &'h Converter<'h>,
        target: &'h PackageLayout,
        root: Option<String>,
    ) -> Self {
        let (to, full_names) = (converter.to, &*converter.choices.renames);
        let agents = placement.parts.iter().filter(|it| it.part.kind == FileKind::Agent && it.part.text.is_ok());
        Self {
            source: package.layout,
            target,
            to,
            folders: Folders::new(package, placement, to, target, root),
            tools: ToolNames::new(package, placement, to, target, &full_names.servers),
            options: UserOptions::of(package),
            full_names,
            short_names: placement.short_names.clone(),
            agents_prefix: package.layout.full_name(FileKind::Agent, &package.name, ""),
            agents: agents.map(|it| it.name.clone()).collect(),
        }
    }

    /// The file of a part that goes to `destination`, with all that it refers to.
    pub fn in_part(&self, from: Host, text: &str, destination: &Path) -> String {
        let (text, to) = (self.with_names(text), self.to.for_kind(from.schema.kind).unwrap_or(self.to));
        // No host fills in a variable in the frontmatter.
        let (fields, prompt) = text.split_at(from.parse(&text).map_or(0, |document| document.fences.body.start));
        fields.to_owned() + &self.options.in_prompt(self.folders.in_prompt(from, to, prompt, destination))
    }

    /// `text` with the new names of agents, commands, skills and MCP tools.
    pub fn with_names(&self, text: &str) -> String {
        self.tools.in_text(&self.full_names.in_text(&self.short_names.in_text(text)))
    }

    pub fn in_manifest(&self, text: &str, losses: &mut Vec<Diagnostic>) -> String {
        let text = self.options.in_manifest(self.folders.in_manifest(text));
        losses.extend(self.unfilled(&text, &text));
        self.tools.in_text(&text)
    }

    /// A text of a hook whose script will get its variables from the environment, where only one host's are.
    pub fn in_script(&self, text: &str) -> String {
        let has_own = !self.source.variables.environment.is_empty();
        self.options.in_manifest(if has_own {
            self.folders.following_moves(text)
        } else {
            self.folders.in_manifest(text)
        })
    }

    /// A hook's matcher for agents. Where a pattern stands for the name, a look-ahead keeps it to the package's own.
    pub fn agent_matcher(&self, matcher: &str) -> String {
        let renamed = self.full_names.in_matcher(matcher);
        if self.agents_prefix.is_empty() || !renamed.contains(&self.agents_prefix) {
            return renamed;
        }
        renamed.replace(&self.agents_prefix, &format!("^(?=({})$)", self.agents.join("|")))
    }

    /// What the `original` of a part refers to, and its `result` has only in a weaker form.
    pub fn warnings_for_part(&self, kind: FileKind, original: &str, result: &str) -> Vec<Diagnostic> {
        let mut warnings =
            if self.target.variables.in_prompts { Vec::new() } else { self.lost_variables(kind, original, result) };
        warnings.extend(self.unfilled(original, &self.options.in_prompt(original.to_owned())));
        warnings.extend(self.unapproved_shell(kind, result));
        let mut warn = |code, word: &str, message: String| {
            warnings.push(Diagnostic { span: find(original, word), ..Diagnostic::new(code, message).about(word) });
        };
        let (to, package) = (self.to, self.to.package_noun());
        if let Some(server) = self.source.server_prefix.as_ref().and_then(|start| self.tools.stranger(original, start))
        {
            let message =
                format!("{} is not a server of any imported plugin, so it matches nothing in {to}", ticked(server));
            warn(Code::PartChanged, server, message);
        }
        if let Some(server) = self.tools.newly_meant(original).filter(|_| kind == FileKind::Agent) {
            let message = format!(
                "the agent had the tools of your own server {}, and now has those of the {package}'s server of that name",
                ticked(server)
            );
            warn(Code::NowActive, &format!("{}{server}", to.table.mcp_names.prefix), message);
        }
        if let Some(agent) = self.foreign_agent(original) {
            let message = format!("{to} has no agent {}; import its plugin along with this one", ticked(agent));
            warn(Code::PartChanged, agent, message);
        }
        warnings
    }

    /// Approving the command here would grant what the source's host asked about.
    fn unapproved_shell(&self, kind: FileKind, result: &str) -> Option<Diagnostic> {
        let (to, caveat) = (self.to.for_kind(kind)?, self.target.shell_caveat.as_ref()?);
        let command = forms(to, result).into_iter().find(|form| form.row.means == Meaning::Shell)?.text?;
        Some(Diagnostic::new(Code::NeedsSetup, format!("{to} {caveat}")).about(command))
    }

    /// The first line with an old name in a `page` that is only copied, having no place for a record.
    pub fn old_name_in(&self, page: &str) -> Option<Diagnostic> {
        let renamed = self.with_names(page);
        let (old, new) = page.lines().zip(renamed.lines()).find(|(old, new)| old != new)?;
        let message =
            format!("the page is copied as it is, but in {} this line should be {}", self.to, ticked(new.trim()));
        Some(Diagnostic { span: find(page, old), ..Diagnostic::new(Code::PartChanged, message) })
    }

    /// An agent that `text` starts by a name with a prefix, and that is in none of the imported packages.
    fn foreign_agent<'t>(&self, text: &'t str) -> Option<&'t str> {
        let is_in_name = |it: char| it.is_alphanumeric() || "_-:".contains(it);
        let values =
            text.split("subagent_type").skip(1).map(|rest| rest.trim_start_matches([':', '=', ' ', '"', '\'', '`']));
        let mut names =
            values.filter_map(|value| value.split(|it| !is_in_name(it)).next()).map(|it| it.trim_end_matches(':'));
        names.find(|name| {
            !self.agents_prefix.is_empty() && name.contains(':') && self.full_names.get(FileKind::Agent, name).is_none()
        })
    }

    fn lost_variables(&self, kind: FileKind, original: &str, result: &str) -> Vec<Diagnostic> {
        let (PackageVariables { root, project, .. }, new_root) = (&self.source.variables, &self.folders.new.root);
        let mut warnings = Vec::new();
        // A shell finds the extension through `$HOME`, and needs no warning.
        if let Some(span) = find(original, root).filter(|_| new_root.starts_with('~') && result.contains(new_root)) {
            let (old, new) = (ticked(root), ticked(new_root));
            let message = format!("{old} became {new}, but the file tools want an absolute path; pass it with --root");
            warnings.push(Diagnostic::new(Code::PluginRoot, message).at(span));
        }
        let mut changed = |text: &str, problem: &str| {
            let warning = Diagnostic::new(Code::PartChanged, format!("{} {problem}", ticked(text))).about(text);
            warnings.extend(find(original, text).map(|span| warning.at(span)));
        };
        changed(project, "became `.`, but the file tools want an absolute path");
        if self.to.for_kind(kind).is_some_and(|to| has_form(to, Meaning::File)) {
            changed(
                &format!("@{root}"),
                "gives the model a path: a command cannot take in a file from outside the project",
            );
        }
        warnings
    }

    /// The variables that the `result` of `original` still has, and that the target has no value for.
    fn unfilled(&self, original: &str, result: &str) -> Vec<Diagnostic> {
        let unfilled = |opening: &String| {
            let rest = &result[result.find(opening)?..];
            let variable = &rest[..=rest.find('}')?];
            let message = format!("{} has no value for {}", self.to, ticked(variable));
            Some(Diagnostic {
                span: find(original, variable),
                ..Diagnostic::new(Code::PartChanged, message).about(opening)
            })
        };
        self.source.other_variables.iter().filter_map(unfilled).collect()
    }
}

fn find(text: &str, word: &str) -> Option<Range<usize>> {
    text.find(word).map(|at| at..at + word.len())
}
