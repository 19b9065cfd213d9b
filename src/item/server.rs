//! An MCP server in no host's words.

use serde_json::Value;

use crate::collections::IndexMap;
use crate::document::as_text;

#[derive(Clone, Debug)]
pub(crate) struct Server {
    /// Such as `stdio` or `http`.
    pub transport: String,
    /// In the order that the source had.
    pub values: IndexMap<ServerKey, Value>,
}

/// What a value of a server is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ServerKey {
    /// Its program or its URL.
    Address,
    /// The only tools that it gives.
    OnlyTools,
    /// The tools that it does not give.
    ExceptTools,
    /// Another key that holds some of its tools back.
    Filter(String),
    /// A word of the vocabulary's `server_keys`, or a key that means the same wherever it is known.
    Shared(String),
}

impl Server {
    /// In its arguments and its environment, where people type `5432` for a text.
    pub fn turn_scalars_into_texts(&mut self) {
        for key in [ServerKey::arguments(), ServerKey::environment()] {
            match self.values.get_mut(&key) {
                Some(Value::Array(list)) => list.iter_mut().for_each(|value| *value = as_text(value).into()),
                Some(Value::Object(map)) => map.values_mut().for_each(|value| *value = as_text(value).into()),
                _ => {}
            }
        }
    }
}

impl ServerKey {
    pub fn environment() -> Self {
        Self::Shared("env".to_owned())
    }

    pub fn headers() -> Self {
        Self::Shared("headers".to_owned())
    }

    pub fn arguments() -> Self {
        Self::Shared("args".to_owned())
    }

    pub fn sign_in() -> Self {
        Self::Shared("oauth".to_owned())
    }

    pub fn holds_tools_back(&self) -> bool {
        matches!(self, Self::OnlyTools | Self::ExceptTools | Self::Filter(_))
    }
}
