//! What would mend a finding. `lint` turns these into splices.

use std::ops::Range;

use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) struct Fix {
    pub safety: Safety,
    pub edit: Edit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Safety {
    /// The host runs the agent as before.
    Safe,
    /// The host then does what the author probably meant.
    Unsafe,
}

/// Paths are keys with dots between them.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Make the file valid YAML between plain fences.
    Tidy,
    Set {
        path: String,
        value: Value,
    },
    Remove {
        path: String,
    },
    /// Move a nested field to a top-level key.
    Lift {
        path: String,
        key: String,
    },
    Rename {
        key: String,
        new_key: String,
    },
    /// Put a field in the place of an `old` one, whose value has another shape.
    Supersede {
        old: String,
        key: String,
        value: Value,
    },
    /// Replace one name of a list, or remove it.
    Item {
        key: String,
        index: usize,
        name: Option<String>,
    },
    /// Add a name to a list.
    Add {
        key: String,
        name: String,
    },
    Replace {
        span: Range<usize>,
        text: String,
    },
    /// Make the prompt one that the host can start.
    Prompt,
}
