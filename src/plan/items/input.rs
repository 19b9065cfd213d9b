//! A file to work on, and its conversion.

use std::path::{Path, PathBuf};

use super::preloading::SkillSearch;
use super::stand_in::StandIn;
use crate::convert::{Converter, Draft, Source, Surroundings};
use crate::diagnostic::{Code, Diagnostic, Loss, Severity};
use crate::discover::precedence::unsearched;
use crate::disk::Disk;
use crate::host::{Host, Level};
use crate::pairing::{Lineage, Tie};
use crate::plan::outcome::{Outcome, Status};
use crate::plan::run_context::RunContext;
use crate::record::{Origin, Place, Sum, derived};

pub(crate) struct Input<'h> {
    pub path: PathBuf,
    /// Below its agents folder. It is empty for standard input.
    pub relative: PathBuf,
    pub level: Option<Level>,
    /// The host whose folder it lies in.
    pub host: Option<Host<'h>>,
    /// The text, where that is not the content of the file at `path`.
    pub text: Option<String>,
    /// The file that holds that text among others.
    pub container: Option<PathBuf>,
    /// Which of a batch's folders its result goes to.
    pub folder: usize,
    /// See [`Place::project`].
    pub project: Option<Sum>,
    pub counterpart: Counterpart,
    /// For a result on its way to a third host, the checksum that its original has now.
    pub original_sum: Option<Sum>,
    /// Whether it is a result on its way to a third host, and its original is gone.
    pub is_orphan: bool,
    /// For an adopted copy, what is converted in its place.
    pub stand_in: Option<StandIn>,
    /// Whether its counterpart is an adopted copy.
    pub meets_copy: bool,
    pub terms: Terms,
}

/// What the configuration says of one original and one target.
#[derive(Default)]
pub(crate) struct Terms {
    pub is_skipped: bool,
    pub allows_widening: bool,
    pub ignored: Vec<Code>,
}

/// What is known of an input's counterpart in the destination, from looking at both folders.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Counterpart {
    /// It has to be found from the input alone.
    #[default]
    Unknown,
    /// It lies at this path below the folder.
    At(PathBuf),
    /// The input is a copy of a result, and so a new agent, whatever its record says.
    New,
}

/// An input with its result.
pub(crate) struct Converted {
    pub source: String,
    pub draft: Draft,
    pub outcome: Outcome,
}

impl<'h> Input<'h> {
    pub fn new(path: &Path, host: Option<Host<'h>>) -> Self {
        Self {
            path: path.to_owned(),
            relative: PathBuf::new(),
            level: None,
            host,
            text: None,
            container: None,
            folder: 0,
            project: None,
            counterpart: Counterpart::Unknown,
            original_sum: None,
            is_orphan: false,
            stand_in: None,
            meets_copy: false,
            terms: Terms::default(),
        }
    }

    /// The folder that `relative` starts from.
    pub fn root(&self) -> Option<&Path> {
        self.path.ancestors().nth(self.relative.iter().count())
    }

    /// A file of a lineage, on its way to the shelf `target`.
    pub fn traced(lineage: &Lineage<'h>, index: usize, target: usize) -> Self {
        let (file, destination) = (&lineage.files[index], &lineage.shelves[target]);
        let at = |other: usize| Counterpart::At(lineage.files[other].relative.clone());
        let on_target = |original| lineage.result_on(target, original).map(at).unwrap_or_default();
        let is_on_target = |original: usize| lineage.files[original].shelf == target;
        let (counterpart, original_sum) = match lineage.ties[index] {
            Tie::Original => (on_target(index), None),
            Tie::ResultOf(original) if is_on_target(original) => (at(original), None),
            Tie::ResultOf(original) => (on_target(original), Some(lineage.files[original].sum)),
            Tie::CopyOf(original) if is_on_target(original) || destination.level.is_some() => (Counterpart::New, None),
            _ => (Counterpart::Unknown, None),
        };
        let goes_on = |origin: &Origin| origin.place.level.is_some() && origin.host != destination.host.id();
        Self {
            relative: file.relative.clone(),
            level: lineage.shelf_of(index).level,
            meets_copy: lineage.result_on(target, index).is_some_and(|result| lineage.files[result].is_apart),
            counterpart,
            original_sum,
            is_orphan: lineage.ties[index] == Tie::Orphan && file.origin.as_ref().is_some_and(goes_on),
            ..Self::new(&lineage.path(index), Some(lineage.host(index)))
        }
    }

    /// The file that its text lies in. Standard input has none.
    pub fn file(&self) -> Option<&Path> {
        if self.text.is_some() { self.container.as_deref() } else { Some(&self.path) }
    }

    /// Its text in the Markdown form that conversions work on. `stated` is its host, if the user has named one.
    pub fn read(&self, disk: &Disk, stated: Option<Host>) -> Result<String, Box<Outcome>> {
        let text = match (self.stand_in.as_ref().map(|it| &it.text).or(self.text.as_ref()), self.reader(stated)) {
            (Some(text), Some(host)) if self.stand_in.is_none() => host.schema.layout.open(&self.path, text.clone()),
            (Some(text), _) => Ok(text.clone()),
            (None, Some(host)) => disk.read_item(host, &self.path),
            (None, None) => disk.read(&self.path),
        };
        text.map_err(|error| Box::new(Outcome::without_result(&self.path, vec![error])))
    }

    fn reader<'r>(&'r self, stated: Option<Host<'r>>) -> Option<Host<'r>> {
        let kind = self.host.map(|host| host.schema.kind);
        stated.and_then(|stated| stated.for_kind(kind.unwrap_or(stated.schema.kind))).or(self.host)
    }

    /// Lets the outcome's diagnostics, which are about the `markdown` form, point into the file as it is stored.
    pub fn point_into_file(&self, outcome: &mut Outcome, markdown: &str, stated: Option<Host>) {
        let Some(layout) = self.reader(stated).map(|host| &host.schema.layout) else { return };
        if self.text.is_none()
            && layout.is_toml(&self.path)
            && let Ok(stored) = layout.close(&self.path, markdown.to_owned())
        {
            layout.relocate(&self.path, [&stored, markdown], &mut outcome.diagnostics);
            outcome.text = None;
        }
    }

    /// Converts a `source` as if it lay at this input's path.
    pub(super) fn draft(
        &self,
        converter: &Converter,
        context: &RunContext,
        source: Source,
    ) -> (Option<Draft>, Vec<Diagnostic>) {
        // Most files are in no host's folder, and the walk has told.
        let environment = if self.host.is_some() && self.text.is_none() { context.environment.as_ref() } else { None };
        let search = environment
            .and_then(|it| SkillSearch::around(converter.to.hosts, it, &context.disk, &self.path, self.level));
        let source = Source { is_user_only: self.is_user_only(&context.disk), ..source };
        let Some(search) = search else { return converter.draft(&source) };
        let bearing_of = |host| search.own_folder(host).map(|folder| context.bearing_in(&folder, search.environment));
        let has_providers = |host: &Host| host.table.model_ids.provider_separator.is_some();
        let [bearing, target] = [self.host, Some(converter.to).filter(has_providers)].map(|it| it.and_then(bearing_of));
        let surroundings = Surroundings {
            find_skill: &|host, name| search.find(host, name),
            bearing: bearing.as_deref(),
            providers: target.as_ref().map(|target| &target.providers),
            settings_ask: !context.asking_folders.is_empty()
                && search.own_folder(converter.to).is_some_and(|folder| context.asking_folders.contains(&folder.path)),
            package: None,
        };
        converter.draft(&Source { surroundings: Some(&surroundings), ..source })
    }

    /// Whether it is a skill, and a file in its folder keeps the model of its host from it.
    fn is_user_only(&self, disk: &Disk) -> bool {
        let Some(host) = self.host.filter(|host| host.schema.layout.main_file.is_some()) else { return false };
        let readers = host.hosts.iter().filter(|reader| *reader == host || host.table.files.only_lends);
        let mut means = readers.filter_map(|reader| reader.table.settings.as_ref()?.user_only_skills.as_ref());
        means.any(|means| {
            let text = means
                .beside
                .as_ref()
                .and_then(|(file, _)| disk.read_if_present(&self.path.with_file_name(file)).ok()?);
            text.is_some_and(|text| !derived::is_marked(&text) && means.is_marker(&text))
        })
    }

    pub fn convert(&self, converter: &Converter, context: &RunContext) -> Result<Converted, Box<Outcome>> {
        self.convert_with(converter, context, Source::default())
    }

    /// `known` is what a batch knows of the result's place.
    pub(super) fn convert_with(
        &self,
        converter: &Converter,
        context: &RunContext,
        known: Source,
    ) -> Result<Converted, Box<Outcome>> {
        let source = self.read(&context.disk, converter.from)?;
        // An adopted copy may have been wider from the start, so its own verdict weighs that.
        let lenient = (self.meets_copy || self.terms.allows_widening).then(|| converter.clone().allow_widening(true));
        let (draft, mut diagnostics) = self.draft(
            lenient.as_ref().unwrap_or(converter),
            context,
            Source {
                text: &source,
                host: self.host,
                place: Place::new(self.level, &self.relative).in_project(self.project),
                ..known
            },
        );
        let unseen = self.host.filter(|host| draft.is_some() && host.hosts.agents_folder_of(&self.path).is_some());
        if let Some(skip) =
            unseen.filter(|&host| host != converter.to).and_then(|host| unsearched(host, &self.relative))
        {
            let message = format!("{}; its result will now run in {}", skip.message, converter.to);
            diagnostics.push(Diagnostic { message, loss: Some(Loss::Widened), ..skip.at_most(Severity::Warning) });
        }
        if self.is_orphan {
            let message = "its original is gone; if that was deleted on purpose, delete this file and its result too";
            diagnostics.push(Diagnostic::new(Code::Orphan, message));
        }
        // What a conversion would lose says nothing of an adopted copy, and a decision needs no warning.
        let is_settled = |it: &Diagnostic| {
            self.meets_copy
                || self.terms.ignored.contains(&it.code)
                || (self.terms.allows_widening && it.code == Code::Widened)
        };
        diagnostics.retain(|it| it.is_error() || !is_settled(it));
        let draft = draft.filter(|_| context.admits(&mut diagnostics));
        diagnostics.shrink_to_fit();
        let mut outcome = Outcome {
            text: context.keeps_texts().then(|| source.clone()),
            ..Outcome::without_result(&self.path, diagnostics)
        };
        self.point_into_file(&mut outcome, &source, converter.from);
        match draft {
            Some(draft) => Ok(Converted {
                outcome: Outcome { status: Status::Created, name: Some(draft.name.clone()), ..outcome },
                source,
                draft,
            }),
            None => Err(Box::new(outcome)),
        }
    }
}
