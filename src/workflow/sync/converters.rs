//! The converter for each direction of a sync.

use std::sync::Arc;

use crate::collections::HashMap;
use crate::convert::Converter;
use crate::host::Host;
use crate::translate::Renames;
use crate::workflow::options::Options;
use crate::workflow::workspace::Workspace;

/// What makes the converter for each direction.
pub(super) struct Converters<'c> {
    pub workspace: &'c Workspace,
    pub options: &'c Options,
    /// By the ids of the source and the target.
    pub renames: HashMap<(String, String), Arc<Renames>>,
}

impl Converters<'_> {
    pub fn between<'h>(&self, from: Host, to: Host<'h>) -> Converter<'h> {
        let renames = self.renames.get(&(from.id().to_owned(), to.id().to_owned())).cloned().unwrap_or_default();
        self.workspace.configure(Converter::new(to), self.options).renaming(&renames)
    }
}
