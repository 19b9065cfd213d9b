//! From the paths on the command line to the files to work on.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::context::Context;
use super::{Result, usage};
use crate::files::{self, Found, Walk, real_path, unreadable};
use crate::host::{AGENTS, Host, Level};
use crate::plan::{Input, Outcome};
use crate::registry::Environment;

pub(super) const STANDARD_INPUT: &str = "-";

#[derive(Default)]
pub(super) struct Inputs<'c> {
    pub files: Vec<Input<'c>>,
    /// Of what gave no file.
    pub outcomes: Vec<Outcome>,
    /// The relative paths of files that the configuration excludes.
    pub excluded: Vec<PathBuf>,
}

impl<'c> Inputs<'c> {
    /// `wants` picks among the hosts' agent folders, where a folder that is named holds some.
    pub fn gather(context: &'c Context, paths: &[PathBuf], wants: &dyn Fn(Host) -> bool) -> Result<Self> {
        let (mut inputs, mut walk) = (Self::default(), Walk::default());
        for path in paths {
            if path == Path::new(STANDARD_INPUT) {
                inputs.add_standard_input();
            } else if let Some(pattern) = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists())
            {
                add_matches(context, &mut walk, pattern, wants)?;
            } else {
                add(context, &mut walk, path.clone(), path.file_name().unwrap_or_default().into(), wants);
            }
        }
        inputs.add_walk(context, walk.without_repeats(), |path| Input::new(path, context.host_at(path)));
        let user_folders: Vec<_> =
            context.hosts.iter().flat_map(|host| context.environment.folders(host, Level::User)).collect();
        for input in &mut inputs.files {
            // The way back leads to the level and subfolder that the file lay in, however it was named here.
            let path = context.absolute(&input.path);
            if let Some(below) = user_folders.iter().find_map(|folder| path.strip_prefix(folder).ok()) {
                (input.level, input.relative) = (Some(Level::User), below.to_owned());
            } else if let Some(below) =
                context.hosts.agents_folder_of(&input.path).and_then(|folder| input.path.strip_prefix(folder).ok())
            {
                input.relative = below.to_owned();
            }
        }
        Ok(inputs)
    }

    pub fn add_walk(&mut self, context: &Context, walk: Walk, input: impl Fn(&Path) -> Input<'c>) {
        for Found { path, relative } in walk.files {
            if context.excludes(&path) {
                self.excluded.push(relative)
            } else {
                self.files.push(Input { relative, ..input(&path) })
            }
        }
        self.outcomes.extend(walk.problems.into_iter().filter(|(path, _)| !context.excludes(path)).map(Outcome::from));
    }

    fn add_standard_input(&mut self) {
        let path = Path::new(STANDARD_INPUT);
        match files::read_from(io::stdin()) {
            Ok(text) => self.files.push(Input { text: Some(text), ..Input::new(path, None) }),
            Err(error) => self.outcomes.push((path.to_owned(), error).into()),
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

/// The paths, or standard input if there are none and something is piped in.
pub(super) fn or_standard_input(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match paths {
        [] if io::stdin().is_terminal() => {
            Err(usage("name the files to convert, or use `agentconv migrate`, which finds them"))
        }
        [] => Ok(vec![STANDARD_INPUT.into()]),
        _ => Ok(paths.to_vec()),
    }
}

fn add(context: &Context, walk: &mut Walk, path: PathBuf, relative: PathBuf, wants: &dyn Fn(Host) -> bool) {
    if !path.is_dir() {
        return walk.add_file(path, relative);
    }
    // A project or a `.claude` also holds skills, commands and docs, which only look like agents.
    let hosts = || context.hosts.iter().filter(|host| !host.table.files.guest);
    let in_project = hosts().map(|host| (host, Environment::agents_in(host, &path)));
    let in_own = hosts().filter(|host| path.ends_with(&host.table.files.folder)).map(|host| (host, path.join(AGENTS)));
    let folders: Vec<_> = in_project
        .chain(in_own)
        .filter(|(host, folder)| wants(*host) && folder.is_dir())
        .map(|(_, folder)| folder)
        .collect();
    for folder in if folders.is_empty() { vec![path] } else { folders } {
        walk.add_folder(&folder, true);
    }
}

fn add_matches(context: &Context, walk: &mut Walk, pattern: &str, wants: &dyn Fn(Host) -> bool) -> Result<()> {
    let is_plain = |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[']);
    let base: PathBuf = Path::new(pattern).iter().take_while(is_plain).filter(|part| *part != ".").collect();
    let mut matches = glob::glob(pattern).map_err(|error| usage(format!("{pattern}: {error}")))?.peekable();
    if matches.peek().is_none() {
        walk.problems.push((pattern.into(), unreadable("no file matches it")));
    }
    for found in matches {
        match found {
            // A pattern for files may match the folders that hold them too.
            Ok(path) if path.is_dir() && pattern.contains("**") && pattern.ends_with("/*") => {}
            Ok(path) => add(context, walk, path.clone(), path.strip_prefix(&base).unwrap_or(&path).to_owned(), wants),
            Err(error) => walk.problems.push((error.path().to_owned(), unreadable(error.error()))),
        }
    }
    Ok(())
}
