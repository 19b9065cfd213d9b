//! A pattern for one command of a shell line.

use super::wildcard;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CommandPattern {
    /// A wildcard for the words, with one space between them.
    pub start: String,
    pub arguments: Arguments,
}

/// What may follow the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arguments {
    None,
    Any,
    /// The same, for a rule that spells it `:*`.
    AnyAfterColon,
}

impl CommandPattern {
    /// Plain wildcards that together match the same commands.
    pub fn wildcards(&self) -> Vec<String> {
        match self.arguments {
            Arguments::None => vec![self.start.clone()],
            Arguments::Any | Arguments::AnyAfterColon => vec![self.start.clone(), format!("{} *", self.start)],
        }
    }

    pub fn matches(&self, command: &str) -> bool {
        // This sorts out nearly all of a long list at once.
        let fixed_start = self.start.split('*').next().unwrap_or_default();
        command.starts_with(fixed_start) && self.wildcards().iter().any(|pattern| wildcard::matches(pattern, command))
    }
}
