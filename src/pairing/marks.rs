//! What an original is known by when its path has changed.

use super::shelf::Shelves;
use crate::convert::original_of;
use crate::disk::{Disk, History};
use crate::host::Host;
use crate::read::Reading;
use crate::record::{Recorded, Sum};

/// The surest first.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Mark {
    Text(Sum),
    Name(String),
    Prompt(Sum),
}

impl Shelves<'_> {
    pub(super) fn marks(&self, original: usize, disk: &Disk) -> Vec<Mark> {
        let text = self.read(original, disk).unwrap_or_default();
        marks(self.host(original), self.files[original].sum, &text)
    }

    /// Those of a result's original, going by the result.
    pub(super) fn marks_of_origin(&self, result: usize, disk: &Disk) -> Vec<Mark> {
        let Some(origin) = &self.files[result].origin else { return Vec::new() };
        let Some(home) = self.host(result).peer(&origin.host) else { return Vec::new() };
        if self.files[result].is_apart {
            return marks(self.host(result), origin.sum, &self.read(result, disk).unwrap_or_default());
        }
        marks(home, origin.sum, &self.restored(result, disk).unwrap_or_default())
    }

    /// Those of the version that an edited result came from, since its edits may hide the likeness.
    pub(super) fn marks_before_edits(&self, result: usize, disk: &Disk, history: &History) -> Option<Vec<Mark>> {
        let file = &self.files[result];
        if !file.is_ahead && !file.is_apart {
            return None;
        }
        let (sum, (shelf, path)) = (file.origin.as_ref()?.sum, self.recorded_home(result)?);
        let home = &self.shelves[shelf];
        let text = history.find(disk, sum, (&home.root, Some(&home.host.schema.layout)), &path).ok()??;
        Some(marks(home.host, sum, &text))
    }

    /// The text of a result's original, going by the result.
    pub(super) fn restored(&self, result: usize, disk: &Disk) -> Option<String> {
        original_of(&Recorded::find(&self.read(result, disk).ok()?).ok()??, self.host(result))
    }
}

fn marks(host: Host, sum: Sum, text: &str) -> Vec<Mark> {
    let mut marks = vec![Mark::Text(sum)];
    if let Ok(reading) = Reading::new(host, text) {
        marks.extend(reading.item.name().map(|name| Mark::Name(name.to_owned())));
        let prompt = reading.document.body().trim();
        if !prompt.is_empty() {
            marks.push(Mark::Prompt(Sum::of(prompt)));
        }
    }
    marks
}
