//! From the paths that the user names to the files to work on.

use std::io;
use std::path::{Path, PathBuf};

use super::error::{WorkflowError, WorkflowErrorKind};
use super::workspace::Workspace;
use crate::convert::host_by_form;
use crate::discover::HostFolder;
use crate::files::{self, Found, Walk, real_path, unreadable};
use crate::host::{FileKind, Host, Level};
use crate::parallel;
use crate::plan::{Input, Outcome};

const MARKDOWN: &str = ".md";
pub(crate) const STANDARD_INPUT: &str = "-";

#[derive(Default)]
pub(crate) struct Inputs<'c> {
    pub files: Vec<Input<'c>>,
    /// Of what gave no file.
    pub outcomes: Vec<Outcome>,
    /// The relative paths of files that the configuration excludes.
    pub excluded: Vec<PathBuf>,
}

impl<'c> Inputs<'c> {
    /// `wants` picks among the hosts' agent folders, where a folder that is named holds some.
    pub fn gather(
        workspace: &'c Workspace,
        paths: &[PathBuf],
        wants: &dyn Fn(Host) -> bool,
    ) -> Result<Self, WorkflowError> {
        let (mut inputs, mut walk) = (Self::default(), Walk::default());
        for stated in paths {
            let path = &workspace.environment.given(stated);
            if stated == Path::new(STANDARD_INPUT) {
                inputs.add_standard_input(workspace);
            } else if let Some(pattern) = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists())
            {
                add_matches(workspace, &mut walk, pattern, wants)?;
            } else {
                add(workspace, &mut walk, path.clone(), path.file_name().unwrap_or_default().into(), wants);
            }
        }
        inputs.add_walk(workspace, walk.without_repeats(), |path| Input::new(path, None));
        inputs.locate(workspace);
        Ok(inputs)
    }

    /// Gives each file the host, the level and the subfolder that it lies in, however it was named. The way back
    /// leads there.
    fn locate(&mut self, workspace: &'c Workspace) {
        let user_folders: Vec<_> =
            workspace.hosts.iter().flat_map(|host| workspace.environment.folders(host, Level::User)).collect();
        let is_beside = |one: &Input, other: &Input| one.path.parent() == other.path.parent();
        for neighbours in self.files.chunk_by_mut(is_beside) {
            let (path, absolute) = (&neighbours[0].path, workspace.absolute(&neighbours[0].path));
            let at_user_level = user_folders.iter().find_map(|folder| absolute.strip_prefix(folder).ok());
            let below = at_user_level.or_else(|| path.strip_prefix(workspace.hosts.agents_folder_of(path)?).ok());
            let (owner, subfolder) =
                (workspace.hosts.owner_of(&absolute), below.and_then(Path::parent).map(Path::to_owned));
            for input in neighbours.iter_mut().filter(|input| input.text.is_none()) {
                input.host = workspace.stated_host_at(&input.path).or(owner);
                input.level = at_user_level.map(|_| Level::User);
                if let Some((subfolder, name)) = subfolder.as_ref().zip(input.path.file_name()) {
                    input.relative = subfolder.join(name);
                }
            }
        }
    }

    /// Gives a file outside all hosts' folders the host whose form it is stored in, if that is a form of its own.
    pub fn tell_forms_apart(&mut self, workspace: &'c Workspace) {
        let unplaced = self.files.iter_mut().filter(|input| input.host.is_none() && input.text.is_none());
        parallel::map(unplaced.collect(), |input: &mut Input| {
            input.host = files::read(&input.path).ok().and_then(|text| host_by_form(&workspace.hosts, &text));
        });
    }

    /// Gives each file in a host's folder of commands, skills or rules that kind. A skill's other files are left out.
    pub fn tell_kinds_apart(&mut self, workspace: &'c Workspace) {
        self.files.retain_mut(|input| {
            let path = workspace.absolute(&input.path);
            let Some((host, folder)) = workspace.hosts.other_kind_at(&path) else { return true };
            (input.host, input.relative) = (Some(host), path.strip_prefix(folder).unwrap_or(&path).to_owned());
            host.schema.layout.holds(&input.relative)
        });
    }

    /// The same for the files of plugins and extensions, of which only agents and the `included` kinds stay.
    pub fn tell_packages_apart(&mut self, workspace: &'c Workspace, included: &[FileKind]) {
        self.files.retain_mut(|input| {
            let path = workspace.absolute(&input.path);
            let Some((host, root)) = package_around(workspace, &path).filter(|_| input.host.is_none()) else {
                return true;
            };
            let of_kind = |&kind: &FileKind| {
                let below = path.strip_prefix(root.join(&host.table.package.as_ref()?.place_of(kind).default)).ok()?;
                Some((host.for_kind(kind)?.in_package()?, below))
            };
            let Some((host, below)) = [FileKind::Agent, FileKind::Command, FileKind::Skill].iter().find_map(of_kind)
            else {
                // A manifest may name agents anywhere, but the pages beside it are none.
                return path.parent() != Some(root);
            };
            (input.host, input.relative) = (Some(host), below.to_owned());
            included.contains(&host.schema.kind) && host.schema.layout.holds(below)
        });
    }

    pub fn add_walk(&mut self, workspace: &Workspace, walk: Walk, input: impl Fn(&Path) -> Input<'c>) {
        for Found { path, relative } in walk.files {
            if workspace.excludes(&path) {
                self.excluded.push(relative)
            } else {
                self.files.push(Input { relative, ..input(&path) })
            }
        }
        self.outcomes
            .extend(walk.problems.into_iter().filter(|(path, _)| !workspace.excludes(path)).map(Outcome::of_problem));
    }

    fn add_standard_input(&mut self, workspace: &'c Workspace) {
        let path = Path::new(STANDARD_INPUT);
        match files::read_from(io::stdin()) {
            Ok(text) => {
                let input = Input::new(path, host_by_form(&workspace.hosts, &text));
                self.files.push(Input { text: Some(text), ..input });
            }
            Err(error) => self.outcomes.push(Outcome::without_result(path, vec![error])),
        }
    }

    /// Leaves out an earlier run's results, where their folder lies inside a source.
    pub fn leave_out(&mut self, output: &Path, paths: &[PathBuf]) {
        let output = real_path(output);
        for source in paths {
            if let Some(below) =
                output.strip_prefix(real_path(source)).ok().filter(|below| !below.as_os_str().is_empty())
            {
                let inside = source.join(below);
                self.files.retain(|input| !input.path.starts_with(&inside));
            }
        }
    }
}

/// A record names a file by its path below the host's folder of agents, so it cannot tell two such folders apart.
pub(crate) fn require_one_folder(own: &HostFolder) -> Result<(), WorkflowError> {
    let [usual, other, ..] = &own.host.schema.layout.folders_in(&own.path)[..] else { return Ok(()) };
    let (host, usual, other) = (own.host, usual.display(), other.display());
    Err(WorkflowError::new(
        WorkflowErrorKind::Folders,
        format!(
            "{host} has two folders of agents here; move the files of {other} into {usual}, and remove that folder"
        ),
    ))
}

fn add(workspace: &Workspace, walk: &mut Walk, path: PathBuf, relative: PathBuf, wants: &dyn Fn(Host) -> bool) {
    if !path.is_dir() {
        return walk.add_file(path, relative);
    }
    // A project or a `.claude` also holds skills, commands and docs, which only look like agents.
    let hosts = || workspace.hosts.iter().filter(|host| !host.table.files.guest);
    let in_project = hosts().map(|host| (host, path.join(&host.table.files.folder)));
    let own = in_project.chain(hosts().filter(|host| host.is_own_folder(&path)).map(|host| (host, path.clone())));
    let of_agents =
        own.flat_map(|(host, own)| host.schema.layout.folders_in(&own).into_iter().map(move |it| (host, it)));
    let folders: Vec<_> = of_agents.filter(|(host, folder)| wants(*host) && folder.is_dir()).collect();
    for (host, folder) in &folders {
        walk.add_folder(folder, &host.schema.layout.suffixes(), true);
    }
    if folders.is_empty() {
        let host = workspace
            .host_at(&path)
            .filter(|&host| wants(host))
            .or_else(|| workspace.hosts.iter().find(|&host| wants(host)));
        walk.add_folder(&path, &host.map_or(vec![MARKDOWN], |host| host.schema.layout.suffixes()), true);
    }
}

fn add_matches(
    workspace: &Workspace,
    walk: &mut Walk,
    pattern: &str,
    wants: &dyn Fn(Host) -> bool,
) -> Result<(), WorkflowError> {
    let is_plain = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
    let base: PathBuf = Path::new(pattern).iter().take_while(is_plain).filter(|part| *part != ".").collect();
    let mut matches =
        glob::glob(pattern).map_err(|error| WorkflowError::in_options(format!("{pattern}: {error}")))?.peekable();
    if matches.peek().is_none() {
        walk.problems.push((pattern.into(), unreadable("no file matches it")));
    }
    for found in matches {
        match found {
            // A pattern for files may match the folders that hold them too.
            Ok(path) if path.is_dir() && pattern.contains("**") && pattern.ends_with("/*") => {}
            Ok(path) => add(workspace, walk, path.clone(), path.strip_prefix(&base).unwrap_or(&path).to_owned(), wants),
            Err(error) => walk.problems.push((error.path().to_owned(), unreadable(error.error()))),
        }
    }
    Ok(())
}

/// The host of the nearest plugin or extension that `path` lies in, and its folder.
fn package_around<'w, 'p>(workspace: &'w Workspace, path: &'p Path) -> Option<(Host<'w>, &'p Path)> {
    let has_manifest =
        |host: Host, folder: &Path| host.table.package.as_ref().is_some_and(|it| folder.join(&it.manifest).is_file());
    path.ancestors()
        .skip(1)
        .find_map(|folder| Some((workspace.hosts.iter().find(|&host| has_manifest(host, folder))?, folder)))
}
