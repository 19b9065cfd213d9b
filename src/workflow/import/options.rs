//! The values that a plugin asks its user for, in a host that passes none on.
//!
//! An option becomes its default. Without one, it becomes the variable in which the plugin's own host passes it.

use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic, listed, ticked};
use crate::discover::package::Package;
use crate::document::as_text;
use crate::host::Host;
use crate::host::package::PackageLayout;

pub(super) struct UserOptions {
    /// Their key in the manifest.
    key: String,
    options: Vec<UserOption>,
}

struct UserOption {
    /// As the package's texts refer to it.
    spelling: String,
    variable: String,
    default: Option<String>,
}

impl UserOptions {
    pub fn of(package: &Package) -> Self {
        let (key, variables) = (package.layout.options.key.clone(), &package.layout.variables);
        let option = |(name, entry): (&String, &Value)| {
            let capitals = name.to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            let default = entry.get("default").filter(|value| !value.is_null());
            Some(UserOption {
                spelling: variables.option.as_ref()?.replace("KEY", name),
                variable: variables.option_in_environment.as_ref()?.replace("KEY", &capitals),
                default: default.map(as_text),
            })
        };
        let options = package.get(&key).and_then(Value::as_object).into_iter().flatten().filter_map(option).collect();
        Self { key, options }
    }

    /// The variables that have a default, with that.
    pub fn defaults(&self) -> impl Iterator<Item = (String, String)> {
        self.options.iter().filter_map(|option| Some((option.variable.clone(), option.default.clone()?)))
    }

    /// A prompt has no variables, so an option without a default stays as it is.
    pub fn in_prompt(&self, text: String) -> String {
        self.replace(text, |option| option.spelling.clone())
    }

    pub fn in_manifest(&self, text: String) -> String {
        self.replace(text, |option| format!("${{{}}}", option.variable))
    }

    fn replace(&self, text: String, without_default: impl Fn(&UserOption) -> String) -> String {
        self.options.iter().fold(text, |text, option| {
            text.replace(&option.spelling, &option.default.clone().unwrap_or_else(|| without_default(option)))
        })
    }

    pub fn loss(&self, to: Host, target: &PackageLayout) -> Option<Diagnostic> {
        self.options.first()?;
        let reason = target.options.caveat.as_deref().unwrap_or("has no options");
        let unset: Vec<_> = self.options.iter().filter(|it| it.default.is_none()).map(|it| &it.variable).collect();
        let advice =
            if unset.is_empty() { String::new() } else { format!("; set {} for the rest", listed(unset, "and")) };
        let message = format!("{to} {reason}, so the options in {} have their defaults{advice}", ticked(&self.key));
        Some(Diagnostic::new(Code::PartChanged, message).about(&self.key))
    }
}
